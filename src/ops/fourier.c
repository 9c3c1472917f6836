/* The public Fourier transforms. */
#include "ops/matrix.h"

/* The primitive works on the last axes. `shape` is the signal's. */
static tz_tensor *transform_group(tz_tensor *x, int mode, const tz_dims *shape, tz_dims axes) {
    tz_dims order = dims_join(dims_others(shape->count, axes), axes);
    fft_attributes fft = {mode, dims_pick(shape, axes)};
    return permute(primitive(&(operation){TZ_OP_FFT, .fft = &fft}, TENSORS(permute(x, order))),
                   dims_invert(order));
}

/* It also takes at most three axes at a time. Only the last group meets real numbers, so a forward transform
 * begins with that group, and an inverse one ends with it. */
static tz_tensor *transform(tz_tensor *x, int mode, const tz_dims *shape, tz_dims axes) {
    enum { MOST_AXES = 3 };
    int first = axes.count - MOST_AXES;
    if (first <= 0)
        return transform_group(x, mode, shape, axes);
    tz_dims rest = dims_pick(&axes, dims_range(0, first));
    tz_dims last = dims_pick(&axes, dims_range(first, axes.count));
    if (mode == FFT_FORWARD || mode == FFT_REAL_FORWARD)
        return transform(transform_group(x, mode, shape, last), FFT_FORWARD, shape, rest);
    return transform_group(transform(x, FFT_INVERSE, shape, rest), mode, shape, last);
}

/* Also turns an empty list into all the axes, and puts `*x` in the dtype that the mode takes. */
static tz_tensor *check_signal(const char *op, int mode, tz_tensor **x, tz_dims *axes) {
    tz_tensor *failure = check_axes(op, *x, axes);
    if (failure)
        return failure;
    const tensor_type *type = &(*x)->type;
    *axes = axes->count ? *axes : dims_range(0, type->shape.count);
    tz_dims lengths = dims_pick(&type->shape, *axes);
    if (lengths.count == 0 || dims_has(&lengths, 0))
        return INVALID("%s: shape %s has nothing to transform on axes %s", op, DIMS_TEXT(type->shape),
                       DIMS_TEXT(*axes));
    if (mode == FFT_REAL_FORWARD && dtype_is(type->dtype, COMPLEXES))
        return INVALID("%s: it takes real numbers, not %s", op, TYPE_TEXT(type));
    tz_dtype dtype = routine_dtype(type->dtype);
    *x = blamed_on(op, convert_to(*x, mode == FFT_REAL_FORWARD ? dtype : dtype_promote(dtype, TZ_C64)));
    return (*x)->error ? *x : NULL;
}

static tz_tensor *fourier(const char *op, int mode, tz_tensor *x, tz_dims axes) {
    tz_tensor *failure = check_signal(op, mode, &x, &axes);
    return failure ? failure : blamed_on(op, transform(x, mode, &x->type.shape, axes));
}

tz_tensor *tz_fft(tz_tensor *x, tz_dims axes) {
    return fourier("fft", FFT_FORWARD, x, axes);
}

tz_tensor *tz_ifft(tz_tensor *x, tz_dims axes) {
    return fourier("ifft", FFT_INVERSE, x, axes);
}

tz_tensor *tz_rfft(tz_tensor *x, tz_dims axes) {
    return fourier("rfft", FFT_REAL_FORWARD, x, axes);
}

tz_tensor *tz_irfft(tz_tensor *x, tz_dims axes, int64_t length) {
    tz_tensor *failure = check_signal("irfft", FFT_REAL_INVERSE, &x, &axes);
    if (failure)
        return failure;
    tz_dims shape = x->type.shape;
    int64_t halved = axes.at[axes.count - 1];
    int64_t frequencies = shape.at[halved];
    length = length ? length : 2 * (frequencies - 1);
    if (length <= 0 || length > LARGEST_SIZE)
        return INVALID("irfft: shape %s cannot give a signal of length %lld", DIMS_TEXT(shape),
                       (long long)length);
    shape.at[halved] = length;
    tz_dims missing = dims_filled(shape.count, 0);
    missing.at[halved] = length / 2 + 1 - frequencies;
    x = dims_all(&missing, 0) ? x : tz_pad(x, tz_integer(0), TZ_NO_DIMS, missing, TZ_NO_DIMS);
    return blamed_on("irfft", transform(x, FFT_REAL_INVERSE, &shape, axes));
}
