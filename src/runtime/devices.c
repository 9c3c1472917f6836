/* A buffer's elements may be on the host, on devices or on both. Each side is filled on first demand. */
#include "runtime/devices.h"

#include "base/lock.h"
#include "runtime/context.h"

static void release_array(void *array) {
    object_release(array);
}

/* Another thread may replace the array with one that lies differently. */
static device_array *hold_array(arena *holder, buffer *storage) {
    lock_take(lock_of(storage));
    device_array *array = object_retain(storage->on_devices);
    lock_give(lock_of(storage));
    arena_defer(holder, release_array, array);
    return array;
}

static void set_array(buffer *storage, device_array *array) {
    lock_take(lock_of(storage));
    device_array *old = atomic_exchange(&storage->on_devices, object_retain(array));
    lock_give(lock_of(storage));
    object_release(old);
}

void buffer_give_array(buffer *storage, device_array *array) {
    set_array(storage, array);
    storage->data = NULL;
    buffer_release(atomic_exchange(&storage->copy, NULL));
}

buffer *buffer_for_devices(arena *holder, tz_context *context) {
    buffer *storage = buffer_new(holder, context, 0);
    storage->data = NULL;
    return storage;
}

char *buffer_fetch(arena *work, buffer *storage) {
    const device_array *array = hold_array(work, storage);
    tz_context *context = array->header.context;
    buffer *copy = buffer_new(work, context, type_bytes(&array->type));
    context->devices->fetch(work, array, copy);
    return buffer_move(storage, copy);
}

device_array *buffer_on_devices(arena *holder, tz_context *context, buffer *storage, const tensor_type *type,
                                const tz_dims *placement) {
    device_array *array = hold_array(holder, storage);
    if (array && array->header.context == context && type_equal(&array->type, type) &&
        dims_equal(&array->placement, placement))
        return array;
    buffer_on_host(holder, storage);
    array = context->devices->send(holder, context, storage->copy ? storage->copy : storage, type, placement);
    set_array(storage, array);
    return array;
}
