/* Data as string literals, which compilers read many times faster than lists of numbers. */
#include "aot/writer.h"

#include <string.h>

enum { BYTES_ON_A_LINE = 1024, LONGEST_ESCAPE = 4 };

/* A question mark could begin a trigraph, and a star could begin or end a comment. */
static void write_quoted(text *out, const unsigned char *bytes, size_t count) {
    char *start = text_reserve(out, LONGEST_ESCAPE * count + 2);
    char *next = start;
    *next++ = '"';
    for (const unsigned char *byte = bytes; byte < bytes + count; byte++) {
        if (*byte >= ' ' && *byte <= '~' && !strchr("\"\\?*", *byte)) {
            *next++ = (char)*byte;
            continue;
        }
        *next++ = '\\';
        for (int shift = 6; shift >= 0; shift -= 3)
            *next++ = (char)('0' + (*byte >> shift & 7));
    }
    *next++ = '"';
    out->length += (size_t)(next - start);
}

void write_string(text *out, const char *string) {
    write_quoted(out, (const unsigned char *)string, strlen(string));
}

void write_data(text *out, const char *name, int number, byte_span data) {
    text_reserve(out, (LONGEST_ESCAPE + 1) * data.size);
    text_print(out, "\nstatic const char %s_%d[] __attribute__((aligned(%d))) = \"\"", name, number,
               CACHE_LINE);
    for (size_t done = 0; done < data.size; done += BYTES_ON_A_LINE) {
        text_print(out, "\n");
        write_quoted(out, (const unsigned char *)data.data + done,
                     (size_t)min64((int64_t)(data.size - done), BYTES_ON_A_LINE));
    }
    text_print(out, ";\n");
}
