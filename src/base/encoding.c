#include "base/encoding.h"

#include "base/file.h"

#include <iconv.h>
#include <string.h>

bool begins_with(byte_span source, const char *prefix) {
    return source.size >= strlen(prefix) && memcmp(source.data, prefix, strlen(prefix)) == 0;
}

/* Windows PowerShell saves a program's output as UTF-16. */
static byte_span from_utf16(arena *owner, const char *file, byte_span source) {
    size_t capacity = source.size / 2 * 3;
    char *first = NEW(owner, char, capacity);
    char *last = first;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        fail_on_file("decode", file);
    size_t converted = iconv(converter, (char **)&source.data, &source.size, &last, &capacity);
    iconv_close(converter);
    REQUIRE(converted != (size_t)-1, "%s begins as UTF-16, but is not: is the file truncated?", file);
    return (byte_span){first, (size_t)(last - first)};
}

byte_span source_decode(arena *owner, const char *file, byte_span source) {
    if (begins_with(source, "\xFF\xFE") || begins_with(source, "\xFE\xFF"))
        return from_utf16(owner, file, source);
    return begins_with(source, "\xEF\xBB\xBF") ? (byte_span){(const char *)source.data + 3, source.size - 3}
                                               : source;
}
