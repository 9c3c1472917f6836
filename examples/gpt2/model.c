#include "model.h"

#include "input.h"
#include "network.h"
#include "weights.h"

enum { SMALLEST_CACHE = 64 };

model model_load(const char *folder, config sizes) {
    tz_function *step = network_step(sizes, weights_map(folder, sizes));
    return (model){sizes, tz_function_donating(step, "cache"), .inputs = tz_set_new()};
}

static void extend(tz_set *cache, const char *kind, tz_dims added) {
    tz_tensor *room = tz_zeros(TZ_F32, added);
    if (tz_has(cache, kind))
        room = tz_concatenate((tz_tensor *[]){tz_get(cache, kind), room}, 2, 0);
    tz_put(cache, kind, room);
}

/* Attention reads all of the cache, and each size is compiled, so the size doubles. */
static void grow_cache(model *self, int length) {
    int capacity = SMALLEST_CACHE;
    while (capacity < length)
        capacity *= 2;
    int heads = self->sizes.heads;
    tz_dims added = TZ_DIMS(capacity - self->capacity, heads, self->sizes.width / heads);
    for (int layer = 0; layer < self->sizes.layers; layer++) {
        name group = numbered("cache", layer);
        tz_set *cache = self->capacity ? tz_get_group(self->inputs, group.chars) : tz_set_new();
        extend(cache, "keys", added);
        extend(cache, "values", added);
        tz_put_group(self->inputs, group.chars, cache);
    }
    self->capacity = capacity;
}

tz_tensor *model_feed(model *self, const int32_t *tokens, int count) {
    if (self->length + count > self->capacity)
        grow_cache(self, self->length + count);
    tz_put(self->inputs, "tokens", tz_constant(TZ_I32, TZ_DIMS(count), tokens));
    tz_put(self->inputs, "start", tz_integer(self->length));
    tz_set *results = tz_set_new();
    tz_error error;
    if (tz_function_call(self->step, self->inputs, results, &error) != TZ_OK)
        fail("the model cannot run: %s", error.message);
    tz_put_group(self->inputs, "cache", tz_get_group(results, "cache"));
    self->length += count;
    return tz_get(results, "logits");
}
