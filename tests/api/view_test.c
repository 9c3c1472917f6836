/* Views of the caller's memory. */
#include "expect.h"
#include "ledger.h"
#include "process.h"
#include "suite.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define NONE TZ_NO_DIMS

static void count_release(void *count) {
    ++*(int *)count;
}

static int64_t offset_of(tz_dims index, tz_dims strides) {
    int64_t offset = 0;
    for (int axis = 0; axis < index.count; axis++)
        offset += index.at[axis] * strides.at[axis];
    return offset;
}

static void pass_through(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "x", tz_get(in, "x"));
}

enum { ROOM = 1 << 16 };

/* Between pages that cannot be read. */
static char *guarded_room(void) {
    static char *room;
    if (!room) {
        room = (char *)mmap(NULL, (size_t)3 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + ROOM;
        assert_int_equal(mprotect(room, ROOM, PROT_READ | PROT_WRITE), 0);
        for (int i = 0; i < ROOM; i++)
            room[i] = (char)(i * 7 % 61 + 1);
        assert_int_equal(mprotect(room, ROOM, PROT_READ), 0);
    }
    return room;
}

/* Its lowest element begins the room, or its highest ends it. */
static void expect_view(tz_dtype dtype, tz_dims shape, tz_dims strides, bool is_at_end) {
    static char wanted[ROOM], got[ROOM];
    int64_t size = (int64_t)tz_dtype_size(dtype);
    tz_dims corner = shape;
    for (int axis = 0; axis < shape.count; axis++)
        corner.at[axis] = (strides.at[axis] > 0) == is_at_end ? shape.at[axis] - 1 : 0;
    const char *first = guarded_room() + (is_at_end ? ROOM - size : 0) - offset_of(corner, strides) * size;
    tz_dims index = {.count = shape.count};
    for (char *next = wanted; next == wanted || next_index(&index, shape); next += size)
        memcpy(next, first + offset_of(index, strides) * size, (size_t)size);

    tz_tensor *x = tz_view(dtype, shape, strides, first, NULL, NULL);
    tz_tensor *called = tz_get(CALL(tz_function_new("pass", pass_through, NULL, NULL), SET("x", x)), "x");
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(tz_read(i ? x : called, got, tz_tensor_bytes(x), &reported));
        assert_memory_equal(got, wanted, tz_tensor_bytes(x));
    }
}

static int64_t draw(unsigned *seed, int low, int high) {
    return low + rand_r(seed) % (high - low + 1);
}

/* Half are slices of a larger array, and the rest overlap as they like. */
static void expect_random_view(unsigned seed) {
    tz_dims shape = {.count = (int)draw(&seed, 0, 3)};
    tz_dims strides = shape;
    bool is_slice = draw(&seed, 0, 1);
    int64_t turn = draw(&seed, 0, 2);
    int64_t span = 1;
    for (int i = 0; i < shape.count; i++) {
        int64_t axis = (i + turn) % shape.count;
        int64_t step = is_slice ? span + draw(&seed, 0, 2) : draw(&seed, 1, 9);
        shape.at[axis] = draw(&seed, 1, i ? 5 : 37);
        strides.at[axis] = step * (const int[]){1, 1, 1, -1, -1, 0}[draw(&seed, 0, 5)];
        span += step * (shape.at[axis] - 1);
    }
    tz_scope_begin(NULL);
    expect_view((tz_dtype)draw(&seed, TZ_I8, TZ_C128), shape, strides, seed % 2);
    tz_scope_end();
}

TEST(any_strides_give_the_right_elements_and_read_nothing_outside) {
    const char *const backends[] = {"cpu", "reference"};
    for (int i = 0; i < COUNT_OF(backends); i++) {
        tz_context *context = CONTEXT(.backend = backends[i]);
        tz_scope_begin(context);
        for (unsigned seed = 1; seed <= 300; seed++)
            expect_random_view(seed);
        tz_dims shape = {.count = TZ_MAX_RANK};
        tz_dims strides = shape;
        for (int axis = 0; axis < TZ_MAX_RANK; axis++) {
            shape.at[axis] = axis < 13 ? 2 : 1;
            strides.at[axis] = (3 << axis) - 1;
        }
        expect_view(TZ_U8, shape, strides, true);
        tz_scope_end();
        tz_context_release(context);
    }
}

TEST(a_row_major_view_is_the_callers_memory) {
    float data[] = {1, 2, 3, 4, 5, 6};
    const tz_dims strides[] = {NONE, TZ_DIMS(3, INT64_MIN, 1)};
    for (int i = 0; i < COUNT_OF(strides); i++) {
        const void *lent = NULL;
        EXPECT_OK(tz_data(tz_view(TZ_F32, TZ_DIMS(2, 1, 3), strides[i], data, NULL, NULL), &lent, &reported));
        assert_ptr_equal(lent, data);
    }
}

TEST(a_view_may_be_empty_or_misaligned) {
    _Alignas(8) char bytes[1 + 3 * sizeof(double)] = {0};
    memcpy(bytes + 1, (double[]){3, 9, 1}, 3 * sizeof(double));
    tz_tensor *x = tz_view(TZ_F64, TZ_DIMS(2), TZ_DIMS(2), bytes + 1, NULL, NULL);
    EXPECT(tz_sort(x, 0, TZ_ASCENDING), "f64[2] 1 3");
    EXPECT(tz_neg(tz_view(TZ_F32, TZ_DIMS(0, 2), TZ_DIMS(-9, 9), NULL, NULL, NULL)), "f32[0,2]");
}

static void sum_of_squares(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "sum", tz_sum(tz_square(tz_get(in, "x")), NONE, false));
}

/* The limit leaves no room for a copy. */
TEST(striding_fuses_into_ops_and_into_called_functions) {
    enum { SIDE = 1000, PITCH = 2 * SIDE + 3 };
    static int32_t ones[(SIDE + 1) * PITCH];
    if (tz_context_slow_path(NULL))
        skip();
    for (int i = 0; i < COUNT_OF(ones); i++)
        ones[i] = 1;
    tz_context *context = CONTEXT(.threads = 2, .memory_limit = 1 << 20);
    tz_scope_begin(context);
    tz_function *function = tz_function_new("sum_of_squares", sum_of_squares, NULL, NULL);
    const tz_dims strides[] = {TZ_DIMS(PITCH, 1), TZ_DIMS(1, SIDE), TZ_DIMS(-2, PITCH), TZ_DIMS(0, 1),
                               TZ_DIMS(1, 1)};
    for (int i = 0; i < COUNT_OF(strides); i++) {
        tz_tensor *x = tz_view(TZ_I32, TZ_DIMS(SIDE, SIDE), strides[i], &ones[PITCH - 4], NULL, NULL);
        EXPECT(tz_sum(x, NONE, false), "i32[] 1000000");
        EXPECT(tz_get(CALL(function, SET("x", x)), "sum"), "i32[] 1000000");
        int64_t compilations = tz_context_compilations(context);
        CALL(function,
             SET("x", tz_view(TZ_I32, TZ_DIMS(SIDE, SIDE), strides[i], &ones[PITCH - 3], NULL, NULL)));
        assert_int_equal(tz_context_compilations(context), compilations);
    }
    tz_scope_end();
    tz_context_release(context);
}

/* The limit leaves room for packed panels, but not for a copy. */
TEST(a_matrix_with_gaps_between_its_rows_is_multiplied_in_place) {
    enum { ROWS = 2048, COLUMNS = 250, PITCH = 300 };
    static float ones[ROWS * PITCH];
    if (tz_context_slow_path(NULL))
        skip();
    for (int i = 0; i < COUNT_OF(ones); i++)
        ones[i] = i % PITCH < COLUMNS ? 1 : 99;
    tz_context *context = CONTEXT(.threads = 1, .memory_limit = 3 << 19);
    tz_scope_begin(context);
    tz_tensor *x = tz_view(TZ_F32, TZ_DIMS(ROWS, COLUMNS), TZ_DIMS(PITCH, 1), ones, NULL, NULL);
    tz_tensor *y = tz_view(TZ_F32, TZ_DIMS(COLUMNS, 32), TZ_DIMS(1, PITCH), ones, NULL, NULL);
    EXPECT(tz_max(tz_matmul(x, y), NONE, false), "f32[] 250");
    tz_scope_end();
    tz_context_release(context);
}

TEST(a_product_reads_nothing_past_a_views_last_row) {
    for (int64_t columns = 3; columns < 70; columns += 11) {
        const char *end = guarded_room() + ROOM;
        tz_tensor *x = tz_view(TZ_F32, TZ_DIMS(20, columns), TZ_DIMS(90, 1),
                               end - (19 * INT64_C(90) + columns) * 4, NULL, NULL);
        tz_tensor *from_right = tz_matmul(x, tz_eye(TZ_F32, columns, columns));
        tz_tensor *from_left = tz_matmul(tz_eye(TZ_F32, 20, 20), x);
        EXPECT_OK(tz_eval(LIST(from_right, from_left), &reported));
        EXPECT_SAME(from_right, x);
        EXPECT_SAME(from_left, x);
    }
}

/* These are the ops of a view with gaps, but only some of the slices stay clear of the padding. */
TEST(padding_that_is_read_keeps_its_value) {
    const char *const sums[] = {"i32[] 3", "i32[] 8", "i32[] 110", "i32[] 213"};
    for (int i = 0; i < COUNT_OF(sums); i++) {
        tz_tensor *padded =
            tz_pad(literal("i32[6] 0 1 2 3 3 4"), tz_integer(100), TZ_DIMS(0), TZ_DIMS(2), NONE);
        tz_tensor *part = tz_slice(tz_reshape(padded, TZ_DIMS(2, 4)), TZ_DIMS(0, 0), TZ_DIMS(2, i + 1), NONE);
        EXPECT(tz_sum(part, NONE, false), sums[i]);
    }
}

static void weigh(const tz_set *in, tz_set *out, void *weights) {
    tz_put(out, "sum", tz_sum(tz_matmul(tz_get(in, "x"), weights), NONE, false));
}

TEST(views_are_captured_differentiated_and_bound) {
    static const float data[] = {1, 2, 0, 3, 4};
    tz_tensor *weights = tz_view(TZ_F32, TZ_DIMS(2, 2), TZ_DIMS(3, 1), data, NULL, NULL);
    tz_set *in = SET("x", tz_view(TZ_F32, TZ_DIMS(1, 2), TZ_DIMS(0, -3), data + 3, NULL, NULL));
    tz_function *function = tz_function_new("weigh", weigh, weights, NULL);
    tz_set *out = CALL(tz_value_and_grad(function, "x"), in);
    EXPECT(tz_get(out, "sum"), "f32[] 16");
    EXPECT(tz_get(out, "grad.x"), "f32[1,2] 3 7");

    tz_executable *executable = NULL;
    float sum = 0;
    ledger book = {0};
    tz_host host = {sizeof host, .allocator = ledger_allocator(&book)};
    EXPECT_OK(tz_compile(function, in, "x", &executable, &reported));
    EXPECT_OK(tz_executable_run_on(executable, NULL, (void *[]){&sum}, NULL, &host, &reported));
    tz_executable_release(executable);
    assert_true(sum == 16);
}

static void negate(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "x", tz_neg(tz_get(in, "x")));
}

TEST(a_donated_view_is_used_up_but_never_written) {
    static const float data[] = {1, 2, 3};
    tz_function *step = tz_function_donating(tz_function_new("negate", negate, NULL, NULL), "x");
    for (int stride = 1; stride <= 2; stride++) {
        tz_tensor *x = tz_view(TZ_F32, TZ_DIMS(2), TZ_DIMS(stride), data, NULL, NULL);
        EXPECT(tz_get(CALL(step, SET("x", x)), "x"), stride == 1 ? "f32[2] -1 -2" : "f32[2] -1 -3");
        EXPECT_ERROR(x, TZ_INVALID_STATE, "donated");
    }
}

TEST(release_comes_once_after_the_last_use) {
    float data[] = {1, 2, 3};
    for (int stride = 1; stride <= 2; stride++) {
        int releases = 0;
        tz_scope_begin(NULL);
        tz_tensor *y =
            tz_retain(tz_neg(tz_view(TZ_F32, TZ_DIMS(2), TZ_DIMS(stride), data, &releases, count_release)));
        tz_scope_end();
        assert_int_equal(releases, 0);
        EXPECT_OK(tz_eval(&y, 1, &reported));
        assert_int_equal(releases, 1);
        tz_release(y);
        assert_int_equal(releases, 1);
    }
}

TEST(release_comes_once_whichever_allocation_fails) {
    static const float data[] = {1, 2, 3, 4, 5, 6, 7};
    tz_status status = TZ_OUT_OF_MEMORY;
    for (int request = 1; status != TZ_OK; request++) {
        int releases = 0;
        ledger book = {0};
        ledger_begin(&book);
        book.first_to_fail = book.requests + request;
        book.last_to_fail = INT64_MAX;
        tz_tensor *x = tz_view(TZ_F32, TZ_DIMS(2, 2), TZ_DIMS(-1, 4), data + 1, &releases, count_release);
        assert_int_equal(releases, tz_tensor_status(x, NULL) != TZ_OK);
        status =
            tz_function_call(tz_function_new("negate", negate, NULL, NULL), SET("x", x), tz_set_new(), NULL);
        assert_true(status == TZ_OK || status == TZ_OUT_OF_MEMORY);
        ledger_end(&book);
        assert_int_equal(releases, 1);
    }
}

TEST(refusals) {
    int releases = 0;
    float data[1] = {0};
#define VIEW(shape, strides, pointer) tz_view(TZ_F32, shape, strides, pointer, &releases, count_release)
    EXPECT_INVALID(VIEW(TZ_DIMS(2), NONE, NULL), "the data for f32[2] is NULL");
    EXPECT_INVALID(VIEW(TZ_DIMS(2), TZ_DIMS(1, 1), data), "needs 1 strides, not 2");
    EXPECT_INVALID(VIEW(TZ_DIMS(-2), NONE, data), "view");
    EXPECT_ERROR(VIEW(TZ_DIMS(2), TZ_DIMS(INT64_MIN), data), TZ_LIMIT_EXCEEDED, "2^48");
    EXPECT_ERROR(VIEW(TZ_DIMS(5), TZ_DIMS(INT64_C(1) << 62), data), TZ_LIMIT_EXCEEDED, "2^48");
    EXPECT_ERROR(VIEW(TZ_DIMS(2, 2), TZ_DIMS(INT64_C(1) << 45, INT64_C(1) << 45), data), TZ_LIMIT_EXCEEDED,
                 "2^48");
    EXPECT_ERROR(VIEW(TZ_DIMS(2), TZ_DIMS(-1 - (intptr_t)data / 4), data), TZ_LIMIT_EXCEEDED,
                 "address space");
    assert_int_equal(releases, 7);
}
