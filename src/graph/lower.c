#include "graph/lower.h"

#include <stdlib.h>

typedef struct frame {
    tz_tensor *node;
    int next_edge;
} frame;

typedef struct walk {
    arena *holder;
    arena *work;
    const lowering *request;
    uint64_t id;
    lowered result;
    map inputs;
    ARRAY(frame) path;
    int_array values; /* of the edges that the nodes on the path have finished */
} walk;

static int variable_of(const walk *state, const tz_tensor *node) {
    return node->lowered_by == state->id ? node->lowered_as : ABSENT;
}

static void mark(walk *state, tz_tensor *node, int value) {
    node->lowered_by = state->id;
    node->lowered_as = value;
    if (state->request->maps_nodes)
        *map_slot(&state->result.variables, &node->id, sizeof node->id) = value;
}

static bool is_input(const lowering *request, const tz_tensor *node) {
    if (node->op.kind == TZ_OP_VARIABLE || node->op.kind == TZ_OP_PARAMETER)
        return true;
    if (request->boundary == OUTSIDE_TRACE)
        return node->trace != request->trace;
    if (request->boundary == BEFORE_TRACE && node->id < request->trace)
        return true;
    /* A splat stays one, so that reading it does not change the programs that it is in. */
    return node->data && !(node->op.kind == TZ_OP_CONSTANT && node->op.constant);
}

/* An annotation would not survive passes and transformations, so on a mesh it also becomes an op. */
static int with_sharding(txpr *program, const tz_tensor *node, int value) {
    if (!node->sharding)
        return value;
    txpr_annotate(program, value, NULL, node->sharding);
    const mesh *grid = &scope_context(node->header.context)->grid;
    if (grid->sizes.count == 0)
        return value;
    tz_dims placement = mesh_place(grid, &node->type, node->sharding);
    return txpr_append(program, &(operation){TZ_OP_SHARDING, .axes = &placement}, &value, 1);
}

static int add_input(walk *state, const edge *use) {
    tz_tensor *node = use->tensor;
    found_input found = {object_hold(state->holder, node), use->snapshot ? use->snapshot : node->data,
                         use->snapshot != NULL};
    if (found.data)
        buffer_give(state->holder, buffer_retain(found.data));
    PUSH(state->holder, state->result.found, found);
    int value = txpr_input(state->result.program, &node->type);
    txpr_annotate(state->result.program, value, node->name, NULL);
    return with_sharding(state->result.program, node, value);
}

/* A variable is one input for each of its values that the graph saw. */
static int input_for(walk *state, const edge *use) {
    uint64_t key[] = {use->tensor->id, (uintptr_t)use->snapshot};
    int *value = map_slot(&state->inputs, key, sizeof key);
    if (*value == ABSENT) {
        *value = add_input(state, use);
        mark(state, use->tensor, *value);
    }
    return *value;
}

/* Pushes the edge's value if it is known, and otherwise starts on its node. */
static void follow(walk *state, const edge *use) {
    tz_tensor *node = use->tensor;
    if (node->trace > state->request->trace && state->request->boundary != LEAVES_ONLY)
        fail(TZ_INVALID_STATE, "%s: the tensor %s has escaped from the function that it was traced in",
             state->request->name, TYPE_TEXT(&node->type));
    int value = node->op.kind == TZ_OP_VARIABLE ? input_for(state, use) : variable_of(state, node);
    if (value == ABSENT && is_input(state->request, node))
        value = input_for(state, use);
    if (value == ABSENT)
        PUSH(state->work, state->path, (frame){node, 0});
    else
        PUSH(state->work, state->values, value);
}

/* An op with several results has a node for each, beside its own. A check has none. */
static bool is_result_of_effect(const txpr *program, const tz_tensor *node, int value) {
    const instruction *step = value < program->variables.count ? txpr_producer(program, value) : NULL;
    return step && operation_has_effects(&step->op) && (node->source.tensor || step->result_count == 1);
}

static void finish(walk *state, tz_tensor *node, int edge_count) {
    txpr *program = state->result.program;
    state->values.count -= edge_count;
    const int *operands = edge_count ? state->values.at + state->values.count : NULL;
    int value = node->source.tensor ? state->values.at[state->values.count] + node->source_result
                                    : txpr_append(program, &node->op, operands, edge_count);
    if (program->has_effects && is_result_of_effect(program, node, value))
        PUSH(state->holder, state->result.effects, object_hold(state->holder, node));
    value = with_sharding(program, node, value);
    mark(state, node, value);
    PUSH(state->work, state->values, value);
}

static int lower_output(walk *state, tz_tensor *output) {
    bool reads_now = output->op.kind == TZ_OP_VARIABLE && state->request->boundary == LEAVES_ONLY;
    follow(state, &(edge){output, reads_now ? output->data : NULL});
    while (state->path.count > 0) {
        frame *top = &state->path.at[state->path.count - 1];
        tz_tensor *node = top->node;
        int edge_count = node->source.tensor ? 1 : node->input_count;
        if (top->next_edge < edge_count) {
            int index = top->next_edge++;
            follow(state, node->source.tensor ? &node->source : &node->inputs[index]);
        } else {
            state->path.count--;
            finish(state, node, edge_count);
        }
    }
    return state->values.at[--state->values.count];
}

static lowered lower_after(arena *holder, const lowering *request, tz_tensor *const *effects,
                           int effect_count) {
    txpr *program = txpr_new(holder, request->name);
    arena *work = arena_child(holder);
    walk state = {holder,
                  work,
                  request,
                  next_id(),
                  {program, .variables = {.owner = holder}},
                  .inputs = {.owner = work}};
    graph_lock(work);
    for (int i = 0; i < request->parameter_count; i++) {
        tz_tensor *parameter = request->parameters[i];
        mark(&state, parameter, with_sharding(program, parameter, txpr_input(program, &parameter->type)));
    }
    for (int i = 0; i < effect_count; i++)
        lower_output(&state, effects[i]);
    for (int i = 0; i < request->output_count; i++)
        txpr_output(program, lower_output(&state, request->outputs[i]));
    arena_release_early(holder, work);
    return state.result;
}

static int compare_ages(const void *a, const void *b) {
    uint64_t first = (*(tz_tensor *const *)a)->id;
    uint64_t second = (*(tz_tensor *const *)b)->id;
    return (first > second) - (first < second);
}

/* A trace lists its effects. Elsewhere a first walk finds them. */
lowered lower(arena *holder, const lowering *request) {
    int count = 0;
    tz_tensor *const *effects = request->boundary == BEFORE_TRACE ? scope_effects(&count) : NULL;
    lowered first = lower_after(holder, request, effects, count);
    if (request->boundary == BEFORE_TRACE || first.effects.count < 2)
        return first;
    qsort(first.effects.at, (size_t)first.effects.count, sizeof(tz_tensor *), compare_ages);
    return lower_after(holder, request, first.effects.at, first.effects.count);
}
