/* What is composed from primitives but cannot be reached through the public ops alone. */
#include "ops/operands.h"
#include "support.h"

#include "../api/suite.h"
#include "txpr/lapack.h"

#include <math.h>
#include <string.h>

static double item(tz_tensor *x) {
    double value = NAN;
    assert_int_equal(tz_item(x, &value, NULL), TZ_OK);
    return value;
}

static void reduce_by(const tz_set *in, tz_set *out, void *region) {
    operation reduce = {TZ_OP_REDUCE, 1, (txpr *[]){region}, .axes = &TZ_DIMS(0)};
    tz_put(out, "y", primitive(&reduce, TENSORS(tz_get(in, "x"), tz_get(in, "initial"))));
}

/* `given` and `expected` hold three elements and then the initial value. */
static void expect_slopes(txpr *region, const double *given, const double *expected) {
    tz_set *set = tz_set_new();
    tz_put(set, "x", tz_constant(TZ_F64, TZ_DIMS(3), given));
    tz_put(set, "initial", tz_constant(TZ_F64, TZ_NO_DIMS, &given[3]));
    set = tz_function_apply(tz_grad(tz_function_new("reduce", reduce_by, region, NULL), "*"), set);
    for (int i = 0; i < 3; i++)
        assert_true(item(tz_gather(tz_get(set, "x"), tz_integer(i), 0)) == expected[i]);
    assert_true(item(tz_get(set, "initial")) == expected[3]);
}

TEST_IN_ATTEMPT(the_initial_value_of_a_reduction_has_a_gradient) {
    expect_slopes(combiner_new(work, TZ_OP_ADD, TZ_F64), (double[]){1, 2, 3, 4}, (double[]){1, 1, 1, 1});
    expect_slopes(combiner_new(work, TZ_OP_MAX, TZ_F64), (double[]){1, 4, 3, 4}, (double[]){0, 0.5, 0, 0.5});
    expect_slopes(combiner_new(work, TZ_OP_MIN, TZ_F64), (double[]){1, 2, 3, 4}, (double[]){1, 0, 0, 0});
}

/* Combining by 2 a b is associative, and four values give 8 times their product. */
TEST_IN_ATTEMPT(a_reduction_by_any_region_has_a_gradient) {
    txpr *region = txpr_new(work, NULL);
    int a = txpr_input(region, SCALAR(TZ_F64));
    int b = txpr_input(region, SCALAR(TZ_F64));
    int two = append_number(region, SCALAR(TZ_F64), 2);
    txpr_output(region, APPEND(region, TZ_OP_MUL, two, APPEND(region, TZ_OP_MUL, a, b)));
    expect_slopes(region, (double[]){1, 2, 3, 4}, (double[]){192, 96, 64, 48});
}

static void sum_of_op(const tz_set *in, tz_set *out, void *op) {
    tz_tensor *results[3];
    primitive_results(op, TENSORS(tz_get(in, "x")), results, 3);
    tz_put(out, "y", tz_sum(results[0], TZ_NO_DIMS, false));
}

TEST(a_primitive_without_a_derivative_says_so) {
    tz_set *set = tz_set_new();
    tz_put(set, "x", tz_full(TZ_F32, TZ_DIMS(2, 2), 1));
    operation reduce = {TZ_OP_LAPACK, .lapack = &(lapack_attributes){LAPACK_GEHRD, TZ_DIMS(1, 2)}};
    tz_function *function = tz_function_new("hessenberg", sum_of_op, &reduce, NULL);
    tz_error error;
    assert_int_equal(tz_set_status(tz_function_apply(tz_grad(function, "x"), set), &error), TZ_UNSUPPORTED);
    assert_non_null(strstr(error.message, "sgehrd: it has no derivative"));
}
