/* Reductions over axes and over windows. */
#include "expect.h"
#include "suite.h"

#define ALL TZ_NO_DIMS
#define WINDOW(...) (&(tz_window){sizeof(tz_window), .shape = __VA_ARGS__})

static tz_tensor *matrix(void) {
    return literal("f32[2,3] 1 -2 3 4 5 -6");
}

TEST(each_reduction_on_each_axis) {
    EXPECT(tz_sum(matrix(), ALL, false), "f32[] 5");
    EXPECT(tz_sum(matrix(), TZ_DIMS(0), false), "f32[3] 5 3 -3");
    EXPECT(tz_product(matrix(), TZ_DIMS(-1), false), "f32[2] -6 -120");
    EXPECT(tz_max(matrix(), TZ_DIMS(1), true), "f32[2,1] 3 5");
    EXPECT(tz_min(matrix(), ALL, true), "f32[1,1] -6");
    EXPECT(tz_mean(matrix(), TZ_DIMS(0), true), "f32[1,3] 2.5 1.5 -1.5");
    EXPECT(tz_sum(counting(TZ_I32, TZ_DIMS(2, 2, 3)), TZ_DIMS(2, 0), true), "i32[1,2,1] 24 42");
    EXPECT(tz_max(literal("f32[] 3"), ALL, true), "f32[] 3");
    EXPECT(tz_product(literal("c64[2] 1+2i 3+4i"), ALL, false), "c64[] -5+10i");
}

TEST(narrow_integers_accumulate_in_32_bits) {
    EXPECT(tz_sum(literal("bool[3] 1 0 1"), ALL, false), "i32[] 2");
    EXPECT(tz_sum(literal("i8[2] -100 -100"), ALL, false), "i32[] -200");
    EXPECT(tz_product(literal("u16[2] 60000 60000"), ALL, false), "u32[] 3600000000");
    EXPECT(tz_sum(literal("i8[] 5"), ALL, false), "i32[] 5");
    EXPECT(tz_max(literal("i8[2] -128 -128"), ALL, false), "i8[] -128");
    EXPECT(tz_min(literal("u64[1] 18446744073709551615"), ALL, false), "u64[] 18446744073709551615");
    EXPECT(tz_min(literal("bool[2,2] 1 1 1 0"), TZ_DIMS(1), false), "bool[2] 1 0");
    EXPECT(tz_mean(literal("u8[2] 255 254"), ALL, false), "f32[] 254.5");
}

TEST(a_sum_of_16_bit_floats_keeps_its_small_terms) {
    tz_tensor *ones = tz_convert(tz_greater_equal(counting(TZ_I32, TZ_DIMS(4096)), tz_integer(0)), TZ_BF16);
    EXPECT(tz_sum(ones, ALL, false), "bf16[] 4096");
    EXPECT(tz_mean(literal("f16[2] 60000 60000"), ALL, false), "f16[] 60000");
}

TEST(nan_and_infinity_pass_through) {
    tz_tensor *x = literal("f32[3,2] 1 nan -inf -inf inf -inf");
    EXPECT(tz_sum(x, TZ_DIMS(1), false), "f32[3] nan -inf nan");
    EXPECT(tz_max(x, TZ_DIMS(1), false), "f32[3] nan -inf inf");
    EXPECT(tz_min(x, TZ_DIMS(1), false), "f32[3] nan -inf -inf");
    EXPECT(tz_max(literal("f32[2] -0 0"), ALL, false), "f32[] 0");
}

TEST(an_empty_axis_gives_the_identity_or_an_error) {
    tz_tensor *x = literal("f32[2,0]");
    EXPECT(tz_sum(x, TZ_DIMS(1), false), "f32[2] 0 0");
    EXPECT(tz_product(x, ALL, false), "f32[] 1");
    EXPECT(tz_mean(x, ALL, false), "f32[] nan");
    EXPECT(tz_max(x, TZ_DIMS(0), false), "f32[0]");
    EXPECT_INVALID(tz_max(x, TZ_DIMS(1), false), "max: axes [1] of shape [2,0] have no elements");
    EXPECT_INVALID(tz_min(x, ALL, false), "no elements");
    EXPECT_INVALID(tz_argmax(x, 1, false), "argmax");
}

TEST(argmax_finds_the_first_extreme_or_nan) {
    tz_tensor *x = literal("f32[3,4] 1 7 7 1 inf 2 nan nan -inf -inf -inf -inf");
    EXPECT(tz_argmax(x, -1, false), "i32[3] 1 2 0");
    EXPECT(tz_argmin(x, 1, true), "i32[3,1] 0 2 0");
    EXPECT(tz_argmax(literal("u8[2,2] 1 9 2 9"), 0, false), "i32[2] 1 0");
    EXPECT(tz_argmax(literal("bool[3] 0 1 1"), 0, false), "i32[] 1");
    EXPECT(tz_argmin(literal("c64[3] 0 nan 1+2i"), 0, false), "i32[] 1");
    EXPECT_TYPE(tz_argmax(literal("f32[2147483648]"), 0, false), "i64[]");
    EXPECT_TYPE(tz_argsort(literal("f32[2147483648]"), NULL, 0, TZ_ASCENDING), "i64[2147483648]");
}

TEST(pooling) {
    tz_tensor *x = literal("f32[2,4] 1 -2 3 4 5 -6 7 8");
    const tz_window *squares = WINDOW(TZ_DIMS(2, 2), .strides = TZ_DIMS(2, 2));
    EXPECT(tz_reduce_window(x, TZ_SUM, NULL, squares), "f32[1,2] -2 22");
    EXPECT(tz_reduce_window(x, TZ_PRODUCT, NULL, squares), "f32[1,2] 60 672");
    EXPECT(tz_reduce_window(x, TZ_MAX, NULL, squares), "f32[1,2] 5 8");
    EXPECT(tz_reduce_window(x, TZ_MIN, NULL, WINDOW(TZ_DIMS(1, 3))), "f32[2,2] -2 -2 -6 -6");
    EXPECT(tz_reduce_window(x, TZ_SUM, NULL, WINDOW(TZ_DIMS(3, 1))), "f32[0,4]");
}

TEST(windows_with_padding_and_dilation) {
    tz_tensor *x = literal("i32[4] 1 2 4 8");
    EXPECT(tz_reduce_window(x, TZ_SUM, NULL, WINDOW(TZ_DIMS(4), .padding_low = TZ_DIMS(3))),
           "i32[4] 1 3 7 15");
    EXPECT(tz_reduce_window(x, TZ_SUM, NULL,
                            WINDOW(TZ_DIMS(2), .padding_low = TZ_DIMS(-1), .padding_high = TZ_DIMS(2))),
           "i32[4] 6 12 8 0");
    EXPECT(tz_reduce_window(x, TZ_SUM, NULL, WINDOW(TZ_DIMS(2), .window_dilation = TZ_DIMS(2))),
           "i32[2] 5 10");
    EXPECT(tz_reduce_window(x, TZ_SUM, NULL, WINDOW(TZ_DIMS(3), .input_dilation = TZ_DIMS(2))),
           "i32[5] 3 2 6 4 12");
    EXPECT(tz_reduce_window(tz_neg(x), TZ_MAX, NULL, WINDOW(TZ_DIMS(2), .padding_high = TZ_DIMS(2))),
           "i32[5] -1 -2 -4 -8 -2147483648");
}

TEST(the_initial_value_starts_each_window_and_fills_its_padding) {
    tz_tensor *x = literal("i32[3] 1 2 4");
    const tz_window *pairs = WINDOW(TZ_DIMS(2), .padding_low = TZ_DIMS(1));
    EXPECT(tz_reduce_window(x, TZ_SUM, literal("i32[] 100"), pairs), "i32[3] 201 103 106");
    EXPECT(tz_reduce_window(x, TZ_PRODUCT, tz_integer(3), pairs), "i32[3] 9 6 24");
    EXPECT(tz_reduce_window(x, TZ_MAX, tz_integer(3), pairs), "i32[3] 3 3 4");
}

TEST(a_bad_window_is_an_error) {
    EXPECT_INVALID(tz_reduce_window(matrix(), TZ_SUM, NULL, WINDOW(TZ_DIMS(2))), "an entry for each axis");
    EXPECT_INVALID(tz_reduce_window(matrix(), TZ_SUM, NULL, WINDOW(TZ_DIMS(0, 1))), "window [0,1]");
    EXPECT_INVALID(tz_reduce_window(matrix(), TZ_SUM, NULL, WINDOW(TZ_DIMS(1, 1), .strides = TZ_DIMS(1, 0))),
                   "strides [1,0]");
    EXPECT_INVALID(tz_reduce_window(matrix(), TZ_SUM, matrix(), WINDOW(TZ_DIMS(1, 1))), "should be a scalar");
    EXPECT_INVALID(tz_reduce_window(matrix(), (tz_reduction)4, NULL, WINDOW(TZ_DIMS(1, 1))), "unknown");
}

TEST(variance) {
    tz_tensor *x = literal("i32[2,2] 1 3 2 8");
    EXPECT(tz_variance(x, TZ_DIMS(-1), 0, false), "f32[2] 1 9");
    EXPECT(tz_variance(x, TZ_DIMS(0), 1, true), "f32[1,2] 0.5 12.5");
    EXPECT(tz_variance(x, TZ_DIMS(0), 2, false), "f32[2] nan nan");
    EXPECT(tz_variance(literal("f32[2] 10000000 10000002"), TZ_NO_DIMS, 0, false), "f32[] 1");
    EXPECT(tz_variance(literal("f16[4] 0 0 0 512"), TZ_NO_DIMS, 0, false), "f16[] 49152");
    EXPECT(tz_variance(literal("c128[2] 3+4i -3-4i"), TZ_NO_DIMS, 0, false), "f64[] 25");
    EXPECT(tz_variance(literal("f32[0]"), TZ_NO_DIMS, 0, false), "f32[] nan");
    EXPECT_INVALID(tz_variance(x, TZ_DIMS(2), 0, false),
                   "variance: [2] are not distinct axes of shape [2,2]");
}

TEST(logsumexp) {
    tz_tensor *x = literal("f32[5,2] 1000 1000 -inf -inf inf 0 nan 0 -inf 3");
    EXPECT_NEAR(tz_logsumexp(x, TZ_DIMS(1), true), "f32[5,1] 1000.693147 -inf inf nan 3");
    EXPECT_NEAR(tz_logsumexp(tz_zeros(TZ_F16, TZ_DIMS(100000)), TZ_NO_DIMS, false), "f16[] 11.515625");
    EXPECT(tz_logsumexp(literal("i64[2,0]"), TZ_DIMS(1), false), "f64[2] -inf -inf");
    EXPECT(tz_logsumexp(tz_scalar(2), TZ_NO_DIMS, false), "f32[] 2");
    EXPECT_INVALID(tz_logsumexp(x, TZ_DIMS(0, 0), false), "logsumexp: [0,0] are not distinct axes");
}

TEST(any_and_all) {
    tz_tensor *x = literal("f32[3,2] 0 -0 0 2 nan 1");
    EXPECT(tz_any(x, TZ_DIMS(1), false), "bool[3] 0 1 1");
    EXPECT(tz_all(x, TZ_DIMS(1), true), "bool[3,1] 0 0 1");
    EXPECT(tz_any(literal("bool[0]"), TZ_NO_DIMS, false), "bool[] 0");
    EXPECT(tz_all(literal("bool[0]"), TZ_NO_DIMS, false), "bool[] 1");
    EXPECT_INVALID(tz_all(x, TZ_DIMS(2), false), "all: [2] are not distinct axes");
}

TEST(cumulative_ops) {
    tz_tensor *x = literal("i8[2,3] 100 -2 3 100 5 -6");
    EXPECT(tz_cumsum(x, 0), "i32[2,3] 100 -2 3 200 3 -3");
    EXPECT(tz_cumprod(x, -1), "i32[2,3] 100 -200 -600 100 500 -3000");
    EXPECT(tz_cummin(x, 1), "i8[2,3] 100 -2 -2 100 5 -6");
    EXPECT(tz_cummax(literal("f32[4] 2 1 nan 3"), 0), "f32[4] 2 2 nan nan");
    EXPECT(tz_cumsum(literal("bool[3] 1 0 1"), 0), "i32[3] 1 1 2");
    EXPECT(tz_cumsum(literal("f16[3] 2048 1 1"), 0), "f16[3] 2048 2048 2050");
    EXPECT(tz_cummax(literal("f32[2,0]"), 1), "f32[2,0]");
    EXPECT_INVALID(tz_cumsum(tz_scalar(1), 0), "cumsum: axis 0 is out of range for shape []");
}
