/* Making, inspecting and reading lazy tensors.
 *
 * A call that returns a tensor borrows its operands, gives the result to the innermost scope, and never
 * returns NULL. A failure is an error tensor, which later ops pass on and which reading reports. */
#ifndef TENZR_TENSOR_H
#define TENZR_TENSOR_H

#include "kind.h"
#include "types.h"

/* A copy of `data`, which is row-major. Its values never become part of compiled code. */
TZ_API tz_tensor *tz_constant(tz_dtype dtype, tz_dims shape, const void *data);
/* Every element is `value`, converted to the dtype, or is 0. These take no memory until they are stored. */
TZ_API tz_tensor *tz_full(tz_dtype dtype, tz_dims shape, double value);
TZ_API tz_tensor *tz_zeros(tz_dtype dtype, tz_dims shape);
/* Each element is its own index along `axis`. */
TZ_API tz_tensor *tz_iota(tz_dtype dtype, tz_dims shape, int axis);
/* From `start` by steps up to but not including `stop`; and `count` evenly spaced points that include both
 * ends. They are computed in f64, and then converted. */
TZ_API tz_tensor *tz_arange(tz_dtype dtype, double start, double stop, double step);
TZ_API tz_tensor *tz_linspace(tz_dtype dtype, double start, double stop, int64_t count);
/* Ones on the diagonal, and zeros elsewhere. */
TZ_API tz_tensor *tz_eye(tz_dtype dtype, int64_t rows, int64_t columns);
/* A dtype and shape with no data: enough to compile a function or to ask for its outputs. One with
 * TZ_ANY_SIZE in its shape only describes an input, for tz_function_with_inputs: it can be inspected and put
 * in sets, it counts as having no elements, and any other use of it is an error. */
TZ_API tz_tensor *tz_placeholder(tz_dtype dtype, tz_dims shape);
/* Such a description that leaves the rank open too. Its shape reads as TZ_NO_DIMS. */
TZ_API tz_tensor *tz_unranked_placeholder(tz_dtype dtype);

/* C scalars. They stay f64 and i64 among themselves, and take the dtype of a tensor that they meet, so they
 * never widen it. A real meeting integers gives f32, and a tz_integer that does not fit the integer dtype it
 * meets is an error, though one that was computed, or is a function's input, wraps around. Where there is no
 * tensor to meet, as in a reshape, they become f32 and i32. */
TZ_API tz_tensor *tz_scalar(double value);
TZ_API tz_tensor *tz_integer(int64_t value);

/* A named tensor whose data can be replaced. It starts as a copy of `data`, or as zeros if that is NULL.
 * An op sees the value it had when the op was built; a function reads it at each call. */
TZ_API tz_tensor *tz_variable(const char *name, tz_dtype dtype, tz_dims shape, const void *data);
/* Replaces the data with a copy of `bytes` bytes, which must be the variable's size. Neither this nor the
 * next may be called inside a function. */
TZ_API tz_status tz_variable_write(tz_tensor *tensor, const void *data, size_t bytes, tz_error *error);
/* Evaluates `value`, which must have the variable's dtype and shape, and shares its storage. */
TZ_API tz_status tz_variable_assign(tz_tensor *tensor, tz_tensor *value, tz_error *error);

/* Keep a tensor beyond its scope. Both work from any thread, and ignore NULL. */
TZ_API tz_tensor *tz_retain(tz_tensor *tensor);
TZ_API void tz_release(tz_tensor *tensor);

/* Computes the tensors in one program, and cuts their edges. It runs in the innermost scope's context or,
 * with no scope open, in the one that the first of them was built in. So do the next three. */
TZ_API tz_status tz_eval(tz_tensor *const *tensors, int count, tz_error *error);
/* Evaluates, then copies the elements out in row-major order. `bytes` must be the tensor's size. */
TZ_API tz_status tz_read(tz_tensor *tensor, void *out_data, size_t bytes, tz_error *error);
/* Evaluates a real, integer or bool tensor of one element. */
TZ_API tz_status tz_item(tz_tensor *tensor, double *out_value, tz_error *error);
/* Evaluates, then lends the elements in the tensor's layout, until it is freed, written, donated or given
 * another layout. */
TZ_API tz_status tz_data(tz_tensor *tensor, const void **out_data, tz_error *error);

typedef struct tz_text_options {
    size_t size;   /* sizeof(tz_text_options) */
    bool complete; /* show every element, however many there are */
    int digits;    /* significant ones, up to 17; by default enough to read each number back exactly */
} tz_text_options;

/* Evaluates, then writes the elements in nested brackets, a row a line, whatever the locale. A tensor of over
 * 1,000 elements shows three at each end of each axis. The text belongs to the innermost scope, and has no
 * final newline. `options` may be NULL. */
TZ_API tz_status tz_tensor_text(tz_tensor *tensor, const tz_text_options *options, const char **out_text,
                                tz_error *error);

/* Inspection evaluates nothing. NULL reads as an error tensor: a bool scalar with no inputs. */

/* The error that it carries, or TZ_INVALID_STATE if it was donated. */
TZ_API tz_status tz_tensor_status(const tz_tensor *tensor, tz_error *error);
/* The op that made it; where a function composes several, as tz_mean does, the last of them. */
TZ_API tz_op_kind tz_tensor_kind(const tz_tensor *tensor);
/* A variable's own name; for any other tensor, the name of its op. It lasts as long as the tensor. */
TZ_API const char *tz_tensor_name(const tz_tensor *tensor);
/* Never reused within a process. An error tensor may have 0. */
TZ_API uint64_t tz_tensor_id(const tz_tensor *tensor);
/* Its type, its number of elements, and the bytes that tz_read writes. */
TZ_API tz_dtype tz_tensor_dtype(const tz_tensor *tensor);
TZ_API tz_dims tz_tensor_shape(const tz_tensor *tensor);
TZ_API int64_t tz_tensor_elements(const tz_tensor *tensor);
TZ_API size_t tz_tensor_bytes(const tz_tensor *tensor);
/* False only for tz_unranked_placeholder. */
TZ_API bool tz_tensor_is_ranked(const tz_tensor *tensor);
/* Broadcasts and conversions that an op needed are nodes too. An evaluated tensor has no inputs. An input is
 * held by the innermost scope, and is an error tensor if `index` is out of range. */
TZ_API int tz_tensor_input_count(const tz_tensor *tensor);
TZ_API tz_tensor *tz_tensor_input(const tz_tensor *tensor, int index);

/* The layout in which tz_data presents the elements: a stride for each axis, counted in elements. It is
 * row-major unless set. Strides must be positive and give each element a place of its own. */
TZ_API tz_dims tz_tensor_layout(const tz_tensor *tensor);
TZ_API tz_status tz_tensor_set_layout(tz_tensor *tensor, tz_dims strides, tz_error *error);

/* The mesh axis that `axis` is split over, or NULL where it is replicated, as all are unless set. The text
 * lasts until the sharding is set again. On one device a sharding changes no result. */
TZ_API const char *tz_tensor_sharding(const tz_tensor *tensor, int axis);
/* Takes a name or NULL for each of the tensor's axes; a `count` of 0 replicates it. It counts in what is
 * traced or evaluated from then on, in a context with a mesh, but a function that has captured the tensor
 * keeps the sharding that it saw. */
TZ_API tz_status tz_tensor_set_sharding(tz_tensor *tensor, const char *const *mesh_axes, int count,
                                        tz_error *error);

#endif
