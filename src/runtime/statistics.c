/* What a user can ask of a context's memory. */
#include "base/lock.h"
#include "runtime/context.h"

#include <malloc.h>
#include <string.h>

tz_status tz_context_memory_statistics(tz_context *context, tz_memory_statistics *out_statistics,
                                       tz_error *error) {
    if (!out_statistics || out_statistics->size < sizeof(size_t))
        return error_set(error, TZ_INVALID_ARGUMENT,
                         "memory: out_statistics is NULL, or its size is not set");
    context = context_or_default(context);
    tz_memory_statistics now = {
        out_statistics->size, context->funds->limit, atomic_load(&context->funds->held),
        .cache_bytes = cache_weight(&context->cached), .peak_bytes = atomic_load(&context->funds->peak)};
    const buffer_pool *pool = &context->buffers;
    lock_take(lock_of(pool));
    now.buffer_bytes = pool->busy_bytes;
    now.idle_bytes = pool->idle_bytes;
    now.buffer_requests = pool->requests;
    now.buffer_reuses = pool->reuses;
    lock_give(lock_of(pool));
    memcpy(out_statistics, &now, now.size < sizeof now ? now.size : sizeof now);
    return TZ_OK;
}

void tz_context_trim(tz_context *context) {
    context = context_or_default(context);
    buffer_pool_trim(&context->buffers, &context->allocator);
#ifdef __GLIBC__
    /* Otherwise malloc would keep the pages of all but the largest. */
    if (context->funds->source.allocate == system_allocator.allocate)
        malloc_trim(0);
#endif
}
