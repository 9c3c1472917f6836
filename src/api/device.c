/* A context's devices, and copies that the user asks for. */
#include "tenzr/device.h"

#include "api/eval.h"
#include "graph/scope.h"
#include "graph/tensor.h"
#include "runtime/devices.h"

int tz_context_device_count(tz_context *context) {
    return context && context->devices ? context->devices->count : 0;
}

const tz_device *tz_context_device(tz_context *context, int index) {
    return index >= 0 && index < tz_context_device_count(context) ? &context->devices->all[index] : NULL;
}

tz_status tz_context_device_statistics(tz_context *context, tz_device_statistics *out_statistics,
                                       tz_error *error) {
    if (!out_statistics || out_statistics->size < sizeof(size_t))
        return error_set(error, TZ_INVALID_ARGUMENT,
                         "device_statistics: out_statistics is NULL, or its size is not set");
    const device_set *devices = context ? context->devices : NULL;
    tz_device_statistics found = {.size = out_statistics->size};
    if (devices)
        found = (tz_device_statistics){found.size, devices->bytes_to_devices, devices->bytes_to_host,
                                       devices->bytes_on_each_device};
    copy_bytes(out_statistics, &found, found.size < sizeof found ? found.size : sizeof found);
    return TZ_OK;
}

bool tz_tensor_is_on_host(const tz_tensor *tensor) {
    buffer *storage = tensor ? node_retain_data(tensor) : NULL;
    bool is_there = storage && storage->data;
    buffer_release(storage);
    return is_there;
}

bool tz_tensor_is_on_device(const tz_tensor *tensor) {
    buffer *storage = tensor ? node_retain_data(tensor) : NULL;
    bool is_there = storage && storage->on_devices;
    buffer_release(storage);
    return is_there;
}

typedef struct move {
    tz_context *context;
    tz_tensor *tensor;
    bool is_to_device;
} move;

static void copy_over(arena *work, void *data) {
    const move *job = data;
    tz_tensor *x = job->tensor;
    buffer *storage = *evaluate(work, job->context, job->is_to_device ? "to_device" : "to_host", &x, 1);
    if (job->is_to_device && job->context->devices) {
        tz_dims placement = mesh_place(&job->context->grid, &x->type, x->sharding);
        buffer_on_devices(work, job->context, storage, &x->type, &placement);
    } else {
        buffer_on_host(work, storage);
    }
}

static tz_status attempt_move(tz_tensor *tensor, bool is_to_device, tz_error *error) {
    tz_context *context = scope_context(tensor ? tensor->header.context : NULL);
    return attempt(&context->allocator, copy_over, &(move){context, tensor, is_to_device}, error);
}

tz_status tz_tensor_to_host(tz_tensor *tensor, tz_error *error) {
    return attempt_move(tensor, false, error);
}

tz_status tz_tensor_to_device(tz_tensor *tensor, tz_error *error) {
    return attempt_move(tensor, true, error);
}
