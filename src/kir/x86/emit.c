/* From a finished function to machine code: allocation, each step in turn, and the branches. */
#include "kir/x86/emitter.h"

enum { JCC_SHORT = 0x70, JCC_NEAR = 0x800F, LOOP_ALIGNMENT = 16 };

static kir_form form_of(const kir_function *function, const kir_instruction *instruction) {
    switch (instruction->opcode == KIR_TEST ? KIR_FOR_WORD : kir_family_of(instruction)) {
    case KIR_FOR_WORD:
        return x86_word_form(function, instruction);
    case KIR_FOR_VECTOR:
        return x86_vector_form(function, instruction);
    case KIR_FOR_SHUFFLE:
        return x86_shuffle_form(function, instruction);
    default:
        return (kir_form){.separate = instruction->opcode == KIR_GATHER};
    }
}

static kir_machine machine_for(bool evex) {
    kir_registers vectors = (kir_registers)(evex ? UINT32_MAX : UINT16_MAX) << X86_XMM0;
    /* k0 cannot mask an instruction. */
    kir_registers masks = evex ? (kir_registers)0xFE << X86_K0 : 0;
    return (kir_machine){
        .allocatable = {UINT16_MAX & ~kir_only(X86_RSP) & ~kir_only(X86_SCRATCH_WORD),
                        vectors & ~kir_only(X86_SCRATCH_VECTOR), masks & ~kir_only(X86_SCRATCH_MASK)},
        .scratch = {X86_SCRATCH_WORD, X86_SCRATCH_VECTOR, X86_SCRATCH_MASK},
        .arguments = {X86_RDI, X86_RSI, X86_RDX, X86_RCX},
        .form = form_of,
        .can_fold = x86_can_fold,
    };
}

static void jump_near(text *code, int condition, int64_t distance) {
    x86_bytes(code, JCC_NEAR | condition << 8, 2);
    x86_bytes(code, distance, 4);
}

static void jump_back(text *code, int condition, int target) {
    int64_t distance = target - (int64_t)code->length;
    if (distance - 2 >= INT8_MIN)
        x86_bytes(code, JCC_SHORT | condition | (uint8_t)(distance - 2) << 8, 2);
    else
        jump_near(code, condition, distance - 6);
}

/* Points the jump that ends at `jump_end` here. */
static void land(text *code, int jump_end) {
    int32_t distance = (int32_t)code->length - jump_end;
    copy_bytes(code->chars + jump_end - sizeof distance, &distance, sizeof distance);
}

static int close_region(x86_emitter *emitter) {
    ENSURE(emitter->open_regions.count > 0);
    return emitter->open_regions.at[--emitter->open_regions.count];
}

static void emit_control(x86_emitter *emitter, const kir_step *step) {
    const kir_instruction *instruction = x86_instruction(emitter, step);
    text *code = &emitter->code;
    switch (instruction->opcode) {
    case KIR_TEST:
        emitter->condition = x86_compare_words(emitter, step, instruction->detail);
        break;
    case KIR_IF:
        jump_near(code, emitter->condition ^ 1, 0);
        PUSH(emitter->work, emitter->open_regions, (int)code->length);
        break;
    case KIR_END_IF:
        land(code, close_region(emitter));
        break;
    case KIR_LOOP:
        x86_pad_with_nops(code, LOOP_ALIGNMENT);
        PUSH(emitter->work, emitter->open_regions, (int)code->length);
        break;
    case KIR_END_LOOP:
        jump_back(code, emitter->condition, close_region(emitter));
        break;
    case KIR_SPARE_ADDRESS:
        x86_legacy(code, X86_LEA, step->result, x86_memory(X86_RSP, emitter->spare_offset, 8));
        break;
    case KIR_COPY:
        x86_move(emitter, (kir_type)instruction->type, step->result, x86_register(step->operand[0]));
        break;
    default:
        break;
    }
}

static void emit_step(x86_emitter *emitter, const kir_step *step) {
    static void (*const emitters[])(x86_emitter *, const kir_step *) = {
        [KIR_FOR_CONTROL] = emit_control,     [KIR_FOR_WORD] = x86_emit_word,
        [KIR_FOR_VECTOR] = x86_emit_vector,   [KIR_FOR_CONVERSION] = x86_emit_conversion,
        [KIR_FOR_SHUFFLE] = x86_emit_shuffle, [KIR_FOR_ACCESS] = x86_emit_access,
        [KIR_FOR_CALL] = x86_emit_call,       [KIR_FOR_REQUEST] = x86_emit_request,
    };
    const kir_instruction *instruction = x86_instruction(emitter, step);
    switch ((kir_action)step->action) {
    case KIR_RUN:
        emitters[kir_family_of(instruction)](emitter, step);
        if (emitter->allocation.slots[step->value] != KIR_NO_SLOT)
            x86_stash(emitter, step->value, step->result);
        break;
    case KIR_MOVE:
        x86_move(emitter, (kir_type)instruction->type, step->result, x86_register(step->operand[0]));
        break;
    case KIR_FETCH:
        x86_fetch(emitter, step->result, step->value);
        break;
    case KIR_STASH:
        x86_stash(emitter, step->value, step->operand[0]);
        break;
    }
}

size_t x86_emit(arena *work, const kir_function *function, text *code) {
    arena *temporary = arena_child(work);
    bool evex = function->has->mask_registers;
    kir_machine machine = machine_for(evex);
    x86_emitter emitter = {.work = temporary,
                           .function = function,
                           .evex = evex,
                           .allocation = kir_allocate(temporary, function, &machine),
                           .code = {.owner = temporary},
                           .pool = kir_pool_make(temporary, function),
                           .pooled = NEW(temporary, int32_t, function->code.count)};
    x86_enter(&emitter);
    for (int i = 0; i < emitter.allocation.steps.count; i++)
        emit_step(&emitter, &emitter.allocation.steps.at[i]);
    x86_leave(&emitter);
    ENSURE(emitter.code.length < INT32_MAX / 2);
    size_t start = kir_append_kernel(code, &emitter.pool, &emitter.code);
    arena_release_early(work, temporary);
    return start;
}
