/* Norms of each row of features. */
#include "ops/layer.h"

static tz_tensor *check_norm(const char *op, tz_tensor *x, tz_tensor *scale, tz_tensor *bias,
                             double epsilon) {
    int axis = -1;
    tz_tensor *failure = check_not_complex(op, &x, 1);
    failure = failure ? failure : check_axis(op, x, &axis);
    failure = failure ? failure : check_norm_features(op, "scale", scale, x, axis);
    failure = failure ? failure : check_norm_features(op, "bias", bias, x, axis);
    if (!failure && !(epsilon >= 0))
        return INVALID("%s: epsilon is %g, but should be 0 or more", op, epsilon);
    return failure;
}

static tz_tensor *row_mean(tz_tensor *x) {
    return tz_mean(x, TZ_DIMS(-1), true);
}

static tz_tensor *rescaled(tz_tensor *x, tz_tensor *scale, double epsilon) {
    tz_tensor *unit = tz_mul(x, tz_rsqrt(tz_add(row_mean(tz_square(x)), tz_scalar(epsilon))));
    return scale ? tz_mul(unit, scale) : unit;
}

/* Centring comes before squaring, so a large mean costs no precision. */
tz_tensor *tz_layer_norm(tz_tensor *x, tz_tensor *scale, tz_tensor *bias, double epsilon) {
    tz_tensor *failure = check_norm("layer_norm", x, scale, bias, epsilon);
    if (failure)
        return failure;
    tz_dtype dtype = layer_dtype(TENSORS(x, scale, bias));
    x = widened_for(x, dtype);
    return convert_to(with_bias(rescaled(tz_sub(x, row_mean(x)), scale, epsilon), bias, rank_of(x) - 1),
                      dtype);
}

tz_tensor *tz_rms_norm(tz_tensor *x, tz_tensor *scale, double epsilon) {
    tz_tensor *failure = check_norm("rms_norm", x, scale, NULL, epsilon);
    if (failure)
        return failure;
    tz_dtype dtype = layer_dtype(TENSORS(x, scale));
    return convert_to(rescaled(widened_for(x, dtype), scale, epsilon), dtype);
}
