/* Conversions between vectors, and between vectors and words. */
#include "kir/x86/emitter.h"

enum {
    VMOVD = X86_66 | X86_0F | 0x6E,
    VMOVQ = VMOVD | X86_W,
    VMOVD_OUT = X86_66 | X86_0F | 0x7E,
    VPEXTRD = X86_66 | X86_0F3A | 0x16,
    VPBROADCASTD_WORD = X86_66 | X86_0F38 | 0x7C,
    VPMOVQD = X86_F3 | X86_0F38 | 0x35,
    VPMOVDW = X86_F3 | X86_0F38 | 0x33,
    VPMOVDB = X86_F3 | X86_0F38 | 0x31,
    VPACKUSDW = X86_66 | X86_0F38 | 0x2B,
    VPACKUSWB = X86_66 | X86_0F | 0x67,
    VCVTPS2PH = X86_66 | X86_0F3A | 0x1D,
    VCVTSI2S = X86_W | X86_0F | 0x2A,
    VCVTTS2SI = X86_W | X86_0F | 0x2C,
    VMOVMSKPS = X86_0F | 0x50,
    KMOVW_OUT = X86_0F | 0x93,
    MOVSXD = X86_W | 0x63,
};

/* By the type converted from and the type converted to, each of f32, f64, i32 and i64. */
static const x86_opcode conversions[4][4] = {
    {0, X86_0F | 0x5A, X86_F3 | X86_0F | 0x5B, X86_66 | X86_0F | 0x7A},
    {X86_66 | X86_0F | X86_EVEX_W | 0x5A, 0, X86_66 | X86_0F | X86_EVEX_W | 0xE6,
     X86_66 | X86_0F | X86_W | 0x7A},
    {X86_0F | 0x5B, X86_F3 | X86_0F | 0xE6, 0, X86_66 | X86_0F38 | 0x25},
    {X86_0F | X86_W | 0x5B, X86_F3 | X86_0F | X86_W | 0xE6, 0, 0},
};

x86_opcode x86_widening(tz_dtype dtype) {
    if (dtype == TZ_F16)
        return X86_66 | X86_0F38 | 0x13;
    return X86_66 | X86_0F38 | (dtype_is(dtype, SIGNED) ? 0x20 : 0x30) | (tz_dtype_size(dtype) == 1 ? 1 : 3);
}

/* The register that has the upper 16 bytes of `reg` in its lower, or anything if there are none. */
static int upper_half(x86_emitter *emitter, int reg, int width) {
    if (width == 16)
        return reg;
    x86_vex(&emitter->code, x86_with_byte(X86_VEXTRACTF128, 1), 32, reg, X86_NONE,
            x86_register(X86_SCRATCH_VECTOR));
    return X86_SCRATCH_VECTOR;
}

/* AVX2 saturates, and so relies on the builder to have cleared the high bits. */
void x86_pack(x86_emitter *emitter, tz_dtype dtype, int reg) {
    int width = x86_width(emitter->function, KIR_I32);
    bool to_bytes = tz_dtype_size(dtype) == 1;
    x86_operand scratch = x86_register(X86_SCRATCH_VECTOR);
    if (dtype == TZ_F16) {
        x86_vector(emitter, x86_with_byte(VCVTPS2PH, 0), width, reg, X86_NONE, scratch);
    } else if (emitter->evex) {
        x86_evex(&emitter->code, x86_truncation(dtype), width, reg, X86_NONE, scratch);
    } else {
        x86_vex(&emitter->code, VPACKUSDW, 16, X86_SCRATCH_VECTOR, reg,
                x86_register(upper_half(emitter, reg, width)));
        if (to_bytes)
            x86_vex(&emitter->code, VPACKUSWB, 16, X86_SCRATCH_VECTOR, X86_SCRATCH_VECTOR, scratch);
    }
}

x86_opcode x86_truncation(tz_dtype dtype) {
    return tz_dtype_size(dtype) == 1 ? VPMOVDB : VPMOVDW;
}

static void repack(x86_emitter *emitter, const kir_step *step, tz_dtype packed_as, tz_dtype widened_as) {
    x86_pack(emitter, packed_as, step->operand[0]);
    x86_vector(emitter, x86_widening(widened_as), x86_width(emitter->function, KIR_I32), step->result,
               X86_NONE, x86_register(X86_SCRATCH_VECTOR));
}

static x86_opcode scalar_prefix(kir_type type) {
    return type == KIR_F32 ? X86_F3 : X86_F2;
}

static void spread_word(x86_emitter *emitter, int result, kir_type type, int word) {
    int width = x86_width(emitter->function, type);
    bool wide = kir_lane_bytes(type) == 8;
    if (kir_is_float(type)) {
        /* The conversion merges into its result, and would wait for whatever last wrote it. */
        x86_vector(emitter, X86_VXORPS, 16, result, result, x86_register(result));
        x86_vector(emitter, VCVTSI2S | scalar_prefix(type), 16, result, result, x86_register(word));
    } else if (emitter->evex) {
        x86_evex(&emitter->code, VPBROADCASTD_WORD | (wide ? X86_W : 0), width, result, X86_NONE,
                 x86_register(word));
        return;
    } else {
        x86_vex(&emitter->code, wide ? VMOVQ : VMOVD, 16, result, X86_NONE, x86_register(word));
    }
    x86_vector(emitter, wide ? X86_VPBROADCASTQ : X86_VBROADCASTSS, width, result, X86_NONE,
               x86_register(result));
}

static void convert_vector(x86_emitter *emitter, const kir_step *step, kir_type from, kir_type to) {
    from = kir_is_mask(from) ? kir_integer_type(from) : from;
    to = kir_is_mask(to) ? kir_integer_type(to) : to;
    int8_t source = step->operand[0];
    int width = x86_width(emitter->function, kir_lane_bytes(from) == 8 ? from : to);
    if (from != KIR_I64 || to != KIR_I32)
        x86_vector(emitter, conversions[from - KIR_F32][to - KIR_F32], width, step->result, X86_NONE,
                   x86_register(source));
    else if (emitter->evex)
        x86_evex(&emitter->code, VPMOVQD, width, source, X86_NONE, x86_register(step->result));
    else
        x86_vex(&emitter->code, x86_with_byte(X86_VSHUFPS, 0x88), 16, step->result, source,
                x86_register(upper_half(emitter, source, width)));
}

static void extract(x86_emitter *emitter, const kir_step *step, kir_type type, int lane) {
    int per_block = 16 / kir_lane_bytes(type);
    int8_t source = step->operand[0];
    if (lane >= per_block) {
        x86_vector(emitter, x86_with_byte(X86_VEXTRACTF128, lane / per_block),
                   x86_width(emitter->function, type), source, X86_NONE, x86_register(X86_SCRATCH_VECTOR));
        source = X86_SCRATCH_VECTOR;
    }
    x86_opcode opcode = lane % per_block ? x86_with_byte(VPEXTRD, lane % per_block) : VMOVD_OUT;
    x86_vector(emitter, opcode | (type == KIR_I64 ? X86_W : 0), 16, source, X86_NONE,
               x86_register(step->result));
    if (type == KIR_I32)
        x86_legacy(&emitter->code, MOVSXD, step->result, x86_register(step->result));
}

static void mask_bits(x86_emitter *emitter, const kir_step *step, kir_type type) {
    int width = x86_width(emitter->function, type), lanes = emitter->function->lanes;
    x86_operand mask = x86_register(step->operand[0]);
    if (emitter->evex)
        x86_vex(&emitter->code, KMOVW_OUT, 16, step->result, X86_NONE, mask);
    else
        x86_vex(&emitter->code, VMOVMSKPS | (type == KIR_M64 ? X86_66 : 0), width, step->result, X86_NONE,
                mask);
    if (lanes < (emitter->evex ? 16 : width / kir_lane_bytes(type)))
        x86_word_immediate(emitter, X86_AND_DIGIT, x86_register(step->result), (1 << lanes) - 1);
}

void x86_emit_conversion(x86_emitter *emitter, const kir_step *step) {
    const kir_instruction *instruction = x86_instruction(emitter, step);
    kir_type from = kir_operand_type(emitter->function, instruction, 0), to = (kir_type)instruction->type;
    if (instruction->opcode == KIR_FROM_HALF)
        repack(emitter, step, TZ_U16, TZ_F16);
    else if (instruction->opcode == KIR_TO_HALF)
        repack(emitter, step, TZ_F16, TZ_U16);
    else if (instruction->opcode == KIR_EXTRACT)
        extract(emitter, step, from, (int)instruction->immediate);
    else if (instruction->opcode == KIR_MASK_BITS)
        mask_bits(emitter, step, from);
    else if (from == KIR_WORD)
        spread_word(emitter, step->result, to, step->operand[0]);
    else if (to == KIR_WORD)
        x86_vector(emitter, VCVTTS2SI | scalar_prefix(from), 16, step->result, X86_NONE,
                   x86_register(step->operand[0]));
    else
        convert_vector(emitter, step, from, to);
}
