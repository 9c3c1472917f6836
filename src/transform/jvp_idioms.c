/* JAX writes some functions as several ops, and export erases their custom derivatives. These rules take such
 * an idiom whole, at its last op. The tangents inside it are then dead, unless something else uses them. */
#include "transform/jvp.h"

/* Taken op by op, the kinks of the maximum and of |a - b| would not cancel at a tie, as in softplus(0). */
static void jvp_logaddexp(const jvp_site *site) {
    const instruction *maximum = match_logaddexp(site->source, site->step->result);
    dual a = site->values[maximum->operands[0]];
    dual b = site->values[maximum->operands[1]];
    site->results[0].tangent =
        add_tangents(a.tangent ? tz_mul(a.tangent, tz_sigmoid(tz_sub(a.primal, b.primal))) : NULL,
                     b.tangent ? tz_mul(b.tangent, tz_sigmoid(tz_sub(b.primal, a.primal))) : NULL);
}

static bool is_one(const txpr *source, int value) {
    scalar element;
    return dtype_is(txpr_type(source, value)->dtype, REALS) && txpr_is_splat(source, value, &element) &&
           element.real == 1;
}

/* The u in 1 / (1 + exp(u)), or ABSENT. */
static int logistic_exponent(const txpr *source, const instruction *quotient) {
    const instruction *sum = txpr_match(source, quotient->operands[1], TZ_OP_ADD);
    for (int i = 0; sum && is_one(source, quotient->operands[0]) && i < 2; i++)
        if (is_one(source, sum->operands[i]))
            return txpr_operand_of(source, sum->operands[!i], TZ_OP_EXP, 0);
    return ABSENT;
}

/* Taken op by op, it would be infinity times zero once the exponential overflows. */
static void jvp_logistic(const jvp_site *site) {
    tz_tensor *y = site->results[0].primal;
    site->results[0].tangent = tz_mul(site->values[logistic_exponent(site->source, site->step)].tangent,
                                      tz_mul(y, tz_sub(y, tz_scalar(1))));
}

/* Whether `value` is a broadcast along exactly these axes. */
static bool repeats_along(const txpr *source, int value, const tz_dims *axes) {
    const instruction *spread = txpr_match(source, value, TZ_OP_BROADCAST);
    tz_dims others = dims_others(txpr_type(source, value)->shape.count, *axes);
    return spread && dims_equal(&spread->op.broadcast->axes, &others);
}

static int behind_reshape(const txpr *source, int value) {
    int operand = txpr_operand_of(source, value, TZ_OP_RESHAPE, 0);
    return operand == ABSENT ? value : operand;
}

/* The real sum from zero that `value` spreads back over the sum's axes, as it is or as its logarithm. */
static const instruction *spread_sum(const txpr *source, int value, bool is_log) {
    int spread = txpr_operand_of(source, value, TZ_OP_BROADCAST, 0);
    int total =
        is_log ? behind_reshape(source, txpr_operand_of(source, behind_reshape(source, spread), TZ_OP_LOG, 0))
               : spread;
    const instruction *sum = total == ABSENT ? NULL : txpr_match(source, total, TZ_OP_REDUCE);
    scalar initial;
    return sum && combiner_kind(sum->op.regions[0]) == TZ_OP_ADD &&
                   dtype_is(txpr_type(source, total)->dtype, REALS) &&
                   txpr_is_splat(source, sum->operands[1], &initial) && initial.real == 0 &&
                   type_equal(txpr_type(source, total), txpr_type(source, spread)) &&
                   repeats_along(source, value, sum->op.axes)
               ? sum
               : NULL;
}

typedef struct softmax {
    int logits;
    const tz_dims *axes; /* NULL if it is no softmax */
} softmax;

/* exp(s) / sum(exp(s)) or s - log(sum(exp(s))). Neither changes with a shift along the sum's axes, so the
 * maximum that was taken from s is left out. */
static softmax match_softmax(const txpr *source, const instruction *step) {
    bool is_log = step->op.kind == TZ_OP_SUB;
    const instruction *sum = spread_sum(source, step->operands[1], is_log);
    int shifted = sum ? txpr_operand_of(source, sum->operands[0], TZ_OP_EXP, 0) : ABSENT;
    if (shifted == ABSENT || step->operands[0] != (is_log ? shifted : sum->operands[0]))
        return (softmax){0};
    const instruction *shift = txpr_match(source, shifted, TZ_OP_SUB);
    bool is_shift = shift && repeats_along(source, shift->operands[1], sum->op.axes);
    return (softmax){is_shift ? shift->operands[0] : shifted, sum->op.axes};
}

/* With p the softmax, the logarithm's tangent is t - sum(p t), and p's own is p times that. */
static void jvp_softmax(const jvp_site *site) {
    softmax found = match_softmax(site->source, site->step);
    ENSURE(found.axes);
    tz_tensor *t = site->values[found.logits].tangent;
    tz_tensor *y = site->results[0].primal;
    if (!t)
        return;
    bool is_log = site->op->kind == TZ_OP_SUB;
    tz_tensor *mean = reduce_axes(TZ_OP_ADD, tz_mul(t, is_log ? tz_exp(y) : y), *found.axes);
    tz_tensor *centred =
        tz_sub(t, broadcast_along(mean, y->type.shape, dims_others(rank_of(y), *found.axes)));
    site->results[0].tangent = is_log ? centred : tz_mul(centred, y);
}

jvp_rule *jvp_idiom(const txpr *source, const instruction *step) {
    tz_op_kind kind = step->op.kind;
    if (kind == TZ_OP_ADD && match_logaddexp(source, step->result))
        return jvp_logaddexp;
    if (kind == TZ_OP_DIV && logistic_exponent(source, step) != ABSENT)
        return jvp_logistic;
    if ((kind == TZ_OP_DIV || kind == TZ_OP_SUB) && match_softmax(source, step).axes)
        return jvp_softmax;
    if (kind == TZ_OP_SELECT && piecewise_argument(source, step) != ABSENT)
        return jvp_piecewise;
    return NULL;
}
