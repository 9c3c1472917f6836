/* Gradient descent, with Polyak's or Nesterov's momentum. */
#include "ops/optimizer.h"

static tz_sgd_options read_options(const tz_sgd_options *given) {
    tz_sgd_options options;
    require_passed(check_options("sgd", &options, sizeof options, given));
    REQUIRE(options.momentum >= 0 && options.momentum < 1,
            "sgd: the momentum is %g, but should be at least 0 and below 1", options.momentum);
    return options;
}

static void put_first_state(arena *work, tz_set *state, const void *data) {
    const start_call *call = data;
    int moments = read_options(call->options).momentum > 0 ? 1 : 0;
    optimizer_start(work, "sgd", call->parameters, (const char *[]){"velocity"}, moments, state);
}

tz_set *tz_sgd_init(const tz_set *parameters, const tz_sgd_options *options) {
    return set_attempt(put_first_state, &(start_call){parameters, options});
}

static tz_tensor *plus_multiple(tz_tensor *x, double factor, tz_tensor *y) {
    return factor == 0 ? x : tz_add(x, tz_mul(y, tz_scalar(factor)));
}

static void descend(const state_update *update, const trainee *parameter, const tz_sgd_options *options) {
    tz_tensor *gradient = plus_multiple(parameter->gradient, parameter->decay, parameter->value);
    bool has_momentum = options->momentum > 0;
    tz_tensor *velocity = has_momentum
                              ? next_moment(update, parameter, "velocity", options->momentum, gradient, false)
                              : gradient;
    tz_tensor *direction =
        options->nesterov ? plus_multiple(gradient, options->momentum, velocity) : velocity;
    tz_tensor *rate = convert_to(update->call->learning_rate, parameter->value->type.dtype);
    put_parameter(update, parameter, tz_sub(parameter->value, tz_mul(direction, rate)));
    if (has_momentum)
        put_moment(update, parameter, "velocity", velocity);
}

static void put_next_state(arena *work, tz_set *next, const void *data) {
    const update_call *call = data;
    tz_sgd_options options = read_options(call->options);
    state_update update = update_begin(
        work, call, (decay_rule){options.weight_decay, options.exempt_vectors, options.exempt}, next);
    for (int i = 0; i < update.count; i++)
        descend(&update, &update.trainees[i], &options);
    tz_put(next, "step", update.step);
}

tz_set *tz_sgd_update(const tz_set *state, const tz_set *gradients, tz_tensor *learning_rate,
                      const tz_sgd_options *options) {
    return set_attempt(put_next_state, &(update_call){"sgd", state, gradients, learning_rate, options});
}
