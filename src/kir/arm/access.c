/* Loads and stores. The builder has already made masked and indexed ones into single lanes. */
#include "kir/arm/emitter.h"

enum { LD1R = 0x0D40C800, LD1R_WIDE = 1 << 10 };

static void load(arm_emitter *emitter, const kir_step *step, const kir_instruction *access,
                 arm_address address) {
    int bytes = kir_element_bytes(access);
    tz_dtype dtype = (tz_dtype)access->detail;
    if (access->type == KIR_WORD) {
        bool extends = dtype_is(dtype, SIGNED) && bytes < 8;
        arm_access(&emitter->code, extends ? ARM_LOAD_SIGNED : ARM_LOAD, bytes, step->result, address);
        return;
    }
    arm_access(&emitter->code, ARM_LOAD, access->count * bytes, step->result, address);
    if (bytes < 4)
        arm_unpack(emitter, dtype, step->result, step->result);
}

static void store(arm_emitter *emitter, const kir_step *step, const kir_instruction *access,
                  arm_address address) {
    int bytes = kir_element_bytes(access);
    int8_t reg = step->operand[KIR_STORED];
    if (reg >= ARM_V16 && bytes < 4) {
        arm_pack(emitter, (tz_dtype)access->detail, ARM_SCRATCH_VECTOR, reg);
        reg = ARM_SCRATCH_VECTOR;
    }
    arm_access(&emitter->code, ARM_STORE, reg >= ARM_V16 ? access->count * bytes : bytes, reg, address);
}

/* A plain load is better where it will do: ld1r has no displacement, and takes a turn of a vector unit. */
static void broadcast(arm_emitter *emitter, const kir_step *step, const kir_instruction *access,
                      arm_address address) {
    int bytes = kir_element_bytes(access);
    if (emitter->function->lanes == 1 || !emitter->is_read_whole[step->value]) {
        arm_access(&emitter->code, ARM_LOAD, bytes, step->result, address);
        return;
    }
    arm_opcode opcode =
        LD1R | arm_length(emitter->function, (kir_type)access->type) | (bytes == 8 ? LD1R_WIDE : 0);
    arm_put(&emitter->code, opcode, step->result, arm_resolve(&emitter->code, address), ARM_NONE);
}

void arm_emit_access(arm_emitter *emitter, const kir_step *step) {
    const kir_instruction *access = arm_instruction(emitter, step);
    arm_address address = {step->operand[KIR_BASE], step->operand[KIR_INDEX], kir_element_bytes(access),
                           access->immediate};
    ENSURE(!access->operand[KIR_MASK] && !access->operand[KIR_INDICES]);
    if (access->opcode == KIR_PREFETCH)
        arm_access(&emitter->code, ARM_PREFETCH, 8, ARM_NONE, address);
    else
        (access->opcode == KIR_LOAD    ? load
         : access->opcode == KIR_STORE ? store
                                       : broadcast)(emitter, step, access, address);
}
