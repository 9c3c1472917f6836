/* Adam (Kingma and Ba, 2015), with decoupled weight decay (Loshchilov and Hutter, 2019). */
#include "ops/optimizer.h"

#include <math.h>

static tz_adam_options read_options(const tz_adam_options *given) {
    tz_adam_options options;
    require_passed(check_options("adam", &options, sizeof options, given));
    options.beta1 = options.beta1 == 0 ? 0.9 : options.beta1;
    options.beta2 = options.beta2 == 0 ? 0.999 : options.beta2;
    options.epsilon = options.epsilon == 0 ? 1e-8 : options.epsilon;
    REQUIRE(options.beta1 > 0 && options.beta1 < 1 && options.beta2 > 0 && options.beta2 < 1 &&
                options.epsilon > 0,
            "adam: the betas, %g and %g, should be between 0 and 1, and epsilon, %g, positive", options.beta1,
            options.beta2, options.epsilon);
    return options;
}

static void put_first_state(arena *work, tz_set *state, const void *data) {
    const start_call *call = data;
    read_options(call->options);
    optimizer_start(work, "adam", call->parameters, (const char *[]){"mean", "variance"}, 2, state);
}

tz_set *tz_adam_init(const tz_set *parameters, const tz_adam_options *options) {
    return set_attempt(put_first_state, &(start_call){parameters, options});
}

static tz_tensor *moving_average(const state_update *update, const trainee *parameter, const char *group,
                                 double beta, bool is_square) {
    tz_tensor *sample = is_square ? tz_square(parameter->gradient) : parameter->gradient;
    return next_moment(update, parameter, group, beta, tz_mul(sample, tz_scalar(1 - beta)), is_square);
}

/* 1 - beta^step */
static tz_tensor *bias_correction(tz_tensor *step, double beta) {
    return tz_neg(tz_expm1(tz_mul(convert_to(step, TZ_F64), tz_scalar(log(beta)))));
}

/* No less than a gradient whose variance never builds up, so that its step stays below the learning rate. */
static double safe_epsilon(const tz_adam_options *options, tz_dtype dtype) {
    return fmax(options->epsilon, sqrt(negligible_moment(dtype, true) / (1 - options->beta2)));
}

static tz_tensor *decayed(const trainee *parameter, tz_tensor *learning_rate) {
    if (parameter->decay == 0)
        return parameter->value;
    tz_tensor *kept =
        tz_sub(tz_scalar(1), tz_mul(convert_to(learning_rate, TZ_F64), tz_scalar(parameter->decay)));
    return tz_mul(parameter->value, convert_to(kept, parameter->value->type.dtype));
}

static void put_next_state(arena *work, tz_set *next, const void *data) {
    const update_call *call = data;
    tz_adam_options options = read_options(call->options);
    state_update update = update_begin(
        work, call, (decay_rule){options.weight_decay, options.exempt_vectors, options.exempt}, next);

    /* Both corrections go into two scalars, which leaves one root and one division for each element. */
    tz_tensor *spread = tz_sqrt(bias_correction(update.step, options.beta2));
    tz_tensor *rate =
        tz_div(tz_mul(call->learning_rate, spread), bias_correction(update.step, options.beta1));
    for (int i = 0; i < update.count; i++) {
        const trainee *parameter = &update.trainees[i];
        tz_dtype dtype = parameter->gradient->type.dtype;
        tz_tensor *epsilon = tz_mul(spread, tz_scalar(safe_epsilon(&options, dtype)));
        tz_tensor *mean = moving_average(&update, parameter, "mean", options.beta1, false);
        tz_tensor *variance = moving_average(&update, parameter, "variance", options.beta2, true);
        tz_tensor *change = tz_div(tz_mul(mean, convert_to(rate, dtype)),
                                   tz_add(tz_sqrt(variance), convert_to(epsilon, dtype)));
        put_parameter(&update, parameter, tz_sub(decayed(parameter, call->learning_rate), change));
        put_moment(&update, parameter, "mean", mean);
        put_moment(&update, parameter, "variance", variance);
    }
    tz_put(next, "step", update.step);
}

tz_set *tz_adam_update(const tz_set *state, const tz_set *gradients, tz_tensor *learning_rate,
                       const tz_adam_options *options) {
    return set_attempt(put_next_state, &(update_call){"adam", state, gradients, learning_rate, options});
}
