/* LAPACK obeys the thread count, and the host's own settings stay. tests/openblas.sh runs this on OpenBLAS.
 * Each case is a child, in which the library is not loaded yet. */
#include "expect.h"
#include "process.h"
#include "suite.h"

#include <dlfcn.h>
#include <math.h>
#include <sched.h>

enum { SIDE = 200, BATCH = 4 };

/* Large enough for OpenBLAS to share. The matrices are I + J, whose largest eigenvalue is SIDE + 1. */
static bool decomposes(tz_context *context) {
    double largest = 0;
    tz_scope_begin(context);
    tz_tensor *matrix = tz_add(tz_eye(TZ_F64, SIDE, SIDE), tz_scalar(1));
    tz_tensor *values = tz_singular_values(tz_broadcast(matrix, TZ_DIMS(BATCH, SIDE, SIDE)));
    tz_item(tz_max(values, TZ_NO_DIMS, false), &largest, NULL);
    tz_scope_end();
    return fabs(largest - (SIDE + 1)) < 1e-9;
}

static int allowed_cpus(void) {
    cpu_set_t allowed[8] = {0};
    sched_getaffinity(0, sizeof allowed, allowed);
    return CPU_COUNT_S(sizeof allowed, allowed);
}

static void *find(const char *name) {
    return dlsym(dlopen("liblapack.so.3", RTLD_NOW), name);
}

/* OpenMP's count, which OpenBLAS follows if it is built on that; or else OpenBLAS's own; or 0. */
static int hosts_count(void) {
    void *get = find("omp_get_max_threads") ? find("omp_get_max_threads") : find("openblas_get_num_threads");
    return get ? ((int (*)(void))get)() : 0;
}

static bool starts_only_workers(void *threads) {
    int before = take_census().threads;
    int cpus = allowed_cpus();
    tz_context *context = CONTEXT(.threads = *(int *)threads);
    int workers = tz_context_slow_path(context) ? 0 : *(int *)threads - 1;
    return decomposes(context) && take_census().threads == before + workers && allowed_cpus() == cpus &&
           (!find("omp_get_max_threads") || hosts_count() == cpus);
}

TEST(lapack_starts_no_thread) {
    assert_true(holds_in_child(starts_only_workers, &(int){1}));
    assert_true(holds_in_child(starts_only_workers, &(int){3}));
}

static int hosts_count_in_lapack;
static int calls_in_lapack;

/* LAPACK asks this for its block sizes, and takes the program's in place of its own. */
__attribute__((visibility("default"))) int ilaenv_(int *which, char *name, char *options, int *a, int *b,
                                                   int *c, int *d, size_t name_length,
                                                   size_t options_length) {
    __atomic_store_n(&hosts_count_in_lapack, hosts_count(), __ATOMIC_RELAXED);
    __atomic_fetch_add(&calls_in_lapack, 1, __ATOMIC_RELAXED);
    return ((__typeof__(&ilaenv_))find("ilaenv_"))(which, name, options, a, b, c, d, name_length,
                                                   options_length);
}

static bool lowers_and_restores_the_count(void *threads) {
    ((void (*)(int))find("openblas_set_num_threads"))(5);
    return decomposes(CONTEXT(.threads = *(int *)threads)) && calls_in_lapack > 0 &&
           hosts_count_in_lapack == 1 && hosts_count() == 5;
}

static bool is_threaded_openblas(UNUSED void *nothing) {
    int (*threading)(void) = (int (*)(void))find("openblas_get_parallel");
    return threading && threading() != 0;
}

TEST(a_host_that_uses_openblas_keeps_its_count) {
    if (!holds_in_child(is_threaded_openblas, NULL))
        skip();
    assert_true(holds_in_child(lowers_and_restores_the_count, &(int){1}));
    assert_true(holds_in_child(lowers_and_restores_the_count, &(int){3}));
}
