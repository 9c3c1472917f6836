#include "ops/layer.h"

void require_passed(const tz_tensor *failure) {
    if (failure)
        fail_with(failure->error);
}

tz_tensor *check_not_complex(const char *op, tz_tensor *const *operands, int count) {
    tz_tensor *failure = check_operands(op, operands, count);
    for (int i = 0; !failure && i < count; i++)
        if (dtype_is(operands[i]->type.dtype, COMPLEXES))
            return INVALID("%s: it is not defined for %s", op, TYPE_TEXT(&operands[i]->type));
    return failure;
}

tz_tensor *check_features(const char *op, const char *what, tz_tensor *vector, const tz_tensor *owner,
                          int axis) {
    if (!vector)
        return NULL;
    tz_dims features = TZ_DIMS(owner->type.shape.at[axis]);
    tz_tensor *failure = check_operands(op, &vector, 1);
    if (!failure && !dims_equal(&vector->type.shape, &features))
        return INVALID("%s: the %s is %s, but %s needs one of shape %s", op, what, TYPE_TEXT(&vector->type),
                       TYPE_TEXT(&owner->type), DIMS_TEXT(features));
    return failure;
}

tz_tensor *check_norm_features(const char *op, const char *what, tz_tensor *vector, const tz_tensor *owner,
                               int axis) {
    tz_tensor *failure = check_features(op, what, vector, owner, axis);
    return failure || !vector ? failure : check_not_complex(op, &vector, 1);
}

tz_tensor *check_mask(const char *op, tz_tensor **mask, tz_dims shape) {
    tz_tensor *failure = check_operands(op, mask, 1);
    if (failure)
        return failure;
    if ((*mask)->type.dtype != TZ_BOOL)
        return INVALID("%s: the mask is %s, but should be bool", op, TYPE_TEXT(&(*mask)->type));
    *mask = stretch(op, *mask, shape);
    return (*mask)->error ? *mask : NULL;
}

tz_dtype layer_dtype(tz_tensor *const *operands, int count) {
    tz_dtype dtype = operands[0]->is_weak ? TZ_F32 : operands[0]->type.dtype;
    for (int i = 1; i < count; i++)
        dtype = operands[i] ? dtype_promote(dtype, operands[i]->type.dtype) : dtype;
    return inexact_dtype(dtype);
}

tz_tensor *widened_for(tz_tensor *x, tz_dtype dtype) {
    return convert_to(x, dtype_promote(dtype, TZ_F32));
}

tz_tensor *with_bias(tz_tensor *x, tz_tensor *bias, int axis) {
    return bias && !x->error ? tz_add(x, broadcast_along(bias, x->type.shape, TZ_DIMS(axis))) : x;
}

tz_tensor *as_positions(tz_tensor *indices, int64_t size) {
    return convert_to(indices, dtype_bits(indices->type.dtype) == 64 ? TZ_I64 : position_dtype(size));
}

tz_tensor *is_position(tz_tensor *indices, int64_t size) {
    indices = as_positions(indices, size);
    return tz_and(tz_greater_equal(indices, tz_integer(0)), tz_less(indices, tz_integer(size)));
}
