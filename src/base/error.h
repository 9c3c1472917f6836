/* Failure inside the library.
 *
 * Work that can fail runs in an `attempt`, and takes its memory from the attempt's arena. `fail` jumps
 * straight back to it, and the arena undoes the rest, so compiler code has no error paths to get wrong.
 * Every public entry makes its own attempt: a jump never crosses a user's frame. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "tenzr/context.h"

#include <stdarg.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct arena arena;

extern const tz_error no_memory_error;

/* These fill `error` unless it is NULL, and return the status. */
PRINTF_LIKE(3) tz_status error_set(tz_error *error, tz_status status, const char *format, ...);
tz_status error_set_list(tz_error *error, tz_status status, const char *format, va_list arguments);
tz_status error_copy(tz_error *error, const tz_error *source);
tz_status error_out_of_memory(tz_error *error);

/* Runs `body` with an arena that is destroyed afterwards, whether it returns or fails. */
tz_status attempt(const tz_allocator *allocator, void (*body)(arena *work, void *data), void *data,
                  tz_error *error);

PRINTF_LIKE(2) _Noreturn void fail(tz_status status, const char *format, ...);
_Noreturn void fail_with(const tz_error *error);
_Noreturn void fail_out_of_memory(void);

/* Checks what a user gave. The message is only formatted on failure. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail(TZ_INVALID_ARGUMENT, __VA_ARGS__))
/* Checks what the library promised itself. */
#define ENSURE(condition)                                                                                    \
    ((condition) ? (void)0 : fail(TZ_INTERNAL, "internal error in %s: expected %s", __func__, #condition))

#endif
