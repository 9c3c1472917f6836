/* Running a whole program. Every value is computed in scratch, and the outputs are copied out at the very
 * end, so an output may overwrite any input. */
#include "reference/evaluation.h"
#include "runtime/scratch.h"

typedef struct block_step {
    const reference_step *step;
    int64_t scratch_offset;
} block_step;

/* Its scratch starts with a pointer to each variable, and then room for one instruction's. */
struct reference_block {
    const txpr *source;
    block_step *steps;
    int64_t *offsets; /* of each variable; 0 for an input that stays where it is */
    int64_t scratch_bytes;
};

/* For each variable, the last instruction that needs it. */
static int *last_uses(arena *owner, const txpr *source, int *out_most_slots) {
    int *last = NEW(owner, int, source->variables.count);
    for (int i = 0; i < source->instructions.count; i++) {
        const instruction *step = &source->instructions.at[i];
        for (int j = 0; j < step->operand_count; j++)
            last[step->operands[j]] = i;
        for (int j = 0; j < step->result_count; j++)
            last[step->result + j] = i;
        *out_most_slots = (int)max64(*out_most_slots, step->operand_count + step->result_count);
    }
    for (int i = 0; i < source->outputs.count; i++)
        last[source->outputs.at[i]] = source->instructions.count;
    return last;
}

static int slot_variable(const instruction *step, int slot) {
    return slot < step->operand_count ? step->operands[slot] : step->result + slot - step->operand_count;
}

static int64_t variable_bytes(const txpr *source, int value) {
    return max64(1, (int64_t)type_bytes(txpr_type(source, value)));
}

const reference_block *block_prepare(arena *owner, const txpr *source) {
    reference_block *block = NEW(owner, reference_block, 1);
    *block = (reference_block){source, NEW(owner, block_step, source->instructions.count),
                               NEW(owner, int64_t, source->variables.count), 0};
    arena *work = arena_child(owner);
    scratch_layout layout = {.owner = work};
    int most_slots = 1;
    int *last = last_uses(work, source, &most_slots);
    scratch_take(&layout, (source->variables.count + most_slots) * (int64_t)sizeof(void *));
    for (int i = 0; i < source->inputs.count; i++)
        if (last[source->inputs.at[i]] == source->instructions.count)
            block->offsets[source->inputs.at[i]] =
                scratch_take(&layout, variable_bytes(source, source->inputs.at[i]));

    for (int i = 0; i < source->instructions.count; i++) {
        const instruction *step = &source->instructions.at[i];
        const reference_step *prepared = reference_prepare(owner, source, step);
        for (int value = step->result; value < step->result + step->result_count; value++)
            block->offsets[value] = scratch_take(&layout, variable_bytes(source, value));
        block->steps[i] = (block_step){prepared, scratch_take(&layout, prepared->scratch_bytes)};
        scratch_give_back(&layout, block->steps[i].scratch_offset, prepared->scratch_bytes);
        for (int slot = 0; slot < step->operand_count + step->result_count; slot++) {
            int value = slot_variable(step, slot);
            if (last[value] == i && block->offsets[value] > 0) {
                scratch_give_back(&layout, block->offsets[value], variable_bytes(source, value));
                last[value] = ABSENT;
            }
        }
    }
    block->scratch_bytes = layout.bytes;
    arena_release_early(owner, work);
    return block;
}

int64_t block_scratch_bytes(const reference_block *block) {
    return block->scratch_bytes;
}

tz_status block_run(const reference_block *block, const void *const *inputs, void *const *outputs,
                    char *scratch, execution *call) {
    const txpr *source = block->source;
    if (is_cancelled(call))
        return TZ_CANCELLED;
    void **values = (void **)scratch;
    void **slots = values + source->variables.count;
    for (int value = 0; value < source->variables.count; value++)
        values[value] = scratch + block->offsets[value];
    for (int i = 0; i < source->inputs.count; i++) {
        int value = source->inputs.at[i];
        if (block->offsets[value] > 0)
            copy_bytes(values[value], inputs[i], type_bytes(txpr_type(source, value)));
        else
            values[value] = (void *)inputs[i];
    }
    for (int i = 0; i < source->instructions.count; i++) {
        const instruction *step = &source->instructions.at[i];
        for (int slot = 0; slot < step->operand_count + step->result_count; slot++)
            slots[slot] = values[slot_variable(step, slot)];
        tz_status status =
            reference_run(block->steps[i].step, slots, scratch + block->steps[i].scratch_offset, call);
        if (status != TZ_OK || is_cancelled(call))
            return status != TZ_OK ? status : TZ_CANCELLED;
    }
    for (int i = 0; i < source->outputs.count; i++)
        copy_bytes(outputs[i], values[source->outputs.at[i]], type_bytes(output_type(source, i)));
    return TZ_OK;
}

static void entry(execution *call, void *const *buffers, int64_t task, void *workspace) {
    (void)buffers;
    (void)task;
    (void)workspace;
    const reference_block *block = *call->links->constants;
    call->status = block_run(block, call->inputs, call->outputs, call->scratch, call);
}

static tz_status run(const program *self, execution *call) {
    call->links = &(linkage){.constants = &self->details};
    return execute(entry, call);
}

static void compile(const backend *self, arena *work, const compile_request *request, program *out_program) {
    (void)self;
    const reference_block *block =
        block_prepare(&out_program->memory, txpr_hold(&out_program->memory, request->source));
    out_program->details = block;
    out_program->scratch_bytes = (size_t)block->scratch_bytes;
    out_program->outside_bytes = txpr_weight(work, request->source);
    out_program->run = run;
    if (request->plan_text)
        text_print(request->plan_text, "%d steps on the reference evaluator, with %zu bytes of scratch\n",
                   request->source->instructions.count, out_program->scratch_bytes);
}

const backend reference_backend = {"reference", "none", NULL, compile};
