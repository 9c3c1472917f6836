#include "runtime/buffer.h"

#include "runtime/context.h"

/* The pool is emptied when it would hold more than this beyond twice what was ever in use at once. */
enum { SPARE_BYTES = 16 << 20 };

/* There are four classes to each doubling, so at most a fifth of a buffer is wasted. */
static size_t class_bytes(int size_class) {
    return (size_t)(4 + size_class % 4) << (size_class / 4 + 4);
}

static int class_of(size_t bytes) {
    if (bytes <= class_bytes(0))
        return 0;
    int shift = 61 - __builtin_clzll(bytes - 1);
    return 4 * (shift - 4) + (int)((bytes - 1) >> shift) - 3;
}

void buffer_pool_initialize(buffer_pool *pool) {
    pthread_mutex_init(&pool->lock, NULL);
}

static void free_idle(buffer_pool *pool, const tz_allocator *allocator) {
    for (int size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        while (pool->idle[size_class]) {
            buffer *idle = pool->idle[size_class];
            pool->idle[size_class] = idle->next_idle;
            memory_free(allocator, idle);
        }
    }
    pool->idle_bytes = 0;
}

void buffer_pool_destroy(buffer_pool *pool, const tz_allocator *allocator) {
    free_idle(pool, allocator);
    pthread_mutex_destroy(&pool->lock);
}

static buffer *take_locked(buffer_pool *pool, const tz_allocator *allocator, int size_class) {
    size_t bytes = class_bytes(size_class);
    buffer *taken = pool->idle[size_class];
    if (taken) {
        pool->idle[size_class] = taken->next_idle;
        pool->idle_bytes -= bytes;
        return taken;
    }
    if (pool->idle_bytes + pool->busy_bytes + bytes > 2 * pool->peak_bytes + SPARE_BYTES)
        free_idle(pool, allocator);
    taken = memory_aligned(allocator, sizeof *taken + bytes);
    if (taken || pool->idle_bytes == 0)
        return taken;
    free_idle(pool, allocator);
    return memory_aligned(allocator, sizeof *taken + bytes);
}

buffer *buffer_new(arena *holder, tz_context *context, size_t bytes) {
    if (bytes > SIZE_MAX / 4)
        fail_out_of_memory();
    buffer_pool *pool = &context->buffers;
    int size_class = class_of(bytes);
    pthread_mutex_lock(&pool->lock);
    buffer *taken = take_locked(pool, &context->allocator, size_class);
    pool->busy_bytes += taken ? class_bytes(size_class) : 0;
    if (pool->peak_bytes < pool->busy_bytes)
        pool->peak_bytes = pool->busy_bytes;
    pthread_mutex_unlock(&pool->lock);
    if (!taken)
        fail(TZ_OUT_OF_MEMORY, "out of memory for a buffer of %zu bytes", bytes);
    *taken = (buffer){1, size_class, context_retain(context), .data = taken->room};
    return buffer_give(holder, taken);
}

buffer *buffer_copy(arena *holder, tz_context *context, const void *data, size_t bytes) {
    buffer *copy = buffer_new(holder, context, bytes);
    copy_bytes(copy->data, data, bytes);
    return copy;
}

buffer *buffer_borrow(arena *holder, object *lender, const char *data, size_t bytes, size_t alignment) {
    buffer *borrowed = buffer_new(holder, lender->context, 0);
    borrowed->data = (char *)data;
    borrowed->lender = object_retain(lender);
    borrowed->misaligned_bytes = (uintptr_t)data % alignment ? bytes : 0;
    return borrowed;
}

void buffer_align(arena *work, buffer *storage) {
    if (storage->misaligned_bytes == 0)
        return;
    if (!atomic_load(&storage->copy)) {
        buffer *copy = buffer_copy(work, storage->context, storage->data, storage->misaligned_bytes);
        if (atomic_compare_exchange_strong(&storage->copy, &(buffer *){NULL}, copy))
            buffer_retain(copy);
    }
    storage->data = atomic_load(&storage->copy)->room;
}

buffer *buffer_retain(buffer *storage) {
    if (storage)
        atomic_fetch_add_explicit(&storage->references, 1, memory_order_relaxed);
    return storage;
}

void buffer_release(buffer *storage) {
    if (!storage || atomic_fetch_sub(&storage->references, 1) > 1)
        return;
    object_release(storage->lender);
    buffer_release(storage->copy);
    tz_context *context = storage->context;
    buffer_pool *pool = &context->buffers;
    pthread_mutex_lock(&pool->lock);
    storage->next_idle = pool->idle[storage->size_class];
    pool->idle[storage->size_class] = storage;
    pool->idle_bytes += class_bytes(storage->size_class);
    pool->busy_bytes -= class_bytes(storage->size_class);
    pthread_mutex_unlock(&pool->lock);
    tz_context_release(context);
}

static void release_given(void *storage) {
    buffer_release(storage);
}

buffer *buffer_give(arena *holder, buffer *storage) {
    arena_defer(holder, release_given, storage);
    return storage;
}
