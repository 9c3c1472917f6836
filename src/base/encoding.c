#include "base/encoding.h"

#include "base/file.h"

#include <iconv.h>
#include <string.h>

bool begins_with(byte_span source, const char *prefix) {
    return source.size >= strlen(prefix) && memcmp(source.data, prefix, strlen(prefix)) == 0;
}

bool is_utf16(byte_span source) {
    return begins_with(source, "\xFF\xFE") || begins_with(source, "\xFE\xFF");
}

int printable_length(const char *string) {
    /* Anything less has a shorter form, or is a control character. */
    static const uint32_t least[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return bytes[0] >= ' ' && bytes[0] <= '~';
    int length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    uint32_t code = bytes[0] & 0x7FU >> length;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    bool is_reserved = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
    return code >= least[length] && code <= 0x10FFFF && !is_reserved ? length : 0;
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
    if (is_utf16(source))
        return from_utf16(owner, file, source);
    return begins_with(source, "\xEF\xBB\xBF") ? (byte_span){(const char *)source.data + 3, source.size - 3}
                                               : source;
}
