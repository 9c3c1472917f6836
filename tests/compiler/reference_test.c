/* What the reference evaluator runs that the public ops cannot build: loops, branches and general regions. */
#include "support.h"

#include "../api/suite.h"

#include <math.h>

#define EXPECT_ELEMENTS(data, type, ...)                                                                     \
    assert_memory_equal(data, ((type[]){__VA_ARGS__}), sizeof((type[]){__VA_ARGS__}))

static void **run_alone(arena *work, const operation *op, const tensor_type *const *types, int count,
                        const void *const *inputs) {
    txpr *source = program_of_op(work, op, types, count);
    txpr_verify(work, source);
    return run_reference(work, source, inputs);
}

#define TYPES(...) (const tensor_type *[]){__VA_ARGS__}, COUNT_OF(((const tensor_type *[]){__VA_ARGS__}))
#define DATA(...) ((const void *[]){__VA_ARGS__})

/* Its inputs are %0, %1 and so on. */
static txpr *region_of(arena *work, const tensor_type *const *types, int count) {
    txpr *region = txpr_new(work, NULL);
    for (int i = 0; i < count; i++)
        txpr_input(region, types[i]);
    return region;
}

/* While a < limit, (a, b) becomes (b, a + b). The body passes one carry into the place of another. */
TEST_IN_ATTEMPT(a_loop_updates_its_carries_together) {
    const tensor_type *types[] = {SCALAR(TZ_I32), SCALAR(TZ_I32), SCALAR(TZ_I32)};
    txpr *regions[] = {region_of(work, types, 3), region_of(work, types, 3)};
    txpr_output(regions[0], append_less(regions[0], 1, 2));
    txpr_output(regions[1], APPEND(regions[1], TZ_OP_ADD, 0, 1));
    txpr_output(regions[1], 0);
    txpr_output(regions[1], 2);
    operation loop = {.kind = TZ_OP_WHILE, 2, regions};
    void **results = run_alone(work, &loop, types, 3, DATA(&(int32_t){1}, &(int32_t){0}, &(int32_t){100}));
    EXPECT_ELEMENTS(results[0], int32_t, 233);
    EXPECT_ELEMENTS(results[1], int32_t, 144);
    results = run_alone(work, &loop, types, 3, DATA(&(int32_t){1}, &(int32_t){7}, &(int32_t){0}));
    EXPECT_ELEMENTS(results[1], int32_t, 7);
}

TEST_IN_ATTEMPT(a_case_takes_its_last_branch_for_any_other_index) {
    txpr *branches[] = {region_of(work, TYPES(TYPE(TZ_I8, 2))), region_of(work, TYPES(TYPE(TZ_I8, 2)))};
    txpr *negation = region_of(work, TYPES(TYPE(TZ_I8, 2)));
    txpr_output(negation, APPEND(negation, TZ_OP_NEG, 0));
    txpr_output(branches[0],
                txpr_append(branches[0], &(operation){.kind = TZ_OP_CALL, 1, &negation}, OPERANDS(0)));
    txpr_output(branches[1], 0);
    for (int32_t index = -1; index <= 2; index++) {
        void **results = run_alone(work, &(operation){.kind = TZ_OP_CASE, 2, branches},
                                   TYPES(SCALAR(TZ_I32), TYPE(TZ_I8, 2)), DATA(&index, "\1\2"));
        EXPECT_ELEMENTS(results[0], int8_t, index ? 1 : -1, index ? 2 : -2);
    }
}

/* Of two pairs (f32, i32), the first with the greater f32. */
static txpr *greater_pair(arena *work) {
    txpr *region = region_of(work, TYPES(SCALAR(TZ_F32), SCALAR(TZ_I32), SCALAR(TZ_F32), SCALAR(TZ_I32)));
    int second_wins = append_less(region, 0, 2);
    txpr_output(region, APPEND(region, TZ_OP_SELECT, second_wins, 2, 0));
    txpr_output(region, APPEND(region, TZ_OP_SELECT, second_wins, 3, 1));
    return region;
}

TEST_IN_ATTEMPT(reductions_of_pairs) {
    txpr *region = greater_pair(work);
    const tensor_type *types[] = {TYPE(TZ_F32, 4), TYPE(TZ_I32, 4), SCALAR(TZ_F32), SCALAR(TZ_I32)};
    const void *const *data =
        DATA((float[]){1, 7, 7, -9}, (int32_t[]){10, 11, 12, 13}, &(float){-5}, &(int32_t){-1});
    void **results =
        run_alone(work, &(operation){TZ_OP_REDUCE, 1, &region, .axes = &TZ_DIMS(0)}, types, 4, data);
    EXPECT_ELEMENTS(results[0], float, 7);
    EXPECT_ELEMENTS(results[1], int32_t, 11);
    window_attributes window = {TZ_DIMS(2), TZ_DIMS(1), TZ_DIMS(0), TZ_DIMS(1), TZ_DIMS(1), TZ_DIMS(1)};
    results =
        run_alone(work, &(operation){TZ_OP_REDUCE_WINDOW, 1, &region, .window = &window}, types, 4, data);
    EXPECT_ELEMENTS(results[0], float, 7, 7, 7, -5);
    EXPECT_ELEMENTS(results[1], int32_t, 11, 11, 12, -1);
}

TEST_IN_ATTEMPT(a_scatter_of_pairs) {
    txpr *region = greater_pair(work);
    indexing_attributes indexing = {.collapsed_axes = TZ_DIMS(0),
                                    .indexed_axes = TZ_DIMS(0),
                                    .index_vector_axis = 1,
                                    .slice_sizes = TZ_DIMS(1)};
    void **results = run_alone(
        work, &(operation){TZ_OP_SCATTER, 1, &region, .indexing = &indexing},
        TYPES(TYPE(TZ_F32, 2), TYPE(TZ_I32, 2), TYPE(TZ_U8, 3), TYPE(TZ_F32, 3), TYPE(TZ_I32, 3)),
        DATA((float[]){5, 5}, (int32_t[]){0, 1}, "\1\0\1", (float[]){8, 4, 6}, (int32_t[]){10, 11, 12}));
    EXPECT_ELEMENTS(results[0], float, 5, 8);
    EXPECT_ELEMENTS(results[1], int32_t, 0, 10);
}

TEST_IN_ATTEMPT(a_region_rounds_after_each_op_and_may_hold_constants) {
    txpr *region = region_of(work, TYPES(SCALAR(TZ_U8), SCALAR(TZ_U8)));
    int sum = APPEND(region, TZ_OP_ADD, 0, 1);
    txpr_output(region, APPEND(region, TZ_OP_DIV, sum, append_number(region, SCALAR(TZ_U8), 2)));
    void **results = run_alone(work, &(operation){TZ_OP_REDUCE, 1, &region, .axes = &TZ_DIMS(0)},
                               TYPES(TYPE(TZ_U8, 1), SCALAR(TZ_U8)), DATA(&(uint8_t){200}, &(uint8_t){100}));
    EXPECT_ELEMENTS(results[0], uint8_t, 22);
}

TEST_IN_ATTEMPT(a_sort_may_compare_any_of_its_operands) {
    txpr *region = region_of(work, TYPES(SCALAR(TZ_U8), SCALAR(TZ_U8), SCALAR(TZ_F32), SCALAR(TZ_F32)));
    compare_attributes totally_less = {COMPARE_LT, true};
    txpr_output(region,
                txpr_append(region, &(operation){TZ_OP_COMPARE, .compare = &totally_less}, OPERANDS(2, 3)));
    void **results = run_alone(work, &(operation){TZ_OP_SORT, 1, &region, .axis = &(int64_t){0}},
                               TYPES(TYPE(TZ_U8, 7), TYPE(TZ_F32, 7)),
                               DATA("edgcafb", (float[]){1, 0, NAN, -0.0F, -NAN, INFINITY, -2}));
    assert_memory_equal(results[0], "abcdefg", 7);
}

TEST_IN_ATTEMPT(batch_groups_give_each_part_of_the_batch_its_own_features) {
    convolution_attributes convolution = {TZ_DIMS(0, 1), TZ_DIMS(0, 1), TZ_DIMS(0, 1), .feature_groups = 1,
                                          .batch_groups = 2};
    void **results = run_alone(work, &(operation){TZ_OP_CONVOLUTION, .convolution = &convolution},
                               TYPES(TYPE(TZ_I32, 4, 1), TYPE(TZ_I32, 2, 1)),
                               DATA((int32_t[]){1, 2, 3, 4}, (int32_t[]){10, 100}));
    EXPECT_ELEMENTS(results[0], int32_t, 10, 300, 20, 400);
}

TEST_IN_ATTEMPT(the_padding_of_a_convolution_makes_nan_of_an_infinite_weight) {
    tz_dims axes = TZ_DIMS(0, 1, 2);
    tz_dims one = TZ_DIMS(1);
    convolution_attributes convolution = {axes, axes, axes, {one, one, one, TZ_DIMS(0), one, one}, 1, 1};
    void **results =
        run_alone(work, &(operation){TZ_OP_CONVOLUTION, .convolution = &convolution},
                  TYPES(TYPE(TZ_F32, 1, 1, 1), TYPE(TZ_F32, 1, 1, 1)), DATA(&(float){2}, &(float){INFINITY}));
    const float *padded = results[0];
    assert_true(isnan(padded[0]) && padded[1] == INFINITY);
}

TEST_IN_ATTEMPT(a_short_sum_is_rounded_at_each_step_and_a_long_one_only_once) {
    txpr *region = combiner_new(work, TZ_OP_ADD, TZ_F32);
    for (int length = 64; length <= 65; length++) {
        void **results = run_alone(work, &(operation){TZ_OP_REDUCE, 1, &region, .axes = &TZ_DIMS(0)},
                                   TYPES(TYPE(TZ_F32, length), SCALAR(TZ_F32)),
                                   DATA((float[65]){0x1p24F, 1, 1}, &(float){0}));
        EXPECT_ELEMENTS(results[0], float, length == 64 ? 0x1p24F : 0x1p24F + 2);
    }
}
