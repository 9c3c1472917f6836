/* Bytes that are read once, in order: a file, a pipe or a member of an archive. */
#ifndef IO_READER_H
#define IO_READER_H

#include "graph/tensor.h"

#define UNKNOWN_SIZE UINT64_MAX

typedef struct reader {
    const char *name;   /* for messages */
    uint64_t remaining; /* UNKNOWN_SIZE for a pipe */
    /* Gives fewer than `bytes` only at the end. It may fail. */
    size_t (*read)(const struct reader *self, void *out_data, size_t bytes);
    void *handle;
    struct mapping *mapped; /* or NULL */
} reader;

/* It is closed with `holder`. */
reader reader_open(arena *holder, const char *path);
/* The same for a regular file, through a mapping that lasts as long as anything borrows from it. */
reader reader_map(arena *holder, const char *path);
/* The next bytes of a mapped file, which must be there, in place. */
buffer *reader_borrow(arena *holder, reader *in, size_t bytes, size_t alignment);
/* Returns how many of the bytes there were. */
size_t read_up_to(reader *in, void *out_data, size_t bytes);
/* The same for the bytes that tell a format, of which there must be some. */
size_t read_start(reader *in, char *out_start, size_t bytes);
/* These fail, saying that `what` is cut short. Ask before allocating, because a header may lie. */
void require_remaining(const reader *in, uint64_t bytes, const char *what);
void read_exactly(reader *in, void *out_data, size_t bytes, const char *what);
/* Counts what another library takes from malloc against the context's limit, until `holder` is destroyed. */
void charge_for(arena *holder, const reader *in, const char *part, uint64_t bytes);
/* An unsigned little-endian number. */
uint64_t number_at(const void *bytes, size_t count);

/* What messages call the array `name` of the archive at `path`. */
const char *member_label(arena *owner, const char *path, const char *name);

/* How a file holds a tensor's elements. */
typedef struct encoding {
    tensor_type type;
    bool is_big_endian;
    bool is_column_major;
} encoding;

/* A tensor in the innermost scope, from the next bytes. Its type has been checked. */
tz_tensor *read_tensor(arena *work, reader *in, const encoding *stored);

#endif
