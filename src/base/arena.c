#include "base/arena.h"

#include <limits.h>
#include <string.h>

enum { ALIGNMENT = 16, SMALLEST_BLOCK = 2048, LARGEST_BLOCK = 1 << 20 };

typedef struct arena_block {
    struct arena_block *previous;
    _Alignas(ALIGNMENT) char bytes[];
} arena_block;

typedef struct arena_cleanup {
    struct arena_cleanup *previous;
    void (*release)(void *);
    void *resource;
} arena_cleanup;

arena arena_make(const tz_allocator *allocator) {
    return (arena){.allocator = *allocator};
}

void arena_destroy(arena *owner) {
    for (arena_cleanup *cleanup = owner->cleanups; cleanup; cleanup = cleanup->previous)
        cleanup->release(cleanup->resource);
    for (arena_block *block = owner->blocks; block;) {
        arena_block *previous = block->previous;
        memory_free(&owner->allocator, block);
        block = previous;
    }
    *owner = arena_make(&owner->allocator);
}

static char *add_block(arena *owner, size_t bytes) {
    arena_block *block = owner->allocator.allocate(sizeof *block + bytes, ALIGNMENT, owner->allocator.user);
    if (!block)
        return NULL;
    block->previous = owner->blocks;
    owner->blocks = block;
    owner->footprint += block_weight(sizeof *block + bytes);
    return block->bytes;
}

static void *try_allocate(arena *owner, size_t bytes) {
#ifdef SEPARATE_ALLOCATIONS /* for the fuzzers, whose sanitizer then sees where each one ends */
    return add_block(owner, bytes);
#endif
    /* Even nothing gets an address of its own. */
    bytes = bytes ? (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1) : ALIGNMENT;
    if (bytes > owner->available) {
        size_t block_bytes =
            owner->footprint < LARGEST_BLOCK ? owner->footprint + SMALLEST_BLOCK : LARGEST_BLOCK;
        if (bytes > block_bytes / 2)
            return add_block(owner, bytes);
        char *block = add_block(owner, block_bytes);
        if (!block)
            return NULL;
        owner->next = block;
        owner->available = block_bytes;
    }
    owner->next += bytes;
    owner->available -= bytes;
    return owner->next - bytes;
}

static void *allocate(arena *owner, size_t count, size_t item_bytes) {
    size_t bytes = 0;
    bool too_large = __builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 2;
    void *memory = too_large ? NULL : try_allocate(owner, bytes);
    if (!memory)
        fail_out_of_memory();
    return memory;
}

void *arena_allocate(arena *owner, size_t count, size_t item_bytes) {
    return memset(allocate(owner, count, item_bytes), 0, count * item_bytes);
}

void *arena_copy(arena *owner, const void *source, size_t bytes) {
    void *copy = allocate(owner, bytes, 1);
    copy_bytes(copy, source, bytes);
    return copy;
}

const char *arena_string(arena *owner, const char *string) {
    return string ? arena_copy(owner, string, strlen(string) + 1) : NULL;
}

void arena_defer(arena *owner, void (*release)(void *resource), void *resource) {
    arena_cleanup *cleanup = try_allocate(owner, sizeof *cleanup);
    if (!cleanup) {
        release(resource);
        fail_out_of_memory();
    }
    *cleanup = (arena_cleanup){owner->cleanups, release, resource};
    owner->cleanups = cleanup;
}

void arena_release_early(arena *owner, const void *resource) {
    for (arena_cleanup **link = &owner->cleanups; *link; link = &(*link)->previous) {
        arena_cleanup *cleanup = *link;
        if (cleanup->resource == resource) {
            *link = cleanup->previous;
            cleanup->release(cleanup->resource);
            return;
        }
    }
}

static void destroy_child(void *child) {
    arena_destroy(child);
}

arena *arena_child(arena *owner) {
    arena *child = NEW(owner, arena, 1);
    *child = arena_make(&owner->allocator);
    arena_defer(owner, destroy_child, child);
    return child;
}

void *arena_make_room(arena *owner, void *items, int count, int *capacity, size_t item_bytes) {
    if (count < *capacity)
        return items;
    if (count > INT_MAX / 2)
        fail_out_of_memory();
    int larger = count < 4 ? 4 : 2 * count;
    void *moved = allocate(owner, (size_t)larger, item_bytes);
    copy_bytes(moved, items, (size_t)count * item_bytes);
    *capacity = larger;
    return moved;
}
