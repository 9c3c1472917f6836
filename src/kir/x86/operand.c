/* Where values are, whether in registers, slots or the constant pool, and the moves between those places. */
#include "kir/x86/emitter.h"

enum { KMOVW_STORE = X86_0F | 0x91, VMOVAPS = X86_0F | 0x28 };

static x86_operand in_pool(int32_t place, int bytes) {
    return (x86_operand){
        .kind = X86_IN_CODE, .base = X86_NONE, .index = X86_NONE, .displacement = place, .bytes = bytes};
}

x86_operand x86_pool(x86_emitter *emitter, const void *data, int bytes) {
    return in_pool(kir_pool_bytes(&emitter->pool, data, bytes), bytes);
}

static x86_operand pool_lanes(x86_emitter *emitter, kir_type type, const int64_t *numbers, int step) {
    int width = x86_width(emitter->function, type);
    return in_pool(kir_pool_lanes(&emitter->pool, type, numbers, step, width), width);
}

x86_operand x86_pool_splat(x86_emitter *emitter, kir_type type, int64_t bits) {
    return pool_lanes(emitter, type, &bits, 0);
}

static x86_operand pool_constant(x86_emitter *emitter, kir_value value) {
    const kir_function *function = emitter->function;
    const kir_instruction *constant = kir_at(function, value);
    kir_type type = (kir_type)constant->type;
    if (kir_bank_of(function, type) == KIR_MASKS) {
        uint16_t bits[8] = {0};
        for (int lane = 0; lane < function->lanes; lane++)
            bits[0] |= (uint16_t)(kir_lane_bits(function, value, lane) & 1 << lane);
        return x86_pool(emitter, bits, sizeof bits);
    }
    return constant->opcode == KIR_TABLE
               ? pool_lanes(emitter, type, &function->tables.at[constant->immediate], 1)
               : x86_pool_splat(emitter, type, constant->immediate);
}

static x86_operand home(x86_emitter *emitter, kir_value value) {
    const kir_function *function = emitter->function;
    kir_type type = (kir_type)kir_at(function, value)->type;
    if (kir_is_constant(function, value)) {
        if (!emitter->pooled[value])
            emitter->pooled[value] = pool_constant(emitter, value).displacement;
        return in_pool(emitter->pooled[value], x86_width(function, type));
    }
    kir_bank bank = kir_bank_of(function, type);
    int slot = emitter->allocation.slots[value];
    ENSURE(slot != KIR_NO_SLOT);
    int slot_bytes = bank == KIR_VECTORS ? x86_vector_slot_bytes(function) : 8;
    return x86_memory(X86_RSP, emitter->slot_offset[bank] + slot * slot_bytes, x86_width(function, type));
}

x86_operand x86_address(const kir_step *step, const kir_instruction *access, int bytes) {
    x86_operand address = x86_memory(step->operand[KIR_BASE], (int32_t)access->immediate, bytes);
    address.index = step->operand[access->operand[KIR_INDICES] ? KIR_INDICES : KIR_INDEX];
    if (address.index != X86_NONE)
        address.scale = (uint8_t)kir_element_bytes(access);
    return address;
}

x86_operand x86_operand_of(x86_emitter *emitter, const kir_step *step, int operand) {
    if (step->operand[operand] != KIR_NO_REGISTER)
        return x86_register(step->operand[operand]);
    ENSURE(step->in_memory != KIR_NONE);
    if (!step->folded)
        return home(emitter, step->in_memory);
    const kir_instruction *load = kir_at(emitter->function, step->in_memory);
    kir_type type = (kir_type)load->type;
    bool broadcast = load->opcode == KIR_BROADCAST;
    x86_operand address =
        x86_address(step, load, broadcast ? kir_lane_bytes(type) : x86_width(emitter->function, type));
    address.broadcast = broadcast;
    return address;
}

int64_t x86_constant(const x86_emitter *emitter, const kir_step *step, int operand) {
    return kir_at(emitter->function, x86_instruction(emitter, step)->operand[operand])->immediate;
}

void x86_move(x86_emitter *emitter, kir_type type, int reg, x86_operand source) {
    bool between_registers = source.kind == X86_REGISTER;
    if (between_registers && source.base == reg)
        return;
    kir_bank bank = kir_bank_of(emitter->function, type);
    if (bank == KIR_WORDS)
        x86_legacy(&emitter->code, X86_MOV, reg, source);
    else if (bank == KIR_MASKS)
        x86_vex(&emitter->code, X86_KMOVW, 16, reg, X86_NONE, source);
    else
        x86_vector(emitter, between_registers ? VMOVAPS : X86_VMOVUPS, x86_width(emitter->function, type),
                   reg, X86_NONE, source);
}

void x86_store(x86_emitter *emitter, kir_type type, x86_operand destination, int reg) {
    kir_bank bank = kir_bank_of(emitter->function, type);
    if (bank == KIR_WORDS)
        x86_legacy(&emitter->code, X86_MOV_STORE, reg, destination);
    else if (bank == KIR_MASKS)
        x86_vex(&emitter->code, KMOVW_STORE, 16, reg, X86_NONE, destination);
    else
        x86_vector(emitter, X86_VMOVUPS_STORE, x86_width(emitter->function, type), reg, X86_NONE,
                   destination);
}

void x86_move_number(x86_emitter *emitter, int reg, int64_t number) {
    if (number < 0 && kir_fits_32_bits(number)) {
        x86_legacy(&emitter->code, X86_W | 0xC7, 0, x86_register(reg));
        x86_bytes(&emitter->code, number, 4);
        return;
    }
    bool wide = (uint64_t)number > UINT32_MAX;
    x86_short_form(&emitter->code, wide ? X86_W | 0xB8 : 0xB8, reg);
    x86_bytes(&emitter->code, number, wide ? 8 : 4);
}

void x86_fetch(x86_emitter *emitter, int reg, kir_value value) {
    const kir_instruction *source = kir_at(emitter->function, value);
    kir_type type = (kir_type)source->type;
    if (source->opcode == KIR_CONSTANT && type == KIR_WORD)
        x86_move_number(emitter, reg, source->immediate);
    else if (kir_is_splat(emitter->function, value, 0) && reg >= X86_XMM0)
        x86_vector(emitter, X86_VXORPS, 16, reg, reg, x86_register(reg));
    else
        x86_move(emitter, type, reg, home(emitter, value));
}

void x86_stash(x86_emitter *emitter, kir_value value, int reg) {
    x86_store(emitter, (kir_type)kir_at(emitter->function, value)->type, home(emitter, value), reg);
}
