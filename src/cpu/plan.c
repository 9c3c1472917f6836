/* Adding steps and storage to a plan. */
#include "cpu/plan.h"

#include "cpu/sort.h"
#include "reference/reference.h"

int plan_temporary(plan *whole, int64_t bytes, const char *purpose) {
    return PUSH(whole->work, whole->storages, (storage){bytes, .value = ABSENT, purpose});
}

int plan_storage(plan *whole, int value) {
    value = fusion_home(whole->fused, value);
    if (whole->storage_numbers[value] == 0) {
        storage added = {(int64_t)type_bytes(txpr_type(whole->source, value)), .value = value};
        const instruction *constant = txpr_producer(whole->source, value);
        if (constant && whole->fused->roles[whole->source->variables.at[value].producer] == GIVEN)
            added.place = (place){CONSTANT, .data = constant->op.constant->elements.data};
        whole->storage_numbers[value] = 1 + PUSH(whole->work, whole->storages, added);
    }
    return whole->storage_numbers[value] - 1;
}

static slot *slot_for(plan *whole, plan_step *kernel, int storage_number) {
    for (int i = 0; i < kernel->slots.count; i++)
        if (kernel->slots.at[i].storage == storage_number)
            return &kernel->slots.at[i];
    int added = PUSH(whole->work, kernel->slots, (slot){.storage = storage_number});
    return &kernel->slots.at[added];
}

static void add_slots(plan *whole, plan_step *kernel, const nest *loops) {
    for (int i = 0; i < loops->touches.count; i++) {
        const touch *use = &loops->touches.at[i];
        slot *own = slot_for(whole, kernel, use->element->storage);
        own->is_read |= !use->is_store;
        own->may_change = own->is_written |= use->is_store;
    }
}

void list_slots(plan *whole, plan_step *kernel) {
    kernel->slots.count = 0;
    for (int i = 0; i < kernel->stages.count; i++)
        add_slots(whole, kernel, kernel->stages.at[i].loops);
    add_slots(whole, kernel, kernel->loops);
}

void plan_kernel(plan *whole, plan_step kernel) {
    nest_list_terms(kernel.loops);
    list_slots(whole, &kernel);
    PUSH(whole->work, whole->steps, kernel);
}

void plan_copy(plan *whole, int from, int to) {
    plan_step copy = {.kind = STEP_COPY};
    PUSH(whole->work, copy.slots, (slot){from, .is_read = true});
    PUSH(whole->work, copy.slots, (slot){to, .is_written = true});
    PUSH(whole->work, whole->steps, copy);
}

static void run_reference(ROUTINE_PARAMETERS) {
    context->status = reference_run(details, data, workspace, context);
}

static const routine *prepare_fallback(plan *whole, plan_step *call) {
    const instruction *origin = call->origin;
    if (whole->request->context->no_fallback && origin->op.kind != TZ_OP_CUSTOM &&
        !op_is(origin->op.kind, EFFECT))
        fail(TZ_UNSUPPORTED, "%s: no code can be generated for it%s%s, and the context allows no fallback",
             operation_name(&origin->op), origin->operand_count ? " on " : "",
             origin->operand_count ? TYPE_TEXT(operand_type(whole->source, origin, 0)) : "");
    const reference_step *prepared = reference_prepare(whole->lasting, whole->source, origin);
    call->kind = STEP_REFERENCE;
    routine fallback = {operation_name(&origin->op), run_reference, prepared, 1,
                        .workspace_bytes = reference_scratch_bytes(prepared)};
    return arena_copy(whole->lasting, &fallback, sizeof fallback);
}

static const routine *find_routine(plan *whole, plan_step *call) {
    switch (call->origin->op.kind) {
    case TZ_OP_SORT:
        return sort_prepare(whole, call);
    case TZ_OP_TOP_K:
        return top_k_prepare(whole, call);
    default:
        return routine_prepare(whole->lasting, whole->source, call->origin,
                               whole->machine.target->vector_bytes);
    }
}

void plan_call(plan *whole, const instruction *origin) {
    plan_step call = {.kind = STEP_ROUTINE, .origin = origin};
    const routine *library = find_routine(whole, &call);
    call.routine = library ? library : prepare_fallback(whole, &call);
    call.tasks = call.routine->tasks;
    call.is_shared = call.tasks > 1 && is_worth_sharing(&whole->machine, (double)call.routine->cycles);
    call.workspace_bytes = call.routine->workspace_bytes;
    for (int i = 0; i < origin->operand_count; i++)
        PUSH(whole->work, call.slots, (slot){plan_storage(whole, origin->operands[i]), .is_read = true});
    for (int i = 0; i < origin->result_count; i++)
        PUSH(whole->work, call.slots, (slot){plan_storage(whole, origin->result + i), .is_written = true});
    PUSH(whole->work, whole->steps, call);
}
