/* Forward-mode differentiation: a program is replayed into the graph, with a tangent beside each value. */
#ifndef TRANSFORM_JVP_H
#define TRANSFORM_JVP_H

#include "graph/loop.h"
#include "ops/operands.h"
#include "transform/flow.h"

/* A NULL tangent is zero, and costs nothing. */
typedef struct dual {
    tz_tensor *primal;
    tz_tensor *tangent;
} dual;

/* What the tangents are for. Only the rules that have a pullback tell these apart. */
typedef enum jvp_purpose { TO_EVALUATE, TO_TRANSPOSE } jvp_purpose;

/* Gives the outputs, with tangents for those that `is_wanted` marks, or for all if it is NULL. What leads to
 * none of them needs no rule. Loops are best differentiated after optimize_for_transform. */
dual *jvp_program(arena *work, const txpr *source, const dual *inputs, const bool *is_wanted,
                  jvp_purpose purpose);
/* A region of scalars, run on tensors of one shape. */
void jvp_scalars(arena *work, const txpr *region, const tz_dims *shape, const dual *inputs,
                 dual *out_results);

/* One op. At least one of its operands has a tangent, and one of its results needs one. */
typedef struct jvp_site {
    arena *work;
    const operation *op;
    const dual *operands;
    int count;
    dual *results; /* a rule finds the primals here, and fills in the tangents */
    int result_count;
    const bool *is_wanted; /* for each result */
    jvp_purpose purpose;

    /* Where it stands, unless it comes from jvp_apply. */
    const txpr *source;
    const instruction *step;
    const dual *values;
    const flow *regions;
} jvp_site;

/* A tangent may pass only through ops that transpose.h knows. */
typedef void jvp_rule(const jvp_site *site);

jvp_rule jvp_elementwise, jvp_reduce, jvp_reduce_window, jvp_cumulative, jvp_sort, jvp_top_k, jvp_scatter,
    jvp_cholesky, jvp_lu, jvp_triangular_solve, jvp_lapack, jvp_while, jvp_case, jvp_checkpoint,
    jvp_custom_derivative, jvp_kernel, jvp_linear, jvp_piecewise;

/* The rule for the last op of an idiom whose derivative is better taken whole, or NULL. */
jvp_rule *jvp_idiom(const txpr *source, const instruction *step);
/* The x of a select that may end a piecewise formula in x, or ABSENT. */
int piecewise_argument(const txpr *source, const instruction *select);

/* An op with one result and no program for a region, on dual numbers. */
dual jvp_apply(arena *work, const operation *op, const dual *operands, int count);

tz_tensor *tangent_or_zeros(dual x);
/* Either may be NULL. */
tz_tensor *add_tangents(tz_tensor *a, tz_tensor *b);
/* For a divisor whose zeros do not count. */
tz_tensor *one_for_zero(tz_tensor *x);

/* A user's tangent or cotangent for `primal`, which must fit it. NULL, and any for an integer, gives zeros.
 */
tz_tensor *derivative_for(const char *op, const char *what, const tz_tensor *primal, tz_tensor *given);

tensor_array primals_of(arena *owner, const dual *values, int count);
tensor_array tangents_of(arena *owner, const dual *values, int count);
/* `tangents` may be NULL. */
dual *duals_of(arena *owner, tz_tensor *const *primals, tz_tensor *const *tangents, int count);
/* Which places of a sparse list are filled. */
bool *tensors_present(arena *owner, tensor_array sparse);
/* Patterns for tensors_pack: the operands that have tangents, and the results that need them. */
tensor_array varying_operands(const jvp_site *site);
tensor_array wanted_results(const jvp_site *site);

/* Each element's row-major position in the shape, in a dtype that can also hold their number. */
tz_tensor *flat_positions(tz_dims shape);

#endif
