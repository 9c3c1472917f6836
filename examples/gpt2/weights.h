/* A model's weights, from model.safetensors. */
#ifndef GPT2_WEIGHTS_H
#define GPT2_WEIGHTS_H

#include "config.h"
#include "tenzr/tenzr.h"

/* Maps the file, and fails unless it has the tensors that `sizes` describes. Their names lose any
 * "transformer." in front. */
tz_set *weights_map(const char *folder, config sizes);

typedef struct name {
    char chars[64];
} name;

/* "GROUP.LAYER" */
name numbered(const char *group, int layer);

#endif
