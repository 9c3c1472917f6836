/* The regions are planned as any are, down to the places of their storages. Each place then gets a home: its
 * memory if it is large or is indexed at run time, and otherwise values, which Kir's loops and ifs carry. */
#include "cpu/native.h"

/* A region where it stands in the function. */
typedef struct frame {
    const plan *region;
    home **homes;           /* of its storages */
    struct frame **regions; /* for each step, those inside it */
} frame;

typedef struct weaver {
    arena *work;
    kir_function *code;
    map numbers; /* of homes, by place */
    ARRAY(home *) homes;
} weaver;

/* A storage that holds no variable is a condition, or is never read as what it is. */
static tensor_type type_held(const plan *whole, int storage_number) {
    const storage *held = &whole->storages.at[storage_number];
    return held->value == ABSENT ? (tensor_type){TZ_BOOL, TZ_DIMS(held->bytes)}
                                 : *txpr_type(whole->source, held->value);
}

/* Finding the homes */

static home *home_new(weaver *state, kir_value base, bool read_only) {
    home made = {base, read_only,
                 .elements = read_only ? NULL : NEW(state->work, kir_value, LARGEST_IN_REGISTERS)};
    return arena_copy(state->work, &made, sizeof made);
}

/* Storages at one place share a home, because a copy between them has been dropped. */
static home *home_at(weaver *state, place where, kir_value base) {
    int64_t key[] = {where.area, where.offset};
    int *number = map_slot(&state->numbers, key, sizeof key);
    if (*number == ABSENT)
        *number = PUSH(state->work, state->homes, home_new(state, base, where.area == CONSTANT));
    return state->homes.at[*number];
}

static bool needs_memory(const plan *whole, int storage_number) {
    tensor_type type = type_held(whole, storage_number);
    return type_elements(&type) > LARGEST_IN_REGISTERS ||
           dtype_bits(type.dtype) == 16; /* for bitcasts of halves */
}

static home **homes_of_slots(weaver *state, const frame *at, const plan_step *next) {
    home **homes = NEW(state->work, home *, next->slots.count);
    for (int i = 0; i < next->slots.count; i++)
        homes[i] = at->homes[next->slots.at[i].storage];
    return homes;
}

static frame *frames_of(weaver *state, const plan_step *control, home **ports, int64_t workspace);

static frame frame_of(weaver *state, const plan *region, home **inputs, home **outputs, int64_t scratch) {
    frame made = {region, NEW(state->work, home *, region->storages.count),
                  NEW(state->work, frame *, region->steps.count)};
    for (int i = 0; i < region->storages.count; i++) {
        place where = region->storages.at[i].place;
        where.offset += where.area == SCRATCH ? scratch : 0;
        kir_value base = where.area == SCRATCH
                             ? kir_immediate(state->code, KIR_ADD, kir_workspace(state->code), where.offset)
                             : KIR_NONE;
        made.homes[i] = where.area == INPUT    ? inputs[where.index]
                        : where.area == OUTPUT ? outputs[where.index]
                                               : home_at(state, where, base);
        if (needs_memory(region, i))
            made.homes[i]->elements = NULL;
    }
    for (int number = 0; number < region->steps.count; number++) {
        const plan_step *next = &region->steps.at[number];
        for (int i = 0; next->loops && i < next->loops->touches.count; i++)
            if (next->loops->touches.at[i].element->index.dynamic)
                made.homes[next->loops->touches.at[i].element->storage]->elements = NULL;
        if (next->regions.count > 0)
            made.regions[number] =
                frames_of(state, next, homes_of_slots(state, &made, next), scratch + next->workspace_offset);
    }
    return made;
}

static frame *frames_of(weaver *state, const plan_step *control, home **ports, int64_t workspace) {
    frame *frames = NEW(state->work, frame, control->regions.count);
    for (int i = 0; i < control->regions.count; i++)
        frames[i] = frame_of(state, control->regions.at[i], ports + (control->kind == STEP_BRANCH),
                             ports + control->origin->operand_count,
                             workspace + control->regions.at[i]->scratch_offset);
    return frames;
}

/* Emitting */

/* A loop or a branch that is being emitted. */
typedef struct site {
    const plan *whole;
    const plan_step *control;
    home **ports;
    const frame *regions;
    int port_count; /* those of a loop leave out its condition */
    ARRAY(kir_value) carried;
} site;

static int64_t carried_elements(const site *at, int port) {
    const slot *use = &at->control->slots.at[port];
    tensor_type type = type_held(at->whole, use->storage);
    return use->is_written && at->ports[port]->elements ? type_elements(&type) : 0;
}

static kir_value *gather(weaver *state, site *at) {
    at->carried.count = 0;
    for (int port = 0; port < at->port_count; port++)
        for (int64_t i = 0, count = carried_elements(at, port); i < count; i++)
            PUSH(state->work, at->carried, at->ports[port]->elements[i]);
    return at->carried.at;
}

static void hand_back(const site *at) {
    for (int port = 0, next = 0; next < at->carried.count; port++)
        for (int64_t i = 0, count = carried_elements(at, port); i < count; i++)
            at->ports[port]->elements[i] = at->carried.at[next++];
}

static void begin_if(weaver *state, site *at, kir_value condition) {
    gather(state, at);
    kir_if_begin(state->code, condition, at->carried.at, at->carried.count);
    hand_back(at);
}

static void end_if(weaver *state, site *at) {
    kir_if_end(state->code, gather(state, at));
    hand_back(at);
}

static void emit_region(weaver *state, const frame *at);

static kir_value ask_condition(weaver *state, const site *at) {
    emit_region(state, &at->regions[0]);
    return kir_convert(state->code, home_load(state->code, at->ports[at->port_count], TZ_BOOL, 0), KIR_WORD);
}

static void emit_loop(weaver *state, site *at) {
    begin_if(state, at, ask_condition(state, at));
    kir_repeat_begin(state->code, at->carried.at, at->carried.count);
    hand_back(at);
    emit_region(state, &at->regions[1]);
    kir_value again = ask_condition(state, at);
    again = kir_select(state->code, kir_cancelled(state->code), kir_word(state->code, 0), again);
    kir_repeat_end(state->code, again, gather(state, at));
    hand_back(at);
    end_if(state, at);
}

static void emit_branches(weaver *state, site *at) {
    int last = at->control->regions.count - 1;
    kir_value index = kir_convert(state->code, home_load(state->code, at->ports[0], TZ_I32, 0), KIR_WORD);
    for (int port = 0; port < at->port_count; port++) {
        const slot *use = &at->control->slots.at[port];
        tz_dtype dtype = type_held(at->whole, use->storage).dtype;
        bool has_value = use->is_read;
        for (int i = 0; i < port; i++)
            has_value |= at->ports[i] == at->ports[port];
        for (int64_t i = 0, count = has_value ? 0 : carried_elements(at, port); i < count; i++)
            at->ports[port]->elements[i] = lanes_constant(state->code, dtype, scalar_of(dtype, 0));
    }
    for (int i = 0; i <= last; i++) {
        kir_value number = kir_word(state->code, i);
        begin_if(state, at,
                 kir_binary(state->code, i < last ? KIR_EQUAL : KIR_LESS_EQUAL_UNSIGNED, number, index));
        emit_region(state, &at->regions[i]);
        end_if(state, at);
    }
}

static void emit_control(weaver *state, const plan *whole, const plan_step *control, home **ports,
                         const frame *regions) {
    bool is_loop = control->kind == STEP_LOOP;
    site at = {whole, control, ports, regions,
               .port_count = is_loop ? control->origin->operand_count : control->slots.count};
    (is_loop ? emit_loop : emit_branches)(state, &at);
}

static void copy_units(kir_function *code, const home *from, const home *to, tz_dtype unit, int64_t first,
                       int64_t end) {
    if (first == end)
        return;
    kir_value index = kir_loop_begin(code, kir_word(code, first), kir_word(code, end), 1, NULL, 0);
    kir_store(code, (kir_access){unit, to->base, .index = index},
              kir_load(code, (kir_access){unit, from->base, .index = index}));
    kir_loop_end(code, NULL);
}

static void emit_copy(kir_function *code, const home *from, home *to, const tensor_type *type) {
    if (from->elements || to->elements) {
        for (int64_t i = 0; i < type_elements(type); i++)
            home_store(code, to, type->dtype, i, home_load(code, from, type->dtype, i));
        return;
    }
    int64_t bytes = (int64_t)type_bytes(type);
    copy_units(code, from, to, TZ_U64, 0, bytes / 8);
    copy_units(code, from, to, TZ_U8, bytes / 8 * 8, bytes);
}

static void emit_region(weaver *state, const frame *at) {
    for (int number = 0; number < at->region->steps.count; number++) {
        const plan_step *next = &at->region->steps.at[number];
        home **homes = homes_of_slots(state, at, next);
        for (int i = 0; i < next->slots.count; i++) {
            tensor_type type = type_held(at->region, next->slots.at[i].storage);
            homes[i]->count = type_elements(&type); /* storages of several sizes take turns at one home */
        }
        if (next->kind == STEP_KERNEL)
            kernel_unroll(state->work, state->code, next, homes);
        else if (next->kind == STEP_COPY)
            emit_copy(state->code, homes[0], homes[1],
                      (tensor_type[]){type_held(at->region, next->slots.at->storage)});
        else if (next->kind == STEP_ROUTINE)
            native_matrix(state->work, state->code, at->region->source, next->origin, homes);
        else
            emit_control(state, at->region, next, homes, at->regions[number]);
    }
}

/* Between the memory of the ports and their values. */
static void move_ports(weaver *state, const plan *whole, const plan_step *control, home **ports,
                       bool is_loading) {
    for (int i = 0; i < control->slots.count; i++) {
        const slot *use = &control->slots.at[i];
        tensor_type type = type_held(whole, use->storage);
        home memory = {.base = ports[i]->base};
        ports[i]->count = type_elements(&type);
        if (ports[i]->elements && whole->storages.at[use->storage].value != ABSENT &&
            (use->is_read || !is_loading))
            emit_copy(state->code, is_loading ? &memory : ports[i], is_loading ? ports[i] : &memory, &type);
    }
}

kir_function *native_build(arena *work, const kir_target *target, const plan *whole,
                           const plan_step *control) {
    weaver state = {work, kir_begin(work, target, 1), .numbers = {.owner = work}};
    home **ports = NEW(work, home *, control->slots.count);
    for (int i = 0; i < control->slots.count; i++) {
        const slot *use = &control->slots.at[i];
        place where = whole->storages.at[use->storage].place;
        kir_value base = kir_buffer(state.code, i);
        ports[i] =
            where.area == CONSTANT ? home_at(&state, where, base) : home_new(&state, base, !use->is_written);
        if (needs_memory(whole, use->storage))
            ports[i]->elements = NULL;
        for (int j = 0; j < i; j++)
            ports[i] = control->slots.at[j].storage == use->storage ? ports[j] : ports[i];
    }
    const frame *regions = frames_of(&state, control, ports, 0);
    move_ports(&state, whole, control, ports, true);
    emit_control(&state, whole, control, ports, regions);
    move_ports(&state, whole, control, ports, false);
    return state.code;
}
