/* Ops that move elements. A negative axis counts from the end, here and everywhere. */
#ifndef TENZR_SHAPE_H
#define TENZR_SHAPE_H

#include "types.h"

/* One size may be -1, and is then worked out. */
TZ_API tz_tensor *tz_reshape(tz_tensor *x, tz_dims shape);
/* These add an axis of size 1, which becomes `axis` of the result, and remove one. */
TZ_API tz_tensor *tz_expand_dims(tz_tensor *x, int axis);
TZ_API tz_tensor *tz_squeeze(tz_tensor *x, int axis);
/* Axis i of the result is axis permutation[i] of `x`. TZ_NO_DIMS reverses the axes. */
TZ_API tz_tensor *tz_transpose(tz_tensor *x, tz_dims permutation);
/* By NumPy's rule: the axes of `x` become the last ones, and those of size 1 are repeated. */
TZ_API tz_tensor *tz_broadcast(tz_tensor *x, tz_dims shape);
/* Puts the elements along each of `axes` in the opposite order. TZ_NO_DIMS reverses none. */
TZ_API tz_tensor *tz_reverse(tz_tensor *x, tz_dims axes);

/* Joins tensors that differ in shape only along `axis`. Their dtypes are promoted together. */
TZ_API tz_tensor *tz_concatenate(tz_tensor *const *tensors, int count, int axis);
/* Joins tensors of one shape along a new axis, which becomes `axis` of the result. */
TZ_API tz_tensor *tz_stack(tz_tensor *const *tensors, int count, int axis);
/* Cuts `axis` into `count` parts of these sizes, or of one size if `sizes` is NULL. It fills `out_parts`,
 * with an error tensor if need be, and also returns the first part. */
TZ_API tz_tensor *tz_split(tz_tensor *x, const int64_t *sizes, int count, int axis, tz_tensor **out_parts);

/* Python's x[start:stop:step] on the leading axes: a negative bound counts from the end, a bound past the
 * end is clipped, and a negative step goes backward. `steps` may be TZ_NO_DIMS. */
TZ_API tz_tensor *tz_slice(tz_tensor *x, tz_dims starts, tz_dims stops, tz_dims steps);
/* Puts copies of the scalar `value` before, after and between elements. Negative `low` and `high` crop.
 * Each list has an entry for every axis, or is TZ_NO_DIMS. */
TZ_API tz_tensor *tz_pad(tz_tensor *x, tz_tensor *value, tz_dims low, tz_dims high, tz_dims interior);

/* The lower or upper triangle of the last two axes, with zeros elsewhere. Its edge is `offset` places to the
 * right of the diagonal. */
TZ_API tz_tensor *tz_tril(tz_tensor *x, int64_t offset);
TZ_API tz_tensor *tz_triu(tz_tensor *x, int64_t offset);

/* `starts` holds an integer scalar for each of the `count` axes. They are clamped so that the slice fits. */
TZ_API tz_tensor *tz_dynamic_slice(tz_tensor *x, tz_tensor *const *starts, int count, tz_dims sizes);
TZ_API tz_tensor *tz_dynamic_update_slice(tz_tensor *x, tz_tensor *update, tz_tensor *const *starts,
                                          int count);

#endif
