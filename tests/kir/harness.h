/* Compiling and running Kir in tests. */
#ifndef TESTS_KIR_HARNESS_H
#define TESTS_KIR_HARNESS_H

#include "kir/kir.h"

#include <setjmp.h>
#include <stddef.h>

#include <cmocka.h>

enum { MOST_LANES = 16 };

/* What a test is given. It runs in an attempt, and a failure of that fails the test. */
typedef struct fixture {
    arena *work;
    const kir_target *target;
    uint64_t random_state;
} fixture;

typedef struct target_test {
    const char *name;
    void (*body)(fixture *test);
    bool only_reads; /* it runs no code, so any host will do */
} target_test;

#define TARGET_TEST(body)                                                                                    \
    { #body, body, false }
#define READING_TEST(body)                                                                                   \
    { #body, body, true }

/* Runs each test once for each target, skipping those that do not run here. Returns how many failed. */
int run_on_targets(const target_test *tests, int count);
/* The same, for the targets whose names start with `prefix`. */
int run_on_family(const char *prefix, const target_test *tests, int count);

uint64_t random_bits(fixture *test);
int random_below(fixture *test, int limit);
/* Often one of the values at which arithmetic on this dtype goes wrong. */
scalar random_scalar(fixture *test, tz_dtype dtype);
void *random_array(fixture *test, tz_dtype dtype, int count);
/* Equal in every bit, or both NaN. */
bool same_scalar(tz_dtype dtype, scalar a, scalar b);

/* The most lanes that a function can have if its widest type holds this dtype. */
int most_lanes(const fixture *test, tz_dtype dtype);
/* Contiguous lanes of a buffer. */
kir_access at(kir_function *function, int buffer, tz_dtype dtype, kir_value index, int64_t offset);
/* A load of f32 from a buffer that nothing writes. */
kir_value read_only(kir_function *function, int buffer, kir_value index, int64_t offset, int64_t stride);

/* These finish the function. */
kernel_code *compile(fixture *test, kir_function *function);
void run(fixture *test, kir_function *function, void *const *buffers, lane_code *const *routines);
const char *listing(fixture *test, kir_function *function);
/* What objdump makes of the code, an instruction on each line. */
const char *disassemble(fixture *test, const char *code, size_t bytes);
const char *disassemble_function(fixture *test, kir_function *function);
int occurrences(const char *haystack, const char *needle);

#endif
