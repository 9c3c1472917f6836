#include "kir/arm/encode.h"

enum {
    ADD_IMMEDIATE = 0x11000000,
    ADD_EXTENDED = 0x0B206000, /* unlike the plain form, it takes the stack pointer */
    SUBTRACT = 1 << 30,
    ORR = 0x2A000000,
    MOVN = 0x12800000,
    MOVZ = 0x52800000,
    MOVK = 0x72800000,
    ORR_VECTOR = 0x4EA01C00,
    ADR = 0x10000000,
    B = 0x14000000,
    B_IF = 0x54000000,
    NOP = 0x5503201F,

    /* Loads and stores, by how they are addressed. */
    UNSCALED = 0x38000000,
    SCALED = 0x39000000,
    INDEXED = 0x38206800,
    SCALES_INDEX = 1 << 12,
    PAIR = 0x29000000,
    LITERAL = 0x18000000,
    OF_VECTOR = 1 << 26,
};

static void append(arm_code *code, uint32_t instruction) {
    text_append(&code->bytes, &instruction, sizeof instruction);
}

static uint32_t low_bits(int64_t number, int count) {
    return (uint32_t)number & ((UINT32_C(1) << count) - 1);
}

static uint32_t log_2(int size) {
    return (uint32_t)__builtin_ctz((unsigned)size);
}

void arm_put(arm_code *code, arm_opcode opcode, int result, int first, int second) {
    append(code, opcode | arm_field(second) << 16 | arm_field(first) << 5 | arm_field(result));
}

void arm_word(arm_code *code, arm_opcode opcode, int result, int first, int second) {
    arm_put(code, opcode | UINT32_C(1) << 31, result, first, second);
}

/* Numbers */

void arm_move(arm_code *code, int result, int source) {
    if (result == source)
        return;
    if (result >= ARM_V16)
        arm_put(code, ORR_VECTOR, result, source, source);
    else
        arm_word(code, ORR, result, ARM_ZERO, source);
}

/* The first move fills the other quarters with zeros, or for a negative number with ones. */
void arm_move_number(arm_code *code, int result, int64_t number) {
    uint32_t filler = number < 0 ? UINT16_MAX : 0;
    arm_opcode opcode = number < 0 ? MOVN : MOVZ;
    for (uint32_t quarter = 0; quarter < 4; quarter++) {
        uint32_t bits = low_bits(number >> 16 * quarter, 16);
        if (bits == filler && (quarter > 0 || (number != 0 && number != -1)))
            continue;
        bits ^= opcode == MOVN ? UINT16_MAX : 0;
        arm_word(code, opcode | quarter << 21 | bits << 5, result, ARM_NONE, ARM_NONE);
        opcode = MOVK;
    }
}

/* 12 bits, which may be shifted left by 12. */
int32_t arm_sum_immediate(uint64_t number) {
    if (number < 1 << 12)
        return (int32_t)number << 10;
    return number < 1 << 24 && number % (1 << 12) == 0 ? 1 << 22 | (int32_t)number >> 2 : -1;
}

/* One run of ones, which may wrap around. Patterns that repeat are left to a register. */
int32_t arm_logical_immediate(uint64_t bits) {
    uint64_t starts = bits & ~(bits << 1 | bits >> 63);
    if (__builtin_popcountll(starts) != 1)
        return -1;
    return 1 << 22 | (-__builtin_ctzll(starts) & 63) << 16 | (__builtin_popcountll(bits) - 1) << 10;
}

void arm_add_number(arm_code *code, int result, int source, int64_t number) {
    uint64_t size = number < 0 ? -(uint64_t)number : (uint64_t)number, low = size % (1 << 12);
    arm_opcode opcode = ADD_IMMEDIATE | (number < 0 ? SUBTRACT : 0);
    if (arm_sum_immediate(size - low) < 0) {
        arm_move_number(code, ARM_X17, number);
        arm_word(code, ADD_EXTENDED, result, source, ARM_X17);
        return;
    }
    if (size > low) {
        arm_word(code, opcode | (uint32_t)arm_sum_immediate(size - low), result, source, ARM_NONE);
        source = result;
    }
    if (low > 0 || source != result)
        arm_word(code, opcode | (uint32_t)arm_sum_immediate(low), result, source, ARM_NONE);
}

/* Memory */

int arm_resolve(arm_code *code, arm_address address) {
    int reg = address.base;
    if (address.displacement != 0) {
        arm_add_number(code, ARM_X17, reg, address.displacement);
        reg = ARM_X17;
    }
    if (address.index == ARM_NONE)
        return reg;
    arm_word(code, ADD_EXTENDED | log_2(address.scale) << 10, ARM_X17, reg, address.index);
    return ARM_X17;
}

/* The fields that say what is moved, and which way. */
static arm_opcode transfer_bits(arm_transfer transfer, int size, int reg) {
    uint32_t way = transfer == ARM_PREFETCH ? ARM_LOAD_SIGNED : transfer | (size == 16 ? 2U : 0);
    return (log_2(size) & 3) << 30 | (reg >= ARM_V16 ? OF_VECTOR : 0) | way << 22;
}

/* Turns the instruction before into a pair, if it moved the bytes just below these. */
static bool join_last(arm_code *code, arm_transfer transfer, int size, int reg, arm_address address) {
    enum { MOST_SIZES = 63 };
    int first = code->last.reg;
    int64_t start = code->last.address.displacement;
    if (code->last.end != code->bytes.length || code->last.transfer != transfer || code->last.size != size ||
        code->last.address.base != address.base || start + size != address.displacement ||
        (first >= ARM_V16) != (reg >= ARM_V16))
        return false;
    if (size < 8 || transfer > ARM_LOAD || start / size > MOST_SIZES ||
        (transfer == ARM_LOAD && (first == reg || first == address.base)))
        return false;
    uint32_t kind = reg < ARM_V16 ? UINT32_C(2) << 30 : (log_2(size) - 2) << 30 | OF_VECTOR;
    code->bytes.length -= sizeof(uint32_t);
    arm_put(code, PAIR | kind | transfer << 22 | (uint32_t)(start / size) << 15 | arm_field(reg) << 10, first,
            address.base, ARM_NONE);
    code->last.size = 0;
    return true;
}

static void access_scaled(arm_code *code, arm_transfer transfer, int size, int reg, arm_address address) {
    if (join_last(code, transfer, size, reg, address))
        return;
    arm_put(code, SCALED | transfer_bits(transfer, size, reg) | (uint32_t)(address.displacement / size) << 10,
            reg, address.base, ARM_NONE);
    code->last = (arm_last_access){code->bytes.length, transfer, size, reg, address};
}

void arm_access(arm_code *code, arm_transfer transfer, int size, int reg, arm_address address) {
    arm_opcode opcode = transfer_bits(transfer, size, reg);
    int64_t offset = address.displacement;
    bool is_plain = address.index == ARM_NONE;
    if (!is_plain && offset == 0 && address.scale == size)
        arm_put(code, INDEXED | opcode | (size > 1 ? SCALES_INDEX : 0), reg, address.base, address.index);
    else if (is_plain && offset >= 0 && offset % size == 0 && offset / size < 1 << 12)
        access_scaled(code, transfer, size, reg, address);
    else if (is_plain && offset >= -256 && offset < 256)
        arm_put(code, UNSCALED | opcode | low_bits(offset, 9) << 12, reg, address.base, ARM_NONE);
    else
        access_scaled(code, transfer, size, reg, arm_memory(arm_resolve(code, address), 0));
}

/* Places in the code */

static int64_t distance_to(const arm_code *code, int64_t place) {
    return place - (int64_t)code->bytes.length;
}

static bool is_near(int64_t distance) {
    return distance >= -ARM_NEAR_BYTES && distance < ARM_NEAR_BYTES;
}

static uint32_t near_field(int64_t distance) {
    return low_bits(distance / 4, 19) << 5;
}

void arm_load_literal(arm_code *code, int reg, int64_t place) {
    int64_t distance = distance_to(code, place);
    if (is_near(distance)) {
        arm_put(code, UINT32_C(2) << 30 | LITERAL | OF_VECTOR | near_field(distance), reg, ARM_NONE,
                ARM_NONE);
        return;
    }
    arm_put(code, ADR, ARM_X16, ARM_NONE, ARM_NONE);
    arm_access(code, ARM_LOAD, 16, reg, arm_memory(ARM_X16, distance));
}

int arm_label(arm_code *code) {
    code->last.size = 0;
    return (int)code->bytes.length;
}

void arm_align(arm_code *code, size_t bytes) {
    while (code->bytes.length % bytes != 0)
        arm_word(code, NOP, ARM_NONE, ARM_NONE, ARM_NONE);
}

/* A far jump is an unconditional one, which the opposite condition skips. */
static void jump(arm_code *code, arm_condition condition, int64_t distance, bool is_far) {
    append(code, is_far ? B_IF | near_field(8) | (condition ^ 1) : B_IF | near_field(distance) | condition);
    if (is_far)
        append(code, B | low_bits(distance / 4 - 1, 26));
}

void arm_jump_back(arm_code *code, arm_condition condition, int label) {
    int64_t distance = distance_to(code, label);
    jump(code, condition, distance, !is_near(distance));
}

int arm_jump_ahead(arm_code *code, arm_condition condition, bool is_far) {
    jump(code, condition, is_far ? 4 : 0, is_far);
    return arm_label(code) - 4;
}

void arm_land(arm_code *code, int jump_place) {
    int distance = arm_label(code) - jump_place;
    uint32_t instruction = 0;
    copy_bytes(&instruction, code->bytes.chars + jump_place, sizeof instruction);
    instruction |= instruction == B ? low_bits(distance / 4, 26) : near_field(distance);
    copy_bytes(code->bytes.chars + jump_place, &instruction, sizeof instruction);
}
