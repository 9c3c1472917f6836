/* What an op alone says about its role: whether code can be generated for it, and of which kind. */
#include "cpu/express.h"

/* Whether each axis of the operand is a run of the result's axes, so that no index needs dividing. */
static bool reshape_only_splits(const tz_dims *from, const tz_dims *to) {
    int next = 0;
    for (int axis = 0; axis < from->count; axis++) {
        int64_t covered = 1;
        while (covered < from->at[axis])
            covered *= to->at[next++];
        if (covered != from->at[axis])
            return false;
    }
    return true;
}

bool unpacks_pairs(const txpr *source, const instruction *step) {
    return (step->op.kind == TZ_OP_REAL || step->op.kind == TZ_OP_IMAG) &&
           dtype_is(operand_type(source, step, 0)->dtype, COMPLEXES);
}

bool writes_pairs(const txpr *source, const instruction *step) {
    return (step->op.kind == TZ_OP_COMPLEX || step->op.kind == TZ_OP_DYNAMIC_UPDATE_SLICE) &&
           dtype_is(txpr_type(source, step->result)->dtype, COMPLEXES) &&
           type_elements(operand_type(source, step, 1)) > 0;
}

static bool has_lowering(const tensor_type *type) {
    return !dtype_is(type->dtype, COMPLEXES) && type_elements(type) > 0;
}

static bool is_half(tz_dtype dtype) {
    return dtype == TZ_F16 || dtype == TZ_BF16;
}

/* Lanes hold a 16-bit float widened, so its bits exist only in memory. */
static bool changes_half_bits(const txpr *source, const instruction *step) {
    return step->op.kind == TZ_OP_BITCAST &&
           (is_half(operand_type(source, step, 0)->dtype) || is_half(txpr_type(source, step->result)->dtype));
}

/* Indices that index no axis are empty. */
static bool is_never_read(const instruction *step, int index) {
    return (step->op.kind == TZ_OP_GATHER || step->op.kind == TZ_OP_SCATTER) &&
           index == step->operand_count / 2 && step->op.indexing->indexed_axes.count == 0;
}

static bool is_lowered(const txpr *source, const instruction *step) {
    bool is_possible = !op_is(step->op.kind, OPAQUE);
    for (int i = 0; i < step->operand_count; i++)
        is_possible &= is_never_read(step, i) || has_lowering(operand_type(source, step, i));
    for (int i = 0; i < step->result_count; i++)
        is_possible &= has_lowering(txpr_type(source, step->result + i));
    for (int i = 0; is_possible && i < step->op.region_count; i++) {
        const txpr *region = step->op.regions[i];
        for (int j = 0; j < region->instructions.count; j++)
            is_possible &= is_lowered(region, &region->instructions.at[j]) &&
                           !changes_half_bits(region, &region->instructions.at[j]);
    }
    return is_possible;
}

role fixed_role(const txpr *source, const instruction *step) {
    const operation *op = &step->op;
    if (op->kind == TZ_OP_CONSTANT && (!constant_is_splat(op->constant) || dims_has(&op->constant->shape, 0)))
        return GIVEN;
    if (is_control_flow(op->kind))
        return NESTED;
    if (changes_half_bits(source, step))
        return ALIAS;
    if (unpacks_pairs(source, step) && type_elements(txpr_type(source, step->result)) > 0)
        return INLINED;
    if (writes_pairs(source, step))
        return ASSEMBLED;
    if (!is_lowered(source, step))
        return op->kind == TZ_OP_RESHAPE ? ALIAS : CALLED;
    switch (op->kind) {
    case TZ_OP_RESHAPE:
        return reshape_only_splits(&operand_type(source, step, 0)->shape, op->shape) ? INLINED : ALIAS;
    case TZ_OP_PAD:
        return dims_all(&op->pad->interior, 0) ? INLINED : ASSEMBLED;
    case TZ_OP_CONCATENATE:
    case TZ_OP_SCATTER:
    case TZ_OP_DYNAMIC_UPDATE_SLICE:
        return ASSEMBLED;
    case TZ_OP_DOT_GENERAL:
    case TZ_OP_CONVOLUTION:
    case TZ_OP_REDUCE:
    case TZ_OP_REDUCE_WINDOW:
    case TZ_OP_CUMULATIVE:
        return ACCUMULATED;
    default:
        return op_is(op->kind, ELEMENTWISE) || view_rules[op->kind] ? INLINED : CALLED;
    }
}
