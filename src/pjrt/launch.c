/* Running a compiled program on every device of the mesh. It waits for the end, so that a failure is this
 * call's. */
#include "pjrt/client.h"

#include <limits.h>

static pjrt_buffer ***lists_new(arena *work, int devices, int length) {
    pjrt_buffer ***lists = NEW(work, pjrt_buffer **, devices);
    for (int device = 0; device < devices; device++)
        lists[device] = NEW(work, pjrt_buffer *, length);
    return lists;
}

static pjrt_buffer ***gather_arguments(arena *work, tz_context *context, const loaded_program *loaded,
                                       buffer *const *inputs) {
    int devices = mesh_devices(&context->grid);
    pjrt_buffer ***lists = lists_new(work, devices, loaded->input_count);
    for (int i = 0; i < loaded->input_count; i++) {
        const sharded_array *array = (const sharded_array *)buffer_on_devices(
            work, context, inputs[i], &loaded->input_types[i], &loaded->placed.inputs[i]);
        for (int device = 0; device < devices; device++)
            lists[device][i] = array->shards[device];
    }
    return lists;
}

/* On the CPU, the collectives of all clients meet in one table, by this number and their devices' numbers. */
static int next_launch_id(void) {
    static atomic_uint launches;
    return (int)(atomic_fetch_add_explicit(&launches, 1, memory_order_relaxed) % INT_MAX) + 1;
}

/* The caller donates an input by giving its buffer for the output. The plugin copies the other donors. */
static pjrt_execute_options execute_options(arena *work, const loaded_program *loaded, buffer *const *inputs,
                                            buffer *const *outputs) {
    int64_t *kept = NEW(work, int64_t, loaded->output_count);
    size_t count = 0;
    for (int i = 0; i < loaded->output_count; i++)
        if (loaded->donors[i] != ABSENT && inputs[loaded->donors[i]] != outputs[i])
            kept[count++] = loaded->donors[i];
    return (pjrt_execute_options){{sizeof(pjrt_execute_options), NULL},
                                  .launch_id = next_launch_id(),
                                  .non_donatable_input_indices = kept,
                                  .num_non_donatable_input_indices = count};
}

void launch_program(arena *work, tz_context *context, const program *self, buffer *const *inputs,
                    buffer *const *outputs) {
    const loaded_program *loaded = self->details;
    int devices = mesh_devices(&context->grid);
    pjrt_execute_options options = execute_options(work, loaded, inputs, outputs);
    pjrt_execute job = {.executable = loaded->handle,
                        &options,
                        gather_arguments(work, context, loaded, inputs),
                        (size_t)devices,
                        (size_t)loaded->input_count,
                        lists_new(work, devices, loaded->output_count),
                        NEW(work, pjrt_event *, devices)};
    sharded_array **results = NEW(work, sharded_array *, loaded->output_count);
    for (int i = 0; i < loaded->output_count; i++)
        results[i] = array_new(work, context, &loaded->output_types[i], &loaded->placed.outputs[i]);
    PLUGIN_CALL(loaded->owner, SLOT_EXECUTE, &job, "running");
    for (int i = 0; i < loaded->output_count; i++)
        for (int device = 0; device < devices; device++)
            results[i]->shards[device] = job.output_lists[device][i];
    plugin_await(loaded->owner, job.device_complete_events, devices, "running");
    for (int i = 0; i < loaded->output_count; i++)
        buffer_give_array(outputs[i], &results[i]->array);
}
