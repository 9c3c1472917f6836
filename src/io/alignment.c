#include "io/alignment.h"

/* An op that is not known here counts as C. A loop only passes pointers on, but a case reads its index. */
static bool is_always_generated(tz_op_kind kind, bool is_in_combiner) {
    if (kind == TZ_OP_BITCAST)
        return !is_in_combiner;
    return op_table[kind].category != TZ_CATEGORY_CUSTOM || op_is(kind, ELEMENTWISE) ||
           kind == TZ_OP_SCATTER || kind == TZ_OP_CALL || kind == TZ_OP_WHILE;
}

static bool may_run_as_c(const txpr *source, bool is_combiner) {
    for (int i = 0; i < source->types.count; i++)
        if (dtype_is(source->types.at[i]->dtype, COMPLEXES))
            return true;
    for (int i = 0; i < source->instructions.count; i++) {
        const operation *op = &source->instructions.at[i].op;
        bool may = !is_always_generated(op->kind, is_combiner);
        for (int j = 0; j < op->region_count && !may; j++)
            may = may_run_as_c(op->regions[j], is_combiner || !op_is(op->kind, OPAQUE));
        if (may)
            return true;
    }
    return false;
}

void align_inputs(arena *work, const backend *runner, const txpr *source, buffer *const *inputs, int count) {
    bool is_misaligned = false;
    for (int i = 0; i < count; i++)
        is_misaligned |= inputs[i]->misaligned_bytes > 0;
    if (!is_misaligned || (runner->target && !may_run_as_c(source, false)))
        return;
    for (int i = 0; i < count; i++)
        if (inputs[i]->misaligned_bytes > 0)
            buffer_align(work, inputs[i]);
}
