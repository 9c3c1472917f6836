/* Making, inspecting and reading tensors. */
#include "expect.h"
#include "suite.h"

#include <string.h>

#define NONE TZ_NO_DIMS

TEST(dtypes_have_sizes_and_names) {
    static const size_t sizes[DTYPES] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
    for (tz_dtype dtype = TZ_BOOL; dtype <= TZ_C128; dtype++)
        assert_int_equal(tz_dtype_size(dtype), sizes[dtype]);
    assert_string_equal(tz_dtype_name(TZ_BF16), "bf16");
    assert_int_equal(tz_dtype_size((tz_dtype)DTYPES), 0);
    assert_string_equal(tz_dtype_name((tz_dtype)-1), "invalid");
}

TEST(a_constant_is_a_copy) {
    int16_t data[] = {1, 2};
    tz_tensor *x = tz_constant(TZ_I16, TZ_DIMS(2), data);
    data[0] = 9;
    EXPECT(x, "i16[2] 1 2");
    EXPECT(tz_constant(TZ_F32, TZ_DIMS(0), NULL), "f32[0]");
    EXPECT(tz_constant(TZ_BOOL, TZ_DIMS(3), (uint8_t[]){0, 2, 255}), "bool[3] 0 1 1");
}

TEST(filled_tensors) {
    EXPECT(tz_full(TZ_F16, TZ_DIMS(3), -0.0), "f16[3] -0 -0 -0");
    EXPECT(tz_full(TZ_U8, TZ_DIMS(2), 300), "u8[2] 255 255");
    EXPECT(tz_full(TZ_C128, NONE, 2), "c128[] 2");
    EXPECT(tz_zeros(TZ_BOOL, TZ_DIMS(1, 2)), "bool[1,2] 0 0");
    EXPECT(tz_zeros(TZ_I32, TZ_DIMS(0)), "i32[0]");
    EXPECT(tz_iota(TZ_I8, TZ_DIMS(2, 3), 0), "i8[2,3] 0 0 0 1 1 1");
    EXPECT(tz_iota(TZ_F32, TZ_DIMS(2, 3), -1), "f32[2,3] 0 1 2 0 1 2");
    for (tz_dtype dtype = TZ_I8; dtype <= TZ_C128; dtype++)
        EXPECT_SAME(tz_iota(dtype, TZ_DIMS(70), 0), counting(dtype, TZ_DIMS(70)));
}

TEST(a_placeholder_has_a_type_but_no_data) {
    tz_tensor *y = tz_exp(tz_placeholder(TZ_F64, TZ_DIMS(2, 3)));
    assert_int_equal(tz_tensor_elements(y), 6);
    assert_int_equal(tz_tensor_bytes(y), 48);
    EXPECT_FAILURE(tz_eval(&y, 1, &reported), TZ_INVALID_STATE, "placeholder f64[2,3]");
}

TEST(each_node_reports_its_kind_name_and_inputs) {
    tz_tensor *x = literal("f32[2,2]");
    tz_tensor *n = literal("u32[2]");
    tz_tensor *zero = tz_integer(0);
    const struct {
        tz_tensor *node;
        const char *name;
        tz_op_kind kind;
        int inputs;
    } rows[] = {
        {tz_variable("weights", TZ_F32, NONE, NULL), "weights", TZ_OP_VARIABLE, 0},
        {literal("f32[] 1"), "constant", TZ_OP_CONSTANT, 0},
        {x, "parameter", TZ_OP_PARAMETER, 0},
        {tz_iota(TZ_I32, TZ_DIMS(2), 0), "iota", TZ_OP_IOTA, 0},
        {tz_add(x, x), "add", TZ_OP_ADD, 2},
        {tz_sub(x, x), "sub", TZ_OP_SUB, 2},
        {tz_mul(x, x), "mul", TZ_OP_MUL, 2},
        {tz_div(x, x), "div", TZ_OP_DIV, 2},
        {tz_relu(x), "relu", TZ_OP_RELU, 1},
        {tz_sigmoid(n), "sigmoid", TZ_OP_SIGMOID, 1},
        {tz_floor(n), "floor", TZ_OP_FLOOR, 1},
        {tz_sign(n), "sign", TZ_OP_SIGN, 1},
        {tz_less(x, x), "compare", TZ_OP_COMPARE, 2},
        {tz_convert(x, TZ_F32), "convert", TZ_OP_CONVERT, 1},
        {tz_matmul(x, n), "matmul", TZ_OP_MATMUL, 2},
        {tz_convolution(x, x, NULL), "convolution", TZ_OP_CONVOLUTION, 2},
        {tz_reshape(x, TZ_DIMS(2, 2)), "reshape", TZ_OP_RESHAPE, 1},
        {tz_transpose(x, TZ_DIMS(0, 1)), "transpose", TZ_OP_TRANSPOSE, 1},
        {tz_broadcast(x, TZ_DIMS(2, 2)), "broadcast", TZ_OP_BROADCAST, 1},
        {tz_slice(x, TZ_DIMS(1), TZ_DIMS(0), TZ_DIMS(-1)), "slice", TZ_OP_SLICE, 1},
        {tz_pad(x, zero, NONE, NONE, NONE), "pad", TZ_OP_PAD, 2},
        {tz_concatenate(LIST(x, x, x), 0), "concatenate", TZ_OP_CONCATENATE, 3},
        {tz_gather(x, n, 0), "gather", TZ_OP_GATHER, 2},
        {tz_scatter_add(x, n, x, 0), "scatter", TZ_OP_SCATTER, 3},
        {tz_dynamic_slice(n, &zero, 1, TZ_DIMS(1)), "dynamic_slice", TZ_OP_DYNAMIC_SLICE, 2},
        {tz_dynamic_update_slice(n, n, &zero, 1), "dynamic_update_slice", TZ_OP_DYNAMIC_UPDATE_SLICE, 3},
        {tz_sum(x, TZ_DIMS(0), true), "reduce", TZ_OP_REDUCE, 1},
        {tz_max(x, TZ_DIMS(0), false), "reduce", TZ_OP_REDUCE, 1},
        {tz_reduce_window(n, TZ_MAX, zero, &(tz_window){sizeof(tz_window), .shape = TZ_DIMS(2)}),
         "reduce_window", TZ_OP_REDUCE_WINDOW, 2},
        {tz_sort(x, 0, TZ_ASCENDING), "sort", TZ_OP_SORT, 1},
        {tz_sort(n, 0, TZ_ASCENDING), "sort", TZ_OP_SORT, 1},
        {tz_argsort(x, n, 0, TZ_ASCENDING), "argsort", TZ_OP_ARGSORT, 2},
    };
    for (int i = 0; i < COUNT_OF(rows); i++) {
        assert_string_equal(tz_tensor_name(rows[i].node), rows[i].name);
        assert_int_equal(tz_tensor_kind(rows[i].node), rows[i].kind);
        assert_int_equal(tz_tensor_input_count(rows[i].node), rows[i].inputs);
        for (int j = 0; j < i; j++)
            assert_int_not_equal(tz_tensor_id(rows[i].node), tz_tensor_id(rows[j].node));
    }
}

TEST(broadcasts_and_conversions_are_nodes_too) {
    tz_tensor *x = literal("f32[2] 1 2");
    tz_tensor *n = literal("i32[] 3");
    tz_tensor *sum = tz_add(x, n);
    tz_tensor *widened = tz_tensor_input(sum, 1);
    assert_ptr_equal(tz_tensor_input(sum, 0), x);
    assert_int_equal(tz_tensor_kind(widened), TZ_OP_BROADCAST);
    assert_int_equal(tz_tensor_kind(tz_tensor_input(widened, 0)), TZ_OP_CONVERT);
    assert_ptr_equal(tz_tensor_input(tz_tensor_input(widened, 0), 0), n);
    EXPECT_INVALID(tz_tensor_input(sum, 2), "add has 2 inputs");
    EXPECT_INVALID(tz_tensor_input(sum, -1), "add has 2 inputs");
}

TEST(evaluating_cuts_the_edges_of_only_what_was_asked_for) {
    tz_tensor *x = literal("f32[1,1] 3");
    tz_tensor *inner = tz_matmul(x, x);
    tz_tensor *outer = tz_matmul(inner, x);
    int64_t before = tz_context_compilations(NULL);
    EXPECT_OK(tz_eval(LIST(outer, tz_neg(outer), outer, x), &reported));
    assert_int_equal(tz_context_compilations(NULL), before + 1);
    assert_int_equal(tz_tensor_input_count(outer), 0);
    assert_int_equal(tz_tensor_kind(outer), TZ_OP_MATMUL);
    assert_int_equal(tz_tensor_input_count(inner), 2);
    EXPECT(outer, "f32[1,1] 27");
    assert_int_equal(tz_context_compilations(NULL), before + 1);
    EXPECT(tz_add(inner, outer), "f32[1,1] 36");
    EXPECT_OK(tz_eval(NULL, 0, &reported));
}

TEST(the_values_of_a_constant_are_not_part_of_compiled_code) {
    EXPECT(tz_sub(literal("i16[] 5"), literal("i16[] 3")), "i16[] 2");
    int64_t before = tz_context_compilations(NULL);
    EXPECT(tz_sub(literal("i16[] 0"), literal("i16[] 7")), "i16[] -7");
    assert_int_equal(tz_context_compilations(NULL), before);
}

TEST(reading_checks_the_size) {
    float data[3] = {0};
    double value = 0;
    EXPECT_FAILURE(tz_read(literal("f32[2] 1 2"), data, sizeof data, &reported), TZ_INVALID_ARGUMENT,
                   "f32[2] takes 8 bytes, not 12");
    EXPECT_OK(tz_read(literal("f32[0]"), NULL, 0, &reported));
    EXPECT_OK(tz_item(literal("i8[1,1] -3"), &value, &reported));
    assert_true(value == -3);
    EXPECT_FAILURE(tz_item(literal("f32[2] 1 2"), &value, &reported), TZ_INVALID_ARGUMENT, "f32[2]");
    EXPECT_FAILURE(tz_item(literal("c64[] 1"), &value, &reported), TZ_INVALID_ARGUMENT, "c64[]");
}

TEST(an_error_is_written_only_on_failure) {
    tz_error error = {TZ_INTERNAL, .message = "untouched"};
    assert_int_equal(tz_eval(LIST(tz_neg(literal("f32[] 1"))), &error), TZ_OK);
    assert_string_equal(error.message, "untouched");
}

static void expect_lent(tz_tensor *x, const int32_t *expected, size_t count) {
    const void *data = NULL;
    EXPECT_OK(tz_data(x, &data, &reported));
    assert_memory_equal(data, expected, count * sizeof *expected);
}

TEST(a_layout_changes_only_how_data_is_lent) {
    tz_tensor *x = tz_add(counting(TZ_I32, TZ_DIMS(2, 3)), tz_integer(1));
    EXPECT_DIMS(tz_tensor_layout(x), TZ_DIMS(3, 1));
    EXPECT_OK(tz_tensor_set_layout(x, TZ_DIMS(1, 2), &reported));
    EXPECT_DIMS(tz_tensor_layout(x), TZ_DIMS(1, 2));
    expect_lent(x, (int32_t[]){1, 4, 2, 5, 3, 6}, 6);
    EXPECT_OK(tz_tensor_set_layout(x, TZ_DIMS(4, 1), &reported));
    expect_lent(x, (int32_t[]){1, 2, 3, 0, 4, 5, 6}, 7);
    EXPECT(x, "i32[2,3] 1 2 3 4 5 6");
    expect_lent(tz_neg(x), (int32_t[]){-1, -2, -3, -4, -5, -6}, 6);
}

TEST(a_layout_must_give_each_element_a_place) {
    const tz_dims refused[] = {TZ_DIMS(1),    TZ_DIMS(1, 1),  TZ_DIMS(2, 1),
                               TZ_DIMS(3, 0), TZ_DIMS(-3, 1), TZ_DIMS(INT64_MAX, 1)};
    tz_tensor *x = literal("f32[2,3]");
    for (int i = 0; i < COUNT_OF(refused); i++)
        EXPECT_FAILURE(tz_tensor_set_layout(x, refused[i], &reported), TZ_INVALID_ARGUMENT, "f32[2,3]");
    EXPECT_DIMS(tz_tensor_layout(x), TZ_DIMS(3, 1));
    EXPECT_OK(tz_tensor_set_layout(literal("f32[1,3]"), TZ_DIMS(1, 1), &reported));
}

TEST(a_sharding_is_kept_and_changes_no_result) {
    char name[] = "data";
    tz_tensor *x = tz_neg(literal("f32[1,2] 1 2"));
    assert_null(tz_tensor_sharding(x, 1));
    EXPECT_OK(tz_tensor_set_sharding(x, (const char *[]){NULL, name}, 2, &reported));
    name[0] = '?';
    assert_null(tz_tensor_sharding(x, 0));
    assert_null(tz_tensor_sharding(x, 2));
    assert_string_equal(tz_tensor_sharding(x, -1), "data");
    EXPECT(tz_square(x), "f32[1,2] 1 4");

    EXPECT_FAILURE(tz_tensor_set_sharding(x, (const char *[]){"a"}, 1, &reported), TZ_INVALID_ARGUMENT,
                   "2 mesh axes");
    EXPECT_FAILURE(tz_tensor_set_sharding(x, (const char *[]){"a", "a"}, 2, &reported), TZ_INVALID_ARGUMENT,
                   "both");
    EXPECT_FAILURE(tz_tensor_set_sharding(x, (const char *[]){"", NULL}, 2, &reported), TZ_INVALID_ARGUMENT,
                   "no name");
    EXPECT_OK(tz_tensor_set_sharding(x, NULL, 0, &reported));
    assert_null(tz_tensor_sharding(x, 1));
}

TEST(an_op_sees_the_value_that_a_variable_had_when_it_was_built) {
    char name[] = "v";
    tz_tensor *v = tz_variable(name, TZ_I32, TZ_DIMS(2), NULL);
    name[0] = '?';
    tz_tensor *first = tz_add(v, tz_integer(1));
    EXPECT_OK(tz_variable_write(v, (int32_t[]){10, 20}, 8, &reported));
    tz_tensor *second = tz_add(first, v);
    EXPECT_OK(tz_variable_assign(v, tz_mul(v, v), &reported));
    EXPECT(tz_add(second, v), "i32[2] 111 421");
    EXPECT(first, "i32[2] 1 1");
    EXPECT(v, "i32[2] 100 400");
    assert_string_equal(tz_tensor_name(v), "v");
}

TEST(an_op_with_nothing_to_do_still_gives_a_tensor_of_its_own) {
    tz_tensor *v = tz_variable("v", TZ_F32, TZ_NO_DIMS, &(float){1});
    tz_tensor *results[] = {tz_dropout(NULL, v, 0), tz_collective_permute(v, &(int){0}, 1),
                            tz_convert(v, TZ_F32), tz_real(v), tz_broadcast(v, TZ_NO_DIMS)};
    EXPECT_OK(tz_variable_write(v, &(float){2}, sizeof(float), &reported));
    for (int i = 0; i < COUNT_OF(results); i++)
        EXPECT(results[i], "f32[] 1");
}

TEST(assigning_shares_storage_until_the_variable_is_written) {
    tz_tensor *v = tz_variable("v", TZ_I32, TZ_DIMS(2), NULL);
    tz_tensor *value = literal("i32[2] 1 2");
    const void *data[2];
    EXPECT_OK(tz_variable_assign(v, value, &reported));
    EXPECT_OK(tz_data(v, &data[0], &reported));
    EXPECT_OK(tz_data(value, &data[1], &reported));
    assert_ptr_equal(data[0], data[1]);
    EXPECT_OK(tz_tensor_set_layout(v, TZ_DIMS(2), &reported));
    expect_lent(v, (int32_t[]){1, 0, 2}, 3);
    EXPECT_OK(tz_variable_write(v, (int32_t[]){3, 4}, 8, &reported));
    expect_lent(v, (int32_t[]){3, 0, 4}, 3);
    EXPECT(value, "i32[2] 1 2");
}

TEST(only_a_variable_can_be_changed_and_only_to_its_own_type) {
    tz_tensor *v = tz_variable("v", TZ_F32, NONE, &(float){1});
    EXPECT_FAILURE(tz_variable_write(v, &(double){2}, 8, &reported), TZ_INVALID_ARGUMENT, "4 bytes, not 8");
    EXPECT_FAILURE(tz_variable_assign(v, literal("f32[1] 2"), &reported), TZ_INVALID_ARGUMENT,
                   "f32[], but the value is f32[1]");
    EXPECT_FAILURE(tz_variable_assign(literal("f32[] 2"), v, &reported), TZ_INVALID_ARGUMENT,
                   "not a variable");
    EXPECT(v, "f32[] 1");
}
