/* Replaces each call, and each case whose index is known, with the body that it would run. */
#include "passes/rewrite.h"

bool is_inlined(const rewriter *sweep, tz_op_kind kind) {
    return op_is(kind, CALLS) && !(op_is(kind, STEERS) && sweep->how->keeps_steering);
}

bool inline_rule(rewriter *sweep, const proposal *next) {
    const operation *op = next->op;
    if (is_inlined(sweep, op->kind)) {
        propose_program(sweep, op->regions[0], next->operands, next->results);
        return true;
    }
    scalar index;
    if (op->kind != TZ_OP_CASE || !txpr_is_splat(sweep->program, next->operands[0], &index))
        return false;
    int64_t branch = index.integer < 0 ? op->region_count - 1 : min64(index.integer, op->region_count - 1);
    propose_program(sweep, op->regions[branch], next->operands + 1, next->results);
    return true;
}

txpr *pass_inline(arena *holder, const txpr *source) {
    return rewrite(holder, source, &(rewriting){.rules = {inline_rule}});
}
