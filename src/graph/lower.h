/* From a graph to Txpr. */
#ifndef GRAPH_LOWER_H
#define GRAPH_LOWER_H

#include "graph/tensor.h"

/* Tensors with data, variables and placeholders always become inputs. This says what else does. */
typedef enum boundary {
    LEAVES_ONLY,
    BEFORE_TRACE,  /* what was made before the innermost trace began: its captures. Its effects come first. */
    OUTSIDE_TRACE, /* what does not depend on the trace: the residuals of a derivative */
} boundary;

typedef struct lowering {
    const char *name;             /* or NULL */
    tz_tensor *const *parameters; /* the first inputs, used or not */
    int parameter_count;
    tz_tensor *const *outputs;
    int output_count;
    boundary boundary;
    uint64_t trace;
    bool maps_nodes; /* whether to fill in `variables` */
} lowering;

/* An input that the walk found. `data` is what it held at the time, or NULL. */
typedef struct found_input {
    tz_tensor *tensor;
    buffer *data;
    bool is_snapshot; /* a variable's value from when an op was built */
} found_input;

typedef struct lowered {
    txpr *program;
    ARRAY(found_input) found;   /* the inputs after the parameters, in the order of the walk */
    map variables;              /* by a node's id */
    ARRAY(tz_tensor *) effects; /* the results that the walk reached of ops with effects */
} lowered;

/* A post-order walk from the outputs, but ops with effects keep the order in which they were built. `holder`
 * keeps the result and all that it points to. */
lowered lower(arena *holder, const lowering *request);

#endif
