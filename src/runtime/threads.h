/* A parallel-for that costs about a microsecond to enter. */
#ifndef RUNTIME_THREADS_H
#define RUNTIME_THREADS_H

#include "base/memory.h"

#include <stdatomic.h>

enum { MOST_THREADS = 1024 };

typedef struct thread_pool {
    int count; /* the caller included */
    const tz_allocator *allocator;
    struct crew *_Atomic crew; /* NULL until it is started */
} thread_pool;

/* No thread starts yet. */
void threads_initialize(thread_pool *pool, const tz_allocator *allocator, int count);
/* Starts the workers if they are not running. Any that the system refuses are done without. */
void threads_start(thread_pool *pool);
void threads_destroy(thread_pool *pool);

/* A host's parallel_for, on the thread_pool at `user`, for work that any one part can finish. The caller does
 * part 0, and the parts of workers that are busy, late or not started are left out. After a fork, it starts
 * the workers again. */
void threads_run(int parts, tz_work *work, void *job, void *user);

#endif
