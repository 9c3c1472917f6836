/* Users' own derivatives and ops, where they differ from what differences would find, and their errors. */
#include "api/suite.h"
#include "transform/callback.h"

#include <stdio.h>
#include <string.h>

CALLBACK(identity) {
    OUT("y", IN("x"));
}

CALLBACK(clip_cotangent) {
    OUT("x", tz_clip(IN("cotangent.y"), tz_scalar(-1), tz_scalar(1)));
}

CALLBACK(squares_after) {
    OUT("loss", tz_sum(tz_square(tz_get(tz_function_apply(user, in), "y")), NONE, false));
}

static tz_tensor *slopes_through(tz_function *function, const char *x) {
    return APPLY(tz_grad(CLOSURE(squares_after, function), "x"), "x", "x", literal(x));
}

CALLBACK(scanned) {
    tz_put_group(out, NULL, tz_scan(user, NULL, in, NULL));
}

TEST(a_rule_that_clips_survives_batches_loops_and_checkpoints) {
    tz_function *clipping = tz_custom_vjp(FUNCTION(identity), FUNCTION(clip_cotangent));
    tz_function *wrapped[] = {clipping, tz_vmap(clipping, "x", NULL), CLOSURE(scanned, clipping),
                              tz_checkpoint(clipping)};
    for (int i = 0; i < COUNT_OF(wrapped); i++)
        EXPECT(slopes_through(wrapped[i], "f32[3] -3 0.25 8"), "f32[3] -1 0.5 1");
}

CALLBACK(rounded) {
    OUT("y", tz_round(IN("x")));
}

CALLBACK(straight_through) {
    OUT("y", IN("tangent.x"));
}

TEST(a_forward_rule_serves_both_modes) {
    tz_function *estimator = tz_custom_jvp(FUNCTION(rounded), FUNCTION(straight_through));
    EXPECT(slopes_through(estimator, "f32[2] 1.25 2.75"), "f32[2] 2 6");
    EXPECT(APPLY(tz_jvp(estimator, NULL), "tangent.y", "x", literal("f32[] 1.25"), "tangent.x", tz_scalar(7)),
           "f32[] 7");
}

CALLBACK(nothing) {
}

CALLBACK(too_short) {
    OUT("x", tz_sum(IN("cotangent.y"), NONE, false));
}

CALLBACK(misnamed) {
    OUT("x", IN("tangent.x"));
}

TEST(a_rule_gives_what_fits_or_nothing) {
    EXPECT(slopes_through(tz_custom_vjp(FUNCTION(identity), FUNCTION(nothing)), "f32[2] 1 2"), "f32[2] 0 0");
    EXPECT_INVALID(slopes_through(tz_custom_vjp(FUNCTION(identity), FUNCTION(too_short)), "f32[2]"),
                   "custom_vjp: the input \"x\" is f32[2], but the derivative that is given for it is f32[]");
    EXPECT_INVALID(slopes_through(tz_custom_jvp(FUNCTION(identity), FUNCTION(misnamed)), "f32[2]"),
                   "misnamed gives \"x\", but identity has no such output");
}

static tz_status triple_kernel(const tz_array *inputs, UNUSED int count, const tz_array *result,
                               UNUSED tz_error *error, UNUSED void *user) {
    for (int i = 0; i < element_count(result->shape); i++)
        ((float *)result->data)[i] = 3 * ((const float *)inputs[0].data)[i];
    return TZ_OK;
}

static tz_tensor *triple_jvp(UNUSED tz_tensor *const *inputs, UNUSED int count, UNUSED tz_tensor *result,
                             tz_tensor *const *tangents, UNUSED void *user) {
    return tz_mul(tangents[0], tz_scalar(3));
}

static int emit_triple(char *out_text, size_t capacity, tz_emit_value result, const tz_emit_value *inputs,
                       UNUSED int count, UNUSED void *user) {
    return snprintf(out_text, capacity, "%s = stablehlo.custom_call @triple(%s) : (%s) -> %s", result.name,
                    inputs[0].name, inputs[0].type, result.type);
}

static tz_tensor *forget_the_batch(tz_tensor *const *inputs, UNUSED int count, UNUSED const bool *is_batched,
                                   UNUSED void *user) {
    return tz_sum(inputs[0], TZ_DIMS(0), false);
}

TZ_REGISTER_OP(triple, .kernel = triple_kernel, .jvp = triple_jvp, .emit = emit_triple)
TZ_REGISTER_OP(lawless, .kernel = triple_kernel, .batch = forget_the_batch)
TZ_REGISTER_OP(root, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .stablehlo_name = "stablehlo.sqrt")

CALLBACK(by_name) {
    OUT("y", tz_op_apply(user, LIST(IN("x"))));
}

TEST(a_kernel_with_no_rule_or_a_wrong_one_is_named) {
    EXPECT_ERROR(slopes_through(CLOSURE(by_name, "lawless"), "f32[2]"), TZ_UNSUPPORTED,
                 "lawless: it has no derivative");
    EXPECT_INVALID(APPLY(tz_vmap(CLOSURE(by_name, "lawless"), "x", NULL), "y", "x", literal("f32[2,3]")),
                   "lawless: under vmap it gives f32[3], but should give f32[2,3]");
}

static tz_function *exported(const char *op, const char *spelling) {
    const char *text = NULL;
    EXPECT_OK(tz_function_emit(CLOSURE(by_name, (void *)op), SET("x", literal("f32[2]")), TZ_STAGE_STABLEHLO,
                               &text, &reported));
    EXPECT_TEXT(text, spelling);
    return tz_function_parse(text, strlen(text), NULL);
}

TEST(an_exported_op_is_found_again_with_its_rules) {
    EXPECT(slopes_through(exported("triple", "custom_call @triple"), "f32[2] 1 2"), "f32[2] 18 36");
    EXPECT(slopes_through(exported("root", "stablehlo.sqrt"), "f32[2] 4 16"), "f32[2] 1 1");
}

static tz_function *calling(const char *target, const char *result) {
    char text[512];
    int length = snprintf(text, sizeof text,
                          "func.func @main(%%x: tensor<2xf32> loc(\"x\")) -> tensor<%s> {\n"
                          "  %%y = stablehlo.custom_call @%s(%%x) : (tensor<2xf32>) -> tensor<%s>\n"
                          "  return %%y : tensor<%s> }",
                          result, target, result, result);
    return tz_function_parse(text, (size_t)length, NULL);
}

TEST(a_custom_call_must_name_an_op_and_agree_with_it) {
    EXPECT(APPLY(calling("root", "2xf32"), "result0", "x", literal("f32[2] 4 9")), "f32[2] 2 3");
    EXPECT_INVALID(APPLY(calling("triple", "3xf32"), "result0", "x", literal("f32[2]")),
                   "declared as tensor<3xf32>");
    EXPECT_ERROR(APPLY(calling("absent", "2xf32"), "result0", "x", literal("f32[2]")), TZ_UNSUPPORTED,
                 "absent");
}

TEST(a_check_is_kept_under_grad_and_vmap) {
    static const char text[] = "func.func @main(%x: tensor<f32> loc(\"x\")) -> tensor<f32> {\n"
                               "  check.expect_eq_const %x, dense<2.0> : tensor<f32>\n"
                               "  %y = stablehlo.multiply %x, %x : tensor<f32>\n"
                               "  return %y : tensor<f32> }";
    tz_function *each = tz_vmap(tz_grad(tz_function_parse(text, strlen(text), NULL), "x"), "x", NULL);
    EXPECT(tz_get(CALL(each, SET("x", literal("f32[2] 2 2"))), "x"), "f32[2] 4 4");
    EXPECT_FAILURE(tz_function_call(each, SET("x", literal("f32[2] 2 3")), tz_set_new(), &reported),
                   TZ_CHECK_FAILED, "expect_eq");
}
