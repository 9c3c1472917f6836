/* Checkpoints. */
#include "api/expect.h"
#include "api/suite.h"

#include <stdlib.h>
#include <unistd.h>

static char path[] = "/tmp/tenzr-checkpoint-XXXXXX";

__attribute__((constructor)) static void make_file(void) {
    close(mkstemp(path));
}

__attribute__((destructor)) static void remove_file(void) {
    unlink(path);
}

static void save(void) {
    tz_tensor *lazy = tz_neg(literal("f32[2] 0 nan"));
    EXPECT_OK(tz_set_save(SET("layer.w", lazy, "step", literal("i64[] 7")), path, TZ_ARCHIVE_SAFETENSORS,
                          &reported));
}

static void expect_refusal(const tz_set *expected, tz_status status, const char *part) {
    EXPECT_SET_ERROR(tz_set_restore(path, expected), status, part);
    EXPECT_SET_ERROR(tz_set_restore(path, expected), status, path);
}

TEST(a_checkpoint_comes_back_in_the_expected_order) {
    save();
    tz_set *restored = tz_set_restore(path, SET("step", tz_integer(0), "layer.w", literal("f32[2]")));
    EXPECT_NAMES(restored, "step layer.w");
    EXPECT(tz_get(restored, "step"), "i64[] 7");
    EXPECT(tz_get(restored, "layer.w"), "f32[2] -0 nan");
}

TEST(what_is_expected_as_a_c_scalar_comes_back_as_one) {
    save();
    tz_set *restored = tz_set_restore(path, SET("step", tz_integer(0), "layer.w", literal("f32[2]")));
    EXPECT(tz_add(tz_get(restored, "step"), literal("i8[] 1")), "i8[] 8");
}

TEST(a_checkpoint_must_fit) {
    save();
    tz_tensor *step = literal("i64[]");
    expect_refusal(SET("step", step, "layer.b", literal("f32[3]")), TZ_NOT_FOUND,
                   "\"layer.b\" is missing, but is expected as f32[3]");
    expect_refusal(SET("step", step, "layer.w", literal("f32[2,1]")), TZ_INVALID_ARGUMENT,
                   "\"layer.w\" is f32[2], but is expected as f32[2,1]");
    expect_refusal(SET("step", step, "layer.w", literal("bf16[2]")), TZ_INVALID_ARGUMENT,
                   "\"layer.w\" is f32[2], but is expected as bf16[2]");
    expect_refusal(SET("step", step), TZ_INVALID_ARGUMENT, "\"layer.w\" is f32[2], but is not expected");
}

TEST(a_failed_save_keeps_the_last_checkpoint) {
    save();
    EXPECT_FAILURE(tz_set_save(SET("step", tz_neg(NULL)), path, TZ_ARCHIVE_SAFETENSORS, &reported),
                   TZ_INVALID_ARGUMENT, "neg");
    EXPECT(tz_get(tz_set_load(path), "step"), "i64[] 7");
}

TEST(what_is_not_a_checkpoint_is_refused) {
    save();
    EXPECT_SET_ERROR(tz_set_restore(NULL, tz_set_new()), TZ_INVALID_ARGUMENT, "the path is NULL");
    EXPECT_SET_ERROR(tz_set_restore(path, NULL), TZ_INVALID_ARGUMENT, "a set is NULL");
    EXPECT_SET_ERROR(tz_set_restore("/no/such/file", tz_set_new()), TZ_NOT_FOUND, "/no/such/file");
    assert_int_equal(truncate(path, 20), 0);
    expect_refusal(tz_set_new(), TZ_INVALID_ARGUMENT, "cut short");
}
