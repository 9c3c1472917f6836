/* Reading the files of a model's folder. Whatever fails in this example ends the process with a message. */
#ifndef GPT2_INPUT_H
#define GPT2_INPUT_H

#include <jansson.h>

__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);
/* Zeroed. */
void *allocate(size_t count, size_t item_bytes);

/* The caller frees what these return. */
char *path_in(const char *folder, const char *name);
/* Without a byte order mark. */
char *read_text(const char *path);
json_t *read_object(const char *path);

/* Ends the first line at its LF, CRLF or CR, and moves on to the next one, or to NULL. */
char *cut_line(char **rest);

#endif
