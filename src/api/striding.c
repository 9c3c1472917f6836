#include "api/striding.h"

#include "graph/lower.h"

static bool has_strided(tz_tensor *const *operands, int count) {
    for (int i = 0; i < count; i++)
        if (operands[i]->strided)
            return true;
    return false;
}

static int append_call(txpr *program, txpr *callee, const int *arguments) {
    return txpr_append(program, &(operation){.kind = TZ_OP_CALL, 1, &callee}, arguments,
                       callee->inputs.count);
}

/* Adds an input for the operand, and returns the variable that has its value. */
static int take_operand(arena *holder, txpr *program, tz_tensor **operand) {
    if (!(*operand)->strided)
        return txpr_input(program, &(*operand)->type);
    tensor_require(program->name, *operand);
    lowered ops = lower(holder, &(lowering){.outputs = operand, .output_count = 1, .boundary = LEAVES_ONLY});
    ENSURE(ops.found.count == 1);
    *operand = ops.found.at[0].tensor;
    return append_call(program, ops.program, &(int){txpr_input(program, &(*operand)->type)});
}

static const int *donors_but_views(arena *holder, const trace *traced, tz_tensor *const *operands) {
    int count = traced->program->outputs.count;
    int *donors = arena_copy(holder, traced->donors, (size_t)count * sizeof *donors);
    for (int i = 0; i < count; i++)
        if (donors[i] != ABSENT && operands[donors[i]]->strided)
            donors[i] = ABSENT;
    return donors;
}

striding striding_for(arena *holder, const trace *traced, tz_tensor **operands) {
    txpr *body = traced->program;
    int count = body->inputs.count;
    if (!has_strided(operands, count))
        return (striding){body, traced->donors, operands};
    striding outer = {txpr_new(holder, body->name),
                      traced->donors ? donors_but_views(holder, traced, operands) : NULL,
                      arena_copy(holder, operands, (size_t)count * sizeof *operands)};
    int *arguments = NEW(holder, int, count);
    for (int i = 0; i < count; i++)
        arguments[i] = take_operand(holder, outer.program, &outer.operands[i]);
    int first = append_call(outer.program, body, arguments);
    for (int i = 0; i < body->outputs.count; i++)
        txpr_output(outer.program, first + i);
    return outer;
}
