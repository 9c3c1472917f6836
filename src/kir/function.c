/* A function's storage: value numbering, placement, constants and arguments. */
#include "kir/ir.h"

#include <string.h>

enum { FIRST_CAPACITY = 128 };
/* The arguments are the first values. */
enum { CONTEXT = 1, BUFFERS, TASK, WORKSPACE };

kir_function *kir_begin(arena *owner, const kir_target *target, int lanes) {
    ENSURE(kir_is_power_of_two(lanes) && lanes <= KIR_MAX_LANES && 4 * lanes <= target->vector_bytes);
    kir_function *function = NEW(owner, kir_function, 1);
    *function = (kir_function){
        .owner = owner,
        .target = target,
        .has = target->details,
        .lanes = lanes,
        .code = {.at = NEW(owner, kir_instruction, FIRST_CAPACITY), .count = 1, .capacity = FIRST_CAPACITY},
        .table_positions = {.owner = owner},
        .numbered = NEW(owner, kir_value, 2 * FIRST_CAPACITY),
        .numbered_capacity = 2 * FIRST_CAPACITY,
    };
    function->code.at[KIR_NONE].opcode = KIR_OPCODE_COUNT;
    PUSH(owner, function->regions, (kir_region){.open = true});
    for (int i = 0; i < WORKSPACE; i++)
        kir_append(function, (kir_instruction){
                                 .opcode = KIR_ARGUMENT, .type = i ? KIR_WORD : KIR_CONTEXT, .immediate = i});
    return function;
}

void kir_name(kir_function *function, const char *name, bool is_entry) {
    function->name = name;
    function->is_entry = is_entry;
}

int kir_lanes(const kir_function *function) {
    return function->lanes;
}

/* Every value that a client passes comes through here, so this is where stale ones are caught. */
kir_type kir_type_of(const kir_function *function, kir_value value) {
    ENSURE(!function->finished && value >= 0 && value < function->code.count);
    ENSURE(function->regions.at[kir_at(function, value)->region].open);
    return (kir_type)kir_at(function, value)->type;
}

bool kir_known_word(const kir_function *function, kir_value value, int64_t *out_number) {
    if (kir_type_of(function, value) != KIR_WORD || kir_at(function, value)->opcode != KIR_CONSTANT)
        return false;
    *out_number = kir_at(function, value)->immediate;
    return true;
}

static kir_value place(kir_function *function, const kir_instruction *instruction, int region) {
    kir_type type = (kir_type)instruction->type;
    ENSURE(!function->finished);
    ENSURE(type <= KIR_WORD || function->lanes * kir_lane_bytes(type) <= function->target->vector_bytes);
    kir_value value = PUSH(function->owner, function->code, *instruction);
    function->code.at[value].region = region;
    function->code.at[value].next = KIR_NONE;
    kir_region *list = &function->regions.at[region];
    *(list->last ? &function->code.at[list->last].next : &list->first) = value;
    list->last = value;
    return value;
}

kir_value kir_append(kir_function *function, kir_instruction instruction) {
    return place(function, &instruction, function->current_region);
}

/* Field by field: the fields were just written, and wider loads would stall on those stores. */
static uint32_t hash(const kir_instruction *instruction) {
    const kir_value *operand = instruction->operand;
    uint64_t sum = (uint64_t)instruction->immediate ^ (uint64_t)instruction->immediate >> 29;
    sum += (uint64_t)(operand[0] + operand[KIR_BASE]) * UINT64_C(0xD6E8FEB86659FD93);
    sum += (uint64_t)(operand[1] + operand[KIR_INDEX]) * UINT64_C(0xA0761D6478BD642F);
    sum += (uint64_t)operand[2] * UINT64_C(0xE7037ED1A0B428DB);
    sum += (uint64_t)(8 * instruction->opcode + instruction->type) << 20;
    return (uint32_t)(sum * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

static kir_value *find_number(const kir_function *function, const kir_instruction *instruction) {
    for (uint32_t position = hash(instruction);; position++) {
        kir_value *entry = &function->numbered[position & (function->numbered_capacity - 1)];
        if (!*entry || memcmp(kir_at(function, *entry), instruction, KIR_IDENTITY_BYTES) == 0)
            return entry;
    }
}

static void grow_numbers(kir_function *function) {
    const kir_value *old = function->numbered;
    uint32_t old_capacity = function->numbered_capacity;
    function->numbered_capacity *= 4;
    function->numbered = NEW(function->owner, kir_value, function->numbered_capacity);
    for (uint32_t i = 0; i < old_capacity; i++)
        if (old[i])
            *find_number(function, kir_at(function, old[i])) = old[i];
}

static int outermost_region(const kir_function *function, const kir_instruction *instruction) {
    if (instruction->opcode == KIR_CONSTANT || instruction->opcode == KIR_TABLE)
        return 0;
    /* Open regions are nested, so the later one is the deeper. */
    int region = function->regions.at[function->current_region].floor;
    for (int i = 0; i < KIR_OPERANDS; i++)
        if (kir_at(function, instruction->operand[i])->region > region)
            region = kir_at(function, instruction->operand[i])->region;
    return region;
}

kir_value kir_pure(kir_function *function, kir_instruction instruction) {
    ENSURE(!function->finished);
    if (2 * function->numbered_count >= function->numbered_capacity)
        grow_numbers(function);
    kir_value *entry = find_number(function, &instruction);
    if (!*entry)
        function->numbered_count++;
    if (!*entry || !function->regions.at[kir_at(function, *entry)->region].open)
        *entry = place(function, &instruction, outermost_region(function, &instruction));
    return *entry;
}

kir_value kir_make(kir_function *function, int opcode, kir_type type, kir_value a, kir_value b) {
    return kir_pure(function, (kir_instruction){.opcode = opcode, .type = type, .operand = {a, b}});
}

static int64_t wrap(kir_type type, int64_t bits) {
    if (kir_is_mask(type))
        return bits ? -1 : 0;
    return kir_lane_bytes(type) == 4 ? (int32_t)bits : bits;
}

kir_value kir_splat(kir_function *function, kir_type type, int64_t bits) {
    ENSURE(type != KIR_VOID);
    return kir_pure(function,
                    (kir_instruction){.opcode = KIR_CONSTANT, .type = type, .immediate = wrap(type, bits)});
}

int kir_table(kir_function *function, const int64_t *numbers) {
    int *position = map_slot(&function->table_positions, numbers, (size_t)function->lanes * sizeof *numbers);
    if (*position == ABSENT) {
        *position = function->tables.count;
        for (int lane = 0; lane < function->lanes; lane++)
            PUSH(function->owner, function->tables, numbers[lane]);
    }
    return *position;
}

int64_t kir_real_to_bits(kir_type type, double number) {
    union {
        float real;
        int32_t bits;
    } narrow = {.real = (float)number};
    return type == KIR_F32 ? narrow.bits : (scalar){.real = number}.integer;
}

double kir_real_of(const kir_function *function, kir_value constant) {
    int64_t bits = kir_at(function, constant)->immediate;
    union {
        int32_t bits;
        float real;
    } narrow = {.bits = (int32_t)bits};
    return kir_at(function, constant)->type == KIR_F32 ? narrow.real : (scalar){.integer = bits}.real;
}

kir_value kir_word(kir_function *function, int64_t number) {
    return kir_splat(function, KIR_WORD, number);
}

kir_value kir_integer(kir_function *function, kir_type type, int64_t number) {
    return kir_is_float(type) ? kir_real(function, type, (double)number) : kir_splat(function, type, number);
}

kir_value kir_real(kir_function *function, kir_type type, double number) {
    ENSURE(kir_is_float(type));
    return kir_splat(function, type, kir_real_to_bits(type, number));
}

kir_value kir_integers(kir_function *function, kir_type type, const int64_t *numbers) {
    ENSURE(kir_is_integer_vector(type) || kir_is_mask(type));
    int64_t bits[KIR_MAX_LANES] = {0};
    bool uniform = true;
    for (int lane = 0; lane < function->lanes; lane++) {
        bits[lane] = wrap(type, numbers[lane]);
        uniform &= bits[lane] == bits[0];
    }
    if (uniform)
        return kir_splat(function, type, bits[0]);
    int table = kir_table(function, bits);
    return kir_pure(function, (kir_instruction){.opcode = KIR_TABLE, .type = type, .immediate = table});
}

kir_value kir_task(kir_function *function) {
    ENSURE(!function->finished);
    return TASK;
}

kir_value kir_workspace(kir_function *function) {
    ENSURE(!function->finished);
    return WORKSPACE;
}

static kir_value pointer_at(kir_function *function, kir_value base, int64_t offset) {
    ENSURE(offset >= 0 && kir_fits_32_bits(offset));
    return kir_pure(function, (kir_instruction){.opcode = KIR_LOAD,
                                                .type = KIR_WORD,
                                                .detail = TZ_I64,
                                                .operand = {[KIR_BASE] = base},
                                                .immediate = offset});
}

/* This is always there to read, so it may leave an `if`. */
kir_value kir_buffer(kir_function *function, int index) {
    int region = function->current_region;
    function->current_region = 0;
    kir_value buffer = pointer_at(function, BUFFERS, index * (int64_t)sizeof(void *));
    function->current_region = region;
    return buffer;
}

/* Equal calls must be equal instructions. A function calls few routines. */
static int callee_position(kir_function *function, kir_callee routine) {
    for (int i = 0; i < function->callees.count; i++)
        if (function->callees.at[i].number == routine.number && function->callees.at[i].name == routine.name)
            return i;
    return PUSH(function->owner, function->callees, routine);
}

kir_value kir_call(kir_function *function, kir_callee routine, kir_type type, kir_value a, kir_value b) {
    kir_type a_type = kir_type_of(function, a), b_type = kir_type_of(function, b);
    ENSURE(type > KIR_WORD && a_type > KIR_WORD && b_type != KIR_WORD);
    ENSURE(!kir_is_mask(type) && !kir_is_mask(a_type) && !kir_is_mask(b_type));
    kir_value table = pointer_at(function, CONTEXT, offsetof(execution, lane_routines));
    kir_value address = pointer_at(function, table, routine.number * (int64_t)sizeof(void *));
    return kir_pure(function, (kir_instruction){.opcode = KIR_CALL,
                                                .type = type,
                                                .operand = {a, b, address},
                                                .immediate = callee_position(function, routine)});
}

kir_value kir_request(kir_function *function, service kind, kir_callee about, kir_value a, kir_value b) {
    ENSURE(kir_type_of(function, a) <= KIR_WORD && kir_type_of(function, b) <= KIR_WORD && !a == !b);
    int position = PUSH(function->owner, function->callees, about);
    return kir_append(function, (kir_instruction){.opcode = KIR_REQUEST,
                                                  .type = KIR_WORD,
                                                  .detail = kind,
                                                  .operand = {a, b, CONTEXT},
                                                  .immediate = position});
}

kir_value kir_cancelled(kir_function *function) {
    kir_value flag = pointer_at(function, CONTEXT, offsetof(execution, cancel));
    return kir_load_word(function, (kir_access){TZ_I32, .base = flag});
}
