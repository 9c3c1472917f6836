/* Random numbers from explicit keys. A key is a u32[2] tensor, and the same key gives the same numbers.
 * The generator is Threefry-2x32, and each function draws what its namesake in jax.random does. */
#ifndef TENZR_RANDOM_H
#define TENZR_RANDOM_H

#include "types.h"

/* The high half of the seed, and then the low one. */
TZ_API tz_tensor *tz_random_key(uint64_t seed);
/* A new key for each value of the integer scalar `data`, of which the low 32 bits count. */
TZ_API tz_tensor *tz_random_fold_in(tz_tensor *key, tz_tensor *data);
/* `count` new keys, as u32[count, 2]. */
TZ_API tz_tensor *tz_random_split(tz_tensor *key, int64_t count);

/* Uniform bits in an unsigned dtype. */
TZ_API tz_tensor *tz_random_bits(tz_tensor *key, tz_dtype dtype, tz_dims shape);
/* JAX's randint: uniform from `low` up to but not including `high`, in an integer dtype that holds them all.
 */
TZ_API tz_tensor *tz_random_integers(tz_tensor *key, tz_dtype dtype, tz_dims shape, int64_t low,
                                     int64_t high);
/* Uniform in [0, 1), in a real dtype. */
TZ_API tz_tensor *tz_random_uniform(tz_tensor *key, tz_dtype dtype, tz_dims shape);
/* Mean 0 and variance 1, in a real dtype. In f32 and f64 the last places are not JAX's. */
TZ_API tz_tensor *tz_random_normal(tz_tensor *key, tz_dtype dtype, tz_dims shape);
/* The same, given that it lies strictly between the bounds, which may be infinite. The nearer one is within
 * 35 of zero, unless zero is between them. */
TZ_API tz_tensor *tz_random_truncated_normal(tz_tensor *key, tz_dtype dtype, tz_dims shape, double low,
                                             double high);
/* Bools, each true with its real `probability`, which is broadcast to `shape`. A C scalar counts as f32, and
 * here and in the next so do 16-bit floats. */
TZ_API tz_tensor *tz_random_bernoulli(tz_tensor *key, tz_tensor *probability, tz_dims shape);
/* Positions along `axis`, drawn with the probabilities softmax(logits), in the shape and dtype of tz_argmax.
 * For several draws, broadcast the logits. */
TZ_API tz_tensor *tz_random_categorical(tz_tensor *key, tz_tensor *logits, int axis);
/* The i32 numbers from 0 to count - 1, shuffled. */
TZ_API tz_tensor *tz_random_permutation(tz_tensor *key, int64_t count);

#endif
