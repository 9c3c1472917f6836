/* The CPUs that the calling thread may run on. */
#ifndef RUNTIME_AFFINITY_H
#define RUNTIME_AFFINITY_H

#include <sched.h>
#include <stdbool.h>

/* One cpu_set_t holds 1,024 CPUs, and Linux refuses a mask that is shorter than its own, of up to 8,192. */
typedef struct affinity {
    cpu_set_t sets[16];
} affinity;

static inline bool affinity_get(affinity *out_mask) {
    return sched_getaffinity(0, sizeof *out_mask, out_mask->sets) == 0;
}

static inline bool affinity_set(const affinity *mask) {
    return sched_setaffinity(0, sizeof *mask, mask->sets) == 0;
}

static inline int affinity_count(void) {
    affinity mask;
    return affinity_get(&mask) ? CPU_COUNT_S(sizeof mask, mask.sets) : 1;
}

#endif
