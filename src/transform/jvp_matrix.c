/* The derivatives of Cholesky, LU and triangular solves. Each sees only the triangle that its op reads. */
#include "transform/matrices.h"

/* L^-1 dA L^-H is the sum of L^-1 dL, which is a lower triangle, and its adjoint. */
void jvp_cholesky(const jvp_site *site) {
    tz_tensor *factor = site->results[0].primal;
    tz_tensor *sum = solve_with(factor, hermitian_from(site->operands[0].tangent, true),
                                (solve_attributes){.left_side = true, .lower = true});
    sum = solve_with(factor, sum, (solve_attributes){.lower = true, .transposition = ADJOINT});
    site->results[0].tangent =
        tz_matmul(factor, tz_select(on_diagonal(sum), tz_mul(sum, tz_scalar(0.5)), tz_tril(sum, -1)));
}

void jvp_lu(const jvp_site *site) {
    tz_tensor *factors = site->results[0].primal;
    tz_tensor *order = permutation_of_pivots(site->results[1].primal, rows_in(factors));
    site->results[0].tangent = tangent_of_factors(factors, rows_in_order(site->operands[0].tangent, order));
}

/* dA, as the solve sees A. */
static tz_tensor *as_solved_with(const solve_attributes *how, tz_tensor *tangent) {
    int64_t gap = how->unit_diagonal != 0;
    tz_tensor *triangle = how->lower ? tz_tril(tangent, -gap) : tz_triu(tangent, gap);
    return how->transposition == NOT_TRANSPOSED ? triangle
           : how->transposition == TRANSPOSED   ? mirror(triangle)
                                                : adjoint(triangle);
}

/* A dX = dB - dA X */
void jvp_triangular_solve(const jvp_site *site) {
    const solve_attributes *how = site->op->solve;
    dual a = site->operands[0];
    tz_tensor *x = site->results[0].primal;
    tz_tensor *right = site->operands[1].tangent;
    if (a.tangent) {
        tz_tensor *moved = as_solved_with(how, a.tangent);
        right = add_tangents(right, tz_neg(how->left_side ? tz_matmul(moved, x) : tz_matmul(x, moved)));
    }
    site->results[0].tangent = solve_with(a.primal, right, *how);
}
