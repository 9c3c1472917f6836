#include "cpu/fusion.h"

static const bool *fixed_variables(arena *work, const txpr *source, const bool *bound) {
    bool *is_fixed = NEW(work, bool, source->variables.count);
    for (int i = 0; bound && i < source->inputs.count; i++)
        is_fixed[source->inputs.at[i]] = bound[i];
    for (int i = 0; bound && i < source->instructions.count; i++) {
        const instruction *step = &source->instructions.at[i];
        bool are_all_fixed = !op_is(step->op.kind, OPAQUE);
        for (int j = 0; j < step->operand_count; j++)
            are_all_fixed &= is_fixed[step->operands[j]];
        for (int j = 0; j < step->result_count; j++)
            is_fixed[step->result + j] = are_all_fixed;
    }
    return is_fixed;
}

static const bool *untouchable_variables(arena *work, const txpr *source, const int *donors) {
    bool *is_untouchable = NEW(work, bool, source->variables.count);
    for (int i = 0; i < source->inputs.count; i++)
        is_untouchable[source->inputs.at[i]] = true;
    for (int i = 0; donors && i < source->outputs.count; i++)
        if (donors[i] != ABSENT)
            is_untouchable[source->inputs.at[donors[i]]] = txpr_passes_through(source, i) && donors[i] == i;
    return is_untouchable;
}

fusion *fuse(arena *work, const txpr *source, const int *donors, const bool *bound) {
    fusion *fused = NEW(work, fusion, 1);
    *fused = (fusion){
        .source = source,
        .roles = NEW(work, role, source->instructions.count),
        .group_numbers = NEW(work, int, source->instructions.count),
        .heirs = NEW(work, const int *, source->instructions.count),
        .is_stored = NEW(work, bool, source->variables.count),
        .is_fixed = fixed_variables(work, source, bound),
        .is_untouchable = untouchable_variables(work, source, donors),
        .skips_padding = NEW(work, bool, source->variables.count),
        .use_counts = NEW(work, int, source->variables.count),
    };
    for (int i = 0; i < source->instructions.count; i++)
        fused->heirs[i] = find_heirs(work, &source->instructions.at[i]);
    choose_roles(work, fused);
    form_groups(work, fused);
    return fused;
}
