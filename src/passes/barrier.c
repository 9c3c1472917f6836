/* Removes barriers, once no pass is left that could merge what they keep apart. Shardings go too, because the
 * CPU is one device. */
#include "passes/rewrite.h"

static bool barrier_rule(rewriter *sweep, const proposal *next) {
    (void)sweep;
    if (next->op->kind != TZ_OP_BARRIER && next->op->kind != TZ_OP_SHARDING)
        return false;
    copy_bytes(next->results, next->operands, (size_t)next->count * sizeof *next->results);
    return true;
}

txpr *drop_barriers(arena *holder, txpr *source) {
    if (!txpr_contains(source, TZ_OP_BARRIER) && !txpr_contains(source, TZ_OP_SHARDING))
        return source;
    return pass_prune(holder, rewrite(holder, source, &(rewriting){.rules = {barrier_rule}}));
}
