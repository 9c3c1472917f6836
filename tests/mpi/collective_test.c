/* Collectives under mpirun, on any number of processes. Each computes what it expects by itself. */
#include "expect.h"
#include "suite.h"
#include "tenzr/mpi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION(name) tz_function_new(#name, name, NULL, NULL)

enum { MOST_REPLICAS = 4, ROWS = 12 };

static tz_communicator *world;
static int self;
static int replicas;

static void close_world(void) {
    tz_mpi_close(world);
}

static void begin_replica(const char *backend) {
    if (!world) {
        EXPECT_OK(
            tz_mpi_open(&(tz_mpi_options){sizeof(tz_mpi_options), .timeout_seconds = 60}, &world, &reported));
        atexit(close_world);
    }
    self = world->replica;
    replicas = world->replicas;
    assert_in_range(replicas, 1, MOST_REPLICAS);
    tz_host host = {sizeof host, .threads = 1, .communicator = world};
    tz_context *context = NULL;
    EXPECT_OK(tz_context_create(&(tz_context_options){sizeof(tz_context_options), backend, .host = &host},
                                &context, &reported));
    tz_scope_begin(context);
    tz_context_release(context);
}

/* Small integers, so that the order of a sum does not matter. */
static tz_tensor *held_by(int replica) {
    return tz_add(tz_mul(counting(TZ_F32, TZ_DIMS(ROWS, 2)), tz_integer(replica + 1)),
                  tz_integer(1 - 3 * replica));
}

static tz_tensor *part(tz_tensor *x, int replica) {
    int rows = ROWS / replicas;
    return tz_dynamic_slice(x, LIST(tz_integer((int64_t)replica * rows), tz_integer(0)), TZ_DIMS(rows, 2));
}

static tz_tensor *folded(tz_tensor *(*combine)(tz_tensor *, tz_tensor *)) {
    tz_tensor *total = held_by(0);
    for (int i = 1; i < replicas; i++)
        total = combine(total, held_by(i));
    return total;
}

static void expect_each_collective(void) {
    tz_tensor *x = held_by(self);
    tz_tensor *wholes[MOST_REPLICAS];
    tz_tensor *parts[MOST_REPLICAS];
    int onward[MOST_REPLICAS];
    for (int i = 0; i < replicas; i++) {
        wholes[i] = held_by(i);
        parts[i] = part(held_by(i), self);
        onward[i] = i + 1 < replicas ? i + 1 : -1;
    }
    EXPECT_SAME(tz_replica_id(), tz_full(TZ_I32, TZ_NO_DIMS, self));
    EXPECT_SAME(tz_all_reduce(x, TZ_OP_ADD), folded(tz_add));
    EXPECT_SAME(tz_all_reduce(x, TZ_OP_MAX), folded(tz_maximum));
    EXPECT_SAME(tz_all_gather(x, -1), tz_concatenate(wholes, replicas, 1));
    EXPECT_SAME(tz_reduce_scatter(x, TZ_OP_ADD, 0), part(folded(tz_add), self));
    EXPECT_SAME(tz_all_to_all(x, 0, 1), tz_concatenate(parts, replicas, 1));
    EXPECT_SAME(tz_collective_broadcast(x, replicas - 1), held_by(replicas - 1));
    EXPECT_SAME(tz_collective_permute(x, onward, replicas),
                self ? held_by(self - 1) : tz_zeros(TZ_F32, TZ_DIMS(ROWS, 2)));
    EXPECT_SAME(tz_all_gather(tz_zeros(TZ_F32, TZ_DIMS(0, 2)), 1),
                tz_zeros(TZ_F32, TZ_DIMS(0, 2 * (int64_t)replicas)));
}

TEST(each_collective_on_each_back_end) {
    begin_replica("cpu");
    expect_each_collective();
    tz_scope_end();
    begin_replica("reference");
    expect_each_collective();
    tz_scope_end();
}

TEST(a_long_ragged_sum_goes_by_parts) {
    begin_replica(NULL);
    tz_tensor *steps = tz_iota(TZ_I64, TZ_DIMS(100003), 0);
    tz_tensor *total = tz_all_reduce(tz_mul(steps, tz_replica_id()), TZ_OP_ADD);
    tz_tensor *misses = tz_sub(total, tz_mul(steps, tz_integer(replicas * (replicas - 1) / 2)));
    EXPECT(tz_max(tz_abs(misses), TZ_NO_DIMS, false), "i64[] 0");
    tz_scope_end();
}

static void mixed(const tz_set *in, tz_set *out, UNUSED void *user) {
    int onward[MOST_REPLICAS];
    for (int i = 0; i < replicas; i++)
        onward[i] = i + 1 < replicas ? i + 1 : -1;
    tz_tensor *x = tz_get(in, "x");
    tz_tensor *terms[] = {tz_all_reduce(x, TZ_OP_ADD), tz_all_gather(tz_reduce_scatter(x, TZ_OP_ADD, 0), 0),
                          tz_all_to_all(x, 0, 0), tz_collective_broadcast(x, 0),
                          tz_collective_permute(x, onward, replicas)};
    tz_tensor *y = x;
    for (int i = 0; i < COUNT_OF(terms); i++)
        y = tz_add(y, tz_mul(terms[i], tz_integer(i + 2)));
    tz_put(out, "y", y);
}

static tz_tensor *dot_over_replicas(tz_tensor *a, tz_tensor *b) {
    return tz_all_reduce(tz_sum(tz_mul(a, b), TZ_NO_DIMS, false), TZ_OP_ADD);
}

/* The map is linear, so it is its own derivative, and reverse mode must give its transpose. */
TEST(derivatives_and_batches) {
    begin_replica(NULL);
    tz_function *f = FUNCTION(mixed);
    tz_tensor *x = held_by(self);
    tz_tensor *c = tz_rem(held_by(self + 5), tz_integer(7));
    tz_tensor *y = tz_get(CALL(f, SET("x", x)), "y");
    tz_tensor *of_c = tz_get(CALL(f, SET("x", c)), "y");
    EXPECT_SAME(tz_get(CALL(tz_jvp(f, NULL), SET("x", x, "tangent.x", c)), "tangent.y"), of_c);
    tz_tensor *back = tz_get(CALL(tz_vjp(f, "x", NULL), SET("x", x, "cotangent.y", c)), "cotangent.x");
    EXPECT_SAME(dot_over_replicas(back, x), dot_over_replicas(y, c));
    EXPECT_SAME(tz_get(CALL(tz_vmap(f, "x", NULL), SET("x", tz_stack(LIST(x, c), 0))), "y"),
                tz_stack(LIST(y, of_c), 0));
    tz_scope_end();
}

TEST(a_collective_runs_once_and_in_the_order_that_it_was_built) {
    begin_replica(NULL);
    tz_tensor *a = tz_all_reduce(literal("f32[] 1"), TZ_OP_ADD);
    tz_tensor *b = tz_all_reduce(literal("f32[] 10"), TZ_OP_ADD);
    tz_tensor *difference = self % 2 ? tz_sub(a, b) : tz_add(tz_neg(b), a);
    EXPECT_SAME(difference, tz_full(TZ_F32, TZ_NO_DIMS, -9 * replicas));
    if (self == 0)
        EXPECT_SAME(a, tz_full(TZ_F32, TZ_NO_DIMS, replicas));
    EXPECT(tz_all_reduce(literal("f32[] 7"), TZ_OP_MAX), "f32[] 7");
    tz_scope_end();
}

static void summed_either_way(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *a = tz_all_reduce(tz_get(in, "a"), TZ_OP_ADD);
    tz_tensor *b = tz_all_reduce(tz_get(in, "b"), TZ_OP_ADD);
    a = tz_mul(a, tz_scalar(100));
    tz_put(out, "sum", self % 2 ? tz_add(a, b) : tz_add(b, a));
}

TEST(gradients_keep_the_order_of_collectives) {
    begin_replica(NULL);
    tz_set *found = CALL(tz_grad(FUNCTION(summed_either_way), "a, b"),
                         SET("a", literal("f32[] 1"), "b", literal("f32[] 2")));
    EXPECT_SAME(tz_get(found, "a"), tz_full(TZ_F32, TZ_NO_DIMS, 100 * replicas));
    EXPECT_SAME(tz_get(found, "b"), tz_full(TZ_F32, TZ_NO_DIMS, replicas));
    tz_scope_end();
}

static tz_set *run_text(const char *body, const char *result, tz_tensor *x) {
    char text[2048];
    snprintf(text, sizeof text,
             "func.func @main(%%x: tensor<2xf32> loc(\"x\")) -> %s {\n%s\n return %%y : %s\n}", result, body,
             result);
    tz_function *loaded = tz_function_parse(text, strlen(text), NULL);
    return tz_function_apply(loaded, SET("x", x));
}

#define CROSSED "replica_groups = dense<[[3, 0], [1, 2]]> : tensor<2x2xi64>"
#define ADDING                                                                                               \
    "({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): %c = stablehlo.add %a, %b : tensor<f32>\n"                   \
    "stablehlo.return %c : tensor<f32> })"

static void expect_loaded(const char *op, const char *result, const char *const *expected) {
    char body[1024];
    snprintf(body, sizeof body, "%%y = %s : (tensor<2xf32>) -> %s", op, result);
    tz_tensor *x = tz_add(literal("f32[2] 0 10"), tz_integer(self));
    EXPECT(tz_set_tensor(run_text(body, result, x), 0), expected[self]);
}

#define EXPECT_LOADED(op, result, ...) expect_loaded(op, result, (const char *[]){__VA_ARGS__})

TEST(stablehlo_in_groups) {
    begin_replica(NULL);
    static const char gather[] = "\"stablehlo.all_gather\"(%x) {all_gather_dim = 0 : i64, " CROSSED "}";
    if (replicas != MOST_REPLICAS) {
        EXPECT_SET_ERROR(run_text("%y = \"stablehlo.all_gather\"(%x) {all_gather_dim = 0 : i64, " CROSSED
                                  "} : (tensor<2xf32>) -> tensor<4xf32>",
                                  "tensor<4xf32>", literal("f32[2] 1 2")),
                         TZ_INVALID_ARGUMENT, "replicas of this context");
        tz_scope_end();
        return;
    }
    EXPECT_LOADED(gather, "tensor<4xf32>", "f32[4] 3 13 0 10", "f32[4] 1 11 2 12", "f32[4] 1 11 2 12",
                  "f32[4] 3 13 0 10");
    EXPECT_LOADED("\"stablehlo.all_reduce\"(%x) " ADDING
                  " {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, "
                  "use_global_device_ids, replica_groups = dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>}",
                  "tensor<2xf32>", "f32[2] 1 21", "f32[2] 1 21", "f32[2] 5 25", "f32[2] 5 25");
    EXPECT_LOADED("\"stablehlo.reduce_scatter\"(%x) " ADDING " {scatter_dimension = 0 : i64, " CROSSED "}",
                  "tensor<1xf32>", "f32[1] 23", "f32[1] 3", "f32[1] 23", "f32[1] 3");
    EXPECT_LOADED("\"stablehlo.all_to_all\"(%x) {split_dimension = 0 : i64, concat_dimension = 0 : i64, "
                  "split_count = 2 : i64, " CROSSED "}",
                  "tensor<2xf32>", "f32[2] 13 10", "f32[2] 1 2", "f32[2] 11 12", "f32[2] 3 0");
    EXPECT_LOADED("\"stablehlo.collective_broadcast\"(%x) {" CROSSED "}", "tensor<2xf32>", "f32[2] 3 13",
                  "f32[2] 1 11", "f32[2] 1 11", "f32[2] 3 13");
    EXPECT_LOADED("\"stablehlo.collective_permute\"(%x) {source_target_pairs = dense<[[1, 0], [2, 2]]> : "
                  "tensor<2x2xi64>}",
                  "tensor<2xf32>", "f32[2] 1 11", "f32[2] 0 0", "f32[2] 2 12", "f32[2] 0 0");
    EXPECT_SAME(
        tz_set_tensor(
            run_text("%y = stablehlo.replica_id : tensor<ui32>", "tensor<ui32>", literal("f32[2] 0 0")), 0),
        tz_full(TZ_U32, TZ_NO_DIMS, self));
    tz_scope_end();
}

static void expect_options_refused(const tz_mpi_options *options, const char *part) {
    tz_communicator *opened = &(tz_communicator){0};
    EXPECT_FAILURE(tz_mpi_open(options, &opened, &reported), TZ_INVALID_ARGUMENT, part);
    assert_null(opened);
}

TEST(bad_options_are_refused) {
    struct {
        tz_mpi_options known;
        int64_t unknown;
    } newer = {{.size = sizeof newer}, 1};
    expect_options_refused(&newer.known, "a field that this version lacks");
    expect_options_refused(&(tz_mpi_options){0}, "size");
    expect_options_refused(&(tz_mpi_options){sizeof(tz_mpi_options), .timeout_seconds = -1}, "timeout");
    EXPECT_FAILURE(tz_mpi_open(NULL, NULL, &reported), TZ_INVALID_ARGUMENT, "NULL");
}

TEST(mistakes_are_named) {
    begin_replica(NULL);
    tz_tensor *x = held_by(self);
    EXPECT_INVALID(tz_all_reduce(x, TZ_OP_SUB), "combines by add");
    EXPECT_INVALID(tz_all_reduce(x, TZ_OP_XOR), "combines by add");
    EXPECT_INVALID(tz_all_gather(x, 2), "axis 2");
    EXPECT_INVALID(tz_collective_broadcast(x, replicas), "there is no replica");
    EXPECT_INVALID(tz_collective_permute(x, NULL, replicas), "a destination for each");
    if (replicas > 1) {
        const char *text = NULL;
        EXPECT_INVALID(tz_collective_permute(x, (int[MOST_REPLICAS]){0}, replicas),
                       "two replicas send to replica 0");
        EXPECT_INVALID(tz_reduce_scatter(counting(TZ_F32, TZ_DIMS(5)), TZ_OP_ADD, 0), "does not divide");
        EXPECT_FAILURE(tz_function_emit(FUNCTION(mixed), SET("x", x), TZ_STAGE_STABLEHLO, &text, &reported),
                       TZ_UNSUPPORTED, "collective");
        tz_executable *compiled = NULL;
        tz_communicator neighbour = *world;
        neighbour.replica = (self + 1) % replicas;
        EXPECT_OK(tz_compile(FUNCTION(mixed), SET("x", x), NULL, &compiled, &reported));
        EXPECT_FAILURE(tz_executable_run_on(compiled, NULL, NULL, NULL,
                                            &(tz_host){sizeof(tz_host), .communicator = &neighbour},
                                            &reported),
                       TZ_INVALID_ARGUMENT, "was compiled for replica");
        tz_executable_release(compiled);
    }
    tz_scope_end();
}

enum { WIDTH = 2, STEPS = 100 };

static void loss(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *x = tz_get(in, "x");
    tz_tensor *miss = tz_sub(tz_tanh(tz_matmul(x, tz_get(in, "w"))), tz_sin(x));
    tz_put(out, "loss", tz_mean(tz_mul(miss, miss), TZ_NO_DIMS, false));
}

static void step(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *gradient =
        tz_all_reduce(tz_get(tz_function_apply(tz_grad(FUNCTION(loss), "w"), in), "w"), TZ_OP_ADD);
    tz_put(out, "w", tz_sub(tz_get(in, "w"), tz_mul(gradient, tz_scalar(0.1 / tz_replica_count()))));
}

static tz_tensor *train(tz_tensor *x) {
    tz_function *train_step = tz_function_donating(FUNCTION(step), "w");
    tz_set *run = SET("x", x, "w", sample(TZ_F32, TZ_DIMS(WIDTH, WIDTH), -1, 1, 2));
    for (int i = 0; i < STEPS; i++)
        EXPECT_OK(tz_function_call(train_step, run, run, &reported));
    return tz_get(run, "w");
}

TEST(training_matches_one_process) {
    tz_tensor *x = sample(TZ_F32, TZ_DIMS(ROWS, WIDTH), -2, 2, 1);
    tz_tensor *alone = train(x);
    begin_replica(NULL);
    tz_tensor *together = train(part(x, self));
    double miss = 1;
    EXPECT_OK(tz_item(tz_max(tz_abs(tz_sub(together, alone)), TZ_NO_DIMS, false), &miss, &reported));
    assert_true(miss < 1e-6);
    EXPECT_SAME(together, tz_collective_broadcast(together, 0));
    tz_scope_end();
}
