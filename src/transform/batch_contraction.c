/* Batching dots and convolutions. A factor that the whole batch shares is never broadcast. */
#include "transform/batch.h"

tensor_array batch_dot(const batch_site *site) {
    const batched *factors = site->operands;
    bool are_both = factors[0].has_batch && factors[1].has_batch;
    dot_attributes dot = *site->op->dot;
    for (int side = 0; side < 2; side++) {
        if (factors[side].has_batch) {
            dot.contracted[side] = axes_shifted(dot.contracted[side]);
            dot.batch[side] = (are_both ? axes_with_batch : axes_shifted)(dot.batch[side]);
        }
    }
    /* Otherwise the batch is the first free axis of its side. */
    int place = are_both               ? 0
                : factors[0].has_batch ? dot.batch[0].count
                                       : rank_of(factors[0].tensor) - dot.contracted[0].count;
    tz_tensor *product = primitive(&(operation){TZ_OP_DOT_GENERAL, .dot = &dot}, operand_tensors(site).at, 2);
    return TENSOR_ARRAY(site->work, move_axis(product, place, 0));
}

/* The shape with one axis as [groups, the rest]. */
static tz_dims in_groups(const tz_dims *shape, int64_t axis, tz_dims groups) {
    tz_dims split = dims_join(dims_pick(shape, dims_range(0, (int)axis)), groups);
    dims_push(&split, shape->at[axis] / dims_product(&groups));
    return dims_join(split, dims_pick(shape, dims_range((int)axis + 1, shape->count)));
}

/* Puts the batch into an axis of its elements, inside each of that axis's groups. */
static tz_tensor *merged(tz_tensor *x, int64_t axis, int64_t groups) {
    tz_dims shape = dims_pick(&x->type.shape, dims_range(1, rank_of(x)));
    shape.at[axis] *= x->type.shape.at[0];
    return reshape_to(
        move_axis(reshape_to(x, in_groups(&x->type.shape, axis + 1, TZ_DIMS(groups))), 0, axis + 1), shape);
}

static tz_tensor *separated(tz_tensor *x, int64_t axis, int64_t groups, int64_t size) {
    tensor_require("convolution", x);
    tz_dims shape = dims_join(TZ_DIMS(size), x->type.shape);
    shape.at[axis + 1] /= size;
    return reshape_to(
        move_axis(reshape_to(x, in_groups(&x->type.shape, axis, TZ_DIMS(groups, size))), axis + 1, 0), shape);
}

/* A batch of inputs is more images, a batch of kernels more features, and a batch of both more groups. */
tensor_array batch_convolution(const batch_site *site) {
    convolution_attributes how = *site->op->convolution;
    tz_tensor *input = site->operands[0].tensor;
    tz_tensor *kernel = site->operands[1].tensor;
    int64_t groups = 1;
    int64_t axis = how.result_axes.at[1];
    if (!site->operands[1].has_batch) {
        input = merged(input, how.input_axes.at[0], how.batch_groups);
        axis = how.result_axes.at[0];
    } else if (!site->operands[0].has_batch) {
        groups = how.feature_groups * how.batch_groups;
        kernel = merged(kernel, how.kernel_axes.at[0], groups);
    } else {
        bool groups_images = how.batch_groups > 1;
        input = merged(input, how.input_axes.at[groups_images ? 0 : 1], 1);
        kernel = merged(kernel, how.kernel_axes.at[0], 1);
        *(groups_images ? &how.batch_groups : &how.feature_groups) *= site->size;
    }
    tz_tensor *result =
        primitive(&(operation){TZ_OP_CONVOLUTION, .convolution = &how}, TENSORS(input, kernel));
    return TENSOR_ARRAY(site->work, separated(result, axis, groups, site->size));
}
