#include "transform/flow.h"

enum { FORWARD, BACKWARD };

/* An edge is on two lists: that of the node it leaves, and that of the node it enters. */
typedef struct flow_edge {
    int to[2];
    int next[2];
} flow_edge;

typedef struct flow_node {
    int edges[2];
    bool is_open;
    bool is_reached[2];
} flow_node;

typedef struct flow_graph {
    arena *work;
    bool of_tangents;
    ARRAY(flow_node) nodes;
    ARRAY(flow_edge) edges;
} flow_graph;

bool can_vary(const tensor_type *type) {
    return dtype_is(type->dtype, INEXACT) && type_elements(type) > 0;
}

static int add_node(flow_graph *graph, bool is_open) {
    return PUSH(graph->work, graph->nodes, (flow_node){{ABSENT, ABSENT}, .is_open = is_open});
}

static void connect(flow_graph *graph, int from, int to) {
    flow_node *source = &graph->nodes.at[from];
    flow_node *target = &graph->nodes.at[to];
    if (source->is_open && target->is_open)
        source->edges[FORWARD] = target->edges[BACKWARD] =
            PUSH(graph->work, graph->edges,
                 (flow_edge){{to, from}, {source->edges[FORWARD], target->edges[BACKWARD]}});
}

static int input_node(const flow *program, int index) {
    return program->first + program->source->inputs.at[index];
}

static int output_node(const flow *program, int index) {
    return program->first + program->source->outputs.at[index];
}

/* Every result depends on every operand. */
static void connect_plain(flow_graph *graph, int first, const instruction *step) {
    int middle = step->result_count == 1 ? first + step->result : add_node(graph, true);
    for (int i = 0; i < step->operand_count; i++)
        connect(graph, first + step->operands[i], middle);
    for (int i = 0; step->result_count > 1 && i < step->result_count; i++)
        connect(graph, middle, first + step->result + i);
}

/* The body's input stands for the carry at any time. */
static void connect_loop(flow_graph *graph, int first, const instruction *step, const flow *regions) {
    const flow *body = &regions[1];
    for (int i = 0; i < step->operand_count; i++) {
        int carry = input_node(body, i);
        connect(graph, first + step->operands[i], carry);
        connect(graph, output_node(body, i), carry);
        connect(graph, carry, first + step->result + i);
        connect(graph, carry, input_node(regions, i));
        if (!txpr_passes_through(body->source, i))
            connect(graph, output_node(regions, 0), carry);
    }
}

/* A call is a case with one branch and no index. */
static void connect_branch(flow_graph *graph, int first, const instruction *step, const flow *branch) {
    bool has_index = step->op.kind == TZ_OP_CASE;
    for (int i = has_index; i < step->operand_count; i++)
        connect(graph, first + step->operands[i], input_node(branch, i - has_index));
    for (int i = 0; i < step->result_count; i++) {
        connect(graph, output_node(branch, i), first + step->result + i);
        if (has_index)
            connect(graph, first + step->operands[0], first + step->result + i);
    }
}

static void add_program(flow_graph *graph, flow *program, const txpr *source);

static flow *add_regions(flow_graph *graph, int first, const instruction *step) {
    flow *regions = NEW(graph->work, flow, step->op.region_count);
    for (int i = 0; i < step->op.region_count; i++) {
        add_program(graph, &regions[i], step->op.regions[i]);
        if (step->op.kind != TZ_OP_WHILE)
            connect_branch(graph, first, step, &regions[i]);
    }
    if (step->op.kind == TZ_OP_WHILE)
        connect_loop(graph, first, step, regions);
    return regions;
}

static void add_program(flow_graph *graph, flow *program, const txpr *source) {
    int first = graph->nodes.count;
    *program = (flow){source, graph, first, NEW(graph->work, flow *, source->instructions.count)};
    for (int value = 0; value < source->variables.count; value++)
        add_node(graph, !graph->of_tangents || can_vary(txpr_type(source, value)));
    for (int number = 0; number < source->instructions.count; number++) {
        const instruction *step = &source->instructions.at[number];
        tz_op_kind kind = step->op.kind;
        if (is_control_flow(kind) || kind == TZ_OP_CALL || kind == TZ_OP_CHECKPOINT) {
            program->regions[number] = add_regions(graph, first, step);
        } else if (kind == TZ_OP_BARRIER) {
            for (int i = 0; i < step->operand_count; i++)
                connect(graph, first + step->operands[i], first + step->result + i);
        } else if (!graph->of_tangents || !op_is(kind, FLAT)) {
            connect_plain(graph, first, step);
        }
    }
}

/* The outermost program's variables are the first nodes. */
static void search(flow_graph *graph, int direction, const int_array *ports, const bool *is_marked) {
    int_array pending = {0};
    for (int i = 0; i < ports->count; i++)
        if (!is_marked || is_marked[i])
            PUSH(graph->work, pending, ports->at[i]);
    while (pending.count > 0) {
        flow_node *node = &graph->nodes.at[pending.at[--pending.count]];
        if (node->is_reached[direction] || !node->is_open)
            continue;
        node->is_reached[direction] = true;
        for (int edge = node->edges[direction]; edge != ABSENT; edge = graph->edges.at[edge].next[direction])
            PUSH(graph->work, pending, graph->edges.at[edge].to[direction]);
    }
}

static const flow *follow(arena *work, const txpr *source, bool of_tangents, const bool *inputs,
                          const bool *outputs) {
    flow_graph *graph = NEW(work, flow_graph, 1);
    flow *program = NEW(work, flow, 1);
    int expected = source->variables.count;
    *graph = (flow_graph){work, of_tangents, .nodes = {NEW(work, flow_node, expected), 0, expected},
                          .edges = {NEW(work, flow_edge, expected), 0, expected}};
    add_program(graph, program, source);
    search(graph, FORWARD, &source->inputs, inputs);
    if (of_tangents)
        search(graph, BACKWARD, &source->outputs, outputs);
    return program;
}

const flow *flow_of_values(arena *work, const txpr *source, const bool *inputs) {
    return follow(work, source, false, inputs, NULL);
}

const flow *flow_of_tangents(arena *work, const txpr *source, const bool *inputs, const bool *outputs) {
    return follow(work, source, true, inputs, outputs);
}

bool flow_has(const flow *program, int value) {
    const flow_node *node = &program->graph->nodes.at[program->first + value];
    return node->is_reached[FORWARD] && (node->is_reached[BACKWARD] || !program->graph->of_tangents);
}
