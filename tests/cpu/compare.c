#include "compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_ENGINES = 6, MOST_PORTS = 64 };

static tz_context *reference;
static tz_context *engines[MOST_ENGINES + 1];

int engines_open(void **state) {
    (void)state;
    static const char *const isas[] = {"avx512", "avx2", "neon"};
    int count = 0;
    for (int i = 0; i < MOST_ENGINES; i++) {
        tz_context_options options = {sizeof options, .isa = isas[i / 2], .threads = i % 2 ? 3 : 1,
                                      .no_fallback = true};
        count += tz_context_create(&options, &engines[count], NULL) == TZ_OK;
    }
    tz_status status = tz_context_create(
        &(tz_context_options){sizeof(tz_context_options), .backend = "reference"}, &reference, NULL);
    tz_scope_begin(reference);
    return status;
}

int engines_close(void **state) {
    (void)state;
    tz_scope_end();
    tz_context_release(reference);
    for (int i = 0; engines[i]; i++)
        tz_context_release(engines[i]);
    return 0;
}

tz_context *engine_at(int index) {
    if (!engines[0])
        skip();
    return engines[index];
}

void assert_ok(tz_status status, const tz_error *error) {
    if (status != TZ_OK)
        fail_msg("%s", error->message);
}

uint64_t random_next(uint64_t *seed) {
    uint64_t mixed = *seed += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ mixed >> 31;
}

int64_t random_between(uint64_t *seed, int64_t lowest, int64_t highest) {
    return lowest + (int64_t)(random_next(seed) % (uint64_t)(highest - lowest + 1));
}

tz_tensor *small_numbers(uint64_t *seed, tz_dtype dtype, tz_dims shape, int bound) {
    int64_t count = dims_product(&shape);
    void *data = calloc((size_t)count + 1, tz_dtype_size(dtype));
    int lowest = dtype_is(dtype, BOOLS | UNSIGNED) ? 0 : -bound;
    for (int64_t i = 0; i < count; i++)
        scalar_store(dtype, data, i,
                     scalar_of(dtype, (double)random_between(seed, lowest, dtype == TZ_BOOL ? 1 : bound)));
    tz_tensor *numbers = tz_constant(dtype, shape, data);
    free(data);
    return numbers;
}

typedef struct fenced {
    char *pages;
    size_t length;
    void *data;
} fenced;

/* Filled with what is NaN or huge in every dtype, and pushed against one of its fences. */
static fenced fenced_new(size_t bytes, bool is_at_end) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t inside = (size_t)round_up((int64_t)bytes, (int64_t)page);
    char *pages = mmap(NULL, inside + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (inside > 0) /* QEMU refuses an empty range */
        assert_int_equal(mprotect(pages + page, inside, PROT_READ | PROT_WRITE), 0);
    memset(pages + page, 0xFF, inside);
    return (fenced){pages, inside + 2 * page, pages + page + (is_at_end ? inside - bytes : 0)};
}

static bool is_close(tz_dtype dtype, scalar got, scalar expected, const comparison *how) {
    if (dtype_is(dtype, COMPLEXES)) {
        comparison parts = *how;
        parts.absolute += isfinite(hypot(expected.real, expected.imaginary))
                              ? how->relative * hypot(expected.real, expected.imaginary)
                              : 0;
        return is_close(TZ_F64, got, expected, &parts) &&
               is_close(TZ_F64, (scalar){.real = got.imaginary}, (scalar){.real = expected.imaginary},
                        &parts);
    }
    if (!dtype_is(dtype, REALS))
        return got.bits == expected.bits;
    if (got.real == expected.real)
        return !how->checks_zero_sign || got.bits == expected.bits;
    if (!isfinite(got.real) || !isfinite(expected.real))
        return isnan(got.real) && isnan(expected.real);
    return fabs(got.real - expected.real) <= how->absolute + how->relative * fabs(expected.real);
}

static bool matches(const tz_port *port, const void *got, const tz_set *expected, const comparison *how) {
    const void *wanted = NULL;
    tz_error error;
    assert_ok(tz_data(tz_get(expected, port->name), &wanted, &error), &error);
    for (int64_t i = 0; i < dims_product(&port->shape); i++) {
        scalar pair[] = {scalar_load(port->dtype, got, i), scalar_load(port->dtype, wanted, i)};
        if (!is_close(port->dtype, pair[0], pair[1], how)) {
            print_error("element %lld of \"%s\", %s%s, is %.17g and not %.17g\n", (long long)i, port->name,
                        tz_dtype_name(port->dtype), DIMS_TEXT(port->shape),
                        scalar_convert(pair[0], port->dtype, TZ_F64).real,
                        scalar_convert(pair[1], port->dtype, TZ_F64).real);
            return false;
        }
    }
    return true;
}

static bool run_matches(const tz_executable *executable, const tz_set *inputs, const tz_set *expected,
                        const comparison *how, bool is_at_end) {
    int input_count = tz_executable_input_count(executable);
    int count = input_count + tz_executable_output_count(executable);
    assert_true(count < MOST_PORTS);
    fenced memory[MOST_PORTS];
    void *pointers[MOST_PORTS];
    tz_error error;
    for (int i = 0; i < count; i++) {
        const tz_port *port = i < input_count ? tz_executable_input(executable, i)
                                              : tz_executable_output(executable, i - input_count);
        memory[i] = fenced_new(port->bytes, is_at_end);
        pointers[i] = memory[is_at_end && port->donor >= 0 ? port->donor : i].data;
        if (i < input_count)
            assert_ok(tz_read(tz_get(inputs, port->name), pointers[i], port->bytes, &error), &error);
    }
    memory[count] = fenced_new(tz_executable_scratch_bytes(executable), is_at_end);
    assert_ok(tz_executable_run(executable, (const void *const *)pointers, pointers + input_count,
                                memory[count].data, &error),
              &error);
    bool is_right = true;
    for (int i = input_count; i < count; i++)
        is_right &= matches(tz_executable_output(executable, i - input_count), pointers[i], expected, how);
    for (int i = 0; i <= count; i++)
        munmap(memory[i].pages, memory[i].length);
    return is_right;
}

static void print_stage(tz_function *function, const tz_set *inputs, tz_stage stage) {
    const char *listing = "";
    tz_function_emit(function, inputs, stage, &listing, NULL);
    (void)!write(STDERR_FILENO, listing, strlen(listing));
}

void assert_engines_agree(tz_function *function, const tz_set *inputs, comparison how) {
    tz_error error;
    const tz_set *expected = tz_function_apply(function, inputs);
    assert_ok(tz_set_eval(expected, &error), &error);
    for (int i = 0; engine_at(i); i++) {
        tz_scope_begin(engine_at(i));
        tz_executable *executable = NULL;
        tz_status status = tz_compile(function, inputs, how.bound, &executable, &error);
        bool is_right = status == TZ_OK && run_matches(executable, inputs, expected, &how, true) &&
                        run_matches(executable, inputs, expected, &how, false);
        tz_executable_release(executable);
        if (!is_right) {
            print_stage(function, inputs, TZ_STAGE_OPTIMIZED);
            print_stage(function, inputs, TZ_STAGE_PLAN);
        }
        tz_scope_end();
        if (!is_right)
            fail_msg("%s, on %s with %d threads: %s", how.label, tz_context_isa(engine_at(i)),
                     tz_context_threads(engine_at(i)), status == TZ_OK ? "wrong result" : error.message);
    }
}

const char *listing_of(tz_function *function, const tz_set *inputs, tz_stage stage) {
    static char listing[1 << 16];
    const char *emitted = "";
    tz_error error;
    tz_scope_begin(engine_at(0));
    assert_ok(tz_function_emit(function, inputs, stage, &emitted, &error), &error);
    assert_true(strlen(emitted) < sizeof listing);
    memcpy(listing, emitted, strlen(emitted) + 1);
    tz_scope_end();
    return listing;
}

int occurrences(const char *listing, const char *wanted) {
    int count = 0;
    for (const char *found = strstr(listing, wanted); found; found = strstr(found + 1, wanted))
        count++;
    return count;
}
