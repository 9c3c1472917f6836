/* The homes of values, in slots or in the constant pool, and the moves to and from them. */
#include "kir/arm/emitter.h"

enum { MOVI = 0x4F000400, MVNI = 0x6F000400, MOVI_WIDE = 0x6F00E400 };

void arm_load_bytes(arm_emitter *emitter, int reg, const void *data) {
    arm_load_literal(&emitter->code, reg, kir_pool_bytes(&emitter->pool, data, ARM_VECTOR_BYTES));
}

static void load_lanes(arm_emitter *emitter, int reg, kir_type type, const int64_t *numbers, int step) {
    arm_load_literal(&emitter->code, reg,
                     kir_pool_lanes(&emitter->pool, type, numbers, step, ARM_VECTOR_BYTES));
}

static arm_opcode with_byte(arm_opcode opcode, uint32_t byte) {
    return opcode | (byte >> 5) << 16 | (byte & 31) << 5;
}

/* The instruction that makes 32-bit lanes of one byte among zeros, or among ones; or 0. */
static arm_opcode immediate_move(uint32_t bits) {
    for (uint32_t place = 0; place < 4; place++) {
        uint32_t others = ~(UINT32_C(0xFF) << 8 * place);
        if ((bits & others) == 0)
            return with_byte(MOVI | place << 13, bits >> 8 * place);
        if ((~bits & others) == 0)
            return with_byte(MVNI | place << 13, ~bits >> 8 * place);
    }
    return 0;
}

static void load_splat(arm_emitter *emitter, int reg, kir_type type, int64_t bits) {
    arm_opcode opcode = bits == 0 || bits == -1     ? with_byte(MOVI_WIDE, (uint8_t)bits)
                        : kir_lane_bytes(type) == 4 ? immediate_move((uint32_t)bits)
                                                    : 0;
    if (opcode)
        arm_put(&emitter->code, opcode, reg, ARM_NONE, ARM_NONE);
    else
        load_lanes(emitter, reg, type, &bits, 0);
}

static void access_slot(arm_emitter *emitter, arm_transfer transfer, kir_value value, int reg) {
    kir_bank bank = kir_bank_of(emitter->function, (kir_type)kir_at(emitter->function, value)->type);
    int slot = emitter->allocation.slots[value], bytes = arm_slot_bytes(emitter->function, bank);
    ENSURE(slot != KIR_NO_SLOT);
    arm_access(&emitter->code, transfer, bytes, reg,
               arm_memory(ARM_SP, emitter->slot_offset[bank] + slot * bytes));
}

void arm_fetch(arm_emitter *emitter, int reg, kir_value value) {
    const kir_instruction *source = kir_at(emitter->function, value);
    kir_type type = (kir_type)source->type;
    if (source->opcode == KIR_TABLE)
        load_lanes(emitter, reg, type, &emitter->function->tables.at[source->immediate], 1);
    else if (source->opcode != KIR_CONSTANT)
        access_slot(emitter, ARM_LOAD, value, reg);
    else if (type == KIR_WORD)
        arm_move_number(&emitter->code, reg, source->immediate);
    else
        load_splat(emitter, reg, type, source->immediate);
}

void arm_stash(arm_emitter *emitter, kir_value value, int reg) {
    access_slot(emitter, ARM_STORE, value, reg);
}
