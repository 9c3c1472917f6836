/* Contractions and reductions at the sizes where they are tiled, packed, blocked and shared among threads. */
#include "compare.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct product {
    int64_t rows;
    int64_t columns;
    int64_t depth;
    int layout; /* a bit for each factor that is transposed */
    int epilogue_length;
} product;

static void multiply(const tz_set *in, tz_set *out, void *user) {
    const product *job = user;
    tz_tensor *y = tz_dot_general(tz_get(in, "a"), tz_get(in, "b"), TZ_DIMS(!(job->layout & 1)),
                                  TZ_DIMS(job->layout >> 1), TZ_NO_DIMS, TZ_NO_DIMS);
    tz_put(out, "product", y);
    for (int i = 0; i < job->epilogue_length; i++)
        y = tz_sub(tz_get(in, "c"),
                   tz_relu(tz_add(y, tz_iota(tz_tensor_dtype(y), tz_tensor_shape(y), i % 2))));
    tz_put(out, "c", y);
}

static void check_product(product job, tz_dtype dtype) {
    uint64_t seed = (uint64_t)(job.rows * 1000 + job.columns);
    char label[96];
    snprintf(label, sizeof label, "%s %lldx%lldx%lld, layout %d", tz_dtype_name(dtype), (long long)job.rows,
             (long long)job.columns, (long long)job.depth, job.layout);
    tz_scope_begin(NULL);
    tz_set *inputs = tz_set_new();
    tz_put(inputs, "a",
           small_numbers(&seed, dtype,
                         job.layout & 1 ? TZ_DIMS(job.depth, job.rows) : TZ_DIMS(job.rows, job.depth), 3));
    tz_put(inputs, "b",
           small_numbers(&seed, dtype,
                         job.layout & 2 ? TZ_DIMS(job.columns, job.depth) : TZ_DIMS(job.depth, job.columns),
                         3));
    tz_put(inputs, "c", small_numbers(&seed, dtype, TZ_DIMS(job.rows, job.columns), 3));
    assert_engines_agree(tz_function_donating(tz_function_new("multiply", multiply, &job, NULL), "c"), inputs,
                         (comparison){label, .bound = job.columns % 2 ? "b" : NULL});
    tz_scope_end();
}

static void every_ragged_edge_is_exact(void **state) {
    (void)state;
    for (int64_t columns = 0; columns <= 130; columns++)
        check_product((product){24 + columns % 13, columns, 67 + columns % 4, (int)(columns / 4 % 4), 1},
                      columns % 3 ? TZ_F32 : TZ_F64);
    for (int64_t size = 0; size <= 13; size++) {
        check_product((product){size, 70, 40, (int)size % 4, 1}, TZ_F32);
        check_product((product){19, 70, size, (int)size % 4, 1}, TZ_F32);
    }
}

static void long_and_skinny_products_are_exact(void **state) {
    (void)state;
    static const product jobs[] = {{26, 67, 1801, 0, 1},  {1, 300, 4100, 0, 0}, {300, 1, 4100, 0, 1},
                                   {1, 1, 300001, 0, 0},  {2, 3, 70000, 0, 1},  {200, 210, 33, 0, 9},
                                   {7, 17, 5000, 0, 9},   {301, 134, 70, 0, 2}, {259, 130, 1601, 0, 1},
                                   {20, 33, 20011, 0, 1}, {15, 1030, 515, 0, 1}};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        for (product job = jobs[i]; job.layout < 4; job.layout++)
            check_product(job, job.layout == 3 ? TZ_F64 : TZ_F32);
    }
}

/* Their rows are spread, with whole, round and ragged numbers of tiles, and their sums are cut into parts. */
static void vectors_times_large_matrices_are_exact(void **state) {
    (void)state;
    static const product jobs[] = {{1, 768, 384, 0, 1}, {1, 1024, 512, 0, 2}, {2, 1031, 523, 0, 1},
                                   {777, 1, 401, 0, 1}, {640, 2, 512, 0, 9},  {1, 20011, 7, 0, 1}};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        for (product job = jobs[i]; job.layout < 4; job.layout++)
            check_product(job, i % 3 == 2 ? TZ_F64 : TZ_F32);
    }
}

static void products_are_exact_in_every_dtype(void **state) {
    (void)state;
    for (tz_dtype dtype = TZ_BOOL; dtype <= TZ_F64; dtype++) {
        check_product((product){29, 75, 300, (int)dtype % 4, 0}, dtype);
        check_product((product){5, 19, 1700, (int)dtype % 3, 0}, dtype);
    }
}

static void pass_messages(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *edges = tz_get(in, "edges");
    tz_tensor *messages = tz_neg(tz_gather(tz_get(in, "nodes"), edges, 0));
    tz_put(out, "sums", tz_scatter_add(tz_get(in, "nodes"), tz_reverse(edges, TZ_DIMS(0)), messages, 0));
}

/* The table is large enough for rows to be asked for ahead, by indices that must stay within theirs. */
static void rows_of_a_large_table_are_gathered_and_summed(void **state) {
    (void)state;
    uint64_t seed = 1;
    tz_set *inputs = tz_set_new();
    tz_put(inputs, "nodes", small_numbers(&seed, TZ_F32, TZ_DIMS(4001, 70), 3));
    tz_put(inputs, "edges", small_numbers(&seed, TZ_I32, TZ_DIMS(3001), 4100));
    assert_engines_agree(tz_function_new("messages", pass_messages, NULL, NULL), inputs,
                         (comparison){.label = "messages"});
}

static void reduce_each_way(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *x = tz_get(in, "x");
    tz_put(out, "all", tz_sum(x, TZ_NO_DIMS, false));
    tz_put(out, "columns", tz_sum(tz_abs(x), TZ_DIMS(0), false));
    tz_put(out, "rows", tz_neg(tz_sum(x, TZ_DIMS(1), false)));
    tz_put(out, "least", tz_min(tz_add(x, tz_iota(TZ_I32, tz_tensor_shape(x), 0)), TZ_DIMS(0), false));
}

static void long_reductions_are_exact(void **state) {
    (void)state;
    static const int64_t shapes[][2] = {{1, 200003}, {3, 140000}, {50021, 3},
                                        {4000, 70},  {2000, 300}, {521, 523}};
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        tz_set *inputs = tz_set_new();
        tz_put(inputs, "x",
               small_numbers(&seed, i % 3 == 1 ? TZ_I64 : TZ_F32, TZ_DIMS(shapes[i][0], shapes[i][1]), 3));
        assert_engines_agree(tz_function_new("reduce", reduce_each_way, NULL, NULL), inputs,
                             (comparison){.label = "reductions"});
    }
}

/* Added one by one in f32, these would stop growing long before the end. */
static void long_sums_keep_their_precision(void **state) {
    (void)state;
    for (int i = 0; engine_at(i); i++) {
        tz_scope_begin(engine_at(i));
        double sum = 0;
        tz_error error;
        assert_ok(
            tz_item(tz_sum(tz_broadcast(tz_constant(TZ_F32, TZ_NO_DIMS, &(float){0.1F}), TZ_DIMS(100000000)),
                           TZ_NO_DIMS, false),
                    &sum, &error),
            &error);
        assert_true(fabs(sum / (1e8 * 0.1F) - 1) < 2e-5);
        tz_scope_end();
    }
}

/* The relu is cheap enough to be inlined twice: once as it is, and once under a view. */
static void use_totals_twice(const tz_set *in, tz_set *out, void *user) {
    int way = *(const int *)user;
    tz_tensor *x = tz_get(in, "x");
    tz_tensor *totals =
        tz_relu(way & 1 ? tz_matmul(x, x) : tz_sum(tz_mul(x, tz_expand_dims(x, 1)), TZ_DIMS(0), false));
    tz_tensor *moved = way & 2 ? tz_reverse(totals, TZ_DIMS(1)) : tz_transpose(totals, TZ_DIMS(1, 0));
    tz_put(out, "y", way & 4 ? tz_sub(moved, totals) : tz_sub(totals, moved));
}

static void an_epilogue_never_reads_the_totals_of_other_points(void **state) {
    (void)state;
    uint64_t seed = 1;
    tz_set *inputs = tz_set_new();
    tz_put(inputs, "x", small_numbers(&seed, TZ_F32, TZ_DIMS(19, 19), 3));
    for (int way = 0; way < 8; way++)
        assert_engines_agree(tz_function_new("twice", use_totals_twice, &way, NULL), inputs,
                             (comparison){.label = "totals"});
}

static void convolve_padded(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_convolution_options options = {sizeof options, .padding_low = TZ_DIMS(2), .padding_high = TZ_DIMS(1)};
    tz_put(out, "y", tz_convolution(tz_get(in, "x"), tz_get(in, "kernel"), &options));
}

static void padding_meets_infinite_weights(void **state) {
    (void)state;
    for (int length = 0; length <= 3; length += 3) {
        tz_set *inputs = tz_set_new();
        tz_put(inputs, "x", tz_full(TZ_F32, TZ_DIMS(2, length, 1), 1));
        tz_put(inputs, "kernel", tz_constant(TZ_F32, TZ_DIMS(2, 1, 2), (float[]){INFINITY, 1, 2, 3}));
        assert_engines_agree(tz_function_new("padded", convolve_padded, NULL, NULL), inputs,
                             (comparison){"padding", .checks_passes = true});
    }
}

static void read_inexact_results(const char *isa, int threads, float *out_results, size_t bytes) {
    tz_context *context = NULL;
    tz_error error;
    assert_ok(
        tz_context_create(&(tz_context_options){sizeof(tz_context_options), .isa = isa, .threads = threads},
                          &context, &error),
        &error);
    tz_scope_begin(context);
    tz_tensor *a = tz_random_normal(tz_random_key(1), TZ_F32, TZ_DIMS(150, 2100));
    tz_tensor *b = tz_random_normal(tz_random_key(2), TZ_F32, TZ_DIMS(2100, 200));
    tz_tensor *y = tz_add(tz_softmax(tz_matmul(a, b), 0),
                          tz_mul(tz_sum(b, TZ_DIMS(0), false), tz_mean(a, TZ_NO_DIMS, false)));
    y = tz_add(y, tz_matmul(tz_gather(a, tz_integer(0), 0), b));
    assert_ok(tz_read(y, out_results, bytes, &error), &error);
    tz_scope_end();
    tz_context_release(context);
}

static void results_do_not_depend_on_the_threads(void **state) {
    (void)state;
    static float alone[150 * 200];
    static float together[150 * 200];
    for (int i = 0; engine_at(i); i += 2) {
        read_inexact_results(tz_context_isa(engine_at(i)), 1, alone, sizeof alone);
        for (int threads = 2; threads <= 7; threads += 5) {
            read_inexact_results(tz_context_isa(engine_at(i)), threads, together, sizeof together);
            assert_memory_equal(alone, together, sizeof alone);
        }
    }
}

/* An argument is a pattern for the tests to run. */
int main(int argument_count, char **arguments) {
    if (argument_count > 1)
        cmocka_set_test_filter(arguments[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_ragged_edge_is_exact),
        cmocka_unit_test(long_and_skinny_products_are_exact),
        cmocka_unit_test(vectors_times_large_matrices_are_exact),
        cmocka_unit_test(products_are_exact_in_every_dtype),
        cmocka_unit_test(long_reductions_are_exact),
        cmocka_unit_test(rows_of_a_large_table_are_gathered_and_summed),
        cmocka_unit_test(long_sums_keep_their_precision),
        cmocka_unit_test(an_epilogue_never_reads_the_totals_of_other_points),
        cmocka_unit_test(padding_meets_infinite_weights),
        cmocka_unit_test(results_do_not_depend_on_the_threads),
    };
    return cmocka_run_group_tests(tests, engines_open, engines_close);
}
