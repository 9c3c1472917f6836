/* Shuffles. A pattern is matched against the instructions that have one of their own, before it falls to a
 * look-up of bytes in a table. */
#include "kir/arm/emitter.h"

enum {
    UZP = 0x0E801800,
    TRN = 0x0E802800,
    ZIP = 0x0E803800,
    SECOND_PART = 1 << 14, /* as in uzp2 */
    EXT = 0x2E000000,
    REV64 = 0x4EA00800,
    TBL = 0x4E000000,
    TBX = 0x4E001000,
};

/* An instruction, and which operands are its sources; the second may be ABSENT. No opcode means no match. */
typedef struct match {
    arm_opcode opcode;
    int first, second;
} match;

/* Where a variant of an instruction takes a lane from, among those of its first source and then its second.
 */
static int source_lane(arm_opcode opcode, int variant, int lane, int lanes) {
    switch (opcode) {
    case ARM_DUP:
        return variant;
    case REV64:
        return lane ^ 1;
    case UZP:
        return 2 * lane + variant;
    case TRN:
        return lane % 2 * lanes + lane / 2 * 2 + variant;
    case ZIP:
        return lane % 2 * lanes + lane / 2 + variant * lanes / 2;
    default:
        return lane + variant;
    }
}

static int variant_count(arm_opcode opcode, int lanes) {
    return opcode == REV64 ? lanes == 4 : opcode == ARM_DUP || opcode == EXT ? lanes : 2;
}

static match encode(const kir_function *function, kir_type type, match found, int variant) {
    arm_opcode length = arm_length(function, type);
    switch (found.opcode) {
    case ARM_DUP:
        return (match){ARM_DUP | length | arm_lane(type, variant), found.first, ABSENT};
    case REV64:
        return (match){REV64, found.first, ABSENT};
    case EXT:
        found.opcode |= length | (arm_opcode)(variant * kir_lane_bytes(type)) << 11;
        return found;
    default:
        found.opcode |= arm_shape(function, type) | (variant ? SECOND_PART : 0);
        return found;
    }
}

static bool gives(const int64_t *pattern, int lanes, match tried, int variant) {
    for (int lane = 0; lane < lanes; lane++) {
        int source = source_lane(tried.opcode, variant, lane, lanes);
        if (pattern[lane] != (source < lanes ? tried.first : tried.second) * lanes + source % lanes)
            return false;
    }
    return true;
}

static match find_match(const kir_function *function, const kir_instruction *shuffle) {
    static const arm_opcode candidates[] = {ARM_DUP, REV64, UZP, TRN, ZIP, EXT};
    int lanes = function->lanes, last = shuffle->operand[1] != KIR_NONE;
    for (int i = 0; i < COUNT_OF(candidates); i++) {
        for (int variant = 0; variant < variant_count(candidates[i], lanes); variant++) {
            for (int first = 0; first <= last; first++) {
                match tried = {candidates[i], first, last - first};
                if (gives(&function->tables.at[shuffle->immediate], lanes, tried, variant))
                    return encode(function, (kir_type)shuffle->type, tried, variant);
            }
        }
    }
    return (match){0};
}

kir_form arm_shuffle_form(const kir_function *function, const kir_instruction *instruction) {
    return (kir_form){.separate = instruction->operand[1] && !find_match(function, instruction).opcode};
}

/* Fills the lanes that come from one operand. An index out of range makes tbx leave its byte alone. */
static void look_up(arm_emitter *emitter, const kir_step *step, int operand) {
    const kir_function *function = emitter->function;
    const kir_instruction *shuffle = arm_instruction(emitter, step);
    int size = kir_lane_bytes((kir_type)shuffle->type), lanes = function->lanes;
    uint8_t indices[ARM_VECTOR_BYTES];
    for (int byte = 0; byte < ARM_VECTOR_BYTES; byte++) {
        int source = (int)function->tables.at[shuffle->immediate + byte / size % lanes];
        indices[byte] =
            (uint8_t)(source / lanes == operand ? source % lanes * size + byte % size : UINT8_MAX);
    }
    arm_load_bytes(emitter, ARM_SCRATCH_VECTOR, indices);
    arm_put(&emitter->code, operand ? TBX : TBL, step->result, step->operand[operand], ARM_SCRATCH_VECTOR);
}

void arm_emit_shuffle(arm_emitter *emitter, const kir_step *step) {
    const kir_instruction *shuffle = arm_instruction(emitter, step);
    match found = find_match(emitter->function, shuffle);
    if (found.opcode) {
        arm_put(&emitter->code, found.opcode, step->result, step->operand[found.first],
                found.second == ABSENT ? ARM_NONE : step->operand[found.second]);
        return;
    }
    look_up(emitter, step, 0);
    if (shuffle->operand[1])
        look_up(emitter, step, 1);
}
