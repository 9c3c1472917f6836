/* What the fuzzers do with an input. A finding prints its reason and aborts. */
#ifndef FUZZ_EXERCISE_H
#define FUZZ_EXERCISE_H

#include <tenzr/tenzr.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Of the last call that was given it. */
extern tz_error reported;

/* Opens a scope in a context of its own, with little memory. tz_scope_end frees it all. */
void begin_limited_scope(const char *backend);
void require(bool holds, const char *what);
/* Whether the status is TZ_OK. Any refusal is fine, but not TZ_INTERNAL or an empty message. */
bool succeeds(tz_status status);
/* For what may fail only at a limit. */
bool succeeds_within_limits(tz_status status);

/* Loads the program and runs it. Its size picks a back end, and one more thing to do with it. */
tz_function *exercise_program(const uint8_t *data, size_t size, const tz_load_options *options);
const char *backend_for(size_t size);

/* A path that holds these bytes, until the next call. */
const char *file_with(const uint8_t *data, size_t size);
/* A path to save to. */
const char *scratch_path(void);
void require_equal(tz_tensor *left, tz_tensor *right);

#endif
