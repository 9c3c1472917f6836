#include "toy/dialect.h"

#include "txpr/operation.h"

/* clang-format off */
const toy_op_info toy_op_table[TOY_OP_COUNT] = {
    [TOY_ARGUMENT]        = {"argument",            AS_LIST,       0,        true},
    [TOY_CONSTANT]        = {"toy.constant",        AS_LITERAL,    0,        false},
    [TOY_STRUCT_CONSTANT] = {"toy.struct_constant", AS_LITERAL,    0,        true},
    [TOY_STRUCT]          = {"toy.struct",          AS_LIST,       VARIADIC, true},
    [TOY_STRUCT_ACCESS]   = {"toy.struct_access",   AS_ACCESS,     1,        true},
    [TOY_ADD]             = {"toy.add",             AS_LIST,       2,        false},
    [TOY_SUB]             = {"toy.sub",             AS_LIST,       2,        false},
    [TOY_MUL]             = {"toy.mul",             AS_LIST,       2,        false},
    [TOY_DIV]             = {"toy.div",             AS_LIST,       2,        false},
    [TOY_TRANSPOSE]       = {"toy.transpose",       AS_VIEW,       1,        false},
    [TOY_RESHAPE]         = {"toy.reshape",         AS_VIEW,       1,        false},
    [TOY_CAST]            = {"toy.cast",            AS_CONVERSION, 1,        true},
    [TOY_APPLY]           = {"toy.apply",           AS_CALL,       VARIADIC, false},
    [TOY_GENERIC_CALL]    = {"toy.generic_call",    AS_CALL,       VARIADIC, true},
    [TOY_GRAD]            = {"toy.grad",            AS_CALL,       VARIADIC, true},
    [TOY_PRINT]           = {"toy.print",           AS_LIST,       1,        false},
    [TOY_RETURN]          = {"toy.return",          AS_LIST,       VARIADIC, true},
};
/* clang-format on */

int toy_op_named(const char *name, size_t length) {
    for (int kind = TOY_ARGUMENT + 1; kind < TOY_OP_COUNT; kind++)
        if (strlen(toy_op_table[kind].name) == length && memcmp(toy_op_table[kind].name, name, length) == 0)
            return kind;
    return ABSENT;
}

bool toy_has_effect(const toy_op *op) {
    return op->kind == TOY_PRINT || (op->callee && op->callee->prints);
}

toy_op toy_argument(arena *owner, int position, const toy_type *type, const source_location *where) {
    text name = {.owner = owner};
    text_print(&name, "arg%d", position);
    return (toy_op){TOY_ARGUMENT, type, .where = where, .name = text_string(&name)};
}

int toy_append(toy_function *function, toy_op op) {
    function->argument_count += op.kind == TOY_ARGUMENT;
    function->prints |= toy_has_effect(&op);
    return PUSH(function->owner, function->ops, op);
}

void toy_attempt(arena *holder, const toy_op *op, void (*body)(arena *work, void *data), void *data) {
    tz_error error;
    if (attempt(&holder->allocator, body, data, &error) == TZ_OK)
        return;
    if (error.line > 0 || error.status == TZ_OUT_OF_MEMORY)
        fail_with(&error);
    text calls = {.owner = holder};
    for (const toy_call_site *site = op->inlined_at; site; site = site->outer)
        text_print(&calls, "%s line %d", calls.length ? ", from" : ", in the call on", site->where->line);
    fail_at(op->where, error.status, "%s%s", error.message, text_string(&calls));
}
