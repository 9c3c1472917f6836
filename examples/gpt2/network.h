/* GPT-2's arithmetic. */
#ifndef GPT2_NETWORK_H
#define GPT2_NETWORK_H

#include "config.h"
#include "tenzr/tenzr.h"

/* A function of "tokens", the position of the first as "start", and "cache.LAYER.keys" and
 * "cache.LAYER.values", each [capacity, heads, depth]. It gives the cache with these tokens written in, and
 * the "logits" of the token after them. It borrows `weights`. */
tz_function *network_step(config sizes, const tz_set *weights);

#endif
