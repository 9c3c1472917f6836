/* Conversions between vectors, and between vectors and words. */
#include "kir/arm/emitter.h"

enum {
    /* Named by their narrow side: bytes, halves or singles. */
    XTN_B = 0x0E212800,
    XTN_H = 0x0E612800,
    XTN_S = 0x0EA12800,
    SXTL_B = 0x0F08A400,
    SXTL_H = 0x0F10A400,
    SXTL_S = 0x0F20A400,
    WITH_ZEROS = 1 << 29, /* turns sxtl into uxtl */
    FCVTN_H = 0x0E216800,
    FCVTN_S = 0x0E616800,
    FCVTL_H = 0x0E217800,
    FCVTL_S = 0x0E617800,

    SCVTF = 0x0E21D800,
    FCVTZS = 0x0EA1B800,
    SCVTF_WORD = 0x1E220000,
    FCVTZS_WORD = 0x1E380000,
    DUP_WORD = 0x0E000C00,
    SMOV = 0x4E002C00,
    FMOV_OUT = 0x1E260000,
    ADDV = 0x4EB1B800,
    LOWEST_BIT = 0x12400000, /* an `and` with 1 */
};

static void apply(arm_emitter *emitter, arm_opcode opcode, int result, int source) {
    arm_put(&emitter->code, opcode, result, source, ARM_NONE);
}

void arm_unpack(arm_emitter *emitter, tz_dtype dtype, int result, int source) {
    arm_opcode filling = dtype_is(dtype, SIGNED) ? 0 : WITH_ZEROS;
    if (tz_dtype_size(dtype) == 1) {
        apply(emitter, SXTL_B | filling, result, source);
        source = result;
    }
    apply(emitter, dtype == TZ_F16 ? FCVTL_H : SXTL_H | filling, result, source);
}

void arm_pack(arm_emitter *emitter, tz_dtype dtype, int result, int source) {
    apply(emitter, dtype == TZ_F16 ? FCVTN_H : XTN_H, result, source);
    if (tz_dtype_size(dtype) == 1)
        apply(emitter, XTN_B, result, result);
}

static void repack(arm_emitter *emitter, const kir_step *step, tz_dtype packed_as, tz_dtype unpacked_as) {
    arm_pack(emitter, packed_as, step->result, step->operand[0]);
    arm_unpack(emitter, unpacked_as, step->result, step->result);
}

static void spread_word(arm_emitter *emitter, int result, kir_type type, int word) {
    arm_opcode every_lane = arm_length(emitter->function, type) | arm_lane(type, 0);
    if (!kir_is_float(type)) {
        apply(emitter, DUP_WORD | every_lane, result, word);
        return;
    }
    arm_word(&emitter->code, SCVTF_WORD | arm_lane_width(type), result, word, ARM_NONE);
    if (emitter->function->lanes > 1)
        apply(emitter, ARM_DUP | every_lane, result, result);
}

/* Through words, because a way through f64 would round twice. */
static void wide_to_single(arm_emitter *emitter, int result, int source) {
    for (int lane = 0; lane < emitter->function->lanes; lane++) {
        apply(emitter, ARM_UMOV | arm_lane(KIR_I64, lane), ARM_SCRATCH_WORD, source);
        arm_word(&emitter->code, SCVTF_WORD, ARM_SCRATCH_VECTOR, ARM_SCRATCH_WORD, ARM_NONE);
        apply(emitter, ARM_INS | arm_lane(KIR_F32, lane), result, ARM_SCRATCH_VECTOR);
    }
}

/* Widens, changes the kind of number, and narrows, as far as each is needed. */
static void convert_vector(arm_emitter *emitter, int result, int source, kir_type from, kir_type to) {
    int growth = kir_lane_bytes(to) - kir_lane_bytes(from);
    if (growth > 0) {
        apply(emitter, kir_is_float(from) ? FCVTL_S : SXTL_S, result, source);
        source = result;
    }
    if (kir_is_float(from) != kir_is_float(to)) {
        arm_opcode shape = arm_shape(emitter->function, growth > 0 ? to : from);
        apply(emitter, (kir_is_float(to) ? SCVTF : FCVTZS) | shape, result, source);
        source = result;
    }
    if (growth < 0)
        apply(emitter, kir_is_float(to) ? FCVTN_S : XTN_S, result, source);
}

/* Each lane keeps only its own bit, and the sum of the lanes gathers them. */
static void mask_bits(arm_emitter *emitter, const kir_step *step, kir_type type) {
    int lanes = emitter->function->lanes;
    if (lanes == 1) {
        apply(emitter, FMOV_OUT, step->result, step->operand[0]);
        arm_word(&emitter->code, LOWEST_BIT, step->result, step->result, ARM_NONE);
        return;
    }
    int32_t bits[ARM_VECTOR_BYTES / 4] = {0};
    for (int lane = 0; lane < lanes; lane++)
        bits[lane * kir_lane_bytes(type) / 4] = 1 << lane;
    arm_load_bytes(emitter, ARM_SCRATCH_VECTOR, bits);
    arm_put(&emitter->code, ARM_AND_VECTOR | ARM_FULL, ARM_SCRATCH_VECTOR, ARM_SCRATCH_VECTOR,
            step->operand[0]);
    apply(emitter, ADDV, ARM_SCRATCH_VECTOR, ARM_SCRATCH_VECTOR);
    apply(emitter, FMOV_OUT, step->result, ARM_SCRATCH_VECTOR);
}

void arm_emit_conversion(arm_emitter *emitter, const kir_step *step) {
    const kir_instruction *instruction = arm_instruction(emitter, step);
    kir_type from = kir_operand_type(emitter->function, instruction, 0), to = (kir_type)instruction->type;
    int8_t result = step->result, source = step->operand[0];
    if (instruction->opcode == KIR_FROM_HALF)
        repack(emitter, step, TZ_U16, TZ_F16);
    else if (instruction->opcode == KIR_TO_HALF)
        repack(emitter, step, TZ_F16, TZ_U16);
    else if (instruction->opcode == KIR_EXTRACT)
        apply(emitter, (from == KIR_I32 ? SMOV : ARM_UMOV) | arm_lane(from, (int)instruction->immediate),
              result, source);
    else if (instruction->opcode == KIR_MASK_BITS)
        mask_bits(emitter, step, from);
    else if (from == KIR_WORD)
        spread_word(emitter, result, to, source);
    else if (to == KIR_WORD)
        arm_word(&emitter->code, FCVTZS_WORD | arm_lane_width(from), result, source, ARM_NONE);
    else if (from == KIR_I64 && to == KIR_F32)
        wide_to_single(emitter, result, source);
    else
        convert_vector(emitter, result, source, from, to);
}
