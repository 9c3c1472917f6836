/* The derivatives of LAPACK's routines, where JAX has one: QR, eigh, SVD, eigenvalues and tridiagonal solves.
 * Vectors that are only fixed up to a phase get the tangent that JAX gives them. */
#include "transform/matrices.h"
#include "txpr/lapack.h"

static _Noreturn void refuse(const jvp_site *site, const char *what) {
    fail(TZ_UNSUPPORTED, "%s: %s no derivative",
         lapack_name((lapack_routine)site->op->lapack->routine, site->operands[0].primal->type.dtype).chars,
         what);
}

/* The site's routine again, on the same matrix. */
static tensor_array with_modes(const jvp_site *site, tz_dims modes) {
    lapack_attributes call = {site->op->lapack->routine, modes};
    return primitive_all(site->work, &(operation){TZ_OP_LAPACK, .lapack = &call}, &site->operands[0].primal,
                         1);
}

static tz_tensor *as_row(tz_tensor *vector) {
    return tz_expand_dims(vector, -2);
}

/* 1 / x off the diagonal, and 0 on it. */
static tz_tensor *reciprocal_off_diagonal(tz_tensor *x) {
    return tz_select(on_diagonal(x), tz_scalar(0),
                     tz_div(tz_scalar(1), tz_select(on_diagonal(x), tz_scalar(1), x)));
}

static void jvp_eigh(const jvp_site *site) {
    int64_t triangle = site->op->lapack->modes.at[1];
    if (site->is_wanted[0] && site->op->lapack->modes.at[0] != 'V')
        refuse(site, "its workspace has");
    tensor_array found = with_modes(site, TZ_DIMS('V', triangle));
    tz_tensor *vectors = found.at[0];
    tz_tensor *values = as_row(found.at[1]);
    tz_tensor *rotated = tz_matmul(
        adjoint(vectors), tz_matmul(hermitian_from(site->operands[0].tangent, triangle == 'L'), vectors));
    site->results[0].tangent =
        tz_matmul(vectors, tz_mul(rotated, reciprocal_off_diagonal(tz_sub(values, mirror(values)))));
    site->results[1].tangent = tz_real(diagonal_of(rotated));
}

/* The tangent of U. `moved` is dA V, and `rotated` U^H dA V. The adjoint of A gives that of V in the same
 * way. */
static tz_tensor *tangent_of_singular_vectors(tz_tensor *u, tz_tensor *values, tz_tensor *moved,
                                              tz_tensor *rotated, tz_tensor *phases) {
    tz_tensor *gaps = tz_mul(tz_add(values, mirror(values)), tz_sub(values, mirror(values)));
    tz_tensor *scaled = tz_mul(rotated, values);
    tz_tensor *within = tz_mul(tz_add(scaled, adjoint(scaled)), reciprocal_off_diagonal(gaps));
    tz_tensor *outside =
        rows_in(u) > columns_in(u) ? tz_div(tz_sub(moved, tz_matmul(u, rotated)), values) : NULL;
    return add_tangents(tz_matmul(u, add_tangents(within, phases)), outside);
}

static void jvp_svd(const jvp_site *site) {
    tz_tensor *tangent = site->operands[0].tangent;
    const tz_dims *modes = &site->op->lapack->modes;
    bool is_thin = modes->at[0] == 'S' || (modes->at[0] == 'A' && rows_in(tangent) == columns_in(tangent));
    if (site->is_wanted[0] || (!is_thin && (site->is_wanted[2] || site->is_wanted[3])))
        refuse(site, "the full singular vectors of a matrix that is not square have");
    tensor_array found = with_modes(site, is_thin ? *modes : TZ_DIMS('S', false));
    tz_tensor *values = as_row(found.at[1]);
    tz_tensor *u = found.at[2];
    tz_tensor *v = adjoint(found.at[3]);
    tz_tensor *moved = tz_matmul(tangent, v);
    tz_tensor *rotated = tz_matmul(adjoint(u), moved);
    site->results[1].tangent = tz_real(diagonal_of(rotated));
    if (!is_thin)
        return;
    tz_tensor *phases = tz_select(on_diagonal(rotated), tz_sub(rotated, adjoint(rotated)), tz_scalar(0));
    phases = dtype_is(u->type.dtype, COMPLEXES) ? tz_div(phases, tz_mul(one_for_zero(values), tz_scalar(2)))
                                                : NULL;
    site->results[2].tangent = tangent_of_singular_vectors(u, values, moved, rotated, phases);
    site->results[3].tangent = adjoint(
        tangent_of_singular_vectors(v, values, tz_matmul(adjoint(tangent), u), adjoint(rotated), NULL));
}

/* For each value, l^H dA r / l^H r with its left and right vectors. */
static void jvp_eigenvalues(const jvp_site *site) {
    int vectors = site->result_count - 3;
    if (site->is_wanted[vectors] || site->is_wanted[vectors + 1])
        refuse(site, "the eigenvectors of a general matrix have");
    tensor_array found = with_modes(site, TZ_DIMS('V', 'V'));
    tz_tensor *left = conjugate(found.at[vectors]);
    tz_tensor *right = found.at[vectors + 1];
    tz_tensor *tangent =
        tz_div(tz_sum(tz_mul(left, tz_matmul(site->operands[0].tangent, right)), TZ_DIMS(-2), false),
               tz_sum(tz_mul(left, right), TZ_DIMS(-2), false));
    site->results[0].tangent = vectors == 1 ? tangent : tz_real(tangent);
    site->results[1].tangent = vectors == 1 ? NULL : tz_imag(tangent);
}

/* A dX = dB - dA X, where row i of A is the three bands' elements i. */
static void jvp_tridiagonal(const jvp_site *site) {
    tensor_array operands = primals_of(site->work, site->operands, site->count);
    operands.at[3] = site->operands[3].tangent;
    for (int band = 0; band < 3; band++) {
        tz_tensor *tangent = site->operands[band].tangent;
        if (site->is_wanted[band])
            refuse(site, "its workspace has");
        if (tangent)
            operands.at[3] =
                add_tangents(operands.at[3], tz_mul(tz_expand_dims(tz_neg(tangent), -1),
                                                    shifted_along(site->results[3].primal, -2, 1 - band)));
    }
    site->results[3].tangent = primitive_all(site->work, site->op, operands.at, operands.count).at[3];
}

/* The results of geqrf or geqp3, with the thin Q that they stand for. */
typedef struct factorization {
    tz_tensor *packed;
    tz_tensor *scales;
    dual q;
    tz_tensor *tangent_of_r;
} factorization;

/* Q^H dA R^-1 is the sum of Q^H dQ, which is skew, and an upper triangle with a real diagonal. */
static factorization differentiate_qr(arena *work, tz_tensor *tangent, const dual *results,
                                      int result_count) {
    factorization found = {results[0].primal, .scales = results[result_count - 1].primal};
    int64_t m = rows_in(tangent);
    int64_t k = min64(m, columns_in(tangent));
    if (result_count == 3)
        tangent = mirror(rows_in_order(mirror(tangent), tz_sub(results[1].primal, tz_integer(1))));
    operation expand = {TZ_OP_LAPACK, .lapack = &(lapack_attributes){LAPACK_ORGQR, {0}}};
    tz_tensor *q =
        primitive_all(work, &expand, TENSORS(block_of(found.packed, 0, m, 0, k), found.scales)).at[0];
    tz_tensor *r = tz_triu(block_of(found.packed, 0, k, 0, columns_in(tangent)), 0);
    tz_tensor *moved =
        solve_with(block_of(r, 0, k, 0, k), block_of(tangent, 0, m, 0, k), (solve_attributes){0});
    tz_tensor *sum = tz_matmul(adjoint(q), moved);
    tz_tensor *lower = tz_select(on_diagonal(sum), tz_mul(sum, tz_scalar(0.5)), tz_tril(sum, -1));
    tz_tensor *skew = tz_sub(lower, adjoint(lower));
    found.q = (dual){q, tz_add(moved, tz_matmul(q, tz_sub(skew, sum)))};
    found.tangent_of_r = tz_sub(tz_matmul(adjoint(q), tangent), tz_matmul(skew, r));
    return found;
}

/* The reflectors are L in I - Q = L U, and their scales the diagonal of U (Ballard et al., 2014). */
static void jvp_reflectors(const jvp_site *site) {
    factorization qr =
        differentiate_qr(site->work, site->operands[0].tangent, site->results, site->result_count);
    int64_t m = rows_in(qr.packed);
    int64_t n = columns_in(qr.packed);
    int64_t k = min64(m, n);
    tz_tensor *lower = block_of(qr.packed, 0, m, 0, k);
    tz_tensor *product = block_of(tz_sub(on_diagonal(lower), qr.q.primal), 0, k, 0, k);
    tz_tensor *upper =
        solve_with(block_of(lower, 0, k, 0, k), product,
                   (solve_attributes){.left_side = true, .lower = true, .unit_diagonal = true});
    upper = tz_select(on_diagonal(upper), as_row(one_for_zero(qr.scales)), tz_triu(upper, 1));
    tz_tensor *factors = tz_add(tz_tril(lower, -1), padded_to(upper, m, k));
    tz_tensor *tangent = tangent_of_factors(factors, tz_neg(qr.q.tangent));
    site->results[0].tangent =
        tz_add(padded_to(tz_tril(tangent, -1), m, n), padded_to(tz_triu(qr.tangent_of_r, 0), m, n));
    site->results[site->result_count - 1].tangent = diagonal_of(block_of(tangent, 0, k, 0, k));
}

/* The geqrf or geqp3 whose thin Q this orgqr forms, or NULL. */
static const instruction *factorization_behind(const jvp_site *site) {
    const txpr *source = site->source;
    const instruction *step = txpr_match(source, site->step->operands[1], TZ_OP_LAPACK);
    const instruction *slice = txpr_match(source, site->step->operands[0], TZ_OP_SLICE);
    bool is_corner = slice && dims_all(&slice->op.slice->starts, 0) && dims_all(&slice->op.slice->steps, 1);
    int packed = is_corner ? slice->operands[0] : site->step->operands[0];
    if (!step || packed != step->result ||
        (step->op.lapack->routine != LAPACK_GEQRF && step->op.lapack->routine != LAPACK_GEQP3))
        return NULL;
    const tz_tensor *whole = site->values[packed].primal;
    const tz_tensor *q = site->results[0].primal;
    return rows_in(q) == rows_in(whole) && columns_in(q) == min64(rows_in(whole), columns_in(whole)) ? step
                                                                                                     : NULL;
}

/* Taken from the matrix, because the reflectors jump where a column is already reduced, though Q does not. */
static void jvp_q(const jvp_site *site) {
    const instruction *step = factorization_behind(site);
    if (!step)
        refuse(site, "other than for the thin Q of a QR factorisation, it has");
    site->results[0].tangent = differentiate_qr(site->work, site->values[step->operands[0]].tangent,
                                                site->values + step->result, step->result_count)
                                   .q.tangent;
}

void jvp_lapack(const jvp_site *site) {
    static jvp_rule *const rules[LAPACK_ROUTINES] = {
        [LAPACK_GEQRF] = jvp_reflectors,
        [LAPACK_GEQP3] = jvp_reflectors,
        [LAPACK_ORGQR] = jvp_q,
        [LAPACK_SYEVD] = jvp_eigh,
        [LAPACK_GESDD] = jvp_svd,
        [LAPACK_GESVD] = jvp_svd,
        [LAPACK_REAL_GEEV] = jvp_eigenvalues,
        [LAPACK_COMPLEX_GEEV] = jvp_eigenvalues,
        [LAPACK_GTSV] = jvp_tridiagonal,
    };
    jvp_rule *rule = rules[site->op->lapack->routine];
    if (!rule)
        refuse(site, "it has");
    rule(site);
}
