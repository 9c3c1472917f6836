/* The ops that move elements. */
#include "expect.h"
#include "suite.h"

#define NONE TZ_NO_DIMS

static tz_tensor *matrix(void) {
    return literal("i32[2,3] 1 2 3 4 5 6");
}

TEST(reshape) {
    EXPECT(tz_reshape(matrix(), TZ_DIMS(3, 2)), "i32[3,2] 1 2 3 4 5 6");
    EXPECT(tz_reshape(matrix(), TZ_DIMS(1, -1, 2)), "i32[1,3,2] 1 2 3 4 5 6");
    EXPECT(tz_reshape(literal("f32[1,1] 7"), NONE), "f32[] 7");
    EXPECT(tz_reshape(literal("f32[0,3]"), TZ_DIMS(5, -1)), "f32[5,0]");
    EXPECT_INVALID(tz_reshape(matrix(), TZ_DIMS(4)), "reshape: shapes [2,3] and [4]");
    EXPECT_INVALID(tz_reshape(matrix(), TZ_DIMS(4, -1)), "[4,-1]");
    EXPECT_INVALID(tz_reshape(matrix(), TZ_DIMS(-1, -1)), "[-1,-1]");
    EXPECT_INVALID(tz_reshape(matrix(), TZ_DIMS(-2, -3)), "negative");
    EXPECT_INVALID(tz_reshape(literal("f32[0,3]"), TZ_DIMS(0, -1)), "[0,-1]");
}

TEST(transpose) {
    tz_tensor *cube = counting(TZ_F32, TZ_DIMS(2, 2, 3));
    EXPECT(tz_transpose(matrix(), NONE), "i32[3,2] 1 4 2 5 3 6");
    EXPECT(tz_transpose(cube, TZ_DIMS(-1, 0, 1)), "f32[3,2,2] 0 3 6 9 1 4 7 10 2 5 8 11");
    EXPECT(tz_transpose(cube, NONE), "f32[3,2,2] 0 6 3 9 1 7 4 10 2 8 5 11");
    EXPECT(tz_transpose(literal("f32[0,2]"), NONE), "f32[2,0]");
    EXPECT_INVALID(tz_transpose(cube, TZ_DIMS(1, 0)), "not a permutation");
    EXPECT_INVALID(tz_transpose(matrix(), TZ_DIMS(1, -1)), "not distinct axes");
}

TEST(broadcast) {
    EXPECT(tz_broadcast(literal("u8[2,1] 1 2"), TZ_DIMS(2, 2, 2)), "u8[2,2,2] 1 1 2 2 1 1 2 2");
    EXPECT(tz_broadcast(literal("u8[1] 1"), TZ_DIMS(0)), "u8[0]");
    EXPECT_SAME(tz_broadcast(matrix(), TZ_DIMS(2, 3)), matrix());
    EXPECT_INVALID(tz_broadcast(matrix(), TZ_DIMS(3)), "shape [2,3] cannot be broadcast to [3]");
    EXPECT_INVALID(tz_broadcast(matrix(), TZ_DIMS(2, 1)), "shape [2,3] cannot be broadcast to [2,1]");
}

TEST(reverse) {
    EXPECT(tz_reverse(matrix(), TZ_DIMS(-1)), "i32[2,3] 3 2 1 6 5 4");
    EXPECT(tz_reverse(matrix(), TZ_DIMS(1, 0)), "i32[2,3] 6 5 4 3 2 1");
    EXPECT_SAME(tz_reverse(matrix(), NONE), matrix());
}

TEST(concatenate) {
    EXPECT(tz_concatenate(LIST(matrix(), literal("i32[1,3] 7 8 9")), 0), "i32[3,3] 1 2 3 4 5 6 7 8 9");
    EXPECT(tz_concatenate(LIST(literal("f32[2,1] 0 9"), literal("i8[2,0]"), matrix()), -1),
           "f32[2,4] 0 1 2 3 9 4 5 6");
    EXPECT_SAME(tz_concatenate(LIST(matrix()), 0), matrix());
    EXPECT_INVALID(tz_concatenate(LIST(matrix(), literal("i32[3,3]")), 1), "[2,3] and [3,3]");
    EXPECT_INVALID(tz_concatenate(LIST(matrix(), literal("i32[2]")), 1), "[2,3] and [2]");
    EXPECT_INVALID(tz_concatenate(NULL, 0, 0), "at least one");
}

static tz_tensor *slice_of_six(int64_t start, int64_t stop, int64_t step) {
    return tz_slice(counting(TZ_I32, TZ_DIMS(6)), TZ_DIMS(start), TZ_DIMS(stop), TZ_DIMS(step));
}

TEST(slices_are_those_of_python) {
    EXPECT(slice_of_six(1, 6, 2), "i32[3] 1 3 5");
    EXPECT(slice_of_six(-4, -1, 1), "i32[3] 2 3 4");
    EXPECT(slice_of_six(-99, 99, 4), "i32[2] 0 4");
    EXPECT(slice_of_six(4, 2, 1), "i32[0]");
    EXPECT(slice_of_six(4, 0, -2), "i32[2] 4 2");
    EXPECT(slice_of_six(5, -1, -1), "i32[0]");
    EXPECT(slice_of_six(INT64_MAX, INT64_MIN, -1), "i32[6] 5 4 3 2 1 0");
    EXPECT(slice_of_six(-2, -99, INT64_MIN), "i32[1] 4");
    EXPECT(slice_of_six(0, 6, INT64_MAX), "i32[1] 0");
    EXPECT_INVALID(slice_of_six(0, 6, 0), "steps [0]");
}

TEST(a_slice_leaves_the_trailing_axes_whole) {
    EXPECT(tz_slice(matrix(), TZ_DIMS(1), TZ_DIMS(2), NONE), "i32[1,3] 4 5 6");
    EXPECT(tz_slice(matrix(), TZ_DIMS(1, 0), TZ_DIMS(-3, 3), TZ_DIMS(-1, 2)), "i32[2,2] 4 6 1 3");
    EXPECT_INVALID(tz_slice(matrix(), TZ_DIMS(0, 0, 0), TZ_DIMS(1, 1, 1), NONE), "slice: shape [2,3]");
}

TEST(pad) {
    tz_tensor *x = literal("f32[3] 1 2 3");
    tz_tensor *nine = tz_scalar(9);
    EXPECT(tz_pad(x, nine, TZ_DIMS(1), TZ_DIMS(2), TZ_DIMS(1)), "f32[8] 9 1 9 2 9 3 9 9");
    EXPECT(tz_pad(x, nine, TZ_DIMS(-1), TZ_DIMS(-2), TZ_DIMS(2)), "f32[4] 9 9 2 9");
    EXPECT(tz_pad(x, nine, TZ_DIMS(-4), TZ_DIMS(3), NONE), "f32[2] 9 9");
    EXPECT(tz_pad(literal("f32[0]"), nine, TZ_DIMS(1), TZ_DIMS(1), TZ_DIMS(5)), "f32[2] 9 9");
    EXPECT(tz_pad(matrix(), tz_sum(matrix(), NONE, false), TZ_DIMS(0, -2), TZ_DIMS(1, 1), NONE),
           "i32[3,2] 3 21 6 21 21 21");
    EXPECT_INVALID(tz_pad(x, nine, TZ_DIMS(-2), TZ_DIMS(-2), NONE), "crop more than all");
    EXPECT_INVALID(tz_pad(x, nine, NONE, NONE, TZ_DIMS(-1)), "interior [-1]");
    EXPECT_INVALID(tz_pad(x, x, NONE, NONE, NONE), "should be a scalar");
    EXPECT_INVALID(tz_pad(matrix(), tz_integer(0), TZ_DIMS(1), NONE, NONE), "an entry for each axis");
}

TEST(a_dynamic_slice_is_clamped_to_fit) {
    tz_tensor *x = counting(TZ_F32, TZ_DIMS(3, 4));
    EXPECT(tz_dynamic_slice(x, LIST(literal("i32[] 1"), literal("u8[] 1")), TZ_DIMS(2, 2)),
           "f32[2,2] 5 6 9 10");
    EXPECT(
        tz_dynamic_slice(x, LIST(literal("i64[] -5"), literal("u64[] 18446744073709551615")), TZ_DIMS(1, 2)),
        "f32[1,2] 2 3");
    EXPECT(tz_dynamic_slice(x, LIST(tz_integer(9), tz_integer(-9)), TZ_DIMS(1, 2)), "f32[1,2] 8 9");
    EXPECT(tz_dynamic_slice(literal("f32[] 3"), NULL, 0, NONE), "f32[] 3");
    EXPECT_INVALID(tz_dynamic_slice(x, LIST(tz_integer(0)), TZ_DIMS(1, 1)), "needs 2 starts");
    EXPECT_INVALID(tz_dynamic_slice(x, LIST(tz_integer(0), tz_scalar(0)), TZ_DIMS(1, 1)), "integer scalar");
    EXPECT_INVALID(tz_dynamic_slice(x, LIST(tz_integer(0), tz_integer(0)), TZ_DIMS(4, 1)), "does not fit");
}

TEST(a_dynamic_update_is_clamped_to_fit) {
    tz_tensor *x = matrix();
    tz_tensor *update = literal("i32[1,2] 8 9");
    EXPECT(tz_dynamic_update_slice(x, update, LIST(literal("i32[] 1"), literal("i32[] 0"))),
           "i32[2,3] 1 2 3 8 9 6");
    EXPECT(tz_dynamic_update_slice(x, update, LIST(literal("i32[] -1"), literal("i32[] 7"))),
           "i32[2,3] 1 8 9 4 5 6");
    EXPECT_SAME(tz_dynamic_update_slice(x, literal("i32[0,2]"), LIST(tz_integer(0), tz_integer(0))),
                matrix());
    EXPECT_INVALID(tz_dynamic_update_slice(update, x, LIST(tz_integer(0), tz_integer(0))), "does not fit");
}

TEST(every_dtype_moves) {
    for (tz_dtype dtype = TZ_BOOL; dtype <= TZ_C128; dtype++) {
        tz_tensor *x = tz_convert(literal("u8[2,2] 1 1 0 1"), dtype);
        EXPECT_OK(tz_eval(&x, 1, &reported));
        tz_tensor *joined = tz_concatenate(LIST(tz_transpose(x, NONE), tz_reverse(x, TZ_DIMS(0))), 1);
        tz_tensor *moved = tz_pad(joined, tz_zeros(dtype, NONE), TZ_DIMS(0, 1), TZ_DIMS(0, -1), NONE);
        EXPECT(tz_convert(moved, TZ_U8), "u8[2,4] 0 1 0 0 0 1 1 1");
    }
}

TEST(the_highest_rank_works) {
    tz_dims shape = TZ_DIMS(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3);
    tz_tensor *x = tz_transpose(tz_add(tz_reshape(matrix(), shape), tz_integer(1)), NONE);
    EXPECT(tz_reshape(x, TZ_DIMS(-1)), "i32[6] 2 5 3 6 4 7");
    EXPECT_ERROR(tz_gather(x, matrix(), 0), TZ_LIMIT_EXCEEDED, "rank 17");
}

TEST(adding_and_removing_an_axis) {
    tz_tensor *x = counting(TZ_I8, TZ_DIMS(2, 1));
    EXPECT(tz_expand_dims(x, 0), "i8[1,2,1] 0 1");
    EXPECT(tz_expand_dims(x, -1), "i8[2,1,1] 0 1");
    EXPECT(tz_expand_dims(tz_scalar(2), 0), "f32[1] 2");
    EXPECT(tz_squeeze(x, -1), "i8[2] 0 1");
    EXPECT(tz_squeeze(tz_expand_dims(literal("f32[0]"), 1), 1), "f32[0]");
    EXPECT_INVALID(tz_expand_dims(x, 3), "expand_dims: a new axis 3 is out of range for shape [2,1]");
    EXPECT_INVALID(tz_expand_dims(x, -4), "a new axis -4");
    EXPECT_INVALID(tz_squeeze(x, 0), "squeeze: axis 0 of shape [2,1] does not have size 1");
}

TEST(stack) {
    tz_tensor *a = literal("i8[2] 1 2");
    tz_tensor *b = literal("f16[2] 3 4");
    EXPECT(tz_stack(LIST(a, b), 0), "f16[2,2] 1 2 3 4");
    EXPECT(tz_stack(LIST(a, a, a), -1), "i8[2,3] 1 1 1 2 2 2");
    EXPECT(tz_stack(LIST(tz_integer(1), tz_scalar(2)), 0), "f32[2] 1 2");
    EXPECT(tz_stack(LIST(literal("f16[] 1"), tz_scalar(2)), 0), "f16[2] 1 2");
    EXPECT(tz_stack(LIST(literal("f32[0]")), 1), "f32[0,1]");
    EXPECT_INVALID(tz_stack(NULL, 0, 0), "stack: it needs at least one tensor");
    EXPECT_INVALID(tz_stack(LIST(a, literal("i8[3]")), 0), "stack: shapes [2] and [3] differ");
    EXPECT_INVALID(tz_stack(LIST(a, b), 2), "stack: a new axis 2 is out of range for shape [2]");
    EXPECT_INVALID(tz_stack(LIST(literal("i8[]"), tz_integer(200)), 0),
                   "stack: the integer 200 does not fit");
}

TEST(split) {
    tz_tensor *x = counting(TZ_I32, TZ_DIMS(2, 4));
    tz_tensor *parts[3];
    EXPECT(tz_split(x, NULL, 2, -1, parts), "i32[2,2] 0 1 4 5");
    EXPECT(parts[0], "i32[2,2] 0 1 4 5");
    EXPECT(parts[1], "i32[2,2] 2 3 6 7");
    EXPECT(tz_split(x, (int64_t[]){3, 0, 1}, 3, 1, parts), "i32[2,3] 0 1 2 4 5 6");
    EXPECT(parts[1], "i32[2,0]");
    EXPECT(parts[2], "i32[2,1] 3 7");
    EXPECT(tz_split(literal("f32[0]"), NULL, 3, 0, parts), "f32[0]");
}

TEST(a_bad_split_makes_every_part_an_error) {
    tz_tensor *x = literal("i32[2,4]");
    tz_tensor *parts[3];
    EXPECT_INVALID(tz_split(x, NULL, 3, 1, parts), "split: axis 1 of shape [2,4] cannot be cut into 3 parts");
    EXPECT_INVALID(parts[2], "of one size");
    EXPECT_INVALID(tz_split(x, (int64_t[]){1, 2}, 2, 1, parts), "the sizes given");
    EXPECT_INVALID(tz_split(x, (int64_t[]){-1, 5}, 2, 1, parts), "the sizes given");
    EXPECT_INVALID(tz_split(x, (int64_t[]){INT64_MAX, INT64_MAX, 6}, 3, 1, parts), "the sizes given");
    EXPECT_INVALID(tz_split(x, NULL, 2, 2, parts), "split: axis 2 is out of range");
    EXPECT_INVALID(tz_split(x, NULL, 0, 0, parts), "split: the list of 0 parts is impossible");
    EXPECT_INVALID(tz_split(x, NULL, 2, 0, NULL), "split: the list of 2 parts is NULL");
}

TEST(triangles) {
    tz_tensor *x = literal("f32[2,3] 1 nan 3 4 5 inf");
    EXPECT(tz_tril(x, 0), "f32[2,3] 1 0 0 4 5 0");
    EXPECT(tz_tril(x, -1), "f32[2,3] 0 0 0 4 0 0");
    EXPECT(tz_triu(x, 1), "f32[2,3] 0 nan 3 0 0 inf");
    EXPECT_SAME(tz_tril(x, INT64_MAX), x);
    EXPECT_SAME(tz_triu(x, INT64_MIN), x);
    EXPECT(tz_triu(tz_full(TZ_BOOL, TZ_DIMS(2, 2, 2), 1), 0), "bool[2,2,2] 1 1 0 1 1 1 0 1");
    EXPECT(tz_tril(literal("i8[3,0]"), 0), "i8[3,0]");
    EXPECT_INVALID(tz_triu(literal("f32[3]"), 0), "triu: f32[3] has fewer than 2 axes");
}
