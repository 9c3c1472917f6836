/* What the files of the PJRT back end share. */
#ifndef PJRT_CLIENT_H
#define PJRT_CLIENT_H

#include "pjrt/abi.h"
#include "pjrt/pjrt.h"
#include "runtime/devices.h"

typedef struct client {
    device_set devices;
    arena memory;
    const pjrt_table *table;
    pjrt_client *handle;
    pjrt_device *const *device_handles;
    int *device_ids;
    int forks; /* fork_count() when the process first used a plugin */
    atomic_bool cannot_pin;
} client;

static inline client *client_of(const tz_context *context) {
    return (client *)context->devices;
}

/* Checks the plugin's version. It stays loaded for good, because its threads may outlive a client. */
const pjrt_table *plugin_load(arena *work, const char *path);
/* From text such as "preallocate=false,memory_fraction=0.5", or NULL. */
const pjrt_named_value *plugin_options(arena *owner, const char *spelling, size_t *out_count);

/* Calls a function of the plugin, and fills in the head of its struct. `doing` begins any message. */
tz_status plugin_try(const client *self, pjrt_slot slot, void *arguments, size_t bytes, const char *doing,
                     tz_error *error);
void plugin_call(const client *self, pjrt_slot slot, void *arguments, size_t bytes, const char *doing);
#define PLUGIN_CALL(self, slot, arguments, doing)                                                            \
    plugin_call(self, slot, arguments, sizeof *(arguments), doing)
pjrt_about plugin_ask(const client *self, pjrt_slot slot, const void *subject, const char *doing);
/* Ignores NULL, and cannot fail. */
void plugin_destroy(const client *self, pjrt_slot slot, const void *subject);
/* Waits for all the events and destroys them, and only then fails if one did. */
void plugin_await(const client *self, pjrt_event *const *events, int count, const char *doing);

/* It has a shard for each device of the mesh. */
typedef struct sharded_array {
    device_array array;
    int64_t shard_bytes;
    pjrt_buffer *shards[];
} sharded_array;

/* With no shards yet. */
sharded_array *array_new(arena *holder, tz_context *context, const tensor_type *type,
                         const tz_dims *placement);
device_array *array_send(arena *holder, tz_context *context, buffer *source, const tensor_type *type,
                         const tz_dims *placement);
void array_fetch(arena *work, const device_array *source, buffer *destination);
void unpin_buffer(device_set *devices, buffer *storage);

/* A program's details. */
typedef struct loaded_program {
    const client *owner;
    pjrt_executable *handle;
    int input_count;
    int output_count;
    tensor_type *input_types;
    tensor_type *output_types;
    port_placements placed;
    int *donors; /* for each output, the input whose memory it may take, or ABSENT */
} loaded_program;

void launch_program(arena *work, tz_context *context, const program *self, buffer *const *inputs,
                    buffer *const *outputs);

#endif
