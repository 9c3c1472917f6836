/* Library routines: ops that are C functions, not generated code. Each works on its caller's scratch. */
#ifndef RUNTIME_ROUTINE_H
#define RUNTIME_ROUTINE_H

#include "ral/execution.h"
#include "txpr/txpr.h"

/* One instruction, ready to run. Its tasks may run in any order, and at the same time. */
typedef struct routine {
    const char *name;
    /* Its operands and results overlap nothing, and its workspace is on a cache line. */
    routine_code *run;
    const void *job;
    int64_t tasks;
    int64_t workspace_bytes; /* for each task that runs at a time */
    int64_t cycles;          /* a rough cost of all the tasks, which says whether threads are worth waking */
} routine;

static inline int64_t task_count(portion work) {
    return divide_up(work.items, work.items_for_task);
}

/* For FFT, Cholesky, LU, triangular solves and LAPACK's calls; NULL for any other op. It can run only if this
 * CPU has such vectors. Fails if LAPACK is needed and cannot be loaded. */
const routine *routine_prepare(arena *owner, const txpr *source, const instruction *step, int vector_bytes);

/* exp(2 pi i power / order), for a power from 0 to the order. It is exact on the axes. */
scalar root_of_unity(int64_t power, int64_t order);

#endif
