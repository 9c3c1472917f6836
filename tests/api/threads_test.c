/* What the headers promise to threads. Only the main thread may assert, so the others count their mistakes.
 */
#include "expect.h"
#include "ledger.h"
#include "process.h"
#include "suite.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, ROUNDS = 200 };

/* Returns whether all went well. It runs in a scope of its own. */
typedef bool round_body(void *shared, int thread, int round);

typedef struct worker {
    round_body *body;
    void *shared;
    pthread_barrier_t *start;
    pthread_t handle;
    int index;
    int mistakes;
} worker;

static void *work(void *data) {
    worker *self = data;
    pthread_barrier_wait(self->start);
    for (int round = 0; round < ROUNDS; round++) {
        tz_scope_begin(NULL);
        self->mistakes += !self->body(self->shared, self->index, round);
        tz_scope_end();
    }
    return NULL;
}

static void run_together(round_body *body, void *shared) {
    pthread_barrier_t start;
    worker workers[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){body, shared, &start, .index = i};
        assert_int_equal(pthread_create(&workers[i].handle, NULL, work, &workers[i]), 0);
    }
    int mistakes = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].handle, NULL);
        mistakes += workers[i].mistakes;
    }
    pthread_barrier_destroy(&start);
    assert_int_equal(mistakes, 0);
}

static bool is(tz_tensor *x, double expected) {
    double value = 0;
    return tz_item(x, &value, NULL) == TZ_OK && value == expected;
}

static void *look_for_scope(void *out_status) {
    *(tz_status *)out_status = tz_tensor_status(tz_scalar(1), NULL);
    return NULL;
}

TEST(a_scope_belongs_to_its_thread) {
    pthread_t other;
    tz_status status = TZ_OK;
    assert_int_equal(pthread_create(&other, NULL, look_for_scope, &status), 0);
    pthread_join(other, NULL);
    assert_int_equal(status, TZ_INVALID_STATE);
}

static bool use_and_release(void *shared, int thread, int round) {
    tz_tensor *x = ((tz_tensor **)shared)[round];
    tz_tensor *negated = tz_neg(x);
    tz_tensor *input = tz_tensor_input(x, 0);
    bool is_right = (tz_tensor_kind(input) == TZ_OP_ERROR || is(input, round)) &&
                    is(thread % 2 ? x : tz_neg(negated), 2 * round);
    tz_release(x);
    return is_right;
}

TEST(threads_evaluate_and_release_the_same_tensors) {
    ledger book = {0};
    tz_tensor *shared[ROUNDS];
    ledger_begin(&book);
    for (int round = 0; round < ROUNDS; round++) {
        tz_tensor *x = tz_constant(TZ_I32, TZ_NO_DIMS, &round);
        shared[round] = tz_add(x, x);
        for (int thread = 0; thread < THREADS; thread++)
            tz_retain(shared[round]);
    }
    tz_scope_end();
    run_together(use_and_release, shared);
    assert_int_equal(book.bytes, 0);
}

static void scaled_sum(const tz_set *in, tz_set *out, void *factor) {
    tz_put(out, "sum", tz_sum(tz_mul(tz_get(in, "x"), factor), TZ_NO_DIMS, false));
}

static bool call(void *function, int thread, int round) {
    int length = 1 + round % 10;
    tz_set *set = SET("x", tz_full(TZ_F32, TZ_DIMS(length), thread));
    return tz_function_call(function, set, set, NULL) == TZ_OK &&
           is(tz_get(set, "sum"), 4 * thread * length) &&
           is(tz_max(tz_get(set, "grad.x"), TZ_NO_DIMS, false), 4);
}

TEST(threads_trace_compile_and_call_one_function) {
    run_together(call,
                 tz_value_and_grad(
                     tz_function_new("scaled_sum", scaled_sum, tz_square(literal("f32[] 2")), NULL), "x"));
}

static bool write_or_read(void *pair, int thread, int round) {
    if (thread == 0)
        return tz_variable_write(pair, (int32_t[]){round, -round}, 2 * sizeof(int32_t), NULL) == TZ_OK;
    return is(tz_sum(pair, TZ_NO_DIMS, false), 0);
}

TEST(an_op_sees_one_whole_value_of_a_variable) {
    run_together(write_or_read, tz_variable("pair", TZ_I32, TZ_DIMS(2), NULL));
}

enum { LENGTH = 1024 };

static bool run(void *executable, int thread, int round) {
    float x[LENGTH];
    float sum = 0;
    void *scratch = NULL;
    for (int i = 0; i < LENGTH; i++)
        x[i] = (float)(thread + round);
    bool ran = posix_memalign(&scratch, TZ_SCRATCH_ALIGNMENT, tz_executable_scratch_bytes(executable)) == 0 &&
               tz_executable_run(executable, (const void *[]){x}, (void *[]){&sum}, scratch, NULL) == TZ_OK;
    free(scratch);
    return ran && sum == 2 * LENGTH * x[0];
}

TEST(threads_run_one_executable) {
    tz_function *function = tz_function_new("scaled_sum", scaled_sum, tz_scalar(2), NULL);
    tz_executable *executable = NULL;
    EXPECT_OK(tz_compile(function, SET("x", tz_placeholder(TZ_F32, TZ_DIMS(LENGTH))), NULL, &executable,
                         &reported));
    run_together(run, executable);
    tz_executable_release(executable);
}

static bool race_to_register(void *wins, UNUSED int thread, int round) {
    char name[32];
    snprintf(name, sizeof name, "negate %d", round);
    tz_status status = tz_op_register(
        &(tz_op_definition){sizeof(tz_op_definition), name, .stablehlo_name = "stablehlo.negate"}, NULL);
    *(atomic_int *)wins += status == TZ_OK;
    return (status == TZ_OK || status == TZ_ALREADY_EXISTS) && tz_op_at(tz_op_count() - 1) &&
           is(tz_op_apply(name, LIST(tz_integer(1))), -1);
}

TEST(one_thread_wins_each_name_in_the_registry) {
    atomic_int wins = 0;
    int before = tz_op_count();
    run_together(race_to_register, &wins);
    assert_int_equal(wins, ROUNDS);
    assert_int_equal(tz_op_count(), before + ROUNDS);
}

static bool multiply(void *context, int thread, int round) {
    return round % 20 > 0 || multiplies(context, tz_context_slow_path(context) ? 4 : 128 + thread % 2);
}

TEST(threads_share_one_contexts_workers) {
    tz_context *context = CONTEXT(.threads = 3);
    run_together(multiply, context);
    tz_context_release(context);
}

static tz_context *crowded;

static bool crowd(void *context, int thread, int round) {
    int64_t length = INT64_C(9000) * (1 + (thread + round) % 8);
    double sum = 0;
    tz_memory_statistics statistics = {.size = sizeof statistics};
    tz_scope_begin(context);
    tz_tensor *ones = tz_full(TZ_I32, TZ_DIMS(length), 1);
    tz_status status = tz_eval(&ones, 1, NULL);
    status =
        status ? status : tz_item(tz_slice(tz_neg(ones), TZ_DIMS(0), TZ_DIMS(1), TZ_NO_DIMS), &sum, NULL);
    tz_scope_end();
    if (round % 16 == 0)
        tz_context_trim(context);
    return (status == TZ_OK ? sum == -1 : status == TZ_OUT_OF_MEMORY) &&
           tz_context_memory_statistics(context, &statistics, NULL) == TZ_OK &&
           statistics.peak_bytes <= statistics.limit;
}

static bool call_crowded(void *function, int thread, int round) {
    int length = 1 + (round * THREADS + thread) % 150;
    double sum = 0;
    tz_scope_begin(crowded);
    tz_set *set = SET("x", tz_full(TZ_F32, TZ_DIMS(length), 1));
    tz_status status = tz_function_call(function, set, set, NULL);
    status = status ? status : tz_item(tz_get(set, "sum"), &sum, NULL);
    tz_scope_end();
    return status == TZ_OK ? sum == 2 * length : status == TZ_OUT_OF_MEMORY;
}

TEST(threads_crowd_one_memory_limit) {
    ledger book = {0};
    tz_context *context = CONTEXT(.threads = 1, .allocator = ledger_allocator(&book), .memory_limit = 600000);
    run_together(crowd, context);
    crowded = context;
    tz_scope_begin(NULL);
    run_together(call_crowded, tz_function_new("scaled_sum", scaled_sum, tz_scalar(2), NULL));
    tz_scope_end();
    assert_true(multiplies(context, 8));
    tz_context_release(context);
    assert_int_equal(book.bytes, 0);
}

static void negate(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "x", tz_neg(tz_get(in, "x")));
}

typedef struct viewing {
    tz_function *negate;
    tz_tensor *views[ROUNDS];
    atomic_int releases;
} viewing;

static bool use_view(void *data, int thread, int round) {
    viewing *shared = data;
    tz_tensor *x = shared->views[round];
    tz_set *set = SET("x", x);
    bool ran = (thread % 2 ? tz_eval(&x, 1, NULL) : TZ_OK) == TZ_OK &&
               tz_function_call(shared->negate, set, set, NULL) == TZ_OK;
    tz_release(x);
    return ran && is(tz_sum(tz_get(set, "x"), TZ_NO_DIMS, false), -4);
}

static void count_release(void *count) {
    ++*(atomic_int *)count;
}

TEST(threads_call_evaluate_and_release_the_same_views) {
    static const float data[] = {1, 2, 3};
    viewing shared = {.negate = tz_function_new("negate", negate, NULL, NULL)};
    tz_scope_begin(NULL);
    for (int round = 0; round < ROUNDS; round++) {
        shared.views[round] = tz_view(TZ_F32, TZ_DIMS(2), TZ_DIMS(2), data, &shared.releases, count_release);
        for (int thread = 0; thread < THREADS; thread++)
            tz_retain(shared.views[round]);
    }
    tz_scope_end();
    run_together(use_view, &shared);
    assert_int_equal(shared.releases, ROUNDS);
}

static bool decompose(UNUSED void *nothing, int thread, UNUSED int round) {
    return is(tz_singular_values(tz_full(TZ_F64, TZ_DIMS(1, 1), -thread)), thread);
}

TEST(threads_load_and_call_lapack) {
    run_together(decompose, NULL);
}
