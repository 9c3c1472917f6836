/* Opening and closing a context's client. */
#include "pjrt/client.h"

#include "base/lock.h"

typedef struct opening {
    tz_context *context;
    const char *path;
    const char *options;
    const char *mesh;
} opening;

static const char STARTING[] = "starting the plugin";

static void close_client(device_set *devices) {
    client *self = (client *)devices;
    tz_allocator allocator = self->memory.allocator;
    plugin_destroy(self, SLOT_CLIENT_DESTROY, self->handle);
    arena_destroy(&self->memory);
    memory_free(&allocator, self);
}

static const char *ask_text(client *self, pjrt_slot slot, const void *subject) {
    pjrt_about answer = plugin_ask(self, slot, subject, STARTING);
    char *copy = NEW(&self->memory, char, answer.count + 1);
    copy_bytes(copy, answer.pointer, answer.count);
    return copy;
}

static void list_devices(client *self) {
    pjrt_about listed = plugin_ask(self, SLOT_DEVICES, self->handle, STARTING);
    const char *platform = ask_text(self, SLOT_PLATFORM_NAME, self->handle);
    tz_device *all = NEW(&self->memory, tz_device, listed.count);
    self->device_handles = listed.pointer;
    self->device_ids = NEW(&self->memory, int, listed.count);
    for (size_t i = 0; i < listed.count; i++) {
        const void *description =
            plugin_ask(self, SLOT_DESCRIPTION, self->device_handles[i], STARTING).pointer;
        all[i] = (tz_device){platform, ask_text(self, SLOT_DEVICE_KIND, description)};
        self->device_ids[i] = plugin_ask(self, SLOT_DEVICE_ID, description, STARTING).number;
    }
    self->devices.all = all;
    self->devices.count = (int)listed.count;
}

/* A plugin keeps threads for the whole process, so in a child even a new client would miss them. */
static int forks_at_first_use(void) {
    static atomic_int first = ABSENT;
    atomic_compare_exchange_strong(&first, &(int){ABSENT}, fork_count());
    return atomic_load(&first);
}

/* The context has the client from the start, so releasing it undoes a failure. */
static void open_client(arena *work, void *data) {
    const opening *job = data;
    tz_context *context = job->context;
    client *self = memory_new(&context->allocator, sizeof *self);
    if (!self)
        fail_out_of_memory();
    *self = (client){{.send = array_send, array_fetch, unpin_buffer, close_client},
                     .memory = arena_make(&context->allocator)};
    context->devices = &self->devices;
    context->grid = mesh_parse(&self->memory, job->mesh);
    pjrt_create create = {0};
    create.create_options = plugin_options(work, job->options, &create.num_options);
    self->table = plugin_load(work, job->path);
    self->forks = forks_at_first_use();
    plugin_ask(self, SLOT_INITIALIZE, NULL, STARTING);
    PLUGIN_CALL(self, SLOT_CLIENT_CREATE, &create, STARTING);
    self->handle = create.client;
    list_devices(self);
    REQUIRE(self->devices.count > 0, "pjrt: %s finds no device", job->path);
    REQUIRE(mesh_devices(&context->grid) <= self->devices.count,
            "mesh: \"%s\" needs %d devices, but the plugin has %d", job->mesh, mesh_devices(&context->grid),
            self->devices.count);
}

tz_status pjrt_open(tz_context *context, const char *path, const char *options, const char *mesh_spelling,
                    tz_error *error) {
    return attempt(&context->allocator, open_client, &(opening){context, path, options, mesh_spelling},
                   error);
}
