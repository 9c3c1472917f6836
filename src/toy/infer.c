/* Gives each value the shape that follows from its operands. It requires that calls are inlined. */
#include "toy/passes.h"

/* The operands are checked against the generic callee first, so that they can be merged with its own types.
 */
static const toy_function *specialize_callee(toy_function *out, const toy_op *grad, toy_specializer *state) {
    toy_types arguments = {0};
    toy_check(out, grad);
    for (int i = 0; i < grad->operands.count; i++)
        PUSH(out->owner, arguments,
             toy_type_merge(out->owner, grad->callee->ops.at[i].type, toy_operand_type(out, grad, i)));
    toy_call_site site = {grad->where, grad->inlined_at};
    return toy_specialize(state, grad->callee, arguments, arena_copy(out->owner, &site, sizeof site));
}

static int infer_op(toy_function *out, toy_op op, void *state) {
    if (op.kind == TOY_GRAD)
        op.callee = specialize_callee(out, &op, state);
    op.type = toy_check(out, &op);
    if (op.kind == TOY_RETURN && out->result)
        out->result = toy_type_merge(out->owner, out->result, toy_operand_type(out, &op, 0));
    return toy_append(out, op);
}

toy_function *toy_infer_shapes(const toy_function *function, toy_specializer *state) {
    return toy_rewrite(function, infer_op, state);
}
