/* Register allocation at the edges of loops and ifs: what stays in registers throughout, and the moves that
 * put it there. */
#include "kir/allocator.h"

/* Carries leave this many registers of a bank for the body to work with. */
enum { WORKING_REGISTERS = 2 };
/* A use counts for more inside a further loop, and for less inside an `if`. */
enum { USE_WEIGHT = 8, LOOP_FACTOR = 8, HEAVIEST = 1 << 24 };

/* Moves */

static kir_value source_of(const kir_allocator *state, const kir_frame *frame, int reg, int operand) {
    kir_value holder = frame->holder[reg];
    return holder > frame->begin ? state->nodes[holder].operand[operand] : holder;
}

static void stash_carries(kir_allocator *state, const kir_frame *frame, int operand) {
    for (kir_value carry = frame->begin + 1; carry <= frame->begin + frame->carry_count; carry++) {
        kir_node *node = &state->nodes[carry];
        kir_value source = node->operand[operand];
        state->nodes[source].next_use = node->following[operand];
        if (node->entry_register != KIR_NO_REGISTER || source == carry)
            continue;
        int8_t reg = state->nodes[source].reg;
        if (reg == KIR_NO_REGISTER) {
            reg = state->machine->scratch[node->bank];
            kir_add_step(state, KIR_FETCH, source, reg, KIR_NO_REGISTER);
        }
        kir_add_step(state, KIR_STASH, carry, KIR_NO_REGISTER, reg);
    }
}

/* Does the moves from[reg] -> reg as if at once. Any register that no move still reads can be written; when
 * there is none, only cycles are left, and one is opened through the scratch register. */
static void move_in_parallel(kir_allocator *state, kir_registers pending, int8_t *from,
                             const kir_value *values) {
    while (pending) {
        kir_registers read = 0;
        for (kir_registers rest = pending; rest;)
            read |= kir_only(from[kir_take_lowest(&rest)]);
        kir_registers ready = pending & ~read;
        if (!ready) {
            int reg = __builtin_ctzll(pending);
            int8_t scratch = state->machine->scratch[state->nodes[values[reg]].bank];
            kir_add_step(state, KIR_MOVE, values[reg], scratch, from[reg]);
            from[reg] = scratch;
        }
        pending &= ~ready;
        while (ready) {
            int reg = kir_take_lowest(&ready);
            kir_add_step(state, KIR_MOVE, values[reg], reg, from[reg]);
        }
    }
}

/* Makes the registers what the frame says, with each carry taken from one of its two operands. */
static void establish(kir_allocator *state, const kir_frame *frame, int operand, kir_value position) {
    stash_carries(state, frame, operand);
    kir_value values[KIR_REGISTERS] = {KIR_NONE};
    int8_t from[KIR_REGISTERS] = {0};
    kir_registers moved = 0, fetched = 0;
    for (kir_registers rest = frame->fixed; rest;) {
        int reg = kir_take_lowest(&rest);
        values[reg] = source_of(state, frame, reg, operand);
        from[reg] = state->nodes[values[reg]].reg;
        if (from[reg] != reg)
            *(from[reg] == KIR_NO_REGISTER ? &fetched : &moved) |= kir_only(reg);
    }
    move_in_parallel(state, moved, from, values);
    while (fetched) {
        int reg = kir_take_lowest(&fetched);
        kir_add_step(state, KIR_FETCH, values[reg], reg, KIR_NO_REGISTER);
    }

    for (kir_registers rest = frame->fixed; rest;) {
        int reg = kir_take_lowest(&rest);
        /* What only changes its register needs no home. */
        if (frame->holder[reg] < frame->begin && from[reg] != KIR_NO_REGISTER)
            kir_vacate(state, state->nodes[values[reg]].reg, KIR_NEVER);
    }
    while (state->occupied)
        kir_vacate(state, __builtin_ctzll(state->occupied), position);
    for (kir_registers rest = frame->fixed; rest;) {
        int reg = kir_take_lowest(&rest);
        kir_occupy(state, reg, frame->holder[reg]);
    }
}

/* Choosing what stays in registers */

static void add_weight(kir_allocator *state, kir_value value, int32_t weight) {
    kir_node *node = &state->nodes[value];
    if (node->weight == 0)
        PUSH(state->work, state->candidates, value);
    node->weight = node->weight < HEAVIEST ? node->weight + weight : node->weight;
}

static int32_t use_weight(int loops, int ifs) {
    int32_t weight = ifs ? 1 : USE_WEIGHT;
    for (int i = 0; i < loops && weight < HEAVIEST; i++)
        weight *= LOOP_FACTOR;
    return weight;
}

/* Makes candidates of the outer values that the loop reads. */
static void weigh_uses(kir_allocator *state, const kir_frame *frame) {
    int loops = 0, ifs = 0;
    int32_t weight = use_weight(loops, ifs);
    for (kir_value position = frame->begin + frame->carry_count + 1; position < frame->end; position++) {
        const kir_node *node = &state->nodes[position];
        int opcode = kir_at(state->function, position)->opcode;
        if (kir_begins_region(opcode) || kir_ends_region(opcode)) {
            loops += (opcode == KIR_LOOP) - (opcode == KIR_END_LOOP);
            ifs += (opcode == KIR_IF) - (opcode == KIR_END_IF);
            weight = use_weight(loops, ifs);
        }
        /* A carry is as well fetched as moved. */
        if (node->absent || opcode == KIR_CARRY)
            continue;
        for (int i = 0; i < KIR_OPERANDS; i++)
            if (node->operand[i] && node->operand[i] < frame->begin)
                add_weight(state, node->operand[i], node->form.memory >> i & 1 ? weight : 2 * weight);
    }
}

/* The most registers of each bank that the loop's own values need at once. */
static void measure_pressure(kir_allocator *state, const kir_frame *frame, int *out_pressure) {
    int live[KIR_BANKS] = {0};
    for (kir_value position = frame->begin + 1; position <= frame->end; position++) {
        const kir_node *node = &state->nodes[position];
        if (!node->absent && kir_at(state->function, position)->type != KIR_VOID) {
            int freed =
                node->form.separate || node->last_use == position ? 0 : state->deaths[position][node->bank];
            int needed = ++live[node->bank] - freed;
            out_pressure[node->bank] = needed > out_pressure[node->bank] ? needed : out_pressure[node->bank];
            state->deaths[node->last_use][node->bank]++;
        }
        for (int bank = 0; bank < KIR_BANKS; bank++) {
            live[bank] -= state->deaths[position][bank];
            state->deaths[position][bank] = 0;
        }
    }
}

static int register_count(const kir_allocator *state, int bank) {
    return __builtin_popcountll(state->machine->allocatable[bank]);
}

static void fix(kir_frame *frame, int reg, kir_value value) {
    frame->fixed |= kir_only(reg);
    frame->holder[reg] = value;
}

/* Moves the heaviest of the bank's candidates from `first` on to that place. False if there is none. */
static bool bring_forward(kir_allocator *state, int bank, int first) {
    int *values = state->candidates.at, best = -1;
    for (int i = first; i < state->candidates.count; i++)
        if (state->nodes[values[i]].bank == bank &&
            (best < 0 || state->nodes[values[i]].weight > state->nodes[values[best]].weight))
            best = i;
    if (best < 0)
        return false;
    int heaviest = values[best];
    values[best] = values[first];
    values[first] = heaviest;
    return true;
}

/* Cuts the candidates down to the outer values that there is room for, beside `reserved` registers. */
static void choose_residents(kir_allocator *state, const kir_frame *frame, const int *reserved) {
    int read[KIR_BANKS] = {0};
    for (int i = 0; i < state->candidates.count; i++)
        read[state->nodes[state->candidates.at[i]].bank]++;
    for (kir_registers rest = state->occupied; rest;) {
        kir_value value = state->holder[kir_take_lowest(&rest)];
        if (state->nodes[value].last_use > frame->begin)
            add_weight(state, value, 1);
    }
    int chosen = 0;
    for (int bank = 0; bank < KIR_BANKS; bank++) {
        int room = register_count(state, bank) - reserved[bank];
        /* Those that are left out will need a register to pass through. */
        room -= read[bank] > room;
        for (; room > 0 && bring_forward(state, bank, chosen); room--)
            chosen++;
    }
    for (int i = 0; i < state->candidates.count; i++)
        state->nodes[state->candidates.at[i]].weight = 0;
    state->candidates.count = chosen;
}

static int unfixed_register(const kir_allocator *state, const kir_frame *frame, int bank) {
    kir_registers open = state->machine->allocatable[bank] & ~frame->fixed;
    ENSURE(open != 0);
    /* One that the region around does not want back, if possible. */
    return __builtin_ctzll(open & ~frame->outer->fixed ? open & ~frame->outer->fixed : open);
}

/* Whatever can stay where it is does, and that includes a carry whose first value is not needed again. */
static void assign_registers(kir_allocator *state, kir_frame *frame) {
    kir_node *nodes = state->nodes;
    int_array *chosen = &state->candidates;
    for (int i = 0; i < chosen->count; i++) {
        kir_value value = chosen->at[i];
        int8_t reg = nodes[value > frame->begin ? nodes[value].operand[0] : value].reg;
        if (reg != KIR_NO_REGISTER && !frame->holder[reg]) {
            fix(frame, reg, value);
            chosen->at[i] = KIR_NONE;
        }
    }
    for (int i = 0; i < chosen->count; i++)
        if (chosen->at[i])
            fix(frame, unfixed_register(state, frame, nodes[chosen->at[i]].bank), chosen->at[i]);
    chosen->count = 0;
}

static void plan_frame(kir_allocator *state, kir_frame *frame) {
    kir_value first = frame->begin + 1, end = first + frame->carry_count;
    int reserved[KIR_BANKS] = {0};
    for (kir_value carry = first; carry < end; carry++)
        reserved[state->nodes[carry].bank]++;
    if (kir_at(state->function, frame->begin)->opcode == KIR_LOOP) {
        measure_pressure(state, frame, reserved);
        weigh_uses(state, frame);
    }
    choose_residents(state, frame, reserved);

    /* From the last, which is the loop's counter. */
    int carried[KIR_BANKS] = {0};
    for (kir_value carry = end - 1; carry >= first; carry--) {
        kir_node *node = &state->nodes[carry];
        node->entry_register = KIR_NO_REGISTER;
        node->spilled = ++carried[node->bank] > register_count(state, node->bank) - WORKING_REGISTERS;
        if (!node->spilled)
            PUSH(state->work, state->candidates, carry);
    }
    assign_registers(state, frame);
    for (kir_registers rest = frame->fixed; rest;) {
        int reg = kir_take_lowest(&rest);
        if (frame->holder[reg] >= first)
            state->nodes[frame->holder[reg]].entry_register = (int8_t)reg;
    }
}

/* Entering and leaving */

static void vacate_dead(kir_allocator *state, kir_value position) {
    for (kir_registers rest = state->occupied; rest;) {
        int reg = kir_take_lowest(&rest);
        if (state->nodes[state->holder[reg]].last_use <= position)
            kir_vacate(state, reg, position);
    }
}

void kir_enter_region(kir_allocator *state, kir_value begin) {
    kir_frame *frame = state->spare_frames ? state->spare_frames : NEW(state->work, kir_frame, 1);
    state->spare_frames = frame->outer;
    *frame = (kir_frame){.outer = state->frame,
                         .begin = begin,
                         .end = (kir_value)kir_at(state->function, begin)->immediate,
                         .carry_count = kir_carry_count(state->function, begin)};
    state->frame = frame;
    plan_frame(state, frame);
    establish(state, frame, 0, begin);
    kir_add_step(state, KIR_RUN, begin, KIR_NO_REGISTER, KIR_NO_REGISTER);
    for (kir_value carry = begin + 1; carry <= begin + frame->carry_count; carry++)
        if (state->nodes[carry].entry_register != KIR_NO_REGISTER)
            kir_add_step(state, KIR_RUN, carry, state->nodes[carry].entry_register, KIR_NO_REGISTER);
    vacate_dead(state, begin + frame->carry_count);
}

/* The results take over the registers of their carries. Then those that were carried in slots are fetched. */
static void define_results(kir_allocator *state, kir_value end) {
    const kir_function *function = state->function;
    kir_value last = kir_last_result(function, end);
    for (int from_slots = 0; from_slots < 2; from_slots++) {
        for (kir_value result = end + 1; result <= last; result++) {
            kir_value carry = kir_at(function, result)->operand[0];
            int8_t reg = state->nodes[carry].entry_register;
            if ((reg == KIR_NO_REGISTER) != from_slots)
                continue;
            if (from_slots) {
                reg = (int8_t)kir_find_register(state, state->nodes[carry].bank, 0, last);
                kir_add_step(state, KIR_FETCH, carry, reg, KIR_NO_REGISTER);
            }
            kir_add_step(state, KIR_RUN, result, reg, KIR_NO_REGISTER);
            kir_occupy(state, reg, result);
        }
    }
}

void kir_leave_region(kir_allocator *state) {
    kir_frame *frame = state->frame;
    /* What died inside an `if` need not be put back. */
    if (kir_at(state->function, frame->end)->opcode == KIR_END_IF) {
        for (kir_registers rest = frame->fixed; rest;) {
            int reg = kir_take_lowest(&rest);
            if (frame->holder[reg] < frame->begin && state->nodes[frame->holder[reg]].last_use <= frame->end)
                frame->fixed &= ~kir_only(reg);
        }
    }
    establish(state, frame, 1, frame->end);
    kir_add_step(state, KIR_RUN, frame->end, KIR_NO_REGISTER, KIR_NO_REGISTER);
    vacate_dead(state, frame->end);
    state->frame = frame->outer;
    frame->outer = state->spare_frames;
    state->spare_frames = frame;
    define_results(state, frame->end);
}
