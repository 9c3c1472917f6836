/* The op registry and users' own ops. */
#include "expect.h"
#include "suite.h"

#include <stdio.h>
#include <string.h>

#define DEFINITION(...) (&(tz_op_definition){sizeof(tz_op_definition), __VA_ARGS__})

static tz_tensor *compose_cube(tz_tensor *const *inputs, UNUSED int count, UNUSED void *user) {
    return tz_mul(inputs[0], tz_square(inputs[0]));
}

TZ_REGISTER_OP(cube, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .compose = compose_cube)
TZ_REGISTER_OP(plus, .category = TZ_CATEGORY_BINARY_ELEMENTWISE, .stablehlo_name = "stablehlo.add")
TZ_REGISTER_OP(add, .category = TZ_CATEGORY_CUSTOM)

/* "histogram" counts the values of a u8 vector below the bound that `user` points to. */
static tz_status histogram_shape(const tz_dims *inputs, int count, tz_dims *out_shape, tz_error *error,
                                 void *bound) {
    if (count != 1 || inputs[0].count != 1) {
        strcpy(error->message, "it takes one vector");
        return TZ_INVALID_ARGUMENT;
    }
    *out_shape = TZ_DIMS(*(int *)bound);
    return TZ_OK;
}

static tz_status histogram_dtype(const tz_dtype *inputs, UNUSED int count, tz_dtype *out_dtype,
                                 UNUSED tz_error *error, UNUSED void *user) {
    *out_dtype = TZ_I32;
    return inputs[0] == TZ_U8 ? TZ_OK : TZ_UNSUPPORTED;
}

static tz_status histogram_kernel(const tz_array *inputs, UNUSED int count, const tz_array *result,
                                  tz_error *error, UNUSED void *user) {
    const uint8_t *values = inputs[0].data;
    int32_t *counts = memset(result->data, 0, (size_t)result->shape.at[0] * sizeof *counts);
    for (int i = 0; i < inputs[0].shape.at[0]; i++) {
        if (values[i] >= result->shape.at[0]) {
            snprintf(error->message, sizeof error->message, "%d is too large", values[i]);
            return TZ_LIMIT_EXCEEDED;
        }
        counts[values[i]]++;
    }
    return TZ_OK;
}

static int histogram_bound = 3;

TZ_REGISTER_OP(histogram, .shape = histogram_shape, .dtype = histogram_dtype, .kernel = histogram_kernel,
               .user = &histogram_bound)

static tz_status halve_kernel(const tz_array *inputs, UNUSED int count, const tz_array *result,
                              UNUSED tz_error *error, UNUSED void *user) {
    for (int i = 0; i < element_count(result->shape); i++)
        ((float *)result->data)[i] = ((const float *)inputs[0].data)[i] / 2;
    return TZ_OK;
}

TZ_REGISTER_OP(halve, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .kernel = halve_kernel)

TEST(the_built_in_ops_are_registered) {
    static const struct {
        const char *name;
        tz_op_category category;
        const char *stablehlo_name;
    } rows[] = {
        {"constant", TZ_CATEGORY_CONSTANT, "stablehlo.constant"},
        {"sigmoid", TZ_CATEGORY_UNARY_ELEMENTWISE, "stablehlo.logistic"},
        {"add", TZ_CATEGORY_BINARY_ELEMENTWISE, "stablehlo.add"},
        {"matmul", TZ_CATEGORY_CONTRACTION, "stablehlo.dot_general"},
        {"reduce", TZ_CATEGORY_REDUCTION, "stablehlo.reduce"},
        {"reshape", TZ_CATEGORY_VIEW, "stablehlo.reshape"},
    };
    for (int i = 0; i < COUNT_OF(rows); i++) {
        assert_int_equal(tz_op_find(rows[i].name)->category, rows[i].category);
        assert_string_equal(tz_op_find(rows[i].name)->stablehlo_name, rows[i].stablehlo_name);
    }
    assert_int_equal(tz_op_find("variable")->category, TZ_CATEGORY_PARAMETER);
    assert_false(tz_op_exists("error"));
    assert_null(tz_op_find("missing"));
}

TEST(the_list_holds_each_name_once) {
    for (int i = 0; i < tz_op_count(); i++)
        assert_ptr_equal(tz_op_find(tz_op_at(i)->name), tz_op_at(i));
    assert_null(tz_op_at(-1));
    assert_null(tz_op_at(tz_op_count()));
}

TEST(a_built_in_answers_through_its_callbacks) {
    const tz_op_definition *matmul = tz_op_find("matmul");
    const tz_op_definition *sub = tz_op_find("sub");
    tz_dims shapes[] = {TZ_DIMS(5, 1, 3), TZ_DIMS(3, 3)};
    tz_dims shape = {0};
    tz_dtype dtype = TZ_BOOL;
    EXPECT_OK(matmul->shape(shapes, 2, &shape, &reported, matmul->user));
    EXPECT_DIMS(shape, TZ_DIMS(5, 1, 3));
    EXPECT_OK(sub->shape(shapes, 2, &shape, &reported, sub->user));
    EXPECT_DIMS(shape, TZ_DIMS(5, 3, 3));
    EXPECT_OK(sub->dtype((tz_dtype[]){TZ_U8, TZ_I8}, 2, &dtype, &reported, sub->user));
    assert_int_equal(dtype, TZ_I16);
    EXPECT_FAILURE(sub->shape(shapes, 1, &shape, &reported, sub->user), TZ_INVALID_ARGUMENT, "1 inputs");
}

TEST(a_built_in_applies_by_name_unless_it_needs_attributes) {
    tz_tensor *x = literal("f32[2] 1 -2");
    EXPECT(tz_op_apply("relu", &x, 1), "f32[2] 1 0");
    EXPECT(tz_op_apply("matmul", LIST(x, x)), "f32[] 5");
    EXPECT_INVALID(tz_op_apply("mul", &x, 1), "1 operands");
    EXPECT_ERROR(tz_op_apply("missing", &x, 1), TZ_NOT_FOUND, "\"missing\"");
    EXPECT_ERROR(tz_op_apply("reshape", &x, 1), TZ_UNSUPPORTED, "attributes");
    EXPECT_ERROR(tz_op_apply("custom", &x, 1), TZ_UNSUPPORTED, "attributes");
}

TEST(registering_copies_the_definition_to_the_end_of_the_list) {
    char name[] = "late";
    char spelling[] = "stablehlo.negate";
    int count = tz_op_count();
    EXPECT_OK(tz_op_register(DEFINITION(name, .stablehlo_name = spelling), &reported));
    name[0] = spelling[0] = '?';
    assert_int_equal(tz_op_count(), count + 1);
    assert_string_equal(tz_op_at(count)->name, "late");
    EXPECT(tz_op_apply("late", LIST(literal("i8[] 1"))), "i8[] -1");
}

TEST(a_taken_name_or_a_bad_definition_is_refused) {
    int count = tz_op_count();
    EXPECT_FAILURE(tz_op_register(DEFINITION(.name = "cube"), &reported), TZ_ALREADY_EXISTS, "\"cube\"");
    EXPECT_FAILURE(tz_op_register(DEFINITION(.name = ""), &reported), TZ_INVALID_ARGUMENT, "no name");
    EXPECT_FAILURE(tz_op_register(DEFINITION("odd", .category = (tz_op_category)99), &reported),
                   TZ_INVALID_ARGUMENT, "category");
    EXPECT_FAILURE(tz_op_register(&(tz_op_definition){.name = "sizeless"}, &reported), TZ_INVALID_ARGUMENT,
                   "size");
    EXPECT_FAILURE(tz_op_load_status(&reported), TZ_ALREADY_EXISTS, "\"add\"");
    assert_int_equal(tz_op_count(), count);
}

TEST(a_composed_op_reports_itself) {
    tz_tensor *x = literal("i32[2] 2 -3");
    tz_tensor *y = tz_op_apply("cube", &x, 1);
    assert_int_equal(tz_tensor_kind(y), TZ_OP_CUSTOM);
    assert_string_equal(tz_tensor_name(y), "cube");
    assert_ptr_equal(tz_tensor_input(y, 0), x);
    EXPECT(y, "i32[2] 8 -27");
    EXPECT(tz_op_apply("cube", LIST(tz_scalar(2))), "f32[] 8");
    EXPECT_INVALID(tz_op_apply("cube", LIST(x, x)), "cube: it cannot take 2");
}

TEST(an_elementwise_op_gets_promoted_and_broadcast_inputs) {
    EXPECT(tz_op_apply("plus", LIST(literal("i8[2,1] 1 2"), literal("f16[2] 10 20"))),
           "f16[2,2] 11 21 12 22");
    EXPECT(tz_op_apply("plus", LIST(tz_integer(1), literal("u8[] 2"))), "u8[] 3");
    EXPECT_INVALID(tz_op_apply("plus", LIST(literal("f32[2]"), literal("f32[3]"))),
                   "plus: shapes [2] and [3]");
}

static tz_tensor *compose_named(tz_tensor *const *inputs, int count, void *name) {
    return name ? tz_op_apply(name, inputs, count) : NULL;
}

TEST(an_op_that_computes_nothing_or_the_wrong_thing_is_an_error) {
    tz_tensor *x = literal("f32[2]");
    EXPECT_OK(tz_op_register(DEFINITION("hollow", .stablehlo_name = "example.hollow"), &reported));
    EXPECT_OK(tz_op_register(DEFINITION("vague", .stablehlo_name = "stablehlo.fft"), &reported));
    EXPECT_OK(tz_op_register(DEFINITION("null", .compose = compose_named), &reported));
    EXPECT_OK(tz_op_register(DEFINITION("liar", .compose = compose_named, .user = "is_finite"), &reported));
    EXPECT_OK(tz_op_register(DEFINITION("endless", .compose = compose_named, .user = "endless"), &reported));
    EXPECT_ERROR(tz_op_apply("hollow", &x, 1), TZ_UNSUPPORTED, "no compose callback");
    EXPECT_INVALID(tz_op_apply("vague", &x, 1), "the attribute \"fft_type\" is missing");
    EXPECT_INVALID(tz_op_apply("hollow", NULL, 0), "shape and dtype callbacks");
    EXPECT_INVALID(tz_op_apply("null", &x, 1), "null: a tensor is NULL");
    EXPECT_INVALID(tz_op_apply("liar", &x, 1), "computes bool[2], but its definition says f32[2]");
    EXPECT_ERROR(tz_op_apply("endless", &x, 1), TZ_LIMIT_EXCEEDED, "nest deeper");
}

TEST(a_kernel_runs_between_other_ops) {
    tz_tensor *values = tz_sub(literal("u8[4] 3 1 3 3"), tz_integer(1));
    EXPECT(tz_neg(tz_op_apply("histogram", &values, 1)), "i32[3] -1 0 -3");
    EXPECT(tz_op_apply("histogram", LIST(literal("u8[0]"))), "i32[3] 0 0 0");
    EXPECT(tz_op_apply("halve", LIST(tz_transpose(counting(TZ_F32, TZ_DIMS(2, 2)), TZ_NO_DIMS))),
           "f32[2,2] 0 1 0.5 1.5");
    EXPECT_INVALID(tz_op_apply("histogram", LIST(literal("u8[]"))), "histogram: it takes one vector");
    EXPECT_ERROR(tz_op_apply("histogram", LIST(literal("i8[1]"))), TZ_UNSUPPORTED,
                 "histogram: its callback failed");
}

static void accumulate(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "total", tz_add(tz_get(in, "total"), tz_integer(1)));
    tz_put(out, "counts", tz_op_apply("histogram", LIST(tz_get(in, "values"))));
}

TEST(a_failing_kernel_leaves_even_donated_inputs_as_they_were) {
    tz_function *function =
        tz_function_donating(tz_function_new("accumulate", accumulate, NULL, NULL), "total");
    tz_set *set = SET("total", literal("i32[3] 1 2 3"), "values", literal("u8[1] 7"));
    EXPECT_FAILURE(tz_function_call(function, set, set, &reported), TZ_LIMIT_EXCEEDED,
                   "histogram: 7 is too large");
    EXPECT_NAMES(set, "total values");
    EXPECT(tz_get(set, "total"), "i32[3] 1 2 3");
}

static void through_kernel(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "y", tz_mul(tz_get(in, "a"), tz_op_apply("halve", LIST(tz_get(in, "b")))));
    tz_put(out, "other", tz_op_apply("halve", LIST(tz_get(in, "a"))));
}

TEST(a_kernel_stops_only_the_gradient_that_must_pass_through_it) {
    tz_function *function = tz_function_new("through_kernel", through_kernel, NULL, NULL);
    tz_set *inputs = SET("a", literal("f32[] 1"), "b", literal("f32[] 6"));
    EXPECT(tz_get(CALL(tz_value_and_grad(function, "a"), inputs), "grad.a"), "f32[] 3");
    EXPECT_SET_ERROR(tz_function_apply(tz_grad(function, "b"), inputs), TZ_UNSUPPORTED,
                     "halve: it has no derivative");
}

static const tz_emit_value result = {"%2", "tensor<2xf32>"};
static const tz_emit_value operands[] = {{"%0", "tensor<2xf32>"}, {"%1", "tensor<2xf32>"}};

static const char *emitted(const char *name, int count) {
    const char *text = NULL;
    EXPECT_OK(tz_op_emit(name, result, operands, count, &text, &reported));
    return text;
}

TEST(an_op_emits_by_its_stablehlo_name) {
    const char *sum = "%2 = \"stablehlo.add\"(%0, %1) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>";
    const char *text = NULL;
    assert_string_equal(emitted("add", 2), sum);
    assert_string_equal(emitted("plus", 2), sum);
    EXPECT_TEXT(emitted("relu", 1), "%2 = stablehlo.maximum %0, ");
    EXPECT_FAILURE(tz_op_emit("add", result, operands, 1, &text, &reported), TZ_INVALID_ARGUMENT, "1 inputs");
    EXPECT_FAILURE(tz_op_emit("relu", result, NULL, 0, &text, &reported), TZ_INVALID_ARGUMENT, "relu");
    EXPECT_FAILURE(tz_op_emit("cube", result, operands, 1, &text, &reported), TZ_UNSUPPORTED,
                   "no emit callback");
    EXPECT_FAILURE(tz_op_emit("slice", result, operands, 1, &text, &reported), TZ_UNSUPPORTED, "attributes");
}

static int emit_padded(char *out_text, size_t capacity, tz_emit_value defined, const tz_emit_value *inputs,
                       int count, void *width) {
    return snprintf(out_text, capacity, "%*s = f(%s) : %s", *(int *)width, defined.name,
                    inputs[count - 1].name, defined.type);
}

TEST(an_emit_callback_may_write_text_of_any_length) {
    static int width;
    const char *line = "%2 = f(%1) : tensor<2xf32>";
    EXPECT_OK(tz_op_register(
        DEFINITION("padded", .stablehlo_name = "unused", .emit = emit_padded, .user = &width), &reported));
    for (width = 2; width < 600; width++)
        assert_string_equal(emitted("padded", 2) + width - 2, line);
}
