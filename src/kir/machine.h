/* Register allocation, which every emitter of machine code shares: what it needs to be told, and the steps
 * that it gives back. */
#ifndef KIR_MACHINE_H
#define KIR_MACHINE_H

#include "kir/ir.h"

/* The registers of all banks have one numbering, so that a set of them is one word. */
enum { KIR_REGISTERS = 64, KIR_NO_REGISTER = -1, KIR_NO_SLOT = -1 };
typedef uint64_t kir_registers;

typedef enum kir_bank { KIR_WORDS, KIR_VECTORS, KIR_MASKS, KIR_BANKS } kir_bank;

/* How an instruction takes its operands. The sets have a bit for each operand. */
typedef struct kir_form {
    uint8_t implied; /* constants that the encoding stands for */
    uint8_t memory;  /* any one of these can be read from memory */
    uint8_t tied;    /* the result is best left in the register of one of these */
    bool separate;   /* the result may share a register only with a tied operand; otherwise it may with any */
    /* The term of a sum, a product, that the instruction multiplies by itself. Its operands, here and in its
     * step, are then the two factors and the other term. */
    uint8_t product;
} kir_form;

typedef struct kir_machine {
    kir_registers allocatable[KIR_BANKS];
    /* Not allocatable. A single instruction may use them, and so may the moves between two instructions. */
    int8_t scratch[KIR_BANKS];
    int8_t arguments[4];
    kir_form (*form)(const kir_function *function, const kir_instruction *instruction);
    /* Whether a load can become the memory operand of its one user. NULL means never. */
    bool (*can_fold)(const kir_function *function, const kir_instruction *load);
} kir_machine;

/* A value's home is its stack slot or, for a constant, wherever the emitter can get it from. */
typedef enum kir_action {
    KIR_RUN,   /* the value's instruction. Arguments, carries and results are in their registers already */
    KIR_MOVE,  /* result = operand[0] */
    KIR_FETCH, /* result = the value's home */
    KIR_STASH, /* the value's home = operand[0] */
} kir_action;

/* Other steps come between a test and its bracket, and must leave the outcome of the test alone. */
typedef struct kir_step {
    kir_value value;
    /* The operand that is not in a register, if any. A load is at the address that this step's KIR_BASE and
     * KIR_INDEX give if `folded` is set; anything else is at home. */
    kir_value in_memory;
    bool folded;
    uint8_t action;
    int8_t result;
    int8_t operand[KIR_OPERANDS];
    kir_registers live; /* for a call: the registers that it must preserve */
} kir_step;

typedef struct kir_allocation {
    ARRAY(kir_step) steps;
    /* Each value's slot, among those of its bank. After running a value that has one, store it there. */
    int *slots;
    int slot_count[KIR_BANKS];
    kir_registers used;
} kir_allocation;

static inline kir_bank kir_bank_of(const kir_function *function, kir_type type) {
    if (type == KIR_WORD || type == KIR_CONTEXT)
        return KIR_WORDS;
    return kir_is_mask(type) && function->has->mask_registers ? KIR_MASKS : KIR_VECTORS;
}

static inline kir_registers kir_only(int reg) {
    return reg == KIR_NO_REGISTER ? 0 : (kir_registers)1 << reg;
}

/* Removes the lowest register from a set that is not empty. */
static inline int kir_take_lowest(kir_registers *set) {
    int reg = __builtin_ctzll(*set);
    *set &= *set - 1;
    return reg;
}

static inline const kir_instruction *kir_operand(const kir_function *function,
                                                 const kir_instruction *instruction, int operand) {
    return kir_at(function, instruction->operand[operand]);
}

static inline kir_type kir_operand_type(const kir_function *function, const kir_instruction *instruction,
                                        int operand) {
    return (kir_type)kir_operand(function, instruction, operand)->type;
}

kir_allocation kir_allocate(arena *work, const kir_function *function, const kir_machine *machine);

/* Which part of an emitter an instruction is for. */
typedef enum kir_family {
    KIR_FOR_CONTROL,
    KIR_FOR_WORD,
    KIR_FOR_VECTOR,
    KIR_FOR_CONVERSION,
    KIR_FOR_SHUFFLE,
    KIR_FOR_ACCESS,
    KIR_FOR_CALL,
    KIR_FOR_REQUEST,
} kir_family;

kir_family kir_family_of(const kir_instruction *instruction);
bool kir_has_opcode(const kir_function *function, int opcode);

/* A kernel's constants. They lie just before its code and grow away from it, so an entry's place is known at
 * once. Every entry takes the room of the widest vector, which keeps them all aligned. */
typedef struct kir_pool {
    const kir_function *function;
    text entries;
    map places;
} kir_pool;

static inline kir_pool kir_pool_make(arena *owner, const kir_function *function) {
    return (kir_pool){function, {.owner = owner}, {.owner = owner}};
}

/* These two give the entry's offset from the start of the code. */
int32_t kir_pool_bytes(kir_pool *pool, const void *data, int bytes);
/* `bytes` of lanes. `step` is 1 for a number a lane, and 0 for one number for all. */
int32_t kir_pool_lanes(kir_pool *pool, kir_type type, const int64_t *numbers, int step, int bytes);
/* Appends the pool, last entry first, and then the code, which starts on a cache line. Returns where. */
size_t kir_append_kernel(text *out, const kir_pool *pool, const text *code);

#endif
