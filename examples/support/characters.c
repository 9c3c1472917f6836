#include "characters.h"

#include "basics.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <zlib.h>

enum { CODE_POINTS = 0x110000, BYTE_ORDER_MARK = 0xfeff };

static char *read_string(const char *path) {
    FILE *file = fopen(path, "rb");
    char *string = NULL;
    size_t capacity = 0;
    ssize_t length = file ? getdelim(&string, &capacity, '\0', file) : -1;
    if (length < 1)
        quit("%s: %s", path, file && feof(file) ? "it is empty" : strerror(errno));
    if (string[length - 1] == '\0')
        quit("%s: it has NUL bytes, as UTF-16 and binary files do; save it as UTF-8", path);
    fclose(file);
    return string;
}

static wchar_t *decode(const char *path, const char *string) {
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        quit("this system lacks the locale C.UTF-8");
    size_t capacity = strlen(string) + 1;
    wchar_t *points = calloc(capacity, sizeof *points);
    if (!points)
        quit("%s: there is no memory for it", path);
    bool is_valid = mbstowcs(points, string, capacity) != (size_t)-1;
    for (size_t i = 0; is_valid && points[i]; i++)
        is_valid = points[i] < CODE_POINTS; /* glibc decodes more than Unicode has */
    if (!is_valid)
        quit("%s: its encoding is not UTF-8; save it as UTF-8", path);
    return points;
}

/* Returns the new length. */
static size_t normalise(wchar_t *points) {
    size_t kept = 0;
    for (size_t i = 0; points[i]; i++)
        if (points[i] != BYTE_ORDER_MARK && (points[i] != '\r' || points[i + 1] != '\n'))
            points[kept++] = points[i] == '\r' ? '\n' : points[i];
    return kept;
}

/* Overwrites each code point with its place in the alphabet, which is in order of appearance. */
static tz_tensor *take_alphabet(wchar_t *points, size_t length) {
    static int32_t alphabet[CODE_POINTS];
    static int32_t places[CODE_POINTS];
    int32_t count = 0;
    for (size_t i = 0; i < length; i++) {
        int32_t *place = &places[points[i]];
        if (*place >= count || alphabet[*place] != points[i]) {
            *place = count;
            alphabet[count++] = points[i];
        }
        points[i] = *place;
    }
    return tz_constant(TZ_I32, TZ_DIMS(count), alphabet);
}

tz_set *characters_read(const char *path) {
    char *string = read_string(path);
    wchar_t *points = decode(path, string);
    free(string);
    size_t length = normalise(points);
    uint32_t checksum = (uint32_t)crc32_z(0, (const Bytef *)points, length * sizeof *points);
    tz_set *corpus = tz_set_new();
    tz_put(corpus, "checksum", tz_constant(TZ_U32, TZ_NO_DIMS, &checksum));
    tz_put(corpus, "alphabet", take_alphabet(points, length));
    tz_put(corpus, "text", tz_constant(TZ_I32, TZ_DIMS((int64_t)length), points));
    free(points);
    check(tz_set_status(corpus, &last_error));
    return corpus;
}

void characters_print(const int32_t *points, int count) {
    for (int i = 0; i < count; i++)
        printf("%lc", (wint_t)points[i]);
    putchar('\n');
}
