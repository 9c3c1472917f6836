/* Identities that hold for every value, NaN, infinities and signed zeros included. This file has those of
 * empty tensors; the others are in simplify_arithmetic.c and simplify_view.c. */
#include "passes/rewrite.h"
#include "txpr/infer.h"

static bool is_empty(const rewriter *sweep, int value) {
    return type_elements(txpr_type(sweep->program, value)) == 0;
}

static int emit_filled(rewriter *sweep, const tensor_type *type, int value) {
    return emit(sweep,
                &(operation){TZ_OP_BROADCAST, .broadcast = &(broadcast_attributes){.shape = type->shape}},
                &value, 1);
}

/* Result `index`, which is not empty, of an op that has an empty operand. */
static int without_empty_operand(rewriter *sweep, const proposal *next, const tensor_type *type, int index) {
    switch (next->op->kind) {
    case TZ_OP_DOT_GENERAL:
        return emit_splat(sweep, type, scalar_of(type->dtype, 0));
    case TZ_OP_CONVOLUTION: /* the padding of an empty input still meets the kernel, which may hold NaN */
        return is_empty(sweep, next->operands[1]) ? emit_splat(sweep, type, scalar_of(type->dtype, 0))
                                                  : ABSENT;
    case TZ_OP_PAD:
    case TZ_OP_REDUCE:
        return emit_filled(sweep, type, next->operands[next->count / 2 + index]);
    case TZ_OP_GATHER:
        return is_empty(sweep, next->operands[0]) ? emit_splat(sweep, type, scalar_of(type->dtype, 0))
                                                  : ABSENT;
    case TZ_OP_SCATTER:
    case TZ_OP_DYNAMIC_UPDATE_SLICE: {
        int updates = next->operands[next->op->kind == TZ_OP_SCATTER ? next->count - 1 : 1];
        return is_empty(sweep, updates) ? next->operands[index] : ABSENT;
    }
    default:
        return ABSENT;
    }
}

static bool simplify_empty(rewriter *sweep, const proposal *next) {
    bool has_empty_operand = false;
    for (int i = 0; i < next->count; i++)
        has_empty_operand |= is_empty(sweep, next->operands[i]);
    if (!has_empty_operand && op_is(next->op->kind, ELEMENTWISE))
        return false;
    tensor_type one;
    const tensor_type *types = proposed_types(sweep, next, &one);
    for (int i = 0; i < infer_result_count(next->op, next->count); i++) {
        if (type_elements(&types[i]) == 0)
            next->results[i] = emit_splat(sweep, &types[i], scalar_of(types[i].dtype, 0));
        else if (has_empty_operand)
            next->results[i] = without_empty_operand(sweep, next, &types[i], i);
        else
            return false;
        if (next->results[i] == ABSENT)
            return false;
    }
    return true;
}

bool simplify_rule(rewriter *sweep, const proposal *next) {
    if (next->op->kind == TZ_OP_CONSTANT || op_is(next->op->kind, OPAQUE))
        return false;
    if (simplify_empty(sweep, next))
        return true;
    int simpler = (op_is(next->op->kind, ELEMENTWISE) ? simplify_arithmetic : simplify_view)(sweep, next);
    if (simpler != ABSENT)
        next->results[0] = simpler;
    return simpler != ABSENT;
}
