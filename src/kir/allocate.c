/* Register allocation for straight-line code. */
#include "kir/allocator.h"

#include <string.h>

kir_step *kir_add_step(kir_allocator *state, kir_action kind, kir_value value, int result, int source) {
    int position = PUSH(state->work, state->out.steps,
                        (kir_step){.value = value, .action = kind, .result = (int8_t)result});
    kir_step *step = &state->out.steps.at[position];
    memset(step->operand, KIR_NO_REGISTER, sizeof step->operand);
    step->operand[0] = (int8_t)source;
    return step;
}

void kir_occupy(kir_allocator *state, int reg, kir_value value) {
    state->holder[reg] = value;
    state->occupied |= kir_only(reg);
    state->out.used |= kir_only(reg);
    state->nodes[value].reg = (int8_t)reg;
}

void kir_vacate(kir_allocator *state, int reg, kir_value position) {
    kir_node *node = &state->nodes[state->holder[reg]];
    node->spilled |= node->last_use > position;
    node->reg = KIR_NO_REGISTER;
    state->holder[reg] = KIR_NONE;
    state->occupied &= ~kir_only(reg);
}

/* When the register's value is next wanted there. The end of a region wants back what it fixed. */
static int64_t next_need(const kir_allocator *state, int reg) {
    kir_value value = state->holder[reg];
    const kir_frame *frame = state->frame;
    int64_t next_use = state->nodes[value].next_use;
    return frame->holder[reg] == value && value < frame->begin && next_use > frame->end ? frame->end
                                                                                        : next_use;
}

int kir_find_register(kir_allocator *state, kir_bank bank, kir_registers locked, kir_value position) {
    kir_registers allowed = state->machine->allocatable[bank] & ~locked;
    kir_registers empty = allowed & ~state->occupied;
    if (empty)
        return __builtin_ctzll(empty & ~state->frame->fixed ? empty & ~state->frame->fixed : empty);
    ENSURE(allowed != 0);
    int victim = KIR_NO_REGISTER;
    int64_t furthest = -1;
    while (allowed) {
        int reg = kir_take_lowest(&allowed);
        /* What has a home already is cheaper to evict, by a store. */
        const kir_node *node = &state->nodes[state->holder[reg]];
        int64_t distance = (next_need(state, reg) - position) * (node->spilled || node->absent ? 2 : 1);
        if (distance > furthest) {
            furthest = distance;
            victim = reg;
        }
    }
    kir_vacate(state, victim, position - 1);
    return victim;
}

/* An operand that is at home and can stay there. */
static kir_value choose_memory_operand(const kir_allocator *state, const kir_node *node) {
    for (int i = 0; node->form.memory >> i; i++) {
        kir_value value = node->operand[i];
        if (!value || !(node->form.memory >> i & 1) || state->nodes[value].reg != KIR_NO_REGISTER)
            continue;
        int mentions = 0;
        for (int j = 0; j < KIR_OPERANDS; j++)
            mentions += node->operand[j] == value;
        if (mentions == 1)
            return value;
    }
    return KIR_NONE;
}

/* Brings the operands into registers, and returns the set of those. */
static kir_registers gather_operands(kir_allocator *state, kir_value position, kir_value in_memory) {
    const kir_node *node = &state->nodes[position];
    kir_registers held = 0;
    unsigned missing = 0;
    for (int i = 0; i < KIR_OPERANDS; i++) {
        kir_value value = node->operand[i];
        if (!value || value == in_memory)
            continue;
        if (state->nodes[value].reg == KIR_NO_REGISTER)
            missing |= 1U << i;
        else
            held |= kir_only(state->nodes[value].reg);
    }
    for (; missing; missing &= missing - 1) {
        kir_value value = node->operand[__builtin_ctz(missing)];
        if (state->nodes[value].reg != KIR_NO_REGISTER)
            continue;
        int reg = kir_find_register(state, state->nodes[value].bank, held, position);
        kir_add_step(state, KIR_FETCH, value, reg, KIR_NO_REGISTER);
        kir_occupy(state, reg, value);
        held |= kir_only(reg);
    }
    return held;
}

/* The register of the carry that this value feeds, or else one that an operand has just left. */
static int choose_result_register(kir_allocator *state, kir_value position, const int8_t *operands,
                                  kir_registers held) {
    const kir_node *node = &state->nodes[position];
    kir_registers locked = node->form.separate ? held : 0;
    for (int i = 0; node->form.tied >> i; i++)
        if (node->form.tied >> i & 1)
            locked &= ~kir_only(operands[i]);
    kir_registers empty = state->machine->allocatable[node->bank] & ~state->occupied & ~locked;
    int wanted = node->feeds ? state->nodes[node->feeds].entry_register : KIR_NO_REGISTER;
    if (empty & kir_only(wanted))
        return wanted;
    for (int i = 0; i < KIR_OPERANDS; i++)
        if (node->form.tied >> i & 1 && empty & kir_only(operands[i]))
            return operands[i];
    return empty & held ? __builtin_ctzll(empty & held)
                        : kir_find_register(state, node->bank, locked, position);
}

static void allocate_instruction(kir_allocator *state, kir_value position) {
    const kir_instruction *instruction = kir_at(state->function, position);
    kir_node *nodes = state->nodes, *node = &nodes[position];
    kir_value in_memory = node->folded ? node->folded : choose_memory_operand(state, node);
    kir_registers held = gather_operands(state, position, in_memory);

    kir_step *step = kir_add_step(state, KIR_RUN, position, KIR_NO_REGISTER, KIR_NO_REGISTER);
    step->in_memory = in_memory;
    step->folded = node->folded != KIR_NONE;
    for (int i = 0; i < KIR_OPERANDS; i++) {
        step->operand[i] = nodes[node->operand[i]].reg;
        nodes[node->operand[i]].next_use = node->following[i];
    }
    for (kir_registers rest = held; rest;) {
        int reg = kir_take_lowest(&rest);
        if (nodes[state->holder[reg]].last_use == position)
            kir_vacate(state, reg, position);
    }
    if (instruction->type == KIR_VOID)
        return;
    int reg = instruction->opcode == KIR_ARGUMENT
                  ? state->machine->arguments[instruction->immediate]
                  : choose_result_register(state, position, step->operand, held);
    step->result = (int8_t)reg;
    step->live = state->occupied;
    kir_occupy(state, reg, position);
    if (node->last_use == position)
        kir_vacate(state, reg, position);
}

kir_allocation kir_allocate(arena *work, const kir_function *function, const kir_machine *machine) {
    ENSURE(function->finished);
    int count = function->code.count;
    kir_frame body = {.end = count};
    kir_allocator state = {.work = work,
                           .function = function,
                           .machine = machine,
                           .nodes = kir_analyze(work, function, machine),
                           .frame = &body,
                           .deaths = arena_allocate(work, (size_t)count, sizeof *state.deaths)};
    state.out.steps.capacity = count + count / 4;
    state.out.steps.at = NEW(work, kir_step, state.out.steps.capacity);
    for (kir_value position = 1; position < count; position++) {
        int opcode = kir_at(function, position)->opcode;
        if (kir_begins_region(opcode))
            kir_enter_region(&state, position);
        else if (kir_ends_region(opcode))
            kir_leave_region(&state);
        else if (!state.nodes[position].absent && opcode != KIR_CARRY && opcode != KIR_RESULT)
            allocate_instruction(&state, position);
    }
    kir_assign_slots(&state);
    return state.out;
}
