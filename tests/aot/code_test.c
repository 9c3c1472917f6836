/* Kir printed as C gives what machine code and the reference give, for each ISA, with and without intrinsics.
 * To go further: code_test FIRST_SEED COUNT, with any compiler in CC. */
#include "base/memory.h"
#include "built.h"
#include "cpu/random_graph.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t first_seed = 1;
static uint64_t seed_count = 3;

/* Most of the time is the compiler's, so each ISA is built in one way. */
static building way(uint64_t number) {
    static const char *const isas[] = {"avx2", "neon", "avx512"};
    static char compiler[128];
    snprintf(compiler, sizeof compiler, "%s %s", getenv("CC") ? getenv("CC") : TEST_COMPILER,
             number % 3 < 2 ? "-O1 -march=native" : "-std=c11 -O0");
    return (building){isas[(number + number / 3) % 3], .compiler = compiler};
}

static const tz_set *evaluated(tz_function *function, const tz_set *inputs) {
    tz_error error;
    const tz_set *results = tz_function_apply(function, inputs);
    assert_ok(tz_set_eval(results, &error), &error);
    return results;
}

enum { GRAPHS_AT_ONCE = 12 };

/* Each has a group of inputs, and one of outputs. */
static void several_graphs(const tz_set *in, tz_set *out, void *recipes) {
    for (int i = 0; i < GRAPHS_AT_ONCE; i++) {
        const char group[] = {(char)('A' + i), '\0'};
        tz_function *graph = tz_function_new("random", random_graph, (graph_recipe *)recipes + i, NULL);
        tz_put_group(out, group, tz_function_apply(graph, tz_get_group(in, group)));
    }
}

static void random_graphs_match_the_reference(void **state) {
    (void)state;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        graph_recipe recipes[GRAPHS_AT_ONCE];
        tz_scope_begin(NULL);
        tz_set *inputs = tz_set_new();
        for (int i = 0; i < GRAPHS_AT_ONCE; i++) {
            recipes[i] = (graph_recipe){(seed * GRAPHS_AT_ONCE + (uint64_t)i) * UINT64_C(0x2545F4914F6CDD1D),
                                        .has_control_flow = i % 3 == 1, .has_rows = i == 0};
            tz_put_group(inputs, (char[]){(char)('A' + i), '\0'}, random_inputs(&recipes[i]));
        }
        tz_function *function = tz_function_new("several", several_graphs, recipes, NULL);
        const tz_set *expected = evaluated(function, inputs);
        building how = way(seed);
        how.baked = "A.b";
        tz_scope_begin(engine_at(1));
        assert_built_gives(expected, function, inputs, how);
        tz_scope_end();
        tz_scope_end();
    }
}

static void put_result(tz_set *out, const char *op, tz_dtype dtype, tz_tensor *result) {
    char name[64];
    snprintf(name, sizeof name, "%s %s", op, tz_dtype_name(dtype));
    if (tz_tensor_status(result, NULL) == TZ_OK && !dtype_is(tz_tensor_dtype(result), COMPLEXES))
        tz_put(out, name, result);
}

static const tz_dtype arithmetic_dtypes[] = {TZ_F32, TZ_F64, TZ_I32, TZ_U32, TZ_I64};
static const tz_dtype stored_dtypes[] = {TZ_BOOL, TZ_I8, TZ_U8, TZ_I16, TZ_U16, TZ_F16, TZ_BF16, TZ_U64};

static void apply_each_op(tz_set *out, tz_tensor *const *operands) {
    tz_dtype dtype = tz_tensor_dtype(operands[0]);
    for (int i = 0; i < tz_op_count(); i++) {
        const tz_op_definition *op = tz_op_at(i);
        bool is_binary = op->category == TZ_CATEGORY_BINARY_ELEMENTWISE;
        tz_tensor *result = tz_op_apply(op->name, operands, 1 + is_binary);
        if ((is_binary || op->category == TZ_CATEGORY_UNARY_ELEMENTWISE) && tz_tensor_dtype(result) == dtype)
            put_result(out, op->name, dtype, result);
    }
    put_result(out, "less", dtype, tz_less(operands[0], operands[1]));
    put_result(out, "less_equal", dtype, tz_less_equal(operands[0], operands[1]));
    put_result(out, "not_equal", dtype, tz_not_equal(operands[0], operands[1]));
    for (int i = 0; i < COUNT_OF(arithmetic_dtypes); i++)
        put_result(out, tz_dtype_name(arithmetic_dtypes[i]), dtype,
                   tz_convert(operands[0], arithmetic_dtypes[i]));
}

static void every_op(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    for (int i = 0; i < COUNT_OF(arithmetic_dtypes); i++) {
        tz_tensor *x = tz_get(in, tz_dtype_name(arithmetic_dtypes[i]));
        apply_each_op(out, (tz_tensor *[]){x, tz_reverse(x, TZ_DIMS(0))});
    }
    for (int i = 0; i < COUNT_OF(stored_dtypes); i++) {
        tz_dtype dtype = stored_dtypes[i];
        put_result(out, "loaded", dtype, tz_convert(tz_get(in, tz_dtype_name(dtype)), TZ_F32));
        put_result(out, "stored", dtype, tz_convert(tz_get(in, "f32"), dtype));
    }
}

static void every_op_by_element(const tz_set *in, tz_set *out, void *body) {
    tz_put_group(out, NULL, tz_scan(body, NULL, in, NULL));
}

/* Awkward numbers, and any bits. */
static tz_tensor *awkward(tz_dtype dtype, tz_dims shape) {
    static const double numbers[] = {0,    -0.0,  1,  -1,   0.5,   2.5, -3,   31,       32,        64, 6e-8,
                                     1e-5, 1e-40, 88, -104, 65520, 3e9, 1e30, INFINITY, -INFINITY, NAN};
    scalar elements[128];
    uint64_t seed = dtype;
    for (int64_t i = 0; i < dims_product(&shape); i++) {
        uint64_t bits = random_next(&seed);
        scalar chosen = scalar_convert((scalar){.real = numbers[bits % COUNT_OF(numbers)]}, TZ_F64, dtype);
        scalar_store(dtype, elements, i, i % 3 || dtype == TZ_BOOL ? chosen : scalar_load(dtype, &bits, 0));
    }
    return tz_constant(dtype, shape, elements);
}

static void each_op_matches_machine_code(void **state) {
    (void)state;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        bool is_scalar = seed % 4 == 2;
        tz_scope_begin(engine_at(0));
        tz_set *inputs = tz_set_new();
        for (tz_dtype dtype = 0; dtype < TZ_C64; dtype++)
            tz_put(inputs, tz_dtype_name(dtype), awkward(dtype, is_scalar ? TZ_DIMS(64, 1) : TZ_DIMS(115)));
        tz_function *function = tz_function_new("every_op", every_op, NULL, NULL);
        function = is_scalar ? tz_function_new("by_element", every_op_by_element, function, NULL) : function;
        assert_built_gives(evaluated(function, inputs), function, inputs, way(seed - 1));
        tz_scope_end();
    }
}

int main(int argument_count, char **arguments) {
    if (argument_count == 3) {
        first_seed = strtoull(arguments[1], NULL, 10);
        seed_count = strtoull(arguments[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_match_the_reference),
        cmocka_unit_test(each_op_matches_machine_code),
    };
    return cmocka_run_group_tests(tests, engines_open, engines_close);
}
