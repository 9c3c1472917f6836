/* The stack frame, and calls out of a kernel. From the stack pointer up, a frame holds the caller's
 * registers, what a call passes and saves, the spare word, and the slots. */
#include "kir/arm/emitter.h"

#include "base/shape.h"

enum { BLR = 0x563F0000, RET = 0x565F0000, PAGE_BYTES = 4096, STACK_ALIGNMENT = 16 };
/* A call's area has its result and two operands, and then the registers. */
enum { CALL_VECTORS = 3, CALL_BYTES = (CALL_VECTORS + 32) * ARM_VECTOR_BYTES + 8 * ARM_X16 };

/* x19 to x28, and the low halves of v8 to v15. */
static const kir_registers kept_words = (kir_registers)0x3FF << ARM_X19;
static const kir_registers kept_halves = (kir_registers)0xFF << ARM_V8;

static bool makes_calls(const arm_emitter *emitter) {
    return emitter->function->callees.count > 0;
}

/* The frame pointer and the return address lie side by side, as the record that profilers follow. */
static kir_registers callers_registers(const arm_emitter *emitter) {
    kir_registers record = makes_calls(emitter) ? kir_only(ARM_X29) | kir_only(ARM_X30) : 0;
    return record | (emitter->allocation.used & (kept_words | kept_halves));
}

/* Moves registers to or from consecutive places. Returns the offset after them. */
static int32_t move_all(arm_emitter *emitter, arm_transfer transfer, kir_registers set, int size,
                        int32_t offset) {
    for (; set; offset += size)
        arm_access(&emitter->code, transfer, size, kir_take_lowest(&set), arm_memory(ARM_SP, offset));
    return offset;
}

static void lay_out(arm_emitter *emitter) {
    const int *count = emitter->allocation.slot_count;
    ENSURE(count[KIR_WORDS] + count[KIR_VECTORS] < INT32_MAX / 128);
    int64_t saved = __builtin_popcountll(callers_registers(emitter));
    emitter->call_offset = (int32_t)round_up(8 * saved, STACK_ALIGNMENT);
    emitter->spare_offset = emitter->call_offset + (makes_calls(emitter) ? CALL_BYTES : 0);
    emitter->slot_offset[KIR_WORDS] =
        emitter->spare_offset + (kir_has_opcode(emitter->function, KIR_SPARE_ADDRESS) ? 8 : 0);
    emitter->slot_offset[KIR_VECTORS] =
        (int32_t)round_up(emitter->slot_offset[KIR_WORDS] + 8 * count[KIR_WORDS], STACK_ALIGNMENT);
    emitter->frame_bytes =
        (int32_t)round_up(emitter->slot_offset[KIR_VECTORS] +
                              count[KIR_VECTORS] * arm_slot_bytes(emitter->function, KIR_VECTORS),
                          STACK_ALIGNMENT);
}

void arm_enter(arm_emitter *emitter) {
    arm_code *code = &emitter->code;
    lay_out(emitter);
    /* Every page is touched in turn, so that a large frame cannot step over the stack's guard. */
    int32_t remaining = emitter->frame_bytes;
    for (; remaining >= PAGE_BYTES; remaining -= PAGE_BYTES) {
        arm_add_number(code, ARM_SP, ARM_SP, -PAGE_BYTES);
        arm_access(code, ARM_STORE, 8, ARM_ZERO, arm_memory(ARM_SP, 0));
    }
    arm_add_number(code, ARM_SP, ARM_SP, -remaining);
    move_all(emitter, ARM_STORE, callers_registers(emitter), 8, 0);
    if (makes_calls(emitter))
        arm_add_number(code, ARM_X29, ARM_SP,
                       INT64_C(8) * __builtin_popcountll(emitter->allocation.used & kept_words));
}

void arm_leave(arm_emitter *emitter) {
    move_all(emitter, ARM_LOAD, callers_registers(emitter), 8, 0);
    arm_add_number(&emitter->code, ARM_SP, ARM_SP, emitter->frame_bytes);
    arm_word(&emitter->code, RET, ARM_NONE, ARM_X30, ARM_NONE);
}

static arm_address call_vector(const arm_emitter *emitter, int number) {
    return arm_memory(ARM_SP, emitter->call_offset + number * ARM_VECTOR_BYTES);
}

/* Calls are rare, or slow anyway. Saving registers here keeps their cost off every other path. */
static void save_or_restore(arm_emitter *emitter, arm_transfer transfer, kir_registers live) {
    kir_registers words = live & UINT32_MAX, vectors = live ^ words;
    int bytes = arm_slot_bytes(emitter->function, KIR_VECTORS);
    if (bytes == 8)
        vectors &= ~kept_halves;
    int32_t offset =
        move_all(emitter, transfer, vectors, bytes, (int32_t)call_vector(emitter, CALL_VECTORS).displacement);
    move_all(emitter, transfer, words & ~kept_words, 8, offset);
}

void arm_emit_call(arm_emitter *emitter, const kir_step *step) {
    const kir_function *function = emitter->function;
    const kir_instruction *call = arm_instruction(emitter, step);
    arm_code *code = &emitter->code;
    save_or_restore(emitter, ARM_STORE, step->live);
    for (int i = 0; i < 2 && call->operand[i]; i++)
        arm_access(code, ARM_STORE, ARM_VECTOR_BYTES, step->operand[i], call_vector(emitter, 1 + i));
    arm_move(code, ARM_SCRATCH_WORD, step->operand[2]);
    for (int i = 0; i < CALL_VECTORS; i++)
        arm_add_number(code, ARM_X0 + i, ARM_SP, call_vector(emitter, i).displacement);
    arm_move_number(code, ARM_X3, function->lanes);
    arm_word(code, BLR, ARM_NONE, ARM_SCRATCH_WORD, ARM_NONE);
    save_or_restore(emitter, ARM_LOAD, step->live);
    arm_access(code, ARM_LOAD, function->lanes * kir_lane_bytes((kir_type)call->type), step->result,
               call_vector(emitter, 0));
}

/* Two operands go through x16 and x17, because any of the three may be in another's register. */
void arm_emit_request(arm_emitter *emitter, const kir_step *step) {
    const kir_instruction *request = arm_instruction(emitter, step);
    arm_code *code = &emitter->code;
    int addresses = request->operand[0] ? 2 : 0;
    save_or_restore(emitter, ARM_STORE, step->live);
    for (int i = 0; i < addresses; i++)
        arm_move(code, ARM_X16 + i, step->operand[i]);
    arm_move(code, ARM_X0, step->operand[2]);
    for (int i = 0; i < addresses; i++)
        arm_move(code, ARM_X2 + i, ARM_X16 + i);
    arm_move_number(code, ARM_X1, emitter->function->callees.at[request->immediate].number);
    arm_access(code, ARM_LOAD, 8, ARM_X16, arm_memory(ARM_X0, offsetof(execution, services)));
    arm_access(code, ARM_LOAD, 8, ARM_X16, arm_memory(ARM_X16, INT64_C(8) * request->detail));
    arm_word(code, BLR, ARM_NONE, ARM_X16, ARM_NONE);
    arm_move(code, step->result, ARM_X0);
    save_or_restore(emitter, ARM_LOAD, step->live);
}
