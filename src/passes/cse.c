/* Computes equal instructions once. It accepts all but effects, so it must be the last rule. */
#include "passes/rewrite.h"

bool cse_rule(rewriter *sweep, const proposal *next) {
    if (operation_has_effects(next->op))
        return false;
    bool is_swapped = op_is(next->op->kind, COMMUTATIVE) && next->operands[0] > next->operands[1];
    sweep->key.length = 0;
    operation_key(&sweep->key, next->op);
    for (int i = 0; i < next->count; i++)
        text_number(&sweep->key, next->operands[i ^ is_swapped]);
    int *earlier = map_slot(&sweep->seen, sweep->key.chars, sweep->key.length);
    if (*earlier == ABSENT) {
        *earlier = sweep->program->instructions.count;
        admit(sweep, next);
    }
    const instruction *step = &sweep->program->instructions.at[*earlier];
    for (int i = 0; i < step->result_count; i++)
        next->results[i] = step->result + i;
    return true;
}
