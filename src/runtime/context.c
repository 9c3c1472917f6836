#include "runtime/context.h"

#include "base/shape.h"
#include "runtime/affinity.h"
#include "runtime/cgroup.h"

#include <pthread.h>
#include <sys/sysinfo.h>

/* One part in POOL_SHARE of the cache's bytes is for idle buffers. */
enum { DEFAULT_CACHE_BYTES = 256 << 20, POOL_SHARE = 4 };

/* Static, so that making it cannot fail. It keeps its first reference for good. */
static tz_context default_context;
static budget default_funds;
static pthread_once_t default_made = PTHREAD_ONCE_INIT;

static int64_t machine_bytes(void) {
    struct sysinfo facts;
    return sysinfo(&facts) == 0 ? (int64_t)((facts.totalram + facts.totalswap) * facts.mem_unit) : INT64_MAX;
}

/* Linux grants more memory than there is, and kills the process that touches it. So the limit is below what
 * there is, and leaves an eighth to the rest of the process. */
static tz_context_options with_defaults(tz_context_options options) {
    if (!options.allocator.allocate)
        options.allocator = system_allocator;
    if (!options.cache_bytes)
        options.cache_bytes = DEFAULT_CACHE_BYTES;
    if (options.threads && options.memory_limit)
        return options;
    cgroup_limits group = cgroup_read("");
    if (!options.threads)
        options.threads = (int)min64(min64(affinity_count(), group.cpus), MOST_THREADS);
    if (!options.memory_limit)
        options.memory_limit = (size_t)min64(machine_bytes(), group.bytes) / 8 * 7;
    return options;
}

static bool reclaim(void *owner) {
    tz_context *context = owner;
    return buffer_pool_trim(&context->buffers, &context->allocator) || cache_drop_oldest(&context->cached);
}

static void initialize(tz_context *context, budget *funds, const tz_context_options *options,
                       const struct backend *backend) {
    atomic_init(&context->references, 1);
    atomic_init(&context->users, 1);
    atomic_init(&context->compilations, 0);
    context->funds = funds;
    context->allocator = budget_allocator(funds);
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
    context->buffers.spare_bound = options->cache_bytes / POOL_SHARE;
    cache_initialize(&context->cached, &context->allocator,
                     options->cache_bytes - context->buffers.spare_bound);
    funds->reclaim = reclaim;
    funds->owner = context;
}

static void make_default(void) {
    tz_context_options options = with_defaults((tz_context_options){0});
    budget_initialize(&default_funds, &options.allocator, options.memory_limit);
    initialize(&default_context, &default_funds, &options, NULL);
}

tz_context *context_new(const tz_context_options *options, const struct backend *backend) {
    tz_context_options filled = with_defaults(*options);
    budget *funds = budget_new(&filled.allocator, filled.memory_limit);
    if (!funds)
        return NULL;
    tz_allocator allocator = budget_allocator(funds);
    tz_context *context = memory_new(&allocator, sizeof *context);
    if (context)
        initialize(context, funds, &filled, backend);
    else
        budget_close(funds);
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

void context_release(tz_context *context) {
    if (atomic_fetch_sub(&context->references, 1) > 1)
        return;
    tz_allocator allocator = context->allocator;
    threads_destroy(&context->threads);
    cache_destroy(&context->cached);
    buffer_pool_trim(&context->buffers, &allocator);
    if (context->devices)
        context->devices->close(context->devices);
    budget_close(context->funds);
    memory_free(&allocator, context);
}

tz_context *context_use(tz_context *context) {
    atomic_fetch_add_explicit(&context->users, 1, memory_order_relaxed);
    return context_retain(context);
}

/* A cached trace holds its context, and lasts as long as its function, which may be another context's. */
void tz_context_release(tz_context *context) {
    if (!context)
        return;
    if (atomic_fetch_sub(&context->users, 1) == 1)
        cache_drop_all_owned(&context->cached);
    context_release(context);
}

int64_t tz_context_compilations(tz_context *context) {
    return atomic_load(&context_or_default(context)->compilations);
}

int tz_context_threads(tz_context *context) {
    return context_or_default(context)->threads.count;
}
