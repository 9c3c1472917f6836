#ifndef RUNTIME_CONTEXT_H
#define RUNTIME_CONTEXT_H

#include "ral/execution.h"
#include "runtime/budget.h"
#include "runtime/buffer.h"
#include "runtime/cache.h"
#include "runtime/devices.h"
#include "runtime/threads.h"

struct tz_context {
    atomic_int references;
    atomic_int users; /* those of the references that can trace: its creator's, and those of open scopes */
    budget *funds;
    tz_allocator allocator;        /* from `funds` */
    const struct backend *backend; /* NULL for the best that this machine has */
    device_set *devices;           /* NULL if programs run in the host's memory */
    mesh grid;
    const char *_Atomic slow_path; /* why it cannot run generated code, once that is known */
    atomic_bool is_probed;
    tz_host host; /* the user's, or else one for `threads` */
    bool flushes_denormals;
    bool no_fallback;
    bool perf_map;
    void (*log)(const char *line, void *user);
    void *log_user;
    _Atomic int64_t compilations;
    thread_pool threads;
    buffer_pool buffers;
    cache cached; /* traces and programs */
};

/* NULL if memory is short. The options have been checked. */
tz_context *context_new(const tz_context_options *options, const struct backend *backend);
tz_context *context_or_default(tz_context *context);
tz_context *context_retain(tz_context *context);
void context_release(tz_context *context);
/* Retains it as one of its users, until tz_context_release. */
tz_context *context_use(tz_context *context);
/* For a program that will share its work. */
void context_start_threads(tz_context *context);

#endif
