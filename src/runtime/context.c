#include "runtime/context.h"

enum { DEFAULT_CACHE_BYTES = 256 << 20 };

/* Static, so that making it cannot fail. It keeps its first reference for good. */
static tz_context default_context;
static pthread_once_t default_made = PTHREAD_ONCE_INIT;

static void initialize(tz_context *context, const tz_context_options *options,
                       const struct backend *backend) {
    atomic_init(&context->references, 1);
    atomic_init(&context->compilations, 0);
    context->allocator = options->allocator.allocate ? options->allocator : system_allocator;
    context->backend = backend;
    context->no_fallback = options->no_fallback;
    context->perf_map = options->perf_map;
    context->log = options->log;
    context->log_user = options->log_user;
    context->flushes_denormals = options->flush_denormals;
    threads_initialize(&context->threads, &context->allocator, options->threads);
    context->host = options->host ? *options->host : (tz_host){.size = sizeof(tz_host)};
    context->host.threads = context->threads.count;
    context->host.allocator = context->allocator;
    if (!context->host.parallel_for) {
        context->host.parallel_for = threads_run;
        context->host.user = &context->threads;
    }
    buffer_pool_initialize(&context->buffers);
    cache_initialize(&context->programs, &context->allocator,
                     options->cache_bytes ? options->cache_bytes : DEFAULT_CACHE_BYTES);
}

static void make_default(void) {
    initialize(&default_context, &(tz_context_options){0}, NULL);
}

tz_context *context_new(const tz_context_options *options, const struct backend *backend) {
    tz_context *context =
        memory_new(options->allocator.allocate ? &options->allocator : &system_allocator, sizeof *context);
    if (context)
        initialize(context, options, backend);
    return context;
}

tz_context *context_or_default(tz_context *context) {
    if (context)
        return context;
    pthread_once(&default_made, make_default);
    return &default_context;
}

tz_context *context_retain(tz_context *context) {
    atomic_fetch_add_explicit(&context->references, 1, memory_order_relaxed);
    return context;
}

void context_start_threads(tz_context *context) {
    if (context->host.parallel_for == threads_run)
        threads_start(&context->threads);
}

void tz_context_release(tz_context *context) {
    if (!context || atomic_fetch_sub(&context->references, 1) > 1)
        return;
    tz_allocator allocator = context->allocator;
    threads_destroy(&context->threads);
    cache_destroy(&context->programs);
    buffer_pool_destroy(&context->buffers, &allocator);
    memory_free(&allocator, context);
}

int64_t tz_context_compilations(tz_context *context) {
    return atomic_load(&context_or_default(context)->compilations);
}

int tz_context_threads(tz_context *context) {
    return context_or_default(context)->threads.count;
}
