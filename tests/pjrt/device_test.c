/* One device: where data is, when it travels, and what goes wrong. */
#include "ledger.h"
#include "plugin.h"
#include "suite.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void advance(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "x", tz_add(tz_get(in, "x"), tz_get(in, "step")));
}

static tz_set *two_vectors(void) {
    return SET("x", literal("f32[2] 1 2"), "step", literal("f32[2] 10 20"));
}

TEST(a_bad_plugin_or_option_is_named) {
    tz_context *context = NULL;
    EXPECT_FAILURE(tz_context_create(OPTIONS(.backend = "pjrt:absent.so"), &context, &reported), TZ_IO_ERROR,
                   "absent.so: cannot open");
    EXPECT_FAILURE(tz_context_create(OPTIONS(.backend = "pjrt:" __FILE__), &context, &reported), TZ_IO_ERROR,
                   "cannot load the plugin");
    EXPECT_FAILURE(tz_context_create(OPTIONS(.backend = "pjrt:" TEST_LIBRARY), &context, &reported),
                   TZ_INVALID_ARGUMENT, "is not a PJRT plugin");
    EXPECT_FAILURE(
        tz_context_create(OPTIONS(.backend = PLUGIN_BACKEND, .plugin_options = "fast"), &context, &reported),
        TZ_INVALID_ARGUMENT, "a name and a value");
    EXPECT_FAILURE(
        tz_context_create(OPTIONS(.backend = PLUGIN_BACKEND, .plugin_options = "cpu_device_count=many"),
                          &context, &reported),
        TZ_INVALID_ARGUMENT, "cpu_device_count");
    EXPECT_FAILURE(tz_context_create(OPTIONS(.plugin_options = "a=1"), &context, &reported),
                   TZ_INVALID_ARGUMENT, "plugin options need");
    assert_null(context);
}

TEST(the_devices_are_listed) {
    tz_context *context = begin_plugin(NULL);
    assert_int_equal(tz_context_device_count(context), 4);
    assert_string_equal(tz_context_device(context, 3)->platform, "cpu");
    assert_null(tz_context_device(context, 4));
    assert_null(tz_context_slow_path(context));
    assert_int_equal(tz_context_device_count(NULL), 0);
    tz_scope_end();
}

TEST(every_dtype_goes_there_and_back) {
    begin_plugin(NULL);
    for (tz_dtype dtype = 0; dtype < (tz_dtype)DTYPES; dtype++) {
        tz_tensor *x = tensor_of(dtype, TZ_DIMS(1, 3), (number[]){{1, 0}, {1, 0}, {0, 0}});
        EXPECT_SAME(tz_transpose(x, TZ_DIMS(1, 0)),
                    tensor_of(dtype, TZ_DIMS(3, 1), (number[]){{1, 0}, {1, 0}, {0, 0}}));
    }
    EXPECT_SAME(tz_get(CALL(FUNCTION(advance),
                            SET("x", tz_zeros(TZ_F32, TZ_DIMS(0, 2)), "step", literal("f32[2] 1 2"))),
                       "x"),
                tz_zeros(TZ_F32, TZ_DIMS(0, 2)));
    tz_scope_end();
}

TEST(data_moves_only_when_it_is_needed_and_only_once) {
    tz_context *context = begin_plugin(NULL);
    tz_tensor *x = literal("f32[2] 1 2");
    tz_tensor *y = tz_mul(x, x);
    assert_true(tz_tensor_is_on_host(x) && !tz_tensor_is_on_device(x));
    assert_false(tz_tensor_is_on_host(y) || tz_tensor_is_on_device(y));
    EXPECT_OK(tz_eval(&y, 1, &reported));
    EXPECT_OK(tz_eval(LIST(tz_add(x, y)), &reported));
    assert_true(tz_tensor_is_on_device(x) && tz_tensor_is_on_device(y) && !tz_tensor_is_on_host(y));
    assert_int_equal(traffic(context).bytes_to_devices, 8);
    assert_int_equal(traffic(context).bytes_to_host, 0);
    EXPECT_OK(tz_tensor_to_host(y, &reported));
    assert_true(tz_tensor_is_on_device(y) && tz_tensor_is_on_host(y));
    EXPECT(y, "f32[2] 1 4");
    assert_int_equal(traffic(context).bytes_to_host, 8);
    tz_scope_end();
}

TEST(a_variable_is_where_its_last_value_was) {
    begin_plugin(NULL);
    tz_tensor *v = tz_variable("v", TZ_F32, TZ_DIMS(2), (float[]){1, 2});
    EXPECT_OK(tz_tensor_to_device(v, &reported));
    assert_true(tz_tensor_is_on_host(v) && tz_tensor_is_on_device(v));
    EXPECT_OK(tz_variable_assign(v, tz_add(v, v), &reported));
    assert_false(tz_tensor_is_on_host(v));
    EXPECT(v, "f32[2] 2 4");
    EXPECT_OK(tz_variable_write(v, (float[]){5, 6}, 8, &reported));
    assert_false(tz_tensor_is_on_device(v));
    EXPECT(tz_neg(v), "f32[2] -5 -6");
    tz_scope_end();
}

TEST(a_donated_result_is_overwritten_unless_it_is_shared) {
    tz_context *context = begin_plugin(NULL);
    tz_function *step = tz_function_donating(FUNCTION(advance), "x");
    tz_set *state = two_vectors();
    tz_tensor *kept = tz_variable("kept", TZ_F32, TZ_DIMS(2), NULL);
    for (int i = 0; i < 10; i++) {
        tz_scope_begin(NULL);
        EXPECT_OK(tz_function_call(step, state, state, &reported));
        if (i == 4)
            EXPECT_OK(tz_variable_assign(kept, tz_get(state, "x"), &reported));
        tz_scope_end();
    }
    assert_int_equal(traffic(context).bytes_to_devices, 16);
    assert_int_equal(traffic(context).bytes_to_host, 0);
    assert_int_equal(tz_context_compilations(context), 1);
    EXPECT(tz_get(state, "x"), "f32[2] 101 202");
    EXPECT(kept, "f32[2] 51 102");
    tz_scope_end();
}

static void double_weights(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *least = tz_min(tz_matmul(tz_get(in, "x"), tz_get(in, "w")), TZ_NO_DIMS, false);
    tz_put(out, "w", tz_add(tz_get(in, "w"), tz_div(least, tz_scalar(1024))));
    tz_put(out, "least", least);
}

TEST(a_product_sees_weights_that_were_updated_in_place) {
    begin_plugin(NULL);
    tz_function *step = tz_function_donating(FUNCTION(double_weights), "w");
    tz_set *state =
        SET("x", tz_full(TZ_F32, TZ_DIMS(128, 1024), 1), "w", tz_full(TZ_F32, TZ_DIMS(1024, 256), 1));
    for (int i = 0; i < 5; i++)
        EXPECT_OK(tz_function_call(step, state, state, &reported));
    EXPECT(tz_get(state, "least"), "f32[] 16384");
    tz_scope_end();
}

TEST(a_maximum_keeps_nan) {
    begin_plugin(NULL);
    EXPECT(tz_max(literal("f32[4] 1 nan 3 2"), TZ_NO_DIMS, false), "f32[] nan");
    tz_scope_end();
}

TEST(the_cpu_engine_reads_a_result_and_leaves_no_stale_copy) {
    tz_context *cpu = NULL;
    EXPECT_OK(tz_context_create(NULL, &cpu, &reported));
    begin_plugin(NULL);
    tz_set *state = two_vectors();
    tz_function *step = tz_function_donating(FUNCTION(advance), "x");
    for (int i = 0; i < 6; i++) {
        tz_scope_begin(i % 3 ? cpu : NULL);
        EXPECT_OK(tz_tensor_to_device(tz_get(state, "x"), &reported));
        EXPECT_OK(tz_function_call(step, state, state, &reported));
        tz_scope_end();
        EXPECT_OK(tz_tensor_to_device(tz_get(state, "x"), &reported));
    }
    EXPECT(tz_neg(tz_get(state, "x")), "f32[2] -61 -122");
    tz_scope_end();
    tz_context_release(cpu);
}

TEST(saving_and_printing_fetch) {
    char path[] = "/tmp/tenzr-XXXXXX";
    close(mkstemp(path));
    begin_plugin(NULL);
    const char *printed = NULL;
    EXPECT_OK(tz_tensor_text(tz_neg(literal("i32[2] 1 2")), NULL, &printed, &reported));
    EXPECT_TEXT(printed, "[-1, -2]");
    EXPECT_OK(tz_tensor_save(tz_neg(literal("i32[2] 3 4")), path, &reported));

    EXPECT(tz_tensor_load(path), "i32[2] -3 -4");
    tz_scope_end();
    unlink(path);
}

TEST(an_executable_keeps_what_is_bound_on_the_device) {
    tz_context *context = begin_plugin(NULL);
    tz_executable *compiled = NULL;
    EXPECT_OK(tz_compile(tz_function_donating(FUNCTION(advance), "x"), two_vectors(), "step", &compiled,
                         &reported));
    assert_int_equal(traffic(context).bytes_to_devices, 8);
    void *scratch = aligned_alloc(TZ_SCRATCH_ALIGNMENT, tz_executable_scratch_bytes(compiled));
    float x[] = {0, 1};
    for (int i = 0; i < 3; i++)
        EXPECT_OK(tz_executable_run(compiled, (const void *[]){x}, (void *[]){x}, scratch, &reported));
    assert_true(x[0] == 30 && x[1] == 61);
    assert_int_equal(traffic(context).bytes_to_devices, 4 * 8);
    free(scratch);
    tz_scope_end();
    tz_executable_release(compiled);
}

static void *read_shared(void *shared) {
    float elements[2] = {0};
    bool is_right = tz_read(shared, elements, sizeof elements, NULL) == TZ_OK && elements[1] == -2;
    return is_right ? shared : NULL;
}

TEST(many_threads_may_fetch_one_result) {
    begin_plugin(NULL);
    tz_tensor *y = tz_neg(literal("f32[2] 1 2"));
    EXPECT_OK(tz_eval(&y, 1, &reported));
    pthread_t threads[4];
    for (int i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, read_shared, y);
    for (int i = 0; i < COUNT_OF(threads); i++) {
        void *answer = NULL;
        pthread_join(threads[i], &answer);
        assert_ptr_equal(answer, y);
    }
    tz_scope_end();
}

TEST(what_cannot_run_is_refused_by_name) {
    static const volatile int stop = 1;
    begin_plugin(NULL);
    tz_tensor *y = tz_neg(literal("f32[2] 1 2"));
    EXPECT_FAILURE(tz_tensor_to_host(tz_qr(literal("f32[2,2] 1 2 3 4"), false).r, &reported), TZ_UNSUPPORTED,
                   "LAPACK's sgeqrf");
    tz_scope_begin(NULL);
    tz_scope_cancel_on(&stop);
    EXPECT_FAILURE(tz_eval(&y, 1, &reported), TZ_CANCELLED, "cancelled");
    tz_scope_end();
    EXPECT(y, "f32[2] -1 -2");
    tz_scope_end();
}

static tz_status never_run(UNUSED const tz_array *inputs, UNUSED int count, UNUSED const tz_array *result,
                           UNUSED tz_error *error, UNUSED void *user) {
    return TZ_INTERNAL;
}

TEST(a_compile_error_has_the_plugins_words_and_leaves_the_context_whole) {
    static const tz_op_definition invented = {sizeof invented, "invented", TZ_CATEGORY_UNARY_ELEMENTWISE,
                                              "stablehlo.invented", .kernel = never_run};
    static const tz_op_definition native = {sizeof native, "native", TZ_CATEGORY_UNARY_ELEMENTWISE,
                                            .kernel = never_run};
    EXPECT_OK(tz_op_register(&invented, &reported));
    EXPECT_OK(tz_op_register(&native, &reported));
    ledger book = {0};
    tz_context *context = NULL;
    EXPECT_OK(tz_context_create(OPTIONS(.backend = PLUGIN_BACKEND, .allocator = ledger_allocator(&book)),
                                &context, &reported));
    tz_scope_begin(context);
    tz_context_release(context);
    tz_tensor *x = literal("f32[2] 1 2");
    assert_int_not_equal(tz_tensor_to_host(tz_op_apply("invented", &x, 1), &reported), TZ_OK);
    EXPECT_TEXT(reported.message, "pjrt: compiling: ");
    EXPECT_TEXT(reported.message, "stablehlo.invented");
    assert_int_not_equal(tz_tensor_to_host(tz_op_apply("native", &x, 1), &reported), TZ_OK);
    EXPECT_TEXT(reported.message, "native");
    EXPECT(tz_neg(x), "f32[2] -1 -2");
    ledger_end(&book);
}

TEST(a_forked_child_gets_an_error_and_does_not_hang) {
    begin_plugin(NULL);
    tz_tensor *y = tz_neg(literal("f32[2] 1 2"));
    pid_t child = fork();
    tz_context *fresh = NULL;
    if (child == 0)
        _exit(tz_eval(&y, 1, NULL) != TZ_INVALID_STATE ||
              tz_context_create(OPTIONS(.backend = PLUGIN_BACKEND), &fresh, NULL) != TZ_INVALID_STATE);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    tz_scope_end();
}

static tz_status start_and_step(ledger *book) {
    tz_context *context = NULL;
    tz_status status =
        tz_context_create(OPTIONS(.backend = PLUGIN_BACKEND, .allocator = ledger_allocator(book),
                                  .plugin_options = "cpu_device_count=2", .mesh = "data=2"),
                          &context, NULL);
    if (status != TZ_OK)
        return status;
    tz_scope_begin(context);
    tz_tensor *x = tz_variable("x", TZ_F32, TZ_DIMS(2), (float[]){1, 2});
    tz_set *state = SET("x", x, "step", x);
    float result[2] = {0};
    status = tz_tensor_set_sharding(x, (const char *[]){"data"}, 1, NULL);
    status = status ? status : tz_function_call(FUNCTION(advance), state, state, NULL);
    status = status ? status : tz_read(tz_get(state, "x"), result, sizeof result, NULL);
    assert_true(status != TZ_OK || result[1] == 4);
    tz_scope_end();
    assert_int_equal(traffic(context).bytes_on_each_device, 0);
    tz_context_release(context);
    return status;
}

TEST(each_allocation_may_fail_and_nothing_is_lost) {
    ledger counted = {0};
    assert_int_equal(start_and_step(&counted), TZ_OK);
    for (int64_t request = 1; request <= counted.requests; request++) {
        ledger book = {.first_to_fail = request, .last_to_fail = INT64_MAX};
        assert_int_equal(start_and_step(&book), TZ_OUT_OF_MEMORY);
        assert_int_equal(book.bytes, 0);
    }
}
