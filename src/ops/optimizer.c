#include "ops/optimizer.h"

/* It has at least 32 bits, because the square of a small gradient would vanish in 16. */
static tensor_type moment_type(const char *op, const entry *parameter) {
    const tensor_type *type = &parameter->tensor->type;
    REQUIRE(dtype_is(type->dtype, REALS), "%s: the parameter \"%s\" is %s, but should be real", op,
            parameter->name, TYPE_TEXT(type));
    return (tensor_type){dtype_promote(layer_dtype(&parameter->tensor, 1), TZ_F32), type->shape};
}

void optimizer_start(arena *work, const char *op, const tz_set *parameters, const char *const *moments,
                     int count, tz_set *out_state) {
    set_require(op, parameters);
    for (int i = 0; i < parameters->entries.count; i++) {
        const entry *parameter = &parameters->entries.at[i];
        tensor_type type = moment_type(op, parameter);
        tz_put(out_state, name_in_group(work, "parameters", parameter->name), settle(op, parameter->tensor));
        for (int j = 0; j < count; j++) {
            tz_tensor *moment = tz_zeros(type.dtype, type.shape);
            node_set_sharding(moment, parameter->tensor->sharding);
            tz_put(out_state, name_in_group(work, moments[j], parameter->name), moment);
        }
    }
    tz_put(out_state, "step", tz_zeros(TZ_I64, TZ_NO_DIMS));
}

static tz_tensor *required_entry(const char *op, const char *what, const tz_set *set, const char *name) {
    int position = set_find(set, name);
    if (position == ABSENT)
        fail(TZ_NOT_FOUND, "%s: there is no \"%s\" in the %s", op, name, what);
    return set->entries.at[position].tensor;
}

static trainee trainee_of(const update_call *call, const entry *parameter, double decay) {
    tensor_type type = moment_type(call->op, parameter);
    tz_tensor *gradient = required_entry(call->op, "gradients", call->gradients, parameter->name);
    REQUIRE(dims_equal(&gradient->type.shape, &type.shape),
            "%s: the parameter \"%s\" is %s, but its gradient is %s", call->op, parameter->name,
            TYPE_TEXT(&parameter->tensor->type), TYPE_TEXT(&gradient->type));
    return (trainee){parameter->name, layer_dtype(&parameter->tensor, 1),
                     convert_to(parameter->tensor, type.dtype), convert_to(gradient, type.dtype), decay};
}

static tz_tensor *next_step(const update_call *call) {
    tz_tensor *step = required_entry(call->op, "state", call->state, "step");
    REQUIRE(rank_of(step) == 0 && dtype_is(step->type.dtype, INTEGERS),
            "%s: the step is %s, but should be an integer scalar", call->op, TYPE_TEXT(&step->type));
    return tz_add(step, tz_integer(1));
}

state_update update_begin(arena *work, const update_call *call, decay_rule decay, tz_set *next) {
    const char *op = call->op;
    set_require(op, call->state);
    set_require(op, call->gradients);
    tensor_require(op, call->learning_rate);
    REQUIRE(rank_of(call->learning_rate) == 0, "%s: the learning rate is %s, but should be a scalar", op,
            TYPE_TEXT(&call->learning_rate->type));
    REQUIRE(decay.rate >= 0, "%s: the weight decay is %g, but should be 0 or more", op, decay.rate);
    const tz_set *parameters = tz_get_group(call->state, "parameters");
    set_require(op, parameters);
    const bool *is_named = set_select(work, op, "parameter", parameters, decay.exempt);

    int count = parameters->entries.count;
    state_update update = {work, call, next_step(call), NEW(work, trainee, count), count, next};
    for (int i = 0; i < count; i++) {
        const entry *parameter = &parameters->entries.at[i];
        bool is_exempt = is_named[i] || (decay.exempt_vectors && rank_of(parameter->tensor) < 2);
        update.trainees[i] = trainee_of(call, parameter, is_exempt ? 0 : decay.rate);
    }
    return update;
}

/* A moment whose gradient stays zero decays into the denormals, where arithmetic is many times slower and
 * where rounding then keeps it for good. A mean is still to be multiplied by the rate, but of a square only
 * the root is used, so that can be let fall further. */
double negligible_moment(tz_dtype dtype, bool is_square) {
    return (dtype == TZ_F64 ? 1e-280 : 1e-30) * (is_square ? 1e-6 : 1);
}

tz_tensor *next_moment(const state_update *update, const trainee *parameter, const char *group, double keep,
                       tz_tensor *sample, bool is_square) {
    const char *op = update->call->op;
    const char *name = name_in_group(update->work, group, parameter->name);
    tz_tensor *moment = required_entry(op, "state", update->call->state, name);
    tensor_require(op, sample);
    REQUIRE(type_equal(&moment->type, &sample->type), "%s: \"%s\" is %s, but should be %s", op, name,
            TYPE_TEXT(&moment->type), TYPE_TEXT(&sample->type));
    tz_tensor *moved = tz_add(tz_mul(moment, tz_scalar(keep)), sample);
    double negligible = negligible_moment(moment->type.dtype, is_square);
    return tz_select(tz_less(tz_abs(moved), tz_scalar(negligible)), tz_scalar(0), moved);
}

void put_moment(const state_update *update, const trainee *parameter, const char *group, tz_tensor *moment) {
    tz_put(update->next, name_in_group(update->work, group, parameter->name), moment);
}

void put_parameter(const state_update *update, const trainee *parameter, tz_tensor *value) {
    tz_put(update->next, name_in_group(update->work, "parameters", parameter->name),
           convert_to(value, parameter->stored_dtype));
}
