/* Scaled dot-product attention (Vaswani et al., 2017). */
#include "ops/layer.h"

#include <float.h>
#include <math.h>

/* The axes of an operand, counted from its end. */
enum { LENGTH = -3, HEADS = -2, DEPTH = -1 };

static int64_t size_on(const tz_tensor *x, int axis) {
    return x->type.shape.at[rank_of(x) + axis];
}

static tz_dims batch_shape(const tz_tensor *x) {
    return dims_pick(&x->type.shape, dims_range(0, rank_of(x) + LENGTH));
}

static bool have_one_batch(const tz_tensor *a, const tz_tensor *b) {
    if (rank_of(a) < 3 || rank_of(b) < 3)
        return false;
    tz_dims batches[] = {batch_shape(a), batch_shape(b)};
    return dims_equal(&batches[0], &batches[1]);
}

/* What is wrong with the operands' shapes, or NULL. */
static const char *misfit(const tz_tensor *query, const tz_tensor *key, const tz_tensor *value) {
    if (!have_one_batch(query, key) || !have_one_batch(key, value))
        return "each should be [batch..., length, heads, depth], with the same batch";
    if (size_on(query, DEPTH) != size_on(key, DEPTH))
        return "the query and the key should have the same depth";
    if (size_on(key, LENGTH) != size_on(value, LENGTH) || size_on(key, HEADS) != size_on(value, HEADS))
        return "the key and the value should have the same length and heads";
    if (size_on(key, HEADS) == 0 || size_on(query, HEADS) % size_on(key, HEADS) != 0)
        return "the key's heads should divide the query's";
    return NULL;
}

/* Exchanges the length and the heads. */
static tz_tensor *exchanged(tz_tensor *x) {
    int rank = rank_of(x);
    return tz_transpose(x, dims_join(dims_range(0, rank + LENGTH), TZ_DIMS(HEADS, LENGTH, DEPTH)));
}

/* [batch..., heads, length, depth], in which each head of `x` is repeated to make up the number. */
static tz_tensor *by_head(tz_tensor *x, int64_t heads) {
    tz_dims batch = batch_shape(x);
    tz_dims matrix = TZ_DIMS(size_on(x, LENGTH), size_on(x, DEPTH));
    int64_t own = size_on(x, HEADS);
    if (own == heads)
        return exchanged(x);
    tz_dims repeated = dims_join(dims_join(batch, TZ_DIMS(own, heads / own)), matrix);
    tz_tensor *apart = tz_reshape(exchanged(x), dims_join(dims_join(batch, TZ_DIMS(own, 1)), matrix));
    return tz_reshape(tz_broadcast(apart, repeated), dims_join(dims_join(batch, TZ_DIMS(heads)), matrix));
}

static tz_tensor *causal_mask(int64_t queries, int64_t keys) {
    tz_dtype dtype = position_dtype(max64(queries, keys));
    tz_tensor *own_position = tz_add(tz_iota(dtype, TZ_DIMS(queries, keys), 0), tz_integer(keys - queries));
    return tz_less_equal(tz_iota(dtype, TZ_DIMS(queries, keys), 1), own_position);
}

static tz_tensor *hidden_outside(tz_tensor *mask, tz_tensor *scores) {
    return mask ? tz_select(mask, scores, tz_scalar(-INFINITY)) : scores;
}

/* A softmax in which a row that is all -inf gives zeros: its shift is kept finite, and its sum made 1. */
static tz_tensor *attention_weights(tz_tensor *scores) {
    if (scores->error || size_on(scores, -1) == 0)
        return scores;
    double lowest = scores->type.dtype == TZ_F64 ? -DBL_MAX : -FLT_MAX;
    tz_tensor *shift = tz_maximum(tz_max(tz_stop_gradient(scores), TZ_DIMS(-1), true), tz_scalar(lowest));
    tz_tensor *weights = tz_exp(tz_sub(scores, shift));
    tz_tensor *sum = tz_sum(weights, TZ_DIMS(-1), true);
    return tz_mul(weights, tz_div(tz_scalar(1), tz_select(tz_equal(sum, tz_scalar(0)), tz_scalar(1), sum)));
}

static tz_tensor *attend(tz_tensor *query, tz_tensor *key, tz_tensor *value,
                         const tz_attention_options *options) {
    tz_dtype dtype = layer_dtype(TENSORS(query, key, value));
    int64_t heads = size_on(query, HEADS);
    tz_dims outer = dims_range(0, rank_of(query) - 2);
    double scale = options->scale == 0 ? 1 / sqrt((double)max64(size_on(query, DEPTH), 1)) : options->scale;
    tz_tensor *scores =
        tz_dot_general(widened_for(by_head(query, heads), dtype), widened_for(by_head(key, heads), dtype),
                       TZ_DIMS(-1), TZ_DIMS(-1), outer, outer);
    scores = hidden_outside(options->mask, tz_mul(scores, tz_scalar(scale)));
    if (options->causal)
        scores = hidden_outside(causal_mask(size_on(query, LENGTH), size_on(key, LENGTH)), scores);
    tz_tensor *mixed = tz_dot_general(attention_weights(scores), widened_for(by_head(value, heads), dtype),
                                      TZ_DIMS(-1), TZ_DIMS(-2), outer, outer);
    return mixed->error ? mixed : exchanged(convert_to(mixed, dtype));
}

tz_tensor *tz_attention(tz_tensor *query, tz_tensor *key, tz_tensor *value,
                        const tz_attention_options *options) {
    tz_attention_options read;
    tz_tensor *failure = check_not_complex("attention", TENSORS(query, key, value));
    failure = failure ? failure : check_options("attention", &read, sizeof read, options);
    if (failure)
        return failure;
    const char *problem = misfit(query, key, value);
    if (problem)
        return INVALID("attention: query %s, key %s and value %s do not fit: %s", TYPE_TEXT(&query->type),
                       TYPE_TEXT(&key->type), TYPE_TEXT(&value->type), problem);
    tz_dims scores = dims_join(batch_shape(query),
                               TZ_DIMS(size_on(query, HEADS), size_on(query, LENGTH), size_on(key, LENGTH)));
    failure = read.mask ? check_mask("attention", &read.mask, scores) : NULL;
    return failure ? failure : attend(query, key, value, &read);
}
