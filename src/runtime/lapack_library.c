/* Finds the system's LAPACK on first use, and keeps it to the calling thread.
 *
 * It may be OpenBLAS. Built on pthreads, that starts a thread for each CPU in the affinity mask as it loads,
 * and has one count for the whole process. Built on OpenMP, it follows the calling thread's count. */
#include "base/lock.h"
#include "runtime/affinity.h"
#include "runtime/routine_parts.h"

#include <dlfcn.h>
#include <stdio.h>

#define LIBRARY "liblapack.so.3"

/* What openblas_get_parallel answers. */
typedef enum threading { SERIAL, ON_PTHREADS, ON_OPENMP } threading;

/* It changes only under LAPACK_LOCK, and once it is loaded only the last three fields do. */
static struct {
    void *handle;
    threading threads;
    int (*get_count)(void);
    void (*set_count)(int count);
    int callers;
    int forks;       /* when `callers` was counted */
    int hosts_count; /* to restore when the callers have left, or 0 */
} library;

static void *open_library(void) {
    return dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
}

/* This needs no environment variable, which other threads could be reading. */
static void *open_on_one_cpu(void) {
    affinity all;
    affinity one = {0};
    int cpu = sched_getcpu();
    CPU_SET_S((size_t)cpu, sizeof one, one.sets);
    bool is_narrowed = cpu >= 0 && affinity_get(&all) && affinity_set(&one);
    void *handle = open_library();
    if (is_narrowed)
        affinity_set(&all);
    return handle;
}

static threading threading_of(void *handle) {
    int (*ask)(void) = (int (*)(void))dlsym(handle, "openblas_get_parallel");
    return ask ? (threading)ask() : SERIAL;
}

/* OpenMP starts no thread as it loads, but it too sizes itself by the mask, so it is loaded again. */
static void load(void) {
    library.handle = open_on_one_cpu();
    threading threads = library.handle ? threading_of(library.handle) : SERIAL;
    bool is_openmp = threads == ON_OPENMP;
    if (is_openmp) {
        dlclose(library.handle);
        library.handle = open_library();
    }
    if (!library.handle || threads == SERIAL)
        return;
    library.get_count =
        (int (*)(void))dlsym(library.handle, is_openmp ? "omp_get_max_threads" : "openblas_get_num_threads");
    library.set_count =
        (void (*)(int))dlsym(library.handle, is_openmp ? "omp_set_num_threads" : "openblas_set_num_threads");
    library.threads = library.get_count && library.set_count ? threads : SERIAL;
}

lapack_function *lapack_find(const char *name) {
    lock_take(LAPACK_LOCK);
    if (!library.handle)
        load();
    void *handle = library.handle;
    lock_give(LAPACK_LOCK);
    if (!handle)
        fail(TZ_UNSUPPORTED, "%s: it needs LAPACK; install liblapack3 or libopenblas0 (%s)", name, dlerror());
    char symbol[16];
    snprintf(symbol, sizeof symbol, "%.8s_", name);
    lapack_function *function = (lapack_function *)dlsym(handle, symbol);
    if (!function)
        fail(TZ_UNSUPPORTED, "%s: " LIBRARY " lacks it; install liblapack3 or libopenblas0", name);
    return function;
}

/* The first to enter lowers the process's count, and the last to leave restores it. */
static void count_caller(int change) {
    lock_take(LAPACK_LOCK);
    if (library.forks != fork_count())
        library.callers = 0;
    library.forks = fork_count();
    library.callers += change;
    if (library.callers > 0 && library.get_count() > 1) {
        library.hosts_count = library.get_count();
        library.set_count(1);
    } else if (library.callers == 0 && library.hosts_count) {
        if (library.get_count() == 1)
            library.set_count(library.hosts_count);
        library.hosts_count = 0;
    }
    lock_give(LAPACK_LOCK);
}

void lapack_matrices_alone(ROUTINE_PARAMETERS) {
    int own_count = library.threads == ON_OPENMP ? library.get_count() : 1;
    if (own_count > 1)
        library.set_count(1);
    if (library.threads == ON_PTHREADS)
        count_caller(1);
    lapack_matrices(context, details, data, task, workspace);
    if (library.threads == ON_PTHREADS)
        count_caller(-1);
    if (own_count > 1)
        library.set_count(own_count);
}
