#include "api/eval.h" /* these before cmocka */
#include "api/program.h"
#include "cpu/cpu.h"
#include "graph/function.h"
#include "guards.h"
#include "reference/reference.h"

#include "compare.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ENGINES = 6, MOST_PORTS = 64 };

static tz_context *reference;
static tz_context *engines[MOST_ENGINES + 1];

int engines_open(void **state) {
    (void)state;
    static const char *const isas[] = {"avx512", "avx2", "neon"};
    static backend guarded[COUNT_OF(isas)];
    for (int i = 0, count = 0; i < COUNT_OF(isas); i++) {
        if (!cpu_backend(isas[i]))
            continue;
        guarded[i] = guarded_backend(cpu_backend(isas[i]));
        for (int threads = 1; threads <= 3; threads += 2) {
            tz_context_options options = {sizeof options, .threads = threads, .no_fallback = true};
            engines[count] = context_new(&options, &guarded[i]);
            assert_non_null(engines[count++]);
        }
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
    if (port->bytes == 0 || memcmp(got, wanted, port->bytes) == 0)
        return true;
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

/* Filled with what is NaN or huge in every dtype. */
static void *blank_memory(size_t bytes) {
    void *memory = memory_aligned(&system_allocator, bytes ? bytes : 1);
    assert_non_null(memory);
    return memset(memory, 0xFF, bytes);
}

static bool run_matches(const tz_executable *executable, const tz_set *inputs, const tz_set *expected,
                        const comparison *how, guarded_end end, bool uses_donors) {
    int input_count = tz_executable_input_count(executable);
    int count = input_count + tz_executable_output_count(executable);
    assert_true(count < MOST_PORTS);
    void *memory[MOST_PORTS];
    void *pointers[MOST_PORTS];
    tz_error error;
    for (int i = 0; i < count; i++) {
        const tz_port *port = i < input_count ? tz_executable_input(executable, i)
                                              : tz_executable_output(executable, i - input_count);
        memory[i] = blank_memory(port->bytes);
        pointers[i] = memory[uses_donors && port->donor >= 0 ? port->donor : i];
        if (i < input_count)
            assert_ok(tz_read(tz_get(inputs, port->name), pointers[i], port->bytes, &error), &error);
    }
    memory[count] = blank_memory(tz_executable_scratch_bytes(executable));
    guards_move_to(end);
    assert_ok(tz_executable_run(executable, (const void *const *)pointers, pointers + input_count,
                                memory[count], &error),
              &error);
    bool is_right = true;
    for (int i = input_count; i < count; i++)
        is_right &= matches(tz_executable_output(executable, i - input_count), pointers[i], expected, how);
    for (int i = 0; i <= count; i++)
        memory_free(&system_allocator, memory[i]);
    return is_right;
}

static char current_case[256];

/* It replaces cmocka's handler, which can neither name the case nor jump out of a worker. */
static void report_fault(int number) {
    static const char fault[] = ": memory was touched out of bounds\n";
    (void)!write(STDERR_FILENO, current_case, strlen(current_case));
    (void)!write(STDERR_FILENO, fault, sizeof fault - 1);
    signal(number, SIG_DFL);
}

static void print_stage(tz_function *function, const tz_set *inputs, tz_stage stage) {
    const char *listing = "";
    tz_function_emit(function, inputs, stage, &listing, NULL);
    (void)!write(STDERR_FILENO, listing, strlen(listing));
}

static void assert_engine_gives(const tz_set *expected, tz_context *engine, tz_function *function,
                                const tz_set *inputs, const comparison *how) {
    snprintf(current_case, sizeof current_case, "%s, on %s with %d threads", how->label,
             tz_context_isa(engine), tz_context_threads(engine));
    tz_scope_begin(engine);
    tz_error error;
    tz_executable *executable = NULL;
    tz_status status = tz_compile(function, inputs, how->bound, &executable, &error);
    bool is_right = status == TZ_OK && run_matches(executable, inputs, expected, how, GUARD_END, true) &&
                    run_matches(executable, inputs, expected, how, GUARD_START, false);
    tz_executable_release(executable);
    if (!is_right) {
        print_stage(function, inputs, TZ_STAGE_OPTIMIZED);
        print_stage(function, inputs, TZ_STAGE_PLAN);
    }
    tz_scope_end();
    if (!is_right)
        fail_msg("%s: %s", current_case, status == TZ_OK ? "wrong result" : error.message);
}

typedef struct plain_call {
    tz_function *function;
    const tz_set *inputs;
    tz_set *outputs;
} plain_call;

/* Even the reference back end would get the program only after the passes. */
static void run_as_traced(arena *work, void *data) {
    const plain_call *call = data;
    const trace *traced = function_trace(work, call->function, call->inputs);
    txpr *body = traced->program;
    tz_tensor **operands = trace_operands(work, traced, call->inputs);
    buffer **inputs = evaluate(work, reference, "compare", operands, body->inputs.count);
    buffer **outputs = NEW(work, buffer *, body->outputs.count);
    program *compiled = NEW(work, program, 1);
    compiled->memory = arena_make(&work->allocator);
    reference_backend.compile(&reference_backend, work, &(compile_request){reference, .source = body},
                              compiled);
    for (int i = 0; i < body->outputs.count; i++)
        outputs[i] = program_output(work, reference, compiled, output_type(body, i));
    program_run(work, reference, compiled, inputs, body->inputs.count, outputs, body->outputs.count);
    arena_destroy(&compiled->memory);
    for (int i = 0; i < body->outputs.count; i++)
        tz_put(call->outputs, traced->output_names[i], node_with_data(output_type(body, i), outputs[i]));
}

void assert_engines_agree(tz_function *function, const tz_set *inputs, comparison how) {
    tz_error error;
    snprintf(current_case, sizeof current_case, "%s, on the reference", how.label);
    signal(SIGSEGV, report_fault);
    tz_set *expected = how.checks_passes ? tz_set_new() : tz_function_apply(function, inputs);
    assert_ok(how.checks_passes ? attempt(&system_allocator, run_as_traced,
                                          &(plain_call){function, inputs, expected}, &error)
                                : tz_set_eval(expected, &error),
              &error);
    for (int i = 0; engine_at(i); i++)
        assert_engine_gives(expected, engine_at(i), function, inputs, &how);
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
