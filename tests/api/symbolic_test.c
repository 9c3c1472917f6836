/* Functions whose inputs leave sizes open: loaded ones, declared ones, and their transformations. */
#include "expect.h"
#include "suite.h"

#include <string.h>

/* The mean of the squares of an even number of elements, laid out as JAX exports it. */
static const char mean_square[] =
    "!i = tensor<i32>\n"
    "func.func @main(%x: tensor<?xf32> loc(unknown)) -> tensor<f32> {\n"
    "  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> !i\n"
    "  %two = stablehlo.constant dense<2> : !i\n"
    "  %rest = stablehlo.remainder %n, %two : !i\n"
    "  %zero = stablehlo.constant dense<0> : !i\n"
    "  %even = stablehlo.compare EQ, %rest, %zero : (!i, !i) -> tensor<i1>\n"
    "  stablehlo.custom_call @shape_assertion(%even, %rest, %n)\n"
    "      {error_message = \"{1} leaves {0}, {2} {x}\"} : (tensor<i1>, !i, !i) -> ()\n"
    "  %mean = call @_wrapped_jax_export_main(%n, %x) : (!i, tensor<?xf32>) -> tensor<f32>\n"
    "  return %mean : tensor<f32>\n"
    "}\n"
    "func.func @_wrapped_jax_export_main(%n: !i, %x: tensor<?xf32> loc(\"x\")) -> tensor<f32> {\n"
    "  %shape = stablehlo.reshape %n : (!i) -> tensor<1xi32>\n"
    "  %count = stablehlo.convert %n : (!i) -> tensor<f32>\n"
    "  %counts = stablehlo.dynamic_broadcast_in_dim %count, %shape, dims = []\n"
    "      : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>\n"
    "  %parts = stablehlo.divide %x, %counts : tensor<?xf32>\n"
    "  %mean = stablehlo.dot %x, %parts : (tensor<?xf32>, tensor<?xf32>) -> tensor<f32>\n"
    "  return %mean : tensor<f32>\n"
    "}";

static tz_function *load(void) {
    return tz_function_parse(mean_square, strlen(mean_square), NULL);
}

static tz_tensor *result_at(tz_function *function, const char *x) {
    return tz_set_tensor(CALL(function, SET("x", literal(x))), 0);
}

static tz_status call_on(tz_function *function, tz_tensor *x) {
    return tz_function_call(function, SET("x", x), tz_set_new(), &reported);
}

static void sum_rows(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "sum", tz_sum(tz_get(in, "x"), TZ_DIMS(0), false));
}

TEST(a_symbolic_program_is_compiled_once_for_each_size) {
    tz_function *function = load();
    int64_t before = tz_context_compilations(NULL);
    EXPECT(result_at(function, "f32[2] 1 3"), "f32[] 5");
    EXPECT(result_at(function, "f32[4] 2 2 2 4"), "f32[] 7");
    EXPECT(result_at(function, "f32[2] 2 4"), "f32[] 10");
    assert_int_equal(tz_context_compilations(NULL), before + 2);
}

TEST(a_size_that_breaks_a_constraint_gives_its_message) {
    tz_function *function = load();
    EXPECT_FAILURE(call_on(function, literal("f32[3] 1 2 3")), TZ_INVALID_ARGUMENT,
                   "<text>:8:3: error: 3 leaves 1, {2} {x}");
    EXPECT_FAILURE(call_on(tz_grad(function, "x"), literal("f32[1] 1")), TZ_INVALID_ARGUMENT, "1 leaves 1");
    EXPECT_FAILURE(call_on(function, literal("f32[] 1")), TZ_INVALID_ARGUMENT, "f32[], but should be f32[?]");
    EXPECT(result_at(function, "f32[2] 1 3"), "f32[] 5");
}

TEST(transformations_take_any_size) {
    tz_function *gradient = tz_grad(load(), "x");
    EXPECT_DIMS(tz_tensor_shape(tz_get(tz_function_inputs(gradient), "x")), TZ_DIMS(TZ_ANY_SIZE));
    EXPECT(result_at(gradient, "f32[2] 1 3"), "f32[2] 1 3");
    EXPECT(result_at(gradient, "f32[4] 2 4 6 8"), "f32[4] 1 2 3 4");
    EXPECT(result_at(tz_hessian(load(), "x"), "f32[2] 5 7"), "f32[2,2] 1 0 0 1");
    EXPECT(result_at(tz_grad(tz_checkpoint(load()), "x"), "f32[4] 2 4 6 8"), "f32[4] 1 2 3 4");
    tz_function *batched = tz_vmap(load(), "x", NULL);
    EXPECT(result_at(batched, "f32[1,4] 2 2 2 4"), "f32[1] 7");
    EXPECT(result_at(batched, "f32[3,2] 1 3 2 4 0 0"), "f32[3] 5 10 0");
}

TEST(compiling_needs_every_size) {
    tz_function *function = load();
    tz_executable *executable = NULL;
    const char *text = NULL;
    const char *message = "its input \"x\" is f32[?], so it must be given";
    EXPECT_FAILURE(tz_compile(function, NULL, NULL, &executable, &reported), TZ_INVALID_ARGUMENT, message);
    EXPECT_FAILURE(tz_function_emit(function, tz_function_inputs(function), TZ_STAGE_TXPR, &text, &reported),
                   TZ_INVALID_ARGUMENT, message);
    EXPECT_SET_ERROR(tz_function_outputs(function, NULL), TZ_INVALID_ARGUMENT, message);
    tz_function *fixed = tz_function_with_inputs(function, SET("x", tz_placeholder(TZ_F32, TZ_DIMS(6))));
    EXPECT_OK(tz_compile(fixed, NULL, NULL, &executable, &reported));
    assert_int_equal(tz_executable_input(executable, 0)->bytes, 6 * sizeof(float));
    tz_executable_release(executable);
    EXPECT_FAILURE(
        tz_function_status(tz_function_with_inputs(fixed, tz_function_inputs(function)), &reported),
        TZ_INVALID_ARGUMENT, "is f32[?], but should be f32[6]");
}

TEST(a_callback_can_be_declared_with_open_sizes) {
    tz_function *function =
        tz_function_with_inputs(tz_function_new("rows", sum_rows, NULL, NULL),
                                SET("x", tz_placeholder(TZ_F32, TZ_DIMS(TZ_ANY_SIZE, 2))));
    EXPECT(result_at(function, "f32[1,2] 1 2"), "f32[2] 1 2");
    EXPECT(result_at(function, "f32[2,2] 1 2 3 4"), "f32[2] 4 6");
    EXPECT_FAILURE(call_on(function, literal("f32[2,1] 1 2")), TZ_INVALID_ARGUMENT, "should be f32[?,2]");
}

TEST(an_open_placeholder_only_describes) {
    tz_tensor *open = tz_placeholder(TZ_F32, TZ_DIMS(3, TZ_ANY_SIZE));
    EXPECT_OK(tz_tensor_status(open, &reported));
    EXPECT_OK(tz_set_status(SET("x", open), &reported));
    assert_int_equal(tz_tensor_bytes(open), 0);
    EXPECT_INVALID(tz_neg(open), "f32[3,?] leaves a size open");
    EXPECT_INVALID(tz_reshape(open, TZ_DIMS(3, 0)), "leaves a size open");
    EXPECT_INVALID(tz_sum(open, TZ_DIMS(0), false), "leaves a size open");
    EXPECT_FAILURE(tz_eval(&open, 1, &reported), TZ_INVALID_ARGUMENT, "leaves a size open");
    EXPECT_INVALID(tz_placeholder(TZ_F32, TZ_DIMS(-2)), "negative");
    EXPECT_INVALID(tz_zeros(TZ_F32, TZ_DIMS(TZ_ANY_SIZE)), "negative");
}
