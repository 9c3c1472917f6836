/* The dialect's own simplifications. It requires inferred shapes, and leaves dead ops behind. Operands come
 * first and are already simplified, so one walk is enough. */
#include "toy/passes.h"

static const toy_op *producer(const toy_function *out, const toy_op *op) {
    return &out->ops.at[op->operands.at[0]];
}

/* `value` in place of the op, unless the op's type says more. */
static int forward(toy_function *out, toy_op op, int value) {
    return toy_type_equal(out->ops.at[value].type, op.type) ? value : toy_append(out, op);
}

static int constant(toy_function *out, toy_op op, const toy_literal *literal) {
    return toy_append(out, (toy_op){literal->members ? TOY_STRUCT_CONSTANT : TOY_CONSTANT, op.type,
                                    .where = op.where, op.inlined_at, literal});
}

/* transpose(transpose(x)) = x */
static int simplify_transpose(toy_function *out, toy_op op) {
    const toy_op *inner = producer(out, &op);
    return inner->kind == TOY_TRANSPOSE ? forward(out, op, inner->operands.at[0]) : toy_append(out, op);
}

/* reshape(reshape(x)) = reshape(x), unless the outer one fills its shape with a scalar. A reshape of a
 * constant is a constant, and one to the same shape is nothing. */
static int simplify_reshape(toy_function *out, toy_op op) {
    const toy_op *inner = producer(out, &op);
    if (inner->kind == TOY_RESHAPE && inner->type->shape.count > 0)
        op.operands.at[0] = inner->operands.at[0];
    inner = producer(out, &op);
    if (inner->kind == TOY_CONSTANT && !toy_type_equal(inner->type, op.type))
        return constant(out, op, toy_tensor_literal(out->owner, op.type, inner->literal->elements));
    return forward(out, op, op.operands.at[0]);
}

/* {a, b}.first = a */
static int simplify_access(toy_function *out, toy_op op) {
    const toy_op *whole = producer(out, &op);
    if (whole->kind == TOY_STRUCT_CONSTANT)
        return constant(out, op, whole->literal->members[op.member]);
    return whole->kind == TOY_STRUCT ? forward(out, op, whole->operands.at[op.member]) : toy_append(out, op);
}

static int simplify(toy_function *out, toy_op op, void *state) {
    (void)state;
    switch (op.kind) {
    case TOY_TRANSPOSE:
        return simplify_transpose(out, op);
    case TOY_RESHAPE:
        return simplify_reshape(out, op);
    case TOY_STRUCT_ACCESS:
        return simplify_access(out, op);
    case TOY_CAST:
        return forward(out, op, op.operands.at[0]);
    default:
        return toy_append(out, op);
    }
}

toy_function *toy_canonicalize(const toy_function *function) {
    return toy_rewrite(function, simplify, NULL);
}
