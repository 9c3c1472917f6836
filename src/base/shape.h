/* Shapes, lists of axes, and the type of a tensor. */
#ifndef BASE_SHAPE_H
#define BASE_SHAPE_H

#include "base/dtype.h"

/* The bound on a tensor's bytes, and on any size, padding or stride. A sum or difference of such numbers
 * cannot overflow. */
#define LARGEST_SIZE (INT64_C(1) << 48)

static inline int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t clamp64(int64_t value, int64_t low, int64_t high) {
    return max64(low, min64(value, high));
}

/* For a positive divisor. */
static inline int64_t divide_down(int64_t a, int64_t divisor) {
    return a / divisor - (a % divisor < 0);
}

static inline int64_t divide_up(int64_t a, int64_t divisor) {
    return -divide_down(-a, divisor);
}

static inline int64_t round_up(int64_t a, int64_t multiple) {
    return divide_up(a, multiple) * multiple;
}

/* The length of `size` elements spread `dilation` apart, or more than LARGEST_SIZE if that overflows. */
int64_t dilated_size(int64_t size, int64_t dilation);

/* Whether the count is one that the list can hold. The rest of these assume that it is. */
bool dims_valid(const tz_dims *dims);
/* Past TZ_MAX_RANK only the count grows, which dims_valid then refuses. */
void dims_push(tz_dims *dims, int64_t value);
tz_dims dims_filled(int count, int64_t value);
/* first, first + 1, ... up to but not including `end`. */
tz_dims dims_range(int first, int end);
tz_dims dims_join(tz_dims a, tz_dims b);
/* dims[positions[0]], dims[positions[1]], ... */
tz_dims dims_pick(const tz_dims *dims, tz_dims positions);
/* The axes below `rank` that are not listed. */
tz_dims dims_others(int rank, tz_dims axes);
tz_dims dims_invert(tz_dims permutation);
/* The position of `value`, or -1. */
int dims_find(const tz_dims *dims, int64_t value);
bool dims_has(const tz_dims *dims, int64_t value);
bool dims_equal(const tz_dims *a, const tz_dims *b);
bool dims_all(const tz_dims *dims, int64_t value);
bool dims_increase(const tz_dims *dims);
/* Whether these are distinct axes of a tensor of `rank`. */
bool dims_are_axes(const tz_dims *axes, int rank);
/* By NumPy's rule. False if the shapes do not fit together. */
bool dims_broadcast(const tz_dims *a, const tz_dims *b, tz_dims *out_shape);
int64_t dims_product(const tz_dims *dims);
int64_t dims_dot(const tz_dims *a, const tz_dims *b);
tz_dims dims_strides(const tz_dims *shape);
/* Steps to the next index in row-major order; false, with the index zero again, after the last. */
bool dims_next(tz_dims *index, const tz_dims *shape);

/* Visits each index of a shape in row-major order. */
#define FOR_EACH(index, shape)                                                                               \
    for (tz_dims index = dims_filled((shape)->count, 0),                                                     \
                 *more_##index = dims_product(shape) ? &(index) : NULL;                                      \
         more_##index; more_##index = dims_next(&(index), shape) ? more_##index : NULL)

typedef struct tensor_type {
    tz_dtype dtype;
    tz_dims shape;
} tensor_type;

bool type_equal(const tensor_type *a, const tensor_type *b);
int64_t type_elements(const tensor_type *type);
size_t type_bytes(const tensor_type *type);
/* Whether `pattern` is this type, but for the axes where it has TZ_ANY_SIZE. */
bool type_matches(const tensor_type *type, const tensor_type *pattern);
/* Fails, naming `op`, unless a tensor of this type can exist. */
void type_check(const char *op, const tensor_type *type);

typedef struct short_text {
    char chars[160];
} short_text;

/* "[2,3]" and "f32[2,3]". The macros' strings last to the end of the statement. */
short_text dims_format(tz_dims dims);
short_text type_format(const tensor_type *type);
/* "f32[?,3]" */
short_text pattern_format(tensor_type pattern);
#define DIMS_TEXT(dims) (dims_format(dims).chars)
#define TYPE_TEXT(type) (type_format(type).chars)

#endif
