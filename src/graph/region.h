/* Tracing the regions of loops, branches and reductions. All of these need an attempt. */
#ifndef GRAPH_REGION_H
#define GRAPH_REGION_H

#include "graph/lower.h"

typedef ARRAY(tz_tensor *) tensor_array;

#define TENSOR_ARRAY(owner, ...) tensor_array_of(owner, TENSORS(__VA_ARGS__))
tensor_array tensor_array_of(arena *owner, tz_tensor *const *tensors, int count);

/* All the results of a primitive. */
tensor_array primitive_all(arena *work, const operation *op, tz_tensor *const *operands, int count);
/* A call of the program. */
tensor_array program_apply(arena *work, const txpr *program, tz_tensor *const *inputs);

/* Builds a region's outputs, in `work`. It may use tensors from outside, and may fail. */
typedef tensor_array region_body(arena *work, tz_tensor *const *inputs, const void *data);

typedef struct region_recipe {
    region_body *body;
    const void *data;
} region_recipe;

/* Its inputs have these types, and what it took from outside follows them. `holder` keeps the result. */
lowered region_trace(arena *holder, const char *name, const tensor_type *types, int count,
                     region_recipe recipe);

/* The same, with inputs of the types that these tensors have. */
lowered region_trace_like(arena *holder, const char *name, tz_tensor *const *like, int count,
                          region_recipe recipe);
/* `given`, and then what the region took from outside. */
tensor_array region_operands(arena *work, const lowered *region, tz_tensor *const *given, int count);

/* Both regions get the carries, and `condition` gives one bool scalar. Returns the last carries. */
tz_tensor **region_loop(arena *work, tz_tensor *const *carries, int count, region_recipe condition,
                        region_recipe body);
/* The branches have no inputs. An i32 `index` that is out of range takes the last. */
tensor_array region_branch(arena *work, tz_tensor *index, const region_recipe *branches, int count);

/* The recipe has no inputs. */
tensor_array region_checkpoint(arena *work, region_recipe body);
/* A custom_jvp or a custom_vjp. The body gets the operands. The rule gets its results, then the tangents or
 * the cotangents, and then the operands. */
tensor_array region_with_rule(arena *work, tz_op_kind kind, tensor_array operands, region_recipe body,
                              region_recipe rule);

#endif
