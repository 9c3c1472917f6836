/* Linear algebra and Fourier transforms, on real or complex numbers.
 *
 * Matrices are the last two axes, and the others are a batch. Integers and 16-bit reals become f32 first, or
 * f64 if they have 64 bits. A matrix that cannot be factored gives NaN, not an error, and spoils no other in
 * its batch. Where there are several results, none is NULL, and bad operands make each an error tensor. */
#ifndef TENZR_LINALG_H
#define TENZR_LINALG_H

#include "types.h"

/* The x for which a x = b, by LU with partial pivoting. `b` is matrices whose batch is broadcast with that of
 * `a`, or one vector. A singular `a` gives infinities or NaN. */
TZ_API tz_tensor *tz_solve(tz_tensor *a, tz_tensor *b);

typedef struct tz_triangular_options {
    size_t size;        /* sizeof(tz_triangular_options) */
    bool lower;         /* read the lower triangle of `a`, not the upper */
    bool unit_diagonal; /* take its diagonal to be ones */
    bool transpose;     /* then transpose it */
    bool conjugate;     /* and conjugate it */
    bool right_side;    /* solve x a = b */
} tz_triangular_options;

/* tz_solve with one triangle of `a`. `options` may be NULL. */
TZ_API tz_tensor *tz_triangular_solve(tz_tensor *a, tz_tensor *b, const tz_triangular_options *options);

/* The lower triangular l for which l l^H = (a + a^H) / 2. That must be positive definite, or the triangle is
 * NaN. */
TZ_API tz_tensor *tz_cholesky(tz_tensor *a);

/* Below, `a` is [..., m, n], and k is the lesser of m and n. */

/* Row i of l u is row permutation[i] of `a`. */
typedef struct tz_lu_result {
    tz_tensor *permutation; /* i32[..., m] */
    tz_tensor *l;           /* [..., m, k], lower triangular with ones on its diagonal */
    tz_tensor *u;           /* [..., k, n], upper triangular */
} tz_lu_result;

/* With partial pivoting. */
TZ_API tz_lu_result tz_lu(tz_tensor *a);

/* The next four run the system's LAPACK, which is loaded on first use. Evaluating them fails without it. */

/* a = q r. With `full_matrices`, k is m. */
typedef struct tz_qr_result {
    tz_tensor *q; /* [..., m, k], with orthonormal columns */
    tz_tensor *r; /* [..., k, n], upper triangular */
} tz_qr_result;

/* By Householder reflections, so the diagonal of r may be negative. */
TZ_API tz_qr_result tz_qr(tz_tensor *a, bool full_matrices);

/* a = u diag(s) vh. With `full_matrices`, u and vh are completed to square matrices. */
typedef struct tz_svd_result {
    tz_tensor *u;  /* [..., m, k], with orthonormal columns */
    tz_tensor *s;  /* [..., k], real and descending */
    tz_tensor *vh; /* [..., k, n], with orthonormal rows */
} tz_svd_result;

/* By divide and conquer. */
TZ_API tz_svd_result tz_svd(tz_tensor *a, bool full_matrices);
/* `s` alone, which takes less work. */
TZ_API tz_tensor *tz_singular_values(tz_tensor *a);

/* The eigensystem of (a + a^H) / 2. */
typedef struct tz_eigh_result {
    tz_tensor *values;  /* [..., n], real and ascending */
    tz_tensor *vectors; /* [..., n, n], with an orthonormal column for each value */
} tz_eigh_result;

/* `a` must be square. */
TZ_API tz_eigh_result tz_eigh(tz_tensor *a);

/* NumPy's fftn and ifftn over any axes that are not empty; TZ_NO_DIMS means all. The inverse divides by the
 * number of points. */
TZ_API tz_tensor *tz_fft(tz_tensor *x, tz_dims axes);
TZ_API tz_tensor *tz_ifft(tz_tensor *x, tz_dims axes);
/* Of a real signal. The last of `axes` keeps only the first n / 2 + 1 of its n frequencies. */
TZ_API tz_tensor *tz_rfft(tz_tensor *x, tz_dims axes);
/* The real signal with `length` points on the last of `axes`, where the spectrum is cropped or padded with
 * zeros to fit. A `length` of 0 means 2 (m - 1), for m frequencies. */
TZ_API tz_tensor *tz_irfft(tz_tensor *x, tz_dims axes, int64_t length);

#endif
