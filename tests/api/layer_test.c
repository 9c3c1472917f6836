/* Linear layers, activations, norms, dropout and first weights. */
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
    EXPECT_INVALID(tz_layer_norm(literal("f32[2]"), literal("c64[2]"), NULL, 0), "not defined for c64[2]");
    EXPECT_INVALID(tz_batch_norm(literal("f32[2]"), NULL, literal("c64[2]"), tz_batch_norm_init(2), NULL),
                   "not defined for c64[2]");
}

static void softplus(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "y", tz_softplus(tz_get(in, "x")));
}

TEST(softplus_is_smooth_at_zero) {
    tz_function *slope = tz_grad(tz_function_new("softplus", softplus, NULL, NULL), "x");
    EXPECT(tz_get(CALL(slope, SET("x", literal("f32[] 0"))), "x"), "f32[] 0.5");
    EXPECT(tz_get(CALL(slope, SET("x", literal("f32[] 1000"))), "x"), "f32[] 1");
    EXPECT(tz_get(CALL(tz_grad(slope, "x"), SET("x", literal("f32[] 0"))), "x"), "f32[] 0.25");
}

#define BATCH_NORM(...)                                                                                      \
    &(tz_batch_norm_options) {                                                                               \
        sizeof(tz_batch_norm_options), __VA_ARGS__                                                           \
    }

TEST(batch_norm_trains_on_the_batch_and_infers_from_its_averages) {
    tz_set *statistics = tz_batch_norm_init(2);
    tz_tensor *scale = literal("f32[2] 2 4");
    tz_tensor *bias = literal("f32[2] 10 20");
    EXPECT_NEAR(tz_batch_norm_training(literal("f32[2,2] 1 8 3 8"), scale, bias, statistics,
                                       BATCH_NORM(.momentum = 0.75, .epsilon = 3)),
                "f32[2,2] 9 20 11 20");
    EXPECT_NAMES(statistics, "mean variance");
    EXPECT(tz_get(statistics, "mean"), "f32[2] 0.5 2");
    EXPECT(tz_get(statistics, "variance"), "f32[2] 1 0.75");
    EXPECT_NEAR(tz_batch_norm(literal("f32[2] 0.5 5"), scale, bias, statistics, BATCH_NORM(.epsilon = 0.25)),
                "f32[2] 10 32");
    EXPECT(tz_get(statistics, "mean"), "f32[2] 0.5 2");
}

TEST(batch_norm_of_16_bits_with_channels_first) {
    tz_set *statistics = tz_batch_norm_init(1);
    EXPECT(tz_batch_norm_training(literal("f16[1,1,2] 0 2000"), NULL, NULL, statistics,
                                  BATCH_NORM(.channels_first = true)),
           "f16[1,1,2] -1 1");
    EXPECT_NEAR(tz_get(statistics, "variance"), "f32[1] 100000.9");
}

static void running_mean(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_set *statistics = tz_batch_norm_init(1);
    tz_batch_norm_training(tz_get(in, "x"), NULL, NULL, statistics, NULL);
    tz_put(out, "mean", tz_reshape(tz_get(statistics, "mean"), TZ_NO_DIMS));
}

TEST(running_statistics_have_no_gradient) {
    tz_function *gradient = tz_grad(tz_function_new("mean", running_mean, NULL, NULL), "x");
    EXPECT(tz_get(CALL(gradient, SET("x", literal("f32[2,1] 1 2"))), "x"), "f32[2,1] 0 0");
}

TEST(batch_norm_refuses_what_does_not_fit) {
    tz_tensor *x = literal("f32[4,3]");
    tz_set *statistics = tz_batch_norm_init(3);
    EXPECT_SET_ERROR(tz_batch_norm_init(-1), TZ_INVALID_ARGUMENT, "batch_norm_init");
    EXPECT_INVALID(tz_batch_norm(NULL, NULL, NULL, statistics, NULL), "batch_norm: a tensor is NULL");
    EXPECT_INVALID(tz_batch_norm_training(x, NULL, NULL, NULL, NULL), "batch_norm_training: a set is NULL");
    EXPECT_ERROR(tz_batch_norm(x, NULL, NULL, tz_set_new(), NULL), TZ_NOT_FOUND,
                 "the statistics have no \"mean\"");
    EXPECT_INVALID(tz_batch_norm(x, NULL, NULL, tz_batch_norm_init(4), NULL),
                   "the mean is f32[4], but f32[4,3] needs one of shape [3]");
    EXPECT_INVALID(tz_batch_norm(x, NULL, NULL, SET("mean", literal("i32[3]")), NULL),
                   "the mean is i32[3], but should be real");
    EXPECT_INVALID(tz_batch_norm(x, x, NULL, statistics, NULL), "the scale is f32[4,3]");
    EXPECT_INVALID(tz_batch_norm(x, NULL, NULL, statistics, BATCH_NORM(.momentum = 2)), "the momentum, 2,");
    EXPECT_INVALID(
        tz_batch_norm(literal("f32[3]"), NULL, NULL, statistics, BATCH_NORM(.channels_first = true)),
        "axis 1 is out of range");
    EXPECT_INVALID(tz_batch_norm_training(literal("f32[0,3]"), NULL, NULL, statistics, NULL),
                   "f32[0,3] has no elements");
    EXPECT(tz_get(statistics, "mean"), "f32[3] 0 0 0");
}

static double item(tz_tensor *x) {
    double value = NAN;
    EXPECT_OK(tz_item(x, &value, &reported));
    return value;
}

static double mean_of(tz_tensor *x) {
    return item(tz_mean(x, TZ_NO_DIMS, false));
}

TEST(dropout_keeps_the_mean) {
    tz_tensor *threes = tz_full(TZ_F32, TZ_DIMS(100, 100), 3);
    tz_tensor *dropped = tz_dropout(tz_random_key(1), threes, 0.25);
    EXPECT(tz_max(dropped, TZ_NO_DIMS, false), "f32[] 4");
    assert_true(fabs(mean_of(tz_equal(dropped, tz_scalar(0))) - 0.25) < 0.02);
    assert_true(mean_of(tz_equal(dropped, tz_dropout(tz_random_key(1), threes, 0.25))) == 1);
    assert_true(mean_of(tz_equal(dropped, tz_dropout(tz_random_key(2), threes, 0.25))) < 0.7);
}

TEST(dropout_at_the_ends_of_its_range) {
    tz_tensor *x = literal("bf16[2] inf -1");
    EXPECT_SAME(tz_dropout(NULL, x, 0), x);
    EXPECT(tz_dropout(tz_random_key(1), x, 1), "bf16[2] 0 0");
    EXPECT_INVALID(tz_dropout(NULL, x, 0.5), "dropout: a tensor is NULL");
    EXPECT_INVALID(tz_dropout(x, x, 0.5), "the key is bf16[2]");
    EXPECT_INVALID(tz_dropout(tz_random_key(1), x, 1.5), "the rate, 1.5, from 0 to 1");
    EXPECT_INVALID(tz_dropout(tz_random_key(1), literal("i32[2]"), 0.5), "dropout: i32[2] should be real");
}

TEST(weights_have_the_variance_of_their_initializer) {
    static const double fans[] = {
        [TZ_LECUN_NORMAL] = 90,    [TZ_LECUN_UNIFORM] = 90, [TZ_GLOROT_NORMAL] = 945,
        [TZ_GLOROT_UNIFORM] = 945, [TZ_HE_NORMAL] = 45,     [TZ_HE_UNIFORM] = 45};
    for (int i = 0; i < COUNT_OF(fans); i++) {
        tz_tensor *weights = tz_random_weights(tz_random_key(3), TZ_F32, TZ_DIMS(3, 3, 10, 200), i);
        assert_true(fabs(mean_of(tz_square(weights)) * fans[i] - 1) < 0.03);
        assert_true(fabs(mean_of(weights)) * sqrt(fans[i]) < 0.03);
    }
}

TEST(weights_refuse_what_does_not_fit) {
    tz_tensor *key = tz_random_key(3);
    EXPECT(tz_random_weights(key, TZ_BF16, TZ_DIMS(0, 2), TZ_HE_NORMAL), "bf16[0,2]");
    EXPECT_INVALID(tz_random_weights(key, TZ_F32, TZ_DIMS(4), TZ_HE_NORMAL),
                   "random_weights: f32[4] should be");
    EXPECT_INVALID(tz_random_weights(key, TZ_I32, TZ_DIMS(4, 4), TZ_HE_NORMAL), "i32[4,4] should be real");
    EXPECT_INVALID(tz_random_weights(key, TZ_F32, TZ_DIMS(-4, 4), TZ_HE_NORMAL), "[-4,4]");
    EXPECT_INVALID(tz_random_weights(key, TZ_F32, TZ_DIMS(4, 4), (tz_initializer)6),
                   "6 is not an initializer");
    EXPECT_INVALID(tz_random_weights(NULL, TZ_F32, TZ_DIMS(4, 4), TZ_HE_NORMAL), "a tensor is NULL");
}
