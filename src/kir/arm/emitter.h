/* What the parts of the AArch64 emitter share. Each turns one kind of allocated step into instructions. */
#ifndef KIR_ARM_EMITTER_H
#define KIR_ARM_EMITTER_H

#include "kir/arm/encode.h"
#include "kir/machine.h"

enum { ARM_SCRATCH_WORD = ARM_X16, ARM_SCRATCH_VECTOR = ARM_V16, ARM_VECTOR_BYTES = 16 };

/* Opcodes that more than one file uses, named as in the manual. */
enum {
    ARM_MADD = 0x1B000000,
    ARM_MUL = ARM_MADD | ARM_ZERO << 10,
    ARM_AND_VECTOR = 0x0E201C00,
    ARM_DUP = 0x0E000400,
    ARM_INS = 0x6E000400,
    ARM_UMOV = 0x4E003C00,
};

typedef struct arm_emitter {
    arena *work;
    const kir_function *function;
    kir_allocation allocation;
    bool *is_read_whole; /* for each value: whether anything reads more than its first lane */
    arm_code code;
    bool is_far; /* the code is too long for a conditional branch to span */
    kir_pool pool;
    int_array open_regions;  /* where a loop starts, or where the jump of an `if` is */
    arm_condition condition; /* of the last test */
    /* Offsets from the stack pointer. */
    int32_t call_offset, spare_offset, slot_offset[KIR_BANKS], frame_bytes;
} arm_emitter;

/* The half or the whole of a register, whichever holds the lanes. Those past the function's own hold
 * anything. */
static inline arm_opcode arm_length(const kir_function *function, kir_type type) {
    return function->lanes > 2 || kir_lane_bytes(type) == 8 ? ARM_FULL : 0;
}

static inline arm_opcode arm_lane_width(kir_type type) {
    return kir_lane_bytes(type) == 8 ? ARM_WIDE : 0;
}

static inline arm_opcode arm_shape(const kir_function *function, kir_type type) {
    return arm_length(function, type) | arm_lane_width(type);
}

/* The field with which a copy names a lane. */
static inline arm_opcode arm_lane(kir_type type, int lane) {
    return (arm_opcode)((2 * lane + 1) * kir_lane_bytes(type)) << 16;
}

/* As much of a register as any of the function's values can fill. */
static inline int arm_slot_bytes(const kir_function *function, kir_bank bank) {
    return bank == KIR_WORDS || function->lanes == 1 ? 8 : ARM_VECTOR_BYTES;
}

static inline const kir_instruction *arm_instruction(const arm_emitter *emitter, const kir_step *step) {
    return kir_at(emitter->function, step->value);
}

/* operand.c */

/* Loads a constant with these 16 bytes. */
void arm_load_bytes(arm_emitter *emitter, int reg, const void *data);
/* It leaves the flags alone. */
void arm_fetch(arm_emitter *emitter, int reg, kir_value value);
void arm_stash(arm_emitter *emitter, kir_value value, int reg);

/* word.c */

kir_form arm_word_form(const kir_function *function, const kir_instruction *instruction);
void arm_emit_word(arm_emitter *emitter, const kir_step *step);
/* Compares the step's two words, and returns the condition under which the operator holds. */
arm_condition arm_compare_words(arm_emitter *emitter, const kir_step *step, int op);

/* vector.c */

kir_form arm_vector_form(const kir_function *function, const kir_instruction *instruction);
/* The operand, a broadcast, of which the instruction reads only the first lane; or ABSENT. */
int arm_element_operand(const kir_function *function, const kir_instruction *instruction);
void arm_emit_vector(arm_emitter *emitter, const kir_step *step);

/* shift.c */

kir_form arm_shift_form(const kir_function *function, const kir_instruction *instruction);
void arm_emit_shift(arm_emitter *emitter, const kir_step *step);

/* convert.c */

void arm_emit_conversion(arm_emitter *emitter, const kir_step *step);
/* Between 32-bit lanes and the packed elements of a narrower dtype. */
void arm_unpack(arm_emitter *emitter, tz_dtype dtype, int result, int source);
void arm_pack(arm_emitter *emitter, tz_dtype dtype, int result, int source);

/* shuffle.c */

kir_form arm_shuffle_form(const kir_function *function, const kir_instruction *instruction);
void arm_emit_shuffle(arm_emitter *emitter, const kir_step *step);

/* access.c */

void arm_emit_access(arm_emitter *emitter, const kir_step *step);

/* frame.c */

void arm_enter(arm_emitter *emitter);
void arm_leave(arm_emitter *emitter);
void arm_emit_call(arm_emitter *emitter, const kir_step *step);
void arm_emit_request(arm_emitter *emitter, const kir_step *step);

/* emit.c */

size_t arm_emit(arena *work, const kir_function *function, text *code);

#endif
