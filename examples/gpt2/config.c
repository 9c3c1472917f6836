#include "config.h"

#include "input.h"

#include <stdlib.h>

/* A file that leaves one of these out means this value. */
static const char SUPPORTED[] = "{\"model_type\": \"gpt2\","
                                " \"activation_function\": \"gelu_new\","
                                " \"scale_attn_weights\": true,"
                                " \"scale_attn_by_inverse_layer_idx\": false,"
                                " \"add_cross_attention\": false,"
                                " \"tie_word_embeddings\": true}";

static void require_supported(const char *path, const json_t *settings) {
    json_t *supported = json_loads(SUPPORTED, 0, NULL);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(supported, name, value) {
        const json_t *given = json_object_get(settings, name);
        if (given && !json_equal(given, value))
            fail("%s: its %s is %s, but only %s is supported", path, name, json_dumps(given, JSON_ENCODE_ANY),
                 json_dumps(value, JSON_ENCODE_ANY));
    }
    json_decref(supported);
}

static int read_size(const char *path, const json_t *settings, const char *name) {
    enum { LARGEST = 1 << 24 };
    json_int_t size = json_integer_value(json_object_get(settings, name));
    if (size < 1 || size > LARGEST)
        fail("%s: its %s must be an integer from 1 to %d", path, name, LARGEST);
    return (int)size;
}

static int read_end_token(const char *path, const json_t *settings) {
    const json_t *token = json_object_get(settings, "eos_token_id");
    if (!token || json_is_null(token))
        return -1;
    if (!json_is_integer(token))
        fail("%s: its eos_token_id must be an integer or null", path);
    return (int)json_integer_value(token);
}

config config_read(const char *folder) {
    char *path = path_in(folder, "config.json");
    json_t *settings = read_object(path);
    require_supported(path, settings);
    const json_t *epsilon = json_object_get(settings, "layer_norm_epsilon");
    config sizes = {
        .layers = read_size(path, settings, "n_layer"),
        .heads = read_size(path, settings, "n_head"),
        .width = read_size(path, settings, "n_embd"),
        .positions = read_size(path, settings, "n_positions"),
        .vocabulary = read_size(path, settings, "vocab_size"),
        .end_token = read_end_token(path, settings),
        .epsilon = epsilon ? json_number_value(epsilon) : 1e-5,
    };
    const json_t *hidden = json_object_get(settings, "n_inner");
    sizes.hidden = hidden && !json_is_null(hidden) ? read_size(path, settings, "n_inner") : 4 * sizes.width;
    if (sizes.epsilon <= 0)
        fail("%s: its layer_norm_epsilon must be a number above 0", path);
    if (sizes.width % sizes.heads != 0)
        fail("%s: its n_embd of %d is not a multiple of its n_head of %d", path, sizes.width, sizes.heads);
    json_decref(settings);
    free(path);
    return sizes;
}
