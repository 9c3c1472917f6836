/* The life of a node. */
#include "graph/tensor.h"

#include "base/lock.h"

static void unlock(void *nothing) {
    (void)nothing;
    lock_give(GRAPH_LOCK);
    object_resume();
}

/* One lock for all, because a graph may span threads and contexts. It is never held while a program is
 * compiled or run. */
void graph_lock(arena *holder) {
    lock_take(GRAPH_LOCK);
    object_postpone();
    arena_defer(holder, unlock, NULL);
}

buffer *node_retain_data(const tz_tensor *node) {
    lock_take(GRAPH_LOCK);
    buffer *data = buffer_retain(node->data);
    lock_give(GRAPH_LOCK);
    return data;
}

edge edge_to(tz_tensor *tensor, bool is_live) {
    atomic_fetch_add_explicit(&tensor->consumers, 1, memory_order_relaxed);
    return (edge){object_retain(tensor),
                  tensor->op.kind == TZ_OP_VARIABLE && !is_live ? node_retain_data(tensor) : NULL};
}

void edge_release(edge *held) {
    if (!held->tensor)
        return;
    atomic_fetch_sub(&held->tensor->consumers, 1);
    buffer_release(held->snapshot);
    object_release(held->tensor);
    *held = (edge){0};
}

static void release_edges(edge *inputs, int count, edge *source) {
    for (int i = 0; i < count; i++)
        edge_release(&inputs[i]);
    edge_release(source);
}

static void finalize(void *self) {
    tz_tensor *node = self;
    release_edges(node->inputs, node->input_count, &node->source);
    for (int i = 0; i < node->op.region_count; i++)
        txpr_release(node->op.regions[i]);
    buffer_release(node->data);
    buffer_release(node->laid_out);
    object_release(node->strided);
    memory_free(&node->header.context->allocator, node->layout);
    memory_free(&node->header.context->allocator, node->sharding);
}

/* Inside a trace a variable is read at each call, so what is built on it has no value yet. */
static edge use(tz_tensor *node, tz_tensor *operand) {
    uint64_t trace = operand->op.kind == TZ_OP_VARIABLE ? scope_primal_trace() : operand->trace;
    node->trace = node->trace > trace ? node->trace : trace;
    return edge_to(operand, scope_trace() != 0);
}

tz_tensor *node_new(const operation *op, const tensor_type *type, tz_tensor *const *inputs, int count) {
    tz_tensor *node = scope_new(sizeof *node + (size_t)count * sizeof(edge) + operation_bytes(op), finalize);
    node->inputs = (edge *)(node + 1);
    node->op = operation_copy(op, node->inputs + count);
    for (int i = 0; i < op->region_count; i++)
        txpr_retain(op->regions[i]);
    node->type = *type;
    node->id = next_id();
    node->is_made_in_trace = scope_trace() != 0;
    node->input_count = count;
    for (int i = 0; i < count; i++)
        node->inputs[i] = use(node, inputs[i]);
    return node;
}

void node_set_source(tz_tensor *node, tz_tensor *source, int result) {
    node->source = use(node, source);
    node->source_result = result;
}

tz_tensor *node_with_data(const tensor_type *type, buffer *data) {
    tz_tensor *node = node_new(&(operation){.kind = TZ_OP_CONSTANT}, type, NULL, 0);
    node->data = buffer_retain(data);
    return node;
}

void node_set_data(tz_tensor *node, buffer *data) {
    lock_take(GRAPH_LOCK);
    int count = node->input_count;
    edge source = node->source;
    node->input_count = 0;
    node->source = (edge){0};
    node->data = node->data ? node->data : buffer_retain(data);
    lock_give(GRAPH_LOCK);
    release_edges(node->inputs, count, &source);
}

tz_tensor *node_input(const tz_tensor *node, int index, int *out_count) {
    lock_take(GRAPH_LOCK);
    /* One of several results shows the inputs of the op that gave them all. */
    if (node->input_count == 0 && node->source.tensor && node->op.kind != TZ_OP_CUSTOM)
        node = node->source.tensor;
    *out_count = node->input_count;
    tz_tensor *input = index >= 0 && index < *out_count ? object_retain(node->inputs[index].tensor) : NULL;
    lock_give(GRAPH_LOCK);
    return input;
}

buffer *node_data(arena *holder, const tz_tensor *node) {
    buffer *data = node_retain_data(node);
    return data ? buffer_give(holder, data) : NULL;
}

void node_replace_data(tz_tensor *node, buffer *data) {
    lock_take(GRAPH_LOCK);
    buffer *old[] = {node->data, node->laid_out};
    node->data = buffer_retain(data);
    node->laid_out = NULL;
    lock_give(GRAPH_LOCK);
    buffer_release(old[0]);
    buffer_release(old[1]);
}

void node_donate(tz_tensor *node) {
    node->is_donated = true;
    if (atomic_load(&node->consumers) == 0)
        node_replace_data(node, NULL);
}

tz_tensor *tz_retain(tz_tensor *tensor) {
    return object_retain(tensor);
}

void tz_release(tz_tensor *tensor) {
    object_release(tensor);
}
