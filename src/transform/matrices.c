#include "transform/matrices.h"

tz_tensor *conjugate(tz_tensor *x) {
    return dtype_is(x->type.dtype, COMPLEXES) ? tz_conj(x) : x;
}

tz_tensor *mirror(tz_tensor *a) {
    int rank = rank_of(a);
    return a->error ? a : permute(a, dims_join(dims_range(0, rank - 2), TZ_DIMS(rank - 1, rank - 2)));
}

tz_tensor *adjoint(tz_tensor *a) {
    return conjugate(mirror(a));
}

tz_tensor *on_diagonal(const tz_tensor *a) {
    return tz_eye(TZ_BOOL, rows_in(a), columns_in(a));
}

tz_tensor *diagonal_of(tz_tensor *square) {
    return tz_sum(tz_select(on_diagonal(square), square, tz_scalar(0)), TZ_DIMS(-1), false);
}

tz_tensor *hermitian_from(tz_tensor *a, bool lower) {
    tz_tensor *strict = lower ? tz_tril(a, -1) : tz_triu(a, 1);
    return tz_select(on_diagonal(a), tz_real(a), tz_add(strict, adjoint(strict)));
}

tz_tensor *block_of(tz_tensor *a, int64_t first_row, int64_t end_row, int64_t first_column,
                    int64_t end_column) {
    int rank = rank_of(a);
    return a->error
               ? a
               : slice_axis(slice_axis(a, rank - 2, first_row, end_row), rank - 1, first_column, end_column);
}

tz_tensor *padded_to(tz_tensor *a, int64_t rows, int64_t columns) {
    if (a->error)
        return a;
    tz_dims high =
        dims_join(dims_filled(rank_of(a) - 2, 0), TZ_DIMS(rows - rows_in(a), columns - columns_in(a)));
    return tz_pad(a, tz_scalar(0), TZ_NO_DIMS, high, TZ_NO_DIMS);
}

tz_tensor *shifted_along(tz_tensor *x, int axis, int64_t places) {
    if (x->error)
        return x;
    tz_dims low = dims_filled(rank_of(x), 0);
    tz_dims high = low;
    low.at[rank_of(x) + axis] = places;
    high.at[rank_of(x) + axis] = -places;
    return tz_pad(x, tz_scalar(0), low, high, TZ_NO_DIMS);
}

tz_tensor *solve_with(tz_tensor *a, tz_tensor *b, solve_attributes how) {
    return primitive(&(operation){TZ_OP_TRIANGULAR_SOLVE, .solve = &how}, TENSORS(a, b));
}

/* In the square corner, L^-1 dA U^-1 = L^-1 dL + dU U^-1, which is a strictly lower triangle plus an upper
 * one. What lies below the corner is more of L, and what lies beside it more of U. */
tz_tensor *tangent_of_factors(tz_tensor *factors, tz_tensor *tangent) {
    static const solve_attributes by_lower = {.left_side = true, .lower = true, .unit_diagonal = true};
    static const solve_attributes by_upper = {.left_side = false};
    int64_t m = rows_in(factors);
    int64_t n = columns_in(factors);
    int64_t k = min64(m, n);
    tz_tensor *square = block_of(factors, 0, k, 0, k);
    tz_tensor *sum =
        solve_with(square, solve_with(square, block_of(tangent, 0, k, 0, k), by_lower), by_upper);
    tz_tensor *lower = tz_select(on_diagonal(square), tz_scalar(1), tz_tril(square, -1));
    tz_tensor *of_lower = tz_matmul(lower, tz_tril(sum, -1));
    tz_tensor *of_upper = tz_matmul(tz_triu(sum, 0), tz_triu(square, 0));
    tz_tensor *both = tz_add(of_lower, of_upper);
    if (m > k) {
        tz_tensor *rest =
            tz_sub(block_of(tangent, k, m, 0, k), tz_matmul(block_of(factors, k, m, 0, k), of_upper));
        return tz_concatenate(TENSORS(both, solve_with(square, rest, by_upper)), -2);
    }
    if (n > k) {
        tz_tensor *rest =
            tz_sub(block_of(tangent, 0, k, k, n), tz_matmul(of_lower, block_of(factors, 0, k, k, n)));
        return tz_concatenate(TENSORS(both, solve_with(square, rest, by_lower)), -1);
    }
    return both;
}
