/* Shifts and rotations of integer vectors. */
#include "kir/arm/emitter.h"

enum {
    /* By an immediate. */
    SHL = 0x0F005400,
    UQSHL = 0x2F007400,
    SSHR = 0x0F000400,
    USHR = 0x2F000400,
    SRI = 0x2F004400,
    /* By a vector: to the left, or to the right for a negative count. */
    SSHL = 0x0EA04400,
    USHL = 0x2EA04400,
    NEG = 0x2EA0B800,
};

kir_form arm_shift_form(const kir_function *function, const kir_instruction *instruction) {
    if (instruction->opcode == KIR_ROTATE_LEFT)
        return (kir_form){.separate = true};
    return (kir_form){.implied = kir_operand(function, instruction, 1)->opcode == KIR_CONSTANT ? 2 : 0};
}

/* The count is positive to the left, and negative to the right. */
static void shift(arm_emitter *emitter, arm_opcode opcode, kir_type type, int result, int source, int count) {
    int field = (count < 0 ? 16 : 8) * kir_lane_bytes(type) + count;
    arm_put(&emitter->code, opcode | arm_length(emitter->function, type) | (arm_opcode)field << 16, result,
            source, ARM_NONE);
}

static void shift_by_constant(arm_emitter *emitter, const kir_step *step, int op, kir_type type,
                              uint64_t count) {
    int width = 8 * kir_lane_bytes(type), places = count < (uint64_t)width ? (int)count : width;
    if (op == KIR_SHIFT_LEFT && places < width)
        shift(emitter, SHL, type, step->result, step->operand[0], places);
    else
        shift(emitter, op == KIR_SHIFT_RIGHT ? SSHR : USHR, type, step->result, step->operand[0], -places);
}

/* The hardware reads only the low byte of a count, as signed, so the count is first saturated to 7 bits. */
static void shift_by_vector(arm_emitter *emitter, const kir_step *step, int op, kir_type type) {
    arm_opcode shape = arm_shape(emitter->function, type);
    int excess = 8 * kir_lane_bytes(type) - 7, count = ARM_SCRATCH_VECTOR;
    shift(emitter, UQSHL, type, count, step->operand[1], excess);
    shift(emitter, USHR, type, count, count, -excess);
    if (op != KIR_SHIFT_LEFT)
        arm_put(&emitter->code, NEG | shape, count, count, ARM_NONE);
    arm_put(&emitter->code, (op == KIR_SHIFT_RIGHT ? SSHL : USHL) | shape, step->result, step->operand[0],
            count);
}

void arm_emit_shift(arm_emitter *emitter, const kir_step *step) {
    const kir_instruction *instruction = arm_instruction(emitter, step);
    kir_type type = (kir_type)instruction->type;
    if (instruction->opcode == KIR_ROTATE_LEFT) {
        int count = (int)instruction->immediate;
        shift(emitter, SHL, type, step->result, step->operand[0], count);
        shift(emitter, SRI, type, step->result, step->operand[0], count - 8 * kir_lane_bytes(type));
    } else if (step->operand[1] == KIR_NO_REGISTER) {
        shift_by_constant(emitter, step, instruction->opcode, type,
                          (uint64_t)kir_operand(emitter->function, instruction, 1)->immediate);
    } else {
        shift_by_vector(emitter, step, instruction->opcode, type);
    }
}
