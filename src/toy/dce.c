/* Drops the ops that no print and no result needs. */
#include "toy/passes.h"

static int keep_if_live(toy_function *out, toy_op op, void *data) {
    const bool **next_is_live = data;
    return *(*next_is_live)++ ? toy_append(out, op) : ABSENT;
}

toy_function *toy_remove_dead(const toy_function *function) {
    bool *is_live = NEW(function->owner, bool, function->ops.count);
    for (int i = function->ops.count - 1; i >= 0; i--) {
        const toy_op *op = &function->ops.at[i];
        is_live[i] |= op->kind == TOY_ARGUMENT || op->kind == TOY_RETURN || toy_has_effect(op);
        for (int j = 0; is_live[i] && j < op->operands.count; j++)
            is_live[op->operands.at[j]] = true;
    }
    return toy_rewrite(function, keep_if_live, &is_live);
}
