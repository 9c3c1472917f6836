/* The public ranges and masks, in which an element follows from its position. */
#include "ops/composed.h"

#include <math.h>

/* In f64, so that an element of a narrower dtype is rounded once. */
static tz_tensor *progression(int64_t count, double start, double step) {
    return tz_add(tz_mul(tz_iota(TZ_F64, TZ_DIMS(count), 0), tz_scalar(step)), tz_scalar(start));
}

tz_tensor *tz_arange(tz_dtype dtype, double start, double stop, double step) {
    if (!isfinite(start) || !isfinite(stop) || !isfinite(step) || step == 0)
        return INVALID("arange: its bounds and its step must be finite, and the step not zero");
    double count = fmax(0, ceil((stop - start) / step));
    if (count > (double)LARGEST_SIZE)
        return tensor_error(TZ_LIMIT_EXCEEDED, "arange: it would have over 2^48 elements");
    return blamed_on("arange", tz_convert(progression((int64_t)count, start, step), dtype));
}

tz_tensor *tz_linspace(tz_dtype dtype, double start, double stop, int64_t count) {
    tz_tensor *points = progression(count, start, count > 1 ? (stop - start) / (double)(count - 1) : 0);
    if (count > 1) {
        tz_tensor *is_last = tz_equal(tz_iota(TZ_I64, TZ_DIMS(count), 0), tz_integer(count - 1));
        points = tz_select(is_last, tz_scalar(stop), points);
    }
    return blamed_on("linspace", tz_convert(points, dtype));
}

/* How far each element of a matrix is to the right of the diagonal. */
static tz_tensor *diagonal_offsets(int64_t rows, int64_t columns) {
    tz_dtype dtype = position_dtype(max64(rows, columns));
    return tz_sub(tz_iota(dtype, TZ_DIMS(1, columns), 1), tz_iota(dtype, TZ_DIMS(rows, 1), 0));
}

tz_tensor *tz_eye(tz_dtype dtype, int64_t rows, int64_t columns) {
    if (rows < 0 || columns < 0)
        return INVALID("eye: shape %s has a negative size", DIMS_TEXT(TZ_DIMS(rows, columns)));
    return blamed_on("eye", tz_convert(tz_equal(diagonal_offsets(rows, columns), tz_integer(0)), dtype));
}

static tz_tensor *triangle(const char *op, tz_tensor *x, int64_t offset,
                           tz_tensor *(*is_kept)(tz_tensor *, tz_tensor *)) {
    tz_tensor *failure = check_operands(op, &x, 1);
    if (failure)
        return failure;
    if (rank_of(x) < 2)
        return INVALID("%s: %s has fewer than 2 axes", op, TYPE_TEXT(&x->type));
    int64_t rows = x->type.shape.at[rank_of(x) - 2];
    int64_t columns = x->type.shape.at[rank_of(x) - 1];
    tz_tensor *mask = is_kept(diagonal_offsets(rows, columns), tz_integer(clamp64(offset, -rows, columns)));
    return blamed_on(op, tz_select(mask, x, full_like(x, 0)));
}

tz_tensor *tz_tril(tz_tensor *x, int64_t offset) {
    return triangle("tril", x, offset, tz_less_equal);
}

tz_tensor *tz_triu(tz_tensor *x, int64_t offset) {
    return triangle("triu", x, offset, tz_greater_equal);
}
