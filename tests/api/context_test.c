/* Contexts, scopes and who owns what. */
#include "expect.h"
#include "ledger.h"
#include "suite.h"

#include <stdio.h>

#define OPTIONS(...) (&(tz_context_options){sizeof(tz_context_options), __VA_ARGS__})

static tz_context *begin_with(const tz_context_options *options) {
    tz_context *context = NULL;
    EXPECT_OK(tz_context_create(options, &context, &reported));
    tz_scope_begin(context);
    tz_context_release(context);
    return context;
}

TEST(a_context_reports_its_options) {
    tz_context *context = begin_with(OPTIONS(.backend = "reference", .threads = 3));
    assert_int_equal(tz_context_threads(context), 3);
    assert_string_equal(tz_context_isa(context), "none");
    tz_scope_end();
    context = begin_with(NULL);
    assert_int_equal(tz_context_threads(context), tz_context_threads(NULL));
    assert_string_equal(tz_context_isa(context), tz_context_isa(NULL));
    tz_scope_end();
}

static void expect_refused(const void *options, tz_status status, const char *part) {
    tz_context *context = (tz_context *)&context;
    EXPECT_FAILURE(tz_context_create(options, &context, &reported), status, part);
    assert_null(context);
}

TEST(bad_options_are_refused) {
    expect_refused(OPTIONS(.backend = "gpu"), TZ_NOT_FOUND, "\"gpu\"");
    expect_refused(OPTIONS(.isa = "z80"), TZ_UNSUPPORTED, "\"z80\"");
    expect_refused(OPTIONS(.threads = -1), TZ_INVALID_ARGUMENT, "-1 threads");
    expect_refused(OPTIONS(.allocator.allocate = ledger_allocator(NULL).allocate), TZ_INVALID_ARGUMENT,
                   "both");
    expect_refused(&(tz_context_options){0}, TZ_INVALID_ARGUMENT, "size");
}

TEST(options_of_other_versions_work_unless_they_use_an_unknown_field) {
    struct {
        size_t size;
        const char *backend;
    } older = {sizeof older, "reference"};
    assert_string_equal(tz_context_isa(begin_with((const void *)&older)), "none");
    tz_scope_end();
    struct {
        tz_context_options known;
        int64_t unknown;
    } newer = {{sizeof newer, .threads = 2}, 0};
    assert_int_equal(tz_context_threads(begin_with(&newer.known)), 2);
    tz_scope_end();
    newer.unknown = 1;
    expect_refused(&newer, TZ_INVALID_ARGUMENT, "a field that this version lacks");
}

TEST(a_size_that_no_version_has_is_refused) {
    static const size_t sizes[] = {sizeof(tz_context_options *), 12, sizeof(tz_context_options) - 1,
                                   SIZE_MAX};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        expect_refused(&(tz_context_options){sizes[i], .backend = "reference"}, TZ_INVALID_ARGUMENT, "size");
}

enum { LONGEST_LINE = 200 };

static void keep_line(const char *line, void *kept) {
    snprintf(kept, LONGEST_LINE, "%s", line);
}

TEST(a_context_counts_and_logs_its_own_compilations) {
    char line[LONGEST_LINE] = "";
    int64_t by_default = tz_context_compilations(NULL);
    tz_context *context = begin_with(OPTIONS(.log = keep_line, .log_user = line));
    tz_scope_begin(NULL);
    EXPECT(tz_neg(literal("f32[2] 1 2")), "f32[2] -1 -2");
    tz_scope_end();
    assert_int_equal(tz_context_compilations(context), 1);
    assert_int_equal(tz_context_compilations(NULL), by_default);
    EXPECT_TEXT(line, "f32[2]");
    tz_scope_end();
}

TEST(a_full_code_cache_evicts) {
    tz_context *context = begin_with(OPTIONS(.cache_bytes = 1));
    for (int round = 0; round < 2; round++) {
        EXPECT(tz_neg(literal("f32[] 1")), "f32[] -1");
        EXPECT(tz_abs(literal("f32[] -1")), "f32[] 1");
    }
    assert_int_equal(tz_context_compilations(context), 4);
    tz_scope_end();
}

TEST(a_retained_tensor_keeps_its_graph_and_its_context) {
    ledger book = {0};
    ledger_begin(&book);
    tz_tensor *kept = tz_retain(tz_square(tz_neg(literal("f32[] 3"))));
    tz_scope_end();
    assert_true(book.bytes > 0);
    EXPECT(kept, "f32[] 9");
    tz_release(kept);
    assert_int_equal(book.bytes, 0);
}

TEST(with_no_scope_a_tensor_runs_where_it_was_built) {
    ledger book = {0};
    tz_scope_end();
    tz_context *context = ledger_begin(&book);
    tz_tensor *kept = tz_retain(tz_neg(literal("f32[] 3")));
    tz_scope_end();
    double value = 0;
    EXPECT_OK(tz_item(kept, &value, &reported));
    assert_true(value == -3);
    assert_int_equal(tz_context_compilations(context), 1);
    tz_release(kept);
    assert_int_equal(book.bytes, 0);
}

/* The default context lasts for good, so whatever it kept would outlive the user's allocator. */
TEST(code_compiled_in_one_context_keeps_nothing_of_another) {
    ledger book = {0};
    ledger_begin(&book);
    tz_tensor *kept = tz_retain(tz_sum(literal("f32[2] 1 2"), TZ_NO_DIMS, false));
    tz_scope_end();
    EXPECT(kept, "f32[] 3");
    tz_release(kept);
    assert_int_equal(book.bytes, 0);
}

TEST(ending_a_scope_frees_only_its_own) {
    ledger book = {0};
    ledger_begin(&book);
    tz_tensor *outer = literal("f32[] 1");
    int64_t before = book.bytes;
    tz_scope_begin(NULL);
    uint64_t freed = tz_tensor_id(tz_exp(outer));
    tz_set_new();
    tz_scope_end();
    assert_int_equal(book.bytes, before);
    assert_int_not_equal(tz_tensor_id(tz_exp(outer)), freed);
    ledger_end(&book);
}

TEST(a_scope_opens_even_when_memory_is_short) {
    ledger book = {0};
    ledger_begin(&book);
    tz_tensor *outer = literal("f32[] 1");
    book.first_to_fail = book.last_to_fail = book.requests + 1;
    tz_scope_begin(NULL);
    tz_scope_begin(NULL);
    tz_scope_end();
    EXPECT_ERROR(tz_neg(outer), TZ_OUT_OF_MEMORY, "out of memory");
    tz_scope_end();
    EXPECT(tz_neg(outer), "f32[] -1");
    ledger_end(&book);
}
