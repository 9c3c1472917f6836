/* Loads and stores. */
#include "kir/x86/emitter.h"

enum {
    VMASKMOVPS = X86_66 | X86_0F38 | 0x2C,
    VMASKMOVPS_STORE = X86_66 | X86_0F38 | 0x2E,
    VGATHERDPS = X86_66 | X86_0F38 | 0x92,
    VSCATTERDPS = X86_66 | X86_0F38 | 0xA2,
    VPCMPEQD = X86_66 | X86_0F | 0x76,
    VPINSRB = X86_66 | X86_0F3A | X86_IMMEDIATE | 0x20,
    VPINSRW = X86_66 | X86_0F | X86_IMMEDIATE | 0xC4,
    VPEXTRB = X86_66 | X86_0F3A | X86_IMMEDIATE | 0x14,
    VPEXTRW = X86_66 | X86_0F3A | X86_IMMEDIATE | 0x15,
    VMOVSS = X86_F3 | X86_0F | 0x10,
    VMOVSD = X86_F2 | X86_0F | X86_EVEX_W | 0x10,
    VMOVUPD = X86_66 | X86_0F | X86_EVEX_W | 0x10,
    STORE = 1, /* turns each of the moves above, and vmovups, around */
    PREFETCH = X86_0F | 0x18,
};

static int total_bytes(const kir_instruction *access) {
    return access->count * kir_element_bytes(access);
}

bool x86_can_fold(const kir_function *function, const kir_instruction *load) {
    if (load->opcode == KIR_BROADCAST)
        return function->target->memory_broadcast;
    return load->type != KIR_WORD && !load->operand[KIR_MASK] &&
           total_bytes(load) == x86_width(function, (kir_type)load->type);
}

static void load_word(x86_emitter *emitter, const kir_step *step, const kir_instruction *load) {
    static const x86_opcode opcodes[DTYPE_COUNT] = {
        [TZ_I8] = X86_W | X86_0F | 0xBE,
        [TZ_I16] = X86_W | X86_0F | 0xBF,
        [TZ_I32] = X86_W | 0x63,
        [TZ_I64] = X86_MOV,
        [TZ_U8] = X86_0F | 0xB6,
        [TZ_U16] = X86_0F | 0xB7,
        [TZ_U32] = 0x8B,
        [TZ_U64] = X86_MOV,
    };
    x86_legacy(&emitter->code, opcodes[load->detail], step->result, x86_address(step, load, 8));
}

static void store_word(x86_emitter *emitter, const kir_step *step, const kir_instruction *store) {
    static const x86_opcode by_size[] = {
        [1] = X86_BYTE_REG | 0x88, [2] = X86_66 | 0x89, [4] = 0x89, [8] = X86_MOV_STORE};
    x86_legacy(&emitter->code, by_size[kir_element_bytes(store)], step->operand[KIR_STORED],
               x86_address(step, store, 8));
}

/* Moves exactly the bytes of the operand to or from the start of a register. */
static void move_bytes(x86_emitter *emitter, bool storing, int reg, x86_operand memory) {
    int bytes = memory.bytes;
    if (bytes >= 4) {
        x86_opcode opcode = bytes == 4 ? VMOVSS : bytes == 8 ? VMOVSD : X86_VMOVUPS;
        x86_vector(emitter, storing ? opcode | STORE : opcode, bytes < 16 ? 16 : bytes, reg, X86_NONE,
                   memory);
    } else if (storing) {
        x86_vector(emitter, bytes == 1 ? VPEXTRB : VPEXTRW, 16, reg, X86_NONE, memory);
    } else {
        x86_vector(emitter, X86_VXORPS, 16, reg, reg, x86_register(reg));
        x86_vector(emitter, bytes == 1 ? VPINSRB : VPINSRW, 16, reg, reg, memory);
    }
}

static void move_masked(x86_emitter *emitter, const kir_step *step, bool storing, int reg,
                        x86_operand memory) {
    bool wide = kir_element_bytes(x86_instruction(emitter, step)) == 8;
    int8_t mask = step->operand[KIR_MASK];
    if (emitter->evex) {
        x86_opcode opcode = (wide ? VMOVUPD : X86_VMOVUPS) | (storing ? STORE : X86_ZEROING);
        x86_evex(&emitter->code, x86_masked(opcode, mask), memory.bytes, reg, X86_NONE, memory);
    } else {
        x86_vex(&emitter->code, (storing ? VMASKMOVPS_STORE : VMASKMOVPS) | wide, memory.bytes, reg, mask,
                memory);
    }
}

static void load_vector(x86_emitter *emitter, const kir_step *step, const kir_instruction *load) {
    x86_operand source = x86_address(step, load, total_bytes(load));
    if (kir_element_bytes(load) >= 4) {
        if (load->operand[KIR_MASK])
            move_masked(emitter, step, false, step->result, source);
        else
            move_bytes(emitter, false, step->result, source);
        return;
    }
    int width = x86_width(emitter->function, KIR_I32);
    if (load->count < width / 4) {
        move_bytes(emitter, false, step->result, source);
        source = x86_register(step->result);
    }
    x86_opcode opcode = x86_widening((tz_dtype)load->detail) | X86_ZEROING;
    x86_vector(emitter, x86_masked(opcode, step->operand[KIR_MASK]), width, step->result, X86_NONE, source);
}

static void store_vector(x86_emitter *emitter, const kir_step *step, const kir_instruction *store) {
    x86_operand destination = x86_address(step, store, total_bytes(store));
    int8_t reg = step->operand[KIR_STORED], mask = step->operand[KIR_MASK];
    tz_dtype dtype = (tz_dtype)store->detail;
    if (kir_element_bytes(store) >= 4) {
        if (mask != KIR_NO_REGISTER)
            move_masked(emitter, step, true, reg, destination);
        else
            move_bytes(emitter, true, reg, destination);
    } else if (mask != KIR_NO_REGISTER) {
        x86_evex(&emitter->code, x86_masked(x86_truncation(dtype), mask), 4 * store->count, reg, X86_NONE,
                 destination);
    } else {
        x86_pack(emitter, dtype, reg);
        move_bytes(emitter, true, X86_SCRATCH_VECTOR, destination);
    }
}

static void broadcast(x86_emitter *emitter, const kir_step *step, const kir_instruction *load) {
    int bytes = kir_element_bytes(load), width = x86_width(emitter->function, (kir_type)load->type);
    x86_vector(emitter, bytes == 4 ? X86_VBROADCASTSS : X86_VPBROADCASTQ, width, step->result, X86_NONE,
               x86_address(step, load, bytes));
}

/* These clear their mask as they go, so they work on a copy. */
static void gather_or_scatter(x86_emitter *emitter, const kir_step *step, const kir_instruction *access) {
    const kir_function *function = emitter->function;
    bool gathering = access->opcode == KIR_GATHER, wide = kir_element_bytes(access) == 8;
    bool wide_indices = kir_operand_type(function, access, KIR_INDICES) == KIR_I64;
    x86_opcode opcode = (gathering ? VGATHERDPS : VSCATTERDPS) | wide_indices | (wide ? X86_W : 0);
    int width = x86_width(function, wide || wide_indices ? KIR_I64 : KIR_I32);
    int8_t reg = (int8_t)(gathering ? step->result : step->operand[KIR_STORED]);
    int mask = emitter->evex ? X86_SCRATCH_MASK : X86_SCRATCH_VECTOR;
    if (access->operand[KIR_MASK])
        x86_move(emitter, wide ? KIR_M64 : KIR_M32, mask, x86_register(step->operand[KIR_MASK]));
    else if (emitter->evex)
        x86_vex(&emitter->code, X86_KXNORW, 32, mask, X86_K0, x86_register(X86_K0));
    else
        x86_vex(&emitter->code, VPCMPEQD, width, mask, mask, x86_register(mask));
    /* A gather merges into its result, and would wait for whatever last wrote it. */
    if (gathering)
        x86_vector(emitter, X86_VXORPS, 16, reg, reg, x86_register(reg));
    x86_operand address = x86_address(step, access, kir_element_bytes(access));
    if (emitter->evex)
        x86_evex(&emitter->code, x86_masked(opcode, mask), width, reg, X86_NONE, address);
    else
        x86_vex(&emitter->code, opcode, width, reg, mask, address);
}

void x86_emit_access(x86_emitter *emitter, const kir_step *step) {
    const kir_instruction *access = x86_instruction(emitter, step);
    switch (access->opcode) {
    case KIR_LOAD:
        (access->type == KIR_WORD ? load_word : load_vector)(emitter, step, access);
        break;
    case KIR_STORE:
        (step->operand[KIR_STORED] < X86_K0 ? store_word : store_vector)(emitter, step, access);
        break;
    case KIR_BROADCAST:
        broadcast(emitter, step, access);
        break;
    case KIR_PREFETCH:
        x86_legacy(&emitter->code, PREFETCH, 1, x86_address(step, access, 1));
        break;
    default:
        gather_or_scatter(emitter, step, access);
    }
}
