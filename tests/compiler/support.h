/* Building, running and describing Txpr in tests. All of it needs an attempt. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "passes/rewrite.h"

#include <setjmp.h>

#include <cmocka.h>

/* A TEST whose body runs in an attempt, with the arena `work`. */
#define TEST_IN_ATTEMPT(name)                                                                                \
    static void name##_body(arena *work, void *nothing);                                                     \
    TEST(name) {                                                                                             \
        expect_attempt(name##_body, NULL, TZ_OK, "");                                                        \
    }                                                                                                        \
    static void name##_body(arena *work, UNUSED void *nothing)

/* The attempt must end with this status, and a message that contains `part`. */
void expect_attempt(void (*body)(arena *work, void *data), void *data, tz_status status, const char *part);

#define TYPE(dtype, ...) (&(tensor_type){dtype, TZ_DIMS(__VA_ARGS__)})
#define SCALAR(dtype) (&(tensor_type){dtype, {0}})
#define OPERANDS(...) (const int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__}))
/* For an op with no attributes. */
#define APPEND(target, op_kind, ...)                                                                         \
    txpr_append(target, &(operation){.kind = (op_kind)}, OPERANDS(__VA_ARGS__))

int append_splat(txpr *target, const tensor_type *type, scalar value);
int append_number(txpr *target, const tensor_type *type, double value);
int append_less(txpr *target, int a, int b);

/* One sweep with this rule alone. */
txpr *rewritten_by(arena *work, rewrite_rule *rule, const txpr *source);
/* A program of one op, whose operands are its inputs and whose results are its outputs. */
txpr *program_of_op(arena *work, const operation *op, const tensor_type *const *types, int count);

/* Runs the program on the reference evaluator, and returns its outputs. */
void **run_reference(arena *work, txpr *source, const void *const *inputs);

const char *printed(arena *work, const txpr *source);
/* The names of its ops, in order, with a space between. */
const char *op_names(arena *work, const txpr *source);

#endif
