/* What each instruction really reads, how long each value lives, and which values can share a stack slot. */
#include "kir/allocator.h"

int kir_carry_count(const kir_function *function, kir_value begin) {
    int count = 0;
    while (kir_at(function, begin + 1 + count)->opcode == KIR_CARRY)
        count++;
    return count;
}

kir_value kir_last_result(const kir_function *function, kir_value end) {
    while (end + 1 < function->code.count && kir_at(function, end + 1)->opcode == KIR_RESULT)
        end++;
    return end;
}

static kir_value own_product(const kir_instruction *sum, kir_form form) {
    return form.product ? sum->operand[form.product >> 1] : KIR_NONE;
}

static kir_value operand_read(const kir_function *function, const kir_instruction *instruction, kir_form form,
                              int operand) {
    if (!form.product || operand > 2)
        return instruction->operand[operand];
    return operand == 2 ? instruction->operand[form.product & 1]
                        : kir_at(function, own_product(instruction, form))->operand[operand];
}

static void describe(kir_node *nodes, const kir_function *function, const kir_machine *machine,
                     kir_value value) {
    const kir_instruction *instruction = kir_at(function, value);
    kir_node *node = &nodes[value];
    node->bank = kir_bank_of(function, (kir_type)instruction->type);
    node->reg = KIR_NO_REGISTER;
    node->next_use = KIR_NEVER;
    node->last_use = value;
    node->absent = instruction->opcode == KIR_BITCAST || kir_is_constant(function, value);
    if (node->absent || instruction->opcode == KIR_RESULT)
        return;
    node->form = machine->form(function, instruction);
    for (int i = 0; i < KIR_OPERANDS; i++) {
        kir_value operand = operand_read(function, instruction, node->form, i);
        if (!operand || node->form.implied >> i & 1)
            continue;
        if (kir_at(function, operand)->opcode == KIR_BITCAST)
            operand = kir_at(function, operand)->operand[0];
        node->operand[i] = operand;
        nodes[operand].use_count++;
    }
}

/* A product needs no step if every user multiplies for itself. */
static void drop_products(kir_node *nodes, const kir_function *function) {
    for (kir_value value = 1; value < function->code.count; value++) {
        kir_value product = own_product(kir_at(function, value), nodes[value].form);
        if (product && nodes[product].use_count == 0)
            nodes[product].absent = true;
    }
}

static bool is_foldable(const kir_node *nodes, const kir_function *function, const kir_machine *machine,
                        kir_value value) {
    const kir_instruction *load = kir_at(function, value);
    return (load->opcode == KIR_LOAD || load->opcode == KIR_BROADCAST) && nodes[value].use_count == 1 &&
           machine->can_fold(function, load);
}

/* A load is put off until its user, so nothing that could write or branch may come between them. */
static void fold_loads(kir_node *nodes, const kir_function *function, const kir_machine *machine) {
    kir_value barrier = KIR_NONE;
    for (kir_value value = 1; value < function->code.count; value++) {
        int opcode = kir_at(function, value)->opcode;
        if (opcode == KIR_STORE || opcode == KIR_SCATTER || opcode == KIR_REQUEST ||
            kir_begins_region(opcode) || kir_ends_region(opcode))
            barrier = value;
        kir_node *user = &nodes[value];
        for (int i = 0; user->form.memory >> i; i++) {
            kir_value load = user->operand[i];
            if (user->form.memory >> i & 1 && load > barrier && is_foldable(nodes, function, machine, load)) {
                user->folded = load;
                user->form.memory = 0;
                user->operand[i] = KIR_NONE;
                user->operand[KIR_BASE] = nodes[load].operand[KIR_BASE];
                user->operand[KIR_INDEX] = nodes[load].operand[KIR_INDEX];
                nodes[load].absent = true;
            }
        }
    }
}

typedef struct backward_pass {
    const kir_function *function;
    kir_node *nodes;
    int_array loops; /* the begins of those around the current position, outermost first */
} backward_pass;

static void note_use(backward_pass *pass, kir_node *user, int operand, kir_value position) {
    kir_value value = user->operand[operand];
    kir_node *node = &pass->nodes[value];
    user->following[operand] = node->next_use;
    node->next_use = position;
    if (node->last_use >= position)
        return;
    node->last_use = position;
    for (int i = 0; i < pass->loops.count; i++) {
        if (pass->loops.at[i] > value) {
            node->last_use = (int32_t)kir_at(pass->function, pass->loops.at[i])->immediate;
            break;
        }
    }
}

/* The carries read their first operands at the region's begin, and their second at its end. */
static void note_carries(backward_pass *pass, kir_value begin, int operand, kir_value position) {
    for (kir_value carry = begin + kir_carry_count(pass->function, begin); carry > begin; carry--) {
        note_use(pass, &pass->nodes[carry], operand, position);
        kir_value next = pass->nodes[carry].operand[1];
        if (next > carry)
            pass->nodes[next].feeds = carry;
    }
}

static void find_uses(arena *work, kir_node *nodes, const kir_function *function) {
    backward_pass pass = {.function = function, .nodes = nodes};
    for (kir_value position = function->code.count - 1; position > 0; position--) {
        const kir_instruction *instruction = kir_at(function, position);
        if (kir_ends_region(instruction->opcode)) {
            if (instruction->opcode == KIR_END_LOOP)
                PUSH(work, pass.loops, (int)instruction->immediate);
            note_carries(&pass, (kir_value)instruction->immediate, 1, position);
        } else if (kir_begins_region(instruction->opcode)) {
            pass.loops.count -= instruction->opcode == KIR_LOOP;
            note_carries(&pass, position, 0, position);
        } else if (!nodes[position].absent && instruction->opcode != KIR_CARRY) {
            for (int i = KIR_OPERANDS - 1; i >= 0; i--)
                if (nodes[position].operand[i])
                    note_use(&pass, &nodes[position], i, position);
        }
    }
}

kir_node *kir_analyze(arena *work, const kir_function *function, const kir_machine *machine) {
    kir_node *nodes = NEW(work, kir_node, function->code.count);
    nodes[KIR_NONE].reg = KIR_NO_REGISTER;
    for (kir_value value = 1; value < function->code.count; value++)
        describe(nodes, function, machine, value);
    drop_products(nodes, function);
    if (machine->can_fold)
        fold_loads(nodes, function, machine);
    find_uses(work, nodes, function);
    return nodes;
}

/* A carry's slot is written at its region's begin, and is read until the last of the region's results. */
void kir_assign_slots(kir_allocator *state) {
    const kir_function *function = state->function;
    int *slots = state->out.slots = NEW(state->work, int, function->code.count);
    /* Lists of values, linked through `next`: those whose slots end at each position, and those whose are
     * free. */
    kir_value *ending = NEW(state->work, kir_value, function->code.count);
    kir_value *next = NEW(state->work, kir_value, function->code.count);
    kir_value free_slots[KIR_BANKS] = {KIR_NONE};
    kir_value start = KIR_NONE, carries_end = KIR_NONE, expired = KIR_NONE;
    for (kir_value value = 1; value < function->code.count; value++) {
        const kir_node *node = &state->nodes[value];
        const kir_instruction *instruction = kir_at(function, value);
        slots[value] = KIR_NO_SLOT;
        if (instruction->opcode != KIR_CARRY)
            start = value;
        if (kir_begins_region(instruction->opcode))
            carries_end = kir_last_result(function, (kir_value)instruction->immediate);
        if (!node->spilled || node->absent)
            continue;
        for (; expired < start; expired++) {
            while (ending[expired]) {
                kir_value dead = ending[expired];
                ending[expired] = next[dead];
                next[dead] = free_slots[state->nodes[dead].bank];
                free_slots[state->nodes[dead].bank] = dead;
            }
        }
        kir_value donor = free_slots[node->bank];
        slots[value] = donor ? slots[donor] : state->out.slot_count[node->bank]++;
        free_slots[node->bank] = next[donor];
        kir_value end = instruction->opcode == KIR_CARRY ? carries_end : node->last_use;
        next[value] = ending[end];
        ending[end] = value;
    }
}
