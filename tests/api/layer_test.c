/* Linear layers, activations and norms. */
#include "expect.h"
#include "suite.h"

#include <math.h>

TEST(linear_multiplies_the_last_axis) {
    tz_tensor *weights = literal("f32[2,3] 1 2 3 4 5 6");
    EXPECT(tz_linear(literal("f32[2] 1 -1"), weights, NULL), "f32[3] -3 -3 -3");
    EXPECT(tz_linear(literal("u8[2,1,2] 1 0 0 2"), weights, literal("f32[3] 10 20 30")),
           "f32[2,1,3] 11 22 33 18 30 42");
    EXPECT(tz_linear(literal("f32[1,0]"), literal("f32[0,2]"), literal("f64[2] 1 2")), "f64[1,2] 1 2");
    EXPECT_INVALID(tz_linear(literal("f32[4,3]"), weights, NULL),
                   "linear: input f32[4,3] and weights f32[2,3]");
    EXPECT_INVALID(tz_linear(tz_scalar(1), weights, NULL), "should be [..., inputs] and [inputs, features]");
    EXPECT_INVALID(tz_linear(literal("f32[2]"), literal("f32[2]"), NULL), "weights f32[2] should");
    EXPECT_INVALID(tz_linear(literal("f32[2]"), weights, literal("f32[1]")),
                   "linear: the bias is f32[1], but f32[2,3] needs one of shape [3]");
}

TEST(embedding_gives_nan_for_what_is_not_a_row) {
    tz_tensor *table = literal("f32[3,2] 1 2 3 4 5 6");
    EXPECT(tz_embedding(table, literal("u8[2,1] 2 0")), "f32[2,1,2] 5 6 1 2");
    EXPECT(tz_embedding(table, tz_integer(1)), "f32[2] 3 4");
    EXPECT(tz_embedding(table, literal("i32[3] -1 3 1")), "f32[3,2] nan nan nan nan 3 4");
    EXPECT(tz_embedding(table, literal("u32[1] 4294967295")), "f32[1,2] nan nan");
    EXPECT(tz_embedding(table, literal("i32[0]")), "f32[0,2]");
    EXPECT_INVALID(tz_embedding(literal("f32[3]"), tz_integer(0)), "embedding: the table is f32[3]");
    EXPECT_INVALID(tz_embedding(literal("i32[3,2]"), tz_integer(0)), "a real matrix");
    EXPECT_INVALID(tz_embedding(literal("f32[0,2]"), tz_integer(0)), "with rows");
    EXPECT_INVALID(tz_embedding(table, literal("f32[2]")), "embedding: the indices are f32[2]");
}

TEST(activations) {
    tz_tensor *x = literal("f32[5] -1000 -1 0 1 1000");
    EXPECT_NEAR(tz_gelu(x), "f32[5] -0 -0.15865525 0 0.84134475 1000");
    EXPECT_NEAR(tz_gelu_tanh(x), "f32[5] -0 -0.15880801 0 0.84119199 1000");
    EXPECT_NEAR(tz_silu(x), "f32[5] -0 -0.26894142 0 0.73105858 1000");
    EXPECT_NEAR(tz_softplus(x), "f32[5] 0 0.31326169 0.69314718 1.31326169 1000");
    EXPECT(tz_softplus(literal("f64[3] -inf inf nan")), "f64[3] 0 inf nan");
    EXPECT_NEAR(tz_silu(literal("i8[1] 1")), "f32[1] 0.73105858");
    EXPECT_NEAR(tz_silu(tz_scalar(1)), "f32[] 0.73105858");
    EXPECT(tz_gelu_tanh(literal("f16[1] 1000")), "f16[1] 1000");
    EXPECT_INVALID(tz_gelu(literal("c64[2]")), "gelu: it is not defined for c64[2]");
}

TEST(layer_norm_and_rms_norm) {
    tz_tensor *x = literal("f32[2,2] 1 3 5 5");
    tz_tensor *scale = literal("f32[2] 2 4");
    EXPECT_NEAR(tz_layer_norm(x, NULL, NULL, 3), "f32[2,2] -0.5 0.5 0 0");
    EXPECT_NEAR(tz_layer_norm(x, scale, literal("f32[2] 10 20"), 3), "f32[2,2] 9 22 10 20");
    EXPECT_NEAR(tz_layer_norm(literal("f32[2] 1000001 1000003"), NULL, NULL, 0), "f32[2] -1 1");
    EXPECT_NEAR(tz_rms_norm(literal("f32[2] 1 7"), scale, 0), "f32[2] 0.4 5.6");
    EXPECT_NEAR(tz_rms_norm(literal("i32[2] 1 7"), NULL, 75), "f32[2] 0.1 0.7");
    EXPECT(tz_layer_norm(literal("f32[2,0]"), NULL, NULL, 0), "f32[2,0]");
}

TEST(norms_of_16_bits_do_not_overflow) {
    EXPECT(tz_layer_norm(literal("f16[2] -1000 1000"), NULL, NULL, 0), "f16[2] -1 1");
    EXPECT_NEAR(tz_rms_norm(literal("f16[2] -1000 1000"), literal("f32[2] 2 3"), 0), "f32[2] -2 3");
}

TEST(norms_refuse_what_does_not_fit) {
    tz_tensor *x = literal("f32[2,3]");
    EXPECT_INVALID(tz_layer_norm(x, literal("f32[2]"), NULL, 0),
                   "layer_norm: the scale is f32[2], but f32[2,3] needs one of shape [3]");
    EXPECT_INVALID(tz_layer_norm(x, NULL, literal("f32[1,3]"), 0), "the bias is f32[1,3]");
    EXPECT_INVALID(tz_layer_norm(tz_scalar(1), NULL, NULL, 0), "layer_norm: axis -1 is out of range");
    EXPECT_INVALID(tz_rms_norm(x, NULL, -1), "rms_norm: epsilon is -1");
    EXPECT_INVALID(tz_rms_norm(x, NULL, NAN), "should be 0 or more");
    EXPECT_INVALID(tz_rms_norm(literal("c64[2]"), NULL, 0), "rms_norm: it is not defined for c64[2]");
}
