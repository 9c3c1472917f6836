/* tz_vmap: its lists of axes, nesting, and elements that go different ways. */
#include "api/suite.h"
#include "transform/callback.h"

CALLBACK(affine) {
    OUT("y", tz_add(tz_matmul(IN("p.w"), IN("x")), IN("p.b")));
    OUT("size", tz_sum(IN("p.w"), NONE, false));
}

#define WEIGHTS "p.w", literal("f32[2,2] 1 2 3 4"), "p.b", tz_scalar(1)

TEST(axes_in_and_out) {
    tz_set *columns = SET(WEIGHTS, "x", literal("f32[2,3] 1 0 1  0 1 1"));
    tz_set *out = CALL(tz_vmap(FUNCTION(affine), "x=1", NULL), columns);
    EXPECT(tz_get(out, "y"), "f32[3,2] 2 4 3 5 4 8");
    EXPECT(tz_get(out, "size"), "f32[3] 10 10 10");
    out = CALL(tz_vmap(FUNCTION(affine), " * = -1 , p=none", "y=-1, size=none"), columns);
    EXPECT(tz_get(out, "y"), "f32[2,3] 2 3 4 4 5 8");
    EXPECT(tz_get(out, "size"), "f32[] 10");
}

CALLBACK(difference) {
    OUT("gap", tz_sub(IN("a"), IN("b")));
}

TEST(nested_batches) {
    tz_function *pairs = tz_vmap(tz_vmap(FUNCTION(difference), "b", NULL), "a", NULL);
    EXPECT(APPLY(pairs, "gap", "a", literal("i32[2] 10 20"), "b", literal("i32[3] 1 2 3")),
           "i32[2,3] 9 8 7 19 18 17");
}

CALLBACK(less_captured) {
    OUT("gap", tz_sub(IN("a"), user));
}

CALLBACK(less_each) {
    tz_put_group(out, NULL,
                 tz_function_apply(tz_vmap(CLOSURE(less_captured, IN("b")), "a", NULL), SET("a", IN("a"))));
}

TEST(an_inner_batch_captures_an_outer_one) {
    EXPECT(APPLY(tz_vmap(FUNCTION(less_each), "b", NULL), "gap", "a", literal("i32[2] 10 20"), "b",
                 literal("i32[2] 1 2")),
           "i32[2,2] 9 19 8 18");
}

TEST(an_empty_batch) {
    tz_set *out =
        CALL(tz_vmap(FUNCTION(affine), "x", "size=none"), SET(WEIGHTS, "x", tz_zeros(TZ_F32, TZ_DIMS(0, 2))));
    EXPECT_TYPE(tz_get(out, "y"), "f32[0,2]");
    EXPECT(tz_get(out, "size"), "f32[] 10");
}

CALLBACK(draw) {
    OUT("noise", tz_random_normal(IN("key"), TZ_F32, TZ_DIMS(3)));
    OUT("order", tz_random_permutation(IN("key"), 5));
}

TEST(each_key_of_a_batch_draws_its_own_numbers) {
    tz_tensor *keys = tz_random_split(tz_random_key(3), 2);
    tz_set *all = CALL(tz_vmap(FUNCTION(draw), "key", NULL), SET("key", keys));
    for (int i = 0; i < 2; i++) {
        tz_set *one = CALL(FUNCTION(draw), SET("key", tz_gather(keys, tz_integer(i), 0)));
        EXPECT_SAME(tz_gather(tz_get(all, "noise"), tz_integer(i), 0), tz_get(one, "noise"));
        EXPECT_SAME(tz_gather(tz_get(all, "order"), tz_integer(i), 0), tz_get(one, "order"));
    }
}

CALLBACK(is_not_one) {
    OUT("more", tz_not_equal(IN("n"), tz_integer(1)));
}

CALLBACK(collatz_step) {
    tz_tensor *is_odd = tz_equal(tz_rem(IN("n"), tz_integer(2)), tz_integer(1));
    OUT("n", tz_select(is_odd, tz_add(tz_mul(IN("n"), tz_integer(3)), tz_integer(1)),
                       tz_shift_right(IN("n"), tz_integer(1))));
    OUT("steps", tz_add(IN("steps"), tz_integer(1)));
}

CALLBACK(collatz) {
    OUT("steps", tz_get(tz_while(FUNCTION(is_not_one), FUNCTION(collatz_step),
                                 SET("n", IN("n"), "steps", tz_integer(0))),
                        "steps"));
}

CALLBACK(give_up) {
    OUT("steps", tz_integer(-1));
}

/* From 0 the loop would never end. */
CALLBACK(guarded_collatz) {
    tz_put_group(out, NULL,
                 tz_cond(tz_greater(IN("n"), tz_integer(0)), FUNCTION(collatz), FUNCTION(give_up), in));
}

TEST(an_element_runs_only_the_branches_and_trips_that_it_would_alone) {
    tz_function *each = tz_vmap(FUNCTION(guarded_collatz), "n", NULL);
    EXPECT(APPLY(each, "steps", "n", literal("i32[4] 0 27 1 6")), "i32[4] -1 111 0 8");
    EXPECT(APPLY(each, "steps", "n", literal("i32[2] 0 0")), "i32[2] -1 -1");
    EXPECT(APPLY(tz_vmap(each, "n", NULL), "steps", "n", literal("i32[2,2] 0 0 0 3")), "i32[2,2] -1 -1 -1 7");
}

CALLBACK(rooted) {
    OUT("x", tz_sqrt(IN("x")));
}

CALLBACK(negated) {
    OUT("x", tz_neg(IN("x")));
}

CALLBACK(root_if_small) {
    tz_put_group(out, NULL, tz_cond(tz_less(IN("x"), tz_scalar(5)), FUNCTION(rooted), FUNCTION(negated), in));
}

CALLBACK(sum_over_batch) {
    OUT("total", tz_sum(tz_get(tz_function_apply(tz_vmap(user, "x", NULL), in), "x"), NONE, false));
}

TEST(an_element_that_stands_in_for_others_keeps_its_own_gradient) {
    tz_function *total = tz_function_new("total", sum_over_batch, FUNCTION(root_if_small), NULL);
    EXPECT(APPLY(tz_grad(total, "x"), "x", "x", literal("f32[4] 0 4 7 8")), "f32[4] inf 0.25 -1 -1");
}

static void expect_refused(const char *in_axes, const char *out_axes, tz_status status, const char *part) {
    tz_set *inputs = SET("p.w", literal("f32[2,2]"), "p.b", literal("f32[]"), "x", literal("f32[3,2]"));
    EXPECT_SET_ERROR(tz_function_apply(tz_vmap(FUNCTION(affine), in_axes, out_axes), inputs), status, part);
}

TEST(mistaken_axes_are_named) {
    expect_refused("x, p.w", NULL, TZ_INVALID_ARGUMENT,
                   "the batch is 2 long in \"p.w\", f32[2,2], but 3 on axis 0 of \"x\", f32[3,2]");
    expect_refused("x=2", NULL, TZ_INVALID_ARGUMENT, "the input \"x\" is f32[3,2], which has no axis 2");
    expect_refused("p", NULL, TZ_INVALID_ARGUMENT, "\"p.b\" is f32[], which has no axis 0");
    expect_refused("x=first", NULL, TZ_INVALID_ARGUMENT, "an axis or by none, not by \"first\"");
    expect_refused("x=none", NULL, TZ_INVALID_ARGUMENT, "gives no input a batch axis");
    expect_refused("z", NULL, TZ_NOT_FOUND, "\"z\"");
    expect_refused("x", "z=1", TZ_NOT_FOUND, "output");
    expect_refused("x", "y=-3", TZ_INVALID_ARGUMENT, "the output \"y\" is f32[3,2], which has no axis -3");
    expect_refused("x", "y=none", TZ_INVALID_ARGUMENT, "\"y\" depends on the batch");
}
