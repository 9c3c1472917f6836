/* However many shapes a context sees, what it keeps stays within cache_bytes. */
#include "expect.h"
#include "ledger.h"
#include "suite.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BOUND = 1 << 20, SHAPES = 150, LONGEST_TABLE = 8192 };

static tz_context *begin_bounded(ledger *book, size_t bound) {
    tz_context_options options = {sizeof options, .threads = 1, .cache_bytes = bound,
                                  .allocator = ledger_allocator(book)};
    tz_context *context = NULL;
    EXPECT_OK(tz_context_create(&options, &context, &reported));
    tz_scope_begin(context);
    tz_context_release(context);
    return context;
}

/* Code pages are the one thing that the allocator does not see. */
static int64_t mapped_code_bytes(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    int64_t bytes = 0;
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        char *next = line;
        unsigned long start = strtoul(next, &next, 16);
        unsigned long end = strtoul(next + 1, &next, 16);
        if (strncmp(next, " r-x", strlen(" r-x")) == 0 && !strpbrk(next, "/["))
            bytes += (int64_t)(end - start);
    }
    fclose(maps);
    return bytes;
}

static void call_at(tz_function *function, int64_t length) {
    tz_scope_begin(NULL);
    CALL(function, SET("x", tz_zeros(TZ_F32, TZ_DIMS(length))));
    tz_scope_end();
}

/* The most that is held after any call, beyond what was held before the first. */
static int64_t growth_over_shapes(const ledger *book, tz_function *const *functions, int count) {
    int64_t before = book->bytes + mapped_code_bytes();
    int64_t most = 0;
    for (int shape = 0; shape < SHAPES; shape++) {
        call_at(functions[shape % count], 1 + shape);
        int64_t held = book->bytes + mapped_code_bytes() - before;
        most = held > most ? held : most;
    }
    return most;
}

static void total(const tz_set *in, tz_set *out, void *traces) {
    if (traces)
        ++*(int *)traces;
    tz_put(out, "total", tz_sum(tz_square(tz_get(in, "x")), TZ_DIMS(0), false));
}

/* Each trace keeps a table of its own. */
static void total_with_table(const tz_set *in, tz_set *out, UNUSED void *user) {
    static const float table[LONGEST_TABLE];
    tz_tensor *offset = tz_sum(tz_constant(TZ_F32, TZ_DIMS(LONGEST_TABLE), table), TZ_DIMS(0), false);
    tz_put(out, "total", tz_sum(tz_add(tz_get(in, "x"), offset), TZ_DIMS(0), false));
}

static void forward(const tz_set *in, tz_set *out, void *inner) {
    tz_put_group(out, NULL, tz_function_apply(inner, in));
}

static const char looping[] = "!v = tensor<?xf32>\n!s = tensor<f32>\n"
                              "func.func @main(%x: !v loc(\"x\")) -> !s {\n"
                              "  %zero = stablehlo.constant dense<0.0> : !s\n"
                              "  %y = stablehlo.while(%a = %x) : !v cond {\n"
                              "    %sum = stablehlo.reduce(%a init: %zero) applies stablehlo.add across "
                              "dimensions = [0] : (!v, !s) -> !s\n"
                              "    %more = stablehlo.compare GT, %sum, %zero : (!s, !s) -> tensor<i1>\n"
                              "    stablehlo.return %more : tensor<i1>\n"
                              "  } do {\n"
                              "    %b = stablehlo.negate %a : !v\n"
                              "    stablehlo.return %b : !v\n"
                              "  }\n"
                              "  %dot = stablehlo.dot %x, %y : (!v, !v) -> !s\n"
                              "  return %dot : !s }";

/* The lower limit shows that the bound is not met by overestimating. */
static void expect_full(int64_t growth) {
    assert_in_range(growth, BOUND / 3, BOUND * 3 / 4 + BOUND / 16);
}

TEST(all_functions_and_their_transformations_share_the_bound) {
    ledger book = {0};
    begin_bounded(&book, BOUND);
    tz_function *traced = tz_function_new("total", total, NULL, NULL);
    tz_function *loaded = tz_function_parse(looping, strlen(looping), NULL);
    tz_function *functions[] = {traced, tz_grad(traced, "x"), tz_value_and_grad(tz_checkpoint(traced), "x"),
                                loaded, tz_function_donating(loaded, "x")};
    expect_full(growth_over_shapes(&book, functions, 5));
    ledger_end(&book);
}

TEST(tensors_made_while_tracing_count) {
    ledger book = {0};
    begin_bounded(&book, BOUND);
    tz_function *inner = tz_function_new("table", total_with_table, NULL, NULL);
    tz_function *outer = tz_function_new("outer", forward, inner, NULL);
    assert_in_range(growth_over_shapes(&book, &outer, 1), BOUND / 4, BOUND);
    ledger_end(&book);
}

TEST(a_trace_counts_in_the_context_that_it_was_made_in) {
    ledger book = {0};
    tz_scope_begin(NULL);
    tz_function *function = tz_function_new("total", total, NULL, NULL);
    begin_bounded(&book, BOUND);
    expect_full(growth_over_shapes(&book, &function, 1));
    tz_scope_end();
    ledger_end(&book);
}

TEST(a_function_keeps_no_context_that_it_was_only_called_in) {
    ledger book = {0};
    tz_scope_begin(NULL);
    tz_function *function = tz_function_new("total", total, NULL, NULL);
    ledger_begin(&book);
    CALL(function, SET("x", literal("f32[2] 1 2")));
    ledger_end(&book);
    tz_scope_end();
}

TEST(idle_buffers_stay_within_the_bound) {
    enum { LARGEST = 1 << 20 };
    ledger book = {0};
    begin_bounded(&book, BOUND);
    int64_t before = book.bytes;
    for (int64_t bytes = LARGEST; bytes > 1000; bytes -= bytes / 8) {
        tz_scope_begin(NULL);
        EXPECT_OK(tz_tensor_status(tz_variable("v", TZ_U8, TZ_DIMS(bytes), NULL), &reported));
        tz_scope_end();
        assert_in_range(book.bytes - before, bytes, LARGEST + BOUND / 4 + BOUND / 16);
    }
    ledger_end(&book);
}

TEST(a_shape_that_stays_in_use_is_never_compiled_again) {
    ledger book = {0};
    int traces = 0;
    tz_context *context = begin_bounded(&book, BOUND);
    tz_function *function = tz_function_new("total", total, &traces, NULL);
    for (int length = 1; length <= SHAPES; length++) {
        call_at(function, length);
        call_at(function, 1);
    }
    assert_int_equal(traces, SHAPES);
    assert_int_equal(tz_context_compilations(context), SHAPES);
    call_at(function, 2);
    assert_int_equal(traces, SHAPES + 1);
    assert_int_equal(tz_context_compilations(context), SHAPES + 1);
    ledger_end(&book);
}

TEST(a_function_larger_than_the_bound_is_compiled_once) {
    ledger book = {0};
    tz_context *context = begin_bounded(&book, 1);
    tz_function *function = tz_grad(tz_function_new("total", total, NULL, NULL), "x");
    for (int i = 0; i < 3; i++)
        call_at(function, 4);
    assert_int_equal(tz_context_compilations(context), 1);
    ledger_end(&book);
}

typedef struct caller {
    tz_context *context;
    tz_function *shared;
    pthread_t thread;
    int right;
} caller;

/* Each gradient is a new function, whose traces are dropped with it unless another thread dropped them. */
static void *call_at_many_lengths(void *data) {
    caller *self = data;
    for (int round = 0; round < SHAPES; round++) {
        int length = 1 + round * round % 23;
        double value = 0;
        tz_scope_begin(self->context);
        tz_function *function = round % 2 ? self->shared : tz_value_and_grad(self->shared, "x");
        tz_set *out = tz_set_new();
        tz_function_call(function, SET("x", tz_full(TZ_F32, TZ_DIMS(length), 2)), out, NULL);
        self->right += tz_item(tz_get(out, "total"), &value, NULL) == TZ_OK && value == 4 * length;
        tz_scope_end();
    }
    return NULL;
}

TEST(threads_may_drop_what_others_are_running) {
    ledger book = {0};
    tz_context *context = begin_bounded(&book, BOUND / 8);
    tz_function *shared = tz_function_new("total", total, NULL, NULL);
    caller callers[3];
    for (int i = 0; i < 3; i++) {
        callers[i] = (caller){.context = context, .shared = shared};
        assert_int_equal(pthread_create(&callers[i].thread, NULL, call_at_many_lengths, &callers[i]), 0);
    }
    for (int i = 0; i < 3; i++) {
        pthread_join(callers[i].thread, NULL);
        assert_int_equal(callers[i].right, SHAPES);
    }
    ledger_end(&book);
}
