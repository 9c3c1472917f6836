/* Arithmetic on words. */
#include "kir/arm/emitter.h"

enum {
    ADD = 0x0B000000,
    SUB = 0x4B000000,
    CMP = 0x6B000000,
    CMP_IMMEDIATE = 0x71000000,
    CMN_IMMEDIATE = 0x31000000,
    AND = 0x0A000000,
    ORR = 0x2A000000,
    EOR = 0x4A000000,
    LOGICAL_IMMEDIATE = 0x18000000, /* flips each of the three above to its other form */
    UMULH = 0x1BC07C00,
    LSR = 0x5340FC00,
    ASR = 0x1340FC00,
    CSEL = 0x1A800000,
    CSINC = 0x1A800400,
};

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* Whether multiplying by it is a shift, and perhaps a negation. */
static bool is_shift(const kir_instruction *factor) {
    return factor->opcode == KIR_CONSTANT && __builtin_popcountll(magnitude(factor->immediate)) == 1;
}

static bool fits_immediate(int opcode, const kir_instruction *b) {
    switch (opcode) {
    case KIR_MUL:
        return is_shift(b);
    case KIR_AND:
    case KIR_OR:
    case KIR_XOR:
        return arm_logical_immediate((uint64_t)b->immediate) >= 0;
    default:
        return arm_sum_immediate(magnitude(b->immediate)) >= 0;
    }
}

/* The term of a sum that the addition can multiply by itself, or ABSENT. A hoisted product stays hoisted. */
static int product_operand(const kir_function *function, const kir_instruction *sum) {
    if (sum->opcode != KIR_ADD || kir_is_constant(function, sum->operand[1]))
        return ABSENT;
    for (int i = 1; i >= 0; i--) {
        const kir_instruction *term = kir_at(function, sum->operand[i]);
        if (term->opcode == KIR_MUL && term->region == sum->region)
            return i;
    }
    return ABSENT;
}

kir_form arm_word_form(const kir_function *function, const kir_instruction *instruction) {
    if (instruction->opcode == KIR_SELECT || !instruction->operand[1])
        return (kir_form){0};
    int product = product_operand(function, instruction);
    if (product != ABSENT) {
        const kir_instruction *factor = kir_operand(function, kir_operand(function, instruction, product), 1);
        return (kir_form){.product = 1 << product, .implied = is_shift(factor) ? 2 : 0};
    }
    const kir_instruction *b = kir_operand(function, instruction, 1);
    return (kir_form){.implied = b->opcode == KIR_CONSTANT && fits_immediate(instruction->opcode, b) ? 2 : 0};
}

static bool has_immediate(const kir_step *step) {
    return step->operand[1] == KIR_NO_REGISTER;
}

static int64_t immediate_of(const arm_emitter *emitter, const kir_step *step) {
    return kir_operand(emitter->function, arm_instruction(emitter, step), 1)->immediate;
}

static void compare_with_number(arm_emitter *emitter, int reg, int64_t number) {
    arm_opcode opcode = number < 0 ? CMN_IMMEDIATE : CMP_IMMEDIATE;
    arm_word(&emitter->code, opcode | (arm_opcode)arm_sum_immediate(magnitude(number)), ARM_ZERO, reg,
             ARM_NONE);
}

arm_condition arm_compare_words(arm_emitter *emitter, const kir_step *step, int op) {
    static const arm_condition conditions[KIR_OPERATOR_COUNT] = {
        [KIR_EQUAL] = ARM_EQ,      [KIR_NOT_EQUAL] = ARM_NE,     [KIR_LESS] = ARM_LT,
        [KIR_LESS_EQUAL] = ARM_LE, [KIR_LESS_UNSIGNED] = ARM_LO, [KIR_LESS_EQUAL_UNSIGNED] = ARM_LS,
    };
    if (has_immediate(step))
        compare_with_number(emitter, step->operand[0], immediate_of(emitter, step));
    else
        arm_word(&emitter->code, CMP, ARM_ZERO, step->operand[0], step->operand[1]);
    return conditions[op];
}

/* The step's first two operands are the factors of `product`. */
static void multiply_add(arm_emitter *emitter, const kir_step *step, const kir_instruction *product,
                         int addend) {
    if (!has_immediate(step)) {
        arm_word(&emitter->code, ARM_MADD | arm_field(addend) << 10, step->result, step->operand[0],
                 step->operand[1]);
        return;
    }
    int64_t factor = kir_operand(emitter->function, product, 1)->immediate;
    arm_opcode shift = (arm_opcode)__builtin_ctzll((uint64_t)factor) << 10;
    arm_word(&emitter->code, (factor < 0 ? SUB : ADD) | shift, step->result, addend, step->operand[0]);
}

static void emit_add(arm_emitter *emitter, const kir_step *step) {
    const kir_instruction *sum = arm_instruction(emitter, step);
    int product = product_operand(emitter->function, sum);
    if (product != ABSENT)
        multiply_add(emitter, step, kir_operand(emitter->function, sum, product), step->operand[2]);
    else if (has_immediate(step))
        arm_add_number(&emitter->code, step->result, step->operand[0], immediate_of(emitter, step));
    else
        arm_word(&emitter->code, ADD, step->result, step->operand[0], step->operand[1]);
}

static void emit_logic(arm_emitter *emitter, const kir_step *step, arm_opcode opcode) {
    if (has_immediate(step))
        opcode = (opcode ^ LOGICAL_IMMEDIATE) |
                 (arm_opcode)arm_logical_immediate((uint64_t)immediate_of(emitter, step));
    arm_word(&emitter->code, opcode, step->result, step->operand[0], step->operand[1]);
}

/* Folding has turned subtraction and left shifts into sums and products. */
void arm_emit_word(arm_emitter *emitter, const kir_step *step) {
    const kir_instruction *instruction = arm_instruction(emitter, step);
    arm_code *code = &emitter->code;
    int op = instruction->opcode;
    switch (op) {
    case KIR_ADD:
        emit_add(emitter, step);
        break;
    case KIR_MUL:
        multiply_add(emitter, step, instruction, ARM_ZERO);
        break;
    case KIR_MUL_HIGH:
        arm_move_number(code, ARM_SCRATCH_WORD, instruction->immediate);
        arm_word(code, UMULH, step->result, step->operand[0], ARM_SCRATCH_WORD);
        break;
    case KIR_AND:
    case KIR_OR:
    case KIR_XOR:
        emit_logic(emitter, step, op == KIR_AND ? AND : op == KIR_OR ? ORR : EOR);
        break;
    case KIR_SHIFT_RIGHT:
    case KIR_SHIFT_RIGHT_UNSIGNED:
        arm_word(code, (op == KIR_SHIFT_RIGHT ? ASR : LSR) | (arm_opcode)immediate_of(emitter, step) << 16,
                 step->result, step->operand[0], ARM_NONE);
        break;
    case KIR_SELECT:
        compare_with_number(emitter, step->operand[0], 0);
        arm_word(code, CSEL | ARM_NE << 12, step->result, step->operand[1], step->operand[2]);
        break;
    default:
        ENSURE(kir_is_comparison(op));
        arm_word(code, CSINC | (arm_compare_words(emitter, step, op) ^ 1) << 12, step->result, ARM_ZERO,
                 ARM_ZERO);
    }
}
