/* Compiling Txpr in a context, and running the result on buffers. */
#ifndef API_PROGRAM_H
#define API_PROGRAM_H

#include "io/alignment.h"
#include "runtime/backend.h"

const backend *context_backend(const tz_context *context);

/* Optimises the request's source and compiles it. `holder` keeps the result, which does not keep the context.
 */
program *program_compile(arena *holder, tz_context *context, compile_request request);
/* The same, unless the context's cache has a program of this structure. */
program *program_cached(arena *holder, tz_context *context, txpr *source, const int *donors);

void program_run(arena *work, tz_context *context, const program *compiled, buffer *const *inputs,
                 int input_count, buffer *const *outputs, int output_count);

#endif
