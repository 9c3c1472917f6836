/* Which variables a transformation touches, in a program and in all its loops, branches and calls. One search
 * of one graph answers for every depth, so a carry needs no fixed point. */
#ifndef TRANSFORM_FLOW_H
#define TRANSFORM_FLOW_H

#include "txpr/txpr.h"

/* A program, or one region where it stands. */
typedef struct flow {
    const txpr *source;
    const struct flow_graph *graph;
    int first;             /* the node of its first variable */
    struct flow **regions; /* for each instruction, a list; NULL if its regions are not followed */
} flow;

/* What depends on the marked inputs, through data or through a choice of branch or of trips. */
const flow *flow_of_values(arena *work, const txpr *source, const bool *inputs);
/* What lies on a path of derivatives from a marked input to a marked output. NULL marks all the outputs. */
const flow *flow_of_tangents(arena *work, const txpr *source, const bool *inputs, const bool *outputs);

bool flow_has(const flow *program, int value);

static inline bool flow_has_input(const flow *program, int index) {
    return flow_has(program, program->source->inputs.at[index]);
}

/* Whether it can have a derivative at all. */
bool can_vary(const tensor_type *type);

#endif
