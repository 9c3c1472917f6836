/* What layers draw at random: their first weights, and dropout. */
#include "ops/layer.h"

#include <math.h>

/* Of a standard normal variable that is cut off at -2 and 2. */
static const double TRUNCATED_DEVIATION = 0.87962566103423978;

static const struct {
    double gain;
    bool counts_outputs;
    bool is_normal;
} initializers[] = {
    [TZ_LECUN_NORMAL] = {1, false, true}, [TZ_LECUN_UNIFORM] = {1, false, false},
    [TZ_GLOROT_NORMAL] = {1, true, true}, [TZ_GLOROT_UNIFORM] = {1, true, false},
    [TZ_HE_NORMAL] = {2, false, true},    [TZ_HE_UNIFORM] = {2, false, false},
};

static double weight_variance(tz_dims shape, tz_initializer initializer) {
    double fan = (double)shape.at[shape.count - 2];
    if (initializers[initializer].counts_outputs)
        fan = (fan + (double)shape.at[shape.count - 1]) / 2;
    for (int axis = 0; axis < shape.count - 2; axis++)
        fan *= (double)shape.at[axis];
    return initializers[initializer].gain / fan;
}

tz_tensor *tz_random_weights(tz_tensor *key, tz_dtype dtype, tz_dims shape, tz_initializer initializer) {
    tz_tensor *failure = check_operands("random_weights", &key, 1);
    if (failure)
        return failure;
    if ((unsigned)initializer > TZ_HE_UNIFORM)
        return INVALID("random_weights: %d is not an initializer", (int)initializer);
    if (!dims_valid(&shape) || shape.count < 2 || !dtype_is(dtype, REALS))
        return INVALID("random_weights: %s%s should be real, and [window..., inputs, features]",
                       tz_dtype_name(dtype), DIMS_TEXT(shape));
    double variance = weight_variance(shape, initializer);
    if (initializers[initializer].is_normal)
        return tz_mul(tz_random_truncated_normal(key, dtype, shape, -2, 2),
                      tz_scalar(sqrt(variance) / TRUNCATED_DEVIATION));
    tz_tensor *centred = tz_sub(tz_mul(tz_random_uniform(key, dtype, shape), tz_scalar(2)), tz_scalar(1));
    return tz_mul(centred, tz_scalar(sqrt(3 * variance)));
}

tz_tensor *tz_dropout(tz_tensor *key, tz_tensor *x, double rate) {
    tz_tensor *failure = check_operands("dropout", (tz_tensor *[]){x, key}, rate == 0 ? 1 : 2);
    if (failure)
        return failure;
    if (!dtype_is(x->type.dtype, REALS) || !(rate >= 0 && rate <= 1))
        return INVALID("dropout: %s should be real, and the rate, %g, from 0 to 1", TYPE_TEXT(&x->type),
                       rate);
    if (rate == 0)
        return tz_reshape(x, x->type.shape);
    /* At a rate of 1 nothing is kept, and an infinite gain would only make the gradient NaN. */
    tz_tensor *gain = tz_scalar(rate < 1 ? 1 / (1 - rate) : 0);
    return tz_select(tz_random_bernoulli(key, tz_scalar(1 - rate), x->type.shape), tz_mul(x, gain),
                     tz_scalar(0));
}
