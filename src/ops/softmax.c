/* Softmax and its losses. */
#include "ops/layer.h"

#include <math.h>

/* Moving the maximum to zero keeps exp from overflowing. It changes no result, so it has no gradient. */
static tz_tensor *shifted(tz_tensor *x, int axis) {
    tz_tensor *largest = reduce_axes(TZ_OP_MAX, tz_stop_gradient(x), TZ_DIMS(axis));
    return tz_sub(x, broadcast_along(largest, x->type.shape, dims_others(rank_of(x), TZ_DIMS(axis))));
}

static tz_tensor *log_sum_exp(tz_tensor *x, int axis, bool keep_dims) {
    return tz_log(tz_sum(tz_exp(x), TZ_DIMS(axis), keep_dims));
}

static tz_tensor *check_logits(const char *op, tz_tensor *x, int *axis) {
    tz_tensor *failure = check_not_complex(op, &x, 1);
    return failure ? failure : check_axis(op, x, axis);
}

tz_tensor *tz_softmax(tz_tensor *x, int axis) {
    tz_tensor *failure = check_logits("softmax", x, &axis);
    if (failure)
        return failure;
    tz_dtype dtype = layer_dtype(&x, 1);
    tz_tensor *weights = tz_exp(shifted(widened_for(x, dtype), axis));
    return convert_to(tz_div(weights, tz_sum(weights, TZ_DIMS(axis), true)), dtype);
}

tz_tensor *tz_log_softmax(tz_tensor *x, int axis) {
    tz_tensor *failure = check_logits("log_softmax", x, &axis);
    if (failure)
        return failure;
    tz_dtype dtype = layer_dtype(&x, 1);
    x = shifted(widened_for(x, dtype), axis);
    return convert_to(tz_sub(x, log_sum_exp(x, axis, true)), dtype);
}

static tz_tensor *check_labels(const char *op, tz_tensor *logits, tz_tensor *labels) {
    int axis = -1;
    tz_tensor *failure = check_operands(op, TENSORS(logits, labels));
    failure = failure ? failure : check_logits(op, logits, &axis);
    if (failure)
        return failure;
    tz_dims batch = dims_pick(&logits->type.shape, dims_range(0, axis));
    if (!dtype_is(labels->type.dtype, INTEGERS) || !dims_equal(&labels->type.shape, &batch))
        return INVALID("%s: logits %s need integer labels of shape %s, not %s", op, TYPE_TEXT(&logits->type),
                       DIMS_TEXT(batch), TYPE_TEXT(&labels->type));
    return NULL;
}

/* Each element of `x` repeated for every class. */
static tz_tensor *for_each_class(tz_tensor *x, const tz_tensor *logits) {
    return broadcast_along(x, logits->type.shape, dims_range(0, rank_of(x)));
}

static tz_tensor *label_losses(tz_tensor *logits, tz_tensor *labels) {
    if (logits->error)
        return logits;
    int axis = rank_of(labels);
    int64_t classes = logits->type.shape.at[axis];
    labels = as_positions(labels, classes);
    tz_tensor *is_label =
        tz_equal(tz_iota(labels->type.dtype, logits->type.shape, axis), for_each_class(labels, logits));
    logits = shifted(logits, axis);
    tz_tensor *chosen = tz_sum(tz_select(is_label, logits, tz_scalar(0)), TZ_DIMS(axis), false);
    return tz_select(is_position(labels, classes), tz_sub(log_sum_exp(logits, axis, false), chosen),
                     tz_scalar(NAN));
}

tz_tensor *tz_cross_entropy(tz_tensor *logits, tz_tensor *labels) {
    tz_tensor *failure = check_labels("cross_entropy", logits, labels);
    if (failure)
        return failure;
    tz_dtype dtype = layer_dtype(&logits, 1);
    return convert_to(tz_mean(label_losses(widened_for(logits, dtype), labels), TZ_NO_DIMS, false), dtype);
}

tz_tensor *tz_cross_entropy_masked(tz_tensor *logits, tz_tensor *labels, tz_tensor *mask) {
    const char *op = "cross_entropy_masked";
    tz_tensor *failure = check_labels(op, logits, labels);
    failure = failure ? failure : check_mask(op, &mask, labels->type.shape);
    if (failure)
        return failure;
    tz_dtype dtype = layer_dtype(&logits, 1);
    /* Masking only the losses would let a NaN among the hidden logits into their gradient. */
    logits = tz_select(for_each_class(mask, logits), widened_for(logits, dtype), tz_scalar(0));
    tz_tensor *losses = tz_select(mask, label_losses(logits, labels), tz_scalar(0));
    tz_tensor *count = tz_maximum(tz_sum(widened_for(mask, dtype), TZ_NO_DIMS, false), tz_scalar(1));
    return convert_to(tz_div(tz_sum(losses, TZ_NO_DIMS, false), count), dtype);
}
