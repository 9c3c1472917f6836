#include "input.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, values);
    fputs("\n", stderr);
    va_end(values);
    _Exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t item_bytes) {
    void *memory = calloc(count ? count : 1, item_bytes);
    if (!memory)
        fail("out of memory");
    return memory;
}

char *path_in(const char *folder, const char *name) {
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        fail("out of memory");
    return path;
}

char *read_text(const char *path) {
    static const char MARK[] = "\uFEFF";
    FILE *file = fopen(path, "rb");
    if (!file)
        fail("cannot open %s: %s", path, strerror(errno));
    char *text = NULL;
    ssize_t length = getdelim(&text, &(size_t){0}, '\0', file);
    if (length < 0)
        fail("cannot read %s: %s", path, ferror(file) ? strerror(errno) : "it is empty");
    if (text[length - 1] == '\0')
        fail("%s: it is not text in UTF-8", path);
    fclose(file);
    size_t skipped = strncmp(text, MARK, strlen(MARK)) == 0 ? strlen(MARK) : 0;
    return memmove(text, text + skipped, (size_t)length + 1 - skipped);
}

char *cut_line(char **rest) {
    char *line = *rest;
    char *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    *end = '\0';
    return line;
}

json_t *read_object(const char *path) {
    char *text = read_text(path);
    json_error_t problem;
    json_t *object = json_loads(text, 0, &problem);
    free(text);
    if (!object)
        fail("%s:%d: it is not valid JSON: %s", path, problem.line, problem.text);
    if (!json_is_object(object))
        fail("%s: it is not a JSON object", path);
    return object;
}
