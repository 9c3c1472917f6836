/* GPT-2, with a cache of the keys and values of the tokens that it has been fed. */
#ifndef GPT2_MODEL_H
#define GPT2_MODEL_H

#include "config.h"
#include "tenzr/tenzr.h"

typedef struct model {
    config sizes;
    tz_function *step;
    tz_set *inputs; /* the step's, with the cache among them */
    int length;     /* of the text so far */
    int capacity;   /* of the cache */
} model;

/* Maps model.safetensors. The model belongs to the innermost scope. */
model model_load(const char *folder, config sizes);
/* Takes the next tokens, and gives the logits of the one after them. */
tz_tensor *model_feed(model *self, const int32_t *tokens, int count);

#endif
