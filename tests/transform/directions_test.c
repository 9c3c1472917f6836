/* tz_jvp, tz_vjp, the Jacobians and the Hessian: their names, layouts and errors. */
#include "api/suite.h"
#include "transform/callback.h"

#include <string.h>

CALLBACK(model) {
    OUT("y", tz_matmul(IN("w"), tz_square(IN("x"))));
    OUT("total", tz_sum(tz_mul(IN("x"), tz_square(IN("x"))), NONE, false));
    OUT("count", tz_add(IN("n"), tz_integer(1)));
}

#define INPUTS "w", literal("f32[3,2] 1 2 3 4 5 6"), "x", literal("f32[2] 1 -2"), "n", literal("i32[] 7")

TEST(jvp_gives_the_outputs_and_the_tangents_of_the_inexact_ones) {
    tz_set *out = CALL(tz_jvp(FUNCTION(model), NULL), SET("tangent.x", literal("f32[2] 1 0.5"), INPUTS));
    EXPECT_NAMES(out, "y total count tangent.y tangent.total");
    EXPECT(tz_get(out, "y"), "f32[3] 9 19 29");
    EXPECT(tz_get(out, "tangent.y"), "f32[3] -2 -2 -2");
    EXPECT(tz_get(out, "tangent.total"), "f32[] 9");
}

TEST(vjp_pulls_back_only_the_outputs_that_have_cotangents) {
    tz_set *out = CALL(tz_vjp(FUNCTION(model), "x, w", "back"), SET(INPUTS, "back.total", tz_scalar(2)));
    EXPECT_NAMES(out, "y total count back.w back.x");
    EXPECT(tz_get(out, "back.x"), "f32[2] 6 24");
    EXPECT(tz_get(out, "back.w"), "f32[3,2] 0 0 0 0 0 0");
}

TEST(nested_directions_have_groups_of_their_own) {
    tz_function *twice = tz_jvp(tz_jvp(FUNCTION(model), "u"), "v");
    tz_set *inputs = SET(INPUTS, "u.x", literal("f32[2] 1 1"), "v.x", literal("f32[2] 0 1"));
    EXPECT(tz_get(CALL(twice, inputs), "v.u.total"), "f32[] -12");
}

static void expect_refused(tz_function *function, const char *name, const char *literal_text,
                           const char *part) {
    EXPECT_SET_ERROR(tz_function_apply(function, SET(INPUTS, name, literal(literal_text))),
                     TZ_INVALID_ARGUMENT, part);
}

TEST(a_direction_must_fit_what_it_is_for) {
    tz_function *forward = tz_jvp(FUNCTION(model), NULL);
    expect_refused(forward, "tangent.x", "f32[3]",
                   "the input \"x\" is f32[2], but the derivative that is given for it is f32[3]");
    expect_refused(forward, "tangent.x", "f64[2]", "is f64[2]");
    expect_refused(forward, "tangent.n", "i32[]", "\"n\" is i32[], but should be real or complex");
    expect_refused(forward, "tangent.z", "f32[]", "model has no input \"z\"");
    expect_refused(forward, "other", "f32[]", "none of its inputs is in the group \"tangent\"");
    tz_function *back = tz_vjp(FUNCTION(model), "x", NULL);
    expect_refused(back, "cotangent.y", "f32[2]", "the output \"y\" is f32[3]");
    expect_refused(back, "cotangent.x", "f32[2]", "model has no output \"x\"");
    expect_refused(tz_vjp(FUNCTION(model), "n", NULL), "cotangent.total", "f32[]", "\"n\" is i32[]");
}

CALLBACK(with_dotted_names) {
    OUT("a", tz_square(IN("b.c")));
    OUT("a.b", tz_neg(IN("c")));
}

TEST(no_block_of_a_jacobian_replaces_another) {
    tz_function *modes[] = {tz_jacobian_forward(FUNCTION(with_dotted_names), "*"),
                            tz_jacobian_reverse(FUNCTION(with_dotted_names), "*")};
    for (int i = 0; i < 2; i++)
        EXPECT_SET_ERROR(tz_function_apply(modes[i], SET("b.c", literal("f32[]"), "c", literal("f32[]"))),
                         TZ_INVALID_ARGUMENT, "two blocks would be called \"a.b.c\"");
}

TEST(both_jacobians_have_the_outputs_axes_and_then_the_inputs) {
    tz_function *modes[] = {tz_jacobian_forward(FUNCTION(model), "w, x"),
                            tz_jacobian_reverse(FUNCTION(model), "w, x")};
    for (int i = 0; i < COUNT_OF(modes); i++) {
        tz_set *out = CALL(modes[i], SET(INPUTS));
        EXPECT_NAMES(out, "y.w y.x total.w total.x");
        EXPECT(tz_get(out, "y.x"), "f32[3,2] 2 -8 6 -16 10 -24");
        EXPECT(tz_abs(tz_get(out, "y.w")), "f32[3,3,2] 1 4 0 0 0 0  0 0 1 4 0 0  0 0 0 0 1 4");
        EXPECT(tz_get(out, "total.w"), "f32[3,2] 0 0 0 0 0 0");
        EXPECT(tz_get(out, "total.x"), "f32[2] 3 12");
        out = CALL(modes[i], SET("w", tz_zeros(TZ_F32, TZ_DIMS(3, 0)), "x", tz_zeros(TZ_F32, TZ_DIMS(0)), "n",
                                 tz_integer(1)));
        EXPECT_TYPE(tz_get(out, "y.w"), "f32[3,3,0]");
    }
}

CALLBACK(saddle) {
    OUT("z", tz_mul(tz_product(IN("x"), NONE, false), tz_square(IN("s"))));
}

TEST(the_hessian_has_a_block_for_each_pair_of_inputs) {
    tz_set *out =
        CALL(tz_hessian(FUNCTION(saddle), "*"), SET("x", literal("f64[2] 2 3"), "s", literal("f64[] 5")));
    EXPECT_NAMES(out, "z.x.x z.x.s z.s.x z.s.s");
    EXPECT(tz_get(out, "z.x.x"), "f64[2,2] 0 25 25 0");
    EXPECT(tz_get(out, "z.x.s"), "f64[2] 30 20");
    EXPECT(tz_get(out, "z.s.x"), "f64[2] 30 20");
    EXPECT(tz_get(out, "z.s.s"), "f64[] 12");
}

static tz_function *written_and_read(tz_function *function, const tz_set *inputs) {
    const char *text = NULL;
    EXPECT_OK(tz_function_emit(function, inputs, TZ_STAGE_STABLEHLO, &text, &reported));
    return tz_function_parse(text, strlen(text), NULL);
}

TEST(loaded_functions_transform_as_traced_ones_do) {
    tz_set *inputs = SET("x", literal("f64[2] 2 3"), "s", literal("f64[] 5"));
    tz_function *loaded = written_and_read(FUNCTION(saddle), inputs);
    tz_function *of_each = tz_vmap(tz_hessian(loaded, "s"), "x=1", NULL);
    tz_set *batch = SET("s", literal("f64[] 5"), "x", literal("f64[2,3] 1 2 3 4 5 6"));
    EXPECT(tz_get(CALL(of_each, batch), "z.s.s"), "f64[3] 8 20 36");
    EXPECT(tz_get(CALL(written_and_read(of_each, batch), batch), "z.s.s"), "f64[3] 8 20 36");
    tz_put(inputs, "tangent.s", literal("f64[] 1"));
    EXPECT(tz_get(CALL(tz_jvp(tz_grad(loaded, "x"), NULL), inputs), "tangent.x"), "f64[2] 30 20");
}

TEST(a_missing_or_failed_function_is_passed_on) {
    tz_function *failed = tz_function_parse("nonsense", strlen("nonsense"), NULL);
    tz_function *const inner[] = {NULL, failed};
    for (int i = 0; i < COUNT_OF(inner); i++) {
        tz_function *f = inner[i];
        tz_function *made[] = {tz_grad(f, "x"),
                               tz_value_and_grad(f, "x"),
                               tz_jvp(f, NULL),
                               tz_vjp(f, "x", NULL),
                               tz_jacobian_forward(f, "x"),
                               tz_jacobian_reverse(f, "x"),
                               tz_hessian(f, "x"),
                               tz_vmap(f, "x", NULL),
                               tz_checkpoint(f),
                               tz_custom_jvp(f, FUNCTION(model)),
                               tz_custom_vjp(FUNCTION(model), f)};
        for (int j = 0; j < COUNT_OF(made); j++)
            EXPECT_SET_ERROR(tz_function_apply(made[j], SET(INPUTS)), TZ_INVALID_ARGUMENT,
                             f ? "<text>:1:" : "NULL");
    }
    EXPECT_FAILURE(tz_function_status(tz_vmap(FUNCTION(model), NULL, NULL), &reported), TZ_INVALID_ARGUMENT,
                   "NULL");
}
