/* Evaluating lazy tensors. */
#include "api/eval.h"

#include "api/program.h"
#include "graph/lower.h"
#include "graph/primitive.h"

#include <string.h>

/* A scalar such as a learning rate may be new at each step, and must not be compiled each time. */
static buffer *fill_splat(arena *holder, tz_context *context, tz_tensor *splat_node) {
    byte_span element = splat_node->op.constant->elements;
    size_t bytes = type_bytes(&splat_node->type);
    buffer *data = buffer_new(holder, context, bytes);
    copy_bytes(data->data, element.data, bytes ? element.size : 0);
    for (size_t done = element.size; done < bytes; done *= 2)
        memcpy(data->data + done, data->data, done < bytes - done ? done : bytes - done);
    node_set_data(splat_node, data);
    return data;
}

/* The results of collectives on the way are kept too. Otherwise reading one later, perhaps on a single
 * replica, would run it again. */
static lowered lower_keeping_effects(arena *work, tz_tensor *const **outputs, int *count) {
    lowered graph =
        lower(work, &(lowering){.outputs = *outputs, .output_count = *count, .boundary = LEAVES_ONLY});
    if (graph.effects.count == 0)
        return graph;
    for (int i = 0; i < *count; i++)
        PUSH(work, graph.effects, (*outputs)[i]);
    *outputs = graph.effects.at;
    *count = graph.effects.count;
    return lower(work, &(lowering){.outputs = *outputs, .output_count = *count, .boundary = LEAVES_ONLY});
}

static void compute(arena *holder, tz_context *context, const char *op, tz_tensor *const *pending,
                    int count) {
    arena *work = arena_child(holder);
    lowered graph = lower_keeping_effects(work, &pending, &count);
    buffer **inputs = NEW(work, buffer *, graph.found.count);
    for (int i = 0; i < graph.found.count; i++) {
        inputs[i] = graph.found.at[i].data;
        if (!inputs[i])
            fail(TZ_INVALID_STATE, "%s: it needs the placeholder %s, which has no data", op,
                 TYPE_TEXT(&graph.found.at[i].tensor->type));
    }
    align_inputs(work, context_backend(context), graph.program, inputs, graph.found.count);
    const program *compiled = program_cached(work, context, graph.program, NULL, NULL);
    buffer **outputs = NEW(work, buffer *, count);
    for (int i = 0; i < count; i++)
        outputs[i] = program_output(work, context, compiled, &pending[i]->type);
    program_run(work, context, compiled, inputs, graph.found.count, outputs, count);
    for (int i = 0; i < count; i++)
        node_set_data(pending[i], outputs[i]);
    arena_release_early(holder, work);
}

buffer **evaluate(arena *holder, tz_context *context, const char *op, tz_tensor *const *tensors, int count) {
    buffer **data = NEW(holder, buffer *, count);
    ARRAY(tz_tensor *) pending = {0};
    map listed = {.owner = holder};
    for (int i = 0; i < count; i++) {
        tz_tensor *x = tensors[i];
        scalar value;
        tensor_require(op, x);
        if (x->trace)
            fail(TZ_INVALID_STATE, "%s: the tensor %s %s, so it has no data", op, TYPE_TEXT(&x->type),
                 scope_is_in_trace(x->trace) ? "is being traced"
                                             : "has escaped from the function that it was traced in");
        data[i] = node_data(holder, x);
        if (!data[i] && is_splat(x, &value))
            data[i] = fill_splat(holder, context, x);
        int *position = data[i] ? NULL : map_slot(&listed, &x->id, sizeof x->id);
        if (position && *position == ABSENT)
            *position = PUSH(holder, pending, x);
    }
    if (pending.count > 0)
        compute(holder, context, op, pending.at, pending.count);
    for (int i = 0; i < count; i++)
        data[i] = data[i] ? data[i] : node_data(holder, tensors[i]);
    return data;
}

const char *evaluate_on_host(arena *holder, tz_context *context, const char *op, tz_tensor *tensor) {
    return buffer_on_host(holder, evaluate(holder, context, op, &tensor, 1)[0]);
}
