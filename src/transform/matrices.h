/* What the derivatives of linear algebra are written in. Matrices are the last two axes. */
#ifndef TRANSFORM_MATRICES_H
#define TRANSFORM_MATRICES_H

#include "ops/matrix.h"
#include "transform/jvp.h"

/* `x` itself if it is real. */
tz_tensor *conjugate(tz_tensor *x);
tz_tensor *mirror(tz_tensor *a);
tz_tensor *adjoint(tz_tensor *a);

tz_tensor *on_diagonal(const tz_tensor *a);
tz_tensor *diagonal_of(tz_tensor *square);
/* The Hermitian matrix that a routine sees in one triangle. */
tz_tensor *hermitian_from(tz_tensor *a, bool lower);
/* The rows and columns from the first up to the end. */
tz_tensor *block_of(tz_tensor *a, int64_t first_row, int64_t end_row, int64_t first_column,
                    int64_t end_column);

/* With zeros below and beside it. */
tz_tensor *padded_to(tz_tensor *a, int64_t rows, int64_t columns);
/* Moves the elements up a negative `axis`, with zeros coming in. */
tz_tensor *shifted_along(tz_tensor *x, int axis, int64_t places);

tz_tensor *solve_with(tz_tensor *a, tz_tensor *b, solve_attributes how);
/* The tangent of L and U, which share the matrix `factors`, for a tangent of their product. */
tz_tensor *tangent_of_factors(tz_tensor *factors, tz_tensor *tangent);

static inline int64_t rows_in(const tz_tensor *a) {
    return rank_of(a) < 2 ? 0 : a->type.shape.at[rank_of(a) - 2];
}

static inline int64_t columns_in(const tz_tensor *a) {
    return rank_of(a) < 2 ? 0 : a->type.shape.at[rank_of(a) - 1];
}

#endif
