/* What each op of the dialect takes and gives. */
#include "toy/dialect.h"
#include "toy/library.h"
#include "txpr/txpr.h"

/* Reverse mode makes about this many ops of each. */
enum { GRAD_WEIGHT = 4 };

typedef struct checking {
    arena *owner;
    const toy_function *function;
    const toy_op *op;
    const char *name;
    toy_types operands;
    const toy_type *result;
    arena *work;
} checking;

#define DESCRIBE(type) toy_describe(site->work, type)

static const toy_type *broadcast(const checking *site, const toy_type *a, const toy_type *b) {
    if (a->kind == TOY_UNRANKED || b->kind == TOY_UNRANKED)
        return &toy_unranked;
    const toy_type *longer = a->shape.count < b->shape.count ? b : a;
    tz_dims shape;
    REQUIRE(dims_broadcast(&a->shape, &b->shape, &shape), "%s: shapes %s and %s cannot be broadcast together",
            site->name, DESCRIBE(a), DESCRIBE(b));
    return dims_equal(&shape, &longer->shape) ? longer : toy_ranked(site->owner, shape);
}

static const toy_type *transposed(const checking *site, const toy_type *x) {
    tz_dims shape = x->shape;
    for (int axis = 0; axis < shape.count; axis++)
        shape.at[axis] = x->shape.at[shape.count - 1 - axis];
    return shape.count < 2 ? x : toy_ranked(site->owner, shape);
}

/* A scalar fills any shape, as in the tutorial's `var a<2, 2> = 5.5`. */
static const toy_type *reshaped(const checking *site, const toy_type *from, const toy_type *to) {
    REQUIRE(to && to->kind == TOY_RANKED, "reshape: its result should have a shape");
    REQUIRE(from->shape.count == 0 || dims_product(&from->shape) == dims_product(&to->shape),
            "reshape: the shape %s has %lld elements, but %s has %lld", DESCRIBE(from),
            (long long)dims_product(&from->shape), DESCRIBE(to), (long long)dims_product(&to->shape));
    return to;
}

static const toy_type *accessed(const checking *site, const toy_type *whole) {
    REQUIRE(site->op->member >= 0 && site->op->member < whole->members.count,
            "struct_access: %s is not a struct with a member %d", DESCRIBE(whole), site->op->member);
    return whole->members.at[site->op->member];
}

static const toy_type *called(const checking *site, const toy_function *callee) {
    toy_require_count(callee->title, callee->argument_count, site->operands.count);
    for (int i = 0; i < callee->argument_count; i++) {
        const toy_op *parameter = &callee->ops.at[i];
        const toy_type *given = site->operands.at[i];
        bool lacks_type = given->kind == TOY_STRUCT_TYPE && parameter->type->kind == TOY_UNRANKED;
        REQUIRE(toy_type_merge(site->work, parameter->type, given),
                "%s: its argument %s is %s, but should be %s%s", callee->title, parameter->name,
                DESCRIBE(given), DESCRIBE(parameter->type),
                lacks_type ? ": put the struct's name before the parameter" : "");
    }
    return callee->result;
}

static const toy_type *differentiated(const checking *site, const toy_function *callee) {
    const toy_type *result = called(site, callee);
    REQUIRE(callee->argument_count > 0, "grad: %s has no argument to differentiate by", callee->title);
    REQUIRE(result && result->kind != TOY_STRUCT_TYPE && result->shape.count == 0,
            "grad: %s returns %s%s, but should return a scalar, such as a sum", callee->title,
            result && result->kind == TOY_RANKED ? "the shape " : "", result ? DESCRIBE(result) : "nothing");
    return site->operands.at[0];
}

static void check_return(const checking *site, const toy_type *wanted) {
    const toy_type *given = site->operands.count ? site->operands.at[0] : NULL;
    REQUIRE(site->operands.count <= 1, "return: a function has at most one result");
    REQUIRE(given && wanted ? toy_type_merge(site->work, wanted, given) != NULL : given == wanted,
            "return: it gives %s, but %s returns %s", given ? DESCRIBE(given) : "nothing",
            site->function->name, wanted ? DESCRIBE(wanted) : "nothing");
}

static const toy_type *derive(const checking *site) {
    const toy_op *op = site->op;
    const toy_type *const *x = site->operands.at;
    switch (op->kind) {
    case TOY_ARGUMENT:
        return op->type;
    case TOY_CONSTANT:
    case TOY_STRUCT_CONSTANT:
        REQUIRE((op->kind == TOY_CONSTANT) == !op->literal->members, "%s: its value cannot be %s", site->name,
                DESCRIBE(op->literal->type));
        return op->literal->type;
    case TOY_STRUCT:
        return toy_struct(site->owner, site->operands, NULL);
    case TOY_STRUCT_ACCESS:
        return accessed(site, x[0]);
    case TOY_ADD:
    case TOY_SUB:
    case TOY_MUL:
    case TOY_DIV:
        return broadcast(site, x[0], x[1]);
    case TOY_TRANSPOSE:
        return transposed(site, x[0]);
    case TOY_RESHAPE:
        return reshaped(site, x[0], op->type);
    case TOY_CAST:
        return x[0];
    case TOY_APPLY:
        return toy_library_infer(site->work, site->owner, op->name, site->operands);
    case TOY_GENERIC_CALL:
        return called(site, op->callee);
    case TOY_GRAD:
        return differentiated(site, op->callee);
    case TOY_RETURN:
        check_return(site, site->function->result);
        return NULL;
    default:
        return NULL;
    }
}

static void check(arena *work, void *data) {
    checking *site = data;
    site->work = work;
    const toy_op *op = site->op;
    const toy_op_info *info = &toy_op_table[op->kind];
    if (info->operand_count != VARIADIC)
        toy_require_count(site->name, info->operand_count, op->operands.count);
    for (int i = 0; i < op->operands.count; i++) {
        const toy_type *type = toy_operand_type(site->function, op, i);
        REQUIRE(info->takes_structs || type->kind != TOY_STRUCT_TYPE,
                "%s: it takes tensors, but got the struct %s", site->name, DESCRIBE(type));
        PUSH(site->owner, site->operands, type);
    }
    const toy_type *derived = derive(site);
    site->result = derived && op->type ? toy_type_merge(site->owner, op->type, derived) : NULL;
    REQUIRE(site->result || derived == op->type, "%s: it gives %s, but its type says %s", site->name,
            derived ? DESCRIBE(derived) : "nothing", op->type ? DESCRIBE(op->type) : "nothing");
}

const toy_type *toy_check(const toy_function *function, const toy_op *op) {
    const char *name = op->name ? op->name : toy_op_table[op->kind].name + strlen("toy.");
    checking site = {function->owner, function, op, .name = name};
    toy_attempt(function->owner, op, check, &site);
    return site.result;
}

/* A struct costs the passes as much as its members do. */
static int64_t weight_of(const toy_function *function, const toy_op *op) {
    int64_t weight = 1 + (op->type ? op->type->size : 0);
    for (int i = 0; op->kind != TOY_STRUCT_ACCESS && i < op->operands.count; i++)
        weight += toy_operand_type(function, op, i)->size;
    return weight + (op->callee ? op->callee->weight * (op->kind == TOY_GRAD ? GRAD_WEIGHT : 1) : 0);
}

int toy_append_checked(toy_function *function, toy_op op) {
    toy_check(function, &op);
    function->weight += weight_of(function, &op);
    function->call_depth = (int)max64(function->call_depth, op.callee ? op.callee->call_depth + 1 : 0);
    if (function->weight > LARGEST_TOY_PROGRAM)
        fail_at(op.where, TZ_LIMIT_EXCEEDED, "with its calls inlined, %s has more ops than the limit of %d",
                function->name, LARGEST_TOY_PROGRAM);
    if (function->call_depth > DEEPEST_NESTING)
        fail_at(op.where, TZ_LIMIT_EXCEEDED, "calls nest deeper than the limit of %d", DEEPEST_NESTING);
    return toy_append(function, op);
}
