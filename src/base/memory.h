/* All heap memory goes through a tz_allocator. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "tenzr/context.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

enum { CACHE_LINE = 64 };

typedef struct byte_span {
    const void *data;
    size_t size;
} byte_span;

extern const tz_allocator system_allocator;

/* What a block costs, with the headers that a budget and a usual allocator put before it. */
static inline size_t block_weight(size_t bytes) {
    return bytes + 32;
}

/* Zeroed, or NULL. */
void *memory_new(const tz_allocator *allocator, size_t bytes);
/* Uninitialised and on a cache line, or NULL. */
void *memory_aligned(const tz_allocator *allocator, size_t bytes);
void memory_free(const tz_allocator *allocator, void *memory);

/* memcpy that takes NULL when there is nothing to copy. */
void copy_bytes(void *destination, const void *source, size_t bytes);

/* Copies a struct that begins with its own size into this version's, zeroing the fields that the caller's
 * version lacks. NULL gives all zeros. False if no version has that size, or an unknown field is set. */
bool options_read(void *out_options, size_t bytes, const void *given);
/* The message for that, with a place for the op's name. */
#define OPTIONS_REFUSED "%s: the size of its options is not set, or they use a field that this version lacks"

#endif
