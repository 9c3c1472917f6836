/* A host's threads, allocator, flag and floating-point mode, and the slow path. */
#include "expect.h"
#include "ledger.h"
#include "suite.h"

#include <errno.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NONE TZ_NO_DIMS
#define OPTIONS(...) (&(tz_context_options){.size = sizeof(tz_context_options), __VA_ARGS__})
#define HOST(...) (&(tz_host){.size = sizeof(tz_host), __VA_ARGS__})
#define FUNCTION(name) tz_function_new(#name, name, NULL, NULL)

enum { SIDE = 192 };

static tz_context *begin_context(const tz_context_options *options) {
    tz_context *context = NULL;
    EXPECT_OK(tz_context_create(options, &context, &reported));
    tz_scope_begin(context);
    tz_context_release(context);
    return context;
}

static void need_generated_code(void) {
    if (tz_context_slow_path(NULL))
        skip();
}

static void square_matrix(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "y", tz_matmul(tz_get(in, "x"), tz_get(in, "x")));
}

/* It has no threads, and does the parts last first. */
static void backward_for(int parts, tz_work *work, void *job, void *most_parts) {
    if (*(int *)most_parts < parts)
        *(int *)most_parts = parts;
    while (parts-- > 0)
        work(job, parts);
}

static float ones[SIDE * SIDE], product[SIDE * SIDE];

static tz_executable *compile_square(void) {
    tz_executable *executable = NULL;
    EXPECT_OK(tz_compile(FUNCTION(square_matrix), SET("x", tz_placeholder(TZ_F32, TZ_DIMS(SIDE, SIDE))), NULL,
                         &executable, &reported));
    for (int i = 0; i < SIDE * SIDE; i++)
        ones[i] = 1;
    return executable;
}

static tz_status run_square(const tz_executable *executable, const tz_host *host) {
    memset(product, 0, sizeof product);
    tz_status status =
        tz_executable_run_on(executable, (const void *[]){ones}, (void *[]){product}, NULL, host, &reported);
    for (int i = 0; status == TZ_OK && i < SIDE * SIDE; i++)
        assert_true(product[i] == SIDE);
    return status;
}

TEST(a_scopes_flag_counts_instead_of_that_of_a_runs_host) {
    ledger book = {0};
    int clear = 0, set = 1;
    tz_executable *executable = compile_square();
    tz_scope_cancel_on(&set);
    EXPECT_FAILURE(run_square(executable, HOST(.allocator = ledger_allocator(&book))), TZ_CANCELLED,
                   "cancel");
    tz_scope_cancel_on(&clear);
    EXPECT_OK(run_square(executable, HOST(.allocator = ledger_allocator(&book), .cancel = &set)));
    tz_scope_cancel_on(NULL);
    tz_executable_release(executable);
}

TEST(a_context_runs_on_its_hosts_threads_and_memory) {
    need_generated_code();
    int most_parts = 0;
    ledger book = {0};
    tz_context *context = begin_context(
        OPTIONS(.threads = 9, .host = HOST(backward_for, &most_parts, 3, ledger_allocator(&book))));
    assert_int_equal(tz_context_threads(context), 3);
    tz_set *out = CALL(FUNCTION(square_matrix), SET("x", tz_full(TZ_F32, TZ_DIMS(SIDE, SIDE), 1)));
    EXPECT(tz_min(tz_get(out, "y"), NONE, false), "f32[] 192");
    assert_int_equal(most_parts, 3);
    assert_true(book.bytes > 0);
    tz_scope_end();
    assert_int_equal(book.bytes, 0);
}

TEST(an_executable_runs_on_any_host) {
    need_generated_code();
    begin_context(OPTIONS(.threads = 4));
    tz_executable *executable = compile_square();
    tz_scope_end();
    for (int threads = 1; threads < 7; threads++) {
        int most_parts = 1;
        ledger book = {0};
        EXPECT_OK(run_square(executable, HOST(backward_for, &most_parts, threads, ledger_allocator(&book))));
        assert_int_equal(most_parts, threads < 4 ? threads : 4);
        assert_int_equal(book.requests, 1);
        assert_int_equal(book.bytes, 0);
    }
    ledger empty = {.first_to_fail = 1, .last_to_fail = 1};
    EXPECT_FAILURE(run_square(executable, HOST(.allocator = ledger_allocator(&empty))), TZ_OUT_OF_MEMORY,
                   "scratch");
    EXPECT_FAILURE(run_square(executable, HOST(.allocator = ledger_allocator(&empty), .cancel = &(int){1})),
                   TZ_CANCELLED, "cancelled");
    EXPECT_FAILURE(run_square(executable, NULL), TZ_INVALID_ARGUMENT, "the scratch is NULL");
    EXPECT_FAILURE(run_square(executable, &(tz_host){0}), TZ_INVALID_ARGUMENT, "size of its host");
    EXPECT_FAILURE(run_square(executable, HOST(.parallel_for = backward_for)), TZ_INVALID_ARGUMENT,
                   "0 threads");
    tz_executable_release(executable);
}

static void is_finite(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "more", tz_less(tz_max(tz_get(in, "x"), NONE, false), tz_scalar(2)));
}

static void bend(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "x", tz_tanh(tz_reverse(tz_add(tz_get(in, "x"), tz_scalar(1)), TZ_DIMS(0))));
}

static void never_end(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put_group(out, NULL, tz_while(FUNCTION(is_finite), FUNCTION(bend), in));
}

static void *cancel_soon(void *flag) {
    usleep(20000);
    __atomic_store_n((int *)flag, 1, __ATOMIC_RELAXED);
    return NULL;
}

static void expect_cancelled(int *flag, int64_t length) {
    pthread_t other;
    tz_set *state = SET("x", tz_add(tz_iota(TZ_F32, TZ_DIMS(length), 0), tz_scalar(1 - (double)length)));
    EXPECT_OK(tz_set_eval(state, &reported));
    assert_int_equal(pthread_create(&other, NULL, cancel_soon, flag), 0);
    tz_status status =
        tz_function_call(tz_function_donating(FUNCTION(never_end), "x"), state, state, &reported);
    pthread_join(other, NULL);
    EXPECT_FAILURE(status, TZ_CANCELLED, "cancelled");
    *flag = 0;
    EXPECT(tz_max(tz_get(state, "x"), NONE, false), "f32[] 0");
}

/* As one function of scalars, as kernels with carries that change places, and on the reference evaluator. */
TEST(an_endless_loop_is_cancelled_and_leaves_its_donated_input) {
    const char *const backends[] = {"cpu", "reference"};
    for (int i = 0; i < COUNT_OF(backends); i++) {
        int of_host = 0;
        int of_scope = 0;
        begin_context(OPTIONS(.backend = backends[i], .threads = 2, .host = HOST(.cancel = &of_host)));
        expect_cancelled(&of_host, 2);
        tz_scope_begin(NULL);
        tz_scope_cancel_on(&of_scope);
        expect_cancelled(&of_scope, 50000);
        tz_scope_end();
        of_scope = 1;
        EXPECT(tz_neg(literal("f32[] 1")), "f32[] -1");
        tz_scope_end();
    }
}

/* Tiny, so that its product is denormal; and enough of them for the threads to share. */
static tz_tensor *least_of_many_products(void) {
    enum { COUNT = 1 << 18 };
    tz_tensor *many = tz_broadcast(tz_constant(TZ_F32, NONE, &(float){0x1p-70f}), TZ_DIMS(COUNT));
    EXPECT_OK(tz_eval(&many, 1, &reported));
    many = tz_mul(many, many);
    EXPECT_OK(tz_eval(&many, 1, &reported));
    return tz_max(tz_bitcast(many, TZ_I32), NONE, false);
}

TEST(denormals_are_kept_unless_the_context_flushes_them) {
    need_generated_code();
    begin_context(OPTIONS(.threads = 2, .flush_denormals = true));
    EXPECT(least_of_many_products(), "i32[] 0");
    tz_scope_end();
    EXPECT(least_of_many_products(), "i32[] 512");
}

TEST(the_hosts_rounding_and_traps_neither_count_nor_change) {
    float thirds[2] = {0};
    tz_tensor *x = literal("f32[2] 3 0");
    fesetround(FE_TOWARDZERO);
    feenableexcept(FE_DIVBYZERO | FE_INVALID);
    int traps = fegetexcept();
    tz_tensor *folded = tz_sub(tz_full(TZ_F32, NONE, 1.0), tz_exp(tz_log(tz_zeros(TZ_F32, NONE))));
    tz_status status = tz_read(tz_div(folded, x), thirds, sizeof thirds, &reported);
    volatile float three = 3;
    volatile float rounded_down = 1 / three;
    bool is_kept = fegetround() == FE_TOWARDZERO && fegetexcept() == traps;
    fesetenv(FE_DFL_ENV);
    EXPECT_OK(status);
    assert_true(is_kept && rounded_down < 1 / three && thirds[0] == 1 / three && thirds[1] > 1e38f);
}

static void keep_line(const char *line, void *kept) {
    strncpy(kept, line, 255);
}

TEST(a_context_that_forbids_executable_memory_says_that_it_is_slow) {
    char line[256] = "";
    tz_context *context =
        begin_context(OPTIONS(.no_executable_memory = true, .log = keep_line, .log_user = line));
    EXPECT(tz_exp(literal("f32[] 0")), "f32[] 1");
    EXPECT_TEXT(tz_context_slow_path(context), "forbids");
    EXPECT_TEXT(line, "on the slow path, because the context forbids");
    assert_string_equal(tz_context_isa(context), "none");
    tz_scope_end();
    assert_null(tz_context_slow_path(begin_context(OPTIONS(.backend = "reference"))));
    tz_scope_end();
}

/* As a sandbox would, for this process alone. */
static bool deny_executable_memory(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(rules), rules}) == 0;
}

static bool is_slow_and_right(tz_context *context) {
    double value = 0;
    tz_scope_begin(context);
    tz_item(tz_sqrt(literal("f64[] 9")), &value, NULL);
    tz_scope_end();
    const char *reason = tz_context_slow_path(context);
    return value == 3 && reason && strstr(reason, "denies executable memory");
}

/* One context meets the sandbox when it loads code, and the other at its start. */
TEST(a_system_that_denies_executable_memory_leaves_the_slow_path) {
    enum { NO_SANDBOX = 77 };
    need_generated_code();
    tz_context *early = begin_context(OPTIONS(.threads = 1));
    tz_context *late = begin_context(OPTIONS(.threads = 1));
    assert_null(tz_context_slow_path(early));
    pid_t child = fork();
    if (child == 0)
        _exit(!deny_executable_memory() ? NO_SANDBOX : !is_slow_and_right(early) || !is_slow_and_right(late));
    int status = -1;
    waitpid(child, &status, 0);
    tz_scope_end();
    tz_scope_end();
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_SANDBOX)
        skip();
    assert_int_equal(status, 0);
}

static void sort_tangents(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "y", tz_sort(tz_tan(tz_get(in, "x")), 0, TZ_ASCENDING));
}

TEST(kir_shows_the_context_and_what_is_asked_of_it) {
    need_generated_code();
    const char *text = NULL;
    EXPECT_OK(tz_function_emit(FUNCTION(sort_tangents), SET("x", literal("f32[99]")), TZ_STAGE_KIR, &text,
                               &reported));
    const char *const parts[] = {
        "entry run", ": context = argument", "= allocate %", "= receive_input %", "= send_output %",
        "launch %",  ", @step_0, ",          "dispatch %",   ", @sort, ",         "call @tan_f32"};
    for (int i = 0; i < COUNT_OF(parts); i++)
        EXPECT_TEXT(text, parts[i]);
}
