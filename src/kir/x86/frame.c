/* The stack frame, and calls out of a kernel. From the stack pointer up, a frame holds the vector slots, what
 * a call passes and saves, the other slots, the spare word, and the caller's stack pointer. */
#include "kir/x86/emitter.h"

#include "base/shape.h"

enum { PUSH_REGISTER = 0x50, POP_REGISTER = 0x58, RET = 0xC3, VZEROUPPER = 0x77F8C5, CALL = 0xFF };
enum { PAGE_BYTES = 4096 };
enum { CALLEE_SAVED = 1 << X86_RBX | 1 << X86_RBP | 15 << X86_R12 };
/* A call's area has its result and two operands, and then the registers. */
enum { CALL_VECTORS = 3 };

static int vector_bytes(const x86_emitter *emitter) {
    return emitter->function->target->vector_bytes;
}

static int32_t save_offset(const x86_emitter *emitter, int reg) {
    int32_t start = emitter->call_offset + CALL_VECTORS * vector_bytes(emitter);
    return reg < X86_XMM0 ? start + 8 * reg : start + 8 * X86_XMM0 + (reg - X86_XMM0) * vector_bytes(emitter);
}

static void lay_out(x86_emitter *emitter) {
    const int *count = emitter->allocation.slot_count;
    ENSURE(count[KIR_WORDS] + count[KIR_VECTORS] + count[KIR_MASKS] < INT32_MAX / 128);
    emitter->call_offset = (int32_t)round_up(
        (int64_t)count[KIR_VECTORS] * x86_vector_slot_bytes(emitter->function), vector_bytes(emitter));
    emitter->slot_offset[KIR_WORDS] = emitter->call_offset;
    if (emitter->function->callees.count > 0)
        emitter->slot_offset[KIR_WORDS] = save_offset(emitter, X86_XMM0 + (emitter->evex ? 32 : 16));
    emitter->slot_offset[KIR_MASKS] = emitter->slot_offset[KIR_WORDS] + 8 * count[KIR_WORDS];
    emitter->spare_offset = emitter->slot_offset[KIR_MASKS] + 8 * count[KIR_MASKS];
    emitter->link_offset = emitter->spare_offset + 8;
    if (emitter->spare_offset > 0 || kir_has_opcode(emitter->function, KIR_SPARE_ADDRESS))
        emitter->frame_bytes = emitter->link_offset + 8;
}

void x86_enter(x86_emitter *emitter) {
    lay_out(emitter);
    for (kir_registers saved = emitter->allocation.used & CALLEE_SAVED; saved;)
        x86_short_form(&emitter->code, PUSH_REGISTER, kir_take_lowest(&saved));
    if (emitter->frame_bytes == 0)
        return;
    x86_operand stack = x86_register(X86_RSP);
    x86_move(emitter, KIR_WORD, X86_SCRATCH_WORD, stack);
    /* Every page is touched in turn, so that a large frame cannot step over the stack's guard. */
    int32_t remaining = emitter->frame_bytes;
    for (; remaining > PAGE_BYTES / 2; remaining -= PAGE_BYTES / 2) {
        x86_word_immediate(emitter, X86_SUB_DIGIT, stack, PAGE_BYTES / 2);
        x86_word_immediate(emitter, X86_OR_DIGIT, x86_memory(X86_RSP, 0, 8), 0);
    }
    x86_word_immediate(emitter, X86_SUB_DIGIT, stack, remaining);
    x86_word_immediate(emitter, X86_AND_DIGIT, stack, -vector_bytes(emitter));
    x86_store(emitter, KIR_WORD, x86_memory(X86_RSP, emitter->link_offset, 8), X86_SCRATCH_WORD);
}

void x86_leave(x86_emitter *emitter) {
    if (emitter->frame_bytes > 0)
        x86_move(emitter, KIR_WORD, X86_RSP, x86_memory(X86_RSP, emitter->link_offset, 8));
    for (int reg = X86_K0 - 1; reg >= 0; reg--)
        if (emitter->allocation.used & CALLEE_SAVED & kir_only(reg))
            x86_short_form(&emitter->code, POP_REGISTER, reg);
    x86_bytes(&emitter->code, VZEROUPPER, 3);
    x86_bytes(&emitter->code, RET, 1);
}

/* Calls are rare, or slow anyway. Saving registers here keeps their cost off every other path. */
static void save_or_restore(x86_emitter *emitter, kir_registers live, bool saving) {
    const kir_function *function = emitter->function;
    kir_type widest = x86_widest_type(function);
    for (live &= ~(kir_registers)CALLEE_SAVED; live;) {
        int reg = kir_take_lowest(&live);
        kir_type type = reg >= X86_XMM0 ? widest : reg >= X86_K0 ? KIR_M32 : KIR_WORD;
        x86_operand place = x86_memory(X86_RSP, save_offset(emitter, reg), x86_width(function, type));
        if (saving)
            x86_store(emitter, type, place, reg);
        else
            x86_move(emitter, type, reg, place);
    }
}

static x86_operand call_vector(const x86_emitter *emitter, int number, kir_type type) {
    return x86_memory(X86_RSP, emitter->call_offset + number * vector_bytes(emitter),
                      x86_width(emitter->function, type));
}

void x86_emit_call(x86_emitter *emitter, const kir_step *step) {
    static const int8_t pointers[CALL_VECTORS] = {X86_RDI, X86_RSI, X86_RDX};
    const kir_instruction *call = x86_instruction(emitter, step);
    kir_type type = (kir_type)call->type;
    save_or_restore(emitter, step->live, true);
    for (int i = 0; i < 2 && call->operand[i]; i++) {
        kir_type operand_type = kir_operand_type(emitter->function, call, i);
        x86_store(emitter, operand_type, call_vector(emitter, 1 + i, operand_type), step->operand[i]);
    }
    x86_move(emitter, KIR_WORD, X86_SCRATCH_WORD, x86_register(step->operand[2]));
    for (int i = 0; i < CALL_VECTORS; i++)
        x86_legacy(&emitter->code, X86_LEA, pointers[i], call_vector(emitter, i, type));
    x86_move_number(emitter, X86_RCX, emitter->function->lanes);
    x86_bytes(&emitter->code, VZEROUPPER, 3);
    x86_legacy(&emitter->code, CALL, 2, x86_register(X86_SCRATCH_WORD));
    save_or_restore(emitter, step->live, false);
    x86_move(emitter, type, step->result, call_vector(emitter, 0, type));
}

/* The operands go through the stack, because any of them may be in another's register. */
void x86_emit_request(x86_emitter *emitter, const kir_step *step) {
    static const int8_t arguments[] = {X86_RDX, X86_RCX, X86_RDI};
    const kir_instruction *request = x86_instruction(emitter, step);
    int first = request->operand[0] ? 0 : 2;
    save_or_restore(emitter, step->live, true);
    for (int i = first; i < COUNT_OF(arguments); i++)
        x86_short_form(&emitter->code, PUSH_REGISTER, step->operand[i]);
    for (int i = COUNT_OF(arguments) - 1; i >= first; i--)
        x86_short_form(&emitter->code, POP_REGISTER, arguments[i]);
    x86_move_number(emitter, X86_RSI, emitter->function->callees.at[request->immediate].number);
    x86_move(emitter, KIR_WORD, X86_SCRATCH_WORD, x86_memory(X86_RDI, offsetof(execution, services), 8));
    x86_legacy(&emitter->code, CALL, 2, x86_memory(X86_SCRATCH_WORD, 8 * request->detail, 8));
    save_or_restore(emitter, step->live, false);
    x86_move(emitter, KIR_WORD, step->result, x86_register(X86_RAX));
}
