/* Compiling ahead of time: a function as C source that needs neither Tenzr nor a heap. docs/deploying.md
 * describes what is written. */
#ifndef TENZR_AHEAD_H
#define TENZR_AHEAD_H

#include "types.h"

typedef struct tz_ahead_options {
    size_t size; /* sizeof(tz_ahead_options) */
    /* What the code is tuned for: "avx512", "avx2" or "neon", whether or not this CPU has it. By default the
     * context's. It builds and runs on any CPU. */
    const char *isa;
    const char *baked; /* inputs and groups that become constants, separated by commas */
    bool with_main;    /* make it a program, which reads and writes npy files */
} tz_ahead_options;

/* Gives the texts of NAME.c and NAME.h, which belong to the innermost scope. `name` is a C identifier
 * that neither the C library nor Tenzr has, and becomes the entry point:
 *
 *     int NAME(const void *const *in, void *const *out, void *scratch, const tz_host *host);
 *
 * `inputs` are as for tz_compile, and only baked ones need data. Captured tensors and variables are baked as
 * they are now. The code can use as many threads as the scope's context has, and flushes denormals if that
 * does. An op that cannot be written as C is refused by name. `options` may be NULL. */
TZ_API tz_status tz_compile_ahead(tz_function *function, const tz_set *inputs, const char *name,
                                  const tz_ahead_options *options, const char **out_source,
                                  const char **out_header, tz_error *error);

#endif
