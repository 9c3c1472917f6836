/* What the parts of the x86-64 emitter share. Each turns one kind of allocated step into instructions. */
#ifndef KIR_X86_EMITTER_H
#define KIR_X86_EMITTER_H

#include "kir/machine.h"
#include "kir/x86/encode.h"

enum { X86_SCRATCH_WORD = X86_RAX, X86_SCRATCH_VECTOR = X86_XMM0, X86_SCRATCH_MASK = X86_K0 + 7 };

/* Opcodes that more than one file uses, named as in the manuals. */
enum {
    X86_MOV = X86_W | 0x8B,
    X86_MOV_STORE = X86_W | 0x89,
    X86_LEA = X86_W | 0x8D,
    X86_VMOVUPS = X86_0F | 0x10,
    X86_VMOVUPS_STORE = X86_0F | 0x11,
    X86_VXORPS = X86_0F | 0x57,
    X86_VSHUFPS = X86_0F | 0xC6,
    X86_VBROADCASTSS = X86_66 | X86_0F38 | 0x18,
    X86_VPBROADCASTQ = X86_66 | X86_0F38 | X86_EVEX_W | 0x59,
    X86_VPBLENDD = X86_66 | X86_0F3A | 0x02,
    X86_VEXTRACTF128 = X86_66 | X86_0F3A | 0x19, /* vextractf32x4 in EVEX */
    X86_KMOVW = X86_0F | 0x90,
    X86_KXNORW = X86_0F | 0x46,
};

/* The /digits of arithmetic with an immediate. */
enum { X86_OR_DIGIT = 1, X86_AND_DIGIT = 4, X86_SUB_DIGIT = 5 };

typedef struct x86_emitter {
    arena *work;
    const kir_function *function;
    bool evex;
    kir_allocation allocation;
    text code;
    kir_pool pool;
    int32_t *pooled;        /* for each constant, its place once it has one */
    int_array open_regions; /* where a loop starts, or where the jump of an `if` ends */
    int condition;          /* the code of the last test */
    /* Offsets from the stack pointer. */
    int32_t slot_offset[KIR_BANKS], call_offset, spare_offset, link_offset, frame_bytes;
} x86_emitter;

/* The smallest register that holds the lanes. Those past the function's own hold anything. */
static inline int x86_width(const kir_function *function, kir_type type) {
    int bytes = function->lanes * kir_lane_bytes(type);
    return bytes < 16 ? 16 : bytes;
}

/* A type that fills as much of a register as any of the function's can. */
static inline kir_type x86_widest_type(const kir_function *function) {
    return 8 * function->lanes <= function->target->vector_bytes ? KIR_I64 : KIR_I32;
}

static inline int x86_vector_slot_bytes(const kir_function *function) {
    return x86_width(function, x86_widest_type(function));
}

static inline const kir_instruction *x86_instruction(const x86_emitter *emitter, const kir_step *step) {
    return kir_at(emitter->function, step->value);
}

/* An instruction that has both encodings, in that of the target. */
static inline void x86_vector(x86_emitter *emitter, x86_opcode opcode, int width, int reg, int source,
                              x86_operand rm) {
    (emitter->evex ? x86_evex : x86_vex)(&emitter->code, opcode, width, reg, source, rm);
}

/* operand.c */

/* A constant with these bytes. `bytes` is 16, 32 or 64. */
x86_operand x86_pool(x86_emitter *emitter, const void *data, int bytes);
x86_operand x86_pool_splat(x86_emitter *emitter, kir_type type, int64_t bits);
/* The address of an access, in the registers of `step`. */
x86_operand x86_address(const kir_step *step, const kir_instruction *access, int bytes);
/* An operand, whether it is in a register or in memory. */
x86_operand x86_operand_of(x86_emitter *emitter, const kir_step *step, int operand);
/* The value of an operand that is the same constant in every lane. */
int64_t x86_constant(const x86_emitter *emitter, const kir_step *step, int operand);
/* These leave the flags alone. */
void x86_move(x86_emitter *emitter, kir_type type, int reg, x86_operand source);
void x86_store(x86_emitter *emitter, kir_type type, x86_operand destination, int reg);
void x86_move_number(x86_emitter *emitter, int reg, int64_t number);
void x86_fetch(x86_emitter *emitter, int reg, kir_value value);
void x86_stash(x86_emitter *emitter, kir_value value, int reg);

/* word.c */

kir_form x86_word_form(const kir_function *function, const kir_instruction *instruction);
void x86_emit_word(x86_emitter *emitter, const kir_step *step);
/* Compares the step's two words, and returns the condition code under which the operator holds. */
int x86_compare_words(x86_emitter *emitter, const kir_step *step, int op);
void x86_word_immediate(x86_emitter *emitter, int digit, x86_operand target, int64_t number);

/* vector.c */

kir_form x86_vector_form(const kir_function *function, const kir_instruction *instruction);
void x86_emit_vector(x86_emitter *emitter, const kir_step *step);

/* convert.c */

void x86_emit_conversion(x86_emitter *emitter, const kir_step *step);
/* Between 32-bit lanes and the packed elements of a narrower dtype. Packing gives the scratch register. */
x86_opcode x86_widening(tz_dtype dtype);
x86_opcode x86_truncation(tz_dtype dtype); /* AVX-512 only */
void x86_pack(x86_emitter *emitter, tz_dtype dtype, int reg);

/* shuffle.c */

kir_form x86_shuffle_form(const kir_function *function, const kir_instruction *instruction);
void x86_emit_shuffle(x86_emitter *emitter, const kir_step *step);

/* access.c */

bool x86_can_fold(const kir_function *function, const kir_instruction *load);
void x86_emit_access(x86_emitter *emitter, const kir_step *step);

/* frame.c */

void x86_enter(x86_emitter *emitter);
void x86_leave(x86_emitter *emitter);
void x86_emit_call(x86_emitter *emitter, const kir_step *step);
void x86_emit_request(x86_emitter *emitter, const kir_step *step);

/* emit.c */

size_t x86_emit(arena *work, const kir_function *function, text *code);

#endif
