/* Finds the rates of a predator and its prey from their noisy counts, by differentiating through the solver.
 */
#include "support/basics.h"

#include <stdio.h>

enum { STEPS = 200, UPDATES = 1500 };
static const double STEP = 0.025;

static tz_tensor *element(tz_tensor *vector, int index) {
    return tz_gather(vector, tz_integer(index), 0);
}

/* Lotka and Volterra's equations. */
static tz_tensor *slope(tz_tensor *rates, tz_tensor *y) {
    tz_tensor *prey = tz_sub(element(rates, 0), tz_mul(element(rates, 1), element(y, 1)));
    tz_tensor *predators = tz_sub(tz_mul(element(rates, 2), element(y, 0)), element(rates, 3));
    return tz_mul(y, tz_stack((tz_tensor *[]){prey, predators}, 2, 0));
}

static tz_tensor *advance(tz_tensor *y, double time, tz_tensor *velocity) {
    return tz_add(y, tz_mul(velocity, tz_scalar(time)));
}

/* "y" is the loop's state, so it goes on to the next trip. "path" is not, so it is stacked. */
static void runge_kutta(const tz_set *in, tz_set *out, void *rates) {
    tz_tensor *y = tz_get(in, "y");
    tz_tensor *a = slope(rates, y);
    tz_tensor *b = slope(rates, advance(y, STEP / 2, a));
    tz_tensor *c = slope(rates, advance(y, STEP / 2, b));
    tz_tensor *d = slope(rates, advance(y, STEP, c));
    y = advance(advance(y, STEP / 6, tz_add(a, d)), STEP / 3, tz_add(b, c));
    tz_put(out, "y", y);
    tz_put(out, "path", y);
}

static tz_tensor *solve(tz_tensor *rates) {
    tz_set *start = tz_set_new();
    tz_put(start, "y", tz_full(TZ_F32, TZ_DIMS(2), 1));
    tz_function *step = tz_function_new("runge_kutta", runge_kutta, rates, NULL);
    tz_scan_options options = {sizeof options, .length = STEPS};
    return tz_get(tz_scan(step, start, NULL, &options), "path");
}

static void miss(const tz_set *in, tz_set *out, void *counts) {
    tz_tensor *gaps = tz_sub(solve(tz_get(in, "rates")), counts);
    tz_put(out, "miss", tz_mean(tz_square(gaps), TZ_NO_DIMS, false));
}

static void update(const tz_set *in, tz_set *out, void *gradient) {
    tz_schedule schedule = {sizeof schedule, .peak = 0.03, .decay = TZ_DECAY_COSINE, .total_steps = UPDATES};
    tz_set *gradients = tz_function_apply(gradient, tz_get_group(in, "parameters"));
    tz_put_group(out, NULL,
                 tz_adam_update(in, gradients, tz_learning_rate(tz_get(in, "step"), &schedule), NULL));
}

static void print_rates(const char *label, tz_tensor *rates) {
    float at[4];
    check(tz_read(rates, at, sizeof at, &last_error));
    printf("%-6s %.3f %.3f %.3f %.3f\n", label, at[0], at[1], at[2], at[3]);
}

int main(void) {
    tz_scope_begin(NULL);
    tz_tensor *truth = tz_constant(TZ_F32, TZ_DIMS(4), (float[]){1.5f, 1, 1, 3});
    tz_tensor *noise = tz_random_normal(tz_random_key(0), TZ_F32, TZ_DIMS(STEPS, 2));
    tz_tensor *counts = tz_add(solve(truth), tz_mul(noise, tz_scalar(0.05)));
    check(tz_eval(&counts, 1, &last_error));

    tz_set *guess = tz_set_new();
    tz_put(guess, "rates", tz_constant(TZ_F32, TZ_DIMS(4), (float[]){1.2f, 0.7f, 0.7f, 2.2f}));
    tz_set *state = tz_adam_init(guess, NULL);
    tz_function *gradient = tz_grad(tz_function_new("miss", miss, counts, NULL), "rates");
    tz_function *improve = tz_function_new("update", update, gradient, NULL);
    for (int i = 0; i < UPDATES; i++)
        check(tz_function_call(improve, state, state, &last_error));

    print_rates("true", truth);
    print_rates("guess", tz_get(guess, "rates"));
    print_rates("fitted", tz_get(state, "parameters.rates"));
    tz_scope_end();
    return 0;
}
