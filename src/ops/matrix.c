#include "ops/matrix.h"

#include "graph/region.h"

tz_dtype routine_dtype(tz_dtype dtype) {
    return dtype_promote(inexact_dtype(dtype), TZ_F32);
}

tz_tensor *check_matrices(const char *op, tz_tensor **a, matrix_shape *out_shape) {
    *out_shape = (matrix_shape){0};
    tz_tensor *failure = check_operands(op, a, 1);
    if (failure)
        return failure;
    const tensor_type *type = &(*a)->type;
    int rank = type->shape.count;
    if (rank < 2)
        return INVALID("%s: %s has fewer than 2 axes", op, TYPE_TEXT(type));
    *out_shape = (matrix_shape){dims_pick(&type->shape, dims_range(0, rank - 2)), type->shape.at[rank - 2],
                                type->shape.at[rank - 1]};
    *a = blamed_on(op, convert_to(*a, routine_dtype(type->dtype)));
    return (*a)->error ? *a : NULL;
}

tz_tensor *check_square(const char *op, tz_tensor **a, matrix_shape *out_shape) {
    tz_tensor *failure = check_matrices(op, a, out_shape);
    if (!failure && out_shape->rows != out_shape->columns)
        return INVALID("%s: the matrices of shape %s are not square", op, DIMS_TEXT((*a)->type.shape));
    return failure;
}

tz_dims batch_of(const matrix_shape *shape, int64_t rows, int64_t columns) {
    return dims_join(shape->batch, TZ_DIMS(rows, columns));
}

tz_tensor *corner(tz_tensor *a, const matrix_shape *shape, int64_t rows, int64_t columns) {
    return slice_axis(slice_axis(a, shape->batch.count, 0, rows), shape->batch.count + 1, 0, columns);
}

tz_tensor *hermitian_part(tz_tensor *a, const matrix_shape *shape) {
    int first = shape->batch.count;
    tz_tensor *mirrored = permute(a, dims_join(dims_range(0, first), TZ_DIMS(first + 1, first)));
    return tz_mul(tz_add(a, dtype_is(a->type.dtype, COMPLEXES) ? tz_conj(mirrored) : mirrored),
                  tz_scalar(0.5));
}

tz_tensor *rows_in_order(tz_tensor *a, tz_tensor *order) {
    if (a->error)
        return a;
    int batch = rank_of(a) - 2;
    indexing_attributes rows = {
        .window_axes = TZ_DIMS(batch + 1),
        .collapsed_axes = TZ_DIMS(batch),
        .operand_batch_axes = dims_range(0, batch),
        .index_batch_axes = dims_range(0, batch),
        .indexed_axes = TZ_DIMS(batch),
        .index_vector_axis = batch + 1,
        .slice_sizes = dims_join(dims_filled(batch + 1, 1), TZ_DIMS(a->type.shape.at[batch + 1]))};
    return primitive(&(operation){TZ_OP_GATHER, .indexing = &rows}, TENSORS(a, order));
}

/* The loop carries the number of swaps still to undo, and where each row was before those that it has. */
static tensor_array has_swaps_left(arena *work, tz_tensor *const *carries, const void *data) {
    (void)data;
    return TENSOR_ARRAY(work, tz_greater(carries[0], tz_integer(0)));
}

/* Following each row backward takes only comparisons, where swapping rows would take scatters. */
static tensor_array undo_swap(arena *work, tz_tensor *const *carries, const void *data) {
    tz_tensor *pivots = *(tz_tensor *const *)data;
    tz_tensor *row = tz_sub(carries[0], tz_integer(1));
    tz_tensor *partner = tz_gather(pivots, tz_reshape(row, TZ_DIMS(1)), -1);
    tz_tensor *places = carries[1];
    return TENSOR_ARRAY(
        work, row,
        tz_select(tz_equal(places, row), partner, tz_select(tz_equal(places, partner), row, places)));
}

typedef struct swapping {
    tz_tensor *pivots;
    int64_t rows;
} swapping;

static tz_tensor *undo_swaps(arena *work, const void *data) {
    const swapping *job = data;
    tensor_require("lu", job->pivots);
    tz_dims shape = job->pivots->type.shape;
    int64_t swaps = shape.at[shape.count - 1];
    shape.at[shape.count - 1] = job->rows;
    tz_tensor *places = tz_iota(TZ_I32, shape, -1);
    if (swaps == 0)
        return places;
    return region_loop(work, TENSORS(tz_full(TZ_I32, TZ_NO_DIMS, (double)swaps), places),
                       (region_recipe){has_swaps_left, NULL}, (region_recipe){undo_swap, &job->pivots})[1];
}

tz_tensor *permutation_of_pivots(tz_tensor *pivots, int64_t rows) {
    return tensor_attempt(undo_swaps, &(swapping){pivots, rows});
}
