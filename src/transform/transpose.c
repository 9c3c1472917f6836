/* The backward replay, and the transposes of elementwise ops and views. */
#include "transform/transpose.h"

enum { MOST_PADDED_SLICES = 16 };

static tz_tensor *zeros(const tensor_type *type) {
    return tz_zeros(type->dtype, type->shape);
}

static tz_tensor *transpose_elementwise(const transpose_site *site) {
    tz_tensor *c = site->cotangent;
    tz_tensor *other = site->count == 2 ? site->operands[!site->index] : NULL;
    bool is_complex = dtype_is(site->type->dtype, COMPLEXES);
    /* clang-format off */
    switch (site->op->kind) {
    case TZ_OP_ADD:     return c;
    case TZ_OP_SUB:     return site->index == 0 ? c : tz_neg(c);
    case TZ_OP_NEG:     return tz_neg(c);
    case TZ_OP_MUL:     return tz_mul(c, other);
    case TZ_OP_DIV:     return tz_div(c, other);
    case TZ_OP_REAL:
    case TZ_OP_CONVERT: return convert_to(c, site->type->dtype);
    case TZ_OP_IMAG:    return is_complex ? tz_complex(full_like(c, 0), tz_neg(c)) : NULL;
    case TZ_OP_COMPLEX: return site->index == 0 ? tz_real(c) : tz_neg(tz_imag(c));
    default:            break;
    }
    /* clang-format on */
    ENSURE(site->op->kind == TZ_OP_SELECT);
    tz_tensor *none = full_like(c, 0);
    return tz_select(site->operands[0], site->index == 1 ? c : none, site->index == 1 ? none : c);
}

static tz_tensor *transpose_broadcast(const transpose_site *site) {
    const broadcast_attributes *to = site->op->broadcast;
    tz_dims kept = {0};
    for (int axis = 0; axis < to->axes.count; axis++)
        if (site->type->shape.at[axis] != 1)
            dims_push(&kept, to->axes.at[axis]);
    tz_dims summed = dims_others(to->shape.count, kept);
    tz_dims remaining = dims_others(to->shape.count, summed);
    for (int i = 0; i < kept.count; i++)
        kept.at[i] = dims_find(&remaining, kept.at[i]);
    return reshape_to(permute(reduce_axes(TZ_OP_ADD, site->cotangent, summed), kept), site->type->shape);
}

static tz_tensor *add_at(const transpose_site *site, tz_tensor *const *starts) {
    tz_tensor *part = site->cotangent;
    if (site->total)
        part = tz_add(tz_dynamic_slice(site->total, starts, rank_of(part), part->type.shape), part);
    return tz_dynamic_update_slice(site->total ? site->total : zeros(site->type), part, starts,
                                   site->type->shape.count);
}

static tz_tensor *transpose_dynamic_slice(const transpose_site *site) {
    return add_at(site, site->operands + 1);
}

static tz_tensor *unslice(const transpose_site *site) {
    const slice_attributes *slice = site->op->slice;
    tz_dims high = site->type->shape;
    tz_dims interior = slice->steps;
    for (int axis = 0; axis < high.count; axis++) {
        high.at[axis] -= slice->starts.at[axis] +
                         dilated_size(site->cotangent->type.shape.at[axis], slice->steps.at[axis]);
        interior.at[axis]--;
    }
    return tz_pad(site->cotangent, tz_scalar(0), slice->starts, high, interior);
}

/* A few padded slices fuse into one sum. But each costs the whole operand, and an unrolled loop has many. */
static tz_tensor *transpose_slice(const transpose_site *site) {
    const slice_attributes *slice = site->op->slice;
    tz_dims ones = dims_filled(slice->steps.count, 1);
    if (!site->total || !dims_equal(&slice->steps, &ones) ||
        type_elements(&site->cotangent->type) > type_elements(site->type) / MOST_PADDED_SLICES)
        return add_tangents(site->total, unslice(site));
    tz_tensor *starts[TZ_MAX_RANK];
    for (int axis = 0; axis < slice->starts.count; axis++)
        starts[axis] = splat(&(tensor_type){position_dtype(type_elements(site->type)), {0}},
                             (scalar){.integer = slice->starts.at[axis]});
    return add_at(site, starts);
}

/* What of `padded` came from the operand, with zeros for what was cropped. */
static tz_tensor *unpad(const pad_attributes *pad, tz_tensor *padded) {
    pad_attributes undo = *pad;
    for (int axis = 0; axis < rank_of(padded); axis++) {
        undo.low.at[axis] *= -1;
        undo.high.at[axis] *= -1;
        undo.interior.at[axis]++;
    }
    tz_tensor *dilated = tz_pad(padded, tz_scalar(0), undo.low, undo.high, TZ_NO_DIMS);
    return tz_slice(dilated, dims_filled(rank_of(dilated), 0), dilated->type.shape, undo.interior);
}

static tz_tensor *transpose_pad(const transpose_site *site) {
    if (site->index == 0)
        return unpad(site->op->pad, site->cotangent);
    tz_tensor *is_padding = primitive(
        site->op, TENSORS(tz_zeros(TZ_BOOL, site->first_type->shape), tz_full(TZ_BOOL, TZ_NO_DIMS, 1)));
    return tz_sum(tz_select(is_padding, site->cotangent, tz_scalar(0)), TZ_NO_DIMS, false);
}

static tz_tensor *transpose_cumulative(const transpose_site *site) {
    operation op = *site->op;
    op.cumulative = &(cumulative_attributes){op.cumulative->axis, !op.cumulative->backward};
    return primitive(&op, &site->cotangent, 1);
}

static tz_tensor *transpose_view(const transpose_site *site) {
    tz_tensor *c = site->cotangent;
    const operation *op = site->op;
    const tz_dims *shape = &site->type->shape;
    switch (op->kind) {
    case TZ_OP_RESHAPE:
        return reshape_to(c, *shape);
    case TZ_OP_TRANSPOSE:
        return permute(c, dims_invert(*op->axes));
    case TZ_OP_REVERSE:
        return reverse_axes(c, *op->axes);
    case TZ_OP_SHARDING:
        return primitive(op, TENSORS(c));
    case TZ_OP_CONCATENATE:
        return slice_axis(c, (int)*op->axis, site->offset, site->offset + shape->at[*op->axis]);

    case TZ_OP_DYNAMIC_UPDATE_SLICE:
        return site->index == 0
                   ? tz_dynamic_update_slice(c, zeros(site->second_type), site->operands + 2, shape->count)
                   : tz_dynamic_slice(c, site->operands + 2, shape->count, *shape);
    default:
        ENSURE(op->kind == TZ_OP_REDUCE && site->index == 0);
        return broadcast_along(c, *shape, dims_others(shape->count, *op->axes));
    }
}

/* Swapping rows is its own transpose, and a permutation's is its inverse. */
static tz_tensor *transpose_exchange(const transpose_site *site) {
    exchange_attributes back = *site->op->exchange;
    int count = exchange_replicas(&back);
    if (back.is_permutation) {
        int *senders = NEW(site->work, int, count);
        for (int i = 0; i < count; i++)
            senders[i] = ABSENT;
        for (int i = 0; i < count; i++)
            if (exchange_entry(&back, i) != ABSENT)
                senders[exchange_entry(&back, i)] = i;
        back.replicas.data = senders;
    }
    return primitive(&(operation){TZ_OP_EXCHANGE, .exchange = &back}, TENSORS(site->cotangent));
}

static transpose_rule *const rules[OP_COUNT] = {
    [TZ_OP_EXCHANGE] = transpose_exchange,
    [TZ_OP_BROADCAST] = transpose_broadcast,
    [TZ_OP_SLICE] = transpose_slice,
    [TZ_OP_PAD] = transpose_pad,
    [TZ_OP_GATHER] = transpose_gather,
    [TZ_OP_SCATTER] = transpose_scatter,
    [TZ_OP_DOT_GENERAL] = transpose_dot,
    [TZ_OP_CONVOLUTION] = transpose_convolution,
    [TZ_OP_REDUCE_WINDOW] = transpose_reduce_window,
    [TZ_OP_DYNAMIC_SLICE] = transpose_dynamic_slice,
    [TZ_OP_CUMULATIVE] = transpose_cumulative,
    [TZ_OP_FFT] = transpose_fft,
    [TZ_OP_TRIANGULAR_SOLVE] = transpose_solve,
    [TZ_OP_LAPACK] = transpose_tridiagonal,
};

/* That of the first result that has one, or NULL. Only a pullback has more. */
static tz_tensor *cotangent_of(const txpr *linear, const instruction *step, tz_tensor *const *totals) {
    for (int value = step->result; value < step->result + step->result_count; value++)
        if (totals[value] && type_elements(txpr_type(linear, value)) > 0)
            return totals[value];
    return NULL;
}

/* Adding into the total, and not into zeros, keeps a loop's trips from each costing the whole operand. */
static bool adds_in_place(tz_op_kind kind) {
    return kind == TZ_OP_SLICE || kind == TZ_OP_DYNAMIC_SLICE || kind == TZ_OP_GATHER;
}

static void transpose_step(arena *work, const txpr *linear, const instruction *step, tz_tensor *const *values,
                           tz_tensor **totals) {
    tz_op_kind kind = step->op.kind;
    transpose_rule *rule = rules[kind]                ? rules[kind]
                           : op_is(kind, ELEMENTWISE) ? transpose_elementwise
                                                      : transpose_view;
    tz_tensor **operands = NEW(work, tz_tensor *, step->operand_count);
    for (int i = 0; i < step->operand_count; i++)
        operands[i] = values[step->operands[i]];
    transpose_site site = {work,
                           &step->op,
                           operands,
                           step->operand_count,
                           cotangent_of(linear, step, totals),
                           .first_type = operand_type(linear, step, 0),
                           .second_type = operand_type(linear, step, step->operand_count > 1)};
    for (; site.index < site.count; site.index++) {
        tz_tensor **total = &totals[step->operands[site.index]];
        site.type = operand_type(linear, step, site.index);
        site.total = *total;
        if (!operands[site.index] && type_elements(site.type) > 0)
            *total = add_tangents(adds_in_place(kind) ? NULL : *total, rule(&site));
        if (*total)
            tensor_require(operation_name(&step->op), *total);
        site.offset += kind == TZ_OP_CONCATENATE ? site.type->shape.at[*step->op.axis] : 0;
    }
}

static void transpose_pullback(arena *work, const txpr *linear, const instruction *step,
                               tz_tensor *const *values, tz_tensor **totals) {
    const txpr *region = step->op.regions[0];
    tensor_array inputs = {0};
    for (int value = step->result; value < step->result + step->result_count; value++)
        PUSH(work, inputs, totals[value] ? totals[value] : zeros(txpr_type(linear, value)));
    for (int i = region->outputs.count; i < step->operand_count; i++)
        PUSH(work, inputs, values[step->operands[i]]);
    tensor_array found = program_apply(work, region, inputs.at);
    for (int i = 0; i < found.count; i++) {
        totals[step->operands[i]] = add_tangents(totals[step->operands[i]], found.at[i]);
        tensor_require("grad", totals[step->operands[i]]);
    }
}

/* For each variable, the ops that add into its total in place, last first. */
static int_array *find_part_readers(arena *work, const txpr *linear) {
    int_array *readers = NEW(work, int_array, linear->variables.count);
    for (int i = linear->instructions.count - 1; i >= 0; i--)
        if (adds_in_place(linear->instructions.at[i].op.kind))
            PUSH(work, readers[linear->instructions.at[i].operands[0]], i);
    return readers;
}

/* These wait for the other terms of the total. Begun from zeros, they would have to be added as a whole. */
static void add_parts(arena *work, const txpr *linear, int_array readers, tz_tensor *const *values,
                      tz_tensor **totals) {
    for (int i = 0; i < readers.count; i++)
        if (cotangent_of(linear, &linear->instructions.at[readers.at[i]], totals))
            transpose_step(work, linear, &linear->instructions.at[readers.at[i]], values, totals);
}

tz_tensor **transpose_program(arena *work, const txpr *linear, tz_tensor *const *known,
                              tz_tensor *const *cotangents) {
    tz_tensor **values = NEW(work, tz_tensor *, linear->variables.count);
    tz_tensor **totals = NEW(work, tz_tensor *, linear->variables.count);
    for (int i = 0; i < linear->inputs.count; i++)
        values[linear->inputs.at[i]] = known[i];
    for (int i = 0; i < linear->outputs.count; i++)
        totals[linear->outputs.at[i]] = add_tangents(totals[linear->outputs.at[i]], cotangents[i]);
    const int_array *readers = find_part_readers(work, linear);
    for (int i = linear->instructions.count - 1; i >= 0; i--) {
        const instruction *step = &linear->instructions.at[i];
        for (int value = step->result; value < step->result + step->result_count; value++)
            add_parts(work, linear, readers[value], values, totals);
        if (!adds_in_place(step->op.kind) && cotangent_of(linear, step, totals))
            (step->op.kind == TZ_OP_PULLBACK ? transpose_pullback : transpose_step)(work, linear, step,
                                                                                    values, totals);
    }
    tz_tensor **results = NEW(work, tz_tensor *, linear->inputs.count);
    for (int i = 0; i < linear->inputs.count; i++) {
        add_parts(work, linear, readers[linear->inputs.at[i]], values, totals);
        results[i] = totals[linear->inputs.at[i]];
    }
    return results;
}
