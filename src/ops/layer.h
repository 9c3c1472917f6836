/* What the layers of neural networks share. Checks return as those of operands.h do. */
#ifndef OPS_LAYER_H
#define OPS_LAYER_H

#include "ops/operands.h"

/* Inside an attempt, fails with what a check returned, unless that is NULL. */
void require_passed(const tz_tensor *failure);
/* check_operands, which also refuses complex numbers. */
tz_tensor *check_not_complex(const char *op, tz_tensor *const *operands, int count);
/* Checks that `vector` is NULL, or has an element for each of the features that `owner` has on `axis`. */
tz_tensor *check_features(const char *op, const char *what, tz_tensor *vector, const tz_tensor *owner,
                          int axis);
/* The same for a norm's vectors, which also refuses complex numbers. */
tz_tensor *check_norm_features(const char *op, const char *what, tz_tensor *vector, const tz_tensor *owner,
                               int axis);
/* Checks that the mask is bool, and broadcasts it to `shape` in place. */
tz_tensor *check_mask(const char *op, tz_tensor **mask, tz_dims shape);

/* The inexact dtype of a layer's result. Operands after the first may be NULL. */
tz_dtype layer_dtype(tz_tensor *const *operands, int count);
/* `x` in the dtype that a result of `dtype` is computed in, which has at least 32 bits. */
tz_tensor *widened_for(tz_tensor *x, tz_dtype dtype);
/* `x` plus `bias` along `axis`, unless that is NULL. */
tz_tensor *with_bias(tz_tensor *x, tz_tensor *bias, int axis);

/* Integer `indices` in a signed dtype that can count to `size`. An unsigned one that wraps around becomes
 * negative, and so is still no position. */
tz_tensor *as_positions(tz_tensor *indices, int64_t size);
/* Whether each of the integer `indices` is from 0 to size - 1. */
tz_tensor *is_position(tz_tensor *indices, int64_t size);

#endif
