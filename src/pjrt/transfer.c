/* Arrays on devices: cutting the host's elements into shards, and joining them again. */
#include "pjrt/client.h"

#include <string.h>

/* Pinning pays when the pool hands the buffer out again, which a very large one seldom is. */
enum { FEWEST_PINNED_BYTES = 64 << 10, MOST_PINNED_BYTES = 64 << 20 };

static const pjrt_element elements[] = {
    [TZ_BOOL] = ELEMENT_PRED, [TZ_I8] = ELEMENT_S8,   [TZ_I16] = ELEMENT_S16,   [TZ_I32] = ELEMENT_S32,
    [TZ_I64] = ELEMENT_S64,   [TZ_U8] = ELEMENT_U8,   [TZ_U16] = ELEMENT_U16,   [TZ_U32] = ELEMENT_U32,
    [TZ_U64] = ELEMENT_U64,   [TZ_F16] = ELEMENT_F16, [TZ_BF16] = ELEMENT_BF16, [TZ_F32] = ELEMENT_F32,
    [TZ_F64] = ELEMENT_F64,   [TZ_C64] = ELEMENT_C64, [TZ_C128] = ELEMENT_C128,
};

static void finalize(void *dead) {
    const sharded_array *self = dead;
    const tz_context *context = self->array.header.context;
    for (int device = 0; device < mesh_devices(&context->grid); device++)
        plugin_destroy(client_of(context), SLOT_BUFFER_DESTROY, self->shards[device]);
    context->devices->bytes_on_each_device -= self->shard_bytes;
}

sharded_array *array_new(arena *holder, tz_context *context, const tensor_type *type,
                         const tz_dims *placement) {
    size_t bytes = sizeof(sharded_array) + (size_t)mesh_devices(&context->grid) * sizeof(pjrt_buffer *);
    sharded_array *made = object_new(holder, context, bytes, finalize);
    made->array.type = *type;
    made->array.placement = *placement;
    made->shard_bytes =
        (int64_t)type_bytes(&(tensor_type){type->dtype, shard_shape(&context->grid, type, placement)});
    context->devices->bytes_on_each_device += made->shard_bytes;
    return made;
}

/* A device can read and write pinned memory with no copy in between. It stays so while the pool has it. */
static void pin_buffer(tz_context *context, buffer *storage) {
    client *self = client_of(context);
    pjrt_pin pin = {.client = self->handle, storage->room, buffer_capacity(storage)};
    if (self->cannot_pin || storage->context != context || pin.size < FEWEST_PINNED_BYTES ||
        pin.size > MOST_PINNED_BYTES || atomic_exchange(&storage->is_pinned, true))
        return;
    if (plugin_try(self, SLOT_PIN, &pin, sizeof pin, "pinning", NULL) != TZ_OK) {
        self->cannot_pin = true;
        storage->is_pinned = false;
    }
}

void unpin_buffer(device_set *devices, buffer *storage) {
    const client *self = (client *)devices;
    pjrt_pin pin = {.client = self->handle, storage->room};
    plugin_try(self, SLOT_UNPIN, &pin, sizeof pin, "unpinning", NULL);
}

static tz_dims byte_strides(const tensor_type *type) {
    tz_dims strides = dims_strides(&type->shape);
    for (int axis = 0; axis < strides.count; axis++)
        strides.at[axis] *= (int64_t)tz_dtype_size(type->dtype);
    return strides;
}

device_array *array_send(arena *holder, tz_context *context, buffer *source, const tensor_type *type,
                         const tz_dims *placement) {
    static const char doing[] = "copying to a device";
    client *self = client_of(context);
    sharded_array *made = array_new(holder, context, type, placement);
    tz_dims shape = shard_shape(&context->grid, type, placement);
    tz_dims strides = byte_strides(type);
    bool is_strided = made->shard_bytes > 0 && !dims_equal(&shape, &type->shape);
    pin_buffer(context, source);
    for (int device = 0; device < mesh_devices(&context->grid); device++) {
        tz_dims start = shard_start(&context->grid, type, placement, device);
        pjrt_from_host copy = {.client = self->handle,
                               source->data + (is_strided ? dims_dot(&start, &strides) : 0),
                               elements[type->dtype],
                               shape.at,
                               (size_t)shape.count,
                               is_strided ? strides.at : NULL,
                               is_strided ? (size_t)strides.count : 0,
                               IMMUTABLE_UNTIL_TRANSFERRED,
                               self->device_handles[device]};
        PLUGIN_CALL(self, SLOT_FROM_HOST, &copy, doing);
        made->shards[device] = copy.buffer;
        plugin_await(self, &copy.done_with_host_buffer, 1, doing);
        self->devices.bytes_to_devices += made->shard_bytes;
    }
    return &made->array;
}

/* Row-major, however the device lays it out. */
static void fetch_shard(const sharded_array *source, int device, buffer *destination) {
    static const char doing[] = "copying from a device";
    tz_context *context = source->array.header.context;
    client *self = client_of(context);
    tz_dims order = {0};
    for (int axis = source->array.type.shape.count; axis-- > 0;)
        dims_push(&order, axis);
    pjrt_layout layout = {{sizeof layout, NULL},
                          {offsetof(pjrt_layout, type) - sizeof(pjrt_head), NULL},
                          order.at,
                          .minor_to_major_size = (size_t)order.count};
    pjrt_to_host copy = {
        .src = source->shards[device], &layout, destination->data, (size_t)source->shard_bytes};
    pin_buffer(context, destination);
    PLUGIN_CALL(self, SLOT_TO_HOST, &copy, doing);
    plugin_await(self, &copy.event, 1, doing);
    self->devices.bytes_to_host += source->shard_bytes;
}

static void place_shard(char *whole, const tensor_type *type, const tz_dims *start, tz_dims shape,
                        const char *shard) {
    tz_dims strides = byte_strides(type);
    size_t row_bytes = (size_t)shape.at[shape.count - 1] * tz_dtype_size(type->dtype);
    shape.at[shape.count - 1] = 1;
    whole += dims_dot(start, &strides);
    FOR_EACH(row, &shape) {
        memcpy(whole + dims_dot(&row, &strides), shard, row_bytes);
        shard += row_bytes;
    }
}

/* Whether no earlier device holds the same elements. */
static bool is_first_copy(const mesh *grid, const tz_dims *placement, int device) {
    tz_dims strides = dims_strides(&grid->sizes);
    for (int along = 0; along < strides.count; along++)
        if (!dims_has(placement, along) && device / strides.at[along] % grid->sizes.at[along] > 0)
            return false;
    return true;
}

void array_fetch(arena *work, const device_array *source, buffer *destination) {
    const sharded_array *array = (const sharded_array *)source;
    tz_context *context = source->header.context;
    if (array->shard_bytes == 0)
        return;
    if ((size_t)array->shard_bytes == type_bytes(&source->type)) {
        fetch_shard(array, 0, destination);
        return;
    }
    buffer *shard = buffer_new(work, context, (size_t)array->shard_bytes);
    tz_dims shape = shard_shape(&context->grid, &source->type, &source->placement);
    for (int device = 0; device < mesh_devices(&context->grid); device++) {
        if (!is_first_copy(&context->grid, &source->placement, device))
            continue;
        tz_dims start = shard_start(&context->grid, &source->type, &source->placement, device);
        fetch_shard(array, device, shard);
        place_shard(destination->data, &source->type, &start, shape, shard->data);
    }
}
