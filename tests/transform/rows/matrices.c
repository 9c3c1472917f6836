/* FFT and linear algebra. What is fixed only up to a sign or a phase is tested through what is not. */
#include "transform/row.h"

#define TRIANGLE(...) (&(tz_triangular_options){.size = sizeof(tz_triangular_options), __VA_ARGS__})

static tz_tensor *dominant(tz_tensor *a) {
    tz_dims shape = tz_tensor_shape(a);
    return tz_add(a,
                  tz_mul(tz_eye(TZ_F64, shape.at[shape.count - 2], shape.at[shape.count - 1]), tz_scalar(4)));
}

static tz_tensor *flat(tz_tensor *x) {
    return tz_reshape(x, TZ_DIMS(-1));
}

static tz_tensor *both(tz_tensor *a, tz_tensor *b) {
    return tz_concatenate(LIST(flat(a), flat(b)), 0);
}

static tz_tensor *of_lu(tz_lu_result lu) {
    return both(lu.l, lu.u);
}

static tz_tensor *of_qr(tz_qr_result qr) {
    return both(qr.q, qr.r);
}

static tz_tensor *of_eigh(tz_eigh_result eigh) {
    return both(eigh.values,
                tz_einsum("ik,k,jk->ij", LIST(eigh.vectors, tz_exp(eigh.values), tz_conj(eigh.vectors))));
}

static tz_tensor *of_svd(tz_svd_result svd) {
    return both(svd.s, tz_matmul(tz_mul(svd.u, tz_sin(svd.s)), svd.vh));
}

/* clang-format off */
ROW(fft,        tz_fft(a, TZ_DIMS(1)), SMALL, "c128[2,3]")
ROW(ifft,       tz_ifft(a, NONE), SMALL, "c128[2,3]")
ROW(rfft_even,  tz_rfft(a, NONE), SMALL, "f64[3,4]")
ROW(rfft_odd,   tz_rfft(a, TZ_DIMS(1)), SMALL, "f64[2,5]")
ROW(irfft_even, tz_irfft(a, NONE, 4), SMALL, "c128[3,3]")
ROW(irfft_odd,  tz_irfft(a, TZ_DIMS(1), 5), SMALL, "c128[2,3]")

ROW(cholesky,         tz_cholesky(dominant(a)), SMALL, "f64[2,3,3]")
ROW(complex_cholesky, tz_cholesky(dominant(a)), SMALL, "c128[3,3]")
ROW(lu,         of_lu(tz_lu(a)), SMALL, "f64[2,3,3] 1 2 0 5 1 1 2 7 3 0.1 1 4 1 5 1 6 2 1")
ROW(tall_lu,    of_lu(tz_lu(tz_reverse(dominant(a), TZ_DIMS(0)))), SMALL, "c128[4,2]")
ROW(wide_lu,    of_lu(tz_lu(tz_reverse(dominant(a), TZ_DIMS(0)))), SMALL, "f64[2,4]")
ROW(solve,      tz_solve(tz_reverse(dominant(a), TZ_DIMS(1)), b), SMALL, "f64[2,3,3]", "f64[3,2]")
ROW(complex_solve, tz_solve(tz_reverse(dominant(a), TZ_DIMS(0)), b), SMALL, "c128[3,3]", "c128[3]")

ROW(solve_upper, tz_triangular_solve(dominant(a), b, NULL), SMALL, "f64[3,3]", "f64[3,2]")
ROW(solve_unit, tz_triangular_solve(a, b, TRIANGLE(.lower = true, .unit_diagonal = true, .right_side = true)),
    SMALL, "f64[3,3]", "f64[2,3]")
ROW(solve_transposed, tz_triangular_solve(dominant(a), b, TRIANGLE(.lower = true, .transpose = true)),
    SMALL, "c128[3,3]", "c128[3,1]")
ROW(solve_adjoint,
    tz_triangular_solve(dominant(a), b, TRIANGLE(.transpose = true, .conjugate = true, .right_side = true)),
    SMALL, "c128[3,3]", "c128[2,3]")

ROW(qr,         of_qr(tz_qr(dominant(a), true)), SMALL, "f64[2,3,3]")
ROW(tall_qr,    of_qr(tz_qr(dominant(a), false)), SMALL, "c128[4,2]")
ROW(wide_qr,    of_qr(tz_qr(dominant(a), false)), SMALL, "c128[2,4]")
ROW(eigh,       of_eigh(tz_eigh(a)), SMALL, "f64[3,3]")
ROW(complex_eigh, of_eigh(tz_eigh(a)), SMALL, "c128[3,3]")
ROW(svd,        of_svd(tz_svd(a, true)), SMALL, "f64[3,3] 2 0.3 -0.5 0.1 -1 0.4 0.7 0.2 0.5")
ROW(tall_svd,   of_svd(tz_svd(dominant(a), false)), SMALL, "c128[4,2]")
ROW(wide_svd,   of_svd(tz_svd(dominant(a), false)), SMALL, "c128[2,3]")
ROW(singular_values, tz_singular_values(dominant(a)), SMALL, "f64[2,2,3]")
/* clang-format on */
