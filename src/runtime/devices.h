/* What a context needs of devices whose memory is not the host's. */
#ifndef RUNTIME_DEVICES_H
#define RUNTIME_DEVICES_H

#include "runtime/buffer.h"
#include "tenzr/device.h"
#include "txpr/mesh.h"

/* A tensor's elements on the devices of its context. They change only by being donated. */
struct device_array {
    object header;
    tensor_type type;
    tz_dims placement;
};

typedef struct device_set {
    const tz_device *all;
    int count;
    _Atomic int64_t bytes_to_devices;
    _Atomic int64_t bytes_to_host;
    _Atomic int64_t bytes_on_each_device;
    /* The result is `holder`'s. These two return once the copy is done. */
    device_array *(*send)(arena *holder, tz_context *context, buffer *source, const tensor_type *type,
                          const tz_dims *placement);
    void (*fetch)(arena *work, const device_array *source, buffer *destination);
    /* For a buffer that `is_pinned`, before its memory is freed. */
    void (*unpin)(struct device_set *self, buffer *storage);
    void (*close)(struct device_set *self);
} device_set;

/* A buffer with no elements yet, which a program on devices will give it. */
buffer *buffer_for_devices(arena *holder, tz_context *context);
/* Its elements on the context's devices, which are sent unless they lie there like this. `holder` keeps them.
 */
device_array *buffer_on_devices(arena *holder, tz_context *context, buffer *storage, const tensor_type *type,
                                const tz_dims *placement);
/* Gives a buffer that nothing else can read new elements, which are only on devices. */
void buffer_give_array(buffer *storage, device_array *array);

#endif
