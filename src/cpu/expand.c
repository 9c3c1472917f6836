#include "cpu/expand.h"

int emit_range(rewriter *sweep, int x, int axis, int64_t first, int64_t end, int64_t step) {
    const tz_dims *shape = &txpr_type(sweep->program, x)->shape;
    slice_attributes slice = {dims_filled(shape->count, 0), *shape, dims_filled(shape->count, 1)};
    slice.starts.at[axis] = first;
    slice.limits.at[axis] = end;
    slice.steps.at[axis] = step;
    return emit(sweep, &(operation){TZ_OP_SLICE, .slice = &slice}, &x, 1);
}

tz_dims dims_replace(const tz_dims *shape, int axis, tz_dims parts) {
    tz_dims head = dims_join(dims_pick(shape, dims_range(0, axis)), parts);
    return dims_join(head, dims_pick(shape, dims_range(axis + 1, shape->count)));
}

txpr *expand(arena *holder, const txpr *source) {
    static const rewriting how = {.rules = {fold_rule, simplify_rule, complex_rule, unroll_rule, window_rule,
                                            unpool_rule, reduction_rule, sort_key_rule, cse_rule}};
    txpr *expanded = rewrite(holder, source, &how);
    txpr *result = pass_dce(holder, drop_barriers(holder, expanded));
    arena_release_early(holder, expanded);
    return result;
}
