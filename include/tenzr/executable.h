/* A function compiled for fixed shapes, which runs on raw pointers. No cache evicts it. */
#ifndef TENZR_EXECUTABLE_H
#define TENZR_EXECUTABLE_H

#include "host.h"
#include "types.h"

typedef struct tz_executable tz_executable;

enum { TZ_SCRATCH_ALIGNMENT = 64 };

/* Compiles in the innermost scope's context. `inputs` give names, dtypes and shapes, and may be placeholders.
 * Those listed in `bound` (names and groups, separated by commas; or NULL) are evaluated, kept and left out
 * of the executable's inputs, and work that depends only on them, such as packing, is done now. The caller
 * owns the result. */
TZ_API tz_status tz_compile(tz_function *function, const tz_set *inputs, const char *bound,
                            tz_executable **out_executable, tz_error *error);
/* Call it once no run is in progress. NULL is ignored. */
TZ_API void tz_executable_release(tz_executable *executable);

typedef struct tz_port {
    const char *name; /* lasts as long as the executable */
    tz_dtype dtype;
    tz_dims shape;
    size_t bytes;
    int donor; /* for an output, the donated input whose memory it may share; otherwise -1 */
} tz_port;

/* The lengths of a run's two lists. These and the scratch are 0 for a NULL executable. */
TZ_API int tz_executable_input_count(const tz_executable *executable);
TZ_API int tz_executable_output_count(const tz_executable *executable);
/* NULL if `index` is out of range. */
TZ_API const tz_port *tz_executable_input(const tz_executable *executable, int index);
TZ_API const tz_port *tz_executable_output(const tz_executable *executable, int index);
/* What one run needs besides its inputs and outputs. It need not be initialised. */
TZ_API size_t tz_executable_scratch_bytes(const tz_executable *executable);

/* Runs on row-major data, aligned for its dtype. It needs no scope and allocates nothing; in a context of one
 * thread it also takes no lock and makes no system call, LAPACK aside. An output may overlap nothing but its
 * donor, whose pointer it may equal. Calls may be concurrent if each has its own scratch, aligned to
 * TZ_SCRATCH_ALIGNMENT. Captured variables are read now, and must not be written until this returns. A run
 * that fails or is cancelled leaves anything in its outputs. On a plugin a run does allocate, and copies its
 * inputs and outputs. */
TZ_API tz_status tz_executable_run(const tz_executable *executable, const void *const *inputs,
                                   void *const *outputs, void *scratch, tz_error *error);
/* The same on this host instead of the context's, with no more threads than the context has. NULL runs on the
 * calling thread alone. If the host has an allocator, `scratch` may be NULL. */
TZ_API tz_status tz_executable_run_on(const tz_executable *executable, const void *const *inputs,
                                      void *const *outputs, void *scratch, const tz_host *host,
                                      tz_error *error);

#endif
