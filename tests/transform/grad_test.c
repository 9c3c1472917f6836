/* tz_grad and tz_value_and_grad, and the derivatives that differences cannot check: kinks, ties and
 * roundings. */
#include "api/expect.h"
#include "api/suite.h"

#include <string.h>

#define ALL TZ_NO_DIMS

typedef tz_tensor *unary_op(tz_tensor *x);

static void sum_of(const tz_set *in, tz_set *out, void *op) {
    tz_put(out, "sum", tz_sum((*(unary_op **)op)(tz_get(in, "x")), ALL, false));
}

static tz_tensor *slopes(unary_op *op, const char *x) {
    /* Adding zero hides the sign of a zero slope, which nothing promises. */
    return tz_add(
        tz_get(CALL(tz_grad(tz_function_new("sum_of", sum_of, &op, NULL), "x"), SET("x", literal(x))), "x"),
        tz_scalar(0));
}

static tz_tensor *at_least_one(tz_tensor *x) {
    return tz_maximum(x, tz_scalar(1));
}
static tz_tensor *at_most_one(tz_tensor *x) {
    return tz_minimum(tz_scalar(1), x);
}
static tz_tensor *largest(tz_tensor *x) {
    return tz_max(x, ALL, false);
}
static tz_tensor *pool(tz_tensor *x) {
    return tz_reduce_window(x, TZ_MAX, NULL, &(tz_window){sizeof(tz_window), .shape = TZ_DIMS(2)});
}

TEST(kinks_and_ties) {
    EXPECT(slopes(tz_relu, "f32[4] -1 -0 0 1"), "f32[4] 0 0 0 1");
    EXPECT(slopes(at_least_one, "f32[3] 0 1 2"), "f32[3] 0 0.5 1");
    EXPECT(slopes(at_most_one, "f32[3] 0 1 2"), "f32[3] 1 0.5 0");
    EXPECT(slopes(largest, "f32[3] 2 1 2"), "f32[3] 0.5 0 0.5");
    EXPECT(slopes(pool, "f32[5] 2 2 2 -inf -inf"), "f32[5] 1 1 1 1 0");
    EXPECT(slopes(tz_abs, "c64[] 0"), "c64[] 0");
}

static tz_tensor *times_itself_stopped(tz_tensor *x) {
    return tz_mul(x, tz_stop_gradient(x));
}
static tz_tensor *through_bits(tz_tensor *x) {
    return tz_bitcast(tz_bitcast(x, TZ_BF16), TZ_F16);
}
static tz_tensor *through_integers(tz_tensor *x) {
    return tz_mul(x, tz_convert(x, TZ_I32));
}
static tz_tensor *square_in_half(tz_tensor *x) {
    return tz_square(tz_convert(x, TZ_F16));
}
static tz_tensor *to_the_zeroth(tz_tensor *x) {
    return tz_pow(x, tz_scalar(0));
}
static tz_tensor *power_of_zero(tz_tensor *x) {
    return tz_pow(tz_scalar(0), x);
}

TEST(what_has_no_slope_counts_as_a_constant) {
    EXPECT(slopes(times_itself_stopped, "f32[2] 3 4"), "f32[2] 3 4");
    EXPECT(slopes(through_bits, "f16[] 3"), "f16[] 0");
    EXPECT(slopes(through_integers, "f32[] 3.5"), "f32[] 3");
    EXPECT(slopes(to_the_zeroth, "f32[4] 0 2 1e-40 nan"), "f32[4] 0 0 0 0");
    EXPECT(slopes(power_of_zero, "f32[] 2"), "f32[] 0");
}

static void power(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_put(out, "y", tz_pow(tz_get(in, "a"), tz_get(in, "b")));
}

TEST(the_hessian_of_a_zeroth_power_is_symmetric) {
    tz_set *blocks = CALL(tz_hessian(tz_function_new("power", power, NULL, NULL), "*"),
                          SET("a", literal("f64[] 2"), "b", literal("f64[] 0")));
    EXPECT_NEAR(tz_get(blocks, "y.a.b"), "f64[] 0.5");
    EXPECT_NEAR(tz_get(blocks, "y.b.a"), "f64[] 0.5");
    blocks = CALL(tz_hessian(tz_function_new("power", power, NULL, NULL), "a"),
                  SET("a", literal("f16[] 0.003"), "b", literal("f16[] 0")));
    EXPECT(tz_abs(tz_get(blocks, "y.a.a")), "f16[] 0");
}

static tz_tensor *squared(tz_tensor *x) {
    return tz_pow(x, tz_scalar(2));
}

TEST(the_slope_of_a_square_needs_no_power) {
    unary_op *op = squared;
    const char *listing = NULL;
    EXPECT_OK(tz_function_emit(tz_grad(tz_function_new("sum_of", sum_of, &op, NULL), "x"),
                               SET("x", literal("f32[9]")), TZ_STAGE_OPTIMIZED, &listing, &reported));
    assert_null(strstr(listing, "pow"));
}

/* The shape of the formulas that JAX exports: x near 0, and further out a series in 1 / x. */
static tz_tensor *piecewise(tz_tensor *x) {
    tz_tensor *series = tz_scalar(1);
    for (int term = 0; term < 8; term++)
        series = tz_add(tz_div(series, x), tz_scalar(1));
    return tz_select(tz_less(tz_abs(x), tz_scalar(1)), tz_sin(x), series);
}

TEST(a_long_formula_that_is_not_selected_puts_no_nan_in_a_slope) {
    EXPECT(slopes(piecewise, "f64[3] 0 1 -1"), "f64[3] 1 -36 4");
}

static tz_tensor *first_row_often(tz_tensor *table) {
    return tz_embedding(table, tz_zeros(TZ_I32, TZ_DIMS(4096)));
}

TEST(the_gradient_of_a_much_used_row_is_summed_in_32_bits) {
    EXPECT(slopes(first_row_often, "bf16[2,1] 1 1"), "bf16[2,1] 4096 0");
    EXPECT(slopes(first_row_often, "f16[2,1] 1 1"), "f16[2,1] 4096 0");
}

TEST(a_gradient_has_the_dtype_of_its_input) {
    EXPECT(slopes(square_in_half, "f64[2] 1.5 -3"), "f64[2] 3 -6");
    EXPECT(slopes(tz_square, "bf16[] 1.5"), "bf16[] 3");
}

static void line(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *y = tz_add(tz_mul(tz_get(in, "p.w"), tz_get(in, "x")), tz_get(in, "p.b"));
    tz_put(out, "loss", tz_square(y));
    tz_put(out, "is_positive", tz_greater(y, tz_scalar(0)));
}

static tz_set *line_inputs(void) {
    return SET("p.w", literal("f32[] 2"), "x", literal("f32[] 3"), "p.b", literal("f32[] -1"), "spare",
               literal("f32[2] 1 1"), "n", literal("i32[] 1"));
}

TEST(gradients_come_under_the_names_of_inputs_and_groups) {
    tz_function *function = tz_function_new("line", line, NULL, NULL);
    tz_set *gradients = CALL(tz_grad(function, "spare , p"), line_inputs());
    EXPECT_NAMES(gradients, "p.w p.b spare");
    EXPECT(tz_get(gradients, "p.w"), "f32[] 30");
    EXPECT(tz_get(gradients, "p.b"), "f32[] 10");
    EXPECT(tz_get(gradients, "spare"), "f32[2] 0 0");

    tz_function *both = tz_value_and_grad(function, "x");
    tz_set *out = CALL(both, line_inputs());
    EXPECT_NAMES(out, "loss is_positive grad.x");
    EXPECT(tz_get(out, "loss"), "f32[] 25");
    EXPECT(tz_get(out, "grad.x"), "f32[] 20");
    assert_string_equal(tz_function_name(both), "value_and_grad(line)");
}

static void identity(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put_group(out, NULL, in);
}

TEST(grad_says_what_it_cannot_differentiate) {
    tz_function *function = tz_function_new("line", line, NULL, NULL);
    EXPECT_SET_ERROR(tz_function_apply(tz_grad(function, "p.c"), line_inputs()), TZ_NOT_FOUND, "\"p.c\"");
    EXPECT_SET_ERROR(tz_function_apply(tz_grad(function, "*"), line_inputs()), TZ_INVALID_ARGUMENT,
                     "\"n\" is i32[]");
    tz_function *of_first = tz_grad(tz_function_new("identity", identity, NULL, NULL), "*");
    EXPECT_SET_ERROR(tz_function_apply(of_first, SET("x", literal("f32[1]"))), TZ_INVALID_ARGUMENT,
                     "f32[1], but should be a real scalar");
    EXPECT_SET_ERROR(tz_function_apply(of_first, SET("x", literal("c64[]"))), TZ_INVALID_ARGUMENT,
                     "real scalar");
    EXPECT_SET_ERROR(tz_function_apply(of_first, tz_set_new()), TZ_INVALID_ARGUMENT, "no outputs");
    EXPECT(tz_get(CALL(of_first, SET("x", tz_scalar(5))), "x"), "f64[] 1");
}

static void scale(const tz_set *in, tz_set *out, void *factor) {
    tz_put(out, "y", tz_mul(tz_get(in, "x"), factor));
}

TEST(a_gradient_reads_a_captured_variable_at_each_call) {
    tz_tensor *factor = tz_variable("factor", TZ_F32, TZ_NO_DIMS, &(float){2});
    tz_function *gradient = tz_grad(tz_function_new("scale", scale, factor, NULL), "x");
    EXPECT(tz_get(CALL(gradient, SET("x", factor)), "x"), "f32[] 2");
    EXPECT_OK(tz_variable_write(factor, &(float){5}, sizeof(float), &reported));
    EXPECT(tz_get(CALL(gradient, SET("x", factor)), "x"), "f32[] 5");
}

/* x times d/dz (z x) at z = x. Mixing up the two derivatives would give 2 x^2 instead of x^2. */
static void with_inner_derivative(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *x = tz_get(in, "x");
    tz_set *inner = tz_function_apply(tz_grad(tz_function_new("scale", scale, x, NULL), "x"), in);
    tz_put(out, "y", tz_mul(x, tz_get(inner, "x")));
}

TEST(nested_derivatives_stay_apart) {
    tz_function *function = tz_function_new("outer", with_inner_derivative, NULL, NULL);
    tz_set *out = CALL(tz_value_and_grad(function, "x"), SET("x", literal("f32[] 3")));
    EXPECT(tz_get(out, "y"), "f32[] 9");
    EXPECT(tz_get(out, "grad.x"), "f32[] 6");
}

TEST(gradients_compose_to_any_order) {
    unary_op *op = tz_log;
    tz_function *function = tz_function_new("log", sum_of, &op, NULL);
    for (int order = 0; order < 4; order++)
        function = tz_grad(function, "x");
    EXPECT_NEAR(tz_get(CALL(function, SET("x", literal("f64[] 2"))), "x"), "f64[] -0.375");
}

static void loss_and_namesake(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "loss", tz_get(in, "x"));
    tz_put(out, "grad.x", tz_get(in, "x"));
}

TEST(a_gradient_never_replaces_an_output) {
    tz_function *both = tz_value_and_grad(tz_function_new("f", loss_and_namesake, NULL, NULL), "x");
    EXPECT_SET_ERROR(tz_function_apply(both, SET("x", literal("f32[] 1"))), TZ_INVALID_ARGUMENT,
                     "f has an output \"grad.x\" already");
}
