/* Drops what no store depends on, and puts the rest in the order of execution. */
#include "kir/ir.h"

typedef struct marker {
    const kir_function *function;
    kir_value *renamed; /* not KIR_NONE for a value that is needed */
    kir_value *pending;
    int pending_count;
    int needed_count;
} marker;

static void need(marker *marks, kir_value value) {
    if (value && !marks->renamed[value]) {
        marks->renamed[value] = value;
        marks->pending[marks->pending_count++] = value;
        marks->needed_count++;
    }
}

/* An instruction needs its operands, and the tests of the regions around it. */
static void mark_needed(marker *marks) {
    const kir_function *function = marks->function;
    for (kir_value value = function->regions.at[0].first; value; value = kir_at(function, value)->next) {
        int opcode = kir_at(function, value)->opcode;
        if (opcode == KIR_STORE || opcode == KIR_SCATTER || opcode == KIR_PREFETCH || opcode == KIR_REQUEST)
            need(marks, value);
    }
    while (marks->pending_count > 0) {
        const kir_instruction *instruction = kir_at(function, marks->pending[--marks->pending_count]);
        for (int i = 0; i < KIR_OPERANDS; i++)
            need(marks, instruction->operand[i]);
        const kir_region *region = &function->regions.at[instruction->region];
        need(marks,
             instruction->opcode == KIR_TEST ? function->regions.at[region->parent].test : region->test);
    }
}

static bool is_needed(const marker *marks, kir_value value) {
    const kir_instruction *instruction = kir_at(marks->function, value);
    if (kir_begins_region(instruction->opcode) || kir_ends_region(instruction->opcode))
        value = marks->function->regions.at[instruction->region].test;
    return marks->renamed[value] != KIR_NONE;
}

static void link_brackets(kir_function *function) {
    kir_instruction *code = function->code.at;
    /* Until a bracket is closed, it points to the one around it. */
    int64_t open = 0;
    for (kir_value value = 1; value < function->code.count; value++) {
        if (kir_begins_region(code[value].opcode)) {
            code[value].immediate = open;
            open = value;
        } else if (kir_ends_region(code[value].opcode)) {
            code[value].immediate = open;
            open = code[open].immediate;
            code[code[value].immediate].immediate = value;
        }
    }
}

void kir_finish(kir_function *function) {
    ENSURE(!function->finished && function->scopes.count == 0);
    marker marks = {.function = function,
                    .renamed = NEW(function->owner, kir_value, function->code.count),
                    .pending = NEW(function->owner, kir_value, function->code.count)};
    mark_needed(&marks);

    int capacity = 1 + marks.needed_count + 2 * function->regions.count, count = 1;
    kir_instruction *code = NEW(function->owner, kir_instruction, capacity);
    code[KIR_NONE] = *kir_at(function, KIR_NONE);
    for (kir_value value = 1; value < function->code.count; value++) {
        if (marks.renamed[value] && kir_is_constant(function, value)) {
            code[count] = *kir_at(function, value);
            marks.renamed[value] = count++;
        }
    }
    for (kir_value value = function->regions.at[0].first; value; value = kir_at(function, value)->next) {
        if (is_needed(&marks, value) && !kir_is_constant(function, value)) {
            code[count] = *kir_at(function, value);
            marks.renamed[value] = count++;
        }
    }
    for (kir_value value = 1; value < count; value++)
        for (int i = 0; i < KIR_OPERANDS; i++)
            code[value].operand[i] = marks.renamed[code[value].operand[i]];

    function->code.at = code;
    function->code.count = count;
    function->code.capacity = capacity;
    function->finished = true;
    link_brackets(function);
}
