/* Idioms that several ops make, and that more than one part of the compiler looks for. */
#include "base/memory.h"
#include "txpr/txpr.h"

int txpr_operand_of(const txpr *program, int value, tz_op_kind kind, int index) {
    const instruction *step = value == ABSENT ? NULL : txpr_match(program, value, kind);
    return step ? step->operands[index] : ABSENT;
}

static bool is_made_of(const txpr *program, int value, tz_op_kind kind, const int *operands) {
    return txpr_operand_of(program, value, kind, 0) == operands[0] &&
           txpr_operand_of(program, value, kind, 1) == operands[1];
}

/* The d in m + log1p(exp(-|d|)). */
static int corrected_by(const txpr *program, int sum) {
    static const tz_op_kind correction[] = {TZ_OP_LOG1P, TZ_OP_EXP, TZ_OP_NEG, TZ_OP_ABS};
    int difference = txpr_operand_of(program, sum, TZ_OP_ADD, 1);
    for (int i = 0; i < COUNT_OF(correction); i++)
        difference = txpr_operand_of(program, difference, correction[i], 0);
    return difference;
}

const instruction *match_logaddexp(const txpr *program, int value) {
    int difference = corrected_by(program, value);
    if (difference == ABSENT || !dtype_is(txpr_type(program, difference)->dtype, REALS))
        return NULL;
    const instruction *maximum =
        txpr_match(program, txpr_operand_of(program, value, TZ_OP_ADD, 0), TZ_OP_MAX);
    if (!maximum || is_made_of(program, difference, TZ_OP_SUB, maximum->operands))
        return maximum;
    /* Simplifying takes a zero out of the difference. */
    scalar second;
    return difference == maximum->operands[0] && txpr_is_splat(program, maximum->operands[1], &second) &&
                   second.real == 0
               ? maximum
               : NULL;
}

/* d = a - b; d != d ? a + b : max(a, b) + log1p(exp(-|d|)) */
bool is_logaddexp(const txpr *region) {
    const instruction *choice = txpr_match(region, region->outputs.at[0], TZ_OP_SELECT);
    const instruction *maximum = choice ? match_logaddexp(region, choice->operands[2]) : NULL;
    if (!maximum)
        return false;
    int difference = corrected_by(region, choice->operands[2]);
    const instruction *test = txpr_match(region, choice->operands[0], TZ_OP_COMPARE);
    return test && test->op.compare->direction == COMPARE_NE && !test->op.compare->total_order &&
           test->operands[0] == difference && test->operands[1] == difference &&
           is_made_of(region, maximum->result, TZ_OP_MAX, region->inputs.at) &&
           is_made_of(region, choice->operands[1], TZ_OP_ADD, region->inputs.at);
}

bool loop_advances(const txpr *body, int carry, scalar *out_step) {
    const tensor_type *type = input_type(body, carry);
    const instruction *advance = txpr_match(body, body->outputs.at[carry], TZ_OP_ADD);
    return dtype_is(type->dtype, INTEGERS) && type->shape.count == 0 && advance &&
           advance->operands[0] == body->inputs.at[carry] &&
           txpr_is_splat(body, advance->operands[1], out_step);
}

static int input_number(const txpr *region, int value) {
    for (int i = 0; i < region->inputs.count; i++)
        if (region->inputs.at[i] == value)
            return i;
    return ABSENT;
}

int loop_counter(const operation *loop, int64_t *out_end) {
    const txpr *condition = loop->regions[0];
    const instruction *test = txpr_match(condition, condition->outputs.at[0], TZ_OP_COMPARE);
    int counter = test ? input_number(condition, test->operands[0]) : ABSENT;
    scalar step;
    scalar end;
    if (counter == ABSENT || test->op.compare->direction != COMPARE_LT || condition->has_effects ||
        !dtype_is(input_type(condition, counter)->dtype, SIGNED) ||
        !loop_advances(loop->regions[1], counter, &step) || step.integer != 1 ||
        !txpr_is_splat(condition, test->operands[1], &end))
        return ABSENT;
    *out_end = end.integer;
    return counter;
}
