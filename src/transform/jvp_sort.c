/* The derivatives of sort and top-k, whose tangents go where their elements do. */
#include "passes/passes.h"
#include "transform/jvp.h"

void jvp_top_k(const jvp_site *site) {
    site->results[0].tangent = tz_gather_along(site->operands[0].tangent, site->results[1].primal, -1);
}

/* The comparator, with a pair of inputs more that it ignores. */
static txpr *carrying(arena *holder, txpr *comparator, tz_dtype carried) {
    txpr *wider = txpr_new(holder, NULL);
    for (int i = 0; i < comparator->inputs.count + 2; i++)
        txpr_input(wider,
                   i < comparator->inputs.count ? input_type(comparator, i) : &(tensor_type){carried, {0}});
    txpr_output(wider, txpr_append(wider, &(operation){.kind = TZ_OP_CALL, 1, &comparator}, wider->inputs.at,
                                   comparator->inputs.count));
    return pass_inline(holder, wider);
}

/* Sorts the positions too, and takes the tangents from them. */
void jvp_sort(const jvp_site *site) {
    int axis = (int)*site->op->axis;
    int count = site->count;
    tz_dims shape = site->operands[0].primal->type.shape;
    tz_tensor **operands = NEW(site->work, tz_tensor *, count + 1);
    tz_tensor **sorted = NEW(site->work, tz_tensor *, count + 1);
    for (int i = 0; i < count; i++)
        operands[i] = site->operands[i].primal;
    operands[count] = tz_iota(position_dtype(shape.at[axis]), shape, axis);
    txpr *comparator = carrying(site->work, site->op->regions[0], position_dtype(shape.at[axis]));
    primitive_results(&(operation){TZ_OP_SORT, 1, &comparator, .axis = site->op->axis}, operands, count + 1,
                      sorted, count + 1);
    tensor_require("sort", sorted[count]);
    for (int i = 0; i < count; i++) {
        tz_tensor *tangent = site->operands[i].tangent;
        site->results[i] = (dual){sorted[i], tangent ? tz_gather_along(tangent, sorted[count], axis) : NULL};
    }
}
