/* Users' files. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/text.h"

/* A file or a pipe, whose start can be looked at before memory is taken for the rest. */
typedef struct file_text {
    const char *path;
    int *descriptor;
    size_t size; /* 0 for a pipe */
    text contents;
    bool is_whole;
} file_text;

/* Reads all of it, or at least `bytes`. */
file_text file_read_start(arena *owner, const char *path, size_t bytes);
/* Fails if it has more than `limit` bytes in all. */
void file_read_rest(file_text *file, size_t limit);
void require_size_within(const char *path, size_t bytes, size_t limit);
/* Fails with errno's meaning, as "cannot VERB PATH: why". */
_Noreturn void fail_on_file(const char *verb, const char *path);

#endif
