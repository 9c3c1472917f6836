/* Every rule of every transformation, on each row of a table: derivatives in both modes and to second order
 * against central differences in f64, and vmap against a loop. */
#include "api/suite.h"
#include "transform/row.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LARGEST_INPUT = 128, BATCH = 3 };

static const char *name_of(int input) {
    return input == 0 ? "a" : input == 1 ? "b" : "c";
}

row rows[MOST_ROWS];
int row_count;

static tz_set *inputs_of(const row *test) {
    tz_set *inputs = tz_set_new();
    for (int i = 0; i < MOST_INPUTS && test->inputs[i]; i++) {
        tz_tensor *x = literal(test->inputs[i]);
        if (tz_tensor_kind(x) == TZ_OP_PARAMETER)
            x = sample(tz_tensor_dtype(x), tz_tensor_shape(x), test->domain.low, test->domain.high, i);
        tz_put(inputs, name_of(i), x);
    }
    return inputs;
}

static tz_tensor *build(const row *test, const tz_set *in) {
    return test->build(tz_get(in, "a"), tz_get(in, "b"), tz_get(in, "c"));
}

/* A real scalar that depends differently on each element, and on both of its parts. */
static tz_tensor *weighted_sum(tz_tensor *y, int seed) {
    return tz_real(
        tz_sum(tz_mul(y, sample(tz_tensor_dtype(y), tz_tensor_shape(y), 0.5, 1.5, seed)), NONE, false));
}

/* The square gives even a linear op a second derivative. */
static void loss(const tz_set *in, tz_set *out, void *test) {
    tz_tensor *y = build(test, in);
    tz_put(out, "loss", weighted_sum(tz_mul(y, tz_add(y, tz_scalar(3))), 7));
}

/* The inputs that are real or complex. They come first. */
static const char *varying(const tz_set *inputs) {

    int count = 0;
    while (count < tz_set_count(inputs) && is_inexact(tz_tensor_dtype(tz_get(inputs, name_of(count)))))
        count++;
    return count == 1 ? "a" : count == 2 ? "a, b" : "a, b, c";
}

static tz_tensor *direction_for(const tz_set *inputs, const char *name) {
    tz_tensor *x = tz_get(inputs, name);
    return sample(tz_tensor_dtype(x), tz_tensor_shape(x), 0.5, 1.5, name[0]);
}

static tz_set *with_directions(const tz_set *inputs) {
    tz_set *all = tz_set_new();
    tz_set *directions = tz_set_new();
    for (int i = 0; i < tz_set_count(inputs); i++)
        if (strstr(varying(inputs), name_of(i)))
            tz_put(directions, name_of(i), direction_for(inputs, name_of(i)));
    tz_put_group(all, NULL, inputs);
    tz_put_group(all, "tangent", directions);
    return all;
}

/* These two give the slope of a loss along one direction, as a loss. */
CALLBACK(slope_in_reverse) {
    tz_set *gradients = tz_function_apply(tz_grad(user, varying(in)), in);
    tz_tensor *total = tz_zeros(TZ_F64, NONE);
    EXPECT_OK(tz_set_status(gradients, &reported));
    for (int i = 0; i < tz_set_count(gradients); i++)
        total =
            tz_add(total, tz_real(tz_sum(tz_mul(tz_get(gradients, name_of(i)), direction_for(in, name_of(i))),
                                         NONE, false)));
    OUT("loss", total);
}

CALLBACK(slope_forward) {
    OUT("loss", tz_get(tz_function_apply(tz_jvp(user, NULL), with_directions(in)), "tangent.loss"));
}

static double value_of(tz_function *function, const tz_set *inputs) {
    double value = 0;
    EXPECT_OK(tz_item(tz_get(CALL(function, inputs), "loss"), &value, &reported));
    return value;
}

/* The slope of the function as one part of one element of an input moves. */
static double slope(tz_function *function, const tz_set *inputs, int input, number *elements,
                    long double *part) {
    const double step = 0x1p-18;
    const long double centre = *part;
    double values[2];
    tz_scope_begin(NULL);
    tz_tensor *x = tz_get(inputs, tz_set_name(inputs, input));
    tz_set *moved = tz_set_new();
    tz_put_group(moved, NULL, inputs);
    for (int side = 0; side < 2; side++) {
        *part = centre + (side ? step : -step);
        tz_put(moved, tz_set_name(inputs, input),
               tensor_of(tz_tensor_dtype(x), tz_tensor_shape(x), elements));
        values[side] = value_of(function, moved);
    }
    tz_scope_end();
    *part = centre;
    return (values[1] - values[0]) / (2 * step);
}

static const double TOLERANCE = 1e-6;

/* Returns what the input adds to the slope along the direction. As in JAX, the gradient by x + iy is
 * df/dx - i df/dy. */
static double expect_gradient(tz_function *function, const tz_set *inputs, int input, tz_tensor *gradient) {
    tz_tensor *x = tz_get(inputs, name_of(input));
    number elements[LARGEST_INPUT] = {0};
    number direction[LARGEST_INPUT] = {0};
    number got[LARGEST_INPUT] = {0};
    assert_in_range(tz_tensor_elements(x), 0, LARGEST_INPUT);
    expect_type(HERE, gradient, x);
    read_numbers(x, elements);
    read_numbers(direction_for(inputs, name_of(input)), direction);
    read_numbers(gradient, got);
    long double along = 0;
    for (int i = 0; i < tz_tensor_elements(x); i++) {
        double real = slope(function, inputs, input, elements, &elements[i].real);
        double imaginary = is_complex(tz_tensor_dtype(x))
                               ? -slope(function, inputs, input, elements, &elements[i].imaginary)
                               : 0;
        if (!(hypotl(got[i].real - real, got[i].imaginary - imaginary) <=
              TOLERANCE * (1 + hypot(real, imaginary))))
            fail_msg("%s by %s[%d] is %.9Lg%+.9Lgi, but differences give %.9g%+.9gi",
                     tz_function_name(function), name_of(input), i, got[i].real, got[i].imaginary, real,
                     imaginary);
        along += real * direction[i].real - imaginary * direction[i].imaginary;
    }
    return (double)along;
}

static void expect_both_modes(tz_function *function, const tz_set *inputs) {
    tz_set *gradients = CALL(tz_grad(function, varying(inputs)), inputs);
    double expected = 0;
    for (int input = 0; input < tz_set_count(gradients); input++)
        expected += expect_gradient(function, inputs, input, tz_get(gradients, name_of(input)));
    double got = value_of(CLOSURE(slope_forward, function), inputs);
    if (!(fabs(got - expected) <= TOLERANCE * (1 + fabs(expected))))
        fail_msg("the jvp of %s is %.9g, but differences give %.9g", tz_function_name(function), got,
                 expected);
}

static void for_each_row(void (*check)(tz_function *loss_of_row, const tz_set *inputs)) {
    for (int i = 0; i < row_count; i++) {
        tz_scope_begin(NULL);
        check(tz_function_new(rows[i].name, loss, &rows[i], NULL), inputs_of(&rows[i]));
        tz_scope_end();
    }
}

static tz_function *over(tz_callback *callback, tz_function *inner) {
    return tz_function_new(tz_function_name(inner), callback, inner, NULL);
}

TEST(first_derivatives) {
    for_each_row(expect_both_modes);
}

static void check_over_reverse(tz_function *function, const tz_set *inputs) {
    expect_both_modes(over(slope_in_reverse, function), inputs);
}

TEST(second_derivatives_over_reverse_mode) {
    for_each_row(check_over_reverse);
}

static void check_over_forward(tz_function *function, const tz_set *inputs) {
    expect_both_modes(over(slope_forward, function), inputs);
}

TEST(second_derivatives_over_forward_mode) {
    for_each_row(check_over_forward);
}

/* The inputs of one element of a batch. `mask` has a bit for each input that differs between them. */
static tz_set *element_of(const tz_set *inputs, int mask, int index) {
    tz_set *element = tz_set_new();
    for (int i = 0; i < tz_set_count(inputs); i++) {
        tz_tensor *x = tz_get(inputs, name_of(i));
        if (mask >> i & 1)
            x = is_inexact(tz_tensor_dtype(x)) ? tz_mul(x, tz_scalar(1 + index / 67.0))
                                               : tz_add(x, tz_integer(index));
        EXPECT_OK(tz_eval(&x, 1, &reported));
        tz_put(element, name_of(i), x);
    }
    return element;
}

/* Each entry of the sets, stacked on the last axis. */
static tz_set *stack_sets(tz_set *const *sets) {
    tz_set *stacked = tz_set_new();
    for (int i = 0; i < tz_set_count(sets[0]); i++) {
        tz_tensor *parts[BATCH];
        for (int j = 0; j < BATCH; j++)
            parts[j] = tz_set_tensor(sets[j], i);
        tz_put(stacked, tz_set_name(sets[0], i), tz_stack(parts, BATCH, -1));
    }
    EXPECT_OK(tz_set_eval(stacked, &reported));
    return stacked;
}

static void expect_alike(const char *what, const char *axes, tz_tensor *got, tz_tensor *expected) {
    number values[2][BATCH * LARGEST_INPUT];
    expect_type(HERE, got, expected);
    assert_in_range(tz_tensor_elements(got), 0, BATCH * LARGEST_INPUT);
    read_numbers(got, values[0]);
    read_numbers(expected, values[1]);
    for (int i = 0; i < tz_tensor_elements(got); i++) {
        number a = values[0][i];
        number b = values[1][i];
        if (!(hypotl(a.real - b.real, a.imaginary - b.imaginary) <=
              1e-10 * (1 + hypotl(b.real, b.imaginary))))
            fail_msg("%s over %s has %.12Lg at %d, but a loop gives %.12Lg", what, axes, a.real, i, b.real);
    }
}

CALLBACK(total_loss) {
    OUT("loss", tz_sum(tz_get(tz_function_apply(user, in), "loss"), NONE, false));
}

/* Both vmap of grad and grad of vmap. */
static void check_batch(tz_function *function, const tz_set *inputs, int mask) {
    tz_function *each = tz_value_and_grad(function, varying(inputs));
    tz_set *elements[BATCH];
    tz_set *results[BATCH];
    for (int i = 0; i < BATCH; i++)
        results[i] = CALL(each, elements[i] = element_of(inputs, mask, i));
    tz_set *expected = stack_sets(results);
    tz_set *batch = stack_sets(elements);
    char axes[64] = "*=-1";
    for (int i = 0; i < tz_set_count(inputs); i++) {
        if (!(mask >> i & 1)) {
            snprintf(axes + strlen(axes), sizeof axes - strlen(axes), ", %s=none", name_of(i));
            tz_put(batch, name_of(i), tz_get(inputs, name_of(i)));
        }
    }

    tz_function *inside = tz_vmap(each, axes, "*=-1");
    tz_function *outside = tz_grad(over(total_loss, tz_vmap(function, axes, NULL)), varying(inputs));
    tz_set *got = CALL(inside, batch);
    tz_set *gradients = CALL(outside, batch);
    for (int i = 0; i < tz_set_count(expected); i++) {
        tz_tensor *wanted = tz_set_tensor(expected, i);
        expect_alike(tz_function_name(inside), axes, tz_set_tensor(got, i), wanted);
        if (i > 0)
            expect_alike(tz_function_name(outside), axes, tz_set_tensor(gradients, i - 1),
                         mask >> (i - 1) & 1 ? wanted : tz_sum(wanted, TZ_DIMS(-1), false));
    }
}

static void check_batches(tz_function *function, const tz_set *inputs) {
    for (int mask = 1; mask < 1 << tz_set_count(inputs); mask++)
        check_batch(function, inputs, mask);
}

TEST(batches_of_each_subset_of_the_inputs) {
    for_each_row(check_batches);
}

/* These have no real operand or no real result, or are never in a program that is traced for one device and
 * one replica. */
static const char *const without_row[] = {"variable",
                                          "constant",
                                          "parameter",
                                          "iota",
                                          "not",
                                          "is_finite",
                                          "bitcast",
                                          "stop_gradient",
                                          "and",
                                          "or",
                                          "xor",
                                          "shift_left",
                                          "shift_right_arithmetic",
                                          "shift_right_logical",
                                          "compare",
                                          "check",
                                          "sharding",
                                          "exchange",
                                          "pullback"};

/* No function of the API ends in these, so it is enough for a row to have them. */
static const char *const inside_rows[] = {"lu",         "lapack",     "barrier", "checkpoint",
                                          "custom_jvp", "custom_vjp", "custom"};

static bool is_among(const char *op, const char *const *list, int count) {
    for (int i = 0; i < count; i++)
        if (strcmp(list[i], op) == 0)
            return true;
    return false;
}

static bool has_op(const row *test, const char *op) {
    tz_tensor *result = build(test, inputs_of(test));
    if (!is_among(op, inside_rows, COUNT_OF(inside_rows)))
        return strcmp(tz_tensor_name(result), op) == 0;
    const tz_txpr *program = NULL;
    char wanted[64];
    EXPECT_OK(tz_lower(&result, 1, &program, &reported));
    snprintf(wanted, sizeof wanted, "= %s ", op);
    return strcmp(op, "custom") == 0 ? tz_tensor_kind(result) == TZ_OP_CUSTOM
                                     : strstr(tz_txpr_text(program), wanted) != NULL;
}

TEST(every_op_has_a_row) {
    for (int i = 0; i < tz_op_count(); i++) {
        const char *op = tz_op_at(i)->name;
        bool is_found = is_among(op, without_row, COUNT_OF(without_row));
        for (int j = 0; !is_found && j < row_count; j++)
            is_found = has_op(&rows[j], op);
        if (!is_found)
            fail_msg("no row has the op \"%s\"", op);
    }
}
