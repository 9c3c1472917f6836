/* Runs a function as generated code on every ISA here, and compares it with the reference evaluator. */
#ifndef TESTS_CPU_COMPARE_H
#define TESTS_CPU_COMPARE_H

#include "base/error.h" /* before cmocka, which makes `fail` a macro */
#include "base/scalar.h"
#include "base/shape.h"
#include "numbers.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* cmocka's setup and teardown for a group. Between them a scope is open on the reference back end. */
int engines_open(void **state);
int engines_close(void **state);
/* Contexts that run generated code under guards and allow no fallback: for each ISA, one with one thread and
 * one with several. NULL past the last. */
tz_context *engine_at(int index);

void assert_ok(tz_status status, const tz_error *error);

typedef struct comparison {
    const char *label;
    const char *bound; /* inputs to bind, or NULL */
    double relative;   /* tolerance, against each expected element */
    double absolute;
    bool checks_zero_sign;
    bool checks_passes; /* the reference gets the program as it was traced */
} comparison;

/* Each engine runs with the guards at either end, once with the outputs in the memory of their donors. */
void assert_engines_agree(tz_function *function, const tz_set *inputs, comparison how);

/* As the first engine emits it. It lasts until the next call. */
const char *listing_of(tz_function *function, const tz_set *inputs, tz_stage stage);
int occurrences(const char *listing, const char *wanted);

#endif
