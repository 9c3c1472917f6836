#include "harness.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct test_case {
    const target_test *test;
    const kir_target *target;
    char name[96];
} test_case;

static void run_body(arena *work, void *data) {
    const test_case *current = data;
    current->test->body(&(fixture){.work = work, .target = current->target, .random_state = 1});
}

static void run_case(void **state) {
    test_case *current = *state;
    if (!current->test->only_reads && !current->target->runs_here())
        skip();
    tz_error error;
    if (attempt(&system_allocator, run_body, current, &error) != TZ_OK)
        fail_msg("%s", error.message);
}

int run_on_targets(const target_test *tests, int count) {
    return run_on_family("", tests, count);
}

int run_on_family(const char *prefix, const target_test *tests, int count) {
    enum { MOST_CASES = 128 };
    test_case cases[MOST_CASES];
    struct CMUnitTest units[MOST_CASES];
    size_t total = 0;
    for (int target = 0; kir_target_at(target); target++) {
        if (strncmp(kir_target_at(target)->name, prefix, strlen(prefix)) != 0)
            continue;
        for (int i = 0; i < count; i++, total++) {
            if (total == MOST_CASES)
                return 1;
            test_case *current = &cases[total];
            *current = (test_case){.test = &tests[i], .target = kir_target_at(target)};
            snprintf(current->name, sizeof current->name, "%s (%s)", tests[i].name, current->target->name);
            units[total] =
                (struct CMUnitTest){.name = current->name, .test_func = run_case, .initial_state = current};
        }
    }
    return _cmocka_run_group_tests("kir", units, total, NULL, NULL);
}

uint64_t random_bits(fixture *test) {
    uint64_t bits = test->random_state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return bits ^ bits >> 32;
}

int random_below(fixture *test, int limit) {
    return (int)(random_bits(test) % (uint64_t)limit);
}

static double random_real(fixture *test) {
    static const double special[] = {0,        0,   1,     0.5,    1.5,   2.5,      2,
                                     INFINITY, NAN, 1e-40, 1e-310, 65520, 0x1.01p0, 3.4e38};
    double magnitude = random_below(test, 2) ? special[random_below(test, COUNT_OF(special))]
                                             : ldexp((double)random_bits(test), random_below(test, 90) - 90);
    return random_below(test, 2) ? magnitude : -magnitude;
}

static uint64_t random_integer(fixture *test) {
    uint64_t power = UINT64_C(1) << random_below(test, 64);
    switch (random_below(test, 5)) {
    case 0:
        return (uint64_t)random_below(test, 5) - 2;
    case 1:
        return (uint64_t)random_below(test, 70);
    case 2:
        return power - (uint64_t)random_below(test, 2);
    case 3:
        /* Just past a tie between two floats. */
        return power + (power >> 24) + 1;
    default:
        return random_bits(test);
    }
}

scalar random_scalar(fixture *test, tz_dtype dtype) {
    if (dtype == TZ_BOOL)
        return (scalar){.integer = random_below(test, 2)};
    return scalar_round(dtype, dtype_is(dtype, REALS) ? (scalar){.real = random_real(test)}
                                                      : (scalar){.bits = random_integer(test)});
}

void *random_array(fixture *test, tz_dtype dtype, int count) {
    void *data = arena_allocate(test->work, (size_t)count, tz_dtype_size(dtype));
    for (int i = 0; i < count; i++)
        scalar_store(dtype, data, i, random_scalar(test, dtype));
    return data;
}

bool same_scalar(tz_dtype dtype, scalar a, scalar b) {
    return a.bits == b.bits || (dtype_is(dtype, REALS) && isnan(a.real) && isnan(b.real));
}

int most_lanes(const fixture *test, tz_dtype dtype) {
    return test->target->vector_bytes / (tz_dtype_size(dtype) == 8 ? 8 : 4);
}

kir_access at(kir_function *function, int buffer, tz_dtype dtype, kir_value index, int64_t offset) {
    return (kir_access){
        .dtype = dtype, .base = kir_buffer(function, buffer), .index = index, .offset = offset, .stride = 1};
}

static kernel_code *compile_in(arena *owner, const kir_target *target, kir_function *function) {
    kir_finish(function);
    text code = {.owner = owner};
    size_t start = target->emit(owner, function, &code);
    const char *entry = kir_map_code(owner, &code) + start;
    kernel_code *kernel = NULL;
    memcpy((void *)&kernel, (const void *)&entry, sizeof kernel);
    return kernel;
}

kernel_code *compile(fixture *test, kir_function *function) {
    return compile_in(test->work, test->target, function);
}

void run(fixture *test, kir_function *function, void *const *buffers, lane_code *const *routines) {
    arena *pages = arena_child(test->work);
    compile_in(pages, test->target, function)(&(execution){.lane_routines = routines}, buffers, 0, NULL);
    arena_release_early(test->work, pages);
}

const char *listing(fixture *test, kir_function *function) {
    text out = {.owner = test->work};
    kir_finish(function);
    kir_print(&out, function);
    return text_string(&out);
}

/* From "  1f:\tadd    rax,rcx  # comment" to "add rax,rcx". Arm's comments start with two slashes. */
static void append_instruction(text *out, const char *line, const char *comment) {
    const char *next = strstr(line, ":\t");
    if (!next)
        return;
    const char *end = strstr(next, comment) ? strstr(next, comment) : next + strcspn(next, "\n");
    for (next += 2; next < end; next++)
        if (!isblank(*next) || (next + 1 < end && !isblank(next[1])))
            text_append(out, isblank(*next) ? " " : next, 1);
    text_append(out, "\n", 1);
}

const char *disassemble(fixture *test, const char *code, size_t bytes) {
    char path[] = "/tmp/kir_test_XXXXXX", line[256];
    int file = mkstemp(path);
    assert_true(file >= 0);
    assert_int_equal(write(file, code, bytes), bytes);
    close(file);
    bool is_arm = strcmp(test->target->name, "neon") == 0;
    snprintf(line, sizeof line,
             "$(command -v %s-linux-gnu-objdump || echo objdump) -D -b binary -m %s --no-show-raw-insn %s",
             is_arm ? "aarch64" : "x86_64", is_arm ? "aarch64" : "i386:x86-64 -M intel", path);
    FILE *output = popen(line, "r");
    text out = {.owner = test->work};
    while (output && fgets(line, sizeof line, output))
        append_instruction(&out, line, is_arm ? "//" : "#");
    int status = output ? pclose(output) : -1;
    unlink(path);
    if (status != 0)
        fail_with(&(tz_error){TZ_NOT_FOUND, .message = "this test needs an objdump that knows its target"});
    return text_string(&out);
}

const char *disassemble_function(fixture *test, kir_function *function) {
    kir_finish(function);
    text code = {.owner = test->work};
    size_t start = test->target->emit(test->work, function, &code);
    return disassemble(test, code.chars + start, code.length - start);
}

int occurrences(const char *haystack, const char *needle) {
    int count = 0;
    for (const char *next = strstr(haystack, needle); next; next = strstr(next + 1, needle))
        count++;
    return count;
}

kir_value read_only(kir_function *function, int buffer, kir_value index, int64_t offset, int64_t stride) {
    kir_access access = at(function, buffer, TZ_F32, index, offset);
    access.stride = stride;
    access.read_only = true;
    return kir_load(function, access);
}
