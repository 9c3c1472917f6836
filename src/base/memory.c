#include "base/memory.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LARGEST_OPTIONS = 1 << 16, HUGE_PAGE = 2 << 20 };

/* On small pages, a kernel that strides through a large tensor waits for address translation. */
static void *system_allocate(size_t bytes, size_t alignment, void *user) {
    (void)user;
    void *memory = NULL;
    if (posix_memalign(&memory, bytes < HUGE_PAGE ? alignment : HUGE_PAGE, bytes) != 0)
        return NULL;
    if (bytes >= HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void system_deallocate(void *memory, void *user) {
    (void)user;
    free(memory);
}

const tz_allocator system_allocator = {system_allocate, system_deallocate, NULL};

void *memory_new(const tz_allocator *allocator, size_t bytes) {
    void *memory = allocator->allocate(bytes, alignof(max_align_t), allocator->user);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *memory_aligned(const tz_allocator *allocator, size_t bytes) {
    return allocator->allocate(bytes, CACHE_LINE, allocator->user);
}

void memory_free(const tz_allocator *allocator, void *memory) {
    if (memory)
        allocator->deallocate(memory, allocator->user);
}

void copy_bytes(void *destination, const void *source, size_t bytes) {
    if (bytes > 0)
        memcpy(destination, source, bytes);
}

bool options_read(void *out_options, size_t bytes, const void *given) {
    memset(out_options, 0, bytes);
    if (!given)
        return true;
    size_t given_bytes = *(const size_t *)given;
    /* No version has only its size, which is what sizeof gives for a pointer, or ends within a word. */
    if (given_bytes <= sizeof(size_t) || given_bytes % sizeof(size_t) != 0 || given_bytes > LARGEST_OPTIONS)
        return false;
    for (size_t i = bytes; i < given_bytes; i++)
        if (((const char *)given)[i] != 0)
            return false;
    memcpy(out_options, given, given_bytes < bytes ? given_bytes : bytes);
    return true;
}
