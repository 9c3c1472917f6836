/* Writes random weights for a tiny GPT-2, under the published names: gpt2_tiny FILE [GROUP]. */
#include "gpt2_tiny.h"

#include "tenzr/tenzr.h"

#include <stdio.h>
#include <stdlib.h>

static void put_random(tz_set *weights, const char *name, tz_dims shape, double mean, double deviation) {
    tz_tensor *noise = tz_random_normal(tz_random_key((uint64_t)tz_set_count(weights)), TZ_F32, shape);
    tz_put(weights, name, tz_add(tz_mul(noise, tz_scalar(deviation)), tz_scalar(mean)));
}

/* A matrix, or with no `inputs` the scale of a norm; and a bias. */
static void put_pair(tz_set *weights, const char *group, const char *part, int inputs, int outputs) {
    char name[64];
    snprintf(name, sizeof name, "%s%s.weight", group, part);
    if (inputs)
        put_random(weights, name, TZ_DIMS(inputs, outputs), 0, 0.3);
    else
        put_random(weights, name, TZ_DIMS(outputs), 1, 0.2);
    snprintf(name, sizeof name, "%s%s.bias", group, part);
    put_random(weights, name, TZ_DIMS(outputs), 0, 0.1);
}

static tz_set *random_weights(void) {
    tz_set *weights = tz_set_new();
    put_random(weights, "wte.weight", TZ_DIMS(VOCABULARY, WIDTH), 0, 1);
    put_random(weights, "wpe.weight", TZ_DIMS(POSITIONS, WIDTH), 0, 3);
    for (int layer = 0; layer < LAYERS; layer++) {
        char group[16];
        snprintf(group, sizeof group, "h.%d.", layer);
        put_pair(weights, group, "ln_1", 0, WIDTH);
        put_pair(weights, group, "attn.c_attn", WIDTH, 3 * WIDTH);
        put_pair(weights, group, "attn.c_proj", WIDTH, WIDTH);
        put_pair(weights, group, "ln_2", 0, WIDTH);
        put_pair(weights, group, "mlp.c_fc", WIDTH, 4 * WIDTH);
        put_pair(weights, group, "mlp.c_proj", 4 * WIDTH, WIDTH);
    }
    put_pair(weights, "", "ln_f", 0, WIDTH);
    return weights;
}

int main(int count, char **arguments) {
    tz_scope_begin(NULL);
    tz_set *named = tz_set_new();
    tz_put_group(named, count > 2 ? arguments[2] : NULL, random_weights());
    tz_error error;
    tz_status status = tz_set_save(named, arguments[1], TZ_ARCHIVE_SAFETENSORS, &error);
    tz_scope_end();
    if (status != TZ_OK)
        fprintf(stderr, "%s\n", error.message);
    return status == TZ_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
