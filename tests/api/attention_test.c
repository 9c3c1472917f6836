/* Attention. A query of zeros weighs alike all the keys that it sees, which shows the masks at work. */
#include "expect.h"
#include "suite.h"

#include <math.h>

#define OPTIONS(...)                                                                                         \
    &(tz_attention_options) {                                                                                \
        sizeof(tz_attention_options), __VA_ARGS__                                                            \
    }

static tz_tensor *mean_of_seen(int64_t queries, const tz_attention_options *options) {
    return tz_attention(tz_zeros(TZ_F32, TZ_DIMS(queries, 1, 2)), counting(TZ_F32, TZ_DIMS(3, 1, 2)),
                        literal("f32[3,1,1] 2 4 12"), options);
}

TEST(scores_are_scaled_by_the_depth) {
    tz_tensor *query = literal("f64[1,1,4] 1 1 0 0");
    tz_tensor *key = tz_mul(literal("f64[2,1,4] 0 0 5 5 1 1 0 0"), tz_scalar(log(3)));
    tz_tensor *value = literal("f64[2,1,2] 20 0 0 20");
    EXPECT_NEAR(tz_attention(query, key, value, NULL), "f64[1,1,2] 5 15");
    EXPECT_NEAR(tz_attention(query, key, value, OPTIONS(.scale = 1)), "f64[1,1,2] 2 18");
    EXPECT(tz_attention(query, key, value, OPTIONS(.scale = 1e6)), "f64[1,1,2] 0 20");
}

TEST(causal_queries_stand_at_the_last_positions) {
    EXPECT_NEAR(mean_of_seen(2, NULL), "f32[2,1,1] 6 6");
    EXPECT_NEAR(mean_of_seen(3, OPTIONS(.causal = true)), "f32[3,1,1] 2 3 6");
    EXPECT_NEAR(mean_of_seen(2, OPTIONS(.causal = true)), "f32[2,1,1] 3 6");
    EXPECT_NEAR(mean_of_seen(4, OPTIONS(.causal = true)), "f32[4,1,1] 0 2 3 6");
}

TEST(a_mask_broadcasts_and_joins_the_causal_one) {
    tz_tensor *mask = literal("bool[3] 0 1 1");
    EXPECT_NEAR(mean_of_seen(2, OPTIONS(.mask = mask)), "f32[2,1,1] 8 8");
    EXPECT_NEAR(mean_of_seen(3, OPTIONS(.causal = true, .mask = mask)), "f32[3,1,1] 0 4 8");
    EXPECT_NEAR(mean_of_seen(2, OPTIONS(.mask = literal("bool[2,1] 0 1"))), "f32[2,1,1] 0 6");
}

TEST(runs_of_query_heads_share_a_key) {
    tz_tensor *value = literal("f32[1,1,2,1] 5 7");
    EXPECT(tz_attention(tz_zeros(TZ_F32, TZ_DIMS(1, 1, 4, 1)), value, value, NULL), "f32[1,1,4,1] 5 5 7 7");
}

TEST(empty_axes_and_16_bits) {
    tz_tensor *none = literal("f32[0,1,2]");
    tz_tensor *large = literal("f16[1,1,2] 1000 1000");
    EXPECT(tz_attention(large, none, none, NULL), "f32[1,1,2] 0 0");
    EXPECT(tz_attention(none, large, large, OPTIONS(.causal = true)), "f32[0,1,2]");
    EXPECT(tz_attention(large, large, large, NULL), "f16[1,1,2] 1000 1000");
}

static void masked_sum(const tz_set *in, tz_set *out, void *mask) {
    tz_tensor *mixed =
        tz_attention(tz_get(in, "query"), tz_get(in, "key"), tz_get(in, "value"), OPTIONS(.mask = mask));
    tz_put(out, "sum", tz_sum(mixed, TZ_NO_DIMS, false));
}

TEST(a_query_that_sees_nothing_has_no_gradient) {
    tz_function *sum = tz_function_new("sum", masked_sum, literal("bool[2,1] 0 1"), NULL);
    tz_set *gradients =
        CALL(tz_grad(sum, "*"), SET("query", literal("f32[2,1,1] 9 0"), "key", literal("f32[2,1,1] 1 2"),
                                    "value", literal("f32[2,1,1] 0 4")));
    EXPECT(tz_abs(tz_get(gradients, "query")), "f32[2,1,1] 0 1");
    EXPECT(tz_abs(tz_get(gradients, "key")), "f32[2,1,1] 0 0");
    EXPECT(tz_get(gradients, "value"), "f32[2,1,1] 0.5 0.5");
}

TEST(attention_refuses_what_does_not_fit) {
    tz_tensor *x = literal("f32[2,5,4,8]");
    tz_tensor *three_heads = literal("f32[2,5,3,8]");
    EXPECT_INVALID(tz_attention(literal("f32[5,8]"), x, x, NULL),
                   "attention: query f32[5,8], key f32[2,5,4,8] and value f32[2,5,4,8] do not fit");
    EXPECT_INVALID(tz_attention(x, x, literal("f32[1,5,4,8]"), NULL), "the same batch");
    EXPECT_INVALID(tz_attention(x, literal("f32[2,5,4,7]"), x, NULL), "the same depth");
    EXPECT_INVALID(tz_attention(x, x, literal("f32[2,6,4,8]"), NULL), "the same length and heads");
    EXPECT_INVALID(tz_attention(x, three_heads, three_heads, NULL), "should divide");
    EXPECT_INVALID(tz_attention(x, x, literal("c64[2,5,4,8]"), NULL), "not defined for c64");
    EXPECT_INVALID(tz_attention(x, x, x, OPTIONS(.mask = literal("f32[5,5]"))), "the mask is f32[5,5]");
    EXPECT_INVALID(tz_attention(x, x, x, OPTIONS(.mask = literal("bool[2,5,5]"))),
                   "attention: shape [2,5,5] cannot be broadcast to [2,4,5,5]");
    EXPECT_INVALID(tz_attention(x, x, x, &(tz_attention_options){0}), "the size of its options");
}
