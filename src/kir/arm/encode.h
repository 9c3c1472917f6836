/* The encodings of AArch64 instructions. An opcode is an instruction with zeros for its registers. */
#ifndef KIR_ARM_ENCODE_H
#define KIR_ARM_ENCODE_H

#include "base/text.h"

/* The allocator's numbering. It prefers low numbers, so the vectors start at v16 and wrap around, which puts
 * last the eight that a function has to save. */
enum {
    ARM_X0,
    ARM_X1,
    ARM_X2,
    ARM_X3,
    ARM_X16 = 16,
    ARM_X17, /* the encoder's own, for what an instruction cannot hold */
    ARM_X19 = 19,
    ARM_X29 = 29,
    ARM_X30,
    ARM_SP,
    ARM_ZERO = ARM_SP, /* which of the two it is depends on the instruction */
    ARM_V16 = 32,
    ARM_V0 = 48,
    ARM_V8 = 56,
    ARM_NONE = -1,
};

typedef uint32_t arm_opcode;
enum {
    ARM_FULL = 1 << 30, /* of a vector instruction: it works on 16 bytes, and not 8 */
    ARM_WIDE = 1 << 22, /* its lanes have 64 bits, and not 32 */
    /* A conditional branch or a load from the code reaches less than this far. */
    ARM_NEAR_BYTES = 1 << 20,
};

/* The low bit of a condition negates it. */
typedef enum arm_condition { ARM_EQ, ARM_NE, ARM_LO = 3, ARM_LS = 9, ARM_LT = 11, ARM_LE = 13 } arm_condition;

typedef enum arm_transfer { ARM_STORE, ARM_LOAD, ARM_LOAD_SIGNED, ARM_PREFETCH } arm_transfer;

/* base + index * scale + displacement, with any displacement. */
typedef struct arm_address {
    int base;
    int index; /* or ARM_NONE */
    int scale;
    int64_t displacement;
} arm_address;

/* A load or a store, which the next instruction may join in a pair. */
typedef struct arm_last_access {
    size_t end;
    arm_transfer transfer;
    int size; /* 0 if there is none to join */
    int reg;
    arm_address address;
} arm_last_access;

typedef struct arm_code {
    text bytes;
    arm_last_access last;
} arm_code;

static inline arm_address arm_memory(int base, int64_t displacement) {
    return (arm_address){base, ARM_NONE, 1, displacement};
}

/* The register as an instruction names it. ARM_NONE leaves the field as the opcode has it. */
static inline uint32_t arm_field(int reg) {
    return reg == ARM_NONE ? 0 : reg < ARM_V16 ? (uint32_t)reg : (uint32_t)(reg - ARM_V0) & 31;
}

void arm_put(arm_code *code, arm_opcode opcode, int result, int first, int second);
/* The same for the 64-bit form of an instruction on general registers. */
void arm_word(arm_code *code, arm_opcode opcode, int result, int first, int second);

/* These leave the flags alone. */
void arm_move(arm_code *code, int result, int source);
void arm_move_number(arm_code *code, int result, int64_t number);
/* Either register may be the stack pointer. The source may not be x17. */
void arm_add_number(arm_code *code, int result, int source, int64_t number);

/* The immediate of an addition or of a logical instruction, in its place; or -1 if there is none. */
int32_t arm_sum_immediate(uint64_t number);
int32_t arm_logical_immediate(uint64_t bits);

/* Moves `size` bytes to or from the start of a register of either bank. */
void arm_access(arm_code *code, arm_transfer transfer, int size, int reg, arm_address address);
/* A register that holds the address. */
int arm_resolve(arm_code *code, arm_address address);
/* Loads the 16 bytes at this offset from the start of the code. Far away, that takes x16 as well. */
void arm_load_literal(arm_code *code, int reg, int64_t place);

/* Where the next instruction goes, as the target of a branch. */
int arm_label(arm_code *code);
void arm_align(arm_code *code, size_t bytes);
void arm_jump_back(arm_code *code, arm_condition condition, int label);
/* Returns what arm_land needs to make the jump end where the code then does. */
int arm_jump_ahead(arm_code *code, arm_condition condition, bool is_far);
void arm_land(arm_code *code, int jump_place);

#endif
