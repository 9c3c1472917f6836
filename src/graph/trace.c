/* Tracing a function for one signature, and putting the result in a graph. */
#include "graph/function.h"

#include "graph/primitive.h"
#include "graph/region.h"

#include <string.h>

/* With no mesh it changes nothing, and so needs no trace of its own. */
static const char *const *sharding_in_force(const tz_tensor *input) {
    return input->sharding && scope_context(NULL)->grid.sizes.count > 0 ? input->sharding : NULL;
}

static void sharding_key(text *out, const tz_tensor *input) {
    const char *const *names = sharding_in_force(input);
    text_number(out, names != NULL);
    for (int axis = 0; names && axis < rank_of(input); axis++)
        text_append(out, names[axis] ? names[axis] : "", (names[axis] ? strlen(names[axis]) : 0) + 1);
}

/* A program's key begins with a count, so it is never one of these. */
static void signature_key(text *out, const tz_function *function, const tz_set *inputs) {
    text_number(out, ABSENT);
    text_append(out, &function, sizeof(const tz_function *));
    text_number(out, inputs->entries.count);
    for (int i = 0; i < inputs->entries.count; i++) {
        const entry *input = &inputs->entries.at[i];
        text_append(out, input->name, strlen(input->name) + 1);
        type_key(out, &input->tensor->type);
        text_number(out, input->tensor->is_weak);
        sharding_key(out, input->tensor);
    }
}

static void finalize(void *self) {
    trace *traced = self;
    for (int i = 0; i < traced->captures.count; i++)
        edge_release(&traced->captures.at[i]);
    arena_destroy(&traced->memory);
}

tz_tensor *trace_parameter(const tensor_type *type) {
    tz_tensor *parameter = node_new(&(operation){.kind = TZ_OP_PARAMETER}, type, NULL, 0);
    parameter->trace = scope_trace();
    return parameter;
}

static void keep_captures(trace *traced, const lowered *body) {
    traced->captures.at = NEW(&traced->memory, edge, body->found.count);
    for (int i = 0; i < body->found.count; i++) {
        ENSURE(!body->found.at[i].is_snapshot);
        traced->captures.at[traced->captures.count++] = edge_to(body->found.at[i].tensor, true);
    }
}

static void keep_outputs(trace *traced, const tz_set *out) {
    traced->output_names = NEW(&traced->memory, const char *, out->entries.count);
    traced->weak_outputs = NEW(&traced->memory, bool, out->entries.count);
    for (int i = 0; i < out->entries.count; i++) {
        traced->output_names[i] = arena_string(&traced->memory, out->entries.at[i].name);
        traced->weak_outputs[i] = out->entries.at[i].tensor->is_weak;
    }
}

/* Each output takes a donated input of its type: first the one with its name, and then any that is left. */
static void pair_donors(arena *work, trace *traced, const tz_set *inputs) {
    const txpr *body = traced->program;
    bool *is_free = arena_copy(work, traced->donated, (size_t)inputs->entries.count * sizeof(bool));
    traced->donors = NEW(&traced->memory, int, body->outputs.count);
    for (int i = 0; i < body->outputs.count; i++) {
        int namesake = set_find(inputs, traced->output_names[i]);
        bool fits =
            namesake != ABSENT && is_free[namesake] && input_type(body, namesake) == output_type(body, i);
        traced->donors[i] = fits ? namesake : ABSENT;
        if (fits)
            is_free[namesake] = false;
    }
    for (int input = 0; input < inputs->entries.count; input++) {
        for (int i = 0; is_free[input] && i < body->outputs.count; i++) {
            if (traced->donors[i] == ABSENT && input_type(body, input) == output_type(body, i)) {
                traced->donors[i] = input;
                is_free[input] = false;
            }
        }
    }
}

static void run_callback(arena *work, trace *traced, const tz_function *function, const tz_set *inputs) {
    int count = inputs->entries.count;
    uint64_t id = scope_open_trace(work, function->name);
    tz_set *in = tz_set_new();
    tz_set *out = tz_set_new();
    for (int i = 0; i < count; i++) {
        const entry *input = &inputs->entries.at[i];
        tz_tensor *parameter = trace_parameter(&input->tensor->type);
        parameter->is_weak = input->tensor->is_weak;
        node_set_sharding(parameter, sharding_in_force(input->tensor));
        tz_put(in, input->name, parameter);
    }
    set_require(function->name, in);
    set_require(function->name, out);
    tz_tensor **parameters = set_tensors(work, in);
    function->callback(in, out, function->user);
    set_require(function->name, out);

    lowered body = lower(work, &(lowering){function->name, parameters, count, set_tensors(work, out),
                                           out->entries.count, BEFORE_TRACE, .trace = id});
    for (int i = 0; i < count; i++)
        txpr_annotate(body.program, body.program->inputs.at[i], inputs->entries.at[i].name, NULL);
    traced->program = txpr_hold(&traced->memory, body.program);
    keep_captures(traced, &body);
    keep_outputs(traced, out);
}

/* What was captured from an enclosing trace means nothing once that trace has ended. */
static bool can_be_kept(const trace *traced) {
    for (int i = 0; i < traced->captures.count; i++)
        if (traced->captures.at[i].tensor->trace)
            return false;
    return true;
}

/* What was made while tracing lives only for traces. Data that something else holds, such as a loaded
 * module's weights, would not be freed with them. */
static size_t capture_weight(arena *work, const tz_tensor *capture) {
    if (!capture->is_made_in_trace)
        return 0;
    buffer *data = node_data(work, capture);
    bool is_alone = data && atomic_load(&data->references) == 2;
    size_t bytes = block_weight(sizeof *capture) + (is_alone ? buffer_weight(data) : 0);
    if (data)
        arena_release_early(work, data);
    return bytes;
}

static size_t trace_weight(arena *work, const trace *traced) {
    size_t bytes =
        block_weight(sizeof *traced) + traced->memory.footprint + txpr_weight(work, traced->program);
    for (int i = 0; i < traced->captures.count; i++)
        bytes += capture_weight(work, traced->captures.at[i].tensor);
    return bytes;
}

trace *function_trace(arena *holder, tz_function *function, const tz_set *inputs) {
    text key = {.owner = holder};
    signature_key(&key, function, inputs);
    tz_context *context = scope_context(NULL);
    trace *traced = cache_find(holder, &context->cached, &key);
    if (traced)
        return traced;
    traced = object_new(holder, context, sizeof *traced, finalize);
    traced->memory = arena_make(&context->allocator);
    traced->donated = set_select(&traced->memory, function->name, "input", inputs, function->donated);
    arena *tracing = arena_child(holder);
    run_callback(tracing, traced, function, inputs);
    arena_release_early(holder, tracing);
    if (function->donated)
        pair_donors(holder, traced, inputs);
    if (can_be_kept(traced))
        cache_add(&context->cached, &function->traces, &key, traced, trace_weight(holder, traced));
    return traced;
}

tz_tensor **trace_operands(arena *owner, const trace *traced, const tz_set *inputs) {
    int count = inputs->entries.count;
    tz_tensor **operands = NEW(owner, tz_tensor *, count + traced->captures.count);
    for (int i = 0; i < count + traced->captures.count; i++)
        operands[i] = i < count ? inputs->entries.at[i].tensor : traced->captures.at[i - count].tensor;
    return operands;
}

void trace_put_outputs(tz_set *out, const trace *traced, tz_tensor *const *outputs) {
    for (int i = 0; i < traced->program->outputs.count; i++) {
        tensor_require(traced->program->name, outputs[i]);
        tz_put(out, traced->output_names[i], traced->weak_outputs[i] ? weak_copy(outputs[i]) : outputs[i]);
    }
}

typedef struct application {
    tz_function *function;
    const tz_set *inputs;
    const trace *traced;
} application;

static void put_applied(arena *work, tz_set *out, const void *data) {
    const application *call = data;
    set_require(call->traced->program->name, call->inputs);
    tz_tensor **operands = trace_operands(work, call->traced, call->inputs);
    trace_put_outputs(out, call->traced, program_apply(work, call->traced->program, operands).at);
}

tz_set *trace_apply(const trace *traced, const tz_set *inputs) {
    return set_attempt(put_applied, &(application){.inputs = inputs, .traced = traced});
}

static void apply(arena *work, tz_set *out, const void *data) {
    application call = *(const application *)data;
    function_require("apply", call.function);
    set_require(call.function->name, call.inputs);
    call.inputs = function_arrange(call.function, call.inputs);
    call.traced = function_trace(work, call.function, call.inputs);
    put_applied(work, out, &call);
}

tz_set *tz_function_apply(tz_function *function, const tz_set *inputs) {
    return set_attempt(apply, &(application){function, .inputs = inputs});
}

tz_set *trace_placeholders(const trace *traced) {
    tz_set *outputs = tz_set_new();
    for (int i = 0; i < traced->program->outputs.count; i++) {
        const tensor_type *type = output_type(traced->program, i);
        tz_tensor *placeholder = tz_placeholder(type->dtype, type->shape);
        tz_put(outputs, traced->output_names[i],
               traced->weak_outputs[i] ? weakened(placeholder) : placeholder);
    }
    set_require(traced->program->name, outputs);
    return outputs;
}

static void describe_outputs(arena *work, tz_set *out, const void *data) {
    const application *call = data;
    function_require("outputs", call->function);
    const tz_set *inputs = function_arrange(call->function, call->inputs);
    tz_put_group(out, NULL, trace_placeholders(function_trace(work, call->function, inputs)));
}

tz_set *tz_function_outputs(tz_function *function, const tz_set *inputs) {
    return set_attempt(describe_outputs, &(application){function, .inputs = inputs});
}
