/* Compiling Txpr in a context, and running the result on buffers. */
#ifndef API_PROGRAM_H
#define API_PROGRAM_H

#include "io/alignment.h"
#include "runtime/backend.h"

const backend *context_backend(tz_context *context);
/* Puts it on the slow path. */
void context_deny_code(tz_context *context);
/* Copies and checks a user's host. NULL gives an empty one. */
tz_status host_read(const char *op, const tz_host *given, tz_host *out_host, tz_error *error);

/* Optimises the request's source and compiles it. `holder` keeps the result, which does not keep the context.
 */
program *program_compile(arena *holder, tz_context *context, compile_request request);
/* The same, unless the context's cache has a program of this structure. `mark`, which may be NULL,
 * remembers it there, and so saves building its key the next time. */
program *program_cached(arena *holder, tz_context *context, txpr *source, const int *donors,
                        cache_mark *mark);

/* The flag that a run on this thread watches, or NULL. */
const volatile int *watched_flag(const tz_context *context);
/* Runs or prepares, and gives a cancelled run its message. */
tz_status program_enter(const program *compiled, bool prepares, execution *call);
/* The storage for one of its outputs. */
buffer *program_output(arena *holder, tz_context *context, const program *compiled, const tensor_type *type);
/* For a program on devices, which sees the flag only before it starts. */
void program_launch(arena *work, tz_context *context, const program *compiled, buffer *const *inputs,
                    buffer *const *outputs, const volatile int *cancel);
void program_run(arena *work, tz_context *context, const program *compiled, buffer *const *inputs,
                 int input_count, buffer *const *outputs, int output_count);

#endif
