#include "base/text.h"

#include "base/c_locale.h"
#include "base/encoding.h"

char *text_reserve(text *out, size_t count) {
    if (out->length + count >= out->capacity) {
        size_t capacity = 2 * out->length + count + 64;
        char *larger = NEW(out->owner, char, capacity);
        copy_bytes(larger, out->chars, out->length);
        out->chars = larger;
        out->capacity = capacity;
    }
    return out->chars + out->length;
}

void text_append(text *out, const void *bytes, size_t count) {
    copy_bytes(text_reserve(out, count), bytes, count);
    out->length += count;
}

void text_print_list(text *out, const char *format, va_list given) {
    for (size_t needed = 0;;) {
        char *end = text_reserve(out, needed);
        va_list arguments;
        va_copy(arguments, given);
        int length = format_list(end, out->capacity - out->length, format, arguments);
        va_end(arguments);
        ENSURE(length >= 0);
        needed = (size_t)length;
        if (out->length + needed < out->capacity) {
            out->length += needed;
            return;
        }
    }
}

void text_print(text *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_print_list(out, format, arguments);
    va_end(arguments);
}

void text_quoted(text *out, const char *string) {
    text_print(out, "\"");
    for (const char *next = string; *next;) {
        int length = *next == '"' || *next == '\\' ? 0 : printable_length(next);
        if (length == 0)
            text_print(out, "\\%02X", (unsigned char)*next++);
        text_append(out, next, (size_t)length);
        next += length;
    }
    text_print(out, "\"");
}

void text_number(text *out, int64_t number) {
    unsigned char *next = (unsigned char *)text_reserve(out, 10);
    uint64_t rest = (uint64_t)number;
    for (; rest >= 0x80; rest >>= 7, out->length++)
        *next++ = (unsigned char)(rest | 0x80);
    *next = (unsigned char)rest;
    out->length++;
}

const char *text_string(text *out) {
    *text_reserve(out, 0) = '\0';
    return out->chars;
}
