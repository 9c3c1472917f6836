/* A user's mistakes: each gives one clear error, and none a crash or a leak. */
#include "expect.h"
#include "ledger.h"
#include "suite.h"

#include <limits.h>
#include <string.h>

#define NONE TZ_NO_DIMS
#define EXPECT_NULL_REFUSED(call) EXPECT_FAILURE(call, TZ_INVALID_ARGUMENT, "NULL")
#define EXPECT_SET_REFUSED(set) EXPECT_SET_ERROR(set, TZ_INVALID_ARGUMENT, "NULL")
#define EXPECT_FUNCTION_REFUSED(function) EXPECT_NULL_REFUSED(tz_function_status(function, &reported))

static tz_tensor *(*const unary_ops[])(tz_tensor *) = {
    tz_neg,   tz_abs,  tz_sign,  tz_square,        tz_relu,    tz_floor,    tz_ceil,
    tz_round, tz_sqrt, tz_rsqrt, tz_exp,           tz_expm1,   tz_log,      tz_log1p,
    tz_sin,   tz_cos,  tz_tan,   tz_tanh,          tz_sigmoid, tz_erf,      tz_is_finite,
    tz_not,   tz_real, tz_imag,  tz_stop_gradient, tz_erfc,    tz_lgamma,   tz_cbrt,
    tz_asin,  tz_acos, tz_atan,  tz_sinh,          tz_cosh,    tz_asinh,    tz_acosh,
    tz_atanh, tz_conj, tz_gelu,  tz_gelu_tanh,     tz_silu,    tz_softplus, tz_cholesky};

static tz_tensor *(*const binary_ops[])(tz_tensor *, tz_tensor *) = {
    tz_add,     tz_sub,           tz_mul,   tz_div,        tz_rem,     tz_pow,           tz_maximum,
    tz_minimum, tz_atan2,         tz_and,   tz_or,         tz_xor,     tz_shift_left,    tz_shift_right,
    tz_equal,   tz_not_equal,     tz_less,  tz_less_equal, tz_greater, tz_greater_equal, tz_complex,
    tz_matmul,  tz_cross_entropy, tz_solve, tz_embedding};

static tz_tensor *(*const reductions[])(tz_tensor *, tz_dims, bool) = {tz_sum,  tz_product,   tz_max, tz_min,
                                                                       tz_mean, tz_logsumexp, tz_any, tz_all};

static const tz_indexing by_row = {sizeof by_row, .window_axes = {1, {1}}, .collapsed_axes = {1, {0}},
                                   .indexed_axes = {1, {0}}, .index_vector_axis = 1};
static const tz_window single = {sizeof single, .shape = {2, {1, 1}}};

static void expect_all(tz_tensor *const *results, int count, tz_status status, const char *part) {
    for (int i = 0; i < count; i++) {
        assert_non_null(results[i]);
        assert_int_equal(tz_tensor_kind(results[i]), TZ_OP_ERROR);
        if (tz_tensor_status(results[i], &reported) != status || !strstr(reported.message, part))
            fail_msg("result %d should fail with \"%s\", not \"%s\"", i, part, reported.message);
    }
}

static void expect_composed_ops_to_fail(tz_tensor *bad, tz_status status, const char *part) {
    tz_tensor *x = literal("f32[2,2]");
    tz_tensor *n = literal("i32[2]");
    tz_tensor *parts[1];
    tz_tensor *results[] = {
        tz_clip(x, bad, x),
        tz_where(bad, x, x),
        tz_einsum("ij,jk", LIST(x, bad)),
        tz_expand_dims(bad, 0),
        tz_squeeze(bad, 0),
        tz_stack(LIST(x, bad), 0),
        tz_split(bad, NULL, 1, 0, parts),
        tz_tril(bad, 0),
        tz_triu(bad, 0),
        tz_take(bad, n, 0),
        tz_take(x, bad, 0),
        tz_one_hot(bad, 2, TZ_F32),
        tz_top_k(bad, 1, 0).indices,
        tz_variance(bad, NONE, 0, false),
        tz_cumsum(bad, 0),
        tz_cumprod(bad, 0),
        tz_cummax(bad, 0),
        tz_cummin(bad, 0),
        tz_triangular_solve(x, bad, NULL),
        tz_lu(bad).u,
        tz_qr(bad, false).r,
        tz_svd(bad, false).vh,
        tz_eigh(bad).vectors,
        tz_singular_values(bad),
        tz_fft(bad, NONE),
        tz_ifft(bad, NONE),
        tz_rfft(bad, NONE),
        tz_irfft(bad, NONE, 0),
        tz_all_reduce(bad, TZ_OP_ADD),
        tz_all_gather(bad, 0),
        tz_reduce_scatter(bad, TZ_OP_ADD, 0),
        tz_all_to_all(bad, 0, 0),
        tz_collective_broadcast(bad, 0),
        tz_collective_permute(bad, &(int){0}, 1),
    };
    expect_all(results, COUNT_OF(results), status, part);
}

static void expect_layers_to_fail(tz_tensor *bad, tz_status status, const char *part) {
    tz_tensor *x = literal("f32[2,2]");
    tz_tensor *key = tz_random_key(0);
    tz_tensor *results[] = {
        tz_linear(bad, x, NULL),
        tz_linear(x, bad, NULL),
        tz_convolution_layer(x, bad, NULL, TZ_PADDING_SAME, NULL),
        tz_max_pool(bad, NONE, NONE, TZ_PADDING_VALID),
        tz_average_pool(bad, NONE, NONE, TZ_PADDING_VALID),
        tz_layer_norm(bad, NULL, NULL, 0),
        tz_rms_norm(bad, NULL, 0),
        tz_batch_norm(bad, NULL, NULL, tz_batch_norm_init(2), NULL),
        tz_batch_norm_training(bad, NULL, NULL, tz_batch_norm_init(2), NULL),
        tz_dropout(bad, x, 0.5),
        tz_dropout(key, bad, 0),
        tz_attention(x, x, bad, NULL),
        tz_cross_entropy_masked(x, literal("i32[2]"), bad),
        tz_learning_rate(bad, &(tz_schedule){.size = sizeof(tz_schedule)}),
        tz_random_weights(bad, TZ_F32, TZ_DIMS(2, 2), TZ_HE_NORMAL),
        tz_random_integers(bad, TZ_I32, NONE, 0, 1),
        tz_random_truncated_normal(bad, TZ_F32, NONE, 0, 1),
        tz_random_bernoulli(key, bad, NONE),
        tz_random_categorical(bad, x, 0),
        tz_random_categorical(key, bad, 0),
    };
    expect_all(results, COUNT_OF(results), status, part);
}

/* Gives `bad` to every op, and to a primitive in each place where it takes a tensor. The others are sound. */
static void expect_every_op_to_fail(tz_tensor *bad, tz_status status, const char *part) {
    tz_tensor *x = literal("f32[2,2]");
    tz_tensor *n = literal("i32[2]");
    tz_tensor *zero = tz_integer(0);
    for (int i = 0; i < COUNT_OF(unary_ops); i++)
        expect_all(LIST(unary_ops[i](bad)), status, part);
    for (int i = 0; i < COUNT_OF(binary_ops); i++)
        expect_all(LIST(binary_ops[i](bad, n), binary_ops[i](x, bad)), status, part);
    for (int i = 0; i < COUNT_OF(reductions); i++)
        expect_all(LIST(reductions[i](bad, NONE, false)), status, part);
    tz_tensor *results[] = {
        tz_select(bad, x, x),
        tz_select(tz_less(x, x), bad, x),
        tz_select(tz_less(x, x), x, bad),
        tz_convert(bad, TZ_F32),
        tz_bitcast(bad, TZ_I32),
        tz_dot_general(bad, x, NONE, NONE, NONE, NONE),
        tz_dot_general(x, bad, NONE, NONE, NONE, NONE),
        tz_convolution(bad, x, NULL),
        tz_convolution(x, bad, NULL),
        tz_reshape(bad, TZ_DIMS(-1)),
        tz_transpose(bad, NONE),
        tz_broadcast(bad, TZ_DIMS(2, 2)),
        tz_reverse(bad, NONE),
        tz_concatenate(LIST(bad, x), 0),
        tz_concatenate(LIST(x, bad), 0),
        tz_slice(bad, NONE, NONE, NONE),
        tz_pad(bad, zero, NONE, NONE, NONE),
        tz_pad(x, bad, NONE, NONE, NONE),
        tz_dynamic_slice(bad, &zero, 1, TZ_DIMS(1)),
        tz_dynamic_slice(n, &bad, 1, TZ_DIMS(1)),
        tz_dynamic_update_slice(bad, n, &zero, 1),
        tz_dynamic_update_slice(n, bad, &zero, 1),
        tz_dynamic_update_slice(n, n, &bad, 1),
        tz_gather(bad, n, 0),
        tz_gather(x, bad, 0),
        tz_gather_along(bad, n, 0),
        tz_gather_along(n, bad, 0),
        tz_scatter_set(bad, n, x, 0),
        tz_scatter_set(x, bad, x, 0),
        tz_scatter_add(x, n, bad, 0),
        tz_gather_general(bad, n, TZ_DIMS(1, 2), &by_row),
        tz_gather_general(x, bad, TZ_DIMS(1, 2), &by_row),
        tz_scatter_general(bad, n, x, TZ_SCATTER_SET, &by_row),
        tz_scatter_general(x, bad, x, TZ_SCATTER_SET, &by_row),
        tz_scatter_general(x, n, bad, TZ_SCATTER_SET, &by_row),
        tz_sort(bad, 0, TZ_ASCENDING),
        tz_argsort(bad, n, 0, TZ_ASCENDING),
        tz_argmax(bad, 0, false),
        tz_argmin(bad, 0, false),
        tz_reduce_window(bad, TZ_SUM, NULL, &single),
        tz_softmax(bad, 0),
        tz_log_softmax(bad, 0),
        tz_random_fold_in(bad, zero),
        tz_random_fold_in(tz_random_key(0), bad),
        tz_random_split(bad, 2),
        tz_random_bits(bad, TZ_U8, NONE),
        tz_random_uniform(bad, TZ_F32, NONE),
        tz_random_normal(bad, TZ_F32, NONE),
        tz_random_permutation(bad, 2),
        tz_op_apply("add", LIST(x, bad)),
    };
    expect_all(results, COUNT_OF(results), status, part);
    expect_composed_ops_to_fail(bad, status, part);
    expect_layers_to_fail(bad, status, part);
    if (bad)
        expect_all(LIST(tz_argsort(x, bad, 0, TZ_ASCENDING), tz_reduce_window(x, TZ_SUM, bad, &single),
                        tz_linear(x, x, bad), tz_layer_norm(x, bad, NULL, 0), tz_layer_norm(x, NULL, bad, 0)),
                   status, part);
}

TEST(every_op_refuses_null) {
    expect_every_op_to_fail(NULL, TZ_INVALID_ARGUMENT, "NULL");
}

TEST(every_op_passes_an_error_on) {
    expect_every_op_to_fail(tz_get(tz_set_new(), "lost"), TZ_NOT_FOUND, "\"lost\"");
}

static void nothing(UNUSED const tz_set *in, UNUSED tz_set *out, UNUSED void *user) {
}

TEST(every_op_refuses_a_donated_tensor) {
    tz_tensor *gone = literal("f32[] 1");
    CALL(tz_function_donating(tz_function_new("nothing", nothing, NULL, NULL), "*"), SET("x", gone));
    expect_every_op_to_fail(gone, TZ_INVALID_STATE, "donated");
}

TEST(with_no_scope_every_call_says_so) {
    const char *part = "no scope is open";
    tz_tensor *x = tz_retain(literal("f32[] 1"));
    tz_set *set = tz_set_retain(SET("x", x));
    tz_function *function = tz_function_retain(tz_function_new("nothing", nothing, NULL, NULL));
    tz_scope_end();
    tz_scope_end();
    expect_every_op_to_fail(x, TZ_INVALID_STATE, part);
    expect_all(
        LIST(tz_scalar(1), tz_zeros(TZ_F32, NONE), tz_variable("v", TZ_F32, NONE, NULL), tz_get(set, "x")),
        TZ_INVALID_STATE, part);
    tz_executable *executable = NULL;
    const tz_txpr *view = NULL;
    EXPECT_SET_ERROR(SET("x", x), TZ_INVALID_STATE, part);
    EXPECT_SET_ERROR(tz_function_apply(function, set), TZ_INVALID_STATE, part);
    EXPECT_FAILURE(tz_function_status(tz_grad(function, "x"), &reported), TZ_INVALID_STATE, part);
    EXPECT_FAILURE(tz_function_call(function, set, set, &reported), TZ_INVALID_STATE, part);
    EXPECT_FAILURE(tz_compile(function, set, NULL, &executable, &reported), TZ_INVALID_STATE, part);
    EXPECT_FAILURE(tz_lower(&x, 1, &view, &reported), TZ_INVALID_STATE, part);
    tz_put(set, "y", x);
    EXPECT_OK(tz_set_eval(set, &reported));
    tz_function_release(function);
    tz_set_release(set);
    tz_release(x);
}

TEST(a_mismatch_deep_in_an_expression_gives_one_message_and_leaks_nothing) {
    ledger book = {0};
    ledger_begin(&book);
    tz_tensor *x = counting(TZ_F32, TZ_DIMS(8, 3));
    tz_tensor *w = counting(TZ_F32, TZ_DIMS(4, 5));
    tz_tensor *loss =
        tz_mean(tz_square(tz_sub(tz_softmax(tz_relu(tz_add(tz_matmul(tz_tanh(x), w), tz_scalar(1))), -1), x)),
                NONE, false);
    double value = 0;
    assert_int_equal(tz_item(loss, &value, &reported), TZ_INVALID_ARGUMENT);
    assert_string_equal(reported.message, "matmul: shapes [8,3] and [4,5] differ in the size to contract");
    assert_int_equal(tz_item(loss, &value, NULL), TZ_INVALID_ARGUMENT);
    ledger_end(&book);
}

TEST(null_lists_options_and_data_are_refused) {
    tz_tensor *x = literal("f32[1] 1");
    tz_tensor *v = tz_variable("v", TZ_F32, NONE, NULL);
    expect_all(LIST(tz_constant(TZ_F32, NONE, NULL), tz_variable(NULL, TZ_F32, NONE, NULL),
                    tz_concatenate(NULL, 1, 0), tz_dynamic_slice(x, NULL, 1, TZ_DIMS(1)),
                    tz_dynamic_update_slice(x, x, NULL, 1), tz_gather_general(x, x, NONE, NULL),
                    tz_scatter_general(x, x, x, TZ_SCATTER_SET, NULL),
                    tz_reduce_window(x, TZ_SUM, NULL, NULL), tz_op_apply(NULL, &x, 1),
                    tz_op_apply("neg", NULL, 1), tz_get(NULL, "x"), tz_get(tz_set_new(), NULL)),
               TZ_INVALID_ARGUMENT, "NULL");
    EXPECT_NULL_REFUSED(tz_eval(NULL, 1, &reported));
    EXPECT_NULL_REFUSED(tz_eval(LIST(x, NULL), &reported));
    EXPECT_NULL_REFUSED(tz_read(NULL, &(float){0}, sizeof(float), &reported));
    EXPECT_NULL_REFUSED(tz_read(x, NULL, sizeof(float), &reported));
    EXPECT_NULL_REFUSED(tz_item(NULL, &(double){0}, &reported));
    EXPECT_NULL_REFUSED(tz_item(x, NULL, &reported));
    EXPECT_NULL_REFUSED(tz_data(NULL, &(const void *){NULL}, &reported));
    EXPECT_NULL_REFUSED(tz_data(x, NULL, &reported));
    EXPECT_NULL_REFUSED(tz_variable_write(NULL, &(float){0}, sizeof(float), &reported));
    EXPECT_NULL_REFUSED(tz_variable_write(v, NULL, sizeof(float), &reported));
    EXPECT_NULL_REFUSED(tz_variable_assign(NULL, x, &reported));
    EXPECT_NULL_REFUSED(tz_variable_assign(v, NULL, &reported));
    EXPECT_NULL_REFUSED(tz_tensor_set_layout(NULL, NONE, &reported));
    EXPECT_NULL_REFUSED(tz_tensor_set_sharding(NULL, NULL, 0, &reported));
    EXPECT_NULL_REFUSED(tz_context_create(NULL, NULL, &reported));
    EXPECT_NULL_REFUSED(tz_op_register(NULL, &reported));
    EXPECT_FAILURE(tz_tensor_set_sharding(x, NULL, 1, &reported), TZ_INVALID_ARGUMENT, "a list");
}

TEST(null_sets_and_functions_are_refused) {
    tz_function *function = tz_function_new("nothing", nothing, NULL, NULL);
    tz_set *set = tz_set_new();
    EXPECT_SET_REFUSED(NULL);
    EXPECT_SET_REFUSED(tz_get_group(NULL, "group"));
    EXPECT_SET_REFUSED(tz_get_group(set, NULL));
    EXPECT_SET_REFUSED(tz_function_apply(NULL, set));
    EXPECT_SET_REFUSED(tz_function_apply(function, NULL));
    EXPECT_SET_REFUSED(tz_function_inputs(NULL));
    EXPECT_SET_REFUSED(tz_function_outputs(NULL, set));
    EXPECT_SET_REFUSED(tz_adam_init(NULL, NULL));
    EXPECT_SET_REFUSED(tz_adam_update(NULL, set, tz_scalar(1), NULL));
    EXPECT_SET_REFUSED(tz_adam_update(set, NULL, tz_scalar(1), NULL));
    EXPECT_SET_REFUSED(tz_adam_update(set, set, NULL, NULL));
    EXPECT_FUNCTION_REFUSED(NULL);
    EXPECT_FUNCTION_REFUSED(tz_function_new(NULL, nothing, NULL, NULL));
    EXPECT_FUNCTION_REFUSED(tz_grad(NULL, "x"));
    EXPECT_FUNCTION_REFUSED(tz_value_and_grad(function, NULL));
    EXPECT_FUNCTION_REFUSED(tz_function_donating(NULL, "x"));
    EXPECT_FUNCTION_REFUSED(tz_function_donating(function, NULL));
    EXPECT_FUNCTION_REFUSED(tz_function_with_inputs(NULL, set));
    EXPECT_FUNCTION_REFUSED(tz_function_with_inputs(function, NULL));
    EXPECT_NULL_REFUSED(tz_set_eval(NULL, &reported));
    EXPECT_NULL_REFUSED(tz_function_call(NULL, set, set, &reported));
    EXPECT_NULL_REFUSED(tz_function_call(function, NULL, set, &reported));
    EXPECT_NULL_REFUSED(tz_function_call(function, set, NULL, &reported));
    EXPECT_NULL_REFUSED(tz_compile(NULL, set, NULL, &(tz_executable *){NULL}, &reported));
    EXPECT_NULL_REFUSED(tz_compile(function, set, NULL, NULL, &reported));
    EXPECT_NULL_REFUSED(tz_executable_run(NULL, NULL, NULL, NULL, &reported));
    EXPECT_NULL_REFUSED(tz_function_emit(NULL, set, TZ_STAGE_TXPR, &(const char *){NULL}, &reported));
    EXPECT_NULL_REFUSED(tz_function_emit(function, set, TZ_STAGE_TXPR, NULL, &reported));
    tz_put_group(set, "group", NULL);
    EXPECT_SET_REFUSED(set);
    EXPECT_NULL_REFUSED(tz_function_call(function, tz_set_new(), set, &reported));
    EXPECT_INVALID(tz_set_tensor(set, 0), "NULL");
}

TEST(null_arguments_to_lowering_and_emitting_are_refused) {
    tz_emit_value value = {"%0", "tensor<f32>"};
    const tz_txpr *view = NULL;
    const char *text = NULL;
    EXPECT_NULL_REFUSED(tz_lower(NULL, 1, &view, &reported));
    EXPECT_NULL_REFUSED(tz_lower(LIST(NULL), &view, &reported));
    EXPECT_NULL_REFUSED(tz_lower(NULL, 0, NULL, &reported));
    EXPECT_NULL_REFUSED(tz_op_emit(NULL, value, &value, 1, &text, &reported));
    EXPECT_NULL_REFUSED(tz_op_emit("neg", (tz_emit_value){0}, &value, 1, &text, &reported));
    EXPECT_NULL_REFUSED(tz_op_emit("neg", value, NULL, 1, &text, &reported));
    EXPECT_NULL_REFUSED(tz_op_emit("neg", value, &(tz_emit_value){0}, 1, &text, &reported));
    EXPECT_NULL_REFUSED(tz_op_emit("neg", value, &value, 1, NULL, &reported));
}

TEST(null_arguments_to_control_flow_and_transformations_are_refused) {
    tz_function *function = tz_function_new("nothing", nothing, NULL, NULL);
    tz_set *set = tz_set_new();
    tz_tensor *yes = literal("bool[] 1");
    tz_tensor *one = tz_integer(1);
    tz_set *results[] = {
        tz_cond(NULL, function, function, set),
        tz_cond(yes, function, NULL, set),
        tz_switch(NULL, &function, 1, set),
        tz_while(NULL, function, set),
        tz_while(function, NULL, set),
        tz_while(function, function, NULL),
        tz_for(NULL, one, one, function, set),
        tz_for("i", one, NULL, function, set),
        tz_scan(NULL, NULL, SET("x", literal("f32[1]")), NULL),
        tz_function_apply(tz_custom_jvp(function, NULL), set),
        tz_function_apply(tz_custom_vjp(function, NULL), set),
        tz_clip_by_global_norm(NULL, 1),
        tz_sgd_init(NULL, NULL),
    };
    for (int i = 0; i < COUNT_OF(results); i++)
        EXPECT_SET_REFUSED(results[i]);
    tz_function *made[] = {tz_jvp(NULL, NULL),
                           tz_vjp(function, NULL, NULL),
                           tz_jacobian_forward(function, NULL),
                           tz_jacobian_reverse(NULL, "x"),
                           tz_hessian(NULL, "x"),
                           tz_vmap(function, NULL, NULL),
                           tz_checkpoint(NULL),
                           tz_function_load(NULL, NULL),
                           tz_function_parse(NULL, 0, NULL)};
    for (int i = 0; i < COUNT_OF(made); i++)
        EXPECT_FUNCTION_REFUSED(made[i]);
}

TEST(a_failure_clears_a_handle_to_release_and_leaves_other_results) {
    char sentinel = 0;
    tz_context *context = (tz_context *)&sentinel;
    tz_executable *executable = (tz_executable *)&sentinel;
    struct DLManagedTensor *shared = (struct DLManagedTensor *)&sentinel;
    EXPECT_FAILURE(tz_context_create(&(tz_context_options){0}, &context, &reported), TZ_INVALID_ARGUMENT,
                   "size");
    EXPECT_NULL_REFUSED(tz_compile(NULL, NULL, NULL, &executable, &reported));
    EXPECT_NULL_REFUSED(tz_to_dlpack_unversioned(NULL, &shared, &reported));
    assert_false(context || executable || shared);
    const char *text = &sentinel;
    double value = 7;
    EXPECT_NULL_REFUSED(tz_tensor_text(NULL, NULL, &text, &reported));
    EXPECT_NULL_REFUSED(tz_item(NULL, &value, &reported));
    assert_true(text == &sentinel && value == 7);
}

TEST(null_reads_as_an_error_or_as_empty) {
    assert_int_equal(tz_tensor_kind(NULL), TZ_OP_ERROR);
    assert_string_equal(tz_tensor_name(NULL), "error");
    assert_int_equal(tz_tensor_id(NULL), 0);
    assert_int_equal(tz_tensor_dtype(NULL), TZ_BOOL);
    EXPECT_DIMS(tz_tensor_shape(NULL), NONE);
    EXPECT_DIMS(tz_tensor_layout(NULL), NONE);
    assert_int_equal(tz_tensor_bytes(NULL), 1);
    EXPECT_INVALID(tz_tensor_input(NULL, 0), "0 inputs");
    EXPECT_INVALID(tz_set_tensor(NULL, 0), "0 entries");
    assert_string_equal(tz_function_name(NULL), "error");
    assert_string_equal(tz_txpr_text(NULL), "");
    assert_int_equal(tz_txpr_variable(NULL, NULL), -1);
    assert_false(tz_has(NULL, "x") || tz_has(tz_set_new(), NULL) || tz_op_exists(NULL) || tz_op_find(NULL));
    assert_false(tz_tensor_sharding(NULL, 0) || tz_set_name(NULL, 0) || tz_executable_input(NULL, 0) ||
                 tz_executable_output(NULL, 0));
    assert_false(tz_executable_scratch_bytes(NULL) || tz_txpr_input_count(NULL) ||
                 tz_txpr_instruction_count(NULL));
    assert_false(tz_retain(NULL) || tz_set_retain(NULL) || tz_function_retain(NULL));
    tz_put(NULL, "x", tz_scalar(1));
    tz_put_group(NULL, NULL, NULL);
    tz_release(NULL);
    tz_set_release(NULL);
    tz_function_release(NULL);
    tz_executable_release(NULL);
    tz_context_release(NULL);
}

TEST(a_bad_axis_is_named_with_the_shape) {
    static const int axes[] = {2, -3, INT_MAX, INT_MIN};
    tz_tensor *x = literal("f32[2,3]");
    tz_tensor *n = literal("i32[2,3]");
    for (int i = 0; i < COUNT_OF(axes); i++) {
        int axis = axes[i];
        expect_all(LIST(tz_iota(TZ_I32, TZ_DIMS(2, 3), axis), tz_transpose(x, TZ_DIMS(0, axis)),
                        tz_reverse(x, TZ_DIMS(axis)), tz_concatenate(&x, 1, axis), tz_gather(x, n, axis),
                        tz_gather_along(x, n, axis), tz_scatter_set(x, n, x, axis),
                        tz_sort(x, axis, TZ_ASCENDING), tz_argsort(x, NULL, axis, TZ_ASCENDING),
                        tz_argmax(x, axis, false), tz_sum(x, TZ_DIMS(axis), false),
                        tz_mean(x, TZ_DIMS(axis), true), tz_softmax(x, axis), tz_log_softmax(x, axis),
                        tz_dot_general(x, x, TZ_DIMS(axis), TZ_DIMS(0), NONE, NONE)),
                   TZ_INVALID_ARGUMENT, "shape [2,3]");
    }
}

/* `list` stands for each list of each op in turn. */
static void expect_list_refused(tz_dims list) {
    tz_tensor *x = literal("f32[2,2]");
    tz_tensor *image = literal("f32[1,1,1,1]");
    tz_tensor *n = literal("i32[2]");
    tz_tensor *zero = tz_integer(0);
    tz_tensor *results[64] = {
        tz_constant(TZ_F32, list, ""),
        tz_variable("v", TZ_F32, list, NULL),
        tz_placeholder(TZ_F32, list),
        tz_zeros(TZ_F32, list),
        tz_iota(TZ_F32, list, -1),
        tz_reshape(x, list),
        tz_transpose(x, list),
        tz_broadcast(x, list),
        tz_reverse(x, list),
        tz_pad(x, zero, list, NONE, NONE),
        tz_pad(x, zero, NONE, list, NONE),
        tz_pad(x, zero, NONE, NONE, list),
        tz_dynamic_slice(x, LIST(zero, zero), list),
        tz_sum(x, list, true),
        tz_mean(x, list, true),
        tz_dot_general(x, x, list, list, NONE, NONE),
        tz_dot_general(x, x, NONE, NONE, NONE, list),
        tz_gather_general(x, n, list, &by_row),
        tz_random_bits(tz_random_key(0), TZ_U8, list),
    };
    int count = 0;
    while (results[count])
        count++;
    for (int i = 0; i < 6; i++) {
        tz_window window = single;
        *(tz_dims *[]){&window.shape,        &window.strides,        &window.padding_low,
                       &window.padding_high, &window.input_dilation, &window.window_dilation}[i] = list;
        results[count++] = tz_reduce_window(x, TZ_SUM, NULL, &window);
    }
    for (int i = 0; i < 5; i++) {
        tz_convolution_options options = {.size = sizeof options};
        tz_indexing indexing = by_row;
        *(tz_dims *[]){&options.strides, &options.padding_low, &options.padding_high, &options.input_dilation,
                       &options.kernel_dilation}[i] = list;
        *(tz_dims *[]){&indexing.window_axes, &indexing.collapsed_axes, &indexing.operand_batch_axes,
                       &indexing.index_batch_axes, &indexing.indexed_axes}[i] = list;
        results[count++] = tz_convolution(image, image, &options);
        results[count++] = tz_gather_general(x, n, TZ_DIMS(1, 2), &indexing);
        results[count++] = tz_scatter_general(x, n, x, TZ_SCATTER_ADD, &indexing);
    }
    for (int i = 0; i < count; i++) {
        tz_status status = tz_tensor_status(results[i], &reported);
        if (status != TZ_INVALID_ARGUMENT && status != TZ_LIMIT_EXCEEDED)
            fail_msg("result %d, of a list of %d, has the status %d", i, list.count, status);
    }
    EXPECT_FAILURE(tz_tensor_set_layout(x, list, &reported), TZ_INVALID_ARGUMENT, "layout");
}

TEST(a_list_with_an_impossible_count_is_refused) {
    static const int counts[] = {-1, TZ_MAX_RANK + 1, 1000, INT_MAX, INT_MIN};
    tz_tensor *x = literal("f32[2,2]");
    for (int i = 0; i < COUNT_OF(counts); i++) {
        tz_dims list = {counts[i], {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}};
        expect_list_refused(list);
        expect_all(
            LIST(tz_slice(x, list, list, list), tz_slice(x, NONE, list, NONE), tz_slice(x, NONE, NONE, list)),
            TZ_INVALID_ARGUMENT, "slice");
    }
    EXPECT_INVALID(tz_concatenate(&x, -1, 0), "impossible");
    EXPECT_FAILURE(tz_eval(&x, -1, &reported), TZ_INVALID_ARGUMENT, "impossible");
}

TEST(a_list_with_extreme_entries_is_refused) {
    expect_list_refused(TZ_DIMS(INT64_MAX, INT64_MAX));
    expect_list_refused(TZ_DIMS(INT64_MIN, INT64_MIN));
}

TEST(options_must_state_their_size) {
    tz_tensor *x = literal("f32[2,2]");
    tz_set *set = SET("x", x);
    expect_all(LIST(tz_convolution(x, x, &(tz_convolution_options){0}),
                    tz_reduce_window(x, TZ_SUM, NULL, &(tz_window){0}),
                    tz_gather_general(x, x, NONE, &(tz_indexing){0}),
                    tz_get(tz_adam_update(tz_adam_init(set, NULL), set, tz_scalar(1), &(tz_adam_options){0}),
                           "step")),
               TZ_INVALID_ARGUMENT, "size of its options");
}

TEST(a_value_that_is_not_a_dtype_is_refused) {
    const tz_dtype bad = (tz_dtype)99;
    tz_tensor *x = literal("f32[2]");
    expect_all(LIST(tz_constant(bad, NONE, ""), tz_zeros(bad, NONE), tz_iota(bad, TZ_DIMS(1), 0),
                    tz_placeholder(bad, NONE), tz_convert(x, bad),
                    tz_random_normal(tz_random_key(0), bad, NONE)),
               TZ_INVALID_ARGUMENT, "99 is not a dtype");
    EXPECT_INVALID(tz_bitcast(x, bad), "invalid");
}

TEST(a_value_outside_its_enum_is_refused) {
    static const int values[] = {-1, 1000, INT_MAX, INT_MIN};
    tz_tensor *x = literal("f32[2,2]");
    tz_function *function = tz_function_new("nothing", nothing, NULL, NULL);
    for (int i = 0; i < COUNT_OF(values); i++) {
        int bad = values[i];
        expect_all(LIST(tz_sort(x, 0, bad), tz_argsort(x, NULL, 0, bad)), TZ_INVALID_ARGUMENT,
                   "not an order");
        EXPECT_INVALID(tz_scatter_general(x, literal("i32[2]"), x, bad, &by_row), "not a mode");
        EXPECT_INVALID(tz_reduce_window(x, bad, NULL, &single), "reduction is unknown");
        EXPECT_INVALID(tz_max_pool(x, NONE, NONE, bad), "not a padding");
        EXPECT_INVALID(tz_convolution_layer(x, x, NULL, bad, NULL), "not a padding");
        EXPECT_INVALID(tz_random_weights(tz_random_key(0), TZ_F32, TZ_DIMS(2, 2), bad), "not an initializer");
        EXPECT_INVALID(tz_learning_rate(x, &(tz_schedule){sizeof(tz_schedule), .decay = bad}),
                       "decay is unknown");
        EXPECT_INVALID(tz_all_reduce(x, bad), "combines by add");
        EXPECT_FAILURE(tz_function_emit(function, tz_set_new(), bad, &(const char *){NULL}, &reported),
                       TZ_INVALID_ARGUMENT, "not a stage");
        EXPECT_FAILURE(
            tz_op_register(&(tz_op_definition){sizeof(tz_op_definition), "bad", .category = bad}, &reported),
            TZ_INVALID_ARGUMENT, "unknown category");
    }
}

TEST(a_size_that_overflows_is_refused) {
    const int64_t big = INT64_C(1) << 32;
    const int64_t limit = INT64_C(1) << 48;
    tz_tensor *tall = tz_placeholder(TZ_U8, TZ_DIMS(big, 1));
    tz_tensor *wide = tz_transpose(tall, NONE);
    tz_tensor *largest = tz_placeholder(TZ_U8, TZ_DIMS(limit));
    expect_all(LIST(tz_zeros(TZ_F32, TZ_DIMS(big, big)), tz_zeros(TZ_F32, TZ_DIMS(big, big, 0)),
                    tz_add(tall, wide), tz_matmul(tall, wide), tz_convert(largest, TZ_I16),
                    tz_concatenate(LIST(largest, largest), 0), tz_gather(tall, wide, 1),
                    tz_pad(largest, tz_integer(0), NONE, NONE, TZ_DIMS(limit)),
                    tz_random_split(tz_random_key(0), INT64_MAX),
                    tz_reduce_window(
                        tall, TZ_SUM, NULL,
                        &(tz_window){sizeof(tz_window), TZ_DIMS(1, 1), .input_dilation = TZ_DIMS(big, 1)})),
               TZ_LIMIT_EXCEEDED, "overflows");
}

TEST(a_result_too_large_for_memory_is_an_error) {
    ledger book = {0};
    ledger_begin(&book);
    tz_tensor *huge = tz_broadcast(literal("f32[] 1"), TZ_DIMS(INT64_C(1) << 40));
    EXPECT_FAILURE(tz_eval(&huge, 1, &reported), TZ_OUT_OF_MEMORY, "out of memory");
    ledger_end(&book);
}
