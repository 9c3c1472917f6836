#include "base/error.h"

#include "base/arena.h"
#include "base/c_locale.h"
#include "ral/float_mode.h"

#include <setjmp.h>

typedef struct landing {
    jmp_buf jump;
    arena work;
} landing;

static _Thread_local landing *innermost;
/* Not in the landing, because attempts nest deeply and an error is large. */
static _Thread_local tz_error in_flight;

const tz_error no_memory_error = {TZ_OUT_OF_MEMORY, .message = "out of memory"};

tz_status error_set_list(tz_error *error, tz_status status, const char *format, va_list arguments) {
    if (error) {
        error->status = status;
        error->line = error->column = 0;
        format_list(error->message, sizeof error->message, format, arguments);
    }
    return status;
}

tz_status error_set(tz_error *error, tz_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, status, format, arguments);
    va_end(arguments);
    return status;
}

tz_status error_copy(tz_error *error, const tz_error *source) {
    if (error)
        *error = *source;
    return source->status;
}

tz_status error_out_of_memory(tz_error *error) {
    return error_copy(error, &no_memory_error);
}

/* A frame of its own, because a jump leaves the locals of the frame that called setjmp indeterminate. */
static bool completes(landing *site, void (*body)(arena *, void *), void *data) {
    if (setjmp(site->jump))
        return false;
    body(&site->work, data);
    return true;
}

/* Cleaning up may make attempts of its own, so the error is set aside first, in a frame that only failures
 * pay for. */
__attribute__((noinline)) static tz_status land(landing *site, tz_error *error) {
    tz_error cause = in_flight;
    arena_destroy(&site->work);
    return error_copy(error, &cause);
}

tz_status attempt(const tz_allocator *allocator, void (*body)(arena *work, void *data), void *data,
                  tz_error *error) {
    landing *outer = innermost;
    landing site;
    site.work = arena_make(allocator);
    innermost = &site;
    uint64_t mode = enter_float_mode(false);
    bool completed = completes(&site, body, data);
    change_float_mode(mode);
    innermost = outer;
    if (!completed)
        return land(&site, error);
    arena_destroy(&site.work);
    return TZ_OK;
}

void fail(tz_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&in_flight, status, format, arguments);
    va_end(arguments);
    longjmp(innermost->jump, 1);
}

void fail_with(const tz_error *error) {
    in_flight = *error;
    longjmp(innermost->jump, 1);
}

void fail_out_of_memory(void) {
    fail_with(&no_memory_error);
}
