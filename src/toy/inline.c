/* Puts each callee's body in place of its call, with a cast wherever a value crosses to another type. */
#include "toy/passes.h"

typedef struct frame {
    const toy_op *call;                    /* NULL for the outermost function */
    const toy_type *const *argument_types; /* of that one */
    const toy_call_site *site;
    bool is_wrapper;
    int next_argument;
} frame;

static int cast(toy_function *out, const toy_op *call, int value, const toy_type *type) {
    if (toy_type_equal(out->ops.at[value].type, type))
        return value;
    toy_op op = {TOY_CAST, type, .where = call->where, call->inlined_at};
    PUSH(out->owner, op.operands, value);
    return toy_append(out, op);
}

static int inline_op(toy_function *out, toy_op op, void *data) {
    frame *current = data;
    const toy_op *call = current->call;
    op.where = current->is_wrapper ? current->site->where : op.where;
    op.inlined_at = current->is_wrapper ? current->site->outer : current->site;
    if (op.kind == TOY_GENERIC_CALL) {
        toy_call_site site = {op.where, current->site};
        frame inner = {&op, .site = arena_copy(out->owner, &site, sizeof site)};
        return toy_replay(out, op.callee, inline_op, &inner);
    }
    if (call && op.kind == TOY_ARGUMENT)
        return cast(out, call, call->operands.at[current->next_argument++], op.type);
    if (call && op.kind == TOY_RETURN)
        return call->type ? cast(out, call, op.operands.at[0], call->type) : ABSENT;
    if (op.kind == TOY_ARGUMENT)
        op.type = current->argument_types[current->next_argument++];
    return toy_append(out, op);
}

toy_function *toy_inline(arena *owner, const toy_function *generic, toy_types arguments,
                         const toy_call_site *site) {
    toy_function *out = toy_function_like(owner, generic);
    toy_replay(out, generic, inline_op, &(frame){NULL, arguments.at, site, generic->is_wrapper && site, 0});
    return out;
}
