/* The public factorisations. Those that call LAPACK do so just as JAX's exported programs do, so that one
 * derivative rule serves both. */
#include "ops/matrix.h"
#include "txpr/lapack.h"

#include <math.h>

tz_tensor *tz_cholesky(tz_tensor *a) {
    matrix_shape shape;
    tz_tensor *failure = check_square("cholesky", &a, &shape);
    return failure ? failure : PRIMITIVE(TZ_OP_CHOLESKY, hermitian_part(a, &shape));
}

tz_lu_result tz_lu(tz_tensor *a) {
    matrix_shape shape;
    tz_tensor *lu[2];
    tz_tensor *failure = check_matrices("lu", &a, &shape);
    failure = failure ? failure : primitive_results(&(operation){.kind = TZ_OP_LU}, &a, 1, lu, 2);
    if (failure)
        return (tz_lu_result){failure, failure, failure};
    int64_t inner = min64(shape.rows, shape.columns);
    tz_tensor *below = tz_tril(corner(lu[0], &shape, shape.rows, inner), -1);
    return (tz_lu_result){permutation_of_pivots(lu[1], shape.rows),
                          tz_add(below, tz_eye(a->type.dtype, shape.rows, inner)),
                          tz_triu(corner(lu[0], &shape, inner, shape.columns), 0)};
}

typedef struct lapack_results {
    tz_tensor *at[MOST_LAPACK_RESULTS];
} lapack_results;

static lapack_results lapack(lapack_routine routine, tz_dims modes, tz_tensor *const *operands, int count) {
    lapack_results results;
    primitive_results(&(operation){TZ_OP_LAPACK, .lapack = &(lapack_attributes){routine, modes}}, operands,
                      count, results.at, form_count(lapack_signatures[routine].results));
    return results;
}

/* `x`, with NaN for each matrix of the batch that a routine failed on. */
static tz_tensor *unless_failed(const char *op, tz_tensor *status, tz_tensor *x) {
    tz_tensor *is_sound =
        broadcast_along(tz_equal(status, tz_integer(0)), x->type.shape, dims_range(0, rank_of(status)));
    tz_tensor *nothing = splat(&x->type, (scalar){.real = NAN, .imaginary = NAN});
    return blamed_on(op, tz_select(is_sound, x, nothing));
}

/* The vectors of an empty matrix can be any orthonormal ones. */
static tz_tensor *identities(const char *op, const tz_tensor *a, const matrix_shape *shape, int64_t rows,
                             int64_t columns) {
    return blamed_on(op, broadcast_to(tz_eye(a->type.dtype, rows, columns), batch_of(shape, rows, columns)));
}

/* geqrf leaves R above the diagonal and reflectors below it, which orgqr multiplies out in a matrix of Q's
 * shape. */
tz_qr_result tz_qr(tz_tensor *a, bool full_matrices) {
    matrix_shape shape;
    tz_tensor *failure = check_matrices("qr", &a, &shape);
    if (failure)
        return (tz_qr_result){failure, failure};
    int64_t inner = full_matrices ? shape.rows : min64(shape.rows, shape.columns);
    if (shape.rows == 0 || shape.columns == 0)
        return (tz_qr_result){identities("qr", a, &shape, shape.rows, inner),
                              identities("qr", a, &shape, inner, shape.columns)};
    lapack_results packed = lapack(LAPACK_GEQRF, TZ_NO_DIMS, &a, 1);
    tz_dims widening = dims_join(dims_filled(shape.batch.count + 1, 0), TZ_DIMS(inner - shape.columns));
    tz_tensor *reflectors = inner > shape.columns
                                ? tz_pad(packed.at[0], tz_integer(0), TZ_NO_DIMS, widening, TZ_NO_DIMS)
                                : corner(packed.at[0], &shape, shape.rows, inner);
    return (tz_qr_result){
        blamed_on("qr", lapack(LAPACK_ORGQR, TZ_NO_DIMS, TENSORS(reflectors, packed.at[1])).at[0]),
        tz_triu(corner(packed.at[0], &shape, inner, shape.columns), 0)};
}

/* The mode is gesdd's: 'A' for all the vectors, 'S' for those that have values, 'N' for none. */
static tz_svd_result svd(const char *op, tz_tensor *a, char mode) {
    enum { S = 1, U, VH, STATUS };
    matrix_shape shape;
    tz_tensor *failure = check_matrices(op, &a, &shape);
    if (failure)
        return (tz_svd_result){failure, failure, failure};
    bool is_full = mode == 'A';
    if (shape.rows == 0 || shape.columns == 0)
        return (tz_svd_result){identities(op, a, &shape, shape.rows, is_full ? shape.rows : 0),
                               tz_zeros(dtype_part(a->type.dtype), dims_join(shape.batch, TZ_DIMS(0))),
                               identities(op, a, &shape, is_full ? shape.columns : 0, shape.columns)};
    lapack_results found = lapack(LAPACK_GESDD, TZ_DIMS(mode, is_full), &a, 1);
    return (tz_svd_result){unless_failed(op, found.at[STATUS], found.at[U]),
                           unless_failed(op, found.at[STATUS], found.at[S]),
                           unless_failed(op, found.at[STATUS], found.at[VH])};
}

tz_svd_result tz_svd(tz_tensor *a, bool full_matrices) {
    return svd("svd", a, full_matrices ? 'A' : 'S');
}

tz_tensor *tz_singular_values(tz_tensor *a) {
    return svd("singular_values", a, 'N').s;
}

tz_eigh_result tz_eigh(tz_tensor *a) {
    enum { VECTORS, VALUES, STATUS };
    matrix_shape shape;
    tz_tensor *failure = check_square("eigh", &a, &shape);
    if (failure)
        return (tz_eigh_result){failure, failure};
    lapack_results found = lapack(LAPACK_SYEVD, TZ_DIMS('V', 'L'), TENSORS(hermitian_part(a, &shape)));
    return (tz_eigh_result){unless_failed("eigh", found.at[STATUS], found.at[VALUES]),
                            unless_failed("eigh", found.at[STATUS], found.at[VECTORS])};
}
