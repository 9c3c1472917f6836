/* What the plan promises beyond right answers: what is fused, kept, prepared and refused. */
#include "compare.h"

#include <string.h>

static tz_set *matrices(int64_t size) {
    uint64_t seed = 1;
    tz_set *inputs = tz_set_new();
    for (char name[] = "a"; name[0] <= 'c'; name[0]++)
        tz_put(inputs, name, small_numbers(&seed, TZ_F32, TZ_DIMS(size, size), 3));
    return inputs;
}

/* Checks the results too. Every input is donated. */
static const char *stage_of(tz_callback *callback, tz_stage stage) {
    tz_function *function = tz_function_donating(tz_function_new("planned", callback, NULL, NULL), "*");
    tz_set *inputs = matrices(20);
    assert_engines_agree(function, inputs, (comparison){"planned", .relative = 1e-5, .absolute = 1e-5});
    return listing_of(function, inputs, stage);
}

static void views_and_arithmetic(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *padded = tz_pad(tz_get(in, "a"), tz_scalar(1), TZ_DIMS(1, 1), TZ_DIMS(1, 1), TZ_NO_DIMS);
    tz_tensor *sum = tz_add(tz_slice(padded, TZ_DIMS(0, 0), TZ_DIMS(20, 20), TZ_NO_DIMS),
                            tz_slice(padded, TZ_DIMS(2, 2), TZ_DIMS(22, 22), TZ_NO_DIMS));
    tz_put(out, "rows",
           tz_sum(tz_tanh(tz_mul(sum, tz_transpose(tz_reverse(tz_get(in, "b"), TZ_DIMS(0)), TZ_NO_DIMS))),
                  TZ_DIMS(1), false));
}

static void views_and_arithmetic_run_inside_a_reduction(void **state) {
    (void)state;
    assert_int_equal(occurrences(stage_of(views_and_arithmetic, TZ_STAGE_PLAN), ": kernel"), 1);
}

static void product_and_update(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *product = tz_matmul(tz_get(in, "a"), tz_get(in, "a"));
    tz_tensor *b = tz_add(tz_get(in, "b"), product);
    tz_put(out, "b", b);
    tz_put(out, "c", tz_sub(tz_get(in, "c"), tz_mul(b, product)));
}

static void a_product_updates_donated_inputs_from_its_registers(void **state) {
    (void)state;
    const char *listing = stage_of(product_and_update, TZ_STAGE_PLAN);
    assert_int_equal(occurrences(listing, ": kernel"), 1);
    assert_int_equal(occurrences(listing, "@scratch") + occurrences(listing, ": copy"), 0);
}

static void vector_and_large_matrix(const tz_set *in, tz_set *out, void *user) {
    tz_tensor *matrix = tz_get(in, "matrix");
    tz_put(out, "y", tz_matmul(tz_get(in, "x"), *(bool *)user ? tz_transpose(matrix, TZ_NO_DIMS) : matrix));
}

static void a_large_matrix_is_read_in_long_streams(void **state) {
    (void)state;
    tz_set *inputs = tz_set_new();
    tz_put(inputs, "x", tz_placeholder(TZ_F32, TZ_DIMS(768)));
    tz_put(inputs, "matrix", tz_placeholder(TZ_F32, TZ_DIMS(768, 768)));
    for (int i = 0; i < 2; i++) {
        bool is_transposed = i;
        tz_function *function = tz_function_new("product", vector_and_large_matrix, &is_transposed, NULL);
        const char *listing = listing_of(function, inputs, TZ_STAGE_PLAN);
        assert_int_equal(occurrences(listing, "(by 8, spread)"), 1);
        /* Parts of the sum must be whole rows in memory. */
        assert_int_equal(occurrences(listing, "kernel reduce"), !is_transposed);
    }
}

static void rotate_inputs(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_put(out, "a", tz_get(in, "b"));
    tz_put(out, "b", tz_get(in, "a"));
    tz_put(out, "c", tz_transpose(tz_get(in, "c"), TZ_NO_DIMS));
}

static void a_donor_that_is_still_needed_is_written_last(void **state) {
    (void)state;
    assert_int_not_equal(occurrences(stage_of(rotate_inputs, TZ_STAGE_PLAN), "@scratch"), 0);
}

static void deep_layers(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *x = tz_get(in, "a");
    for (int i = 0; i < 10; i++)
        x = tz_sign(tz_matmul(x, tz_get(in, "b")));
    tz_put(out, "y", x);
}

static void equal_kernels_are_generated_once(void **state) {
    (void)state;
    assert_int_equal(occurrences(stage_of(deep_layers, TZ_STAGE_PLAN), ": kernel"), 10);
    assert_int_equal(occurrences(stage_of(deep_layers, TZ_STAGE_KIR), "kernel step_"), 1);
}

static size_t scratch_bytes(tz_callback *callback, const tz_set *inputs, const char *bound) {
    tz_executable *executable = NULL;
    tz_error error;
    tz_scope_begin(engine_at(0));
    assert_ok(tz_compile(tz_function_new("sized", callback, NULL, NULL), inputs, bound, &executable, &error),
              &error);
    size_t bytes = tz_executable_scratch_bytes(executable);
    tz_executable_release(executable);
    tz_scope_end();
    return bytes;
}

static void one_product(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_put(out, "y", tz_matmul(tz_get(in, "a"), tz_exp(tz_get(in, "b"))));
}

static void scratch_is_reused_and_bound_work_needs_none(void **state) {
    (void)state;
    const size_t matrix = sizeof(float[240][240]);
    assert_in_range(scratch_bytes(deep_layers, matrices(240), NULL), matrix, 4 * matrix);
    assert_in_range(scratch_bytes(one_product, matrices(240), NULL), matrix, 3 * matrix);
    assert_in_range(scratch_bytes(one_product, matrices(240), "b"), 0, matrix / 8);
}

static void normalised_rows(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *centred = tz_sub(tz_get(in, "a"), tz_mean(tz_get(in, "a"), TZ_DIMS(1), true));
    tz_put(out, "y", tz_softmax(tz_mul(centred, tz_get(in, "b")), 1));
}

static void rows_are_finished_in_one_pass(void **state) {
    (void)state;
    tz_function *function = tz_function_new("rows", normalised_rows, NULL, NULL);
    assert_engines_agree(function, matrices(500), (comparison){"rows", .relative = 1e-5});
    assert_int_equal(occurrences(listing_of(function, matrices(500), TZ_STAGE_PLAN), "@scratch"), 0);
    assert_in_range(scratch_bytes(normalised_rows, matrices(500), NULL), 0, sizeof(float[500][500]) / 16);
}

static void overlapping_windows(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_indexing indexing = {sizeof indexing, .window_axes = TZ_DIMS(1, 2), .indexed_axes = TZ_DIMS(0),
                            .index_vector_axis = 1};
    tz_tensor *windows =
        tz_broadcast(tz_slice(tz_get(in, "b"), TZ_DIMS(0), TZ_DIMS(400), TZ_NO_DIMS), TZ_DIMS(9, 400, 500));
    tz_put(out, "y",
           tz_scatter_general(tz_get(in, "a"), tz_iota(TZ_I32, TZ_DIMS(9, 1), 0), windows, TZ_SCATTER_SET,
                              &indexing));
}

/* Tasks that each took a part of every window would overwrite each other's results. */
static void windows_that_overlap_are_scattered_in_order(void **state) {
    (void)state;
    assert_engines_agree(tz_function_new("windows", overlapping_windows, NULL, NULL), matrices(500),
                         (comparison){.label = "windows"});
}

static void an_op_without_code_falls_back_unless_that_is_forbidden(void **state) {
    (void)state;
    const float parts[] = {3, 4};
    double size = 0;
    tz_error error;
    tz_scope_begin(engine_at(0));
    assert_int_equal(tz_item(tz_real(tz_sqrt(tz_constant(TZ_C64, TZ_NO_DIMS, parts))), &size, &error),
                     TZ_UNSUPPORTED);
    assert_non_null(strstr(error.message, "sqrt: no code can be generated for it on c64[]"));
    tz_scope_end();

    tz_context *context = NULL;
    assert_ok(tz_context_create(NULL, &context, &error), &error);
    tz_scope_begin(context);
    assert_ok(tz_item(tz_neg(tz_real(tz_sqrt(tz_constant(TZ_C64, TZ_NO_DIMS, parts)))), &size, &error),
              &error);
    assert_true(size == -2);
    tz_scope_end();
    tz_context_release(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_and_arithmetic_run_inside_a_reduction),
        cmocka_unit_test(a_product_updates_donated_inputs_from_its_registers),
        cmocka_unit_test(a_large_matrix_is_read_in_long_streams),
        cmocka_unit_test(a_donor_that_is_still_needed_is_written_last),
        cmocka_unit_test(equal_kernels_are_generated_once),
        cmocka_unit_test(scratch_is_reused_and_bound_work_needs_none),
        cmocka_unit_test(rows_are_finished_in_one_pass),
        cmocka_unit_test(windows_that_overlap_are_scattered_in_order),
        cmocka_unit_test(an_op_without_code_falls_back_unless_that_is_forbidden),
    };
    return cmocka_run_group_tests(tests, engines_open, engines_close);
}
