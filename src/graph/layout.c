/* The strides with which tz_data lends a tensor's elements. */
#include "graph/tensor.h"

tz_dims tz_tensor_layout(const tz_tensor *tensor) {
    if (!tensor)
        return TZ_NO_DIMS;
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
