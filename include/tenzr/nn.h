/* The layers of neural networks, as functions of their weights. docs/training.md shows them at work.
 *
 * Features are the last axis. Any `scale` or `bias` is a vector with an element for each feature, or NULL to
 * do without. Activations, norms and attention take no complex numbers, turn integers into reals as tz_exp
 * does, and compute in f32 where their result has 16 bits. */
#ifndef TENZR_NN_H
#define TENZR_NN_H

#include "types.h"

/* x @ weights + bias, for `x` of [..., inputs] and `weights` of [inputs, features]. */
TZ_API tz_tensor *tz_linear(tz_tensor *x, tz_tensor *weights, tz_tensor *bias);
/* Rows of the real `table`, [rows, features], as [indices..., features]. An index that is not a row gives
 * NaN. */
TZ_API tz_tensor *tz_embedding(tz_tensor *table, tz_tensor *indices);

/* x times the normal distribution function of x. */
TZ_API tz_tensor *tz_gelu(tz_tensor *x);
/* Its approximation by tanh, which GPT-2 uses and which is JAX's default. */
TZ_API tz_tensor *tz_gelu_tanh(tz_tensor *x);
/* x sigmoid(x) */
TZ_API tz_tensor *tz_silu(tz_tensor *x);
/* log(1 + exp(x)), which does not overflow. */
TZ_API tz_tensor *tz_softplus(tz_tensor *x);
TZ_API tz_tensor *tz_softmax(tz_tensor *x, int axis);
TZ_API tz_tensor *tz_log_softmax(tz_tensor *x, int axis);

/* (x - mean) / sqrt(variance + epsilon) * scale + bias, with the statistics of each row of features. */
TZ_API tz_tensor *tz_layer_norm(tz_tensor *x, tz_tensor *scale, tz_tensor *bias, double epsilon);
/* x / sqrt(mean(x^2) + epsilon) * scale */
TZ_API tz_tensor *tz_rms_norm(tz_tensor *x, tz_tensor *scale, double epsilon);

typedef struct tz_attention_options {
    size_t size; /* sizeof(tz_attention_options) */
    /* No query sees a later key. Fewer queries than keys stand at the last positions, as in decoding. */
    bool is_causal;
    tz_tensor *mask; /* true where a query may see a key; broadcast to [batch..., heads, queries, keys] */
    double scale;    /* of the scores; 1 / sqrt(depth) by default */
} tz_attention_options;

/* softmax(query . key * scale) . value, for each head. `query` is [batch..., queries, heads, depth], and
 * `key` and `value` are [batch..., keys, heads, depth], with any number of batch axes. The result is like
 * `query`, but has the depth of `value`. Keys and values may have fewer heads, which runs of query heads then
 * share. A query that sees no key gives zeros. Hidden values are multiplied by zero, so they should be
 * finite. `options` may be NULL. */
TZ_API tz_tensor *tz_attention(tz_tensor *query, tz_tensor *key, tz_tensor *value,
                               const tz_attention_options *options);

/* The mean of -log softmax(logits)[label]. Classes are the last axis of `logits`, and the integer `labels`
 * have its other axes. A label that is not a class makes the result NaN. */
TZ_API tz_tensor *tz_cross_entropy(tz_tensor *logits, tz_tensor *labels);

/* Adam's state for `parameters`: "parameters.NAME", the moments "mean.NAME" and "variance.NAME", and "step".
 * It holds the parameters' own handles, so donating the state donates them. */
TZ_API tz_set *tz_adam_init(const tz_set *parameters);

/* Zero means the default, so ask for a beta or epsilon of nothing with DBL_MIN. */
typedef struct tz_adam_options {
    size_t size;    /* sizeof(tz_adam_options) */
    double beta1;   /* 0.9 by default */
    double beta2;   /* 0.999 by default */
    double epsilon; /* 1e-8 by default */
} tz_adam_options;

/* The state after one step. `gradients` has an entry "NAME" for each parameter. Other entries of `state` are
 * left out of the result. `options` may be NULL. Moments below 1e-30 (1e-280 in f64) become zero, because
 * denormals are slow. */
TZ_API tz_set *tz_adam_update(const tz_set *state, const tz_set *gradients, tz_tensor *learning_rate,
                              const tz_adam_options *options);

#endif
