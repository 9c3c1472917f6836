#include "toy/lower.h"

#include "graph/function.h"
#include "graph/primitive.h"
#include "tenzr/tenzr.h"
#include "toy/library.h"

/* A tensor, or a struct. */
typedef struct value {
    tz_tensor *tensor;
    const struct value *members;
} value;

typedef struct lowering_state {
    arena *work;
    const toy_function *function;
    const tz_set *in;
    const toy_op *op;
    value *values;
    ARRAY(tz_tensor *) printed;
    map gradient_positions; /* by the address of a callee, so that each is traced once */
    ARRAY(tz_function *) gradients;
} lowering_state;

const char *toy_member_name(arena *owner, const char *name, const toy_type *whole, int member) {
    text out = {.owner = owner};
    if (whole->names)
        text_print(&out, "%s.%s", name, whole->names->members.at[member]);
    else
        text_print(&out, "%s.%d", name, member);
    return text_string(&out);
}

static value of_tensor(tz_tensor *tensor) {
    tensor_require("toy", tensor);
    return (value){.tensor = tensor};
}

static value get_value(arena *work, const tz_set *set, const char *name, const toy_type *type) {
    if (type->kind != TOY_STRUCT_TYPE)
        return of_tensor(convert_to(tz_get(set, name), TZ_F64));
    value *members = NEW(work, value, type->members.count);
    for (int i = 0; i < type->members.count; i++)
        members[i] = get_value(work, set, toy_member_name(work, name, type, i), type->members.at[i]);
    return (value){.members = members};
}

static void put_value(arena *work, tz_set *set, const char *name, const toy_type *type, value given) {
    if (given.tensor)
        tz_put(set, name, given.tensor);
    for (int i = 0; given.members && i < type->members.count; i++)
        put_value(work, set, toy_member_name(work, name, type, i), type->members.at[i], given.members[i]);
}

static value lower_literal(arena *work, const toy_literal *literal) {
    if (!literal->members) {
        constant_attributes constant = {TZ_F64, literal->type->shape, literal->elements};
        return of_tensor(primitive(&(operation){TZ_OP_CONSTANT, .constant = &constant}, NULL, 0));
    }
    value *members = NEW(work, value, literal->type->members.count);
    for (int i = 0; i < literal->type->members.count; i++)
        members[i] = lower_literal(work, literal->members[i]);
    return (value){.members = members};
}

static void fill_callee(arena *work, tz_set *out, const void *data) {
    const lowering_state *call = data;
    toy_lower(work, call->function, call->in, out);
}

static void trace_callee(const tz_set *in, tz_set *out, void *callee) {
    tz_put_group(out, NULL, set_attempt(fill_callee, &(lowering_state){.function = callee, .in = in}));
}

static tz_function *gradient_of(lowering_state *state, const toy_function *callee) {
    int *position = map_slot(&state->gradient_positions, &callee, sizeof(const toy_function *));
    if (*position == ABSENT) {
        tz_function *traced = tz_function_new(callee->title, trace_callee, (void *)callee, NULL);
        *position = PUSH(state->work, state->gradients, tz_value_and_grad(traced, callee->ops.at[0].name));
    }
    return state->gradients.at[*position];
}

/* What the callee prints comes out beside its result, and is not differentiated. */
static value lower_grad(lowering_state *state, const toy_function *callee, const value *arguments) {
    tz_set *inputs = tz_set_new();
    for (int i = 0; i < callee->argument_count; i++)
        put_value(state->work, inputs, callee->ops.at[i].name, callee->ops.at[i].type, arguments[i]);
    const tz_set *outputs = tz_function_apply(gradient_of(state, callee), inputs);
    set_require("grad", outputs);
    for (int i = 0; i < outputs->entries.count; i++)
        if (member_of_group(outputs->entries.at[i].name, "print"))
            PUSH(state->work, state->printed, outputs->entries.at[i].tensor);
    return get_value(state->work, outputs, name_in_group(state->work, "grad", callee->ops.at[0].name),
                     callee->ops.at[0].type);
}

static value lower_op(lowering_state *state, const toy_op *op, const value *operands, tz_tensor *const *x) {
    static tz_tensor *(*const arithmetic[])(tz_tensor *, tz_tensor *) = {tz_add, tz_sub, tz_mul, tz_div};
    switch (op->kind) {
    case TOY_ARGUMENT:
        return get_value(state->work, state->in, op->name, op->type);
    case TOY_CONSTANT:
    case TOY_STRUCT_CONSTANT:
        return lower_literal(state->work, op->literal);
    case TOY_STRUCT:
        return (value){.members = operands};
    case TOY_STRUCT_ACCESS:
        return operands[0].members[op->member];
    case TOY_ADD:
    case TOY_SUB:
    case TOY_MUL:
    case TOY_DIV:
        return of_tensor(arithmetic[op->kind - TOY_ADD](x[0], x[1]));
    case TOY_TRANSPOSE:
        return of_tensor(tz_transpose(x[0], TZ_NO_DIMS));
    case TOY_RESHAPE:
        return of_tensor((rank_of(x[0]) == 0 ? broadcast_to : reshape_to)(x[0], op->type->shape));
    case TOY_APPLY:
        return of_tensor(toy_library_apply(op->name, x, op->operands.count));
    case TOY_GRAD:
        return lower_grad(state, op->callee, operands);
    case TOY_PRINT:
        PUSH(state->work, state->printed, x[0]);
        return (value){0};
    default:
        ENSURE(op->kind == TOY_RETURN);
        return op->operands.count ? operands[0] : (value){0};
    }
}

static void lower_current(arena *work, void *data) {
    lowering_state *state = data;
    const toy_op *op = state->op;
    value *operands = NEW(state->work, value, op->operands.count);
    tz_tensor **tensors = NEW(state->work, tz_tensor *, op->operands.count);
    (void)work;
    for (int i = 0; i < op->operands.count; i++) {
        operands[i] = state->values[op->operands.at[i]];
        tensors[i] = operands[i].tensor;
    }
    state->values[op - state->function->ops.at] = lower_op(state, op, operands, tensors);
}

void toy_lower(arena *work, const toy_function *function, const tz_set *in, tz_set *out) {
    int count = function->ops.count;
    lowering_state state = {work, function, in, .values = NEW(work, value, count),
                            .gradient_positions = {.owner = work}};
    for (state.op = function->ops.at; state.op < function->ops.at + count; state.op++)
        toy_attempt(work, state.op, lower_current, &state);
    put_value(work, out, "result", function->result, state.values[count - 1]);
    for (int i = 0; i < state.printed.count; i++)
        tz_put(out, toy_member_name(work, "print", &toy_unranked, i), state.printed.at[i]);
}
