/* Arithmetic on vectors and masks. */
#include "kir/x86/emitter.h"

enum {
    /* The prefixes of operations on singles, doubles, doublewords and quadwords. */
    PS = X86_0F,
    PD = X86_66 | X86_0F | X86_EVEX_W,
    D = X86_66 | X86_0F,
    Q = D | X86_EVEX_W,
    D38 = X86_66 | X86_0F38,
    Q38 = D38 | X86_W,
    D3A = X86_66 | X86_0F3A,

    VPANDN = 0xDF,
    KNOTW = X86_0F | 0x44,
    KANDW = X86_0F | 0x41,
    KORW = X86_0F | 0x45,
    KXORW = X86_0F | 0x47,
};

/* The operations that are one instruction, for f32, f64, i32 and i64. */
static const x86_opcode opcodes[KIR_OPCODE_COUNT][4] = {
    [KIR_ABS] = {0, 0, D38 | 0x1E, Q38 | 0x1F},
    [KIR_SQRT] = {PS | 0x51, PD | 0x51},
    [KIR_ROUND] = {D3A | 0x08, D3A | X86_EVEX_W | 0x09},
    [KIR_ADD] = {PS | 0x58, PD | 0x58, D | 0xFE, Q | 0xD4},
    [KIR_SUB] = {PS | 0x5C, PD | 0x5C, D | 0xFA, Q | 0xFB},
    [KIR_MUL] = {PS | 0x59, PD | 0x59, D38 | 0x40, Q38 | 0x40},
    [KIR_MAX] = {0, 0, D38 | 0x3D, Q38 | 0x3D},
    [KIR_MIN] = {0, 0, D38 | 0x39, Q38 | 0x39},
    [KIR_DIV] = {PS | 0x5E, PD | 0x5E},
    [KIR_PICK_GREATER] = {PS | 0x5F, PD | 0x5F},
    [KIR_PICK_LESS] = {PS | 0x5D, PD | 0x5D},
    [KIR_MAX_UNSIGNED] = {0, 0, D38 | 0x3F, Q38 | 0x3F},
    [KIR_MIN_UNSIGNED] = {0, 0, D38 | 0x3B, Q38 | 0x3B},
    [KIR_AND] = {PS | 0x54, PD | 0x54, D | 0xDB, Q | 0xDB},
    [KIR_OR] = {PS | 0x56, PD | 0x56, D | 0xEB, Q | 0xEB},
    [KIR_XOR] = {PS | 0x57, PD | 0x57, D | 0xEF, Q | 0xEF},
    [KIR_SHIFT_LEFT] = {0, 0, D38 | 0x47, Q38 | 0x47},
    [KIR_SHIFT_RIGHT] = {0, 0, D38 | 0x46, Q38 | 0x46},
    [KIR_SHIFT_RIGHT_UNSIGNED] = {0, 0, D38 | 0x45, Q38 | 0x45},
    [KIR_SCALE] = {D38 | 0x2C, Q38 | 0x2C},
    [KIR_MUL_HALVES] = {0, 0, 0, Q | 0xF4},
    /* The integer comparisons are those of AVX2, where "less" is "greater" with the operands exchanged. */
    [KIR_EQUAL] = {PS | 0xC2, PD | 0xC2, D | 0x76, D38 | 0x29},
    [KIR_LESS] = {0, 0, D | 0x66, D38 | 0x37},
};

static x86_opcode opcode_for(int op, kir_type type) {
    ENSURE(op < KIR_OPCODE_COUNT && type >= KIR_F32);
    x86_opcode opcode = opcodes[op][(kir_is_mask(type) ? kir_integer_type(type) : type) - KIR_F32];
    ENSURE(opcode != 0);
    return opcode;
}

static bool is_reversed_less(const kir_function *function, const kir_instruction *instruction) {
    return instruction->opcode == KIR_LESS && !function->has->all_comparisons &&
           !kir_is_float(kir_operand_type(function, instruction, 0));
}

static kir_form select_form(const kir_function *function, const kir_instruction *select) {
    bool in_register = function->has->mask_registers;
    if (!in_register && kir_is_constant(function, select->operand[0]))
        return (kir_form){.implied = 1, .memory = 2};
    /* With a zero on either side, AVX2 needs only an `and`. */
    if (kir_is_splat(function, select->operand[2], 0))
        return (kir_form){.implied = 4, .memory = in_register ? 0 : 2};
    if (kir_is_splat(function, select->operand[1], 0) && !in_register)
        return (kir_form){.implied = 2, .memory = 4};
    return (kir_form){.memory = 2};
}

kir_form x86_vector_form(const kir_function *function, const kir_instruction *instruction) {
    int opcode = instruction->opcode;
    kir_type type = kir_operand_type(function, instruction, 0);
    if (opcode == KIR_SELECT)
        return select_form(function, instruction);
    if (opcode == KIR_FMA)
        return (kir_form){.memory = 1 | 2 | 4, .tied = 4};
    if (kir_bank_of(function, type) == KIR_MASKS || !instruction->operand[1])
        return (kir_form){.tied = 1};
    if (kir_is_shift(opcode) && kir_is_any_splat(function, instruction->operand[1]))
        return (kir_form){.implied = 2};
    return (kir_form){.memory = kir_commutes(opcode)                      ? 1 | 2
                                : is_reversed_less(function, instruction) ? 1
                                                                          : 2};
}

static int operand_width(const x86_emitter *emitter, const kir_step *step) {
    return x86_width(emitter->function,
                     kir_operand_type(emitter->function, x86_instruction(emitter, step), 0));
}

/* The first operand is in memory only if the two can be exchanged. */
static void emit_binary(x86_emitter *emitter, const kir_step *step, x86_opcode opcode, bool exchange) {
    int first = exchange || step->operand[0] == KIR_NO_REGISTER;
    x86_vector(emitter, opcode, operand_width(emitter, step), step->result, step->operand[first],
               x86_operand_of(emitter, step, !first));
}

static void emit_unary(x86_emitter *emitter, const kir_step *step, x86_opcode opcode) {
    x86_vector(emitter, opcode, operand_width(emitter, step), step->result, X86_NONE,
               x86_register(step->operand[0]));
}

static void emit_with_bits(x86_emitter *emitter, const kir_step *step, int op, int64_t bits) {
    kir_type type = (kir_type)x86_instruction(emitter, step)->type;
    x86_vector(emitter, opcode_for(op, type), operand_width(emitter, step), step->result, step->operand[0],
               x86_pool_splat(emitter, type, bits));
}

static void emit_shift_by_constant(x86_emitter *emitter, const kir_step *step, int op, int64_t count) {
    bool wide = x86_instruction(emitter, step)->type == KIR_I64;
    int digit = op == KIR_SHIFT_LEFT ? 6 : op == KIR_SHIFT_RIGHT ? 4 : op == KIR_ROTATE_LEFT ? 1 : 2;
    x86_opcode opcode = !wide                                            ? D | 0x72
                        : op == KIR_SHIFT_RIGHT || op == KIR_ROTATE_LEFT ? Q | 0x72
                                                                         : Q | 0x73;
    x86_vector(emitter, x86_with_byte(opcode, (uint64_t)count < 64 ? count : 64),
               operand_width(emitter, step), digit, step->result, x86_register(step->operand[0]));
}

static void emit_comparison(x86_emitter *emitter, const kir_step *step) {
    static const uint8_t predicates[KIR_OPERATOR_COUNT] = {
        [KIR_EQUAL] = 0,      [KIR_NOT_EQUAL] = 4,     [KIR_LESS] = 1,
        [KIR_LESS_EQUAL] = 2, [KIR_LESS_UNSIGNED] = 1, [KIR_LESS_EQUAL_UNSIGNED] = 2,
    };
    const kir_instruction *instruction = x86_instruction(emitter, step);
    kir_type type = kir_operand_type(emitter->function, instruction, 0);
    int op = instruction->opcode;
    if (kir_is_float(type)) {
        emit_binary(emitter, step, x86_with_byte(opcode_for(KIR_EQUAL, type), predicates[op]), false);
    } else if (emitter->evex) {
        x86_opcode vpcmp = D3A | (type == KIR_I64 ? X86_W : 0) | (op >= KIR_LESS_UNSIGNED ? 0x1E : 0x1F);
        emit_binary(emitter, step, x86_with_byte(vpcmp, predicates[op]), false);
    } else {
        emit_binary(emitter, step, opcode_for(op, type), op == KIR_LESS);
    }
}

/* The result overwrites an operand, and the three forms differ in which that is and which can be in memory:
 * 132 is result * r/m + source, 213 is result * source + r/m, and 231 is source * r/m + result. */
static void emit_fma(x86_emitter *emitter, const kir_step *step) {
    enum { FORM_132 = 0x98, FORM_213 = 0xA8, FORM_231 = 0xB8, SUBTRACT = 2, NEGATE = 4 };
    const kir_instruction *instruction = x86_instruction(emitter, step);
    kir_type type = (kir_type)instruction->type;
    x86_opcode opcode = (type == KIR_F64 ? Q38 : D38) |
                        (instruction->detail & KIR_NEGATE_PRODUCT ? NEGATE : 0) |
                        (instruction->detail & KIR_NEGATE_ADDEND ? SUBTRACT : 0);
    int width = x86_width(emitter->function, type);
    int first = step->operand[0] == KIR_NO_REGISTER || step->operand[1] == step->result;
    int8_t factor = step->operand[first], addend = step->operand[2];
    x86_operand other_factor = x86_operand_of(emitter, step, !first);
    if (addend == KIR_NO_REGISTER) {
        x86_move(emitter, type, step->result, x86_register(factor));
        x86_vector(emitter, opcode | FORM_213, width, step->result, other_factor.base,
                   x86_operand_of(emitter, step, 2));
    } else if (factor == step->result) {
        x86_vector(emitter, opcode | FORM_132, width, step->result, addend, other_factor);
    } else {
        x86_move(emitter, type, step->result, x86_register(addend));
        x86_vector(emitter, opcode | FORM_231, width, step->result, factor, other_factor);
    }
}

static void emit_select_by_register(x86_emitter *emitter, const kir_step *step, kir_type type) {
    enum { VBLENDMPS = D38 | 0x65, VMOVDQA32 = D | 0x6F };
    bool zeroing = kir_is_splat(emitter->function, x86_instruction(emitter, step)->operand[2], 0);
    x86_opcode opcode =
        (zeroing ? VMOVDQA32 | X86_ZEROING : VBLENDMPS) | (kir_lane_bytes(type) == 8 ? X86_W : 0);
    x86_evex(&emitter->code, x86_masked(opcode, step->operand[0]), x86_width(emitter->function, type),
             step->result, step->operand[2], x86_operand_of(emitter, step, 1));
}

static void emit_select_by_vector(x86_emitter *emitter, const kir_step *step, kir_type type) {
    enum { VBLENDVPS = D3A | 0x4A };
    const kir_function *function = emitter->function;
    const kir_instruction *select = x86_instruction(emitter, step);
    int width = x86_width(function, type), implied = select_form(function, select).implied;
    x86_opcode opcode = 0;
    int8_t source = step->operand[implied > 1 ? 0 : 2];
    if (implied == 1) {
        int per_lane = kir_lane_bytes(type) / 4, chosen = 0;
        for (int i = 0; i < function->lanes * per_lane; i++)
            chosen |= (int)(kir_lane_bits(function, select->operand[0], i / per_lane) & 1) << i;
        opcode = x86_with_byte(X86_VPBLENDD, chosen);
    } else if (implied) {
        opcode = implied == 2 ? D | VPANDN : opcode_for(KIR_AND, KIR_I32);
    } else {
        opcode = x86_with_byte(VBLENDVPS, (step->operand[0] - X86_XMM0) << 4);
    }
    x86_vex(&emitter->code, opcode, width, step->result, source,
            x86_operand_of(emitter, step, implied == 2 ? 2 : 1));
}

static void emit_mask_logic(x86_emitter *emitter, const kir_step *step, int op) {
    if (op == KIR_NOT)
        x86_vex(&emitter->code, KNOTW, 16, step->result, X86_NONE, x86_register(step->operand[0]));
    else
        x86_vex(&emitter->code,
                op == KIR_AND  ? KANDW
                : op == KIR_OR ? KORW
                               : KXORW,
                32, step->result, step->operand[0], x86_register(step->operand[1]));
}

static void emit_of_one_operand(x86_emitter *emitter, const kir_step *step, int op, kir_type type) {
    enum { QUIET = 8 };
    int64_t sign = type == KIR_F32 ? INT32_MIN : INT64_MIN;
    if (op == KIR_NEG || op == KIR_NOT) {
        emit_with_bits(emitter, step, KIR_XOR, op == KIR_NEG ? sign : -1);
    } else if (op == KIR_ABS && kir_is_float(type)) {
        emit_with_bits(emitter, step, KIR_AND, ~sign);
    } else if (op >= KIR_FLOOR && op <= KIR_TRUNCATE) {
        int mode = op == KIR_ROUND ? 0 : op == KIR_FLOOR ? 1 : op == KIR_CEIL ? 2 : 3;
        emit_unary(emitter, step, x86_with_byte(opcode_for(KIR_ROUND, type), QUIET | mode));
    } else {
        emit_unary(emitter, step, opcode_for(op, type));
    }
}

void x86_emit_vector(x86_emitter *emitter, const kir_step *step) {
    const kir_instruction *instruction = x86_instruction(emitter, step);
    kir_type type = (kir_type)instruction->type;
    int op = instruction->opcode;
    if (op == KIR_FMA)
        emit_fma(emitter, step);
    else if (op == KIR_SELECT)
        (emitter->evex ? emit_select_by_register : emit_select_by_vector)(emitter, step, type);
    else if (kir_is_comparison(op))
        emit_comparison(emitter, step);
    else if (kir_bank_of(emitter->function, type) == KIR_MASKS)
        emit_mask_logic(emitter, step, op);
    else if (op == KIR_ROTATE_LEFT)
        emit_shift_by_constant(emitter, step, op, instruction->immediate);
    else if (!instruction->operand[1])
        emit_of_one_operand(emitter, step, op, type);
    else if (kir_is_shift(op) && kir_is_any_splat(emitter->function, instruction->operand[1]))
        emit_shift_by_constant(emitter, step, op, x86_constant(emitter, step, 1));
    else
        emit_binary(emitter, step, opcode_for(op, type), false);
}
