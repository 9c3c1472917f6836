#include "base/shape.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int64_t dilated_size(int64_t size, int64_t dilation) {
    int64_t span = 0;
    if (__builtin_mul_overflow(size - 1, dilation, &span) || span > 4 * LARGEST_SIZE)
        return 4 * LARGEST_SIZE;
    return size == 0 ? 0 : span + 1;
}

bool dims_valid(const tz_dims *dims) {
    return dims->count >= 0 && dims->count <= TZ_MAX_RANK;
}

void dims_push(tz_dims *dims, int64_t value) {
    if (dims->count < TZ_MAX_RANK)
        dims->at[dims->count] = value;
    dims->count++;
}

tz_dims dims_filled(int count, int64_t value) {
    tz_dims dims = {0};
    while (dims.count < count)
        dims_push(&dims, value);
    return dims;
}

tz_dims dims_range(int first, int end) {
    tz_dims dims = {0};
    for (int i = first; i < end; i++)
        dims_push(&dims, i);
    return dims;
}

tz_dims dims_join(tz_dims a, tz_dims b) {
    for (int i = 0; i < b.count; i++)
        dims_push(&a, i < TZ_MAX_RANK ? b.at[i] : 0);
    return a;
}

tz_dims dims_pick(const tz_dims *dims, tz_dims positions) {
    for (int i = 0; i < positions.count; i++)
        positions.at[i] = dims->at[positions.at[i]];
    return positions;
}

tz_dims dims_others(int rank, tz_dims axes) {
    tz_dims others = {0};
    for (int axis = 0; axis < rank; axis++)
        if (!dims_has(&axes, axis))
            dims_push(&others, axis);
    return others;
}

tz_dims dims_invert(tz_dims permutation) {
    tz_dims inverse = {.count = permutation.count};
    for (int i = 0; i < permutation.count; i++)
        inverse.at[permutation.at[i]] = i;
    return inverse;
}

int dims_find(const tz_dims *dims, int64_t value) {
    for (int i = 0; i < dims->count && i < TZ_MAX_RANK; i++)
        if (dims->at[i] == value)
            return i;
    return -1;
}

bool dims_has(const tz_dims *dims, int64_t value) {
    return dims_find(dims, value) >= 0;
}

bool dims_equal(const tz_dims *a, const tz_dims *b) {
    return a->count == b->count && dims_valid(a) &&
           memcmp(a->at, b->at, (size_t)a->count * sizeof *a->at) == 0;
}

bool dims_all(const tz_dims *dims, int64_t value) {
    for (int i = 0; i < dims->count; i++)
        if (dims->at[i] != value)
            return false;
    return true;
}

bool dims_increase(const tz_dims *dims) {
    for (int i = 1; i < dims->count; i++)
        if (dims->at[i] <= dims->at[i - 1])
            return false;
    return true;
}

bool dims_are_axes(const tz_dims *axes, int rank) {
    if (!dims_valid(axes))
        return false;
    for (int i = 0; i < axes->count; i++)
        if (axes->at[i] < 0 || axes->at[i] >= rank || dims_find(axes, axes->at[i]) != i)
            return false;
    return true;
}

bool dims_broadcast(const tz_dims *a, const tz_dims *b, tz_dims *out_shape) {
    const tz_dims *shorter = a->count < b->count ? a : b;
    *out_shape = a->count < b->count ? *b : *a;
    for (int i = 0; i < shorter->count; i++) {
        int64_t *size = &out_shape->at[out_shape->count - shorter->count + i];
        if (*size == 1)
            *size = shorter->at[i];
        else if (shorter->at[i] != *size && shorter->at[i] != 1)
            return false;
    }
    return true;
}

int64_t dims_product(const tz_dims *dims) {
    int64_t product = 1;
    for (int i = 0; i < dims->count; i++)
        product *= dims->at[i];
    return product;
}

int64_t dims_dot(const tz_dims *a, const tz_dims *b) {
    int64_t sum = 0;
    for (int i = 0; i < a->count; i++)
        sum += a->at[i] * b->at[i];
    return sum;
}

tz_dims dims_strides(const tz_dims *shape) {
    tz_dims strides = {.count = shape->count};
    int64_t stride = 1;
    for (int axis = shape->count - 1; axis >= 0; axis--) {
        strides.at[axis] = stride;
        stride *= max64(shape->at[axis], 1);
    }
    return strides;
}

bool dims_next(tz_dims *index, const tz_dims *shape) {
    for (int axis = shape->count - 1; axis >= 0; axis--) {
        if (++index->at[axis] < shape->at[axis])
            return true;
        index->at[axis] = 0;
    }
    return false;
}

bool type_equal(const tensor_type *a, const tensor_type *b) {
    return a->dtype == b->dtype && dims_equal(&a->shape, &b->shape);
}

int64_t type_elements(const tensor_type *type) {
    return dims_product(&type->shape);
}

size_t type_bytes(const tensor_type *type) {
    return (size_t)type_elements(type) * tz_dtype_size(type->dtype);
}

bool type_matches(const tensor_type *type, const tensor_type *pattern) {
    bool agrees = type->dtype == pattern->dtype && type->shape.count == pattern->shape.count;
    for (int axis = 0; agrees && axis < type->shape.count; axis++)
        agrees = pattern->shape.at[axis] == TZ_ANY_SIZE || pattern->shape.at[axis] == type->shape.at[axis];
    return agrees;
}

void type_check(const char *op, const tensor_type *type) {
    const tz_dims *shape = &type->shape;
    REQUIRE(dtype_is(type->dtype, ANY_DTYPE), "%s: %d is not a dtype", op, (int)type->dtype);
    REQUIRE(shape->count >= 0, "%s: rank %d is negative", op, shape->count);
    if (shape->count > TZ_MAX_RANK)
        fail(TZ_LIMIT_EXCEEDED, "%s: rank %d is over the limit of %d", op, shape->count, TZ_MAX_RANK);
    /* An empty axis counts as 1, so that the strides and partial products of any shape fit too. */
    int64_t bytes = (int64_t)tz_dtype_size(type->dtype);
    for (int axis = 0; axis < shape->count; axis++) {
        REQUIRE(shape->at[axis] >= 0, "%s: shape %s has a negative size", op, DIMS_TEXT(*shape));
        if (__builtin_mul_overflow(bytes, max64(shape->at[axis], 1), &bytes) || bytes > LARGEST_SIZE)
            fail(TZ_LIMIT_EXCEEDED, "%s: the size of %s overflows the limit of 2^48 bytes", op,
                 TYPE_TEXT(type));
    }
}

static short_text format(const char *prefix, const tz_dims *dims, bool is_pattern) {
    enum { LONGEST_TAIL = 32 };
    short_text out;
    int length = snprintf(out.chars, sizeof out.chars, "%s[", prefix);
    int shown = 0;
    for (; shown < min64(dims->count, TZ_MAX_RANK) && length < (int)sizeof out.chars - LONGEST_TAIL; shown++)
        length +=
            is_pattern && dims->at[shown] == TZ_ANY_SIZE
                ? snprintf(out.chars + length, LONGEST_TAIL, "%s?", shown ? "," : "")
                : snprintf(out.chars + length, LONGEST_TAIL, "%s%" PRId64, shown ? "," : "", dims->at[shown]);
    snprintf(out.chars + length, sizeof out.chars - (size_t)length, "%s]",
             shown == dims->count ? "" : ",...");
    return out;
}

short_text dims_format(tz_dims dims) {
    return format("", &dims, false);
}

short_text type_format(const tensor_type *type) {
    return format(tz_dtype_name(type->dtype), &type->shape, false);
}

short_text pattern_format(tensor_type pattern) {
    return format(tz_dtype_name(pattern.dtype), &pattern.shape, true);
}
