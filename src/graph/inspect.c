/* What a user can ask of a node, and the layout and sharding that a user can set. */
#include "graph/tensor.h"

#include <stdio.h>
#include <string.h>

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

tz_dims tz_tensor_layout(const tz_tensor *tensor) {
    tensor = or_error(tensor);
    return tensor->layout ? *tensor->layout : dims_strides(&tensor->type.shape);
}

/* Each axis must step over everything that the axes of smaller stride reach. */
static bool is_layout(const tensor_type *type, const tz_dims *strides) {
    const tz_dims *shape = &type->shape;
    int64_t largest = LARGEST_SIZE / (int64_t)tz_dtype_size(type->dtype);
    for (int axis = 0; axis < shape->count; axis++)
        if (strides->at[axis] < 1 || dilated_size(shape->at[axis], strides->at[axis]) > largest)
            return false;
    for (int axis = 0; axis < shape->count && type_elements(type) > 0; axis++) {
        int64_t reach = 0;
        for (int other = 0; other < shape->count; other++)
            if (other != axis && strides->at[other] <= strides->at[axis])
                reach += (shape->at[other] - 1) * strides->at[other];
        if (shape->at[axis] > 1 && reach >= strides->at[axis])
            return false;
    }
    return true;
}

tz_status tz_tensor_set_layout(tz_tensor *tensor, tz_dims strides, tz_error *error) {
    tz_status status = tensor_check("layout", tensor, error);
    if (status != TZ_OK)
        return status;
    if (strides.count != rank_of(tensor) || !is_layout(&tensor->type, &strides))
        return error_set(error, TZ_INVALID_ARGUMENT,
                         "layout: strides %s do not give each element of %s a place of its own",
                         DIMS_TEXT(strides), TYPE_TEXT(&tensor->type));
    if (!tensor->layout)
        tensor->layout = memory_new(&tensor->header.context->allocator, sizeof strides);
    if (!tensor->layout)
        return error_out_of_memory(error);
    *tensor->layout = strides;
    buffer_release(tensor->laid_out);
    tensor->laid_out = NULL;
    return TZ_OK;
}

const char *tz_tensor_sharding(const tz_tensor *tensor, int axis) {
    tensor = or_error(tensor);
    axis = axis < 0 ? axis + rank_of(tensor) : axis;
    return tensor->sharding && axis >= 0 && axis < rank_of(tensor) ? tensor->sharding[axis] : NULL;
}

static tz_status check_sharding(const tz_tensor *tensor, const char *const *mesh_axes, int count,
                                tz_error *error) {
    if (count != 0 && (count != rank_of(tensor) || !mesh_axes))
        return error_set(error, TZ_INVALID_ARGUMENT, "sharding: %s needs a list of %d mesh axes",
                         TYPE_TEXT(&tensor->type), rank_of(tensor));
    for (int axis = 0; axis < count; axis++) {
        if (mesh_axes[axis] && !mesh_axes[axis][0])
            return error_set(error, TZ_INVALID_ARGUMENT, "sharding: the mesh axis for axis %d has no name",
                             axis);
        for (int other = 0; mesh_axes[axis] && other < axis; other++)
            if (mesh_axes[other] && strcmp(mesh_axes[other], mesh_axes[axis]) == 0)
                return error_set(error, TZ_INVALID_ARGUMENT,
                                 "sharding: mesh axis \"%s\" splits both axis %d and axis %d",
                                 mesh_axes[axis], other, axis);
    }
    return TZ_OK;
}

/* One block: the pointers, and then the names. */
static const char **copy_names(const tz_allocator *allocator, const char *const *names, int count) {
    size_t bytes = (size_t)count * sizeof *names;
    for (int i = 0; i < count; i++)
        bytes += names[i] ? strlen(names[i]) + 1 : 0;
    const char **copy = memory_new(allocator, bytes);
    char *next = copy ? (char *)(copy + count) : NULL;
    for (int i = 0; copy && i < count; i++) {
        if (names[i]) {
            copy[i] = next;
            next = stpcpy(next, names[i]) + 1;
        }
    }
    return copy;
}

tz_status tz_tensor_set_sharding(tz_tensor *tensor, const char *const *mesh_axes, int count,
                                 tz_error *error) {
    tz_status status = tensor_check("sharding", tensor, error);
    status = status ? status : check_sharding(tensor, mesh_axes, count, error);
    if (status != TZ_OK)
        return status;
    const tz_allocator *allocator = &tensor->header.context->allocator;
    const char **copy = count ? copy_names(allocator, mesh_axes, count) : NULL;
    if (count && !copy)
        return error_out_of_memory(error);
    memory_free(allocator, tensor->sharding);
    tensor->sharding = copy;
    return TZ_OK;
}

void node_set_sharding(tz_tensor *node, const char *const *mesh_axes) {
    tz_error error;
    if (mesh_axes && tz_tensor_set_sharding(node, mesh_axes, rank_of(node), &error) != TZ_OK)
        fail_with(&error);
}
