/* Writes out a loop of a few trips over elementwise work, such as the rounds of threefry, so that it fuses
 * into one kernel. */
#include "cpu/expand.h"

enum { MOST_TRIPS = 8, MOST_INSTRUCTIONS = 512 };

/* For a counted loop that starts from a constant; 0 for any other. */
static uint64_t count_trips(const txpr *outer, const proposal *loop) {
    int64_t end;
    scalar first;
    int counter = loop_counter(loop->op, &end);
    bool is_known = counter != ABSENT && txpr_is_splat(outer, loop->operands[counter], &first);
    return is_known && first.integer < end ? (uint64_t)end - first.bits : 0;
}

static bool is_all_elementwise(const txpr *body) {
    for (int i = 0; i < body->instructions.count; i++) {
        const instruction *step = &body->instructions.at[i];
        if (step->operand_count > 0 ? !op_is(step->op.kind, ELEMENTWISE | REARRANGES)
                                    : op_is(step->op.kind, OPAQUE))
            return false;
    }
    return true;
}

bool unroll_rule(rewriter *sweep, const proposal *next) {
    uint64_t trips = next->op->kind == TZ_OP_WHILE ? count_trips(sweep->program, next) : 0;
    if (trips == 0 || trips > MOST_TRIPS)
        return false;
    const txpr *body = next->op->regions[1];
    if (trips * (uint64_t)body->instructions.count > MOST_INSTRUCTIONS || !is_all_elementwise(body))
        return false;
    for (uint64_t trip = 0; trip < trips; trip++)
        propose_program(sweep, body, trip == 0 ? next->operands : next->results, next->results);
    return true;
}
