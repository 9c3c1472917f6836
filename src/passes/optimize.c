/* The pipeline. */
#include "passes/rewrite.h"

static txpr *replace(arena *holder, txpr *source, txpr *result) {
    arena_release_early(holder, source);
    return result;
}

/* A carry is seen to be unchanged only once its loop's body is rewritten, so sinking takes a second sweep. */
static txpr *run_all(arena *holder, const txpr *source, bool keeps_steering) {
    rewriting everything = {{inline_rule, fold_rule, simplify_rule, raise_rule, cse_rule},
                            .drops_dead = true,
                            .keeps_steering = keeps_steering,
                            .crosses_regions = true};
    txpr *result = rewrite(holder, source, &everything);
    if (txpr_contains(result, TZ_OP_WHILE) || txpr_contains(result, TZ_OP_CASE)) {
        result = replace(holder, result, rewrite(holder, result, &everything));
        result = replace(holder, result, pass_prune(holder, result));
    }
    return replace(holder, result, pass_dce(holder, result));
}

txpr *optimize(arena *holder, const txpr *source) {
    return run_all(holder, source, false);
}

txpr *optimize_for_transform(arena *holder, const txpr *source) {
    return run_all(holder, source, true);
}
