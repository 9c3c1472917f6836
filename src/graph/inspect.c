/* What a user can ask of a node. */
#include "graph/tensor.h"

#include <stdio.h>

static const tz_tensor *or_error(const tz_tensor *tensor) {
    static const tz_tensor null = {0};
    return tensor ? tensor : &null;
}

tz_status tz_tensor_status(const tz_tensor *tensor, tz_error *error) {
    return or_error(tensor)->open_axes ? TZ_OK : tensor_check("status", tensor, error);
}

tz_op_kind tz_tensor_kind(const tz_tensor *tensor) {
    return or_error(tensor)->op.kind;
}

const char *tz_tensor_name(const tz_tensor *tensor) {
    tensor = or_error(tensor);
    return tensor->name ? tensor->name : operation_name(&tensor->op);
}

uint64_t tz_tensor_id(const tz_tensor *tensor) {
    return or_error(tensor)->id;
}

tz_dtype tz_tensor_dtype(const tz_tensor *tensor) {
    return or_error(tensor)->type.dtype;
}

tensor_type tensor_pattern(const tz_tensor *x) {
    tensor_type pattern = x->type;
    for (int axis = 0; axis < rank_of(x); axis++)
        if (x->open_axes >> axis & 1)
            pattern.shape.at[axis] = TZ_ANY_SIZE;
    return pattern;
}

short_text tensor_pattern_format(const tz_tensor *x) {
    short_text out = pattern_format(tensor_pattern(x));
    if (is_unranked(x))
        snprintf(out.chars, sizeof out.chars, "%s[*]", tz_dtype_name(x->type.dtype));
    return out;
}

bool tz_tensor_is_ranked(const tz_tensor *tensor) {
    return !is_unranked(or_error(tensor));
}

tz_dims tz_tensor_shape(const tz_tensor *tensor) {
    return tensor_pattern(or_error(tensor)).shape;
}

int64_t tz_tensor_elements(const tz_tensor *tensor) {
    return tz_tensor_is_ranked(tensor) ? type_elements(&or_error(tensor)->type) : 0;
}

size_t tz_tensor_bytes(const tz_tensor *tensor) {
    return (size_t)tz_tensor_elements(tensor) * tz_dtype_size(tz_tensor_dtype(tensor));
}

int tz_tensor_input_count(const tz_tensor *tensor) {
    int count = 0;
    node_input(or_error(tensor), ABSENT, &count);
    return count;
}

tz_tensor *tz_tensor_input(const tz_tensor *tensor, int index) {
    int count = 0;
    tz_tensor *input = node_input(or_error(tensor), index, &count);
    if (!input)
        return INVALID("input: %s has %d inputs, so none is at %d", tz_tensor_name(tensor), count, index);
    tz_tensor *held = tensor_hold(input);
    object_release(input);
    return held;
}
