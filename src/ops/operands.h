/* What stands between a user's operands and a primitive: promotion, broadcasting and negative axes.
 *
 * A check returns the error tensor that the op should return, or NULL if all is well. */
#ifndef OPS_OPERANDS_H
#define OPS_OPERANDS_H

#include "graph/primitive.h"
#include "tenzr/tenzr.h"

bool all_weak(tz_tensor *const *operands, int count);
/* The dtype that the operands compute in together. */
tz_dtype common_dtype(tz_tensor *const *operands, int count);
/* The dtype in which exp and its like compute. */
tz_dtype inexact_dtype(tz_dtype dtype);
/* i32, or i64 if that cannot count to `size`. */
tz_dtype position_dtype(int64_t size);

/* `x` in a dtype that promotion chose. It is an error for a C integer not to fit. */
tz_tensor *promote(const char *op, tz_tensor *x, tz_dtype dtype);
/* For a value that is to be stored among elements of `dtype`, and so must promote to it. */
tz_tensor *conform(const char *op, const char *what, tz_tensor *x, tz_dtype dtype);
/* A C scalar as f32 or i32; any other tensor itself. */
tz_tensor *settle(const char *op, tz_tensor *x);
/* NumPy's broadcast of one tensor, with an error that names `op`. */
tz_tensor *stretch(const char *op, tz_tensor *x, tz_dims shape);

/* Broadcasts the operands together, in place. */
tz_tensor *check_broadcast(const char *op, tz_tensor **operands, int count);
/* These check `x` too, and turn negative axes into the others. */
tz_tensor *check_axis(const char *op, tz_tensor *x, int *axis);
tz_tensor *check_axes(const char *op, tz_tensor *x, tz_dims *axes);
/* Reads a struct that begins with its own size. */
tz_tensor *check_options(const char *op, void *out_options, size_t bytes, const void *given);
/* The list, or `count` copies of `otherwise` if it is empty. */
tz_dims dims_or(tz_dims list, int count, int64_t otherwise);
/* The same axes, once a new one stands before them. */
tz_dims axes_shifted(tz_dims axes);

/* `result`, as a new node of the kind that the user asked for on `x`, whatever it was made of. */
tz_tensor *reported_as(tz_op_kind kind, tz_tensor *x, tz_tensor *result);

#endif
