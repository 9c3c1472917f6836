/* This code runs only to be traced: once for the prompt, and once for each size of the cache. */
#include "network.h"

#include "input.h"
#include "weights.h"

#include <stdlib.h>

typedef struct network {
    config sizes;
    const tz_set *weights;
} network;

/* What the layers of one step have in common. */
typedef struct pass {
    const config *sizes;
    tz_tensor *start;   /* the position of the first token */
    tz_tensor *visible; /* [tokens, capacity] */
} pass;

static tz_tensor *linear(const tz_set *weights, const char *group, tz_tensor *x) {
    tz_set *own = tz_get_group(weights, group);
    return tz_linear(x, tz_get(own, "weight"), tz_get(own, "bias"));
}

static tz_tensor *normalize(const pass *now, const tz_set *weights, const char *group, tz_tensor *x) {
    tz_set *own = tz_get_group(weights, group);
    return tz_layer_norm(x, tz_get(own, "weight"), tz_get(own, "bias"), now->sizes->epsilon);
}

/* The queries, the keys or the values, as [tokens, heads, depth]. */
static tz_tensor *third(const pass *now, tz_tensor *joined, int64_t which) {
    int64_t width = now->sizes->width;
    tz_tensor *part =
        tz_slice(joined, TZ_DIMS(0, which * width), TZ_DIMS(INT64_MAX, (which + 1) * width), TZ_NO_DIMS);
    return tz_reshape(part, TZ_DIMS(-1, now->sizes->heads, width / now->sizes->heads));
}

static tz_tensor *remember(const pass *now, tz_set *cache, const char *kind, tz_tensor *rows) {
    tz_tensor *starts[] = {now->start, tz_integer(0), tz_integer(0)};
    tz_put(cache, kind, tz_dynamic_update_slice(tz_get(cache, kind), rows, starts, 3));
    return tz_get(cache, kind);
}

static tz_tensor *attend(const pass *now, const tz_set *weights, tz_set *cache, tz_tensor *x) {
    tz_tensor *joined = linear(weights, "attn.c_attn", x);
    tz_tensor *keys = remember(now, cache, "keys", third(now, joined, 1));
    tz_tensor *values = remember(now, cache, "values", third(now, joined, 2));
    tz_attention_options options = {sizeof options, .mask = now->visible};
    tz_tensor *heads = tz_attention(third(now, joined, 0), keys, values, &options);
    return linear(weights, "attn.c_proj", tz_reshape(heads, tz_tensor_shape(x)));
}

static tz_tensor *block(const pass *now, const tz_set *weights, tz_set *cache, tz_tensor *x) {
    x = tz_add(x, attend(now, weights, cache, normalize(now, weights, "ln_1", x)));
    tz_tensor *hidden = tz_gelu_tanh(linear(weights, "mlp.c_fc", normalize(now, weights, "ln_2", x)));
    return tz_add(x, linear(weights, "mlp.c_proj", hidden));
}

static void step(const tz_set *in, tz_set *out, void *user) {
    const network *self = user;
    tz_tensor *tokens = tz_get(in, "tokens");
    tz_tensor *positions = tz_add(tz_iota(TZ_I32, tz_tensor_shape(tokens), 0), tz_get(in, "start"));
    int64_t capacity = tz_tensor_shape(tz_get(in, "cache.0.keys")).at[0];
    tz_tensor *slots = tz_iota(TZ_I32, TZ_DIMS(capacity), 0);
    pass now = {&self->sizes, tz_get(in, "start"),
                tz_less_equal(slots, tz_reshape(positions, TZ_DIMS(-1, 1)))};

    tz_tensor *table = tz_get(self->weights, "wte.weight");
    tz_tensor *x = tz_add(tz_convert(tz_embedding(table, tokens), TZ_F32),
                          tz_embedding(tz_get(self->weights, "wpe.weight"), positions));
    for (int layer = 0; layer < self->sizes.layers; layer++) {
        tz_set *cache = tz_get_group(in, numbered("cache", layer).chars);
        x = block(&now, tz_get_group(self->weights, numbered("h", layer).chars), cache, x);
        tz_put_group(out, numbered("cache", layer).chars, cache);
    }
    tz_tensor *last = tz_squeeze(tz_slice(x, TZ_DIMS(-1), TZ_DIMS(INT64_MAX), TZ_NO_DIMS), 0);
    tz_put(out, "logits", tz_matmul(table, normalize(&now, self->weights, "ln_f", last)));
}

tz_function *network_step(config sizes, const tz_set *weights) {
    network *self = allocate(1, sizeof *self);
    *self = (network){sizes, weights};
    return tz_function_new("step", step, self, free);
}
