/* The function that a transformation works on, traced for its inputs. */
#ifndef TRANSFORM_SUBJECT_H
#define TRANSFORM_SUBJECT_H

#include "graph/function.h"
#include "graph/loop.h"

typedef struct subject {
    const char *op; /* the transformation, for messages */
    const tz_set *inputs;
    const trace *traced;
    const txpr *program;
    tensor_array operands; /* of the program: the inputs, none of them a C scalar, and the captures */
} subject;

subject subject_of(arena *work, const char *op, tz_function *function, const tz_set *inputs);

/* Marks the operands that a list names. Fails if one is neither real nor complex. */
bool *subject_varying(arena *work, const subject *of, const char *names);

#endif
