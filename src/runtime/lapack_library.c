/* Finds the system's LAPACK, on first use. */
#include "runtime/routine_parts.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#define LIBRARY "liblapack.so.3"

static void *library;
static short_text library_problem;
static pthread_once_t library_sought = PTHREAD_ONCE_INIT;

static void open_library(void) {
    library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        snprintf(library_problem.chars, sizeof library_problem.chars, "%s", dlerror());
}

lapack_function *lapack_find(const char *name) {
    pthread_once(&library_sought, open_library);
    if (!library)
        fail(TZ_UNSUPPORTED, "%s: it needs LAPACK; install liblapack3 or libopenblas0 (%s)", name,
             library_problem.chars);
    char symbol[16];
    snprintf(symbol, sizeof symbol, "%.8s_", name);
    lapack_function *function = (lapack_function *)dlsym(library, symbol);
    if (!function)
        fail(TZ_UNSUPPORTED, "%s: " LIBRARY " lacks it; install liblapack3 or libopenblas0", name);
    return function;
}
