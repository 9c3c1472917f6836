/* The guards themselves: one byte beyond either end of any kind of buffer is a fault. */
#include "guards.h"

#include "compare.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 37, FAULTED = 42 };
/* The operands of the op that strays, and then its result. */
enum { INPUT, BOUND_INPUT, CONSTANT, PREPARED, SCRATCH, RESULT, BUFFERS };

static int strayed_buffer;
static int strayed_byte;

static tz_status stray(const tz_array *inputs, int count, const tz_array *result, tz_error *error,
                       void *user) {
    (void)error;
    (void)user;
    memset(result->data, 0, LENGTH);
    const volatile char *data = strayed_buffer < count ? inputs[strayed_buffer].data : result->data;
    (void)data[strayed_byte];
    return TZ_OK;
}

TZ_REGISTER_OP(stray, .kernel = stray)

static void use_each_kind(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    static const char bytes[LENGTH] = {1, 2, 3};
    tz_tensor *x = tz_get(in, "x");
    tz_tensor *bound = tz_get(in, "bound");
    tz_tensor *operands[] = {
        [INPUT] = x,
        [BOUND_INPUT] = bound,
        [CONSTANT] = as_literal(tz_constant(TZ_I8, TZ_DIMS(LENGTH), bytes)),
        [PREPARED] = tz_neg(bound),
        [SCRATCH] = tz_neg(x),
    };
    tz_put(out, "y", tz_op_apply("stray", operands, COUNT_OF(operands)));
}

static void exit_as_faulted(int number) {
    (void)number;
    _exit(FAULTED);
}

static bool faults(const tz_executable *executable, guarded_end end, int byte) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        static _Alignas(TZ_SCRATCH_ALIGNMENT) char scratch[4096];
        static char x[LENGTH];
        static char y[LENGTH];
        signal(SIGSEGV, exit_as_faulted);
        strayed_byte = byte;
        guards_move_to(end);
        _exit(tz_executable_scratch_bytes(executable) > sizeof scratch ||
              tz_executable_run(executable, (const void *[]){x}, (void *[]){y}, scratch, NULL) != TZ_OK);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_in_set(WEXITSTATUS(status), ((LargestIntegralType[]){0, FAULTED}), 2);
    return WEXITSTATUS(status) == FAULTED;
}

static void guards_are_flush_with_every_buffer(void **state) {
    (void)state;
    tz_scope_begin(engine_at(0));
    tz_set *inputs = tz_set_new();
    uint64_t seed = 1;
    tz_put(inputs, "x", tz_placeholder(TZ_I8, TZ_DIMS(LENGTH)));
    tz_put(inputs, "bound", small_numbers(&seed, TZ_I8, TZ_DIMS(LENGTH), 9));
    tz_executable *executable = NULL;
    tz_error error;
    assert_ok(
        tz_compile(tz_function_new("kinds", use_each_kind, NULL, NULL), inputs, "bound", &executable, &error),
        &error);
    for (strayed_buffer = 0; strayed_buffer < BUFFERS; strayed_buffer++) {
        assert_true(faults(executable, GUARD_START, -1));
        assert_false(faults(executable, GUARD_START, 0));
        assert_false(faults(executable, GUARD_END, LENGTH - 1));
        assert_true(faults(executable, GUARD_END, LENGTH));
    }
    tz_executable_release(executable);
    tz_scope_end();
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(guards_are_flush_with_every_buffer)};
    return cmocka_run_group_tests(tests, engines_open, engines_close);
}
