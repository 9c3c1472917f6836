#include "base/location.h"
#include "base/shape.h"

#include <limits.h>
#include <string.h>

enum { MOST_BEFORE = 60, LONGEST_EXCERPT = 100, ROOM_FOR_CAUSE = 500, PUNCTUATION = 40 };

static bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

source_location location_make(arena *owner, const char *file, int line, const char *line_start,
                              const char *at, const char *end) {
    const char *first = at - min64(at - line_start, MOST_BEFORE);
    while (first < at && continues_character(*first))
        first++;
    const char *last = first + min64(end - first, LONGEST_EXCERPT);
    for (const char *next = at; next < last; next++)
        last = *next == '\n' || *next == '\r' ? next : last;
    while (last > at && last < end && continues_character(*last))
        last--;
    char *excerpt = NEW(owner, char, last - first + 1);
    int caret = 0;
    for (const char *next = first; next < last; next++) {
        excerpt[next - first] = (char)((unsigned char)*next < ' ' || *next == '\x7f' ? ' ' : *next);
        caret += next < at && !continues_character(*next);
    }
    return (source_location){file, excerpt, line, (int)min64(at - line_start + 1, INT_MAX), caret};
}

void error_locate(tz_error *error, const source_location *where) {
    if (!error || error->line > 0 || error->status == TZ_OUT_OF_MEMORY)
        return;
    tz_error cause = *error;
    int64_t around = (int64_t)(strlen(where->file) + strlen(where->excerpt)) + where->caret + PUNCTUATION;
    int room = (int)max64(ROOM_FOR_CAUSE, (int64_t)sizeof cause.message - around);
    error_set(error, cause.status, "%s:%d:%d: error: %.*s\n%s\n%*s^", where->file, where->line, where->column,
              room, cause.message, where->excerpt, where->caret, "");
    error->line = where->line;
    error->column = where->column;
}

void fail_at(const source_location *where, tz_status status, const char *format, ...) {
    tz_error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, status, format, arguments);
    va_end(arguments);
    error_locate(&error, where);
    fail_with(&error);
}
