/* Arithmetic on vectors and masks. */
#include "kir/arm/emitter.h"

enum {
    /* These know nothing of lanes. */
    BIC = 0x0E601C00,
    ORR = 0x0EA01C00,
    EOR = 0x2E201C00,
    NOT = 0x2E205800,
    BSL = 0x2E601C00,
    BIT = 0x2EA01C00,
    BIF = 0x2EE01C00,

    CMTST = 0x0EA08C00,
    FMLA = 0x0E20CC00,
    FMLS = 0x0EA0CC00,
    FMLA_ELEMENT = 0x0F801000,
    FMLS_ELEMENT = 0x0F805000,
    FMUL_ELEMENT = 0x0F809000,
    FMADD = 0x1F000000,
    INS_WORD = 0x4E001C00,
};

/* The operations that are one instruction. "Less" is "greater" with the operands exchanged. */
static const struct {
    arm_opcode integers, floats, one_float;
} opcodes[KIR_OPERATOR_COUNT] = {
    [KIR_NEG] = {0, 0x2EA0F800, 0x1E214000},
    [KIR_ABS] = {0x0EA0B800, 0x0EA0F800, 0x1E20C000},
    [KIR_SQRT] = {0, 0x2EA1F800, 0x1E21C000},
    [KIR_FLOOR] = {0, 0x0E219800, 0x1E254000},
    [KIR_CEIL] = {0, 0x0EA18800, 0x1E24C000},
    [KIR_ROUND] = {0, 0x0E218800, 0x1E244000},
    [KIR_TRUNCATE] = {0, 0x0EA19800, 0x1E25C000},
    [KIR_ADD] = {0x0EA08400, 0x0E20D400, 0x1E202800},
    [KIR_SUB] = {0x2EA08400, 0x0EA0D400, 0x1E203800},
    [KIR_MUL] = {0x0EA09C00, 0x2E20DC00, 0x1E200800},
    [KIR_MAX] = {0x0EA06400, 0x0E20F400, 0x1E204800},
    [KIR_MIN] = {0x0EA06C00, 0x0EA0F400, 0x1E205800},
    [KIR_DIV] = {0, 0x2E20FC00, 0x1E201800},
    [KIR_MAX_UNSIGNED] = {0x2EA06400, 0, 0},
    [KIR_MIN_UNSIGNED] = {0x2EA06C00, 0, 0},
    [KIR_EQUAL] = {0x2EA08C00, 0x0E20E400, 0x5E20E400},
    [KIR_LESS] = {0x0EA03400, 0x2EA0E400, 0x7EA0E400},
    [KIR_LESS_EQUAL] = {0x0EA03C00, 0x2E20E400, 0x7E20E400},
    [KIR_LESS_UNSIGNED] = {0x2EA03400, 0, 0},
    [KIR_LESS_EQUAL_UNSIGNED] = {0x2EA03C00, 0, 0},
};

/* `type` is that of the operands. */
static void operate(arm_emitter *emitter, int op, kir_type type, int result, int a, int b) {
    ENSURE(op < KIR_OPERATOR_COUNT);
    bool is_scalar = kir_is_float(type) && emitter->function->lanes == 1, exchange = op >= KIR_LESS;
    arm_opcode opcode = is_scalar            ? opcodes[op].one_float
                        : kir_is_float(type) ? opcodes[op].floats
                                             : opcodes[op].integers;
    ENSURE(opcode != 0);
    opcode |= is_scalar ? arm_lane_width(type) : arm_shape(emitter->function, type);
    arm_put(&emitter->code, opcode, result, exchange ? b : a, exchange ? a : b);
}

static void bitwise(arm_emitter *emitter, arm_opcode opcode, int result, int a, int b) {
    arm_put(&emitter->code, opcode | ARM_FULL, result, a, b);
}

/* Forms */

static bool shifts_or_rotates(int opcode) {
    return kir_is_shift(opcode) || opcode == KIR_ROTATE_LEFT;
}

/* The one lane in which a select is known to take its first value, or ABSENT. */
static int inserted_lane(const kir_function *function, const kir_instruction *select) {
    if (select->opcode != KIR_SELECT || !kir_is_constant(function, select->operand[0]))
        return ABSENT;
    unsigned set = 0;
    for (int lane = 0; lane < function->lanes; lane++)
        set |= kir_lane_bits(function, select->operand[0], lane) ? 1U << lane : 0;
    return __builtin_popcount(set) == 1 ? __builtin_ctz(set) : ABSENT;
}

int arm_element_operand(const kir_function *function, const kir_instruction *instruction) {
    bool multiplies = instruction->opcode == KIR_FMA ||
                      (instruction->opcode == KIR_MUL && kir_is_float((kir_type)instruction->type));
    if (function->lanes == 1 || (!multiplies && inserted_lane(function, instruction) == ABSENT))
        return ABSENT;
    if (kir_operand(function, instruction, 1)->opcode == KIR_BROADCAST)
        return 1;
    return multiplies && kir_operand(function, instruction, 0)->opcode == KIR_BROADCAST ? 0 : ABSENT;
}

static kir_form select_form(const kir_function *function, const kir_instruction *select) {
    if (inserted_lane(function, select) != ABSENT)
        return (kir_form){.implied = 1, .tied = 4, .separate = true};
    /* With a zero on either side, it is only an `and`. */
    if (kir_is_splat(function, select->operand[2], 0))
        return (kir_form){.implied = 4};
    return (kir_form){.implied = kir_is_splat(function, select->operand[1], 0) ? 2 : 0, .tied = 1 | 2 | 4};
}

/* A vector's multiply-add works in the register of the addend. A constant is loaded straight there: a copy
 * would take a turn of a vector unit, and in a polynomial the load units are idle. */
static kir_form fma_form(const kir_function *function, const kir_instruction *fma) {
    if (function->lanes == 1)
        return (kir_form){0};
    if (kir_is_constant(function, fma->operand[2]))
        return (kir_form){.implied = 4, .separate = true};
    return (kir_form){.memory = 4, .tied = fma->detail & KIR_NEGATE_ADDEND ? 0 : 4, .separate = true};
}

static bool tests_bits(const kir_function *function, const kir_instruction *comparison) {
    return comparison->opcode == KIR_NOT_EQUAL && kir_is_splat(function, comparison->operand[1], 0) &&
           !kir_is_float(kir_operand_type(function, comparison, 0));
}

kir_form arm_vector_form(const kir_function *function, const kir_instruction *instruction) {
    if (instruction->opcode == KIR_SELECT)
        return select_form(function, instruction);
    if (instruction->opcode == KIR_FMA)
        return fma_form(function, instruction);
    if (shifts_or_rotates(instruction->opcode))
        return arm_shift_form(function, instruction);
    return (kir_form){.implied = tests_bits(function, instruction) ? 2 : 0};
}

/* Products */

/* result = a * b, or result += a * b. */
static void multiply(arm_emitter *emitter, const kir_step *step, arm_opcode by_vector,
                     arm_opcode by_element) {
    const kir_instruction *instruction = arm_instruction(emitter, step);
    int element = arm_element_operand(emitter->function, instruction), second = element != 0;
    arm_opcode opcode = (element == ABSENT ? by_vector : by_element) |
                        arm_shape(emitter->function, (kir_type)instruction->type);
    arm_put(&emitter->code, opcode, step->result, step->operand[!second], step->operand[second]);
}

static void emit_fma(arm_emitter *emitter, const kir_step *step, kir_type type) {
    enum { NEGATES_BOTH = 1 << 21, NEGATES_PRODUCT = 1 << 15 };
    const kir_instruction *fma = arm_instruction(emitter, step);
    bool subtracts = fma->detail & KIR_NEGATE_PRODUCT, negates = fma->detail & KIR_NEGATE_ADDEND;
    bool is_at_home = step->operand[2] == KIR_NO_REGISTER;
    int addend = is_at_home ? step->result : step->operand[2];
    if (emitter->function->lanes == 1) {
        arm_opcode signs = (negates ? NEGATES_BOTH : 0) | (negates != subtracts ? NEGATES_PRODUCT : 0);
        arm_put(&emitter->code, FMADD | arm_lane_width(type) | signs | arm_field(addend) << 10, step->result,
                step->operand[0], step->operand[1]);
        return;
    }
    if (is_at_home)
        arm_fetch(emitter, addend, step->in_memory ? step->in_memory : fma->operand[2]);
    if (negates)
        operate(emitter, KIR_NEG, type, step->result, addend, ARM_NONE);
    else
        arm_move(&emitter->code, step->result, addend);
    multiply(emitter, step, subtracts ? FMLS : FMLA, subtracts ? FMLS_ELEMENT : FMLA_ELEMENT);
}

/* Only words have a 64-bit product. */
static void multiply_as_words(arm_emitter *emitter, const kir_step *step) {
    arm_code *code = &emitter->code;
    for (int lane = 0; lane < emitter->function->lanes; lane++) {
        arm_opcode which = arm_lane(KIR_I64, lane);
        arm_put(code, ARM_UMOV | which, ARM_X16, step->operand[0], ARM_NONE);
        arm_put(code, ARM_UMOV | which, ARM_X17, step->operand[1], ARM_NONE);
        arm_word(code, ARM_MUL, ARM_X16, ARM_X16, ARM_X17);
        arm_put(code, INS_WORD | which, step->result, ARM_X16, ARM_NONE);
    }
}

/* Choices */

/* Each of the three instructions overwrites a different operand. */
static void blend(arm_emitter *emitter, int result, int mask, int if_true, int if_false) {
    if (result == if_true) {
        bitwise(emitter, BIF, result, if_false, mask);
    } else if (result == if_false) {
        bitwise(emitter, BIT, result, if_true, mask);
    } else {
        arm_move(&emitter->code, result, mask);
        bitwise(emitter, BSL, result, if_true, if_false);
    }
}

static void emit_select(arm_emitter *emitter, const kir_step *step, kir_type type) {
    const kir_instruction *select = arm_instruction(emitter, step);
    const int8_t *operand = step->operand;
    int lane = inserted_lane(emitter->function, select);
    if (lane != ABSENT) {
        int from = arm_element_operand(emitter->function, select) == ABSENT ? lane : 0;
        arm_move(&emitter->code, step->result, operand[2]);
        arm_put(&emitter->code,
                ARM_INS | arm_lane(type, lane) | (arm_opcode)(from * kir_lane_bytes(type)) << 11,
                step->result, operand[1], ARM_NONE);
    } else if (operand[2] == KIR_NO_REGISTER) {
        bitwise(emitter, ARM_AND_VECTOR, step->result, operand[1], operand[0]);
    } else if (operand[1] == KIR_NO_REGISTER) {
        bitwise(emitter, BIC, step->result, operand[2], operand[0]);
    } else {
        blend(emitter, step->result, operand[0], operand[1], operand[2]);
    }
}

static bool needs_comparison(int op, kir_type type) {
    bool is_extreme = op == KIR_MAX || op == KIR_MIN || op == KIR_MAX_UNSIGNED || op == KIR_MIN_UNSIGNED;
    return op == KIR_PICK_GREATER || op == KIR_PICK_LESS || (is_extreme && type == KIR_I64);
}

static void compare_and_pick(arm_emitter *emitter, const kir_step *step, int op, kir_type type) {
    int greater = op == KIR_PICK_GREATER || op == KIR_MAX || op == KIR_MAX_UNSIGNED;
    int less = op == KIR_MAX_UNSIGNED || op == KIR_MIN_UNSIGNED ? KIR_LESS_UNSIGNED : KIR_LESS;
    operate(emitter, less, type, ARM_SCRATCH_VECTOR, step->operand[greater], step->operand[!greater]);
    blend(emitter, step->result, ARM_SCRATCH_VECTOR, step->operand[0], step->operand[1]);
}

static void emit_not_equal(arm_emitter *emitter, const kir_step *step, kir_type type) {
    if (step->operand[1] == KIR_NO_REGISTER) {
        arm_put(&emitter->code, CMTST | arm_shape(emitter->function, type), step->result, step->operand[0],
                step->operand[0]);
        return;
    }
    operate(emitter, KIR_EQUAL, type, step->result, step->operand[0], step->operand[1]);
    bitwise(emitter, NOT, step->result, step->result, ARM_NONE);
}

void arm_emit_vector(arm_emitter *emitter, const kir_step *step) {
    static const arm_opcode logic[KIR_OPCODE_COUNT] = {
        [KIR_NOT] = NOT, [KIR_AND] = ARM_AND_VECTOR, [KIR_OR] = ORR, [KIR_XOR] = EOR};
    const kir_instruction *instruction = arm_instruction(emitter, step);
    kir_type type = kir_operand_type(emitter->function, instruction, 0);
    int op = instruction->opcode;
    if (op == KIR_FMA)
        emit_fma(emitter, step, type);
    else if (op == KIR_SELECT)
        emit_select(emitter, step, type);
    else if (shifts_or_rotates(op))
        arm_emit_shift(emitter, step);
    else if (logic[op])
        bitwise(emitter, logic[op], step->result, step->operand[0], step->operand[1]);
    else if (op == KIR_NOT_EQUAL)
        emit_not_equal(emitter, step, type);
    else if (needs_comparison(op, type))
        compare_and_pick(emitter, step, op, type);
    else if (op == KIR_MUL && type == KIR_I64)
        multiply_as_words(emitter, step);
    else if (arm_element_operand(emitter->function, instruction) != ABSENT)
        multiply(emitter, step, opcodes[op].floats, FMUL_ELEMENT);
    else
        operate(emitter, op, type, step->result, step->operand[0], step->operand[1]);
}
