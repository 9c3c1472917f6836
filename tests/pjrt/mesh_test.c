/* Shardings on a mesh of four devices. */
#include "plugin.h"
#include "suite.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char SQUARE[] = "data=2, model=2";

static tz_tensor *split(tz_tensor *matrix, const char *rows, const char *columns) {
    EXPECT_OK(tz_tensor_set_sharding(matrix, (const char *[]){rows, columns}, 2, &reported));
    return matrix;
}

static const char *exported(tz_function *function, const tz_set *inputs) {
    const char *text = NULL;
    EXPECT_OK(tz_function_emit(function, inputs, TZ_STAGE_STABLEHLO, &text, &reported));
    return text;
}

static void negate(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "y", tz_neg(tz_get(in, "x")));
}

static void expect_bad_mesh(const char *mesh, tz_status status, const char *part) {
    tz_context *context = NULL;
    EXPECT_FAILURE(tz_context_create(OPTIONS(.backend = PLUGIN_BACKEND,
                                             .plugin_options = "cpu_device_count=4", .mesh = mesh),
                                     &context, &reported),
                   status, part);
}

TEST(a_bad_mesh_is_refused) {
    expect_bad_mesh("data=4,model=2", TZ_INVALID_ARGUMENT, "needs 8 devices, but the plugin has 4");
    expect_bad_mesh("a=2,a=2", TZ_INVALID_ARGUMENT, "two axes named \"a\"");
    expect_bad_mesh("a=99999999999999999999", TZ_LIMIT_EXCEEDED, "more than");
    const char *const misspelled[] = {"", "data", "data=0", "=2", "data=2x2", "data=2,", "da\"ta=2"};
    for (int i = 0; i < COUNT_OF(misspelled); i++)
        expect_bad_mesh(misspelled[i], TZ_INVALID_ARGUMENT, "a name and a size");
}

TEST(a_sharding_must_fit_the_mesh) {
    begin_plugin(SQUARE);
    tz_tensor *odd = split(counting(TZ_F32, TZ_DIMS(4, 3)), "data", "model");
    EXPECT_FAILURE(tz_function_call(FUNCTION(negate), SET("x", odd), tz_set_new(), &reported),
                   TZ_INVALID_ARGUMENT,
                   "axis 1 of f32[4,3] does not divide among the 2 devices of mesh axis \"model\"");
    EXPECT_FAILURE(tz_tensor_to_device(split(odd, "batch", NULL), &reported), TZ_NOT_FOUND,
                   "\"batch\", which the mesh");
    tz_scope_end();
}

TEST(inputs_are_cut_and_outputs_joined_in_every_way) {
    const char *const ways[][2] = {{NULL, NULL},    {"data", NULL},    {NULL, "data"},
                                   {"model", NULL}, {"data", "model"}, {"model", "data"}};
    tz_tensor *expected = tz_neg(counting(TZ_I16, TZ_DIMS(4, 6)));
    EXPECT_OK(tz_eval(&expected, 1, &reported));
    for (int i = 0; i < COUNT_OF(ways); i++) {
        tz_context *context = begin_plugin(SQUARE);
        tz_tensor *x = split(counting(TZ_I16, TZ_DIMS(4, 6)), ways[i][0], ways[i][1]);
        tz_tensor *y = tz_get(CALL(FUNCTION(negate), SET("x", x)), "y");
        int shard_bytes = 48 / (ways[i][0] ? 2 : 1) / (ways[i][1] ? 2 : 1);
        assert_int_equal(traffic(context).bytes_to_devices, 4 * shard_bytes);
        assert_int_equal(traffic(context).bytes_on_each_device, 2 * shard_bytes);
        assert_int_equal(tz_tensor_sharding(y, 1) != NULL, ways[i][1] != NULL);
        EXPECT_SAME(y, expected);
        assert_int_equal(traffic(context).bytes_to_host, 48);
        EXPECT_SAME(tz_get(CALL(FUNCTION(negate), SET("x", split(y, "model", "data"))), "y"), x);
        tz_scope_end();
    }
}

static void squares(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *x = split(tz_mul(tz_get(in, "x"), tz_scalar(0.5)), NULL, "model");
    tz_put(out, "sum", tz_sum(tz_mul(x, x), TZ_NO_DIMS, false));
}

TEST(a_sharding_survives_grad_and_vmap) {
    begin_plugin(SQUARE);
    tz_function *gradient = tz_grad(FUNCTION(squares), "x");
    tz_tensor *found = tz_get(CALL(gradient, SET("x", literal("f32[1,2] 2 4"))), "x");
    assert_string_equal(tz_tensor_sharding(found, 1), "model");
    EXPECT(found, "f32[1,2] 1 2");

    tz_tensor *batch = literal("f32[2,1,2] 2 4 6 8");
    EXPECT_OK(tz_tensor_set_sharding(batch, (const char *[]){"data", NULL, NULL}, 3, &reported));
    tz_function *each = tz_vmap(gradient, "x", NULL);
    const char *text = exported(each, SET("x", batch));
    EXPECT_TEXT(text, "sdy.mesh @mesh = <[\"data\"=2, \"model\"=2]>");
    EXPECT_TEXT(text, "#sdy.sharding<@mesh, [{?}, {}, {\"model\"}]>");
    found = tz_get(CALL(each, SET("x", batch)), "x");
    assert_string_equal(tz_tensor_sharding(found, 0), "data");
    assert_string_equal(tz_tensor_sharding(found, 2), "model");
    EXPECT(found, "f32[2,1,2] 1 2 3 4");
    tz_scope_end();
}

TEST(on_one_device_a_sharding_changes_nothing) {
    const char *const meshes[] = {NULL, "model=1"};
    for (int i = 0; i < COUNT_OF(meshes); i++) {
        begin_plugin(meshes[i]);
        tz_set *inputs = SET("x", literal("f32[1,3] 2 4 6"));
        assert_null(strstr(exported(FUNCTION(squares), inputs), "sdy"));
        EXPECT(tz_get(CALL(FUNCTION(squares), inputs), "sum"), "f32[] 14");
        tz_scope_end();
    }
}

TEST(a_graph_from_a_mesh_runs_on_the_cpu_too) {
    const char *const backends[] = {"cpu", "reference"};
    for (int i = 0; i < COUNT_OF(backends); i++) {
        tz_context *cpu = NULL;
        EXPECT_OK(tz_context_create(OPTIONS(.backend = backends[i]), &cpu, &reported));
        begin_plugin(SQUARE);
        tz_tensor *sum =
            tz_get(tz_function_apply(FUNCTION(squares), SET("x", literal("f32[1,2] 2 4"))), "sum");
        tz_scope_begin(cpu);
        EXPECT(sum, "f32[] 5");
        tz_scope_end();
        tz_scope_end();
        tz_context_release(cpu);
    }
}

TEST(moments_and_restored_checkpoints_keep_shardings) {
    char path[] = "/tmp/tenzr-XXXXXX";
    close(mkstemp(path));
    begin_plugin(SQUARE);
    tz_set *state = tz_adam_init(SET("w", split(counting(TZ_F32, TZ_DIMS(2, 2)), "model", NULL)), NULL);
    assert_string_equal(tz_tensor_sharding(tz_get(state, "mean.w"), 0), "model");
    EXPECT_OK(tz_set_save(state, path, TZ_ARCHIVE_SAFETENSORS, &reported));
    assert_string_equal(tz_tensor_sharding(tz_get(tz_set_restore(path, state), "variance.w"), 0), "model");
    tz_scope_end();
    unlink(path);
}

enum { BATCH = 16, WIDTH = 8, STEPS = 100 };

static void loss(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *hidden = tz_tanh(tz_matmul(tz_get(in, "x"), tz_get(in, "parameters.first")));
    tz_tensor *miss = tz_sub(tz_matmul(hidden, tz_get(in, "parameters.second")), tz_sin(tz_get(in, "x")));
    tz_put(out, "loss", tz_mean(tz_mul(miss, miss), TZ_NO_DIMS, false));
}

static void step(const tz_set *in, tz_set *out, void *gradients) {
    tz_set *inputs = SET("x", tz_get(in, "x"));
    tz_put_group(inputs, "parameters", tz_get_group(in, "state.parameters"));
    tz_set *found = tz_get_group(tz_function_apply(gradients, inputs), "parameters");
    tz_put_group(out, "state", tz_adam_update(tz_get_group(in, "state"), found, tz_scalar(0.01), NULL));
}

/* Returns the first layer, and fills in the traffic of all but the first two steps. */
static tz_tensor *train(tz_context *context, const char *model_axis, tz_device_statistics *out_traffic) {
    tz_set *run = SET("x", split(sample(TZ_F32, TZ_DIMS(BATCH, WIDTH), -2, 2, 1), "data", NULL));
    tz_set *parameters =
        SET("first", split(sample(TZ_F32, TZ_DIMS(WIDTH, WIDTH), -0.5, 0.5, 2), NULL, model_axis), "second",
            split(sample(TZ_F32, TZ_DIMS(WIDTH, WIDTH), -0.5, 0.5, 3), model_axis, NULL));
    tz_put_group(run, "state", tz_adam_init(parameters, NULL));
    tz_function *train_step = tz_function_donating(
        tz_function_new("step", step, tz_grad(FUNCTION(loss), "parameters"), NULL), "state");
    tz_device_statistics early = {0};
    for (int i = 0; i < STEPS; i++) {
        early = i == 2 ? traffic(context) : early;
        EXPECT_OK(tz_function_call(train_step, run, run, &reported));
    }
    *out_traffic = traffic(context);
    out_traffic->bytes_to_devices -= early.bytes_to_devices;
    return tz_get(run, "state.parameters.first");
}

TEST(training_on_a_mesh_matches_one_device_and_moves_no_parameter) {
    const char *const ways[][2] = {{"data=4", NULL}, {SQUARE, "model"}};
    number expected[WIDTH * WIDTH];
    number actual[WIDTH * WIDTH];
    tz_device_statistics moved;
    read_numbers(train(NULL, NULL, &moved), expected);
    for (int i = 0; i < COUNT_OF(ways); i++) {
        tz_tensor *first = train(begin_plugin(ways[i][0]), ways[i][1], &moved);
        assert_int_equal(moved.bytes_to_devices, 0);
        assert_int_equal(moved.bytes_to_host, 0);
        assert_int_equal(tz_tensor_sharding(first, 1) != NULL, ways[i][1] != NULL);
        read_numbers(first, actual);
        for (int j = 0; j < WIDTH * WIDTH; j++)
            assert_float_equal(actual[j].real, expected[j].real, 2e-5);
        tz_scope_end();
    }
}

typedef struct summing {
    tz_context *context;
    float value;
    int right_sums;
} summing;

enum { SUMS = 300 };

static void *sum_again_and_again(void *data) {
    summing *job = data;
    for (int i = 0; i < SUMS; i++) {
        tz_scope_begin(job->context);
        tz_tensor *x = tz_constant(TZ_F32, TZ_DIMS(2), (float[]){job->value, job->value});
        double sum = 0;
        job->right_sums += tz_tensor_set_sharding(x, (const char *[]){"data"}, 1, NULL) == TZ_OK &&
                           tz_item(tz_sum(x, TZ_NO_DIMS, false), &sum, NULL) == TZ_OK &&
                           sum == 2 * job->value;
        tz_scope_end();
    }
    return NULL;
}

TEST(two_meshes_that_run_at_once_keep_their_collectives_apart) {
    summing jobs[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        jobs[i] = (summing){begin_plugin("data=2"), .value = i ? 100 : 1};
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, sum_again_and_again, &jobs[i]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(jobs[i].right_sums, SUMS);
        tz_scope_end();
    }
}
