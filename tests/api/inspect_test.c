/* Looking at the stages of the compiler. */
#include "expect.h"
#include "suite.h"

#include <string.h>

static const tz_txpr *lowered(tz_tensor *const *outputs, int count) {
    const tz_txpr *view = NULL;
    EXPECT_OK(tz_lower(outputs, count, &view, &reported));
    return view;
}

TEST(lowering_is_a_post_order_walk_that_visits_shared_nodes_once) {
    tz_tensor *x = literal("f32[2]");
    tz_tensor *w = tz_variable("w", TZ_F32, TZ_DIMS(2), NULL);
    tz_tensor *shared = tz_mul(w, x);
    tz_tensor *unused = tz_exp(shared);
    tz_tensor *second = tz_relu(shared);
    tz_tensor *first = tz_add(shared, shared);
    EXPECT_OK(tz_tensor_set_sharding(shared, (const char *[]){"data"}, 1, &reported));
    const tz_txpr *view = lowered(LIST(first, second, w));
    assert_string_equal(tz_txpr_text(view), "txpr (%0 \"w\": f32[2], %1: f32[2]) {\n"
                                            "  %2: f32[2]{\"data\"} = mul %0, %1\n"
                                            "  %3: f32[2] = add %2, %2\n"
                                            "  %4: f32[2] = relu %2\n"
                                            "  return %3, %4, %0\n"
                                            "}\n");
    assert_int_equal(tz_txpr_input_count(view), 2);
    assert_int_equal(tz_txpr_instruction_count(view), 3);
    assert_int_equal(tz_txpr_variable(view, w), 0);
    assert_int_equal(tz_txpr_variable(view, shared), 2);
    assert_int_equal(tz_txpr_variable(view, second), 4);
    assert_int_equal(tz_txpr_variable(view, unused), -1);
    assert_int_equal(tz_tensor_input_count(first), 2);
}

TEST(a_diamond_of_diamonds_stays_small) {
    tz_tensor *x = literal("i64[] 1");
    for (int i = 0; i < 60; i++)
        x = tz_add(x, x);
    assert_int_equal(tz_txpr_instruction_count(lowered(&x, 1)), 60);
    EXPECT(x, "i64[] 0x1p60");
    assert_int_equal(tz_txpr_instruction_count(lowered(&x, 1)), 0);
}

TEST(a_composite_node_maps_to_the_variable_of_its_value) {
    tz_tensor *x = literal("f32[2,2]");
    tz_tensor *product = tz_matmul(x, x);
    const tz_txpr *view = lowered(&product, 1);
    EXPECT_TEXT(tz_txpr_text(view), "%1: f32[2,2] = dot_general %0, %0");
    assert_int_equal(tz_txpr_variable(view, product), 1);
}

TEST(each_value_of_a_variable_is_an_input) {
    tz_tensor *v = tz_variable("v", TZ_F32, TZ_NO_DIMS, NULL);
    tz_tensor *old = tz_add(v, v);
    EXPECT_OK(tz_variable_write(v, &(float){1}, sizeof(float), &reported));
    assert_int_equal(tz_txpr_input_count(lowered(LIST(tz_mul(old, v)))), 2);
}

static void wasteful(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *x = tz_get(in, "x");
    tz_put(out, "y", tz_add(tz_exp(x), tz_exp(tz_mul(x, tz_sub(tz_scalar(3), tz_scalar(2))))));
}

static const char *stage_text(tz_stage stage) {
    const char *text = NULL;
    tz_function *function = tz_function_new("wasteful", wasteful, NULL, NULL);
    EXPECT_OK(tz_function_emit(function, SET("x", literal("f32[64]")), stage, &text, &reported));
    return text;
}

TEST(each_stage_can_be_printed) {
    EXPECT_TEXT(stage_text(TZ_STAGE_TXPR), " = sub ");
    assert_string_equal(stage_text(TZ_STAGE_OPTIMIZED), "txpr \"wasteful\"(%0 \"x\": f32[64]) {\n"
                                                        "  %1: f32[64] = exp %0\n"
                                                        "  %2: f32[64] = add %1, %1\n"
                                                        "  return %2\n"
                                                        "}\n");
    assert_string_not_equal(stage_text(TZ_STAGE_PLAN), "");
    bool has_kernels = stage_text(TZ_STAGE_KIR)[0] != '\0';
    assert_int_equal(has_kernels, strcmp(tz_context_isa(NULL), "none") != 0);
    const char *text = NULL;
    EXPECT_FAILURE(tz_function_emit(tz_function_new("wasteful", wasteful, NULL, NULL), NULL, (tz_stage)9,
                                    &text, &reported),
                   TZ_INVALID_ARGUMENT, "not a stage");
}

TEST(a_profile_counts_each_step_for_one_run) {
    static const char program[] =
        "func.func @main(%x: tensor<300x300xf32>, %n: tensor<i32>) -> tensor<300x300xf32> {\n"
        "  %one = stablehlo.constant dense<1> : tensor<i32>\n"
        "  %r:2 = stablehlo.while(%y = %x, %i = %n) : tensor<300x300xf32>, tensor<i32> cond {\n"
        "    %more = stablehlo.compare GE, %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
        "    stablehlo.return %more : tensor<i1>\n"
        "  } do {\n"
        "    %z = stablehlo.tanh %y : tensor<300x300xf32>\n"
        "    %j = stablehlo.subtract %i, %one : tensor<i32>\n"
        "    stablehlo.return %z, %j : tensor<300x300xf32>, tensor<i32>\n"
        "  }\n"
        "  return %r#0 : tensor<300x300xf32>\n"
        "}\n";
    tz_function *function = tz_function_parse(program, sizeof program - 1, NULL);
    tz_set *inputs = SET("arg0", tz_zeros(TZ_F32, TZ_DIMS(300, 300)), "arg1", literal("i32[] 5"));
    const tz_step_time *const *steps = NULL;
    int count = 0;
    EXPECT_FAILURE(tz_function_profile(function, inputs, 0, &steps, &count, &reported), TZ_INVALID_ARGUMENT,
                   "no runs");
    tz_status status = tz_function_profile(function, inputs, 3, &steps, &count, &reported);
    if (strcmp(tz_context_isa(NULL), "none") == 0) {
        EXPECT_FAILURE(status, TZ_UNSUPPORTED, "no steps to time");
        return;
    }
    EXPECT_OK(status);
    assert_string_equal(steps[0]->name, "step_0");
    double loops = 0;
    double trips = 0;
    for (int i = 0; i < count; i++) {
        loops += strstr(steps[i]->description, "while") ? steps[i]->calls : 0;
        if (!strstr(steps[i]->description, "tanh"))
            continue;
        trips += steps[i]->calls;
        assert_string_equal(steps[i]->ops, "tanh");
        assert_true(steps[i]->flops == 5 * 300 * 300 && steps[i]->bytes == sizeof(float[5][2][300][300]));
    }
    assert_true(loops == 1 && trips == 5);
}
