/* Generated code against the reference, under guards, on one random graph for each seed.
 * To go further: random_graph_test FIRST_SEED COUNT */
#include "base/memory.h"
#include "random_graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t first_seed = 1;
static uint64_t seed_count = 2000;

static graph_recipe recipe_for(uint64_t seed) {
    static const struct {
        int share; /* of 200 seeds */
        graph_recipe recipe;
    } kinds[] = {
        {50, {0}},
        {64, {.is_awkward = true}},
        {25, {.is_for_gradients = true}},
        {25, {.has_control_flow = true}},
        {30, {.has_control_flow = true, .is_awkward = true}},
        {3, {.has_rows = true}},
        {2, {.has_rows = true, .is_awkward = true}},
        {1, {.has_rows = true, .is_for_gradients = true}},
    };
    /* This stride mixes the kinds in even a short run. */
    int place = (int)(seed * 77 % 200);
    int kind = 0;
    while (place >= kinds[kind].share)
        place -= kinds[kind++].share;
    graph_recipe recipe = kinds[kind].recipe;
    recipe.seed = seed * UINT64_C(0x2545F4914F6CDD1D);
    return recipe;
}

static void check_seed(uint64_t seed) {
    graph_recipe recipe = recipe_for(seed);
    char label[32];
    snprintf(label, sizeof label, "seed %llu", (unsigned long long)seed);
    tz_scope_begin(NULL);
    tz_function *function = tz_function_new("random", random_graph, &recipe, NULL);
    function = recipe.is_for_gradients ? tz_value_and_grad(function, "*") : function;
    /* Ties split a gradient into fractions, which are not exact. */
    double tolerance = recipe.is_for_gradients ? 1e-9 : 0;
    assert_engines_agree(tz_function_donating(function, seed % 3 ? "*" : ""), random_inputs(&recipe),
                         (comparison){label, seed % 7 < 2 ? "b" : NULL, tolerance, tolerance,
                                      .checks_zero_sign = !recipe.is_for_gradients, .checks_passes = true});
    tz_scope_end();
}

static void random_graphs_match_the_reference(void **state) {
    (void)state;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++)
        check_seed(seed);
    for (int i = 0; engine_at(i); i += 2)
        print_message("%llu graphs match on %s\n", (unsigned long long)seed_count,
                      tz_context_isa(engine_at(i)));
}

static const tz_set *results_in(tz_context *context, graph_recipe *recipe) {
    tz_scope_begin(context);
    tz_set *inputs = random_inputs(recipe);
    for (int i = 0; i < tz_set_count(inputs); i++)
        tz_put(inputs, tz_set_name(inputs, i), tz_sin(tz_convert(tz_set_tensor(inputs, i), TZ_F32)));
    tz_set *results = tz_function_apply(tz_function_new("random", random_graph, recipe, NULL), inputs);
    tz_error error;
    assert_ok(tz_set_eval(results, &error), &error);
    return results;
}

static void assert_same_bits(tz_tensor *a, tz_tensor *b, uint64_t seed) {
    const void *data[2];
    tz_error error;
    assert_ok(tz_data(a, &data[0], &error), &error);
    assert_ok(tz_data(b, &data[1], &error), &error);
    size_t bytes = (size_t)tz_tensor_elements(a) * tz_dtype_size(tz_tensor_dtype(a));
    if (bytes > 0 && memcmp(data[0], data[1], bytes) != 0)
        fail_msg("seed %llu: the results depend on the threads", (unsigned long long)seed);
}

/* These inputs are fractions, so another order of arithmetic would round differently. */
static void threads_change_no_bit(void **state) {
    (void)state;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count / 16; seed++) {
        graph_recipe recipe = {seed * UINT64_C(0x2545F4914F6CDD1D), .has_rows = true};
        const tz_set *alone = results_in(engine_at(0), &recipe);
        const tz_set *shared = results_in(engine_at(1), &recipe);
        for (int i = 0; i < tz_set_count(alone); i++)
            assert_same_bits(tz_set_tensor(alone, i), tz_set_tensor(shared, i), seed);
        tz_scope_end();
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
        cmocka_unit_test(threads_change_no_bit),
    };
    return cmocka_run_group_tests(tests, engines_open, engines_close);
}
