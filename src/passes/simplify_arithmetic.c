/* Identities of elementwise ops. */
#include "passes/rewrite.h"

#include <math.h>

/* The operand of `value` if it is made by an op of this kind; otherwise ABSENT. */
static int inside(const rewriter *sweep, int value, tz_op_kind kind) {
    const instruction *producer = txpr_match(sweep->program, value, kind);
    return producer ? producer->operands[0] : ABSENT;
}

static bool has_exact_reciprocal(tz_dtype dtype, double value) {
    int exponent;
    return fabs(frexp(value, &exponent)) == 0.5 && scalar_of(dtype, 1 / value).real * value == 1;
}

/* x op constant. Complex numbers are left alone, because infinity times one is not the same infinity. */
static int simplify_with_constant(rewriter *sweep, tz_op_kind kind, int x, scalar constant) {
    const tensor_type *type = txpr_type(sweep->program, x);
    tz_dtype dtype = type->dtype;
    scalar identity;
    if (dtype_is(dtype, COMPLEXES))
        return ABSENT;
    if (combiner_identity(kind, dtype, &identity) && constant.bits == identity.bits)
        return x;
    switch (kind) {
    case TZ_OP_SUB:
    case TZ_OP_SHIFT_LEFT:
    case TZ_OP_SHIFT_RIGHT_ARITHMETIC:
    case TZ_OP_SHIFT_RIGHT_LOGICAL:
        return constant.bits == 0 ? x : ABSENT;
    case TZ_OP_MUL:
    case TZ_OP_AND:
        return constant.bits == 0 && !dtype_is(dtype, REALS) ? emit_splat(sweep, type, constant) : ABSENT;
    case TZ_OP_DIV:
        if (dtype_is(dtype, REALS) && has_exact_reciprocal(dtype, constant.real))
            return emit_binary(sweep, TZ_OP_MUL, x,
                               emit_splat(sweep, type, scalar_of(dtype, 1 / constant.real)));
        return constant.bits == scalar_of(dtype, 1).bits ? x : ABSENT;
    case TZ_OP_POW:
        if (constant.bits == scalar_of(dtype, 2).bits)
            return emit_binary(sweep, TZ_OP_MUL, x, x);
        return constant.bits == scalar_of(dtype, 1).bits ? x : ABSENT;
    default:
        return ABSENT;
    }
}

static int simplify_binary(rewriter *sweep, tz_op_kind kind, int a, int b) {
    scalar constant;
    int simpler = txpr_is_splat(sweep->program, b, &constant)
                      ? simplify_with_constant(sweep, kind, a, constant)
                      : ABSENT;
    int negated = inside(sweep, b, TZ_OP_NEG);
    if (simpler == ABSENT && negated != ABSENT && (kind == TZ_OP_ADD || kind == TZ_OP_SUB))
        return emit_binary(sweep, kind == TZ_OP_ADD ? TZ_OP_SUB : TZ_OP_ADD, a, negated);
    int magnitude = kind == TZ_OP_MUL && a == b ? inside(sweep, a, TZ_OP_ABS) : ABSENT;
    if (magnitude != ABSENT && dtype_is(txpr_type(sweep->program, magnitude)->dtype, REALS))
        return emit_binary(sweep, TZ_OP_MUL, magnitude, magnitude);
    bool is_idempotent = kind == TZ_OP_AND || kind == TZ_OP_OR || kind == TZ_OP_MAX || kind == TZ_OP_MIN;
    return is_idempotent && a == b ? a : simpler;
}

static int simplify_by_kind(rewriter *sweep, const proposal *next) {
    tz_op_kind kind = next->op->kind;
    const int *operands = next->operands;
    tz_dtype dtype = txpr_type(sweep->program, operands[0])->dtype;
    scalar condition;
    switch (kind) {
    case TZ_OP_STOP_GRADIENT:
        return sweep->how->keeps_steering ? ABSENT : operands[0];
    case TZ_OP_CONVERT:
    case TZ_OP_BITCAST:
        return *next->op->dtype == dtype ? operands[0] : ABSENT;
    case TZ_OP_REAL:
        return dtype_is(dtype, REALS) ? operands[0] : inside(sweep, operands[0], TZ_OP_COMPLEX);
    case TZ_OP_IMAG: {
        const instruction *parts = txpr_match(sweep->program, operands[0], TZ_OP_COMPLEX);
        return parts ? parts->operands[1] : ABSENT;
    }
    case TZ_OP_NEG:
    case TZ_OP_NOT:
        return inside(sweep, operands[0], kind);
    case TZ_OP_SELECT:
        if (txpr_is_splat(sweep->program, operands[0], &condition))
            return operands[condition.bits ? 1 : 2];
        return operands[1] == operands[2] ? operands[1] : ABSENT;
    default:
        if (next->count != 2)
            return ABSENT;
        int simpler = simplify_binary(sweep, kind, operands[0], operands[1]);
        return simpler == ABSENT && op_is(kind, COMMUTATIVE)
                   ? simplify_binary(sweep, kind, operands[1], operands[0])
                   : simpler;
    }
}

static bool are_alike(const txpr *source, const instruction *a, const instruction *b) {
    return dims_equal(&a->op.broadcast->axes, &b->op.broadcast->axes) &&
           dims_equal(&operand_type(source, a, 0)->shape, &operand_type(source, b, 0)->shape);
}

/* f(broadcast x, broadcast y, splat) = broadcast f(x, y, splat), which has fewer elements to compute. */
static int compute_before_broadcast(rewriter *sweep, const proposal *next) {
    const txpr *source = sweep->program;
    const instruction *model = NULL;
    scalar value;
    for (int i = 0; i < next->count; i++) {
        const instruction *broadcast = txpr_match(source, next->operands[i], TZ_OP_BROADCAST);
        if (broadcast ? model && !are_alike(source, model, broadcast)
                      : !txpr_is_splat(source, next->operands[i], &value))
            return ABSENT;
        model = broadcast ? broadcast : model;
    }
    if (!model)
        return ABSENT;
    operation widen = model->op;
    const tz_dims *shape = &operand_type(source, model, 0)->shape;
    int narrow[3];
    for (int i = 0; i < next->count; i++) {
        int operand = next->operands[i];
        narrow[i] = txpr_is_splat(source, operand, &value)
                        ? emit_splat(sweep, &(tensor_type){txpr_type(source, operand)->dtype, *shape}, value)
                        : inside(sweep, operand, TZ_OP_BROADCAST);
    }
    return emit(sweep, &widen, VALUES(emit(sweep, next->op, narrow, next->count)));
}

int simplify_arithmetic(rewriter *sweep, const proposal *next) {
    int simpler = simplify_by_kind(sweep, next);
    return simpler == ABSENT ? compute_before_broadcast(sweep, next) : simpler;
}
