/* Softmax and cross-entropy. */
#include "expect.h"
#include "suite.h"

TEST(softmax) {
    tz_tensor *logs = tz_log(literal("f64[2,2] 1 3 4 2"));
    EXPECT_NEAR(tz_softmax(logs, -1), "f64[2,2] 0.25 0.75 0.6666666666666667 0.3333333333333333");
    EXPECT_NEAR(tz_softmax(logs, 0), "f64[2,2] 0.2 0.6 0.8 0.4");
    EXPECT_NEAR(tz_softmax(literal("f32[3] 1e30 1e30 -inf"), 0), "f32[3] 0.5 0.5 0");
    EXPECT_NEAR(tz_softmax(literal("i8[2] 5 5"), 0), "f32[2] 0.5 0.5");
    EXPECT(tz_softmax(literal("f32[2,0]"), 1), "f32[2,0]");
}

TEST(log_softmax_does_not_underflow) {
    EXPECT_NEAR(tz_log_softmax(literal("f32[3] 1000 1000 0"), 0),
                "f32[3] -0.69314718 -0.69314718 -1000.69314718");
}

/* In f16 the sum of so many would be infinite. */
TEST(softmax_and_its_losses_compute_in_32_bits) {
    enum { CLASSES = 1 << 17 };
    tz_tensor *logits = tz_zeros(TZ_F16, TZ_DIMS(CLASSES));
    EXPECT_SAME(tz_max(tz_softmax(logits, 0), TZ_NO_DIMS, false), tz_full(TZ_F16, TZ_NO_DIMS, 1.0 / CLASSES));
    EXPECT_NEAR(tz_max(tz_log_softmax(logits, 0), TZ_NO_DIMS, false), "f16[] -11.7835");
    EXPECT_NEAR(tz_cross_entropy(logits, tz_integer(0)), "f16[] 11.7835");
}

TEST(softmax_and_its_losses_take_no_complex_numbers) {
    tz_tensor *z = literal("c64[2]");
    EXPECT_INVALID(tz_softmax(z, 0), "softmax: it is not defined for c64[2]");
    EXPECT_INVALID(tz_log_softmax(z, 0), "log_softmax: it is not defined for c64[2]");
    EXPECT_INVALID(tz_cross_entropy(z, tz_integer(0)), "cross_entropy: it is not defined for c64[2]");
}

TEST(cross_entropy_is_the_mean_over_the_batch) {
    tz_tensor *logits = literal("f32[2,3] 7 7 -inf 0 -100 0");
    EXPECT_NEAR(tz_cross_entropy(logits, literal("u8[2] 0 1")), "f32[] 50.69314718");
    EXPECT_NEAR(tz_cross_entropy(literal("f64[4] 1 1 1 1"), tz_integer(3)), "f64[] 1.3862943611198906");
    EXPECT(tz_cross_entropy(logits, literal("i32[2] 0 3")), "f32[] nan");
    EXPECT(tz_cross_entropy(logits, literal("i32[2] -1 0")), "f32[] nan");
    EXPECT(tz_cross_entropy(logits, literal("u64[2] 0 4294967296")), "f32[] nan");
    EXPECT_INVALID(tz_cross_entropy(logits, literal("i32[3]")), "labels of shape [2], not i32[3]");
    EXPECT_INVALID(tz_cross_entropy(logits, literal("f32[2]")), "integer labels");
}

TEST(masked_cross_entropy_is_the_mean_of_what_counts) {
    tz_tensor *logits = literal("f32[3,2] 7 7 nan inf 0 -100");
    tz_tensor *labels = literal("i32[3] 0 -100 1");
    EXPECT_NEAR(tz_cross_entropy_masked(logits, labels, literal("bool[3] 1 0 1")), "f32[] 50.34657359");
    EXPECT(tz_cross_entropy_masked(logits, labels, literal("bool[] 0")), "f32[] 0");
    EXPECT(tz_cross_entropy_masked(logits, labels, literal("bool[] 1")), "f32[] nan");
    EXPECT_INVALID(tz_cross_entropy_masked(logits, labels, labels),
                   "cross_entropy_masked: the mask is i32[3]");
    EXPECT_INVALID(tz_cross_entropy_masked(logits, labels, literal("bool[2]")),
                   "[2] cannot be broadcast to [3]");
    EXPECT_INVALID(tz_cross_entropy_masked(logits, logits, literal("bool[3]")), "labels of shape [3]");
}

TEST(masked_cross_entropy_counts_past_16_bits) {
    tz_tensor *logits = tz_zeros(TZ_F16, TZ_DIMS(200000, 2));
    EXPECT_NEAR(tz_cross_entropy_masked(logits, tz_zeros(TZ_U8, TZ_DIMS(200000)), literal("bool[] 1")),
                "f16[] 0.693");
}

static void masked_loss(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "loss",
           tz_cross_entropy_masked(tz_get(in, "logits"), literal("i32[2] 0 9"), tz_get(in, "mask")));
}

TEST(hidden_logits_have_no_gradient) {
    tz_function *gradient = tz_grad(tz_function_new("loss", masked_loss, NULL, NULL), "logits");
    tz_tensor *logits = literal("f32[2,2] 3 3 nan inf");
    EXPECT_NEAR(tz_get(CALL(gradient, SET("logits", logits, "mask", literal("bool[2] 1 0"))), "logits"),
                "f32[2,2] -0.5 0.5 0 0");
    EXPECT(tz_get(CALL(gradient, SET("logits", logits, "mask", literal("bool[2] 0 0"))), "logits"),
           "f32[2,2] 0 0 0 0");
}
