/* Gathering, scattering and sorting. No index reaches outside a tensor: a gather clamps it, and a scatter
 * drops that update. Updates with the same index apply in order. */
#ifndef TENZR_INDEXING_H
#define TENZR_INDEXING_H

#include "types.h"

/* x[..., indices, ...] on `axis`, which the shape of `indices` replaces. Negative indices count from the
 * end. `updates` is broadcast to the shape that the gather would have. */
TZ_API tz_tensor *tz_gather(tz_tensor *x, tz_tensor *indices, int axis);
TZ_API tz_tensor *tz_scatter_set(tz_tensor *x, tz_tensor *indices, tz_tensor *updates, int axis);
TZ_API tz_tensor *tz_scatter_add(tz_tensor *x, tz_tensor *indices, tz_tensor *updates, int axis);
/* NumPy's take_along_axis: `indices` has the shape of `x` on every other axis. */
TZ_API tz_tensor *tz_gather_along(tz_tensor *x, tz_tensor *indices, int axis);
/* tz_gather, but as in JAX an index that is out of range shows: it gives NaN, the lowest value of a signed
 * dtype, or the highest of an unsigned one or of bool. */
TZ_API tz_tensor *tz_take(tz_tensor *x, tz_tensor *indices, int axis);
/* A new last axis of size `classes`, with a one at each index. An index that is no class gives only zeros. */
TZ_API tz_tensor *tz_one_hot(tz_tensor *indices, int64_t classes, tz_dtype dtype);

/* StableHLO's dimension numbers for gather and scatter. Axes and indices here do not count from the end. */
typedef struct tz_indexing {
    size_t size;                /* sizeof(tz_indexing) */
    tz_dims window_axes;        /* offset_dims, update_window_dims */
    tz_dims collapsed_axes;     /* collapsed_slice_dims, inserted_window_dims */
    tz_dims operand_batch_axes; /* operand_batching_dims, input_batching_dims */
    tz_dims index_batch_axes;   /* start_indices_batching_dims, scatter_indices_batching_dims */
    tz_dims indexed_axes;       /* start_index_map, scatter_dims_to_operand_dims */
    int64_t index_vector_axis;
} tz_indexing;

typedef enum tz_scatter_mode { TZ_SCATTER_SET, TZ_SCATTER_ADD } tz_scatter_mode;

/* StableHLO's gather. Each start is clamped so that its slice fits. */
TZ_API tz_tensor *tz_gather_general(tz_tensor *x, tz_tensor *indices, tz_dims slice_sizes,
                                    const tz_indexing *indexing);
/* A window that is even partly outside `x` is dropped whole, as in XLA. */
TZ_API tz_tensor *tz_scatter_general(tz_tensor *x, tz_tensor *indices, tz_tensor *updates,
                                     tz_scatter_mode mode, const tz_indexing *indexing);

typedef enum tz_order { TZ_ASCENDING, TZ_DESCENDING } tz_order;

/* Sorts are stable in both orders. NaN counts as the largest value, and -0 equals +0. */
TZ_API tz_tensor *tz_sort(tz_tensor *x, int axis, tz_order order);
/* `indices`, of any dtype and broadcast to the shape of `x`, put in the order that sorts `x`. If it is NULL,
 * the positions along `axis`: i32, or i64 where the axis needs it. */
TZ_API tz_tensor *tz_argsort(tz_tensor *x, tz_tensor *indices, int axis, tz_order order);

/* Neither is NULL. Bad operands make both error tensors. */
typedef struct tz_top_k_result {
    tz_tensor *values;
    tz_tensor *indices; /* i32 */
} tz_top_k_result;

/* The `k` largest elements along `axis`, largest first, and of equal ones the earlier first. As in JAX, reals
 * are in the order -NaN, -inf, -0, +0, inf, NaN. */
TZ_API tz_top_k_result tz_top_k(tz_tensor *x, int64_t k, int axis);

#endif
