/* What each release wrote must open, whole, in every later one. The files beside this one never change. */
#include "api/expect.h"
#include "api/suite.h"

#define STORED(name) TEST_FOLDER "/" name

static tz_set *parameters(void) {
    return SET("layer.w", literal("f32[2] 0 0"));
}

/* Both checkpoints are of one step from [1, 2], with this gradient and a rate of 0.25. */
static tz_set *gradients(void) {
    return SET("layer.w", literal("f32[2] 1 -1"));
}

TEST(adam_resumes) {
    tz_set *state = tz_set_restore(STORED("1.0/adam.safetensors"), tz_adam_init(parameters(), NULL));
    state = tz_adam_update(state, gradients(), tz_scalar(0.25), NULL);
    EXPECT_NEAR(tz_get(state, "parameters.layer.w"), "f32[2] 0.5 2.5");
    EXPECT(tz_get(state, "step"), "i64[] 2");
}

TEST(momentum_resumes) {
    tz_sgd_options options = {sizeof options, .momentum = 0.5};
    tz_set *state = tz_set_restore(STORED("1.0/sgd.npz"), tz_sgd_init(parameters(), &options));
    state = tz_sgd_update(state, gradients(), tz_scalar(0.25), &options);
    EXPECT(tz_get(state, "parameters.layer.w"), "f32[2] 0.375 2.625");
}

TEST(an_array_opens) {
    EXPECT(tz_tensor_load(STORED("1.0/bf16.npy")), "bf16[2] 1 2");
}

TEST(programs_run) {
    const char *const paths[] = {STORED("1.0/toy.mlir"), STORED("1.0/stablehlo.mlir")};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        tz_set *outputs = CALL(tz_function_load(paths[i], NULL), tz_set_new());
        EXPECT(tz_get(outputs, "result"), "f64[1,2] 1 2");
        EXPECT(tz_get(outputs, "print.0"), "f64[2,1] 0 1");
    }
}
