/* The Toy dialect: functions of straight-line ops in SSA form. A value is the position of the op that gives
 * it.
 */
#ifndef TOY_DIALECT_H
#define TOY_DIALECT_H

#include "toy/syntax.h"

typedef enum toy_op_kind {
    TOY_ARGUMENT, /* a function begins with one for each of its own */
    TOY_CONSTANT,
    TOY_STRUCT_CONSTANT,
    TOY_STRUCT,
    TOY_STRUCT_ACCESS,
    TOY_ADD,
    TOY_SUB,
    TOY_MUL,
    TOY_DIV,
    TOY_TRANSPOSE,
    TOY_RESHAPE,
    TOY_CAST,
    TOY_APPLY, /* an op of the library, by name */
    TOY_GENERIC_CALL,
    TOY_GRAD, /* of the callee's result, by its first argument */
    TOY_PRINT,
    TOY_RETURN, /* a function ends with one */
    TOY_OP_COUNT,
} toy_op_kind;

/* How an op is written after its name. */
typedef enum toy_notation {
    AS_LITERAL,    /* dense<1.0> : type */
    AS_LIST,       /* %0, %1 : type */
    AS_ACCESS,     /* %0[1] : type -> type */
    AS_VIEW,       /* (%0 : type) to type */
    AS_CONVERSION, /* %0 : type to type */
    AS_CALL,       /* @name(%0, %1) : (type, type) -> type */
} toy_notation;

typedef struct toy_op_info {
    const char *name;
    toy_notation notation;
    int operand_count; /* or VARIADIC */
    bool takes_structs;
} toy_op_info;

extern const toy_op_info toy_op_table[TOY_OP_COUNT];

/* A call that an op was inlined from. */
typedef struct toy_call_site {
    const source_location *where;
    const struct toy_call_site *outer;
} toy_call_site;

typedef struct toy_function toy_function;

typedef struct toy_op {
    toy_op_kind kind;
    const toy_type *type; /* NULL if it gives no value */
    int_array operands;
    const source_location *where;
    const toy_call_site *inlined_at;
    const toy_literal *literal;
    const toy_function *callee;
    const char *name; /* of an argument, or of the op to apply */
    int member;
} toy_op;

struct toy_function {
    const char *name;
    const char *title; /* what messages call it */
    bool is_wrapper;   /* of one op, for all its uses: so its place is that of each call */
    const source_location *where;
    arena *owner;
    ARRAY(toy_op) ops;
    int argument_count;
    const toy_type *result; /* or NULL */
    bool prints;
    int64_t weight; /* about the number of its ops, once its calls are inlined */
    int call_depth;
};

static inline const toy_type *toy_operand_type(const toy_function *function, const toy_op *op, int index) {
    return function->ops.at[op->operands.at[index]].type;
}

/* The kind that has this name, or ABSENT. */
int toy_op_named(const char *name, size_t length);
bool toy_has_effect(const toy_op *op);
/* One that the source does not name: "arg0" and so on. */
toy_op toy_argument(arena *owner, int position, const toy_type *type, const source_location *where);
/* Returns the op's value. Nothing is checked. */
int toy_append(toy_function *function, toy_op op);

/* Runs `body` in an attempt. A failure is passed on with the op's place, and the calls that led there. */
void toy_attempt(arena *holder, const toy_op *op, void (*body)(arena *work, void *data), void *data);

/* The one rule for each op, which both verifies and infers: verify.c. It gives all that the operands and the
 * op's own type say of its value, and fails if they disagree. It needs a scope. */
const toy_type *toy_check(const toy_function *function, const toy_op *op);
/* Appends an op that toy_check accepts, unless the function would then be over a limit. */
int toy_append_checked(toy_function *function, toy_op op);

#endif
