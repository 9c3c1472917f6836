/* The layers of neural networks, as functions of their weights. docs/training.md shows them at work.
 *
 * Features are the last axis. Any `scale` or `bias` is a vector with an element for each feature, or NULL to
 * do without. Activations, softmax, norms, attention and losses take no complex numbers, turn integers into
 * reals as tz_exp does, and compute in f32 where their result has 16 bits. */
#ifndef TENZR_NN_H
#define TENZR_NN_H

#include "contract.h"
#include "types.h"

/* x @ weights + bias, for `x` of [..., inputs] and `weights` of [inputs, features]. */
TZ_API tz_tensor *tz_linear(tz_tensor *x, tz_tensor *weights, tz_tensor *bias);
/* Rows of the real `table`, [rows, features], as [indices..., features]. An index that is not a row gives
 * NaN. */
TZ_API tz_tensor *tz_embedding(tz_tensor *table, tz_tensor *indices);

typedef enum tz_padding {
    TZ_PADDING_VALID, /* none is added */
    TZ_PADDING_SAME,  /* enough for ceil(size / stride) windows; an odd element goes at the end */
} tz_padding;

/* tz_convolution, plus a bias. TZ_PADDING_SAME takes no other padding, and no input dilation. */
TZ_API tz_tensor *tz_convolution_layer(tz_tensor *input, tz_tensor *kernel, tz_tensor *bias,
                                       tz_padding padding, const tz_convolution_options *options);
/* `x` is [batch, spatial..., features]. `window` and `strides` have an entry for each spatial axis, and
 * TZ_NO_DIMS as `strides` lays the windows edge to edge. Padding takes no part in a maximum or an average. */
TZ_API tz_tensor *tz_max_pool(tz_tensor *x, tz_dims window, tz_dims strides, tz_padding padding);
TZ_API tz_tensor *tz_average_pool(tz_tensor *x, tz_dims window, tz_dims strides, tz_padding padding);

/* x times the normal distribution function of x. */
TZ_API tz_tensor *tz_gelu(tz_tensor *x);
/* Its approximation by tanh, which GPT-2 uses and which is JAX's default. */
TZ_API tz_tensor *tz_gelu_tanh(tz_tensor *x);
/* x sigmoid(x) */
TZ_API tz_tensor *tz_silu(tz_tensor *x);
/* log(1 + exp(x)), which does not overflow. */
TZ_API tz_tensor *tz_softplus(tz_tensor *x);
/* exp(x) / sum(exp(x)) along `axis`, and its logarithm. Neither overflows. */
TZ_API tz_tensor *tz_softmax(tz_tensor *x, int axis);
TZ_API tz_tensor *tz_log_softmax(tz_tensor *x, int axis);

/* (x - mean) / sqrt(variance + epsilon) * scale + bias, with the statistics of each row of features. */
TZ_API tz_tensor *tz_layer_norm(tz_tensor *x, tz_tensor *scale, tz_tensor *bias, double epsilon);
/* x / sqrt(mean(x^2) + epsilon) * scale */
TZ_API tz_tensor *tz_rms_norm(tz_tensor *x, tz_tensor *scale, double epsilon);

/* Zero means the default, so ask for a momentum or epsilon of nothing with DBL_MIN. */
typedef struct tz_batch_norm_options {
    size_t size;         /* sizeof(tz_batch_norm_options) */
    double momentum;     /* how much of the running statistics a batch leaves; 0.9 by default */
    double epsilon;      /* 1e-5 by default */
    bool channels_first; /* the features are axis 1 */
} tz_batch_norm_options;

/* Running statistics to start from: a "mean" of zeros and a "variance" of ones, in f32. */
TZ_API tz_set *tz_batch_norm_init(int64_t features);
/* Layer norm's formula, with each feature's "mean" and "variance" from `statistics`. `options` may be NULL.
 */
TZ_API tz_tensor *tz_batch_norm(tz_tensor *x, tz_tensor *scale, tz_tensor *bias, const tz_set *statistics,
                                const tz_batch_norm_options *options);
/* The same, with the mean and the biased variance of `x` over its other axes. It replaces
 * the two entries of `statistics` by their moving averages, which keep their dtypes and have no gradient. */
TZ_API tz_tensor *tz_batch_norm_training(tz_tensor *x, tz_tensor *scale, tz_tensor *bias, tz_set *statistics,
                                         const tz_batch_norm_options *options);

/* Zeroes each element with probability `rate`, and divides the others by 1 - rate. `x` must be real. A rate
 * of 0, as for inference, draws nothing and does not look at the key. */
TZ_API tz_tensor *tz_dropout(tz_tensor *key, tz_tensor *x, double rate);

typedef struct tz_attention_options {
    size_t size; /* sizeof(tz_attention_options) */
    /* No query sees a later key. Fewer queries than keys stand at the last positions, as in decoding. */
    bool causal;
    tz_tensor *mask; /* true where a query may see a key; broadcast to [batch..., heads, queries, keys] */
    double scale;    /* of the scores; 1 / sqrt(depth) by default */
} tz_attention_options;

/* softmax(query . key * scale) . value, for each head. `query` is [batch..., queries, heads, depth], and
 * `key` and `value` are [batch..., keys, heads, depth], with any number of batch axes. The result is like
 * `query`, but has the depth of `value`. Keys and values may have fewer heads, which runs of query heads then
 * share. A query that sees no key gives zeros. Hidden values, and in a gradient hidden keys, are multiplied
 * by zero, so they should be finite. `options` may be NULL. */
TZ_API tz_tensor *tz_attention(tz_tensor *query, tz_tensor *key, tz_tensor *value,
                               const tz_attention_options *options);

/* The mean of -log softmax(logits)[label]. Classes are the last axis of `logits`, and the integer `labels`
 * have its other axes. A label that is not a class makes the result NaN. */
TZ_API tz_tensor *tz_cross_entropy(tz_tensor *logits, tz_tensor *labels);
/* The mean over the labels where the bool `mask`, broadcast to their shape, is true; 0 if there are none. The
 * other labels and their logits may hold anything, and those logits get a gradient of zero. */
TZ_API tz_tensor *tz_cross_entropy_masked(tz_tensor *logits, tz_tensor *labels, tz_tensor *mask);

/* The variance is 1 / fan_in for LeCun, 2 / (fan_in + fan_out) for Glorot and 2 / fan_in for He. The normal
 * ones are truncated at two deviations, and widened to make up for it. */
typedef enum tz_initializer {
    TZ_LECUN_NORMAL,
    TZ_LECUN_UNIFORM,
    TZ_GLOROT_NORMAL,
    TZ_GLOROT_UNIFORM,
    TZ_HE_NORMAL,
    TZ_HE_UNIFORM,
} tz_initializer;

/* Weights of [window..., inputs, features] in a real dtype: those that jax.nn.initializers draws from `key`.
 */
TZ_API tz_tensor *tz_random_weights(tz_tensor *key, tz_dtype dtype, tz_dims shape,
                                    tz_initializer initializer);

#endif
