/* Constructors of primitives, exactly as Txpr has them: no promotion, no broadcasting and no negative axes.
 * Like the public ops they need no attempt, and they pass errors on. */
#ifndef GRAPH_PRIMITIVE_H
#define GRAPH_PRIMITIVE_H

#include "graph/tensor.h"

/* For an op with one result. */
tz_tensor *primitive(const operation *op, tz_tensor *const *operands, int count);
/* Returns NULL, or the error tensor that each result is. */
tz_tensor *primitive_results(const operation *op, tz_tensor *const *operands, int count,
                             tz_tensor **out_results, int result_count);
/* For an op with no attributes. */
#define PRIMITIVE(op_kind, ...) primitive(&(operation){.kind = (op_kind)}, TENSORS(__VA_ARGS__))
/* `op` with the region that combiner_new makes of `combiner`. */
tz_tensor *primitive_combining(operation op, tz_op_kind combiner, tz_tensor *const *operands, int count);
/* A node that reports `op` and `inputs`, and has the value of `expansion`. */
tz_tensor *composite(const operation *op, tz_tensor *const *inputs, int count, tz_tensor *expansion);

/* A copy of a user's elements, with every bool made 0 or 1; zeros if `data` is NULL. */
buffer *data_import(arena *holder, tz_context *context, const tensor_type *type, const void *data);

tz_tensor *splat(const tensor_type *type, scalar value);
bool is_splat(const tz_tensor *x, scalar *out_value);
tz_tensor *full_like(const tz_tensor *x, double value);
/* Marks a node that nobody else has seen as a C scalar. */
tz_tensor *weakened(tz_tensor *fresh);
/* A new node with the same value that is one. */
tz_tensor *weak_copy(tz_tensor *x);

/* These return `x` itself where there is nothing to do. The result of converting is never weak. */
tz_tensor *convert_to(tz_tensor *x, tz_dtype dtype);
tz_tensor *reshape_to(tz_tensor *x, tz_dims shape);
tz_tensor *permute(tz_tensor *x, tz_dims permutation);
/* Axis i of `x` becomes axes[i]. */
tz_tensor *broadcast_along(tz_tensor *x, tz_dims shape, tz_dims axes);
/* The axes of `x` become the last ones. */
tz_tensor *broadcast_to(tz_tensor *x, tz_dims shape);
tz_tensor *reverse_axes(tz_tensor *x, tz_dims axes);
tz_tensor *slice_axis(tz_tensor *x, int axis, int64_t start, int64_t limit);

/* Starts from the identity of `combiner`, or from +0 for a sum. */
tz_tensor *reduce_axes(tz_op_kind combiner, tz_tensor *x, tz_dims axes);
tz_tensor *reduction_start(tz_op_kind combiner, tz_dtype dtype);

#endif
