/* Optimisers, clipping and schedules. */
#include "expect.h"
#include "suite.h"

#include <float.h>
#include <math.h>

#define ADAM(...)                                                                                            \
    &(tz_adam_options) {                                                                                     \
        sizeof(tz_adam_options), __VA_ARGS__                                                                 \
    }
#define SGD(...)                                                                                             \
    &(tz_sgd_options) {                                                                                      \
        sizeof(tz_sgd_options), __VA_ARGS__                                                                  \
    }
#define SCHEDULE(...)                                                                                        \
    &(tz_schedule) {                                                                                         \
        sizeof(tz_schedule), __VA_ARGS__                                                                     \
    }

TEST(adam_starts_with_zero_moments) {
    tz_set *state = tz_adam_init(SET("w", literal("f32[2] 1 2"), "layer.b", literal("bf16[] 3")), NULL);
    EXPECT_NAMES(state,
                 "parameters.w mean.w variance.w parameters.layer.b mean.layer.b variance.layer.b step");
    EXPECT(tz_get(state, "parameters.w"), "f32[2] 1 2");
    EXPECT(tz_get(state, "mean.w"), "f32[2] 0 0");
    EXPECT(tz_get(state, "variance.layer.b"), "f32[] 0");
    EXPECT(tz_get(state, "step"), "i64[] 0");
}

/* Algorithm 1 of Kingma and Ba, on one parameter. */
static void expect_adam(const tz_adam_options *options, double beta1, double beta2, double epsilon) {
    static const double gradients[] = {0.5, -2, 0, 1e-9, 3};
    double weight = 1;
    double mean = 0;
    double variance = 0;
    tz_set *state = tz_adam_init(SET("w", literal("f64[] 1")), NULL);
    for (int step = 1; step <= COUNT_OF(gradients); step++) {
        double gradient = gradients[step - 1];
        mean = beta1 * mean + (1 - beta1) * gradient;
        variance = beta2 * variance + (1 - beta2) * gradient * gradient;
        weight -= 0.1 * (mean / (1 - pow(beta1, step))) / (sqrt(variance / (1 - pow(beta2, step))) + epsilon);
        state = tz_adam_update(state, SET("w", tz_constant(TZ_F64, TZ_NO_DIMS, &gradient)), tz_scalar(0.1),
                               options);
        double got = 0;
        EXPECT_OK(tz_set_eval(state, &reported));
        EXPECT_OK(tz_item(tz_get(state, "parameters.w"), &got, &reported));
        assert_true(fabs(got - weight) < 1e-13);
    }
    EXPECT(tz_get(state, "step"), "i64[] 5");
}

TEST(adam_follows_the_paper) {
    expect_adam(NULL, 0.9, 0.999, 1e-8);
    expect_adam(ADAM(.beta1 = 0.5, .epsilon = 0.25), 0.5, 0.999, 0.25);
}

static tz_tensor *first_step(double epsilon, const char *gradients) {
    tz_set *state = tz_adam_init(SET("w", literal("f32[3] 0 0 0")), NULL);
    state = tz_adam_update(state, SET("w", literal(gradients)), tz_scalar(1), ADAM(.epsilon = epsilon));
    return tz_get(state, "parameters.w");
}

TEST(adam_takes_no_long_step_with_a_tiny_epsilon) {
    EXPECT_NEAR(first_step(1e-15, "f32[3] 0 1e-15 3e-15"), "f32[3] 0 -0.5 -0.75");
    tz_tensor *moved = first_step(DBL_MIN, "f32[3] 0 1e-20 3e-17");
    EXPECT(tz_less(tz_abs(moved), tz_scalar(1)), "bool[3] 1 1 1");
}

TEST(adam_keeps_the_dtypes_and_drops_other_entries) {
    tz_set *state = tz_adam_init(SET("w", literal("f16[2] 1 2")), NULL);
    tz_put(state, "batch", tz_scalar(0));
    state = tz_adam_update(state, SET("w", literal("f16[2] 0.0001 -5")), literal("f32[] 0.5"), NULL);
    EXPECT_NAMES(state, "parameters.w mean.w variance.w step");
    EXPECT_NEAR(tz_get(state, "parameters.w"), "f16[2] 0.5 2.5");
    EXPECT_TYPE(tz_get(state, "variance.w"), "f32[2]");
}

TEST(adam_refuses_what_does_not_fit) {
    tz_set *gradients = SET("w", literal("f32[2]"));
    tz_set *state = tz_adam_init(gradients, NULL);
    tz_tensor *rate = tz_scalar(0.1);
    EXPECT_SET_ERROR(tz_adam_init(SET("n", literal("i32[2]")), NULL), TZ_INVALID_ARGUMENT, "\"n\" is i32[2]");
    EXPECT_SET_ERROR(tz_adam_update(state, tz_set_new(), rate, NULL), TZ_NOT_FOUND, "\"w\"");
    EXPECT_SET_ERROR(tz_adam_update(gradients, gradients, rate, NULL), TZ_NOT_FOUND, "\"parameters\"");
    EXPECT_SET_ERROR(tz_adam_update(state, SET("w", literal("f32[3]")), rate, NULL), TZ_INVALID_ARGUMENT,
                     "f32[2], but its gradient is f32[3]");
    EXPECT_SET_ERROR(tz_adam_update(state, gradients, literal("f32[2]"), NULL), TZ_INVALID_ARGUMENT,
                     "scalar");
    EXPECT_SET_ERROR(tz_adam_update(state, gradients, rate, ADAM(.beta1 = 1)), TZ_INVALID_ARGUMENT,
                     "between 0 and 1");
}

static tz_set *layers(double value) {
    return SET("a.weights", tz_full(TZ_F32, TZ_DIMS(1, 1), value), "a.bias",
               tz_full(TZ_F32, TZ_DIMS(1), value), "b.weights", tz_full(TZ_F32, TZ_DIMS(1, 1), value));
}

static tz_tensor *parameters_of(const tz_set *state) {
    return tz_concatenate(LIST(tz_reshape(tz_get(state, "parameters.a.weights"), TZ_DIMS(1)),
                               tz_get(state, "parameters.a.bias"),
                               tz_reshape(tz_get(state, "parameters.b.weights"), TZ_DIMS(1))),
                          0);
}

/* Adam's first step is as long as the learning rate. A decay that went through the moments would not show. */
TEST(adam_decays_past_the_moments) {
    tz_set *state = tz_adam_init(layers(8), NULL);
    tz_tensor *rate = tz_scalar(0.5);
    EXPECT_NEAR(parameters_of(tz_adam_update(state, layers(3), rate, ADAM(.weight_decay = 0.5))),
                "f32[3] 5.5 5.5 5.5");
    EXPECT_NEAR(parameters_of(tz_adam_update(state, layers(3), rate,
                                             ADAM(.weight_decay = 0.5, .exempt_vectors = true))),
                "f32[3] 5.5 7.5 5.5");
    EXPECT_NEAR(parameters_of(
                    tz_adam_update(state, layers(3), rate, ADAM(.weight_decay = 0.5, .exempt = "b, a.bias"))),
                "f32[3] 5.5 7.5 7.5");
}

TEST(plain_sgd_has_no_velocity) {
    tz_set *state = tz_sgd_init(SET("w", literal("bf16[2] 1 2")), NULL);
    EXPECT_NAMES(state, "parameters.w step");
    state =
        tz_sgd_update(state, SET("w", literal("f64[2] 4 -4")), literal("f64[] 0.25"), SGD(.nesterov = true));
    EXPECT_NAMES(state, "parameters.w step");
    EXPECT(tz_get(state, "parameters.w"), "bf16[2] 0 3");
    EXPECT(tz_get(state, "step"), "i64[] 1");
}

static tz_set *after_two_steps(const tz_sgd_options *options) {
    tz_set *state = tz_sgd_init(layers(8), options);
    for (int step = 0; step < 2; step++)
        state = tz_sgd_update(state, layers(4), tz_scalar(0.5), options);
    return state;
}

TEST(sgd_with_momentum_and_decay) {
    tz_set *state = after_two_steps(SGD(.momentum = 0.5));
    EXPECT(parameters_of(state), "f32[3] 3 3 3");
    EXPECT(tz_get(state, "velocity.a.bias"), "f32[1] 6");
    EXPECT_NAMES(state, "parameters.a.weights velocity.a.weights parameters.a.bias velocity.a.bias "
                        "parameters.b.weights velocity.b.weights step");
    EXPECT(parameters_of(after_two_steps(SGD(.momentum = 0.5, .nesterov = true))), "f32[3] 1.5 1.5 1.5");
    EXPECT(parameters_of(after_two_steps(SGD(.momentum = 0.5, .weight_decay = 0.5, .exempt_vectors = true))),
           "f32[3] -1 3 -1");
    EXPECT(parameters_of(after_two_steps(SGD(.weight_decay = 0.5, .exempt = "a"))), "f32[3] 4 4 1");
}

TEST(an_update_refuses_a_state_or_options_that_do_not_fit) {
    tz_set *weights = SET("w", literal("f32[2]"));
    tz_set *state = tz_sgd_init(weights, NULL);
    tz_tensor *rate = tz_scalar(1);
    EXPECT_SET_ERROR(tz_sgd_init(NULL, NULL), TZ_INVALID_ARGUMENT, "sgd: a set is NULL");
    EXPECT_SET_ERROR(tz_sgd_init(weights, SGD(.momentum = 1)), TZ_INVALID_ARGUMENT, "the momentum is 1");
    EXPECT_SET_ERROR(tz_sgd_update(state, weights, rate, &(tz_sgd_options){0}), TZ_INVALID_ARGUMENT,
                     "size of its options");
    EXPECT_SET_ERROR(tz_sgd_update(state, weights, rate, SGD(.weight_decay = -1)), TZ_INVALID_ARGUMENT,
                     "sgd: the weight decay is -1");
    EXPECT_SET_ERROR(tz_sgd_update(state, weights, rate, SGD(.exempt = "bias")), TZ_NOT_FOUND,
                     "\"bias\" among \"w\"");
    EXPECT_SET_ERROR(tz_adam_update(state, weights, rate, NULL), TZ_NOT_FOUND,
                     "adam: there is no \"mean.w\" in the state");
    tz_put(state, "velocity.w", literal("f32[1]"));
    EXPECT_SET_ERROR(tz_sgd_update(state, weights, rate, SGD(.momentum = 0.5)), TZ_INVALID_ARGUMENT,
                     "sgd: \"velocity.w\" is f32[1], but should be f32[2]");
    tz_put(state, "step", literal("f32[]"));
    EXPECT_SET_ERROR(tz_sgd_update(state, weights, rate, NULL), TZ_INVALID_ARGUMENT, "the step is f32[]");
}

TEST(clipping_scales_all_entries_alike) {
    tz_set *set = SET("a", literal("f16[2] 300 -400"), "b", literal("f32[] 1200"), "c", literal("f32[0]"));
    EXPECT(tz_global_norm(set), "f32[] 1300");
    EXPECT(tz_global_norm(SET("a", literal("f64[1] -1e100"))), "f64[] 1e100");
    EXPECT(tz_global_norm(tz_set_new()), "f32[] 0");
    tz_set *clipped = tz_clip_by_global_norm(set, 13);
    EXPECT_NAMES(clipped, "a b c");
    EXPECT(tz_get(clipped, "a"), "f16[2] 3 -4");
    EXPECT_NEAR(tz_get(clipped, "b"), "f32[] 12");
    EXPECT(tz_get(tz_clip_by_global_norm(set, 1301), "b"), "f32[] 1200");
    EXPECT(tz_get(tz_clip_by_global_norm(set, INFINITY), "b"), "f32[] 1200");
    EXPECT(tz_get(tz_clip_by_global_norm(SET("a", literal("f32[1] 0")), 1), "a"), "f32[1] 0");
}

TEST(clipping_refuses_what_does_not_fit) {
    EXPECT_INVALID(tz_global_norm(NULL), "global_norm: a set is NULL");
    EXPECT_INVALID(tz_global_norm(SET("n", literal("i32[2]"))), "global_norm: \"n\" is i32[2]");
    EXPECT_SET_ERROR(tz_clip_by_global_norm(NULL, 1), TZ_INVALID_ARGUMENT, "a set is NULL");
    EXPECT_SET_ERROR(tz_clip_by_global_norm(tz_set_new(), 0), TZ_INVALID_ARGUMENT, "the limit is 0");
}

static tz_tensor *rates(tz_decay decay, int64_t warmup_steps) {
    return tz_learning_rate(
        literal("i64[8] -1 0 1 2 4 5 8 100"),
        SCHEDULE(.peak = 8, .warmup_steps = warmup_steps, .decay = decay, .total_steps = 8, .end = 1));
}

TEST(schedules_warm_up_and_decay) {
    EXPECT(rates(TZ_DECAY_NONE, 2), "f32[8] 0 0 4 8 8 8 8 8");
    EXPECT(rates(TZ_DECAY_LINEAR, 0), "f32[8] 8 8 7.125 6.25 4.5 3.625 1 1");
    EXPECT_NEAR(rates(TZ_DECAY_COSINE, 2), "f32[8] 0 0 4 8 6.25 4.5 1 1");
    EXPECT_NEAR(rates(TZ_DECAY_EXPONENTIAL, 2), "f32[8] 0 0 4 8 4 2.82842712 1 1");
    EXPECT_NEAR(rates(TZ_DECAY_INVERSE_ROOT, 1), "f32[8] 0 0 8 5.65685425 4 3.57770876 2.82842712 0.8");
    EXPECT(tz_learning_rate(tz_integer(3), SCHEDULE(.peak = 0.5)), "f32[] 0.5");
}

TEST(schedules_refuse_what_makes_no_sense) {
    tz_tensor *step = tz_integer(0);
    EXPECT_INVALID(tz_learning_rate(step, NULL), "learning_rate: its schedule is NULL");
    EXPECT_INVALID(tz_learning_rate(NULL, SCHEDULE(.peak = 1)), "a tensor is NULL");
    EXPECT_INVALID(rates(TZ_DECAY_COSINE, 8),
                   "to 8 in 8 steps and to 1 by step 8, but a decay needs more steps");
    EXPECT_INVALID(rates(TZ_DECAY_INVERSE_ROOT, 0), "needs a warm-up");
    EXPECT_INVALID(rates(TZ_DECAY_NONE, -1), "0 steps or more");
    EXPECT_INVALID(rates((tz_decay)9, 0), "its decay is unknown");
    EXPECT_INVALID(tz_learning_rate(step, SCHEDULE(.peak = NAN)), "should be finite");
    EXPECT_INVALID(
        tz_learning_rate(step, SCHEDULE(.peak = 1, .decay = TZ_DECAY_EXPONENTIAL, .total_steps = 1)),
        "a positive peak and end");
}
