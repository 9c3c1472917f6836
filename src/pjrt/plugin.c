/* Loading a plugin, and calling its functions. */
#include "base/lock.h"
#include "pjrt/client.h"

#include <dlfcn.h>
#include <string.h>

typedef union argument_block {
    pjrt_head head;
    pjrt_about about;
    char bytes[PJRT_BLOCK_BYTES];
} argument_block;

static bool has_slot(const pjrt_table *table, pjrt_slot slot) {
    return table->head.struct_size >= sizeof *table + (slot + 1) * sizeof *table->functions &&
           table->functions[slot];
}

const pjrt_table *plugin_load(arena *work, const char *path) {
    /* A bare name is a file here, and not one on the search path. */
    text file = {.owner = work};
    text_print(&file, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(text_string(&file), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail(TZ_IO_ERROR, "pjrt: cannot load the plugin: %s", dlerror());
    const pjrt_table *(*get_table)(void) = (const pjrt_table *(*)(void))dlsym(library, "GetPjrtApi");
    const pjrt_table *table = get_table ? get_table() : NULL;
    if (!get_table)
        dlclose(library);
    REQUIRE(table, "pjrt: %s is not a PJRT plugin: it has no GetPjrtApi", path);
    if (table->major_version != 0 || !has_slot(table, SLOT_TO_HOST))
        fail(TZ_UNSUPPORTED, "pjrt: %s has version %d.%d of the API, but Tenzr needs a recent 0.x", path,
             table->major_version, table->minor_version);
    return table;
}

static pjrt_about ask_of_error(const client *self, pjrt_slot slot, const pjrt_error *failure) {
    argument_block block = {.bytes = {0}};
    block.about = (pjrt_about){{sizeof block, NULL}, .subject = failure};
    self->table->functions[slot](&block);
    return block.about;
}

static tz_status status_of(int code) {
    return code == CODE_RESOURCE_EXHAUSTED                        ? TZ_OUT_OF_MEMORY
           : code == CODE_INVALID_ARGUMENT                        ? TZ_INVALID_ARGUMENT
           : code == CODE_UNIMPLEMENTED || code == CODE_NOT_FOUND ? TZ_UNSUPPORTED
                                                                  : TZ_DEVICE_ERROR;
}

static tz_status take_error(const client *self, pjrt_error *failure, const char *doing, tz_error *error) {
    pjrt_about message = ask_of_error(self, SLOT_ERROR_MESSAGE, failure);
    tz_status status = error_set(
        error, status_of(ask_of_error(self, SLOT_ERROR_CODE, failure).number), "pjrt: %s: %.*s", doing,
        (int)min64((int64_t)message.count, sizeof error->message), (const char *)message.pointer);
    ask_of_error(self, SLOT_ERROR_DESTROY, failure);
    return status;
}

tz_status plugin_try(const client *self, pjrt_slot slot, void *arguments, size_t bytes, const char *doing,
                     tz_error *error) {
    /* The plugin would wait for ever on threads that a child does not have. */
    if (self->forks != fork_count())
        return error_set(error, TZ_INVALID_STATE, "pjrt: %s: a plugin cannot be used after a fork", doing);
    if (!has_slot(self->table, slot))
        return error_set(error, TZ_UNSUPPORTED, "pjrt: %s: the plugin lacks the function", doing);
    argument_block block = {.bytes = {0}};
    memcpy(&block, arguments, bytes);
    block.head.struct_size = sizeof block;
    pjrt_error *failure = self->table->functions[slot](&block);
    memcpy(arguments, &block, bytes);
    return failure ? take_error(self, failure, doing, error) : TZ_OK;
}

void plugin_call(const client *self, pjrt_slot slot, void *arguments, size_t bytes, const char *doing) {
    tz_error error;
    if (plugin_try(self, slot, arguments, bytes, doing, &error) != TZ_OK)
        fail_with(&error);
}

pjrt_about plugin_ask(const client *self, pjrt_slot slot, const void *subject, const char *doing) {
    pjrt_about about = {.subject = subject};
    PLUGIN_CALL(self, slot, &about, doing);
    return about;
}

void plugin_destroy(const client *self, pjrt_slot slot, const void *subject) {
    if (subject)
        plugin_try(self, slot, &(pjrt_about){.subject = subject}, sizeof(pjrt_about), "destroying", NULL);
}

void plugin_await(const client *self, pjrt_event *const *events, int count, const char *doing) {
    tz_error error;
    bool has_failed = false;
    for (int i = 0; i < count; i++) {
        pjrt_about event = {.subject = events[i]};
        has_failed |= plugin_try(self, SLOT_EVENT_AWAIT, &event, sizeof event, doing,
                                 has_failed ? NULL : &error) != TZ_OK;
        plugin_destroy(self, SLOT_EVENT_DESTROY, events[i]);
    }
    if (has_failed)
        fail_with(&error);
}
