/* DLPack's lifetimes and refusals. tests/jax/dlpack_test.py exchanges tensors with real peers. */
#include "io/dlpack.h"

#include "../api/expect.h"
#include "../api/suite.h"

static const float elements[] = {0, 1, 2, 3};
static const int64_t shape[] = {3};

static void count_deletion(dlpack_versioned *self) {
    ++*(int *)self->owner;
}

static dlpack_versioned three_elements(int *deletions) {
    return (dlpack_versioned){
        1, 9, deletions, count_deletion,
        .tensor = {(const char *)elements, DLPACK_CPU, 0, 1, {2, 32, 1}, shape, NULL, 4}};
}

TEST(a_tensor_is_taken_at_its_offset_and_deleted_after_its_last_export) {
    int deletions = 0;
    dlpack_versioned given = three_elements(&deletions);
    dlpack_unversioned *shared = NULL;
    tz_scope_begin(NULL);
    tz_tensor *x = tz_from_dlpack(&given);
    EXPECT(x, "f32[3] 1 2 3");
    EXPECT_OK(tz_to_dlpack_unversioned(x, &shared, &reported));
    tz_scope_end();
    assert_ptr_equal(shared->tensor.data, &elements[1]);
    tz_scope_begin(NULL);
    EXPECT(tz_from_dlpack_unversioned(shared), "f32[3] 1 2 3");
    assert_int_equal(deletions, 0);
    tz_scope_end();
    assert_int_equal(deletions, 1);
}

static void negate(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "x", tz_neg(tz_get(in, "x")));
}

TEST(what_is_shared_outlasts_donation_and_its_context) {
    tz_context *context = NULL;
    dlpack_versioned *shared = NULL;
    EXPECT_OK(tz_context_create(NULL, &context, &reported));
    tz_scope_begin(context);
    tz_tensor *x = tz_iota(TZ_F32, TZ_DIMS(4), 0);
    EXPECT_OK(tz_to_dlpack(x, &shared, &reported));
    CALL(tz_function_donating(tz_function_new("negate", negate, NULL, NULL), "x"), SET("x", x));
    tz_scope_end();
    tz_context_release(context);
    assert_memory_equal(shared->tensor.data, elements, sizeof elements);
    assert_int_equal(shared->flags, DLPACK_READ_ONLY);
    shared->deleter(shared);
}

TEST(what_is_refused_is_deleted) {
    int deletions = 0;
    dlpack_versioned given[7];
    for (int i = 0; i < COUNT_OF(given); i++)
        given[i] = three_elements(&deletions);
    given[0].major = 2;
    given[1].tensor.device_kind = 2;
    given[2].tensor.dtype.lanes = 4;
    given[3].tensor.rank = 17;
    given[4].tensor.shape = NULL;
    given[5].tensor.byte_offset = UINT64_MAX;
    given[6].tensor.data = NULL;
    const char *const reasons[] = {"version is 2.9", "device of type 2", "4 lanes", "rank is 17",
                                   "shape is NULL",  "offset",           "is NULL"};
    for (int i = 0; i < COUNT_OF(given); i++) {
        EXPECT_ERROR(tz_from_dlpack(&given[i]), i < 3 ? TZ_UNSUPPORTED : TZ_INVALID_ARGUMENT, reasons[i]);
        assert_int_equal(deletions, i + 1);
    }
    EXPECT_INVALID(tz_from_dlpack(NULL), "NULL");
    EXPECT_INVALID(tz_from_dlpack_unversioned(NULL), "NULL");
}

TEST(only_a_tensor_with_data_is_shared) {
    dlpack_versioned *shared = &(dlpack_versioned){0};
    EXPECT_FAILURE(tz_to_dlpack(literal("f32[2]"), &shared, &reported), TZ_INVALID_STATE, "placeholder");
    assert_null(shared);
    EXPECT_FAILURE(tz_to_dlpack(NULL, &shared, &reported), TZ_INVALID_ARGUMENT, "NULL");
    EXPECT_FAILURE(tz_to_dlpack(tz_scalar(1), NULL, &reported), TZ_INVALID_ARGUMENT, "out_managed");
}
