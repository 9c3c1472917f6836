/* What a process lends to compiled code: its threads, its memory, and a way to stop. One host serves a
 * context, an executable, and code that is compiled ahead of time. */
#ifndef TENZR_HOST_H
#define TENZR_HOST_H

#include <stddef.h>

/* Must be safe to call from any thread. `allocate` may return NULL; `alignment` is a power of two. */
typedef struct tz_allocator {
    void *(*allocate)(size_t bytes, size_t alignment, void *user);
    void (*deallocate)(void *memory, void *user);
    void *user;
} tz_allocator;

/* One thread's part in a job. The parts balance the load among themselves, and never wait for each other. */
typedef void tz_work(void *job, int part);

/* Any field but `size` may be zero. */
typedef struct tz_host {
    size_t size; /* sizeof(tz_host) */

    /* Calls work(job, part) for each part from 0 to parts - 1, on any threads and in any order, and returns
     * when all have. `parts` is from 2 to `threads`. Concurrent runs may be in it at the same time. */
    void (*parallel_for)(int parts, tz_work *work, void *job, void *user);
    void *user;
    int threads;

    tz_allocator allocator;

    /* A run ends with TZ_CANCELLED soon after this is not 0: at the next step, task or trip of a loop. Set it
     * with an atomic store, from any thread or signal handler, and leave it so until the run has returned. */
    const volatile int *cancel;

    /* To other replicas, for collectives. It must outlast every run that uses it. */
    const struct tz_communicator *communicator;
} tz_host;

#endif
