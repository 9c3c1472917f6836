/* Fails every allocation in turn. Whatever meets the failure must report it and change nothing, and whatever
 * reports success must be right. */
#include "expect.h"
#include "ledger.h"
#include "suite.h"

#include <stdlib.h>
#include <string.h>

#define NONE TZ_NO_DIMS

/* Returns the first failure, which it leaves in `reported`. */
typedef tz_status scenario(void);

static ledger book;

/* Checking a result takes memory too. */
static void stop_failing(void) {
    book.last_to_fail = 0;
}

/* Returns whether the scenario asked for enough to meet the failure. */
static bool run_failing(scenario *run, int64_t first, int64_t last) {
    book = (ledger){.first_to_fail = first, .last_to_fail = last};
    tz_context_options options = {sizeof options, .threads = 1, .allocator = ledger_allocator(&book),
                                  .memory_limit = SIZE_MAX};
    tz_context *context = NULL;
    tz_status status = tz_context_create(&options, &context, &reported);
    if (status == TZ_OK) {
        tz_scope_begin(context);
        status = run();
        tz_scope_end();
    }
    tz_context_release(context);
    if (status != TZ_OK && (status != TZ_OUT_OF_MEMORY || book.requests < first))
        fail_msg("with request %lld failing: %s", (long long)first, reported.message);
    assert_int_equal(book.bytes, 0);
    return book.requests >= first;
}

/* Memory runs out for one request, and then for good. */
static void fail_each_request(scenario *run) {
    for (int64_t request = 1; run_failing(run, request, request); request++)
        run_failing(run, request, INT64_MAX);
}

static tz_status expect_result(tz_tensor *x, const char *expected) {
    tz_status status = tz_eval(&x, 1, &reported);
    if (status == TZ_OK) {
        int64_t requests = book.requests;
        stop_failing();
        EXPECT_NEAR(x, expected);
        book.requests = requests;
    }
    return status;
}

static tz_tensor *compose_double(tz_tensor *const *inputs, UNUSED int count, UNUSED void *user) {
    return tz_add(inputs[0], inputs[0]);
}

TZ_REGISTER_OP(twice, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .compose = compose_double)

static tz_status evaluate_many_ops(void) {
    tz_tensor *x = tz_variable("x", TZ_F32, TZ_DIMS(2, 2), (float[]){4, 1, 2, 3});
    tz_tensor *order = tz_argsort(x, NULL, 1, TZ_ASCENDING);
    tz_tensor *sorted = tz_op_apply("twice", LIST(tz_gather_along(x, order, 1)));
    tz_tensor *marked =
        tz_scatter_set(sorted, tz_argmax(tz_mean(x, TZ_DIMS(0), false), 0, false), tz_scalar(1), 0);
    tz_tensor *padded = tz_pad(tz_matmul(marked, x), tz_integer(7), TZ_DIMS(0, 1), NONE, NONE);
    return expect_result(tz_concatenate(LIST(padded, tz_sign(tz_imag(order))), 1),
                         "f32[2,5] 7 6 4 0 0 7 28 22 0 0");
}

TEST(building_and_evaluating) {
    fail_each_request(evaluate_many_ops);
}

static tz_status change_and_inspect(void) {
    tz_tensor *v = tz_variable("v", TZ_F32, TZ_DIMS(2), NULL);
    const tz_txpr *view = NULL;
    const void *data = NULL;
    const char *text = NULL;
    tz_emit_value value = {"%0", "tensor<f32>"};
    tz_status status = tz_variable_write(v, (float[]){1, 2}, 2 * sizeof(float), &reported);
    status = status ? status : tz_tensor_set_layout(v, TZ_DIMS(2), &reported);
    status = status ? status : tz_tensor_set_sharding(v, (const char *[]){"data"}, 1, &reported);
    status = status ? status : tz_variable_assign(v, tz_neg(v), &reported);
    status = status ? status : tz_data(v, &data, &reported);
    status = status ? status : tz_lower(LIST(tz_exp(v)), &view, &reported);
    status = status ? status : tz_op_emit("neg", value, &value, 1, &text, &reported);
    return status ? status : expect_result(v, "f32[2] -1 -2");
}

TEST(variables_layouts_and_lowering) {
    fail_each_request(change_and_inspect);
}

/* With x = [1 2 4], the terms are 2 + 4, 1 * 2 * 4, 1 * 2 + 2 * 4 and 2 + 1. */
static void mixture(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *x = tz_get(in, "x");
    tz_tensor *pooled =
        tz_reduce_window(x, TZ_MAX, NULL, &(tz_window){sizeof(tz_window), .shape = TZ_DIMS(2)});
    tz_tensor *product = tz_product(x, NONE, false);
    tz_tensor *head = tz_slice(x, TZ_DIMS(0), TZ_DIMS(2), NONE);
    tz_tensor *slid =
        tz_convolution(tz_reshape(head, TZ_DIMS(1, 2, 1)), tz_reshape(pooled, TZ_DIMS(2, 1, 1)), NULL);
    tz_tensor *sorted = tz_sort(head, 0, TZ_DESCENDING);
    tz_tensor *rest = tz_scatter_set(pooled, tz_iota(TZ_I32, TZ_DIMS(2), 0), sorted, 0);
    tz_put(out, "y",
           tz_add(tz_add(product, tz_reshape(slid, NONE)), tz_sum(tz_add(pooled, rest), NONE, false)));
}

static tz_status differentiate(void) {
    tz_function *gradient = tz_grad(tz_function_new("mixture", mixture, NULL, NULL), "x");
    tz_tensor *x = tz_constant(TZ_F32, TZ_DIMS(3), (float[]){1, 2, 4});
    return expect_result(tz_get(tz_function_apply(gradient, SET("x", x)), "x"), "f32[3] 11 11 5");
}

TEST(differentiating) {
    fail_each_request(differentiate);
}

static void keep_square(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "x", tz_square(tz_get(in, "x")));
}

static void square_back(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "x", tz_mul(tz_get(in, "cotangent.x"), tz_mul(tz_get(in, "input.x"), tz_scalar(2))));
}

static void is_small(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "more", tz_less(tz_get(in, "x"), tz_scalar(20)));
}

static void square_by_rule(const tz_set *in, tz_set *out, void *square) {
    tz_function *ruled = tz_custom_vjp(square, tz_function_new("back", square_back, NULL, NULL));
    tz_put_group(out, NULL, tz_function_apply(ruled, in));
}

static void square_in_scan(const tz_set *in, tz_set *out, void *square) {
    tz_put_group(out, NULL,
                 tz_scan(square, in, NULL, &(tz_scan_options){sizeof(tz_scan_options), .length = 2}));
}

static void square_in_branch(const tz_set *in, tz_set *out, void *square) {
    tz_put_group(out, NULL,
                 tz_cond(tz_greater(tz_get(in, "x"), tz_scalar(0)), square, tz_checkpoint(square), in));
}

static void square_while_small(const tz_set *in, tz_set *out, void *square) {
    tz_put_group(out, NULL, tz_while(tz_function_new("is_small", is_small, NULL, NULL), square, in));
}

static tz_function *power_by(tz_callback *squaring) {
    return tz_function_new("power", squaring, tz_function_new("square", keep_square, NULL, NULL), NULL);
}

static tz_status expect_at_minus_three(tz_function *function, tz_dims shape, const char *expected) {
    return expect_result(tz_get(tz_function_apply(function, SET("x", tz_full(TZ_F32, shape, -3))), "x"),
                         expected);
}

static tz_status batch_and_differentiate_rule(void) {
    return expect_at_minus_three(tz_vmap(tz_grad(power_by(square_by_rule), "x"), "x", NULL), TZ_DIMS(2),
                                 "f32[2] -6 -6");
}

static tz_status batch_and_differentiate_branch(void) {
    return expect_at_minus_three(tz_vmap(tz_grad(power_by(square_in_branch), "x"), "x", NULL), TZ_DIMS(2),
                                 "f32[2] -6 -6");
}

static tz_status differentiate_scan(void) {
    return expect_at_minus_three(tz_grad(power_by(square_in_scan), "x"), NONE, "f32[] -108");
}

static tz_status differentiate_while(void) {
    return expect_at_minus_three(tz_grad(power_by(square_while_small), "x"), NONE, "f32[] -108");
}

static tz_status batch_scan(void) {
    return expect_at_minus_three(tz_vmap(power_by(square_in_scan), "x", NULL), TZ_DIMS(2), "f32[2] 81 81");
}

static tz_status batch_while(void) {
    return expect_at_minus_three(tz_vmap(power_by(square_while_small), "x", NULL), TZ_DIMS(2),
                                 "f32[2] 81 81");
}

/* A scenario costs the square of its requests, so there are many small ones. */
TEST(differentiating_and_batching_control_flow) {
    fail_each_request(batch_and_differentiate_rule);
    fail_each_request(batch_and_differentiate_branch);
    fail_each_request(differentiate_scan);
    fail_each_request(differentiate_while);
    fail_each_request(batch_scan);
    fail_each_request(batch_while);
}

static void sort_scaled(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "y", tz_sort(tz_mul(tz_get(in, "x"), tz_sum(tz_get(in, "w"), NONE, false)), 0, TZ_ASCENDING));
}

static tz_status compile_ahead(void) {
    tz_tensor *x = tz_constant(TZ_F32, TZ_DIMS(3), (float[]){1, 2, 4});
    tz_ahead_options options = {sizeof options, "neon", "w", true};
    const char *source = NULL;
    const char *header = NULL;
    tz_status status = tz_compile_ahead(tz_function_new("sorted", sort_scaled, NULL, NULL),
                                        SET("x", x, "w", x), "sorted", &options, &source, &header, &reported);
    assert_true(status == TZ_OK ? strstr(source, "int sorted(") && strstr(header, "SORTED_INPUTS 1")
                                : !source && !header);
    return status;
}

TEST(compiling_ahead_of_time) {
    fail_each_request(compile_ahead);
}

static void spread(const tz_set *in, tz_set *out, void *step) {
    tz_put(out, "x", tz_add(tz_get(in, "x"), step));
    for (char name[] = "a"; name[0] < 'x'; name[0]++)
        tz_put(out, name, tz_get(in, "x"));
}

static tz_status call_in_place(void) {
    tz_tensor *step = tz_variable("step", TZ_F32, NONE, &(float){1});
    tz_function *function = tz_function_donating(tz_function_new("spread", spread, step, NULL), "x");
    tz_set *set = SET("x", tz_constant(TZ_F32, NONE, &(float){5}));
    if (tz_set_status(set, &reported) != TZ_OK)
        return reported.status;
    tz_status status = tz_function_call(function, set, set, &reported);
    if (status == TZ_OK)
        return expect_result(tz_get(set, "x"), "f32[] 6");
    stop_failing();
    EXPECT_NAMES(set, "x");
    assert_false(tz_has(set, "a"));
    tz_error failure = reported;
    EXPECT(tz_get(set, "x"), "f32[] 5");
    reported = failure;
    return status;
}

TEST(a_failed_call_leaves_its_sets_as_they_were) {
    fail_each_request(call_in_place);
}

static void descend(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put_group(out, NULL, tz_adam_update(in, tz_get_group(in, "parameters"), tz_scalar(0.5), NULL));
}

static tz_status optimise(void) {
    tz_set *state = tz_adam_init(SET("w", tz_full(TZ_F32, NONE, 2)), NULL);
    tz_function *function = tz_function_with_inputs(tz_function_new("descend", descend, NULL, NULL), state);
    const char *text = NULL;
    tz_status status = tz_set_status(tz_function_outputs(function, tz_function_inputs(function)), &reported);
    status = status ? status : tz_function_emit(function, NULL, TZ_STAGE_OPTIMIZED, &text, &reported);
    status = status ? status : tz_function_call(function, state, state, &reported);
    return status ? status : expect_result(tz_get(state, "parameters.w"), "f32[] 1.5");
}

TEST(declared_inputs_and_adam) {
    fail_each_request(optimise);
}

/* The inputs are normalised to -1 and 1, so the gradient is 1, which is clipped to a half. */
static void layered_loss(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *x = tz_mul(tz_iota(TZ_F32, TZ_DIMS(1, 2, 1), 1), tz_scalar(1000));
    x = tz_batch_norm_training(x, tz_get(in, "scale"), NULL, tz_batch_norm_init(1), NULL);
    tz_put(out, "loss", tz_reshape(tz_max_pool(x, TZ_DIMS(2), NONE, TZ_PADDING_SAME), NONE));
}

static tz_status train_layers(void) {
    tz_sgd_options options = {sizeof options, .momentum = 0.9, .weight_decay = 1, .exempt = "scale"};
    tz_schedule schedule = {sizeof schedule, .peak = 2, .decay = TZ_DECAY_COSINE, .total_steps = 10};
    tz_set *parameters = SET("scale", tz_full(TZ_F32, TZ_DIMS(1), 3));
    tz_function *gradient = tz_grad(tz_function_new("loss", layered_loss, NULL, NULL), "*");
    tz_set *clipped = tz_clip_by_global_norm(tz_function_apply(gradient, parameters), 0.5);
    tz_set *state = tz_sgd_init(parameters, &options);
    state = tz_sgd_update(state, clipped, tz_learning_rate(tz_get(state, "step"), &schedule), &options);
    return expect_result(tz_get(state, "parameters.scale"), "f32[1] 2");
}

TEST(layers_clipping_and_sgd) {
    fail_each_request(train_layers);
}

static void apply_weights(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "y", tz_matmul(tz_get(in, "x"), tz_get(in, "w")));
}

static tz_status compile_and_run(void) {
    tz_set *inputs = SET("x", tz_placeholder(TZ_F32, TZ_DIMS(2)), "w", tz_iota(TZ_F32, TZ_DIMS(2, 2), 1));
    tz_executable *executable = NULL;
    tz_status status =
        tz_compile(tz_function_new("apply", apply_weights, NULL, NULL), inputs, "w", &executable, &reported);
    if (status != TZ_OK) {
        assert_null(executable);
        return status;
    }
    float y[2];
    void *scratch = NULL;
    assert_int_equal(posix_memalign(&scratch, TZ_SCRATCH_ALIGNMENT, tz_executable_scratch_bytes(executable)),
                     0);
    EXPECT_OK(
        tz_executable_run(executable, (const void *[]){(float[]){3, 4}}, (void *[]){y}, scratch, &reported));
    assert_true(y[0] == 0 && y[1] == 7);
    free(scratch);
    tz_executable_release(executable);
    return TZ_OK;
}

TEST(compiling_and_running) {
    fail_each_request(compile_and_run);
}

static tz_status load_write_and_call(void) {
    static const char program[] =
        "func.func @main(%p: tensor<i32> {jax.global_constant = \"_platform_index\"}, %x: tensor<2xf32> "
        "loc(\"x[0]\"))"
        " -> tensor<f32> {\n"
        "  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
        "  %0 = \"stablehlo.case\"(%p) ({\n"
        "    %1 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]\n"
        "        : (tensor<2xf32>, tensor<f32>) -> tensor<f32>\n"
        "    stablehlo.return %1 : tensor<f32>\n"
        "  }, { stablehlo.return %zero : tensor<f32> }) : (tensor<i32>) -> tensor<f32>\n"
        "  %1 = stablehlo.while(%y = %0) : tensor<f32> cond {\n"
        "    %2 = stablehlo.compare GT, %y, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>\n"
        "    stablehlo.return %2 : tensor<i1>\n"
        "  } do {\n"
        "    %2 = stablehlo.negate %y : tensor<f32>\n"
        "    stablehlo.return %2 : tensor<f32>\n"
        "  }\n"
        "  return %1 : tensor<f32> }";
    const char *text = NULL;
    tz_set *outputs = tz_set_new();
    tz_status status = tz_function_emit(tz_function_parse(program, strlen(program), NULL), NULL,
                                        TZ_STAGE_STABLEHLO, &text, &reported);
    if (status == TZ_OK)
        status = tz_function_call(tz_function_parse(text, strlen(text), NULL),
                                  SET("x.0", tz_iota(TZ_F32, TZ_DIMS(2), 0)), outputs, &reported);
    return status == TZ_OK ? expect_result(tz_get(outputs, "result0"), "f32[] -1") : status;
}

TEST(loading_and_writing_stablehlo) {
    fail_each_request(load_write_and_call);
}

static tz_status load_and_call_toy(void) {
    static const char program[] = "struct S { var a; }\n"
                                  "def f(S s) { print(s.a); return sum(s.a * s.a); }\n"
                                  "def main() { var x<2> = [1, 2]; return grad(f)({x}).a; }";
    const char *text = NULL;
    tz_set *outputs = tz_set_new();
    tz_function *function = tz_function_parse(program, strlen(program), NULL);
    tz_status status = tz_function_emit(function, NULL, TZ_STAGE_AST, &text, &reported);
    if (status == TZ_OK)
        status = tz_function_emit(function, NULL, TZ_STAGE_TOY_OPTIMIZED, &text, &reported);
    if (status == TZ_OK)
        status =
            tz_function_call(tz_function_parse(text, strlen(text), NULL), tz_set_new(), outputs, &reported);
    return status == TZ_OK ? expect_result(tz_get(outputs, "result"), "f64[2] 2 4") : status;
}

TEST(loading_toy) {
    fail_each_request(load_and_call_toy);
}
