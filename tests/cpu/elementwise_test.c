/* Every elementwise op in every dtype that has generated code, on the values where they go wrong. */
#include "compare.h"

#include "graph/primitive.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static const double reals[] = {
    0,
    -0.0,
    1,
    -1,
    2,
    -2,
    0.5,
    -0.5,
    1.5,
    2.5,
    -2.5,
    3,
    0.1,
    -0.7,
    7.25,
    10,
    -20,
    88,
    -88,
    100,
    -104,
    127.5,
    128,
    -129,
    255.5,
    256,
    1e-3,
    1e-8,
    6e-8,
    1e-20,
    1e-39,
    -1e-44,
    1e-310,
    1.00048828125001,
    32767.9,
    65504,
    65520,
    1e5,
    2147483520,
    2147483648.0,
    -2147483649.0,
    3e9,
    4294967296.0,
    9.3e18,
    -9.3e18,
    1.8e19,
    1e30,
    FLT_MAX,
    1e300,
    INFINITY,
    -INFINITY,
    NAN,
};
static const int64_t integers[] = {
    0,
    1,
    -1,
    2,
    -2,
    3,
    7,
    8,
    -9,
    15,
    16,
    31,
    32,
    33,
    63,
    64,
    100,
    127,
    128,
    -128,
    255,
    2049,
    32767,
    -32768,
    65535,
    16777217,
    INT32_MAX,
    INT32_MIN,
    3000000001,
    UINT32_MAX,
    INT64_C(1) << 32,
    (INT64_C(1) << 53) + 1,
    INT64_MAX,
    INT64_MIN,
    INT64_MIN + 1025,
    INT64_MIN + (INT64_C(1) << 39) + 1,
};

static tz_tensor *awkward_values(tz_dtype dtype) {
    scalar data[COUNT_OF(reals) + COUNT_OF(integers)];
    int count = dtype_is(dtype, REALS) ? COUNT_OF(reals) : COUNT_OF(integers);
    for (int i = 0; i < count; i++)
        scalar_store(dtype, data, i,
                     dtype_is(dtype, REALS) ? (scalar){.real = reals[i]} : (scalar){.integer = integers[i]});
    return tz_constant(dtype, TZ_DIMS(count), data);
}

/* Each value meets each other. */
static void apply_to_pairs(const tz_set *in, tz_set *out, void *user) {
    const operation *op = user;
    tz_tensor *x = tz_get(in, "x");
    tz_dims square = dims_filled(2, tz_tensor_elements(x));
    tz_tensor *a = broadcast_along(x, square, TZ_DIMS(0));
    tz_tensor *b = broadcast_along(x, square, TZ_DIMS(1));
    int count = op_table[op->kind].operand_count;
    tz_put(out, "y",
           count == 1   ? primitive(op, &x, 1)
           : count == 2 ? primitive(op, TENSORS(a, b))
                        : primitive(op, TENSORS(tz_less(a, b), a, b)));
}

static bool is_correctly_rounded(tz_op_kind kind) {
    return !op_is(kind, COSTLY) || kind == TZ_OP_DIV || kind == TZ_OP_SQRT || kind == TZ_OP_REM;
}

static void check(operation op, tz_dtype dtype) {
    static const double epsilons[] = {
        [TZ_F16] = 0x1p-10, [TZ_BF16] = 0x1p-7, [TZ_F32] = 3 * FLT_EPSILON, [TZ_F64] = 3 * DBL_EPSILON};
    static const double smallest[] = {
        [TZ_F16] = 0x1p-24, [TZ_BF16] = 0x1p-133, [TZ_F32] = 3 * FLT_TRUE_MIN, [TZ_F64] = 3 * DBL_TRUE_MIN};
    char label[64];
    snprintf(label, sizeof label, "%s of %s", op_table[op.kind].name, tz_dtype_name(dtype));
    bool is_exact = is_correctly_rounded(op.kind);
    tz_scope_begin(NULL);
    tz_set *inputs = tz_set_new();
    tz_put(inputs, "x", awkward_values(dtype));
    assert_engines_agree(tz_function_new("pairs", apply_to_pairs, &op, NULL), inputs,
                         (comparison){label, NULL, is_exact ? 0 : epsilons[dtype],
                                      is_exact ? 0 : smallest[dtype], .checks_zero_sign = true});
    tz_scope_end();
}

static void plain_ops_match_the_reference(void **state) {
    (void)state;
    for (tz_op_kind kind = 0; kind < (tz_op_kind)OP_COUNT; kind++)
        for (tz_dtype dtype = TZ_BOOL; dtype <= TZ_F64; dtype++)
            if (op_is(kind, ELEMENTWISE) && !op_table[kind].fields && kind != TZ_OP_COMPLEX &&
                (kind == TZ_OP_SELECT || dtype_is(dtype, op_table[kind].dtypes)))
                check((operation){.kind = kind}, dtype);
}

static void comparisons_match_the_reference(void **state) {
    (void)state;
    for (tz_dtype dtype = TZ_BOOL; dtype <= TZ_F64; dtype++)
        for (int i = 0; i < 2 * COMPARE_DIRECTIONS; i++)
            check((operation){TZ_OP_COMPARE, .compare = &(compare_attributes){i / 2, i % 2}}, dtype);
}

static void conversions_match_the_reference(void **state) {
    (void)state;
    for (tz_dtype from = TZ_BOOL; from <= TZ_F64; from++) {
        for (int64_t to = TZ_BOOL; to <= TZ_F64; to++) {
            check((operation){TZ_OP_CONVERT, .dtype = &to}, from);
            if (from != TZ_BOOL && to != TZ_BOOL && dtype_bits(from) == dtype_bits((tz_dtype)to))
                check((operation){TZ_OP_BITCAST, .dtype = &to}, from);
        }
    }
}

/* Quotients of every size, each with the dividends on both sides of a multiple of the divisor. */
static void divide_near_multiples(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *b = tz_get(in, "b");
    tz_tensor *multiple = tz_mul(primitive(&(operation){.kind = TZ_OP_DIV}, TENSORS(tz_get(in, "a"), b)), b);
    tz_tensor *a = tz_concatenate(TENSORS(tz_get(in, "a"), multiple, tz_sub(multiple, tz_integer(1))), 0);
    b = tz_concatenate(TENSORS(b, b, b), 0);
    tz_put(out, "quotient", primitive(&(operation){.kind = TZ_OP_DIV}, TENSORS(a, b)));
    tz_put(out, "remainder", primitive(&(operation){.kind = TZ_OP_REM}, TENSORS(a, b)));
}

static void integer_division_is_exact(void **state) {
    (void)state;
    enum { COUNT = 30000 };
    static uint64_t data[COUNT];
    uint64_t seed = 1;
    for (tz_dtype dtype = TZ_BOOL + 1; dtype_is(dtype, INTEGERS); dtype++) {
        tz_set *inputs = tz_set_new();
        for (char name[] = "a"; name[0] <= 'b'; name[0]++) {
            for (int i = 0; i < COUNT; i++) {
                uint64_t bits = random_next(&seed) >> random_between(&seed, 64 - dtype_bits(dtype), 63);
                scalar_store(dtype, data, i, (scalar){.bits = random_next(&seed) % 4 ? bits : ~bits});
            }
            tz_put(inputs, name, tz_constant(dtype, TZ_DIMS(COUNT), data));
        }
        assert_engines_agree(tz_function_new("divide", divide_near_multiples, NULL, NULL), inputs,
                             (comparison){.label = tz_dtype_name(dtype)});
    }
}

static tz_set *complex_grid(tz_dtype dtype, const double *parts, int count) {
    scalar data[64];
    for (int i = 0; i < count * count; i++)
        scalar_store(dtype, data, i, (scalar){.real = parts[i / count], .imaginary = parts[i % count]});
    tz_set *inputs = tz_set_new();
    tz_put(inputs, "x", tz_constant(dtype, TZ_DIMS((int64_t)count * count), data));
    return inputs;
}

static void check_complex(operation op, tz_dtype dtype, const double *parts, int count) {
    tz_set *inputs = complex_grid(dtype, parts, count);
    assert_engines_agree(tz_function_new("pairs", apply_to_pairs, &op, NULL), inputs,
                         (comparison){op_table[op.kind].name,
                                      .relative = 4 * (dtype == TZ_C64 ? FLT_EPSILON : DBL_EPSILON),
                                      .absolute = 1e-44});
}

static void complex_ops_match_the_reference(void **state) {
    (void)state;
    static const double finite[] = {0, 1, -2.5, 0.1, 1e-15, -3e17, 89};
    static const double extreme[] = {0, -1, 3, 1e-30, -2e38, INFINITY, NAN};

    static const tz_op_kind on_any[] = {TZ_OP_NEG, TZ_OP_ADD, TZ_OP_SUB, TZ_OP_ABS, TZ_OP_REAL, TZ_OP_IMAG};
    static const tz_op_kind on_finite[] = {TZ_OP_MUL, TZ_OP_DIV, TZ_OP_EXP};
    for (tz_dtype dtype = TZ_C64; dtype <= TZ_C128; dtype++) {
        for (int i = 0; i < COUNT_OF(on_any); i++)
            check_complex((operation){.kind = on_any[i]}, dtype, extreme, COUNT_OF(extreme));
        for (int i = 0; i < COUNT_OF(on_finite); i++)
            check_complex((operation){.kind = on_finite[i]}, dtype, finite, COUNT_OF(finite));

        for (int direction = COMPARE_EQ; direction <= COMPARE_NE; direction++)
            check_complex((operation){TZ_OP_COMPARE, .compare = &(compare_attributes){direction, false}},
                          dtype, extreme, COUNT_OF(extreme));
        for (int64_t to = TZ_BOOL; to <= TZ_C128; to++)
            check_complex((operation){TZ_OP_CONVERT, .dtype = &to}, dtype, extreme, COUNT_OF(extreme));
    }
}

static void size_of_quotients(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *x = tz_get(in, "x");
    tz_put(out, "size", tz_abs(tz_div(tz_reshape(x, TZ_DIMS(-1, 1)), x)));
}

/* C leaves the other part of an infinity open, so only the sizes can be compared. */
static void complex_division_knows_infinities(void **state) {
    (void)state;
    static const double parts[] = {0, 2, -3, INFINITY, -INFINITY, NAN};
    assert_engines_agree(tz_function_new("sizes", size_of_quotients, NULL, NULL),
                         complex_grid(TZ_C64, parts, COUNT_OF(parts)),
                         (comparison){"quotients", .relative = 4 * FLT_EPSILON});
}

static void sort_both_ways(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *x = tz_get(in, "x");
    tz_tensor *repeated = tz_concatenate(TENSORS(x, x, x), 0);
    tz_put(out, "few",
           tz_argsort(tz_slice(x, TZ_DIMS(-20), TZ_DIMS(INT64_MAX), TZ_NO_DIMS), NULL, 0, TZ_DESCENDING));
    tz_put(out, "up", tz_sort(repeated, 0, TZ_ASCENDING));
    tz_put(out, "down", tz_argsort(repeated, NULL, 0, TZ_DESCENDING));
    tz_put(out, "largest", tz_max(repeated, TZ_NO_DIMS, false));
    tz_put(out, "where", tz_argmin(repeated, 0, false));
}

static void orderings_match_the_reference(void **state) {
    (void)state;
    for (tz_dtype dtype = TZ_BOOL; dtype <= TZ_F64; dtype++) {
        tz_set *inputs = tz_set_new();
        tz_put(inputs, "x", awkward_values(dtype));
        assert_engines_agree(tz_function_new("sort", sort_both_ways, NULL, NULL), inputs,
                             (comparison){tz_dtype_name(dtype), .checks_zero_sign = true});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_ops_match_the_reference),
        cmocka_unit_test(comparisons_match_the_reference),
        cmocka_unit_test(conversions_match_the_reference),
        cmocka_unit_test(integer_division_is_exact),
        cmocka_unit_test(complex_ops_match_the_reference),
        cmocka_unit_test(complex_division_knows_infinities),
        cmocka_unit_test(orderings_match_the_reference),
    };
    return cmocka_run_group_tests(tests, engines_open, engines_close);
}
