/* The public solvers of linear systems. */
#include "ops/matrix.h"
#include "txpr/infer.h"

typedef struct linear_system {
    const char *op;
    tz_tensor *a;
    tz_tensor *b;
    const tz_triangular_options *triangular; /* NULL if `a` is a full matrix */
} linear_system;

/* `a` is broadcast to the batch of `b`. */
static tz_tensor *substitute(tz_tensor *a, tz_tensor *b, const matrix_shape *shape, solve_attributes how) {
    int64_t size = how.left_side ? shape->rows : shape->columns;
    return primitive(&(operation){TZ_OP_TRIANGULAR_SOLVE, .solve = &how},
                     TENSORS(broadcast_to(a, batch_of(shape, size, size)), b));
}

static tz_tensor *solve_triangular(tz_tensor *a, tz_tensor *b, const matrix_shape *shape,
                                   const tz_triangular_options *options) {
    bool conjugates = options->conjugate && dtype_is(a->type.dtype, COMPLEXES);
    solve_attributes how = {!options->right_side, options->lower, options->unit_diagonal, NOT_TRANSPOSED};
    if (options->transpose)
        how.transposition = conjugates ? ADJOINT : TRANSPOSED;
    return substitute(conjugates && !options->transpose ? tz_conj(a) : a, b, shape, how);
}

/* Each matrix is factored once, however far it is then broadcast. */
static tz_tensor *solve_full(tz_tensor *a, tz_tensor *b, const matrix_shape *shape) {
    tz_tensor *lu[2];
    primitive_results(&(operation){.kind = TZ_OP_LU}, &a, 1, lu, 2);
    tz_tensor *order = permutation_of_pivots(lu[1], shape->rows);
    b = rows_in_order(b, broadcast_to(order, dims_join(shape->batch, TZ_DIMS(shape->rows))));
    b = substitute(lu[0], b, shape,
                   (solve_attributes){.left_side = true, .lower = true, .unit_diagonal = true});
    return substitute(lu[0], b, shape, (solve_attributes){.left_side = true});
}

/* The shape of the unknowns, in which a vector is one column, or one row if `a` is on its right. */
static matrix_shape unknowns_shape(const linear_system *system, const matrix_shape *square) {
    bool is_left = !system->triangular || !system->triangular->right_side;
    tz_dims given = system->b->type.shape;
    if (given.count == 1)
        given = is_left ? TZ_DIMS(given.at[0], 1) : TZ_DIMS(1, given.at[0]);
    REQUIRE(given.count > 0 && given.at[given.count - (is_left ? 2 : 1)] == square->rows,
            "%s: with shape %s on the %s, shape %s should have %lld %s", system->op,
            DIMS_TEXT(system->a->type.shape), is_left ? "left" : "right", DIMS_TEXT(system->b->type.shape),
            (long long)square->rows, is_left ? "rows" : "columns");
    given.count -= 2;
    return (matrix_shape){infer_broadcast_shape(system->op, &square->batch, &given), given.at[given.count],
                          given.at[given.count + 1]};
}

static tz_tensor *solve_system(arena *work, const void *data) {
    (void)work;
    const linear_system *system = data;
    tz_dtype dtype = routine_dtype(common_dtype(TENSORS(system->a, system->b)));
    tz_tensor *a = convert_to(system->a, dtype);
    tz_tensor *b = convert_to(system->b, dtype);
    matrix_shape square;
    tz_tensor *failure = check_square(system->op, &a, &square);
    if (failure)
        return failure;
    matrix_shape shape = unknowns_shape(system, &square);
    tz_dims whole = batch_of(&shape, shape.rows, shape.columns);
    bool is_vector = rank_of(system->b) == 1;
    tz_dims result = is_vector ? dims_join(shape.batch, TZ_DIMS(square.rows)) : whole;
    if (dims_has(&whole, 0))
        return tz_zeros(dtype, result);
    b = broadcast_to(is_vector ? reshape_to(b, TZ_DIMS(shape.rows, shape.columns)) : b, whole);
    return reshape_to(system->triangular ? solve_triangular(a, b, &shape, system->triangular)
                                         : solve_full(a, b, &shape),
                      result);
}

static tz_tensor *solve(const char *op, tz_tensor *a, tz_tensor *b, const tz_triangular_options *triangular) {
    tz_tensor *failure = check_operands(op, TENSORS(a, b));
    return failure ? failure
                   : blamed_on(op, tensor_attempt(solve_system, &(linear_system){op, a, b, triangular}));
}

tz_tensor *tz_solve(tz_tensor *a, tz_tensor *b) {
    return solve("solve", a, b, NULL);
}

tz_tensor *tz_triangular_solve(tz_tensor *a, tz_tensor *b, const tz_triangular_options *options) {
    tz_triangular_options read;
    tz_tensor *failure = check_options("triangular_solve", &read, sizeof read, options);
    return failure ? failure : solve("triangular_solve", a, b, &read);
}
