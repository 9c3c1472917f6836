/* Compiles a function ahead of time, builds that with a C compiler, and loads it. */
#ifndef TESTS_AOT_BUILT_H
#define TESTS_AOT_BUILT_H

#include "cpu/compare.h"

typedef struct building {
    const char *isa;
    const char *compiler; /* with its flags */
    const char *baked;
} building;

/* Runs the code for the innermost scope's context on a host of several parts, and expects exactly the
 * elements of `expected`. NaN matches NaN. */
void assert_built_gives(const tz_set *expected, tz_function *function, const tz_set *inputs, building how);

#endif
