/* A context's memory limit, and its pool. */
#include "expect.h"
#include "ledger.h"
#include "process.h"
#include "suite.h"

#include <stdlib.h>
#include <sys/sysinfo.h>

#define NONE TZ_NO_DIMS
#define MEGABYTE ((size_t)1 << 20)

static tz_memory_statistics memory_of(tz_context *context) {
    tz_memory_statistics statistics = {.size = sizeof statistics};
    EXPECT_OK(tz_context_memory_statistics(context, &statistics, &reported));
    return statistics;
}

/* Computes that many bytes, and lets them go. */
static tz_status fill(tz_context *context, size_t bytes) {
    tz_scope_begin(context);
    tz_tensor *x = tz_zeros(TZ_U8, TZ_DIMS((int64_t)bytes));
    const void *data = NULL;
    tz_status status = tz_data(x, &data, &reported);
    tz_scope_end();
    assert_int_equal((uintptr_t)data % 64, 0);
    return status;
}

static tz_status compile_and_run(tz_context *context, int64_t length) {
    double sum = 0;
    tz_scope_begin(context);
    tz_tensor *shift = tz_constant(TZ_I64, NONE, &length);
    tz_status status =
        tz_item(tz_sum(tz_add(tz_iota(TZ_I64, TZ_DIMS(length), 0), shift), NONE, false), &sum, &reported);
    tz_scope_end();
    assert_true(status != TZ_OK || 2 * sum == (double)(length * (3 * length - 1)));
    return status;
}

TEST(the_pool_reuses_buffers_and_gives_them_back) {
    ledger book = {0};
    tz_context *context = CONTEXT(.threads = 1, .allocator = ledger_allocator(&book));
    size_t at_first = memory_of(context).held_bytes;
    for (int i = 0; i < 3; i++)
        EXPECT_OK(fill(context, MEGABYTE));
    tz_memory_statistics full = memory_of(context);
    assert_int_equal(full.held_bytes, book.bytes);
    assert_int_equal(full.idle_bytes, MEGABYTE);
    assert_int_equal(full.buffer_bytes, 0);
    assert_int_equal(full.buffer_requests, 3);
    assert_int_equal(full.buffer_reuses, 2);
    tz_context_trim(context);
    assert_int_equal(memory_of(context).idle_bytes, 0);
    assert_int_equal(book.bytes, at_first);
    assert_in_range(memory_of(context).peak_bytes, full.held_bytes, 2 * MEGABYTE);
    tz_context_release(context);
}

TEST(statistics_fill_only_the_size_that_is_given) {
    tz_memory_statistics old = {offsetof(tz_memory_statistics, held_bytes), .held_bytes = 7};
    EXPECT_OK(tz_context_memory_statistics(NULL, &old, &reported));
    assert_true(old.limit > 0 && old.held_bytes == 7);
    EXPECT_FAILURE(tz_context_memory_statistics(NULL, &(tz_memory_statistics){0}, &reported),
                   TZ_INVALID_ARGUMENT, "size");
    EXPECT_FAILURE(tz_context_memory_statistics(NULL, NULL, &reported), TZ_INVALID_ARGUMENT, "NULL");
}

TEST(by_default_more_than_the_machine_has_is_an_error) {
    struct sysinfo facts;
    assert_int_equal(sysinfo(&facts), 0);
    size_t all = (facts.totalram + facts.totalswap) * facts.mem_unit;
    assert_in_range(memory_of(NULL).limit, 1, all - all / 9);
    EXPECT_FAILURE(fill(NULL, all), TZ_OUT_OF_MEMORY, "its limit is");
}

TEST(code_pages_count) {
    if (tz_context_slow_path(NULL))
        skip();
    ledger book = {0};
    tz_context *context = CONTEXT(.threads = 1, .allocator = ledger_allocator(&book));
    EXPECT_OK(compile_and_run(context, 100));
    assert_true(memory_of(context).held_bytes >= (size_t)book.bytes + 4096);
    tz_context_release(context);
}

TEST(idle_buffers_go_first_and_then_programs) {
    tz_context *context = CONTEXT(.threads = 1, .memory_limit = 4 * MEGABYTE + MEGABYTE / 16);
    for (int length = 2; length < 40; length++)
        EXPECT_OK(compile_and_run(context, length));
    size_t cached = memory_of(context).cache_bytes;
    EXPECT_OK(fill(context, 2 * MEGABYTE));
    EXPECT_OK(fill(context, 5 * MEGABYTE / 2));
    assert_int_equal(memory_of(context).idle_bytes, 5 * MEGABYTE / 2);
    EXPECT_FAILURE(fill(context, 5 * MEGABYTE), TZ_OUT_OF_MEMORY, "its limit is 4259840");
    assert_int_equal(memory_of(context).cache_bytes, cached);
    EXPECT_OK(fill(context, 4 * MEGABYTE));
    assert_true(memory_of(context).cache_bytes < cached);
    EXPECT_OK(compile_and_run(context, 2));
    assert_true(memory_of(context).peak_bytes <= memory_of(context).limit);
    tz_context_release(context);
}

static void negate_sorted(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "x", tz_neg(tz_sort(tz_get(in, "x"), 0, TZ_DESCENDING)));
}

TEST(a_function_meets_any_number_of_shapes_within_the_limit) {
    tz_context *context = CONTEXT(.threads = 1, .memory_limit = MEGABYTE);
    tz_scope_begin(context);
    tz_function *function = tz_function_new("negate_sorted", negate_sorted, NULL, NULL);
    for (int length = 1; length < 400; length++) {
        tz_scope_begin(NULL);
        CALL(function, SET("x", tz_zeros(TZ_F32, TZ_DIMS(length))));
        tz_scope_end();
    }
    tz_scope_end();
    tz_context_release(context);
}

/* It needs the graph's lock, as most calls do. */
static void inspect_and_count(void *count) {
    *(int *)count += 1 + tz_tensor_input_count(NULL);
}

static void add_view(const tz_set *in, tz_set *out, void *releases) {
    static const float one = 1;
    tz_put(out, "x", tz_add(tz_get(in, "x"), tz_view(TZ_F32, NONE, NONE, &one, releases, inspect_and_count)));
}

/* Lowering the long graph is what meets the limit. */
TEST(a_view_that_only_a_dropped_trace_held_may_call_the_library) {
    int releases = 0;
    tz_context *context = CONTEXT(.threads = 1, .memory_limit = MEGABYTE);
    tz_scope_begin(context);
    tz_function *function = tz_function_new("add_view", add_view, &releases, NULL);
    CALL(function, SET("x", tz_zeros(TZ_F32, NONE)));
    tz_tensor *x = tz_iota(TZ_F32, TZ_DIMS(2), 0);
    while (memory_of(context).held_bytes < MEGABYTE - MEGABYTE / 32)
        x = tz_neg(x);
    assert_int_equal(releases, 0);
    EXPECT_FAILURE(tz_eval(&x, 1, &reported), TZ_OUT_OF_MEMORY, "out of memory");
    assert_int_equal(releases, 1);
    tz_scope_end();
    tz_context_release(context);
}

TEST(a_call_whose_scratch_does_not_fit_keeps_its_donated_input) {
    enum { LENGTH = 1 << 18 };
    tz_context *context = CONTEXT(.threads = 1, .memory_limit = 2 * MEGABYTE);
    tz_scope_begin(context);
    tz_set *state = SET("x", tz_iota(TZ_F32, TZ_DIMS(LENGTH), 0));
    EXPECT_OK(tz_set_eval(state, &reported));
    tz_function *step =
        tz_function_donating(tz_function_new("negate_sorted", negate_sorted, NULL, NULL), "x");
    EXPECT_FAILURE(tz_function_call(step, state, state, &reported), TZ_OUT_OF_MEMORY, "its limit is");
    EXPECT(tz_max(tz_get(state, "x"), NONE, false), "f32[] 262143");
    tz_scope_end();
    tz_context_release(context);
}

TEST(any_limit_is_kept_and_nothing_leaks) {
    tz_status status = TZ_OUT_OF_MEMORY;
    for (size_t limit = 1; status != TZ_OK; limit += 499) {
        ledger book = {0};
        tz_context *context =
            CONTEXT(.threads = 1, .allocator = ledger_allocator(&book), .memory_limit = limit);
        if (context) {
            status = compile_and_run(context, 9);
            assert_true(status == TZ_OK || status == TZ_OUT_OF_MEMORY);
            assert_in_range(memory_of(context).peak_bytes, book.bytes, limit);
        }
        tz_context_release(context);
        assert_int_equal(book.bytes, 0);
    }
}

static void bent_square(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "y", tz_tanh(tz_matmul(tz_get(in, "x"), tz_get(in, "x"))));
}

TEST(a_hot_call_allocates_nothing) {
    static float x[128 * 128], y[128 * 128];
    for (int64_t side = 4; side <= 128; side *= 32) {
        ledger book = {0};
        tz_context *context = CONTEXT(.threads = 2, .allocator = ledger_allocator(&book));
        tz_executable *executable = NULL;
        tz_scope_begin(context);
        EXPECT_OK(tz_compile(tz_function_new("bent_square", bent_square, NULL, NULL),
                             SET("x", tz_placeholder(TZ_F32, TZ_DIMS(side, side))), NULL, &executable,
                             &reported));
        tz_scope_end();
        void *scratch = aligned_alloc(TZ_SCRATCH_ALIGNMENT, tz_executable_scratch_bytes(executable));
        int64_t requests = book.requests;
        for (int call = 0; call < 3; call++)
            EXPECT_OK(tz_executable_run(executable, (const void *[]){x}, (void *[]){y}, scratch, &reported));
        assert_int_equal(book.requests, requests);
        free(scratch);
        tz_executable_release(executable);
        tz_context_release(context);
    }
}
