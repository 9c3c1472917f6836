/* From a finished function to machine code: allocation, each step in turn, and the branches. */
#include "kir/arm/emitter.h"

enum { LOOP_ALIGNMENT = 16, LONGEST_JUMP = 1 << 27 };

static kir_form form_of(const kir_function *function, const kir_instruction *instruction) {
    switch (instruction->opcode == KIR_TEST ? KIR_FOR_WORD : kir_family_of(instruction)) {
    case KIR_FOR_WORD:
        return arm_word_form(function, instruction);
    case KIR_FOR_VECTOR:
        return arm_vector_form(function, instruction);
    case KIR_FOR_SHUFFLE:
        return arm_shuffle_form(function, instruction);
    default:
        return (kir_form){0};
    }
}

/* x16 and x17 are scratch, x18 is the platform's, and x29 and x30 are the frame's. */
static const kir_machine machine = {
    .allocatable = {UINT16_MAX | 0x3FF << ARM_X19, UINT64_MAX << (ARM_SCRATCH_VECTOR + 1)},
    .scratch = {ARM_SCRATCH_WORD, ARM_SCRATCH_VECTOR},
    .arguments = {ARM_X0, ARM_X1, ARM_X2, ARM_X3},
    .form = form_of,
};

static bool *find_whole_reads(arena *work, const kir_function *function) {
    bool *is_read_whole = NEW(work, bool, function->code.count);
    for (kir_value value = 1; value < function->code.count; value++) {
        const kir_instruction *instruction = kir_at(function, value);
        int element = arm_element_operand(function, instruction);
        for (int i = 0; i < KIR_OPERANDS; i++)
            is_read_whole[instruction->operand[i]] |= i != element;
    }
    return is_read_whole;
}

static int close_region(arm_emitter *emitter) {
    ENSURE(emitter->open_regions.count > 0);
    return emitter->open_regions.at[--emitter->open_regions.count];
}

static void emit_control(arm_emitter *emitter, const kir_step *step) {
    const kir_instruction *instruction = arm_instruction(emitter, step);
    arm_code *code = &emitter->code;
    switch (instruction->opcode) {
    case KIR_TEST:
        emitter->condition = arm_compare_words(emitter, step, instruction->detail);
        break;
    case KIR_IF:
        PUSH(emitter->work, emitter->open_regions,
             arm_jump_ahead(code, emitter->condition ^ 1, emitter->is_far));
        break;
    case KIR_END_IF:
        arm_land(code, close_region(emitter));
        break;
    case KIR_LOOP:
        arm_align(code, LOOP_ALIGNMENT);
        PUSH(emitter->work, emitter->open_regions, arm_label(code));
        break;
    case KIR_END_LOOP:
        arm_jump_back(code, emitter->condition, close_region(emitter));
        break;
    case KIR_SPARE_ADDRESS:
        arm_add_number(code, step->result, ARM_SP, emitter->spare_offset);
        break;
    case KIR_COPY:
        arm_move(code, step->result, step->operand[0]);
        break;
    default:
        break;
    }
}

static void emit_step(arm_emitter *emitter, const kir_step *step) {
    static void (*const emitters[])(arm_emitter *, const kir_step *) = {
        [KIR_FOR_CONTROL] = emit_control,     [KIR_FOR_WORD] = arm_emit_word,
        [KIR_FOR_VECTOR] = arm_emit_vector,   [KIR_FOR_CONVERSION] = arm_emit_conversion,
        [KIR_FOR_SHUFFLE] = arm_emit_shuffle, [KIR_FOR_ACCESS] = arm_emit_access,
        [KIR_FOR_CALL] = arm_emit_call,       [KIR_FOR_REQUEST] = arm_emit_request,
    };
    switch ((kir_action)step->action) {
    case KIR_RUN:
        emitters[kir_family_of(arm_instruction(emitter, step))](emitter, step);
        if (emitter->allocation.slots[step->value] != KIR_NO_SLOT)
            arm_stash(emitter, step->value, step->result);
        break;
    case KIR_MOVE:
        arm_move(&emitter->code, step->result, step->operand[0]);
        break;
    case KIR_FETCH:
        arm_fetch(emitter, step->result, step->value);
        break;
    case KIR_STASH:
        arm_stash(emitter, step->value, step->operand[0]);
        break;
    }
}

static void emit_function(arm_emitter *emitter) {
    emitter->code = (arm_code){.bytes = {.owner = emitter->work}};
    arm_enter(emitter);
    for (int i = 0; i < emitter->allocation.steps.count; i++)
        emit_step(emitter, &emitter->allocation.steps.at[i]);
    arm_leave(emitter);
}

size_t arm_emit(arena *work, const kir_function *function, text *code) {
    arena *temporary = arena_child(work);
    arm_emitter emitter = {.work = temporary,
                           .function = function,
                           .allocation = kir_allocate(temporary, function, &machine),
                           .is_read_whole = find_whole_reads(temporary, function),
                           .pool = kir_pool_make(temporary, function)};
    emit_function(&emitter);
    /* Only now is it known whether every jump ahead was in reach. */
    emitter.is_far = emitter.code.bytes.length >= ARM_NEAR_BYTES;
    if (emitter.is_far)
        emit_function(&emitter);
    ENSURE(emitter.code.bytes.length < LONGEST_JUMP);
    size_t start = kir_append_kernel(code, &emitter.pool, &emitter.code.bytes);
    arena_release_early(work, temporary);
    return start;
}
