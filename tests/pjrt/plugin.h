/* Contexts on the real plugin whose path is TEST_PLUGIN. */
#ifndef TESTS_PLUGIN_H
#define TESTS_PLUGIN_H

#include "expect.h"

#define OPTIONS(...) (&(tz_context_options){.size = sizeof(tz_context_options), __VA_ARGS__})
#define FUNCTION(name) tz_function_new(#name, name, NULL, NULL)
#define PLUGIN_BACKEND "pjrt:" TEST_PLUGIN

/* Opens a scope in a new context of four devices, which nothing else holds. `mesh` may be NULL. */
static inline tz_context *begin_plugin(const char *mesh) {
    tz_context *context = NULL;
    EXPECT_OK(tz_context_create(
        OPTIONS(.backend = PLUGIN_BACKEND, .plugin_options = "cpu_device_count=4", .mesh = mesh), &context,
        &reported));
    tz_scope_begin(context);
    tz_context_release(context);
    return context;
}

static inline tz_device_statistics traffic(tz_context *context) {
    tz_device_statistics found = {.size = sizeof found};
    EXPECT_OK(tz_context_device_statistics(context, &found, &reported));
    return found;
}

#endif
