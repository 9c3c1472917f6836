/* Error tensors, and the checks that pass them on. */
#include "graph/tensor.h"

/* Static, because these are the two failures for which nothing can be allocated. */
static tz_tensor no_scope = {.error = &no_scope_error};
static tz_tensor no_memory = {.error = &no_memory_error};

static tz_tensor *cannot_build(void) {
    return scope_problem() == &no_scope_error ? &no_scope : &no_memory;
}

tz_tensor *tensor_hold(tz_tensor *tensor) {
    return scope_try_hold(tensor) ? tensor : cannot_build();
}

tz_tensor *tensor_failure(const tz_error *error) {
    tz_tensor *failure =
        scope_problem() ? NULL : object_try_new(scope_context(NULL), sizeof *failure + sizeof *error, NULL);
    if (!failure)
        return cannot_build();
    tz_error *copy = (tz_error *)(failure + 1);
    *copy = *error;
    failure->error = copy;
    failure->id = next_id();
    tz_tensor *held = tensor_hold(failure);
    object_release(failure);
    return held;
}

tz_tensor *tensor_error(tz_status status, const char *format, ...) {
    tz_error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, status, format, arguments);
    va_end(arguments);
    return tensor_failure(&error);
}

typedef struct building {
    tz_tensor *(*build)(arena *work, const void *data);
    const void *data;
    tz_tensor *result;
} building;

static void run_build(arena *work, void *data) {
    building *job = data;
    job->result = job->build(work, job->data);
}

tz_tensor *tensor_attempt(tz_tensor *(*build)(arena *work, const void *data), const void *data) {
    building job = {build, data, NULL};
    tz_error error;
    return attempt_in_scope(run_build, &job, &error) == TZ_OK ? job.result : tensor_failure(&error);
}

tz_status tensor_check(const char *op, const tz_tensor *tensor, tz_error *error) {
    if (!tensor)
        return error_set(error, TZ_INVALID_ARGUMENT, "%s: a tensor is NULL", op);
    if (tensor->error)
        return error_copy(error, tensor->error);
    if (tensor->is_donated)
        return error_set(error, TZ_INVALID_STATE, "%s: the tensor %s was donated, and cannot be used again",
                         op, TYPE_TEXT(&tensor->type));
    if (tensor->open_axes)
        return error_set(error, TZ_INVALID_ARGUMENT,
                         "%s: the placeholder %s leaves a size open, but every size must be known here", op,
                         tensor_pattern_format(tensor).chars);
    return TZ_OK;
}

void tensor_require(const char *op, const tz_tensor *tensor) {
    tz_error error;
    if (tensor_check(op, tensor, &error) != TZ_OK)
        fail_with(&error);
}

tz_tensor *check_operands(const char *op, tz_tensor *const *operands, int count) {
    if (scope_problem())
        return cannot_build();
    if (count < 0 || (count > 0 && !operands))
        return INVALID("%s: the list of %d tensors is %s", op, count, count < 0 ? "impossible" : "NULL");
    tz_error error;
    for (int i = 0; i < count; i++)
        if (tensor_check(op, operands[i], &error) != TZ_OK)
            return operands[i] && operands[i]->error ? tensor_hold(operands[i]) : tensor_failure(&error);
    return NULL;
}
