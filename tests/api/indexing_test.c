/* Gather, scatter and sort. The general forms were checked against jax.lax. */
#include "expect.h"
#include "suite.h"

static tz_tensor *grid(void) {
    return counting(TZ_I32, TZ_DIMS(3, 4));
}

TEST(the_indices_of_a_gather_replace_its_axis) {
    EXPECT(tz_gather(grid(), literal("i32[2] 2 0"), 0), "i32[2,4] 8 9 10 11 0 1 2 3");
    EXPECT(tz_gather(grid(), literal("u8[2,1] 3 1"), -1), "i32[3,2,1] 3 1 7 5 11 9");
    EXPECT(tz_gather(grid(), tz_integer(1), 1), "i32[3] 1 5 9");
    EXPECT(tz_gather(counting(TZ_F32, TZ_DIMS(2, 3, 2)), literal("i64[1] 1"), 1), "f32[2,1,2] 2 3 8 9");
    EXPECT(tz_gather(grid(), literal("i32[0]"), 0), "i32[0,4]");
    EXPECT_INVALID(tz_gather(grid(), literal("f32[1]"), 0), "should be integers");
    EXPECT_INVALID(tz_gather(literal("f32[0]"), tz_integer(0), 0), "does not fit");
}

TEST(a_gather_counts_back_from_the_end_and_then_clamps) {
    tz_tensor *x = counting(TZ_F32, TZ_DIMS(300));
    EXPECT(tz_gather(x, literal("i8[2] -1 -128"), 0), "f32[2] 299 172");
    EXPECT(tz_gather(x, literal("i32[4] 300 -301 2147483647 -2147483648"), 0), "f32[4] 299 0 299 0");
    EXPECT(tz_gather(x, literal("u64[1] 18446744073709551615"), 0), "f32[1] 299");
}

TEST(gather_along) {
    EXPECT(tz_gather_along(grid(), literal("i32[3,2] 3 0 -1 1 9 2"), -1), "i32[3,2] 3 0 7 5 11 10");
    EXPECT(tz_gather_along(grid(), literal("i32[1,4] 2 1 0 1"), 0), "i32[1,4] 8 5 2 7");
    EXPECT(tz_gather_along(literal("f32[0,4]"), literal("i32[0,1]"), 1), "f32[0,1]");
    EXPECT_INVALID(tz_gather_along(grid(), literal("i32[2,2]"), 1), "[3,4] and indices [2,2]");
}

TEST(a_scatter_applies_duplicates_in_order_and_drops_what_is_outside) {
    tz_tensor *x = literal("f32[4] 1 2 3 4");
    tz_tensor *indices = literal("i32[6] 1 1 -1 4 -5 1");
    tz_tensor *updates = literal("f32[6] 10 20 30 40 50 60");
    EXPECT(tz_scatter_set(x, indices, updates, 0), "f32[4] 1 60 3 30");
    EXPECT(tz_scatter_add(x, indices, updates, 0), "f32[4] 1 92 3 34");
    EXPECT(tz_scatter_add(x, literal("i32[3] 0 0 0"), literal("f32[3] 1e30 -1e30 5"), 0), "f32[4] 5 2 3 4");
    EXPECT(x, "f32[4] 1 2 3 4");
}

TEST(a_scatter_broadcasts_its_updates) {
    EXPECT(tz_scatter_set(grid(), literal("i32[2] 0 2"), tz_integer(-1), -1),
           "i32[3,4] -1 1 -1 3 -1 5 -1 7 -1 9 -1 11");
    EXPECT(tz_scatter_add(grid(), tz_integer(1), literal("i8[4] 10 20 30 40"), 0),
           "i32[3,4] 0 1 2 3 14 25 36 47 8 9 10 11");
    EXPECT_SAME(tz_scatter_set(grid(), literal("i32[0]"), tz_integer(5), 0), grid());
    EXPECT(tz_scatter_set(literal("f32[0]"), literal("i32[1] 0"), tz_scalar(5), 0), "f32[0]");
    EXPECT_INVALID(tz_scatter_set(grid(), literal("i32[2]"), literal("i32[3]"), 0),
                   "[3] cannot be broadcast to [2,4]");
}

TEST(general_gathers) {
    tz_indexing boxes = {sizeof boxes, .window_axes = TZ_DIMS(1, 2), .indexed_axes = TZ_DIMS(0, 1),
                         .index_vector_axis = 1};
    EXPECT(tz_gather_general(grid(), literal("i32[3,2] 0 1 2 3 -1 0"), TZ_DIMS(2, 2), &boxes),
           "i32[3,2,2] 1 2 5 6 6 7 10 11 0 1 4 5");
    tz_indexing points = {sizeof points, .collapsed_axes = TZ_DIMS(0, 1), .indexed_axes = TZ_DIMS(1, 0)};
    EXPECT(tz_gather_general(grid(), literal("i32[2,2] 3 1 0 2"), TZ_DIMS(1, 1), &points), "i32[2] 3 9");
    tz_indexing rows = {sizeof rows,
                        .window_axes = TZ_DIMS(0),
                        .operand_batch_axes = TZ_DIMS(0),
                        .index_batch_axes = TZ_DIMS(0),
                        .indexed_axes = TZ_DIMS(1),
                        .index_vector_axis = 1};
    EXPECT(tz_gather_general(grid(), literal("i32[3,1] 2 0 1"), TZ_DIMS(1, 2), &rows),
           "i32[2,3] 2 4 9 3 5 10");

    EXPECT_INVALID(tz_gather_general(grid(), literal("i32[3,2]"), TZ_DIMS(4, 2), &boxes), "does not fit");
    EXPECT_INVALID(tz_gather_general(grid(), literal("i32[3,3]"), TZ_DIMS(2, 2), &boxes), "one component");
    EXPECT_INVALID(tz_gather_general(grid(), literal("i32[2,2]"), TZ_DIMS(1, 2), &points), "size 1");
    EXPECT_INVALID(tz_gather_general(grid(), literal("i32[2,1]"), TZ_DIMS(1, 2), &rows), "batch axes");
}

TEST(a_general_scatter_drops_a_window_that_is_partly_outside) {
    tz_indexing boxes = {sizeof boxes, .window_axes = TZ_DIMS(1, 2), .indexed_axes = TZ_DIMS(0, 1),
                         .index_vector_axis = 1};
    tz_tensor *x = tz_zeros(TZ_I32, TZ_DIMS(3, 4));
    tz_tensor *indices = literal("i32[3,2] 0 1 1 2 2 3");
    tz_tensor *updates = literal("i32[3,2,2] 1 2 3 4 5 6 7 8 9 10 11 12");
    EXPECT(tz_scatter_general(x, indices, updates, TZ_SCATTER_ADD, &boxes),
           "i32[3,4] 0 1 2 0 0 3 9 6 0 0 7 8");
    EXPECT(tz_scatter_general(x, indices, updates, TZ_SCATTER_SET, &boxes),
           "i32[3,4] 0 1 2 0 0 3 5 6 0 0 7 8");
    EXPECT_INVALID(tz_scatter_general(x, indices, literal("i32[2,2,2]"), TZ_SCATTER_SET, &boxes),
                   "the indices need [3,2,2]");
    EXPECT_INVALID(tz_scatter_general(x, indices, updates, (tz_scatter_mode)2, &boxes), "not a mode");
}

TEST(sort_on_any_axis) {
    tz_tensor *x = literal("i8[2,3] 3 -1 2 0 5 -7");
    EXPECT(tz_sort(x, -1, TZ_ASCENDING), "i8[2,3] -1 2 3 -7 0 5");
    EXPECT(tz_sort(x, 0, TZ_DESCENDING), "i8[2,3] 3 5 2 0 -1 -7");
    EXPECT(tz_argsort(x, NULL, 1, TZ_ASCENDING), "i32[2,3] 1 2 0 2 0 1");
    EXPECT(tz_sort(literal("f32[2,0]"), 1, TZ_ASCENDING), "f32[2,0]");
    EXPECT_INVALID(tz_sort(x, 0, (tz_order)2), "not an order");
}

TEST(nan_sorts_last_and_the_zeros_tie) {
    tz_tensor *x = literal("f32[7] nan 0 -inf -0 inf -nan 0");
    EXPECT(tz_sort(x, 0, TZ_ASCENDING), "f32[7] -inf 0 -0 0 inf nan nan");
    EXPECT(tz_argsort(x, NULL, 0, TZ_ASCENDING), "i32[7] 2 1 3 6 4 0 5");
    EXPECT(tz_argsort(x, NULL, 0, TZ_DESCENDING), "i32[7] 0 5 4 1 3 6 2");
    EXPECT(tz_argsort(literal("c64[5] 2+1i nan 2-1i 0+nani inf"), NULL, 0, TZ_ASCENDING), "i32[5] 2 0 4 1 3");
}

TEST(argsort_carries_the_callers_tensor) {
    tz_tensor *x = literal("f32[2,3] 3 1 2 1 1 0");
    EXPECT(tz_argsort(x, literal("f64[3] 0.5 1.5 2.5"), 1, TZ_ASCENDING), "f64[2,3] 1.5 2.5 0.5 2.5 0.5 1.5");
    EXPECT_INVALID(tz_argsort(x, literal("i32[2]"), 1, TZ_ASCENDING), "argsort: shape [2]");
}

TEST(every_dtype_sorts_stably) {
    enum { LENGTH = 37, KEYS = 2 };
    number keys[LENGTH];
    number order[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        keys[i] = (number){i * i % 7 % KEYS, 0};
    for (int key = KEYS - 1, next = 0; key >= 0; key--)
        for (int i = 0; i < LENGTH; i++)
            if (keys[i].real == key)
                order[next++] = (number){i, 0};
    for (tz_dtype dtype = TZ_BOOL; dtype <= TZ_C128; dtype++)
        EXPECT_SAME(tz_argsort(tensor_of(dtype, TZ_DIMS(LENGTH), keys), NULL, 0, TZ_DESCENDING),
                    tensor_of(TZ_I32, TZ_DIMS(LENGTH), order));
}

TEST(take_shows_an_index_that_is_out_of_range) {
    tz_tensor *indices = literal("i8[4] 1 -2 2 -3");
    EXPECT(tz_take(literal("f32[2] 5 6"), indices, 0), "f32[4] 6 5 nan nan");
    EXPECT(tz_take(literal("i8[2,2] 1 2 3 4"), indices, -1), "i8[2,4] 2 1 -128 -128 4 3 -128 -128");
    EXPECT(tz_take(literal("u8[2] 5 6"), literal("u64[2] 1 18446744073709551615"), 0), "u8[2] 6 255");
    EXPECT(tz_take(counting(TZ_I32, TZ_DIMS(300)), indices, 0), "i32[4] 1 298 2 297");
    EXPECT(tz_take(counting(TZ_F32, TZ_DIMS(2, 2)), tz_integer(-1), 0), "f32[2] 2 3");
    EXPECT(tz_take(literal("f32[0,2]"), tz_integer(0), 0), "f32[2] nan nan");
    EXPECT(tz_take(literal("f32[2] 5 6"), literal("i32[0]"), 0), "f32[0]");
    EXPECT_INVALID(tz_take(indices, literal("f32[1]"), 0), "take: the indices are f32[1]");
    EXPECT_INVALID(tz_take(indices, indices, 1), "take: axis 1 is out of range for shape [4]");
}

TEST(one_hot) {
    EXPECT(tz_one_hot(literal("i32[3] 1 -1 2"), 2, TZ_F32), "f32[3,2] 0 1 0 0 0 0");
    EXPECT(tz_one_hot(tz_integer(2), 3, TZ_BOOL), "bool[3] 0 0 1");
    EXPECT(tz_sum(tz_one_hot(literal("u8[1] 3"), 300, TZ_I32), TZ_NO_DIMS, false), "i32[] 1");
    EXPECT(tz_one_hot(literal("i32[1] 0"), 0, TZ_F32), "f32[1,0]");
    EXPECT_INVALID(tz_one_hot(literal("f32[2]"), 2, TZ_F32), "one_hot: the indices are f32[2]");
    EXPECT_INVALID(tz_one_hot(literal("i32[2]"), -1, TZ_F32), "one_hot: shape [-1] has a negative size");
    EXPECT_INVALID(tz_one_hot(literal("i32[2]"), 2, (tz_dtype)99), "one_hot: 99 is not a dtype");
}

TEST(top_k) {
    tz_top_k_result top = tz_top_k(literal("f32[6] 1 -0 nan 0 1 -inf"), 5, 0);
    EXPECT(top.values, "f32[5] nan 1 1 0 -0");
    EXPECT(top.indices, "i32[5] 2 0 4 3 1");
    top = tz_top_k(literal("u8[3,2] 1 200 3 4 2 6"), 2, 0);
    EXPECT(top.values, "u8[2,2] 3 200 2 6");
    EXPECT(top.indices, "i32[2,2] 1 0 2 2");
    EXPECT(tz_top_k(literal("f32[2] 1 2"), 0, -1).values, "f32[0]");
    EXPECT_INVALID(tz_top_k(literal("f32[2,5]"), 3, 0).values,
                   "top_k: it cannot take 3 along axis 0 of shape [2,5]");
    EXPECT_INVALID(tz_top_k(literal("f32[2]"), -1, 0).indices, "it cannot take -1");
    EXPECT_INVALID(tz_top_k(literal("c64[2]"), 1, 0).indices, "top_k: it is not defined for c64[2]");
}
