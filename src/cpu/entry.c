/* The entry of a plan, in Kir: it receives the inputs, binds the buffers of each step, and launches the
 * steps.
 *
 * A plan's scratch begins with a table of those buffers. A region's scratch is a part of its step's
 * workspace, and its ports are that step's buffers, so every address is a constant offset from one
 * allocation. */
#include "cpu/link.h"

enum { POINTER = sizeof(void *) };

/* A plan where it stands. The numbers are offsets in the scratch. */
typedef struct frame {
    const plan *whole;
    int64_t scratch;
    int64_t prepared; /* these three are for a region only */
    int64_t inputs;
    int64_t outputs;
    bool is_nested;
} frame;

typedef struct driver {
    arena *work;
    kir_function *code;
    linked *tables;
    kir_value scratch;
    const int *ports; /* for each input, its number without the baked ones, or ABSENT */
} driver;

/* A step, and where its buffers are listed. */
typedef struct site {
    const frame *at;
    const plan_step *step;
    int64_t buffers;
} site;

static kir_value request(const driver *state, service kind, int64_t number) {
    return kir_request(state->code, kind, (kir_callee){number, NULL}, KIR_NONE, KIR_NONE);
}

/* Made afresh, because an address that is shared would live from its first use to its last. */
static kir_value address_at(const driver *state, kir_value base, int64_t offset) {
    return kir_immediate(state->code, KIR_ADD, kir_settle(state->code, base), offset);
}

static kir_access table_entry(const driver *state, int64_t table, int64_t index) {
    return (kir_access){TZ_I64, state->scratch, .offset = table / POINTER + index};
}

static kir_value buffer_at(const driver *state, int64_t table, int64_t index) {
    return kir_load_word(state->code, table_entry(state, table, index));
}

static kir_value constant_at(const driver *state, const plan *whole, byte_span data) {
    int *number = map_slot(&state->tables->constant_numbers, &data, sizeof data);
    if (*number == ABSENT)
        *number = PUSH(whole->work, state->tables->constants, data);
    return request(state, RECEIVE_CONSTANT, *number);
}

static kir_value input_at(const driver *state, const plan *whole, int64_t index) {
    return state->ports[index] == ABSENT ? constant_at(state, whole, state->tables->how.baked[index])
                                         : request(state, RECEIVE_INPUT, state->ports[index]);
}

static kir_value address_of(const driver *state, const frame *at, const storage *held) {
    place where = held->place;
    switch (where.area) {
    case SCRATCH:
        return address_at(state, state->scratch, at->scratch + where.offset);
    case PREPARED:
        return at->is_nested
                   ? address_at(state, state->scratch, at->prepared + where.offset)
                   : kir_immediate(state->code, KIR_ADD, request(state, RECEIVE_PREPARED, 0), where.offset);
    case INPUT:
        return at->is_nested ? buffer_at(state, at->inputs, where.index)
                             : input_at(state, at->whole, where.index);
    case OUTPUT:
        return at->is_nested ? buffer_at(state, at->outputs, where.index)
                             : request(state, SEND_OUTPUT, where.index);
    case CONSTANT:
        return constant_at(state, at->whole, (byte_span){where.data, (size_t)held->bytes});
    default:
        return KIR_NONE;
    }
}

typedef void step_visitor(const driver *state, site where);

static void for_each_step(const driver *state, const frame *at, bool are_prepared, step_visitor *visit) {
    int64_t buffers = at->scratch;
    for (int number = 0; number < at->whole->steps.count; number++) {
        const plan_step *next = &at->whole->steps.at[number];
        if (next->is_prepared == are_prepared) {
            visit(state, (site){at, next, buffers});
            buffers += next->slots.count * (int64_t)POINTER;
        }
    }
}

static void bind(const driver *state, site where) {
    for (int i = 0; i < where.step->slots.count; i++) {
        kir_value address =
            address_of(state, where.at, storage_in(where.at->whole, &where.step->slots.at[i]));
        if (address)
            kir_store_word(state->code, table_entry(state, where.buffers, i), address);
    }
}

static step_visitor perform;

static void run_steps(const driver *state, const frame *at, bool are_prepared) {
    for_each_step(state, at, are_prepared, bind);
    for_each_step(state, at, are_prepared, perform);
}

static frame enter(site where, int region, int first_input, int first_output) {
    const plan *inside = where.step->regions.at[region];
    int64_t workspace = where.at->scratch + where.step->workspace_offset;
    return (frame){inside,
                   workspace + inside->scratch_offset,
                   workspace + inside->prepared_offset,
                   where.buffers + first_input * (int64_t)POINTER,
                   where.buffers + first_output * (int64_t)POINTER,
                   true};
}

static kir_value scalar_at(const driver *state, site where, int slot_number, tz_dtype dtype) {
    return kir_load_word(state->code,
                         (kir_access){dtype, .base = buffer_at(state, where.buffers, slot_number)});
}

static void copy(const driver *state, site where, int slot_number, kir_value to, kir_value from) {
    int64_t bytes = storage_in(where.at->whole, &where.step->slots.at[slot_number])->bytes;
    kir_request(state->code, COPY, (kir_callee){bytes, NULL}, to, from);
}

/* A loop's slots are its carries, its condition and its spares. */
static void swap_carries(const driver *state, site where, bool moves_data) {
    const int_array *swapped = &where.step->regions.at[1]->swapped;
    for (int i = 0; i < swapped->count; i++) {
        int spare = where.step->origin->operand_count + 1 + i;
        kir_value newer = buffer_at(state, where.buffers, swapped->at[i]);
        kir_value older = buffer_at(state, where.buffers, spare);
        if (moves_data)
            copy(state, where, spare, older, newer);
        kir_store_word(state->code, table_entry(state, where.buffers, spare), newer);
        kir_store_word(state->code, table_entry(state, where.buffers, swapped->at[i]), older);
    }
}

/* Buffers are bound once for all the trips, unless carries change places. What runs once is left to the first
 * trip, because there may be none. */
static void take_trip(const driver *state, site where, const frame *body, kir_value trips) {
    bool swaps = body->whole->swapped.count > 0;
    kir_if_begin(state->code, kir_immediate(state->code, KIR_EQUAL, trips, 0), NULL, 0);
    run_steps(state, body, true);
    if (!swaps)
        for_each_step(state, body, false, bind);
    kir_if_end(state->code, NULL);
    if (swaps)
        for_each_step(state, body, false, bind);
    for_each_step(state, body, false, perform);
    swap_carries(state, where, false);
}

static void perform_loop(const driver *state, site where) {
    kir_function *code = state->code;
    int count = where.step->origin->operand_count;
    frame condition = enter(where, 0, 0, count);
    frame body = enter(where, 1, 0, count + 1);
    kir_value trips = kir_word(code, 0);
    run_steps(state, &condition, true);
    kir_repeat_begin(code, &trips, 1);
    run_steps(state, &condition, false);
    kir_value again =
        kir_binary(code, KIR_AND, request(state, GOES_ON, 0), scalar_at(state, where, count, TZ_BOOL));
    kir_if_begin(code, again, NULL, 0);
    take_trip(state, where, &body, trips);
    kir_if_end(code, NULL);
    trips = kir_binary(code, KIR_ADD, trips, again);
    kir_repeat_end(code, again, &trips);

    kir_if_begin(code, kir_immediate(code, KIR_AND, trips, 1), NULL, 0);
    swap_carries(state, where, true);
    kir_if_end(code, NULL);
}

static void perform_branch(const driver *state, site where) {
    int last = where.step->regions.count - 1;
    kir_value index = scalar_at(state, where, 0, TZ_I32);
    for (int i = 0; i <= last; i++) {
        frame branch = enter(where, i, 1, where.step->origin->operand_count);
        kir_if_begin(state->code,
                     kir_binary(state->code, i < last ? KIR_EQUAL : KIR_LESS_EQUAL_UNSIGNED,
                                kir_word(state->code, i), index),
                     NULL, 0);
        run_steps(state, &branch, false);
        kir_if_end(state->code, NULL);
    }
}

static void perform_action_of(const driver *state, site where, int number) {
    const routine *library = state->tables->dispatches.at[number].routine;
    kir_value buffers = address_at(state, state->scratch, where.buffers);
    kir_value workspaces =
        address_at(state, state->scratch, where.at->scratch + where.step->workspace_offset);
    kir_request(state->code, library ? DISPATCH : LAUNCH,
                (kir_callee){number, library ? library->name : where.step->name}, buffers, workspaces);
}

static void perform(const driver *state, site where) {
    const plan_step *next = where.step;
    if (next->timer != ABSENT)
        perform_action_of(state, where, next->timer);
    if (next->action != ABSENT) {
        perform_action_of(state, where, next->action);
    } else if (next->kind == STEP_COPY) {
        kir_value from = buffer_at(state, where.buffers, 0);
        copy(state, where, 0, buffer_at(state, where.buffers, 1), from);
    } else {
        (next->kind == STEP_LOOP ? perform_loop : perform_branch)(state, where);
    }
    if (next->timer != ABSENT)
        perform_action_of(state, where, next->timer + 1);
}

static const int *number_ports(arena *work, const linked *tables, const plan *whole) {
    const byte_span *baked = whole->is_region ? NULL : tables->how.baked;
    int *ports = NEW(work, int, whole->source->inputs.count);
    for (int i = 0, count = 0; i < whole->source->inputs.count; i++)
        ports[i] = baked && baked[i].data ? ABSENT : count++;
    return ports;
}

kir_function *entry_build(arena *work, linked *tables, const plan *whole, bool prepares) {
    driver state = {work, kir_begin(work, tables->how.target, 1), tables, KIR_NONE,
                    number_ports(work, tables, whole)};
    /* Never zero, because an allocator may answer that with NULL. */
    state.scratch = request(&state, ALLOCATE,
                            max64(prepares ? whole->preparing_bytes : whole->scratch_bytes, CACHE_LINE));
    kir_if_begin(state.code, state.scratch, NULL, 0);
    run_steps(&state, &(frame){.whole = whole}, prepares);
    kir_if_end(state.code, NULL);
    return state.code;
}
