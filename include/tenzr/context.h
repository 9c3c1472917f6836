/* Contexts, which own the machine's resources, and scopes, which own what a thread builds. */
#ifndef TENZR_CONTEXT_H
#define TENZR_CONTEXT_H

#include "host.h"
#include "types.h"

/* Zero means the default in every field but `size`, as in all option structs. */
typedef struct tz_context_options {
    size_t size;         /* sizeof(tz_context_options) */
    const char *backend; /* "cpu" (the default), "reference", or "pjrt:" and a plugin's path */
    const char *isa;     /* "avx512", "avx2" or "neon"; by default the best that the CPU has */
    int threads;         /* including the caller's; by default what the affinity mask and cgroup allow */
    bool no_fallback;    /* make it an error for an op to run on the reference evaluator in "cpu" code */
    size_t cache_bytes;  /* bound on traces, programs and spare buffers; 256 MiB by default */
    tz_allocator allocator;
    void (*log)(const char *line, void *user); /* told of each compilation */
    void *log_user;
    /* Name generated code for Linux's perf, in /tmp/perf-PID.map, which stays after the exit. */
    bool perf_map;
    /* It is copied. With its parallel_for, Tenzr starts no thread. Where it has threads or an allocator,
     * those count instead of the fields above. */
    const tz_host *host;
    bool flush_denormals; /* in generated code, which is quicker where they occur */
    /* Never ask the system for executable memory, and so run on the slow path. */
    bool no_executable_memory;
    /* The most bytes to hold at once. Past it, idle buffers, cached programs and traces go, and then a call
     * fails with TZ_OUT_OF_MEMORY and changes nothing. By default 7/8 of the cgroup's limit or of the
     * machine's memory, whichever is less; SIZE_MAX for none. */
    size_t memory_limit;
    /* For the plugin, such as "preallocate=false,memory_fraction=0.5". A value is a bool, an integer or a
     * real if it is spelled as one, and otherwise text. */
    const char *plugin_options;
    /* The axes that shardings name, such as "data=2,model=2". With no mesh, shardings do nothing. */
    const char *mesh;
} tz_context_options;

/* `options` may be NULL. Fails on an unknown back end, an ISA that this CPU lacks, a plugin that does not
 * start, or a mesh larger than the devices. */
TZ_API tz_status tz_context_create(const tz_context_options *options, tz_context **out_context,
                                   tz_error *error);
/* The context lives on until everything made in it is gone. NULL is ignored. */
TZ_API void tz_context_release(tz_context *context);

/* In these, NULL means the default context, which is made on first use and lasts as long as the process. */

/* How many programs it has compiled. A call that finds its program in the cache adds none. */
TZ_API int64_t tz_context_compilations(tz_context *context);
/* The most threads that one call uses, the caller's included. */
TZ_API int tz_context_threads(tz_context *context);
/* The ISA of generated code, or "none" where everything runs on the reference evaluator or a plugin. */
TZ_API const char *tz_context_isa(tz_context *context);
/* NULL, or why a context that should generate code is on the slow path: the reference evaluator, which gives
 * right results but can take a thousand times as long. */
TZ_API const char *tz_context_slow_path(tz_context *context);

typedef struct tz_memory_statistics {
    size_t size; /* sizeof(tz_memory_statistics), which the caller sets */
    size_t limit;
    size_t held_bytes;       /* all that counts against the limit, these three included: */
    size_t buffer_bytes;     /* tensors' data and scratch, in use */
    size_t idle_bytes;       /* buffers that wait in the pool */
    size_t cache_bytes;      /* cached traces and programs */
    size_t peak_bytes;       /* the most that was ever held */
    int64_t buffer_requests; /* that were met */
    int64_t buffer_reuses;   /* those that the pool met with an idle buffer */
} tz_memory_statistics;

/* Fills in all but `size`, with the figures of this moment. */
TZ_API tz_status tz_context_memory_statistics(tz_context *context, tz_memory_statistics *out_statistics,
                                              tz_error *error);
/* Gives the pool's idle buffers back to the allocator. Compiled programs stay. */
TZ_API void tz_context_trim(tz_context *context);

/* Opens a scope on this thread. It holds a reference to every tensor, set, function and text that a call
 * returns, until tz_scope_end. What is built in it is allocated from `context` and runs there; NULL means
 * the enclosing scope's context, or else the default. If memory is short the scope still opens, and ops in
 * it return that error. */
TZ_API void tz_scope_begin(tz_context *context);
/* Closes this thread's innermost scope. Does nothing if there is none, or if the library opened it. */
TZ_API void tz_scope_end(void);
/* Until the innermost scope ends, what this thread runs watches `flag` as it would a host's `cancel`, and
 * instead of that. A cancelled call changes nothing, so a call that watches a flag does not work in place. */
TZ_API void tz_scope_cancel_on(const volatile int *flag);

#endif
