#include "exercise.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { MEMORY_LIMIT = 16 << 20, RUN_MICROSECONDS = 50000, OPEN_SIZE = 4 };

tz_error reported;
static volatile int is_late;

void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "Finding: expected %s. The last error was: %s\n", what, reported.message);
    abort();
}

bool succeeds(tz_status status) {
    require(status != TZ_INTERNAL, "no internal error");
    require(status == TZ_OK || reported.message[0], "a message");
    return status == TZ_OK;
}

bool succeeds_within_limits(tz_status status) {
    require(status == TZ_OK || status == TZ_OUT_OF_MEMORY || status == TZ_LIMIT_EXCEEDED, "success");
    return status == TZ_OK;
}

void begin_limited_scope(const char *backend) {
    tz_context_options options = {sizeof options, backend, .threads = 1, .memory_limit = MEMORY_LIMIT};
    tz_context *context = NULL;
    require(tz_context_create(&options, &context, &reported) == TZ_OK, "a context");
    reported.message[0] = '\0';
    tz_scope_begin(context);
    tz_context_release(context);
}

/* Sanitizers see into the reference evaluator, but not into generated code. */
const char *backend_for(size_t size) {
    return size % 2 ? "reference" : "cpu";
}

/* Small numbers of both signs, so that some indices are in range and some are not. */
static tz_tensor *example_of(const tz_tensor *declared) {
    tz_dims shape = tz_tensor_is_ranked(declared) ? tz_tensor_shape(declared) : TZ_DIMS(2, 3);
    for (int axis = 0; axis < shape.count; axis++)
        if (shape.at[axis] == TZ_ANY_SIZE)
            shape.at[axis] = OPEN_SIZE;
    tz_tensor *values =
        shape.count ? tz_sub(tz_iota(TZ_I32, shape, 0), tz_integer(1)) : tz_full(TZ_I32, shape, 2);
    return tz_convert(values, tz_tensor_dtype(declared));
}

static tz_set *example_inputs(tz_function *function) {
    tz_set *declared = tz_function_inputs(function);
    tz_set *inputs = tz_set_new();
    for (int i = 0; i < tz_set_count(declared); i++)
        tz_put(inputs, tz_set_name(declared, i), example_of(tz_set_tensor(declared, i)));
    return inputs;
}

static void note_lateness(int signal_number) {
    (void)signal_number;
    is_late = 1;
}

/* A program may loop for ever. libFuzzer's own timer is the real one, so this takes the virtual one. */
static void run_briefly(tz_function *function, const tz_set *inputs) {
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = note_lateness, .sa_flags = SA_RESTART}, NULL);
    is_late = 0;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = RUN_MICROSECONDS}, NULL);
    tz_scope_begin(NULL);
    tz_scope_cancel_on(&is_late);
    succeeds(tz_function_call(function, inputs, tz_set_new(), &reported));
    tz_scope_end();
}

static void emit_one_form(tz_function *function, const tz_set *inputs, size_t choice) {
    static const tz_stage stages[] = {TZ_STAGE_STABLEHLO, TZ_STAGE_TXPR, TZ_STAGE_DOT, TZ_STAGE_PLAN};
    const char *text = NULL;
    const char *header = NULL;
    choice %= sizeof stages / sizeof *stages + 1;
    if (choice == sizeof stages / sizeof *stages)
        succeeds(tz_compile_ahead(function, inputs, "model", NULL, &text, &header, &reported));
    else if (succeeds(tz_function_emit(function, inputs, stages[choice], &text, &reported)) &&
             stages[choice] == TZ_STAGE_STABLEHLO)
        succeeds_within_limits(tz_function_status(tz_function_parse(text, strlen(text), NULL), &reported));
}

tz_function *exercise_program(const uint8_t *data, size_t size, const tz_load_options *options) {
    tz_function *function = tz_function_parse((const char *)data, size, options);
    if (succeeds(tz_function_status(function, &reported))) {
        tz_set *inputs = example_inputs(function);
        emit_one_form(function, inputs, size);
        run_briefly(function, inputs);
    }
    return function;
}

const char *file_with(const uint8_t *data, size_t size) {
    static char path[32];
    static int file;
    if (!path[0]) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/dev/fd/%d", file);
    }
    require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size, "a file for the input");
    return path;
}

void require_equal(tz_tensor *left, tz_tensor *right) {
    const void *left_data = NULL;
    const void *right_data = NULL;
    if (!succeeds_within_limits(tz_data(left, &left_data, &reported)) ||
        !succeeds_within_limits(tz_data(right, &right_data, &reported)))
        return;
    tz_dims left_shape = tz_tensor_shape(left);
    tz_dims right_shape = tz_tensor_shape(right);
    require(tz_tensor_dtype(left) == tz_tensor_dtype(right) && left_shape.count == right_shape.count &&
                memcmp(left_shape.at, right_shape.at, (size_t)left_shape.count * sizeof(int64_t)) == 0,
            "the same type");
    require(tz_tensor_bytes(left) == 0 || memcmp(left_data, right_data, tz_tensor_bytes(left)) == 0,
            "the same elements");
}

static char scratch[] = "/dev/shm/tenzr-fuzz-XXXXXX";

static void remove_scratch(void) {
    unlink(scratch);
}

/* In memory, because a save waits for the disk. */
const char *scratch_path(void) {
    static bool is_made;
    if (!is_made) {
        require(close(mkstemp(scratch)) == 0, "a file to save to");
        atexit(remove_scratch);
        is_made = true;
    }
    return scratch;
}
