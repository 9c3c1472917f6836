/* What the functions of linear algebra share. Matrices are the last two axes, and the rest are a batch. */
#ifndef OPS_MATRIX_H
#define OPS_MATRIX_H

#include "ops/composed.h"

typedef struct matrix_shape {
    tz_dims batch;
    int64_t rows;
    int64_t columns;
} matrix_shape;

/* The library routines take floats of 32 or 64 bits. */
tz_dtype routine_dtype(tz_dtype dtype);
/* These check `*a` and put it in such a dtype. */
tz_tensor *check_matrices(const char *op, tz_tensor **a, matrix_shape *out_shape);
tz_tensor *check_square(const char *op, tz_tensor **a, matrix_shape *out_shape);

/* The shape of the same batch of other matrices. */
tz_dims batch_of(const matrix_shape *shape, int64_t rows, int64_t columns);
/* The top left corner of each matrix. */
tz_tensor *corner(tz_tensor *a, const matrix_shape *shape, int64_t rows, int64_t columns);
/* (a + a^H) / 2. A routine reads one triangle, and this gives both their share of the gradient. */
tz_tensor *hermitian_part(tz_tensor *a, const matrix_shape *shape);
/* Row i of the result is row order[i] of `a`. */
tz_tensor *rows_in_order(tz_tensor *a, tz_tensor *order);
/* The order in which LU's swaps leave `rows` rows: row i of L U is row result[i] of the matrix. */
tz_tensor *permutation_of_pivots(tz_tensor *pivots, int64_t rows);

#endif
