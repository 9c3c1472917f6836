#include "runtime/buffer.h"

#include "base/lock.h"
#include "base/shape.h"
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

bool buffer_pool_trim(buffer_pool *pool, const tz_allocator *allocator) {
    buffer *doomed = NULL;
    lock_take(lock_of(pool));
    bool has_idle = pool->idle_bytes > 0;
    for (int size_class = 0; has_idle && size_class < SIZE_CLASSES; size_class++) {
        while (pool->idle[size_class]) {
            buffer *idle = pool->idle[size_class];
            pool->idle[size_class] = idle->next_idle;
            idle->next_idle = doomed;
            doomed = idle;
        }
    }
    pool->idle_bytes = 0;
    lock_give(lock_of(pool));
    while (doomed) {
        buffer *next = doomed->next_idle;
        if (doomed->is_pinned)
            doomed->context->devices->unpin(doomed->context->devices, doomed);
        memory_free(allocator, doomed);
        doomed = next;
    }
    return has_idle;
}

static void count_busy_locked(buffer_pool *pool, size_t bytes) {
    pool->requests++;
    pool->busy_bytes += bytes;
    if (pool->peak_bytes < pool->busy_bytes)
        pool->peak_bytes = pool->busy_bytes;
}

static buffer *take_idle(buffer_pool *pool, int size_class) {
    lock_take(lock_of(pool));
    buffer *taken = pool->idle[size_class];
    if (taken) {
        pool->idle[size_class] = taken->next_idle;
        pool->idle_bytes -= class_bytes(size_class);
        pool->reuses++;
        count_busy_locked(pool, class_bytes(size_class));
    }
    lock_give(lock_of(pool));
    return taken;
}

static bool is_bloated_locked(const buffer_pool *pool, size_t bytes) {
    size_t needed = (size_t)max64((int64_t)pool->peak_bytes, (int64_t)(pool->busy_bytes + bytes));
    size_t held = pool->idle_bytes + pool->busy_bytes + bytes;
    return held > 2 * pool->peak_bytes + SPARE_BYTES || held > needed + pool->spare_bound;
}

static buffer *take_fresh(buffer_pool *pool, const tz_allocator *allocator, size_t bytes) {
    lock_take(lock_of(pool));
    bool is_bloated = is_bloated_locked(pool, bytes);
    lock_give(lock_of(pool));
    if (is_bloated)
        buffer_pool_trim(pool, allocator);
    buffer *taken = memory_aligned(allocator, sizeof *taken + bytes);
    if (!taken && buffer_pool_trim(pool, allocator))
        taken = memory_aligned(allocator, sizeof *taken + bytes);
    if (!taken)
        return NULL;
    lock_take(lock_of(pool));
    count_busy_locked(pool, bytes);
    lock_give(lock_of(pool));
    return taken;
}

buffer *buffer_new(arena *holder, tz_context *context, size_t bytes) {
    if (bytes > SIZE_MAX / 4)
        fail_out_of_memory();
    int size_class = class_of(bytes);
    buffer *taken = take_idle(&context->buffers, size_class);
    bool is_pinned = taken && taken->is_pinned;
    if (!taken)
        taken = take_fresh(&context->buffers, &context->allocator, class_bytes(size_class));
    if (!taken)
        budget_fail(context->funds, "a buffer", bytes, sizeof *taken + CACHE_LINE + class_bytes(size_class));
    *taken = (buffer){1, size_class, context_retain(context), .data = taken->room, .is_pinned = is_pinned};
    return buffer_give(holder, taken);
}

buffer *buffer_copy(arena *holder, tz_context *context, const void *data, size_t bytes) {
    buffer *copy = buffer_new(holder, context, bytes);
    copy_bytes(copy->data, data, bytes);
    return copy;
}

buffer *buffer_borrow(arena *holder, object *lender, const char *data, size_t bytes, size_t alignment) {
    buffer *borrowed = buffer_new(holder, lender->context, 0);
    borrowed->data = bytes ? (char *)data : borrowed->room;
    borrowed->lender = object_retain(lender);
    borrowed->misaligned_bytes = (uintptr_t)data % alignment ? bytes : 0;
    return borrowed;
}

char *buffer_move(buffer *storage, buffer *copy) {
    if (atomic_compare_exchange_strong(&storage->copy, &(buffer *){NULL}, copy))
        buffer_retain(copy);
    char *data = atomic_load(&storage->copy)->room;
    storage->data = data;
    return data;
}

void buffer_align(arena *work, buffer *storage) {
    const char *data = buffer_on_host(work, storage);
    if (storage->misaligned_bytes == 0)
        return;
    buffer *copy = atomic_load(&storage->copy);
    buffer_move(storage, copy ? copy : buffer_copy(work, storage->context, data, storage->misaligned_bytes));
}

size_t buffer_capacity(const buffer *storage) {
    return class_bytes(storage->size_class);
}

size_t buffer_weight(const buffer *storage) {
    return block_weight(CACHE_LINE + sizeof *storage + class_bytes(storage->size_class));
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
    object_release(storage->on_devices);
    buffer_release(storage->copy);
    tz_context *context = storage->context;
    buffer_pool *pool = &context->buffers;
    lock_take(lock_of(pool));
    storage->next_idle = pool->idle[storage->size_class];
    pool->idle[storage->size_class] = storage;
    pool->idle_bytes += class_bytes(storage->size_class);
    pool->busy_bytes -= class_bytes(storage->size_class);
    lock_give(lock_of(pool));
    context_release(context);
}

static void release_given(void *storage) {
    buffer_release(storage);
}

buffer *buffer_give(arena *holder, buffer *storage) {
    arena_defer(holder, release_given, storage);
    return storage;
}
