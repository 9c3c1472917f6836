/* Each identity fires, and leaves every result as it was: NaN, infinities and the signs of zeros included. */
#include "graph/lower.h"
#include "ops/operands.h"
#include "passes/passes.h"
#include "support.h"

#include "../api/suite.h"

#include <math.h>
#include <string.h>

#define NONE TZ_NO_DIMS

enum { INPUTS = 5 };

/* x and y are f32[2,3], n is i32[2,3], v is f32[3] and s is an i32 scalar. */
typedef struct inputs {
    tz_tensor *x, *y, *n, *v, *s;
} inputs;

typedef struct rule {
    tz_tensor *(*build)(inputs in);
    const char *name;
    const char *remaining;
} rule;

static rule rules[100];
static int rule_count;

#define RULE(name, expression, remaining)                                                                    \
    static tz_tensor *build_##name(UNUSED inputs in) {                                                       \
        return expression;                                                                                   \
    }                                                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                              \
        rules[rule_count++] = (rule){build_##name, #name, remaining};                                        \
    }

static tz_tensor *real(double value) {
    return tz_full(TZ_F32, TZ_DIMS(2, 3), value);
}
static tz_tensor *integer(double value) {
    return tz_full(TZ_I32, TZ_DIMS(2, 3), value);
}
static tz_tensor *flip(tz_tensor *x) {
    return tz_transpose(x, NONE);
}
static tz_tensor *rows(tz_tensor *x, int64_t count) {
    return tz_broadcast(x, TZ_DIMS(count, 3));
}
static tz_tensor *no_rows(tz_tensor *x) {
    return tz_slice(x, TZ_DIMS(0), TZ_DIMS(0), NONE);
}
static tz_tensor *every(tz_tensor *x, int64_t start, int64_t step) {
    return tz_slice(x, TZ_DIMS(start), TZ_DIMS(99), TZ_DIMS(step));
}

/* clang-format off */
RULE(add_negative_zero,   tz_add(real(-0.0), in.x),                   "")
RULE(add_zero_stays,      tz_add(in.x, real(0)),                      "constant add")
RULE(add_integer_zero,    tz_add(in.n, integer(0)),                   "")
RULE(subtract_zero,       tz_sub(in.x, real(0)),                      "")
RULE(subtract_stays,      tz_sub(in.x, real(-0.0)),                   "constant sub")
RULE(from_zero_stays,     tz_sub(real(0), in.x),                      "constant sub")
RULE(difference_stays,    tz_sub(in.x, in.x),                         "sub")
RULE(times_one,           tz_mul(in.x, real(1)),                      "")
RULE(times_zero_stays,    tz_mul(in.x, real(0)),                      "constant mul")
RULE(times_integer_zero,  tz_mul(integer(0), in.n),                   "constant")
RULE(divide_by_one,       tz_div(in.n, integer(1)),                   "")
RULE(divide_by_power,     tz_div(in.x, real(-0.25)),                  "constant mul")
RULE(divide_by_3_stays,   tz_div(in.x, real(3)),                      "constant div")
RULE(tiny_divisor_stays,  tz_div(in.x, real(0x1p-140)),               "constant div")
RULE(first_power,         tz_pow(in.x, real(1)),                      "")
RULE(second_power,        tz_pow(in.x, real(2)),                      "mul")
RULE(square_of_magnitude, tz_pow(tz_abs(in.x), real(2)),              "mul")
RULE(maximum_with_lowest, tz_maximum(in.x, real(-INFINITY)),          "")
RULE(minimum_of_itself,   tz_minimum(in.x, in.x),                     "")
RULE(and_all_ones,        tz_and(in.n, integer(-1)),                  "")
RULE(and_zero,            tz_and(in.n, integer(0)),                   "constant")
RULE(or_of_itself,        tz_or(in.n, in.n),                          "")
RULE(xor_zero,            tz_xor(in.n, integer(0)),                   "")
RULE(shift_by_zero,       tz_shift_right(in.n, integer(0)),           "")
RULE(add_negation,        tz_add(tz_neg(in.y), in.x),                 "sub")
RULE(subtract_negation,   tz_sub(in.x, tz_neg(in.y)),                 "add")
RULE(negate_twice,        tz_neg(tz_neg(in.x)),                       "")
RULE(not_twice,           tz_not(tz_not(in.n)),                       "")
RULE(stop_gradient,       tz_stop_gradient(in.x),                     "")
RULE(convert_to_same,     tz_convert(in.x, TZ_F32),                   "")
RULE(bitcast_to_same,     tz_bitcast(in.x, TZ_F32),                   "")
RULE(real_of_real,        tz_real(in.x),                              "")
RULE(real_of_complex,     tz_real(tz_complex(in.x, in.y)),            "")
RULE(imag_of_complex,     tz_imag(tz_complex(in.x, in.y)),            "")
RULE(select_the_same,     tz_select(tz_less(in.x, in.y), in.x, in.x), "")
RULE(select_by_constant,  tz_select(tz_zeros(TZ_BOOL, TZ_DIMS(2, 3)), in.x, in.y), "")
RULE(complex_times_one_stays, tz_mul(tz_complex(in.x, in.y), tz_full(TZ_C64, TZ_DIMS(2, 3), 1)),
     "complex constant mul")
RULE(compute_before_broadcast, tz_mul(tz_exp(rows(in.v, 2)), real(3)), "exp constant mul broadcast")

RULE(reshape_to_same,     tz_reshape(in.x, TZ_DIMS(2, 3)),                               "")
RULE(reshape_twice,       tz_reshape(tz_reshape(in.x, TZ_DIMS(6)), TZ_DIMS(3, 2)),       "reshape")
RULE(reshape_filled,      tz_reshape(rows(in.s, 2), TZ_DIMS(6)),                         "broadcast")
RULE(broadcast_by_one,    rows(in.v, 1),                                                 "reshape")
RULE(broadcast_twice,     tz_broadcast(rows(in.v, 2), TZ_DIMS(4, 2, 3)),                 "broadcast")
RULE(broadcast_unit_axis, rows(tz_reshape(in.v, TZ_DIMS(1, 3)), 2),                      "broadcast")
RULE(transpose_unit_axis, flip(tz_reshape(in.v, TZ_DIMS(1, 3))),                         "reshape")
RULE(transpose_twice,     flip(flip(in.x)),                                              "")
RULE(transpose_broadcast, flip(rows(in.v, 2)),                                           "broadcast")
RULE(transpose_product,   flip(tz_dot_general(in.x, in.y, TZ_DIMS(0), TZ_DIMS(0), NONE, NONE)), "dot_general")
RULE(slice_whole,         every(in.x, 0, 1),                                             "")
RULE(slice_twice,         every(every(tz_reshape(in.x, TZ_DIMS(6)), 1, 2), 0, 2),        "reshape slice")
RULE(reverse_twice,       tz_reverse(tz_reverse(in.x, TZ_DIMS(1)), TZ_DIMS(1)),          "")
RULE(reverse_unit_axis,   tz_reverse(rows(in.v, 1), TZ_DIMS(0)),                         "reshape")
RULE(pad_by_nothing,      tz_pad(in.n, in.s, NONE, NONE, NONE),                          "")
RULE(concatenate_one,     tz_concatenate(TENSORS(no_rows(in.y), in.x), 0),               "")
RULE(concatenate_fewer,   tz_concatenate(TENSORS(in.x, no_rows(in.y), in.y), 0),         "concatenate")
RULE(known_dynamic_slice, tz_dynamic_slice(in.x, TENSORS(in.s, tz_integer(7)), TZ_DIMS(2, 2)), "slice")
RULE(update_everything,   tz_dynamic_update_slice(in.x, in.y, TENSORS(in.s, in.s)),      "")

RULE(empty_result,        tz_exp(no_rows(in.x)),                                         "constant")
RULE(empty_contraction,   tz_matmul(flip(no_rows(in.x)), no_rows(in.y)),                 "constant")
RULE(empty_reduction,     tz_product(no_rows(in.x), TZ_DIMS(0), false),                  "constant broadcast")
RULE(pad_of_nothing,      tz_pad(no_rows(in.n), in.s, TZ_DIMS(2, 0), NONE, NONE),        "broadcast")
RULE(scatter_nothing,     tz_scatter_set(in.v, no_rows(in.n), no_rows(in.x), 0),         "")
RULE(update_nothing,      tz_dynamic_update_slice(in.x, no_rows(in.y), TENSORS(in.s, in.s)), "")
/* clang-format on */

static inputs inputs_new(void) {
    return (inputs){tz_placeholder(TZ_F32, TZ_DIMS(2, 3)), tz_placeholder(TZ_F32, TZ_DIMS(2, 3)),
                    tz_placeholder(TZ_I32, TZ_DIMS(2, 3)), tz_placeholder(TZ_F32, TZ_DIMS(3)),
                    tz_placeholder(TZ_I32, NONE)};
}

static txpr *program_of(arena *work, inputs in, tz_tensor *output) {
    tensor_require("test", output);
    return lower(work, &(lowering){NULL, TENSORS(in.x, in.y, in.n, in.v, in.s), &output, 1,
                                   .boundary = LEAVES_ONLY})
        .program;
}

static bool are_same(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static const double awkward[] = {0, -0.0, 1, -1, 0.1, 3, -1e30, 1e-40, INFINITY, -INFINITY, NAN};

/* Each input steps through the awkward values at its own pace, so that the rounds cover every pair. */
static const void *const *awkward_inputs(arena *work, const txpr *source, int round) {
    const void **data = NEW(work, const void *, INPUTS);
    for (int i = 0; i < INPUTS; i++) {
        const tensor_type *type = input_type(source, i);
        char *elements = NEW(work, char, type_bytes(type));
        for (int j = 0; j < type_elements(type); j++) {
            int position = round * 6 + j;
            scalar_store(
                type->dtype, elements, j,
                scalar_of(type->dtype,
                          awkward[(position + i * (position / COUNT_OF(awkward))) % COUNT_OF(awkward)]));
        }
        data[i] = elements;
    }
    return data;
}

static void expect_equivalent(arena *work, txpr *before, txpr *after, int rounds) {
    const tensor_type *type = output_type(before, 0);
    assert_true(type_equal(type, output_type(after, 0)));
    for (int round = 0; round < rounds; round++) {
        const void *const *data = awkward_inputs(work, before, round);
        const void *expected = run_reference(work, before, data)[0];
        const void *actual = run_reference(work, after, data)[0];
        for (int i = 0; i < type_elements(type); i++) {
            scalar a = scalar_convert(scalar_load(type->dtype, expected, i), type->dtype, TZ_C128);
            scalar b = scalar_convert(scalar_load(type->dtype, actual, i), type->dtype, TZ_C128);
            if (!are_same(a.real, b.real) || !are_same(a.imaginary, b.imaginary))
                fail_msg("element %d went from %g to %g:\n%s%s", i, a.real, b.real, printed(work, before),
                         printed(work, after));
        }
    }
}

TEST_IN_ATTEMPT(each_rule_fires_and_changes_no_result) {
    for (int i = 0; i < rule_count; i++) {
        inputs in = inputs_new();
        txpr *before = program_of(work, in, rules[i].build(in));
        txpr *after = pass_dce(work, rewritten_by(work, simplify_rule, before));
        if (strcmp(op_names(work, after), rules[i].remaining) != 0)
            fail_msg("%s leaves \"%s\", not \"%s\"", rules[i].name, op_names(work, after),
                     rules[i].remaining);
        expect_equivalent(work, before, after, COUNT_OF(awkward) * COUNT_OF(awkward) / 6 + 1);
    }
}

static int draw(uint64_t *seed, int64_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((int64_t)(*seed >> 33) % bound);
}

static tz_dims shuffled_axes(uint64_t *seed, int rank) {
    tz_dims axes = dims_range(0, rank);
    for (int i = 1; i < rank; i++) {
        int other = draw(seed, i + 1);
        axes.at[i] = axes.at[other];
        axes.at[other] = i;
    }
    return axes;
}

static tz_tensor *random_broadcast(uint64_t *seed, tz_tensor *x) {
    tz_dims axes = shuffled_axes(seed, rank_of(x) + 1);
    tz_dims shape = dims_filled(axes.count, 1 + draw(seed, 2));
    axes.count--;
    for (int i = 0; i < axes.count; i++)
        shape.at[axes.at[i]] = x->type.shape.at[i] == 1 ? 1 + draw(seed, 2) : x->type.shape.at[i];
    return broadcast_along(x, shape, axes);
}

static tz_tensor *random_step(uint64_t *seed, tz_tensor *x, tz_tensor *earlier) {
    tz_dims shape = x->type.shape;
    tz_dims axes = shuffled_axes(seed, shape.count);
    int choice = draw(seed, 9);
    if (shape.count == 0 || (choice < 2 && shape.count < 5))
        return random_broadcast(seed, x);
    int64_t start = draw(seed, 5) - 2;
    int64_t step = 1 + draw(seed, 2);
    switch (choice) {
    case 2:
        return tz_transpose(x, axes);
    case 3:
        return tz_reshape(x, dims_pick(&shape, axes));
    case 4:
        return tz_reverse(x, TZ_DIMS(axes.at[0]));
    case 5:
        return every(x, start, step);
    case 6:
        return tz_sum(x, TZ_DIMS(axes.at[0]), step == 1);
    case 7:
        return tz_sub(dims_equal(&shape, &earlier->type.shape) ? earlier : tz_integer(start), tz_neg(x));
    default:
        return tz_div(x, tz_scalar((double)step));
    }
}

/* Rules feed each other in the pipeline, which no one row shows. */
TEST_IN_ATTEMPT(the_pipeline_changes_no_result_of_a_random_chain) {
    for (uint64_t trial = 0; trial < 2000; trial++) {
        arena *local = arena_child(work);
        scope_open(local);
        uint64_t seed = trial;
        inputs in = inputs_new();
        tz_tensor *earlier = in.y;
        tz_tensor *x = trial % 4 ? in.x : tz_add(tz_iota(TZ_F32, TZ_DIMS(2, 3), 1), real(1));
        for (int i = 0; i < 8; i++) {
            tz_tensor *next = random_step(&seed, x, earlier);
            earlier = x;
            x = next;
        }
        txpr *before = program_of(local, in, x);
        expect_equivalent(local, before, optimize(local, before), 2);
        arena_release_early(work, local);
    }
}
