/* FFT, Cholesky, LU and triangular solves, in freestanding C on the caller's memory.
 *
 * The other headers of this folder are written once, over an `element` and a `vector`. Each .c file compiles
 * them for one dtype and one ISA. */
#ifndef RAL_NUMERIC_NUMERIC_H
#define RAL_NUMERIC_NUMERIC_H

#include "ral/execution.h"

enum {
    NARROWEST_VECTOR = 16, /* in bytes */
    WIDEST_VECTOR = 64,
    STRIP_DEPTH = 128, /* the rows of a product's right operand that are packed at a time */
    STRIP_BYTES = 2 * WIDEST_VECTOR * STRIP_DEPTH,
    SMALL_BLOCK = 8,   /* where the recursions over a matrix end */
    SOLVE_CHUNK = 128, /* the right-hand sides that are solved together */
    LARGEST_RADIX = 127,
    LONGEST_STAGED = 1 << 14,
};

/* An item is a matrix. The workspace is a strip, and for LU then SMALL_BLOCK columns. */
typedef struct factor_job {
    portion work;
    int64_t rows;
    int64_t columns;
} factor_job;

/* Solves T X = B, or with `is_sideways` T X^T = B^T. An item is a chunk of one system's right-hand sides. The
 * workspace is a strip, and if it is sideways then a chunk. */
typedef struct solve_job {
    portion work;
    int64_t size;
    int64_t sides;
    int64_t chunks;
    bool is_sideways;
    bool is_transposed; /* T is the operand transposed, */
    bool is_conjugated; /* or conjugated, or both */
    bool is_lower;      /* of T */
    bool unit_diagonal;
} solve_job;

/* A plan for discrete Fourier transforms of one length n, in either direction. With w(n) = exp(2 pi i / n):
 *
 *     method   how                                           factors
 *     STAGED   Stockham's stages, one for each radix         w(n)^j
 *     SPLIT    as a matrix: its columns, and then its rows   w(n)^(row * column)
 *     CHIRPED  Bluestein's convolution, of a longer length   w(2n)^(j * j)
 */
typedef struct dft {
    enum { STAGED, SPLIT, CHIRPED } method;
    bool is_in_lanes; /* it takes several lines at a time, one in each lane */
    int64_t length;
    const void *factors;
    uint8_t radices[16]; /* ending with 0 */
    const struct dft *columns;
    const struct dft *rows;
    const struct dft *padded;
    const void *filter; /* the spectrum of the conjugate chirp, over the padded length */
    int64_t own_bytes;  /* of the workspace; those of the plans within it follow */
    int64_t workspace_bytes;
} dft;

/* An item is a signal of up to three axes. The workspace holds the spectra, the rows and then the plans'. */
typedef struct fft_job {
    portion work;
    bool is_inverse;
    bool is_real;
    int leading_axes; /* all but the last */
    const dft *leading[2];
    const dft *last;        /* an even number of reals is transformed as half as many complex numbers */
    int64_t rows;           /* in a signal */
    int64_t length;         /* of a row of the signal */
    int64_t width;          /* of a row of its spectrum */
    const void *half_roots; /* w(length)^j, for those even reals */
    int64_t rows_at_once;
    int64_t spectra_bytes;
    int64_t rows_bytes;
} fft_job;

typedef struct numeric_routines {
    routine_code *cholesky;
    routine_code *lu;
    routine_code *solve;
    routine_code *fft; /* for the complex dtypes, which also serve their reals */
} numeric_routines;

extern const numeric_routines portable_f32, portable_f64, portable_c64, portable_c128;
extern const numeric_routines avx2_f32, avx2_f64, avx2_c64, avx2_c128;
extern const numeric_routines avx512_f32, avx512_f64, avx512_c64, avx512_c128;

#endif
