/* The public gathers and scatters. */
#include "ops/composed.h"

#include <math.h>

static tz_tensor *check_indices(const char *op, tz_tensor *indices) {
    tz_tensor *failure = check_operands(op, &indices, 1);
    if (!failure && !dtype_is(indices->type.dtype, INTEGERS))
        return INVALID("%s: the indices are %s, but should be integers", op, TYPE_TEXT(&indices->type));
    return failure;
}

static tz_tensor *check_indexed(const char *op, tz_tensor *x, tz_tensor *indices, int *axis) {
    tz_tensor *failure = check_operands(op, &x, 1);
    failure = failure ? failure : check_indices(op, indices);
    return failure ? failure : check_axis(op, x, axis);
}

/* In a dtype that also holds every position in an axis of this size. */
static tz_tensor *widened_for(tz_tensor *indices, int64_t size) {
    return convert_to(indices, dtype_promote(indices->type.dtype, position_dtype(size)));
}

static tz_tensor *count_from_start(tz_tensor *indices, int64_t size) {
    if (!dtype_is(indices->type.dtype, SIGNED))
        return indices;
    indices = widened_for(indices, size);
    return tz_select(tz_less(indices, tz_integer(0)), tz_add(indices, tz_integer(size)), indices);
}

/* Each index picks the whole of every other axis. */
static indexing_attributes indexing_on_axis(const tz_tensor *x, const tz_tensor *indices, int axis) {
    indexing_attributes indexing = {
        .window_axes = dims_join(dims_range(0, axis),
                                 dims_range(axis + rank_of(indices), rank_of(x) - 1 + rank_of(indices))),
        .collapsed_axes = TZ_DIMS(axis),
        .indexed_axes = TZ_DIMS(axis),
        .index_vector_axis = rank_of(indices),
        .slice_sizes = x->type.shape,
    };
    indexing.slice_sizes.at[axis] = 1;
    return indexing;
}

static tz_dims gathered_shape(const tz_tensor *x, const tz_tensor *indices, int axis) {
    const tz_dims *whole = &x->type.shape;
    return dims_join(dims_join(dims_pick(whole, dims_range(0, axis)), indices->type.shape),
                     dims_pick(whole, dims_range(axis + 1, whole->count)));
}

tz_tensor *tz_gather(tz_tensor *x, tz_tensor *indices, int axis) {
    tz_tensor *failure = check_indexed("gather", x, indices, &axis);
    if (failure)
        return failure;
    indexing_attributes indexing = indexing_on_axis(x, indices, axis);
    return primitive(&(operation){TZ_OP_GATHER, .indexing = &indexing},
                     TENSORS(x, count_from_start(indices, x->type.shape.at[axis])));
}

tz_tensor *tz_gather_along(tz_tensor *x, tz_tensor *indices, int axis) {
    tz_tensor *failure = check_indexed("gather_along", x, indices, &axis);
    if (failure)
        return failure;
    tz_dims others = dims_others(rank_of(x), TZ_DIMS(axis));
    tz_dims expected = x->type.shape;
    expected.at[axis] = indices->type.shape.at[axis];
    if (!dims_equal(&expected, &indices->type.shape))
        return INVALID("gather_along: shape %s and indices %s may differ only on axis %d",
                       DIMS_TEXT(x->type.shape), DIMS_TEXT(indices->type.shape), axis);
    indexing_attributes indexing = {
        .collapsed_axes = TZ_DIMS(axis),
        .operand_batch_axes = others,
        .index_batch_axes = others,
        .indexed_axes = TZ_DIMS(axis),
        .index_vector_axis = rank_of(x),
        .slice_sizes = dims_filled(rank_of(x), 1),
    };
    return primitive(&(operation){TZ_OP_GATHER, .indexing = &indexing},
                     TENSORS(x, count_from_start(indices, x->type.shape.at[axis])));
}

static scalar missing_value(tz_dtype dtype) {
    if (dtype_is(dtype, INEXACT))
        return (scalar){.real = NAN};
    return dtype_is(dtype, SIGNED) ? scalar_lowest(dtype) : scalar_highest(dtype);
}

tz_tensor *tz_take(tz_tensor *x, tz_tensor *indices, int axis) {
    tz_tensor *failure = check_indexed("take", x, indices, &axis);
    if (failure)
        return failure;
    int64_t size = x->type.shape.at[axis];
    tensor_type type = {x->type.dtype, gathered_shape(x, indices, axis)};
    tz_tensor *missing = splat(&type, missing_value(type.dtype));
    if (size == 0 || missing->error)
        return blamed_on("take", missing);
    tz_tensor *wide = widened_for(indices, size);
    tz_tensor *is_inside = tz_and(tz_greater_equal(wide, tz_integer(-size)), tz_less(wide, tz_integer(size)));
    is_inside = broadcast_along(is_inside, type.shape, dims_range(axis, axis + rank_of(indices)));
    return blamed_on("take", tz_select(is_inside, tz_gather(x, indices, axis), missing));
}

tz_tensor *tz_one_hot(tz_tensor *indices, int64_t classes, tz_dtype dtype) {
    tz_tensor *failure = check_indices("one_hot", indices);
    if (failure)
        return failure;
    tz_tensor *all_classes = tz_iota(position_dtype(classes), TZ_DIMS(classes), 0);
    tz_tensor *is_hot = tz_equal(tz_expand_dims(widened_for(indices, classes), -1), all_classes);
    return blamed_on("one_hot", tz_convert(is_hot, dtype));
}

static tz_tensor *scatter(tz_scatter_mode mode, const indexing_attributes *indexing, tz_tensor *x,
                          tz_tensor *indices, tz_tensor *updates) {
    return primitive_combining((operation){TZ_OP_SCATTER, .indexing = indexing},
                               mode == TZ_SCATTER_ADD ? TZ_OP_ADD : TZ_OP_PARAMETER,
                               TENSORS(x, indices, updates));
}

static tz_tensor *scatter_on_axis(tz_scatter_mode mode, tz_tensor *x, tz_tensor *indices, tz_tensor *updates,
                                  int axis) {
    tz_tensor *failure = check_indexed("scatter", x, indices, &axis);
    failure = failure ? failure : check_operands("scatter", &updates, 1);
    if (failure)
        return failure;
    tz_dims shape = gathered_shape(x, indices, axis);
    indexing_attributes indexing = indexing_on_axis(x, indices, axis);
    updates = stretch("scatter", conform("scatter", "its updates", updates, x->type.dtype), shape);
    return scatter(mode, &indexing, x, count_from_start(indices, x->type.shape.at[axis]), updates);
}

tz_tensor *tz_scatter_set(tz_tensor *x, tz_tensor *indices, tz_tensor *updates, int axis) {
    return scatter_on_axis(TZ_SCATTER_SET, x, indices, updates, axis);
}

tz_tensor *tz_scatter_add(tz_tensor *x, tz_tensor *indices, tz_tensor *updates, int axis) {
    return scatter_on_axis(TZ_SCATTER_ADD, x, indices, updates, axis);
}

static tz_tensor *check_indexing(const char *op, const tz_indexing *given,
                                 indexing_attributes *out_indexing) {
    tz_indexing read;
    tz_tensor *failure =
        given ? check_options(op, &read, sizeof read, given) : INVALID("%s: its indexing is NULL", op);
    if (!failure)
        *out_indexing = (indexing_attributes){read.window_axes,
                                              read.collapsed_axes,
                                              read.operand_batch_axes,
                                              read.index_batch_axes,
                                              read.indexed_axes,
                                              read.index_vector_axis,
                                              {0}};
    return failure;
}

tz_tensor *tz_gather_general(tz_tensor *x, tz_tensor *indices, tz_dims slice_sizes,
                             const tz_indexing *indexing) {
    indexing_attributes read = {0};
    tz_tensor *failure = check_operands("gather", TENSORS(x, indices));
    failure = failure ? failure : check_indexing("gather", indexing, &read);
    if (failure)
        return failure;
    read.slice_sizes = slice_sizes;
    return primitive(&(operation){TZ_OP_GATHER, .indexing = &read}, TENSORS(settle("gather", x), indices));
}

/* The window that the updates imply. Where the axes make no sense, inference says why. */
static tz_dims implied_slice(const indexing_attributes *indexing, const tz_tensor *x,
                             const tz_tensor *updates) {
    tz_dims sizes = dims_filled(rank_of(x), 1);
    if (!dims_are_axes(&indexing->collapsed_axes, rank_of(x)) ||
        !dims_are_axes(&indexing->operand_batch_axes, rank_of(x)) ||
        !dims_are_axes(&indexing->window_axes, rank_of(updates)))
        return sizes;
    int next = 0;
    for (int axis = 0; axis < rank_of(x) && next < indexing->window_axes.count; axis++)
        if (!dims_has(&indexing->collapsed_axes, axis) && !dims_has(&indexing->operand_batch_axes, axis))
            sizes.at[axis] = updates->type.shape.at[indexing->window_axes.at[next++]];
    return sizes;
}

tz_tensor *tz_scatter_general(tz_tensor *x, tz_tensor *indices, tz_tensor *updates, tz_scatter_mode mode,
                              const tz_indexing *indexing) {
    indexing_attributes read = {0};
    tz_tensor *failure = check_operands("scatter", TENSORS(x, indices, updates));
    failure = failure ? failure : check_indexing("scatter", indexing, &read);
    if (failure)
        return failure;
    if (mode != TZ_SCATTER_SET && mode != TZ_SCATTER_ADD)
        return INVALID("scatter: %d is not a mode", (int)mode);
    x = settle("scatter", x);
    read.slice_sizes = implied_slice(&read, x, updates);
    return scatter(mode, &read, x, indices, conform("scatter", "its updates", updates, x->type.dtype));
}
