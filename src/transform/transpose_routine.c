/* The transposes of the FFT and of solves, which are linear in their right-hand sides. */
#include "transform/matrices.h"
#include "transform/transpose.h"

/* How many of a real signal's frequencies each one that is kept stands for: itself and its mirror image,
 * unless it is the first or the middle one. */
static tz_tensor *multiplicities(int64_t length, tz_dtype dtype) {
    tz_tensor *twice = tz_mul(tz_iota(TZ_I64, TZ_DIMS(length / 2 + 1), 0), tz_integer(2));
    tz_tensor *is_single = tz_or(tz_equal(twice, tz_integer(0)), tz_equal(twice, tz_integer(length)));
    return tz_select(is_single, tz_full(dtype, TZ_NO_DIMS, 1), tz_scalar(2));
}

static tz_tensor *scaled(tz_tensor *spectrum, tz_tensor *real_factors) {
    return tz_complex(tz_mul(tz_real(spectrum), real_factors), tz_mul(tz_imag(spectrum), real_factors));
}

/* The matrix of the complex transforms is symmetric. */
tz_tensor *transpose_fft(const transpose_site *site) {
    const fft_attributes *fft = site->op->fft;
    if (fft->mode < FFT_REAL_FORWARD)
        return primitive(site->op, &site->cotangent, 1);
    bool is_forward = fft->mode == FFT_REAL_FORWARD;
    operation back = {
        TZ_OP_FFT, .fft = &(fft_attributes){is_forward ? FFT_REAL_INVERSE : FFT_REAL_FORWARD, fft->lengths}};
    tz_tensor *points = tz_scalar((double)dims_product(&fft->lengths));
    tz_tensor *counts =
        multiplicities(fft->lengths.at[fft->lengths.count - 1], dtype_part(site->type->dtype));
    if (is_forward)
        return primitive(&back, TENSORS(scaled(conjugate(site->cotangent), tz_div(points, counts))));
    return scaled(conjugate(primitive(&back, &site->cotangent, 1)), tz_div(counts, points));
}

tz_tensor *transpose_solve(const transpose_site *site) {
    solve_attributes how = *site->op->solve;
    tz_tensor *a = how.transposition == ADJOINT ? conjugate(site->operands[0]) : site->operands[0];
    how.transposition = how.transposition == NOT_TRANSPOSED ? TRANSPOSED : NOT_TRANSPOSED;
    return solve_with(a, site->cotangent, how);
}

/* The outer bands change places. */
tz_tensor *transpose_tridiagonal(const transpose_site *site) {
    tz_tensor *const *bands = site->operands;
    return primitive_all(site->work, site->op,
                         TENSORS(shifted_along(bands[2], -1, 1), bands[1], shifted_along(bands[0], -1, -1),
                                 site->cotangent))
        .at[3];
}
