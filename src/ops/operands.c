#include "ops/operands.h"

#include "txpr/infer.h"

bool all_weak(tz_tensor *const *operands, int count) {
    for (int i = 0; i < count; i++)
        if (!operands[i]->is_weak)
            return false;
    return count > 0;
}

tz_dtype common_dtype(tz_tensor *const *operands, int count) {
    /* Integers are joined apart: u64 and a signed dtype make f64 only if no inexact dtype is there to take.
     */
    tz_dtype exact = TZ_BOOL;
    tz_dtype inexact = TZ_BOOL;
    tz_dtype weak = TZ_BOOL;
    for (int i = 0; i < count; i++) {
        tz_dtype dtype = operands[i]->type.dtype;
        tz_dtype *joined = operands[i]->is_weak ? &weak : dtype_is(dtype, INEXACT) ? &inexact : &exact;
        *joined = dtype_promote(*joined, dtype);
    }
    if (all_weak(operands, count))
        return weak;
    tz_dtype strong = inexact == TZ_BOOL ? exact : inexact;
    if (weak == TZ_F64)
        return dtype_is(strong, INEXACT) ? strong : TZ_F32;
    return weak == TZ_I64 && strong == TZ_BOOL ? TZ_I32 : strong;
}

tz_dtype inexact_dtype(tz_dtype dtype) {
    return dtype_is(dtype, INEXACT) ? dtype : dtype_bits(dtype) == 64 ? TZ_F64 : TZ_F32;
}

tz_dtype position_dtype(int64_t size) {
    return size > INT32_MAX ? TZ_I64 : TZ_I32;
}

tz_tensor *promote(const char *op, tz_tensor *x, tz_dtype dtype) {
    scalar value;
    bool must_fit = x->is_weak && x->type.dtype == TZ_I64 && dtype_is(dtype, INTEGERS);
    if (must_fit && is_splat(x, &value) &&
        (scalar_round(dtype, value).integer != value.integer || (value.integer < 0 && dtype == TZ_U64)))
        return INVALID("%s: the integer %lld does not fit in %s", op, (long long)value.integer,
                       tz_dtype_name(dtype));
    return convert_to(x, dtype);
}

tz_tensor *conform(const char *op, const char *what, tz_tensor *x, tz_dtype dtype) {
    tz_tensor target = {.type = {dtype, {0}}};
    if (common_dtype(TENSORS(x, &target)) != dtype)
        return INVALID("%s: %s, %s, would have to be narrowed to %s", op, what, TYPE_TEXT(&x->type),
                       tz_dtype_name(dtype));
    return promote(op, x, dtype);
}

tz_tensor *settle(const char *op, tz_tensor *x) {
    return x->is_weak ? promote(op, x, x->type.dtype == TZ_F64 ? TZ_F32 : TZ_I32) : x;
}

tz_tensor *stretch(const char *op, tz_tensor *x, tz_dims shape) {
    bool fits = dims_valid(&shape) && shape.count >= rank_of(x);
    for (int i = 0; fits && i < rank_of(x); i++)
        fits = x->type.shape.at[i] == 1 || x->type.shape.at[i] == shape.at[shape.count - rank_of(x) + i];
    if (!fits && !x->error)
        return INVALID("%s: shape %s cannot be broadcast to %s", op, DIMS_TEXT(x->type.shape),
                       DIMS_TEXT(shape));
    return x->error ? x : broadcast_to(x, shape);
}

typedef struct broadcasting {
    const char *op;
    tz_tensor **operands;
    int count;
} broadcasting;

static tz_tensor *broadcast_together(arena *work, const void *data) {
    (void)work;
    const broadcasting *job = data;
    tz_dims shape = {0};
    for (int i = 0; i < job->count; i++)
        shape = infer_broadcast_shape(job->op, &shape, &job->operands[i]->type.shape);
    for (int i = 0; i < job->count; i++)
        job->operands[i] = broadcast_to(job->operands[i], shape);
    return NULL;
}

tz_tensor *check_broadcast(const char *op, tz_tensor **operands, int count) {
    tz_tensor *failure = check_operands(op, operands, count);
    return failure ? failure : tensor_attempt(broadcast_together, &(broadcasting){op, operands, count});
}

tz_tensor *check_axis(const char *op, tz_tensor *x, int *axis) {
    tz_tensor *failure = check_operands(op, &x, 1);
    if (failure)
        return failure;
    if (*axis < -rank_of(x) || *axis >= rank_of(x))
        return INVALID("%s: axis %d is out of range for shape %s", op, *axis, DIMS_TEXT(x->type.shape));
    *axis += *axis < 0 ? rank_of(x) : 0;
    return NULL;
}

tz_tensor *check_axes(const char *op, tz_tensor *x, tz_dims *axes) {
    tz_tensor *failure = check_operands(op, &x, 1);
    if (failure)
        return failure;
    tz_dims given = *axes;
    for (int i = 0; dims_valid(axes) && i < axes->count; i++)
        axes->at[i] += axes->at[i] < 0 ? rank_of(x) : 0;
    if (!dims_are_axes(axes, rank_of(x)))
        return INVALID("%s: %s are not distinct axes of shape %s", op, DIMS_TEXT(given),
                       DIMS_TEXT(x->type.shape));
    return NULL;
}

tz_tensor *check_options(const char *op, void *out_options, size_t bytes, const void *given) {
    return options_read(out_options, bytes, given) ? NULL : INVALID(OPTIONS_REFUSED, op);
}

tz_dims dims_or(tz_dims list, int count, int64_t otherwise) {
    return list.count == 0 ? dims_filled(count, otherwise) : list;
}

tz_dims axes_shifted(tz_dims axes) {
    for (int i = 0; i < axes.count; i++)
        axes.at[i]++;
    return axes;
}

tz_tensor *reported_as(tz_op_kind kind, tz_tensor *x, tz_tensor *result) {
    if (result->error || (result != x && result->op.kind == kind && result->input_count == 1))
        return result;
    return composite(&(operation){.kind = kind}, &x, 1, result);
}
