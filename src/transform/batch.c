/* The replay, and the rules of the ops that only need their attributes to make room for the batch. */
#include "transform/batch.h"

#include "passes/passes.h"
#include "txpr/mesh.h"

tz_tensor *with_batch(batched x, int64_t size) {
    if (x.has_batch || x.tensor->error)
        return x.tensor;
    return broadcast_along(x.tensor, dims_join(TZ_DIMS(size), x.tensor->type.shape),
                           dims_range(1, 1 + rank_of(x.tensor)));
}

tensor_array operand_tensors(const batch_site *site) {
    tensor_array tensors = tensors_absent(site->work, site->count);
    for (int i = 0; i < site->count; i++)
        tensors.at[i] = site->operands[i].tensor;
    return tensors;
}

static tz_dims after(int64_t first, tz_dims rest) {
    return dims_join(TZ_DIMS(first), rest);
}

tz_dims axes_with_batch(tz_dims axes) {
    return after(0, axes_shifted(axes));
}

tz_tensor *move_axis(tz_tensor *x, int64_t from, int64_t to) {
    if (x->error)
        return x;
    tz_dims others = dims_others(rank_of(x), TZ_DIMS(from));
    return permute(x, dims_join(dims_pick(&others, dims_range(0, (int)to)),
                                after(from, dims_pick(&others, dims_range((int)to, others.count)))));
}

typedef union any_attributes {
    int64_t axis;
    tz_dims dims;
    broadcast_attributes broadcast;
    slice_attributes slice;
    pad_attributes pad;
    window_attributes window;
    cumulative_attributes cumulative;
} any_attributes;

/* False for an op that works on any leading axes as it is. */
static bool make_room(const operation *op, int64_t size, any_attributes *out) {
    switch (op->kind) {
    case TZ_OP_RESHAPE:
        out->dims = after(size, *op->shape);
        return true;
    case TZ_OP_TRANSPOSE:
        out->dims = axes_with_batch(*op->axes);
        return true;
    case TZ_OP_REVERSE:
    case TZ_OP_REDUCE:
        out->dims = axes_shifted(*op->axes);
        return true;
    case TZ_OP_SHARDING:
        out->dims = after(LEFT_OPEN, *op->axes);
        return true;
    case TZ_OP_CONCATENATE:
    case TZ_OP_SORT:
        out->axis = *op->axis + 1;
        return true;
    case TZ_OP_CUMULATIVE:
        out->cumulative = (cumulative_attributes){op->cumulative->axis + 1, op->cumulative->backward};
        return true;
    case TZ_OP_BROADCAST:
        out->broadcast =
            (broadcast_attributes){after(size, op->broadcast->shape), axes_with_batch(op->broadcast->axes)};
        return true;
    case TZ_OP_SLICE:
        out->slice = (slice_attributes){after(0, op->slice->starts), after(size, op->slice->limits),
                                        after(1, op->slice->steps)};
        return true;
    case TZ_OP_PAD:
        out->pad =
            (pad_attributes){after(0, op->pad->low), after(0, op->pad->high), after(0, op->pad->interior)};
        return true;
    case TZ_OP_REDUCE_WINDOW: {
        const window_attributes *window = op->window;
        out->window = (window_attributes){
            after(1, window->shape), after(1, window->strides),        after(0, window->low),
            after(0, window->high),  after(1, window->input_dilation), after(1, window->window_dilation)};
        return true;
    }
    default:
        return false;
    }
}

/* A padding value and the initial values of a reduction stay scalars. */
static int count_arrays(const batch_site *site) {
    tz_op_kind kind = site->op->kind;
    return kind == TZ_OP_PAD || kind == TZ_OP_REDUCE || kind == TZ_OP_REDUCE_WINDOW ? site->count / 2
                                                                                    : site->count;
}

static tensor_array batch_plain(const batch_site *site) {
    tensor_array operands = operand_tensors(site);
    for (int i = 0; i < site->count; i++) {
        if (i < count_arrays(site))
            operands.at[i] = with_batch(site->operands[i], site->size);
        else if (site->operands[i].has_batch)
            return batch_by_loop(site);
    }
    operation op = *site->op;
    any_attributes wider;
    if (make_room(site->op, site->size, &wider))
        op.attributes = &wider;
    return primitive_all(site->work, &op, operands.at, operands.count);
}

static tensor_array batch_barrier(const batch_site *site) {
    return primitive_all(site->work, site->op, operand_tensors(site).at, site->count);
}

/* The rows that it swaps stay first. */
static tensor_array batch_exchange(const batch_site *site) {
    int64_t axis = site->op->exchange->is_permutation ? 0 : 1;
    tz_tensor *moved = primitive(site->op, TENSORS(move_axis(site->operands[0].tensor, 0, axis)));
    return TENSOR_ARRAY(site->work, move_axis(moved, axis, 0));
}

static batch_rule *const rules[OP_COUNT] = {
    [TZ_OP_EXCHANGE] = batch_exchange,
    [TZ_OP_DOT_GENERAL] = batch_dot,
    [TZ_OP_CONVOLUTION] = batch_convolution,
    [TZ_OP_GATHER] = batch_gather,
    [TZ_OP_SCATTER] = batch_scatter,
    [TZ_OP_DYNAMIC_SLICE] = batch_dynamic_slice,
    [TZ_OP_DYNAMIC_UPDATE_SLICE] = batch_dynamic_update_slice,
    [TZ_OP_CALL] = batch_call,
    [TZ_OP_WHILE] = batch_while,
    [TZ_OP_CASE] = batch_case,
    [TZ_OP_BARRIER] = batch_barrier,
    [TZ_OP_CHECKPOINT] = batch_call,
    [TZ_OP_CUSTOM_JVP] = batch_custom_derivative,
    [TZ_OP_CUSTOM_VJP] = batch_custom_derivative,
    [TZ_OP_CUSTOM] = batch_kernel,
};

static tensor_array batch_step(const batch_site *site) {
    bool is_any_batched = false;
    for (int i = 0; i < site->count; i++)
        is_any_batched |= site->operands[i].has_batch;
    if (!is_any_batched)
        return primitive_all(site->work, site->op, operand_tensors(site).at, site->count);
    return (rules[site->op->kind] ? rules[site->op->kind] : batch_plain)(site);
}

static void require_room(const txpr *source) {
    for (int i = 0; i < source->types.count; i++)
        if (source->types.at[i]->shape.count == TZ_MAX_RANK)
            fail(TZ_LIMIT_EXCEEDED, "vmap: %s has no room for a batch, because a tensor has at most %d axes",
                 TYPE_TEXT(source->types.at[i]), TZ_MAX_RANK);
}

static void replay(arena *work, const flow *active, int64_t size, batched *values) {
    const txpr *source = active->source;
    for (int number = 0; number < source->instructions.count; number++) {
        const instruction *step = &source->instructions.at[number];
        batched *operands = NEW(work, batched, step->operand_count);
        for (int i = 0; i < step->operand_count; i++)
            operands[i] = values[step->operands[i]];
        batch_site site = {work,   &step->op, operands, step->operand_count,    size,
                           source, step,      active,   active->regions[number]};
        tensor_array results = batch_step(&site);
        for (int i = 0; i < step->result_count; i++) {
            tensor_require(operation_name(&step->op), results.at[i]);
            values[step->result + i] = (batched){results.at[i], result_has_batch(&site, i)};
        }
    }
}

/* An empty batch is run as a batch of zeros, for the sake of the outputs that do not depend on it. */
static batched *batch_nothing(arena *work, const txpr *source, const batched *inputs) {
    batched *stand_ins = NEW(work, batched, source->inputs.count);
    for (int i = 0; i < source->inputs.count; i++)
        stand_ins[i] = inputs[i].has_batch ? (batched){rows_like(input_type(source, i), 1), true} : inputs[i];
    batched *outputs = batch_program(work, source, stand_ins, 1);
    for (int i = 0; i < source->outputs.count; i++)
        outputs[i].tensor = outputs[i].has_batch ? rows_like(output_type(source, i), 0) : outputs[i].tensor;
    return outputs;
}

batched *batch_program(arena *work, const txpr *source, const batched *inputs, int64_t size) {
    require_room(source);
    if (size == 0)
        return batch_nothing(work, source, inputs);
    batched *values = NEW(work, batched, source->variables.count);
    bool *has_batch = NEW(work, bool, source->inputs.count);
    for (int i = 0; i < source->inputs.count; i++) {
        values[source->inputs.at[i]] = inputs[i];
        has_batch[i] = inputs[i].has_batch;
    }
    replay(work, flow_of_values(work, source, has_batch), size, values);
    batched *outputs = NEW(work, batched, source->outputs.count);
    for (int i = 0; i < source->outputs.count; i++)
        outputs[i] = values[source->outputs.at[i]];
    return outputs;
}

tensor_array batch_recipe(arena *work, region_recipe recipe, const batched *inputs, int count, int64_t size) {
    tensor_type *types = NEW(work, tensor_type, count);
    for (int i = 0; i < count; i++) {
        tensor_require("vmap", inputs[i].tensor);
        const tensor_type *type = &inputs[i].tensor->type;
        types[i] = (tensor_type){type->dtype,
                                 dims_pick(&type->shape, dims_range(inputs[i].has_batch, type->shape.count))};
    }
    lowered traced = region_trace(work, "vmap", types, count, recipe);
    batched *all = NEW(work, batched, count + traced.found.count);
    for (int i = 0; i < count + traced.found.count; i++)
        all[i] = i < count ? inputs[i] : (batched){traced.found.at[i - count].tensor, false};
    const batched *outputs = batch_program(work, optimize_for_transform(work, traced.program), all, size);
    tensor_array results = {0};
    for (int i = 0; i < traced.program->outputs.count; i++)
        PUSH(work, results, with_batch(outputs[i], size));
    return results;
}
