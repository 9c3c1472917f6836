/* Ranges, the composed elementwise ops, and what every function that is made of other ops must do. */
#include "expect.h"
#include "ledger.h"
#include "suite.h"

#include <math.h>

#define NONE TZ_NO_DIMS

TEST(ranges) {
    EXPECT(tz_arange(TZ_I32, 5, -1, -2), "i32[3] 5 3 1");
    EXPECT(tz_arange(TZ_F32, 0, 1, 0.25), "f32[4] 0 0.25 0.5 0.75");
    EXPECT(tz_arange(TZ_I64, 3, 1, 1), "i64[0]");
    EXPECT(tz_linspace(TZ_F64, 1, -1, 3), "f64[3] 1 0 -1");
    EXPECT(tz_take(tz_linspace(TZ_F64, 0, 1, 50), tz_integer(-1), 0), "f64[] 1");
    EXPECT(tz_linspace(TZ_F32, 2, 9, 1), "f32[1] 2");
    EXPECT_INVALID(tz_arange(TZ_F32, 0, 1, 0), "arange: its bounds and its step must be finite");
    EXPECT_INVALID(tz_arange(TZ_F32, 0, NAN, 1), "must be finite");
    EXPECT_INVALID(tz_arange((tz_dtype)99, 0, 1, 1), "arange: 99 is not a dtype");
    EXPECT_ERROR(tz_arange(TZ_F32, -1e308, 1e308, 1), TZ_LIMIT_EXCEEDED, "arange: it would have over 2^48");
    EXPECT_INVALID(tz_linspace(TZ_F32, 0, 1, -1), "linspace: shape [-1] has a negative size");
}

TEST(eye) {
    EXPECT(tz_eye(TZ_F16, 2, 3), "f16[2,3] 1 0 0 0 1 0");
    EXPECT(tz_eye(TZ_BOOL, 0, 3), "bool[0,3]");
    EXPECT_INVALID(tz_eye(TZ_F32, 2, -1), "eye: shape [2,-1] has a negative size");
    EXPECT_ERROR(tz_eye(TZ_F32, INT32_MAX, INT32_MAX), TZ_LIMIT_EXCEEDED, "eye: the size");
}

TEST(where_clip_and_conj) {
    tz_tensor *x = literal("f32[4] -3 -0 nan 5");
    EXPECT(tz_where(x, tz_integer(1), literal("i8[2,1] 7 8")), "i8[2,4] 1 7 1 1 1 8 1 1");
    EXPECT(tz_clip(x, tz_scalar(-1), tz_integer(2)), "f32[4] -1 -0 nan 2");
    EXPECT(tz_clip(literal("i8[2] 0 9"), tz_integer(5), tz_integer(2)), "i8[2] 2 2");
    EXPECT(tz_conj(literal("c64[2] 1+2i 3")), "c64[2] 1-2i 3-0i");
    EXPECT_SAME(tz_conj(x), x);
    EXPECT(tz_conj(literal("u8[] 3")), "u8[] 3");
    EXPECT_INVALID(tz_where(x, literal("f32[3]"), x), "where: shapes [4] and [3]");
    EXPECT_INVALID(tz_clip(x, x, literal("f32[3]")), "clip: shapes [4] and [3]");
    EXPECT_INVALID(tz_clip(literal("u8[2]"), tz_integer(-1), x), "clip: the integer -1 does not fit in u8");
}

typedef void inspection(tz_tensor *result, const void *data);

/* `x` is a real matrix of 2 by 2, unless it is there to be refused. */
static void inspect_every_function(tz_tensor *x, inspection *inspect, const void *data) {
    tz_tensor *key = tz_random_key(0);
    tz_tensor *sound = tz_eye(TZ_F32, 2, 2);
    tz_tensor *index = tz_integer(0);
    tz_tensor *parts[2];
    tz_tensor *results[] = {
        tz_where(x, sound, sound),
        tz_where(sound, sound, x),
        tz_clip(sound, x, sound),
        tz_conj(x),
        tz_squeeze(tz_expand_dims(x, 0), 0),
        tz_stack(LIST(sound, x), 0),
        tz_split(x, NULL, 1, 0, parts),
        tz_tril(x, 0),
        tz_take(x, index, 0),
        tz_one_hot(tz_convert(x, TZ_I32), 2, TZ_F32),
        tz_top_k(x, 1, 0).indices,
        tz_variance(x, NONE, 0, true),
        tz_logsumexp(x, TZ_DIMS(0), true),
        tz_any(x, NONE, false),
        tz_cumsum(x, 0),
        tz_einsum("ij", &x, 1),
        tz_einsum("ii,ij,jk", LIST(sound, x, sound)),
        tz_solve(x, sound),
        tz_solve(sound, x),
        tz_triangular_solve(x, sound, NULL),
        tz_cholesky(x),
        tz_lu(x).permutation,
        tz_lu(x).l,
        tz_qr(x, true).q,
        tz_qr(x, false).r,
        tz_svd(x, false).u,
        tz_singular_values(x),
        tz_eigh(x).vectors,
        tz_fft(x, NONE),
        tz_rfft(x, TZ_DIMS(0)),
        tz_irfft(x, NONE, 5),
        tz_random_bernoulli(key, x, TZ_DIMS(2, 2)),
        tz_random_categorical(key, x, 0),
    };
    for (int i = 0; i < COUNT_OF(results); i++)
        inspect(results[i], data);
}

static void expect_failure(tz_tensor *result, const void *part) {
    assert_non_null(result);
    assert_int_not_equal(tz_tensor_status(result, &reported), TZ_OK);
    EXPECT_TEXT(reported.message, part);
}

TEST(null_is_refused_and_an_error_is_passed_on_as_it_is) {
    inspect_every_function(NULL, expect_failure, "a tensor is NULL");
    inspect_every_function(tz_get(tz_set_new(), "absent"), expect_failure, "get: ");
}

TEST(every_function_needs_a_scope) {
    tz_tensor *x = tz_retain(literal("f32[2,2]"));
    tz_scope_end();
    inspect_every_function(x, expect_failure, "scope");
    tz_release(x);
}

static void expect_another_tensor(tz_tensor *result, const void *operand) {
    EXPECT_OK(tz_tensor_status(result, &reported));
    assert_ptr_not_equal(result, operand);
}

/* A variable that was its own result would go on changing. */
TEST(no_function_returns_its_operand) {
    tz_tensor *x = tz_variable("x", TZ_F32, TZ_DIMS(2, 2), NULL);
    inspect_every_function(x, expect_another_tensor, x);
}

static void expect_no_other_failure(tz_tensor *result, UNUSED const void *data) {
    if (tz_tensor_status(result, &reported) != TZ_OK)
        EXPECT_ERROR(result, TZ_OUT_OF_MEMORY, "memory");
}

TEST(memory_can_run_out_between_any_two_ops) {
    ledger book = {0};
    for (int64_t request = 1; book.requests >= book.first_to_fail; request++) {
        book = (ledger){0};
        ledger_begin(&book);
        book.first_to_fail = book.last_to_fail = book.requests + request;
        inspect_every_function(tz_eye(TZ_F32, 2, 2), expect_no_other_failure, NULL);
        ledger_end(&book);
    }
}

TEST(a_result_cannot_have_too_many_axes) {
    tz_tensor *x = literal("i32[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]");
    EXPECT_ERROR(tz_expand_dims(x, 0), TZ_LIMIT_EXCEEDED, "expand_dims: ");
    EXPECT_ERROR(tz_stack(&x, 1, -1), TZ_LIMIT_EXCEEDED, "stack: ");
    EXPECT_ERROR(tz_one_hot(x, 2, TZ_F32), TZ_LIMIT_EXCEEDED, "one_hot: ");
    EXPECT_ERROR(tz_take(x, x, 3), TZ_LIMIT_EXCEEDED, "take: ");
    EXPECT_TYPE(tz_solve(x, x), "f32[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]");
}
