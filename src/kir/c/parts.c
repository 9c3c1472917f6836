/* Where a long entry can be cut into parts. A compiler's time grows far faster than a function's length, and
 * without optimisation each value has a place on the stack. */
#include "kir/c/printer.h"

enum { SHORTEST_PART = 16, LONGEST_PART = 256 };

/* A carry reads its next value at the end of its region, so that value must stay where it is. */
const kir_value *c_last_uses(const kir_function *function) {
    kir_value *last = NEW(function->owner, kir_value, function->code.count);
    for (kir_value user = 1; user < function->code.count; user++) {
        const kir_instruction *next = kir_at(function, user);
        kir_value until = next->opcode == KIR_CARRY ? function->code.count : user;
        for (int i = 0; i < KIR_OPERANDS; i++)
            last[next->operand[i]] = (kir_value)max64(last[next->operand[i]], until);
    }
    return last;
}

static bool can_be_in_part(const kir_function *function, kir_value value) {
    int opcode = kir_at(function, value)->opcode;
    return !kir_begins_region(opcode) && !kir_ends_region(opcode) && opcode != KIR_TEST &&
           opcode != KIR_CARRY && !kir_is_constant(function, value);
}

kir_value c_part_end(const c_printer *printer, kir_value first) {
    const kir_function *function = printer->function;
    if (!function->is_entry || function->code.count <= LONGEST_PART)
        return KIR_NONE;
    kir_value limit = (kir_value)min64(first + LONGEST_PART, function->code.count);
    kir_value end = first;
    kir_value reach = first;
    for (kir_value value = first; value < limit && reach < limit && can_be_in_part(function, value);
         value++) {
        reach = (kir_value)max64(reach, printer->last_uses[value]);
        end = reach <= value ? value + 1 : end;
    }
    return end - first >= SHORTEST_PART ? end : KIR_NONE;
}
