#include "weights.h"

#include "input.h"

#include <stdlib.h>
#include <string.h>

typedef struct archive {
    char *path;
    tz_set *weights;
} archive;

name numbered(const char *group, int layer) {
    name made;
    snprintf(made.chars, sizeof made.chars, "%s.%d", group, layer);
    return made;
}

static name joined(const char *group, const char *member) {
    name made;
    snprintf(made.chars, sizeof made.chars, "%.31s.%.31s", group, member);
    return made;
}

static void require(archive file, name entry, tz_dims wanted) {
    if (!tz_has(file.weights, entry.chars))
        fail("%s: it has no %s", file.path, entry.chars);
    tz_dims shape = tz_tensor_shape(tz_get(file.weights, entry.chars));
    if (shape.count != wanted.count ||
        memcmp(shape.at, wanted.at, (size_t)shape.count * sizeof *shape.at) != 0)
        fail("%s: its %s does not have the shape that config.json describes", file.path, entry.chars);
}

/* A weight of this shape, and a bias along its last axis. */
static void require_pair(archive file, const char *group, tz_dims shape) {
    require(file, joined(group, "weight"), shape);
    require(file, joined(group, "bias"), TZ_DIMS(shape.at[shape.count - 1]));
}

static void require_block(archive file, const char *block, int64_t width, int64_t hidden) {
    require_pair(file, joined(block, "ln_1").chars, TZ_DIMS(width));
    require_pair(file, joined(block, "attn.c_attn").chars, TZ_DIMS(width, 3 * width));
    require_pair(file, joined(block, "attn.c_proj").chars, TZ_DIMS(width, width));
    require_pair(file, joined(block, "ln_2").chars, TZ_DIMS(width));
    require_pair(file, joined(block, "mlp.c_fc").chars, TZ_DIMS(width, hidden));
    require_pair(file, joined(block, "mlp.c_proj").chars, TZ_DIMS(hidden, width));
}

static void require_all(archive file, config sizes) {
    require(file, joined("wte", "weight"), TZ_DIMS(sizes.vocabulary, sizes.width));
    require(file, joined("wpe", "weight"), TZ_DIMS(sizes.positions, sizes.width));
    require_pair(file, "ln_f", TZ_DIMS(sizes.width));
    int layers = 0;
    for (; tz_has(file.weights, joined(numbered("h", layers).chars, "ln_1.weight").chars); layers++)
        require_block(file, numbered("h", layers).chars, sizes.width, sizes.hidden);
    if (layers != sizes.layers)
        fail("%s: it has %d layers, but config.json has an n_layer of %d", file.path, layers, sizes.layers);
}

tz_set *weights_map(const char *folder, config sizes) {
    archive file = {.path = path_in(folder, "model.safetensors")};
    file.weights = tz_set_load_mapped(file.path);
    tz_error error;
    if (tz_set_status(file.weights, &error) != TZ_OK)
        fail("%s", error.message);
    if (tz_has(file.weights, "transformer.wte.weight"))
        file.weights = tz_get_group(file.weights, "transformer");
    require_all(file, sizes);
    free(file.path);
    return file.weights;
}
