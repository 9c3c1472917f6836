/* The walk that every pass shares. */
#include "toy/passes.h"

toy_function *toy_function_like(arena *owner, const toy_function *like) {
    toy_function empty = {like->name, like->title, .where = like->where, owner, .result = like->result};
    return arena_copy(owner, &empty, sizeof empty);
}

int toy_replay(toy_function *out, const toy_function *from, toy_rule *rule, void *state) {
    int *values = NEW(out->owner, int, from->ops.count);
    for (int i = 0; i < from->ops.count; i++) {
        toy_op op = from->ops.at[i];
        op.operands.at = NEW(out->owner, int, op.operands.capacity = op.operands.count);
        for (int j = 0; j < op.operands.count; j++)
            op.operands.at[j] = values[from->ops.at[i].operands.at[j]];
        values[i] = rule(out, op, state);
    }
    return values[from->ops.count - 1];
}

toy_function *toy_rewrite(const toy_function *from, toy_rule *rule, void *state) {
    toy_function *out = toy_function_like(from->owner, from);
    toy_replay(out, from, rule, state);
    return out;
}
