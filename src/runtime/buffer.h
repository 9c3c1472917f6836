/* Reference-counted storage for tensors and scratch. Freed buffers wait in their context's pool, because the
 * page faults of fresh memory can cost more than the kernel that fills it. */
#ifndef RUNTIME_BUFFER_H
#define RUNTIME_BUFFER_H

#include "runtime/object.h"

#include <stdatomic.h>

typedef struct device_array device_array;

typedef struct buffer {
    atomic_int references;
    int size_class;
    tz_context *context;
    struct buffer *next_idle;
    char *_Atomic data; /* `room`, unless the buffer is borrowed; NULL while it is only on devices */
    /* A borrowed buffer is read-only. If it is misaligned for its dtype, it may move to a copy. */
    object *lender;
    size_t misaligned_bytes;
    struct buffer *_Atomic copy; /* also of what was fetched from devices */
    device_array *_Atomic on_devices;
    atomic_bool is_pinned; /* its room, by its context's devices */
    _Alignas(CACHE_LINE) char room[];
} buffer;

enum { SIZE_CLASSES = 4 * 64 };

/* Zero is empty. It changes only under lock_of(pool). */
typedef struct buffer_pool {
    buffer *idle[SIZE_CLASSES];
    size_t idle_bytes;
    size_t busy_bytes;
    size_t peak_bytes;
    size_t spare_bound; /* on what it holds beyond its peak */
    int64_t requests;
    int64_t reuses;
} buffer_pool;

/* Frees the idle buffers. False if there were none. */
bool buffer_pool_trim(buffer_pool *pool, const tz_allocator *allocator);

/* Uninitialised. The reference is `holder`'s. */
buffer *buffer_new(arena *holder, tz_context *context, size_t bytes);
buffer *buffer_copy(arena *holder, tz_context *context, const void *data, size_t bytes);
/* Memory that stays valid while `lender` is retained. Its elements should be aligned to `alignment`. */
buffer *buffer_borrow(arena *holder, object *lender, const char *data, size_t bytes, size_t alignment);
/* Makes `copy` hold its data from now on, unless another does already, and returns the data. */
char *buffer_move(buffer *storage, buffer *copy);
char *buffer_fetch(arena *work, buffer *storage);

/* Its data, which is fetched if it is only on devices. */
static inline char *buffer_on_host(arena *work, buffer *storage) {
    char *data = storage->data;
    return data ? data : buffer_fetch(work, storage);
}

/* The same, and makes the data aligned for its dtype, from now on. Threads that are reading it may go on
 * doing so. */
void buffer_align(arena *work, buffer *storage);
/* The bytes of its room. */
size_t buffer_capacity(const buffer *storage);
/* The bytes that it keeps from the allocator. */
size_t buffer_weight(const buffer *storage);
/* These ignore NULL. */
buffer *buffer_retain(buffer *storage);
void buffer_release(buffer *storage);
/* Gives the caller's reference to `holder`. */
buffer *buffer_give(arena *holder, buffer *storage);

#endif
