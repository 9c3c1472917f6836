/* A reader over a memory-mapped file, which tensors can borrow from. */
#include "base/file.h"
#include "graph/scope.h"
#include "io/reader.h"

#include <stdio.h>
#include <sys/mman.h>

typedef struct mapping {
    object header;
    char *start; /* NULL for an empty file, which cannot be mapped */
    size_t bytes;
} mapping;

static void finalize(void *self) {
    mapping *file = self;
    if (file->start)
        munmap(file->start, file->bytes);
}

static const char *next_byte(const reader *in) {
    return in->mapped->start + (in->mapped->bytes - in->remaining);
}

static size_t read_mapped(const reader *self, void *out_data, size_t bytes) {
    size_t count = bytes < self->remaining ? bytes : self->remaining;
    if (count > 0)
        copy_bytes(out_data, next_byte(self), count);
    return count;
}

reader reader_map(arena *holder, const char *path) {
    reader opened = reader_open(holder, path);
    REQUIRE(opened.remaining != UNKNOWN_SIZE, "%s: only a regular file can be mapped", path);
    mapping *file = object_new(holder, scope_context(NULL), sizeof *file, finalize);
    file->bytes = opened.remaining;
    char *start =
        file->bytes ? mmap(NULL, file->bytes, PROT_READ, MAP_PRIVATE, fileno(opened.handle), 0) : NULL;
    if (start == MAP_FAILED)
        fail_on_file("map", path);
    file->start = start;
    return (reader){path, file->bytes, read_mapped, .mapped = file};
}

buffer *reader_borrow(arena *holder, reader *in, size_t bytes, size_t alignment) {
    buffer *borrowed = buffer_borrow(holder, &in->mapped->header, next_byte(in), bytes, alignment);
    in->remaining -= bytes;
    return borrowed;
}
