/* Users' ops: kernels with each mix of rules, and StableHLO that the C API has no function for. */
#include "transform/row.h"

#include <math.h>
#include <stdio.h>

static tz_status sine_kernel(const tz_array *inputs, UNUSED int count, const tz_array *result,
                             UNUSED tz_error *error, UNUSED void *user) {
    for (int64_t i = 0; i < element_count(result->shape); i++)
        ((double *)result->data)[i] = sin(((const double *)inputs[0].data)[i]);
    return TZ_OK;
}

static tz_tensor *sine_jvp(tz_tensor *const *inputs, UNUSED int count, UNUSED tz_tensor *result,
                           tz_tensor *const *tangents, UNUSED void *user) {
    return tz_mul(tangents[0], tz_op_apply("sine", LIST(tz_add(inputs[0], tz_scalar(M_PI_2)))));
}

TZ_REGISTER_OP(sine, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .kernel = sine_kernel, .jvp = sine_jvp)

/* Each row of the first input, times the vector that is the second. */
static tz_status scale_kernel(const tz_array *inputs, UNUSED int count, const tz_array *result,
                              UNUSED tz_error *error, UNUSED void *user) {
    for (int64_t i = 0; i < element_count(result->shape); i++)
        ((double *)result->data)[i] =
            ((const double *)inputs[0].data)[i] * ((const double *)inputs[1].data)[i % inputs[1].shape.at[0]];
    return TZ_OK;
}

static tz_tensor *scale_jvp(tz_tensor *const *inputs, UNUSED int count, UNUSED tz_tensor *result,
                            tz_tensor *const *tangents, void *name) {
    return tz_add(tz_op_apply(name, LIST(tangents[0], inputs[1])),
                  tz_op_apply(name, LIST(inputs[0], tangents[1])));
}

static void scale_vjp(tz_tensor *const *inputs, UNUSED int count, UNUSED tz_tensor *result,
                      tz_tensor *cotangent, tz_tensor **out_cotangents, UNUSED void *user) {
    tz_dims flat = TZ_DIMS(-1, tz_tensor_elements(inputs[1]));
    out_cotangents[0] = tz_mul(cotangent, inputs[1]);
    out_cotangents[1] = tz_sum(tz_reshape(tz_mul(cotangent, inputs[0]), flat), TZ_DIMS(0), false);
}

static tz_tensor *scale_batch(tz_tensor *const *inputs, int count, const bool *is_batched, void *name) {
    return is_batched[1] ? tz_mul(inputs[0], tz_expand_dims(inputs[1], 1)) : tz_op_apply(name, inputs, count);
}

TZ_REGISTER_OP(scale_back, .kernel = scale_kernel, .vjp = scale_vjp)
TZ_REGISTER_OP(scale, .kernel = scale_kernel, .jvp = scale_jvp, .vjp = scale_vjp, .batch = scale_batch,
               .user = "scale")

static int emit_scatter(char *out_text, size_t capacity, tz_emit_value result, const tz_emit_value *inputs,
                        UNUSED int count, void *combiner) {
    return snprintf(out_text, capacity,
                    "%s = \"stablehlo.scatter\"(%s, %s, %s) ({ ^bb0(%%x: tensor<f64>, %%y: tensor<f64>):\n"
                    "  %%z = stablehlo.%s %%x, %%y : tensor<f64>\n"
                    "  stablehlo.return %%z : tensor<f64>\n"
                    "}) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],\n"
                    "    scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (%s, %s, %s) -> %s",
                    result.name, inputs[0].name, inputs[1].name, inputs[2].name, (const char *)combiner,
                    inputs[0].type, inputs[1].type, inputs[2].type, result.type);
}

TZ_REGISTER_OP(scatter_subtract, .emit = emit_scatter, .user = "subtract")
TZ_REGISTER_OP(scatter_multiply, .emit = emit_scatter, .user = "multiply")
TZ_REGISTER_OP(scatter_maximum, .emit = emit_scatter, .user = "maximum")
TZ_REGISTER_OP(scatter_minimum, .emit = emit_scatter, .user = "minimum")

TZ_REGISTER_OP(held, .stablehlo_name = "stablehlo.optimization_barrier")
TZ_REGISTER_OP(clamped, .stablehlo_name = "stablehlo.clamp")
TZ_REGISTER_OP(erf_inv, .stablehlo_name = "chlo.erf_inv")
TZ_REGISTER_OP(digamma, .stablehlo_name = "chlo.digamma")
TZ_REGISTER_OP(bessel_i1e, .stablehlo_name = "chlo.bessel_i1e")
TZ_REGISTER_OP(zeta, .stablehlo_name = "chlo.zeta")
TZ_REGISTER_OP(polygamma, .stablehlo_name = "chlo.polygamma")

#define OP(name, ...) tz_op_apply(#name, LIST(__VA_ARGS__))
#define PLACES "i32[6] 1 0 1 9 2 1"

/* clang-format off */
ROW(kernel_forward, OP(sine, a), ANY, "f64[3]")
ROW(kernel_back,    OP(scale_back, a, b), ANY, "f64[2,3]", "f64[3]")
ROW(kernel_both,    OP(scale, a, b), ANY, "f64[2,3]", "f64[3]")

ROW(scatter_subtract, OP(scatter_subtract, a, c, b), ANY, "f64[4]", "f64[6]", PLACES)
ROW(scatter_multiply, OP(scatter_multiply, a, c, b), ANY, "f64[4]", "f64[6]", PLACES)
ROW(scatter_zeros,    OP(scatter_multiply, a, c, b), ANY, "f64[4] 2 3 0 1", "f64[6] 0 0 2 0 5 0", PLACES)
ROW(scatter_maximum,  OP(scatter_maximum, a, c, b), ANY, "f64[4]", "f64[6]", PLACES)
ROW(scatter_minimum,  OP(scatter_minimum, a, c, b), ANY, "f64[4]", "f64[6]", PLACES)

ROW(barrier,    OP(held, a), ANY, "f64[3]")
ROW(clamp,      OP(clamped, a, b, c), ANY, "f64[3] -1 -1 -1", "f64[3] -2 0 2", "f64[3] 1 1 1")
ROW(erf_inv,    OP(erf_inv, a), ANY, "f64[4] -0.9 0 0.3 0.97")
ROW(digamma,    OP(digamma, a), ANY, "f64[4] -2.4 0.3 1.5 30")
ROW(bessel_i1e, OP(bessel_i1e, a), ANY, "f64[5] -12 -1 0.3 5 40")
ROW(zeta,       OP(zeta, a, b), LARGE, "f64[3] 1.5 3 7", "f64[3]")
ROW(polygamma,  OP(polygamma, literal("f64[3] 0 1 3"), a), LARGE, "f64[3]")
/* clang-format on */
