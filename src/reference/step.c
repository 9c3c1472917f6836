/* Running one instruction. */
#include "reference/evaluation.h"

const tensor_type *slot_type(const evaluation *site, int slot) {
    const instruction *step = site->step->instruction;
    return txpr_type(site->step->source,
                     slot < site->count ? step->operands[slot] : step->result + slot - site->count);
}

scalar slot_load(const evaluation *site, int slot, int64_t index) {
    return scalar_load(slot_type(site, slot)->dtype, site->data[slot], index);
}

void slot_store(const evaluation *site, int slot, int64_t index, scalar value) {
    scalar_store(slot_type(site, slot)->dtype, site->data[slot], index, value);
}

void slot_move(const evaluation *site, int to, int64_t to_index, int from, int64_t from_index) {
    int64_t size = (int64_t)tz_dtype_size(slot_type(site, to)->dtype);
    copy_bytes((char *)site->data[to] + to_index * size, (char *)site->data[from] + from_index * size,
               (size_t)size);
}

void slot_copy(const evaluation *site, int to, int from) {
    copy_bytes(site->data[to], site->data[from], type_bytes(slot_type(site, to)));
}

int64_t slot_index(const evaluation *site, int slot, int64_t index) {
    int64_t value = slot_load(site, slot, index).integer;
    return value < 0 && slot_type(site, slot)->dtype == TZ_U64 ? INT64_MAX : value;
}

int64_t region_scratch_bytes(const txpr *region) {
    return (region->variables.count + region->outputs.count) * (int64_t)sizeof(scalar);
}

scalar *region_input(const evaluation *site, int index) {
    return (scalar *)site->scratch + site->op->regions[0]->inputs.at[index];
}

const scalar *region_run(const evaluation *site) {
    const txpr *region = site->op->regions[0];
    scalar *values = (scalar *)site->scratch;
    for (int i = 0; i < region->instructions.count; i++) {
        const instruction *step = &region->instructions.at[i];
        if (step->op.kind == TZ_OP_CONSTANT) {
            values[step->result] = constant_element(step->op.constant, 0);
            continue;
        }
        scalar operands[3];
        for (int j = 0; j < step->operand_count; j++)
            operands[j] = values[step->operands[j]];
        tz_dtype dtype = operand_type(region, step, step->operand_count - 1)->dtype;
        values[step->result] = scalar_round(txpr_type(region, step->result)->dtype,
                                            reference_element(&step->op, dtype, operands));
    }
    scalar *outputs = values + region->variables.count;
    for (int i = 0; i < region->outputs.count; i++)
        outputs[i] = values[region->outputs.at[i]];
    return outputs;
}

static void evaluate_elementwise(const evaluation *site) {
    tz_dtype dtype = slot_type(site, site->count - 1)->dtype;
    int64_t elements = type_elements(slot_type(site, 0));
    for (int64_t i = 0; i < elements; i++) {
        scalar operands[3];
        for (int slot = 0; slot < site->count; slot++)
            operands[slot] = slot_load(site, slot, i);
        slot_store(site, site->count, i, reference_element(site->op, dtype, operands));
    }
}

static void evaluate_constant(const evaluation *site) {
    byte_span elements = site->op->constant->elements;
    size_t bytes = type_bytes(slot_type(site, 0));
    for (size_t offset = 0; offset < bytes; offset += elements.size)
        copy_bytes((char *)site->data[0] + offset, elements.data, elements.size);
}

static void evaluate_iota(const evaluation *site) {
    const tensor_type *type = slot_type(site, 0);
    int64_t next = 0;
    FOR_EACH(index, &type->shape) {
        scalar position = {.integer = index.at[site->op->iota->axis]};
        slot_store(site, 0, next++, scalar_convert(position, TZ_I64, type->dtype));
    }
}

static void evaluate_bitcast(const evaluation *site) {
    slot_copy(site, 1, 0);
}

static void (*const evaluators[OP_COUNT])(const evaluation *site) = {
    [TZ_OP_CONSTANT] = evaluate_constant,
    [TZ_OP_IOTA] = evaluate_iota,
    [TZ_OP_BITCAST] = evaluate_bitcast,
    [TZ_OP_DOT_GENERAL] = evaluate_dot,
    [TZ_OP_CONVOLUTION] = evaluate_convolution,
    [TZ_OP_GATHER] = evaluate_gather,
    [TZ_OP_SCATTER] = evaluate_scatter,
    [TZ_OP_REDUCE] = evaluate_reduction,
    [TZ_OP_REDUCE_WINDOW] = evaluate_reduction,
    [TZ_OP_SORT] = evaluate_sort,
    [TZ_OP_CUMULATIVE] = evaluate_cumulative,
    [TZ_OP_TOP_K] = evaluate_top_k,
    [TZ_OP_FFT] = evaluate_fft,
    [TZ_OP_CHOLESKY] = evaluate_matrix,
    [TZ_OP_LU] = evaluate_matrix,
    [TZ_OP_TRIANGULAR_SOLVE] = evaluate_matrix,
};

const reference_step *reference_prepare(arena *owner, const txpr *source, const instruction *step) {
    reference_step *prepared = NEW(owner, reference_step, 1);
    *prepared = (reference_step){.source = source, .instruction = step};
    if (op_is(step->op.kind, OPAQUE))
        opaque_prepare(owner, prepared);
    else if (step->op.region_count > 0)
        prepared->scratch_bytes = region_scratch_bytes(step->op.regions[0]);
    if (step->op.kind == TZ_OP_SORT)
        prepared->scratch_bytes +=
            2 * operand_type(source, step, 0)->shape.at[*step->op.axis] * (int64_t)sizeof(int64_t);
    if (step->op.kind == TZ_OP_TOP_K)
        prepared->scratch_bytes = *step->op.k * (int64_t)sizeof(int64_t);
    if (step->op.kind == TZ_OP_FFT)
        prepared->scratch_bytes = fft_scratch_bytes(operand_type(source, step, 0), step->op.fft);
    if (evaluators[step->op.kind] == evaluate_matrix)
        prepared->scratch_bytes = matrix_scratch_bytes(txpr_type(source, step->result));
    return prepared;
}

int64_t reference_scratch_bytes(const reference_step *step) {
    return step->scratch_bytes;
}

tz_status reference_run(const reference_step *step, void *const *data, void *scratch, execution *call) {
    const operation *op = &step->instruction->op;
    evaluation site = {step, op, step->instruction->operand_count, data, scratch, call};
    if (op_is(op->kind, OPAQUE))
        return evaluate_opaque(&site);
    if (evaluators[op->kind])
        evaluators[op->kind](&site);
    else if (op_is(op->kind, ELEMENTWISE))
        evaluate_elementwise(&site);
    else
        evaluate_view(&site);
    return TZ_OK;
}
