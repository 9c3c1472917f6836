/* What every emitter of machine code does alike, apart from allocating registers. */
#include "kir/machine.h"

kir_family kir_family_of(const kir_instruction *instruction) {
    switch (instruction->opcode) {
    case KIR_CONVERT:
    case KIR_FROM_HALF:
    case KIR_TO_HALF:
    case KIR_EXTRACT:
    case KIR_MASK_BITS:
        return KIR_FOR_CONVERSION;
    case KIR_SHUFFLE:
        return KIR_FOR_SHUFFLE;
    case KIR_CALL:
        return KIR_FOR_CALL;
    case KIR_REQUEST:
        return KIR_FOR_REQUEST;
    case KIR_ARGUMENT:
    case KIR_SPARE_ADDRESS:
    case KIR_COPY:
        return KIR_FOR_CONTROL;
    default:
        if (instruction->opcode >= KIR_TEST)
            return KIR_FOR_CONTROL;
        if (kir_is_access(instruction->opcode))
            return KIR_FOR_ACCESS;
        return instruction->type == KIR_WORD ? KIR_FOR_WORD : KIR_FOR_VECTOR;
    }
}

bool kir_has_opcode(const kir_function *function, int opcode) {
    for (kir_value value = 1; value < function->code.count; value++)
        if (kir_at(function, value)->opcode == opcode)
            return true;
    return false;
}

int32_t kir_pool_bytes(kir_pool *pool, const void *data, int bytes) {
    int *place = map_slot(&pool->places, data, (size_t)bytes);
    if (*place == ABSENT) {
        char entry[4 * KIR_MAX_LANES] = {0};
        copy_bytes(entry, data, (size_t)bytes);
        text_append(&pool->entries, entry, (size_t)pool->function->target->vector_bytes);
        ENSURE(pool->entries.length < INT32_MAX / 2);
        *place = -(int)pool->entries.length;
    }
    return *place;
}

int32_t kir_pool_lanes(kir_pool *pool, kir_type type, const int64_t *numbers, int step, int bytes) {
    union {
        int32_t narrow[KIR_MAX_LANES];
        int64_t wide[KIR_MAX_LANES / 2];
    } data;
    for (int lane = 0; lane < bytes / kir_lane_bytes(type); lane++) {
        int64_t bits = numbers[step ? lane & (pool->function->lanes - 1) : 0];
        if (kir_lane_bytes(type) == 4)
            data.narrow[lane] = (int32_t)bits;
        else
            data.wide[lane] = bits;
    }
    return kir_pool_bytes(pool, &data, bytes);
}

size_t kir_append_kernel(text *out, const kir_pool *pool, const text *code) {
    static const char padding[CACHE_LINE] = {0};
    size_t entry_bytes = (size_t)pool->function->target->vector_bytes;
    text_append(out, padding, -(out->length + pool->entries.length) % CACHE_LINE);
    for (size_t end = pool->entries.length; end > 0; end -= entry_bytes)
        text_append(out, pool->entries.chars + end - entry_bytes, entry_bytes);
    size_t start = out->length;
    text_append(out, code->chars, code->length);
    return start;
}
