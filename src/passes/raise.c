/* Raises a window as long as its axis, which is how JAX writes cumsum and its like, to a cumulative op. That
 * takes linear time, where the window takes quadratic. */
#include "passes/rewrite.h"

#include <math.h>

/* Whether each window is the elements of one axis up to its own, or from its own on. */
static bool is_running(const window_attributes *window, const tz_dims *shape,
                       cumulative_attributes *out_how) {
    int axis = 0;
    while (axis < shape->count && window->shape.at[axis] == 1)
        axis++;
    if (axis == shape->count)
        return false;
    tz_dims sizes = dims_filled(shape->count, 1);
    tz_dims padding = dims_filled(shape->count, 0);
    sizes.at[axis] = shape->at[axis];
    padding.at[axis] = shape->at[axis] - 1;
    *out_how = (cumulative_attributes){axis, .backward = window->low.at[axis] == 0};
    return dims_equal(&window->shape, &sizes) && dims_all(&window->strides, 1) &&
           dims_all(&window->input_dilation, 1) && dims_all(&window->window_dilation, 1) &&
           dims_equal(out_how->backward ? &window->high : &window->low, &padding) &&
           dims_all(out_how->backward ? &window->low : &window->high, 0);
}

typedef enum influence { CHANGES_NOTHING, ADDS_ZERO, CHANGES_MORE } influence;

/* What the initial value does to each result. */
static influence influence_of(const txpr *region, tz_dtype dtype, scalar initial) {
    tz_op_kind combiner = combiner_kind(region);
    scalar identity;
    if (combiner_identity(combiner, dtype, &identity) && initial.bits == identity.bits &&
        (!dtype_is(dtype, COMPLEXES) || (combiner == TZ_OP_MUL && initial.imaginary == 0)))
        return CHANGES_NOTHING;
    if (combiner == TZ_OP_ADD && initial.bits == 0 && (!dtype_is(dtype, COMPLEXES) || initial.imaginary == 0))
        return ADDS_ZERO;
    return dtype_is(dtype, REALS) && initial.real == -INFINITY && is_logaddexp(region) ? ADDS_ZERO
                                                                                       : CHANGES_MORE;
}

/* For a region whose live instructions have no constants, and no dtype but that of its inputs and bool. */
static txpr *region_in_dtype(arena *holder, const txpr *region, tz_dtype dtype) {
    txpr *copy = txpr_new(holder, NULL);
    int *values = NEW(holder, int, region->variables.count);
    const bool *is_live = live_instructions(holder, region);
    for (int i = 0; i < region->inputs.count; i++)
        values[region->inputs.at[i]] = txpr_input(copy, &(tensor_type){dtype, {0}});
    for (int number = 0; number < region->instructions.count; number++) {
        const instruction *step = &region->instructions.at[number];
        int operands[3];
        for (int i = 0; i < step->operand_count; i++)
            operands[i] = values[step->operands[i]];
        if (is_live[number])
            values[step->result] = txpr_append(copy, &step->op, operands, step->operand_count);
    }
    txpr_output(copy, values[region->outputs.at[0]]);
    return copy;
}

static int emit_convert(rewriter *sweep, int x, int64_t dtype) {
    return emit(sweep, &(operation){TZ_OP_CONVERT, .dtype = &dtype}, &x, 1);
}

/* One element after another, the total would soon stop growing in a dtype that is narrow for its length. */
static int emit_logsumexp(rewriter *sweep, const txpr *region, const cumulative_attributes *how, int x) {
    enum { LONGEST_IN_F32 = 1 << 14 };
    const tensor_type *type = txpr_type(sweep->program, x);
    tz_dtype dtype = dtype_promote(type->dtype, type->shape.at[how->axis] > LONGEST_IN_F32 ? TZ_F64 : TZ_F32);
    txpr *wider = region_in_dtype(sweep->work, region, dtype);
    int totals = emit(sweep, &(operation){TZ_OP_CUMULATIVE, 1, &wider, .cumulative = how},
                      VALUES(emit_convert(sweep, x, dtype)));
    return emit_convert(sweep, totals, type->dtype);
}

bool raise_rule(rewriter *sweep, const proposal *next) {
    const operation *op = next->op;
    scalar initial;
    if (op->kind != TZ_OP_REDUCE_WINDOW || next->count != 2 ||
        !txpr_is_splat(sweep->program, next->operands[1], &initial))
        return false;
    const tensor_type *type = txpr_type(sweep->program, next->operands[0]);
    influence effect = influence_of(op->regions[0], type->dtype, initial);
    cumulative_attributes how;
    if (effect == CHANGES_MORE || !is_running(op->window, &type->shape, &how))
        return false;
    int totals = combiner_kind(op->regions[0]) == TZ_OP_ERROR
                     ? emit_logsumexp(sweep, op->regions[0], &how, next->operands[0])
                     : emit(sweep, &(operation){TZ_OP_CUMULATIVE, 1, op->regions, .cumulative = &how},
                            next->operands, 1);
    next->results[0] = effect == ADDS_ZERO ? emit_plus_zero(sweep, totals) : totals;
    return true;
}
