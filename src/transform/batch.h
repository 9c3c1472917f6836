/* Vectorising: a program is replayed into the graph for a whole batch at once. The batch is always the first
 * axis, which costs nothing, because transposes fuse. */
#ifndef TRANSFORM_BATCH_H
#define TRANSFORM_BATCH_H

#include "graph/loop.h"
#include "ops/operands.h"
#include "transform/flow.h"

typedef struct batched {
    tz_tensor *tensor;
    bool has_batch; /* otherwise it is the same for the whole batch */
} batched;

/* Gives the outputs. One has the batch exactly if flow_of_values reaches it. */
batched *batch_program(arena *work, const txpr *source, const batched *inputs, int64_t size);
/* The same for what a recipe builds from `count` inputs. Every output has the batch. */
tensor_array batch_recipe(arena *work, region_recipe recipe, const batched *inputs, int count, int64_t size);

/* One op, at least one of whose operands has the batch. */
typedef struct batch_site {
    arena *work;
    const operation *op;
    const batched *operands;
    int count;
    int64_t size; /* not 0 */
    const txpr *source;
    const instruction *step;
    const flow *active;
    const flow *regions;
} batch_site;

/* Gives the results, each with the batch if result_has_batch says so. */
typedef tensor_array batch_rule(const batch_site *site);

batch_rule batch_by_loop, batch_dot, batch_convolution, batch_gather, batch_scatter, batch_dynamic_slice,
    batch_dynamic_update_slice, batch_while, batch_case, batch_call, batch_custom_derivative, batch_kernel;

static inline bool result_has_batch(const batch_site *site, int index) {
    return flow_has(site->active, site->step->result + index);
}

/* Broadcast if need be. */
tz_tensor *with_batch(batched x, int64_t size);
/* The operands as they are. */
tensor_array operand_tensors(const batch_site *site);
/* The batch axis, and then these axes of one element. */
tz_dims axes_with_batch(tz_dims axes);
tz_tensor *move_axis(tz_tensor *x, int64_t from, int64_t to);

#endif
