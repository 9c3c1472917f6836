/* The public calls that evaluate tensors, and move their elements in and out. */
#include "api/eval.h"
#include "graph/primitive.h"
#include "graph/set.h"

#include <string.h>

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
