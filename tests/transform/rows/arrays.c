/* Arithmetic, contractions, views, indexing and reductions. */
#include "transform/row.h"

#define WINDOW(...) (&(tz_window){sizeof(tz_window), .shape = __VA_ARGS__})
#define OPTIONS(...) (&(tz_convolution_options){.size = sizeof(tz_convolution_options), __VA_ARGS__})
#define INDEXING(...) (&(tz_indexing){.size = sizeof(tz_indexing), __VA_ARGS__})

TZ_REGISTER_OP(by_name, .category = TZ_CATEGORY_BINARY_ELEMENTWISE, .stablehlo_name = "stablehlo.multiply")

static tz_tensor *compose_swish(tz_tensor *const *inputs, UNUSED int count, UNUSED void *user) {
    return tz_mul(inputs[0], tz_sigmoid(inputs[0]));
}

TZ_REGISTER_OP(swish, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .compose = compose_swish)

#define BOXES INDEXING(.window_axes = TZ_DIMS(0, 2), .indexed_axes = TZ_DIMS(1, 0), .index_vector_axis = 1)
#define CORNERS literal("i32[5,2] 0 0 1 1 0 0 3 1 1 -1")
#define ROWS                                                                                                 \
    INDEXING(.window_axes = TZ_DIMS(1), .operand_batch_axes = TZ_DIMS(0), .index_batch_axes = TZ_DIMS(1),    \
             .indexed_axes = TZ_DIMS(1))
#define STARTS literal("u8[1,3] 2 0 200")
#define PLACES literal("i32[2,3] 1 1 -1 7 -9 1")
#define RAGGED                                                                                               \
    WINDOW(TZ_DIMS(2, 3), .strides = TZ_DIMS(1, 2), .padding_low = TZ_DIMS(1, -1),                           \
           .padding_high = TZ_DIMS(0, 2))
#define DILATED                                                                                              \
    WINDOW(TZ_DIMS(3), .strides = TZ_DIMS(2), .input_dilation = TZ_DIMS(3), .window_dilation = TZ_DIMS(2),   \
           .padding_low = TZ_DIMS(1))

/* clang-format off */
ROW(neg,     tz_neg(a),     ANY,      "f64[4]")
ROW(abs,     tz_abs(a),     ANY,      "f64[4]")
ROW(sign,    tz_sign(a),    ANY,      "f64[4]")
ROW(floor,   tz_floor(a),   ANY,      "f64[4]")
ROW(ceil,    tz_ceil(a),    ANY,      "f64[4]")
ROW(round,   tz_round(a),   ANY,      "f64[4]")
ROW(sqrt,    tz_sqrt(a),    POSITIVE, "f64[4]")
ROW(rsqrt,   tz_rsqrt(a),   POSITIVE, "f64[4]")
ROW(exp,     tz_exp(a),     ANY,      "f64[4]")
ROW(expm1,   tz_expm1(a),   ANY,      "f64[4]")
ROW(log,     tz_log(a),     POSITIVE, "f64[4]")
ROW(log1p,   tz_log1p(a),   POSITIVE, "f64[4]")
ROW(sin,     tz_sin(a),     ANY,      "f64[4]")
ROW(cos,     tz_cos(a),     ANY,      "f64[4]")
ROW(tan,     tz_tan(a),     SMALL,    "f64[4]")
ROW(tanh,    tz_tanh(a),    ANY,      "f64[4]")
ROW(sigmoid, tz_sigmoid(a), ANY,      "f64[4]")
ROW(erf,     tz_erf(a),     ANY,      "f64[4]")
ROW(erfc,    tz_erfc(a),    ANY,      "f64[4]")
ROW(lgamma,  tz_lgamma(a),  ANY,      "f64[6] -7.3 -0.5 0.1 1 1.4616 40")
ROW(cbrt,    tz_cbrt(a),    ANY,      "f64[4]")
ROW(asin,    tz_asin(a),    SMALL,    "f64[4]")
ROW(acos,    tz_acos(a),    SMALL,    "f64[4]")
ROW(atan,    tz_atan(a),    ANY,      "f64[4]")
ROW(sinh,    tz_sinh(a),    ANY,      "f64[4]")
ROW(cosh,    tz_cosh(a),    ANY,      "f64[4]")
ROW(asinh,   tz_asinh(a),   ANY,      "f64[4]")
ROW(acosh,   tz_acosh(a),   LARGE,    "f64[4]")
ROW(atanh,   tz_atanh(a),   SMALL,    "f64[4]")
ROW(relu,    tz_relu(a),    ANY,      "f64[4]")
ROW(real,    tz_real(a),    ANY,      "f64[4]")
ROW(imag,    tz_imag(a),    ANY,      "f64[4]")

ROW(add,     tz_add(a, b),     ANY,      "f64[2,1]", "f64[3]")
ROW(sub,     tz_sub(a, b),     ANY,      "f64[2,1]", "f64[3]")
ROW(mul,     tz_mul(a, b),     ANY,      "f64[2,1]", "f64[3]")
ROW(square,  tz_square(a),     ANY,      "f64[4]")
ROW(div,     tz_div(a, b),     POSITIVE, "f64[2,1]", "f64[3]")
ROW(rem,     tz_rem(a, b),     ANY,      "f64[2,1] 7.3 -5.1", "f64[3] 1.5 -2 9")
ROW(pow,     tz_pow(a, b),     POSITIVE, "f64[2,1]", "f64[3]")
ROW(cube,    tz_pow(a, tz_integer(3)), ANY, "f64[3] -1.5 0 2")
ROW(atan2,   tz_atan2(a, b),   ANY,      "f64[2,1]", "f64[3]")
ROW(maximum, tz_maximum(a, b), ANY,      "f64[3,1]", "f64[3]")
ROW(minimum, tz_minimum(a, b), ANY,      "f64[3,1]", "f64[3]")
ROW(select,  tz_select(tz_less(a, b), b, c), ANY, "f64[4]", "f64[4]", "f64[]")
ROW(convert, tz_convert(a, TZ_C128), ANY, "f64[4]")
ROW(by_name, tz_op_apply("by_name", LIST(a, b)), ANY, "f64[2,1]", "f64[3]")
ROW(swish,   tz_op_apply("swish", LIST(a)), ANY, "f64[4]")

ROW(complex,         tz_complex(a, b), ANY,      "f64[3]", "f64[]")
ROW(complex_neg,     tz_neg(a),        ANY,      "c128[3]")
ROW(complex_abs,     tz_abs(a),        ANY,      "c128[3]")
ROW(complex_sign,    tz_sign(a),       ANY,      "c128[3]")
ROW(complex_sqrt,    tz_sqrt(a),       ANY,      "c128[3]")
ROW(complex_rsqrt,   tz_rsqrt(a),      ANY,      "c128[3]")
ROW(complex_exp,     tz_exp(a),        ANY,      "c128[3]")
ROW(complex_expm1,   tz_expm1(a),      ANY,      "c128[3]")
ROW(complex_log,     tz_log(a),        ANY,      "c128[3]")
ROW(complex_log1p,   tz_log1p(a),      POSITIVE, "c128[3]")
ROW(complex_sin,     tz_sin(a),        ANY,      "c128[3]")
ROW(complex_cos,     tz_cos(a),        ANY,      "c128[3]")
ROW(complex_tan,     tz_tan(a),        SMALL,    "c128[3]")
ROW(complex_tanh,    tz_tanh(a),       SMALL,    "c128[3]")
ROW(complex_sigmoid, tz_sigmoid(a),    ANY,      "c128[3]")
ROW(complex_cbrt,    tz_cbrt(a),       ANY,      "c128[3]")
ROW(complex_asin,    tz_asin(a),       ANY,      "c128[3]")
ROW(complex_acos,    tz_acos(a),       ANY,      "c128[3]")
ROW(complex_atan,    tz_atan(a),       ANY,      "c128[3]")
ROW(complex_sinh,    tz_sinh(a),       ANY,      "c128[3]")
ROW(complex_cosh,    tz_cosh(a),       ANY,      "c128[3]")
ROW(complex_asinh,   tz_asinh(a),      ANY,      "c128[3]")
ROW(complex_acosh,   tz_acosh(a),      ANY,      "c128[3]")
ROW(complex_atanh,   tz_atanh(a),      ANY,      "c128[3]")
ROW(complex_real,    tz_real(a),       ANY,      "c128[3]")
ROW(complex_imag,    tz_imag(a),       ANY,      "c128[3]")
ROW(complex_add,     tz_add(a, b),     ANY,      "c128[3]", "f64[]")
ROW(complex_sub,     tz_sub(a, b),     ANY,      "f64[3]", "c128[3]")
ROW(complex_mul,     tz_mul(a, b),     ANY,      "c128[3]", "c128[3]")
ROW(complex_div,     tz_div(a, b),     POSITIVE, "c128[3]", "c128[3]")
ROW(complex_pow,     tz_pow(a, b),     POSITIVE, "c128[3]", "c128[3]")
ROW(complex_atan2,   tz_atan2(a, b),   ANY,      "c128[3]", "c128[3]")
ROW(complex_maximum, tz_maximum(a, b), ANY,      "c128[3]", "c128[3]")
ROW(complex_matmul,  tz_matmul(a, b),  SMALL,    "c128[2,3]", "c128[3,2]")
ROW(complex_convert, tz_convert(a, TZ_F64), ANY, "c128[3]")
ROW(complex_product, tz_product(a, NONE, false), ANY, "c128[3]")
ROW(complex_max,     tz_max(a, NONE, false), ANY, "c128[3]")
ROW(complex_sort,    tz_sort(a, 0, TZ_ASCENDING), ANY, "c128[3]")

ROW(matmul,            tz_matmul(a, b), SMALL, "f64[2,3]", "f64[3,4]")
ROW(matmul_of_vectors, tz_matmul(a, b), SMALL, "f64[3]", "f64[3]")
ROW(matmul_by_vector,  tz_matmul(a, b), SMALL, "f64[2,2,3]", "f64[3]")
ROW(matmul_broadcast,  tz_matmul(a, b), SMALL, "f64[2,1,2,1,3]", "f64[3,2,3,2]")
ROW(matmul_empty,      tz_matmul(a, b), SMALL, "f64[2,3]", "f64[3,0]")
ROW(outer_product, tz_dot_general(a, b, NONE, NONE, NONE, NONE), SMALL, "f64[2]", "f64[3]")
ROW(dot_general, tz_dot_general(a, b, TZ_DIMS(3, 0), TZ_DIMS(0, 2), TZ_DIMS(2), TZ_DIMS(3)),
    SMALL, "f64[2,2,2,3]", "f64[3,2,2,2]")

ROW(convolution, tz_convolution(a, b, NULL), SMALL, "f64[2,5,2]", "f64[3,2,3]")
ROW(convolution_strided, tz_convolution(a, b, OPTIONS(.strides = TZ_DIMS(3))), SMALL, "f64[1,9,2]", "f64[2,2,1]")
ROW(convolution_cropped,
    tz_convolution(a, b, OPTIONS(.padding_low = TZ_DIMS(-2, 4), .padding_high = TZ_DIMS(3, -1),
                                 .strides = TZ_DIMS(2, 1))),
    SMALL, "f64[1,5,3,1]", "f64[2,2,1,2]")
ROW(convolution_dilated,
    tz_convolution(a, b, OPTIONS(.input_dilation = TZ_DIMS(2, 3), .kernel_dilation = TZ_DIMS(3, 2),
                                 .strides = TZ_DIMS(1, 2), .padding_low = TZ_DIMS(1, -1))),
    SMALL, "f64[1,4,4,1]", "f64[2,3,1,2]")
ROW(convolution_grouped, tz_convolution(a, b, OPTIONS(.groups = 2, .strides = TZ_DIMS(2))),
    SMALL, "f64[3,4,4]", "f64[2,2,6]")
ROW(convolution_channels_first,
    tz_convolution(a, b, OPTIONS(.channels_first = true, .groups = 3, .padding_high = TZ_DIMS(1, 0))),
    SMALL, "f64[2,3,2,3]", "f64[6,1,2,2]")
ROW(convolution_in_3d,
    tz_convolution(a, b, OPTIONS(.strides = TZ_DIMS(1, 2, 1), .padding_low = TZ_DIMS(0, 1, 1))),
    SMALL, "f64[1,3,3,2,2]", "f64[2,2,1,2,2]")
ROW(convolution_of_padding, tz_convolution(a, b, OPTIONS(.padding_low = TZ_DIMS(3))),
    SMALL, "f64[1,0,1]", "f64[2,1,1]")

ROW(reshape,     tz_reshape(a, TZ_DIMS(3, -1)), ANY, "f64[2,3]")
ROW(transpose,   tz_transpose(a, TZ_DIMS(2, 0, 1)), ANY, "f64[2,3,2]")
ROW(broadcast,   tz_broadcast(a, TZ_DIMS(2, 3, 2, 2)), ANY, "f64[3,1,2]")
ROW(reverse,     tz_reverse(a, TZ_DIMS(1)), ANY, "f64[2,3]")
ROW(slice,       tz_slice(a, TZ_DIMS(1, -2), TZ_DIMS(3, -9), TZ_DIMS(1, -3)), ANY, "f64[3,6]")
ROW(pad,         tz_pad(a, b, TZ_DIMS(1, -1), TZ_DIMS(-2, 2), TZ_DIMS(1, 2)), ANY, "f64[3,2]", "f64[]")
ROW(pad_nothing, tz_pad(a, b, TZ_DIMS(2), NONE, TZ_DIMS(1)), ANY, "f64[0]", "f64[]")
ROW(concatenate, tz_concatenate(LIST(a, literal("f64[2,1] 1 2"), b, c, a), 1),
    ANY, "f64[2,2]", "f64[2,0]", "f64[2,1]")
ROW(dynamic_slice, tz_dynamic_slice(a, LIST(literal("i32[] 1"), literal("i32[] 9")), TZ_DIMS(1, 2)),
    ANY, "f64[3,3]")
ROW(dynamic_update_slice, tz_dynamic_update_slice(a, b, LIST(literal("i32[] -1"), literal("i32[] 1"))),
    ANY, "f64[3,3]", "f64[2,2]")
ROW(moving_slice, tz_dynamic_slice(a, LIST(b, c), TZ_DIMS(1, 2)), ANY, "f64[3,4]", "i32[] 1", "u8[] 1")
ROW(moving_rows, tz_dynamic_slice(a, LIST(b, c), TZ_DIMS(2, 4)), ANY, "f64[3,4]", "i64[] -1", "i64[] 1")
ROW(moving_update, tz_dynamic_update_slice(a, b, LIST(c, c)), ANY, "f64[3,4]", "f64[2,2]", "i8[] 1")
ROW(two_slices,
    tz_mul(tz_dynamic_slice(a, LIST(b), TZ_DIMS(2)), tz_dynamic_slice(tz_sin(a), LIST(c), TZ_DIMS(2))),
    ANY, "f64[4]", "i32[] 1", "i32[] 0")

ROW(moving_gather,  tz_add(tz_gather(a, b, 1), tz_gather(a, c, 1)), ANY, "f64[2,4]", "i32[3] 1 2 -3", "i32[3] 0 0 3")
ROW(moving_along,   tz_gather_along(a, b, 1), ANY, "f64[2,4]", "i32[2,3] 1 1 -1 7 -9 1")
ROW(moving_set,     tz_scatter_set(a, c, b, 0), ANY, "f64[4,2]", "f64[3,2]", "i32[3] 1 3 1")
ROW(moving_one,     tz_scatter_set(a, c, b, 0), ANY, "f64[4,2]", "f64[2]", "i32[] 2")
ROW(moving_add,     tz_scatter_general(a, c, b, TZ_SCATTER_ADD, ROWS), ANY, "f64[3,4]", "f64[3,2]", "u8[1,3] 2 0 1")
ROW(top_k,          tz_top_k(a, 2, -1).values, ANY, "f64[2,4]")
ROW(gather,         tz_gather(a, PLACES, 1), ANY, "f64[2,4]")
ROW(gather_along,   tz_gather_along(a, PLACES, 1), ANY, "f64[2,4]")
ROW(gather_boxes,   tz_gather_general(a, CORNERS, TZ_DIMS(2, 2), BOXES), ANY, "f64[3,4]")
ROW(gather_rows,    tz_gather_general(a, STARTS, TZ_DIMS(1, 2), ROWS), ANY, "f64[3,4]")
ROW(scatter_set,    tz_scatter_set(a, PLACES, b, 0), ANY, "f64[4,2]", "f64[2,3,2]")
ROW(scatter_add,    tz_scatter_add(a, PLACES, b, -1), ANY, "f64[2,4]", "f64[2,3]")
ROW(scatter_fixed,  tz_scatter_add(a, PLACES, tz_scalar(1), 0), ANY, "f64[4]")
ROW(scatter_none,   tz_scatter_set(a, literal("i32[0]"), b, 0), ANY, "f64[4]", "f64[0]")
ROW(set_boxes,      tz_scatter_general(a, CORNERS, b, TZ_SCATTER_SET, BOXES), ANY, "f64[3,4]", "f64[2,5,2]")
ROW(add_boxes,      tz_scatter_general(a, CORNERS, b, TZ_SCATTER_ADD, BOXES), ANY, "f64[3,4]", "f64[2,5,2]")
ROW(set_rows,       tz_scatter_general(a, STARTS, b, TZ_SCATTER_SET, ROWS), ANY, "f64[3,4]", "f64[3,2]")
ROW(add_rows,       tz_scatter_general(a, STARTS, b, TZ_SCATTER_ADD, ROWS), ANY, "f64[3,4]", "f64[3,2]")
ROW(sort,           tz_sort(a, 0, TZ_DESCENDING), ANY, "f64[4,2]")
ROW(argsort,        tz_argsort(a, b, 1, TZ_ASCENDING), ANY, "f64[2,4]", "f64[4]")

ROW(sum,            tz_sum(a, TZ_DIMS(2, 0), true), ANY, "f64[2,3,2]")
ROW(mean,           tz_mean(a, TZ_DIMS(1), false), ANY, "f64[2,3]")
ROW(max,            tz_max(a, TZ_DIMS(0), false), ANY, "f64[3,2]")
ROW(min,            tz_min(a, NONE, false), ANY, "f64[3,2]")
ROW(product,        tz_product(a, TZ_DIMS(2, 0), false), ANY, "f64[2,2,3]")
ROW(product_zeros,  tz_product(a, TZ_DIMS(1), false), ANY, "f64[3,3] 2 0 3 0 -1 0 0 0 0")
ROW(product_empty,  tz_product(a, TZ_DIMS(1), false), ANY, "f64[2,0]")
ROW(cumsum,         tz_cumsum(a, 0), ANY, "f64[4,2]")
ROW(cumprod,        tz_cumprod(a, 0), ANY, "f64[5] 1.5 -2 0 0.5 1.2")
ROW(cummax,         tz_cummax(a, 1), ANY, "f64[2,6]")
ROW(window_sum,     tz_reduce_window(a, TZ_SUM, b, RAGGED), ANY, "f64[3,5]", "f64[]")
ROW(window_product, tz_reduce_window(a, TZ_PRODUCT, b, RAGGED), ANY, "f64[3,5]", "f64[] 0.9")
ROW(window_max,     tz_reduce_window(a, TZ_MAX, b, RAGGED), ANY, "f64[3,5]", "f64[] 0.9")
ROW(window_min,     tz_reduce_window(a, TZ_MIN, b, RAGGED), ANY, "f64[3,5]", "f64[] -0.9")
ROW(dilated_sum,    tz_reduce_window(a, TZ_SUM, b, DILATED), ANY, "f64[5]", "f64[]")
ROW(dilated_product, tz_reduce_window(a, TZ_PRODUCT, NULL, DILATED), ANY, "f64[5]")
ROW(dilated_max,    tz_reduce_window(a, TZ_MAX, b, DILATED), ANY, "f64[5]", "f64[] 0.1")
ROW(max_pool,       tz_reduce_window(a, TZ_MAX, NULL, WINDOW(TZ_DIMS(2, 2))), ANY, "f64[3,3]")

ROW(softmax,       tz_softmax(a, 0), ANY, "f64[3,2]")
ROW(log_softmax,   tz_log_softmax(a, -1), ANY, "f64[2,3]")
ROW(cross_entropy, tz_cross_entropy(a, literal("i32[2] 2 0")), ANY, "f64[2,3]")
/* clang-format on */
