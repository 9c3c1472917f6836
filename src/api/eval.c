/* Evaluating lazy tensors, and moving their elements in and out. */
#include "api/eval.h"

#include "api/program.h"
#include "graph/lower.h"
#include "graph/primitive.h"
#include "graph/set.h"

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

typedef struct transfer {
    tz_context *context;
    tz_tensor *const *tensors;
    int count;
    const tz_set *set;
    void *destination;
    const void *source;
    size_t bytes;
} transfer;

/* These calls need no scope. Without one, they run where `model` was made. */
static tz_status attempt_transfer(void (*body)(arena *work, void *data), const object *model, transfer job,
                                  tz_error *error) {
    job.context = scope_context(model ? model->context : NULL);
    return attempt(&job.context->allocator, body, &job, error);
}

static const object *header_of(const tz_tensor *tensor) {
    return tensor ? &tensor->header : NULL;
}

static void eval_tensors(arena *work, void *data) {
    const transfer *job = data;
    REQUIRE(job->count == 0 || (job->count > 0 && job->tensors), "eval: the list of %d tensors is %s",
            job->count, job->count < 0 ? "impossible" : "NULL");
    evaluate(work, job->context, "eval", job->tensors, job->count);
}

tz_status tz_eval(tz_tensor *const *tensors, int count, tz_error *error) {
    return attempt_transfer(eval_tensors, tensors && count > 0 ? header_of(tensors[0]) : NULL,
                            (transfer){.tensors = tensors, .count = count}, error);
}

static void eval_set(arena *work, void *data) {
    const transfer *job = data;
    set_require("eval", job->set);
    evaluate(work, job->context, "eval", set_tensors(work, job->set), job->set->entries.count);
}

tz_status tz_set_eval(const tz_set *set, tz_error *error) {
    return attempt_transfer(eval_set, set ? &set->header : NULL, (transfer){.set = set}, error);
}

static void require_bytes(const char *op, const tz_tensor *tensor, const void *memory, size_t bytes) {
    tensor_require(op, tensor);
    REQUIRE(bytes == type_bytes(&tensor->type), "%s: %s takes %zu bytes, not %zu", op,
            TYPE_TEXT(&tensor->type), type_bytes(&tensor->type), bytes);
    REQUIRE(memory || bytes == 0, "%s: the pointer to the data is NULL", op);
}

static void read_elements(arena *work, void *data) {
    const transfer *job = data;
    require_bytes("read", job->tensors[0], job->destination, job->bytes);
    copy_bytes(job->destination, evaluate_on_host(work, job->context, "read", job->tensors[0]), job->bytes);
}

tz_status tz_read(tz_tensor *tensor, void *out_data, size_t bytes, tz_error *error) {
    return attempt_transfer(read_elements, header_of(tensor),
                            (transfer){.tensors = &tensor, .destination = out_data, .bytes = bytes}, error);
}

static void read_item(arena *work, void *data) {
    const transfer *job = data;
    tensor_require("item", job->tensors[0]);
    const tensor_type *type = &job->tensors[0]->type;
    REQUIRE(job->destination, "item: out_value is NULL");
    REQUIRE(type_elements(type) == 1 && !dtype_is(type->dtype, COMPLEXES), "item: %s is not one real number",
            TYPE_TEXT(type));
    scalar element =
        scalar_load(type->dtype, evaluate_on_host(work, job->context, "item", job->tensors[0]), 0);
    *(double *)job->destination = scalar_convert(element, type->dtype, TZ_F64).real;
}

tz_status tz_item(tz_tensor *tensor, double *out_value, tz_error *error) {
    return attempt_transfer(read_item, header_of(tensor),
                            (transfer){.tensors = &tensor, .destination = out_value}, error);
}

/* The gaps that a layout leaves are zero. */
static buffer *lay_out(arena *holder, tz_context *context, const tz_tensor *tensor, const buffer *row_major) {
    const tz_dims *shape = &tensor->type.shape;
    size_t size = tz_dtype_size(tensor->type.dtype);
    int64_t span = 1;
    for (int axis = 0; axis < shape->count; axis++)
        span += (shape->at[axis] - 1) * tensor->layout->at[axis];
    buffer *strided = buffer_new(holder, context, (size_t)span * size);
    memset(strided->data, 0, (size_t)span * size);
    const char *next = row_major->data;
    FOR_EACH(index, shape) {
        memcpy(strided->data + (size_t)dims_dot(&index, tensor->layout) * size, next, size);
        next += size;
    }
    return strided;
}

static void lend_elements(arena *work, void *data) {
    const transfer *job = data;
    tz_tensor *tensor = job->tensors[0];
    REQUIRE(job->destination, "data: out_data is NULL");
    buffer *lent = evaluate(work, job->context, "data", &tensor, 1)[0];
    buffer_align(work, lent);
    graph_lock(work);
    if (tensor->layout && type_elements(&tensor->type) > 0 && !tensor->laid_out)
        tensor->laid_out = buffer_retain(lay_out(work, job->context, tensor, lent));
    *(const void **)job->destination = (tensor->laid_out ? tensor->laid_out : tensor->data)->data;
}

tz_status tz_data(tz_tensor *tensor, const void **out_data, tz_error *error) {
    return attempt_transfer(lend_elements, header_of(tensor),
                            (transfer){.tensors = &tensor, .destination = out_data}, error);
}

static void require_variable(const char *op, const tz_tensor *tensor) {
    tensor_require(op, tensor);
    REQUIRE(tensor->op.kind == TZ_OP_VARIABLE, "%s: the tensor %s is a %s, not a variable", op,
            TYPE_TEXT(&tensor->type), tz_tensor_name(tensor));
    if (scope_trace())
        fail(TZ_INVALID_STATE, "%s: \"%s\" cannot be changed inside a function, which runs only once", op,
             tensor->name);
}

static void write_variable(arena *work, void *data) {
    const transfer *job = data;
    tz_tensor *target = job->tensors[0];
    require_variable("variable_write", target);
    require_bytes("variable_write", target, job->source, job->bytes);
    node_replace_data(target, data_import(work, target->header.context, &target->type, job->source));
}

tz_status tz_variable_write(tz_tensor *tensor, const void *data, size_t bytes, tz_error *error) {
    return attempt_transfer(write_variable, header_of(tensor),
                            (transfer){.tensors = &tensor, .source = data, .bytes = bytes}, error);
}

static void assign_variable(arena *work, void *data) {
    const transfer *job = data;
    tz_tensor *target = job->tensors[0];
    tz_tensor *value = job->tensors[1];
    require_variable("variable_assign", target);
    tensor_require("variable_assign", value);
    REQUIRE(type_equal(&target->type, &value->type), "variable_assign: \"%s\" is %s, but the value is %s",
            target->name, TYPE_TEXT(&target->type), TYPE_TEXT(&value->type));
    buffer *shared = evaluate(work, job->context, "variable_assign", &value, 1)[0];
    if (!target->header.context->devices)
        buffer_align(work, shared);
    node_replace_data(target, shared);
}

tz_status tz_variable_assign(tz_tensor *tensor, tz_tensor *value, tz_error *error) {
    return attempt_transfer(assign_variable, header_of(tensor),
                            (transfer){.tensors = (tz_tensor *[]){tensor, value}}, error);
}
