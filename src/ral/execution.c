/* The services of an execution context. */
#include "ral/execution.h"

#include "ral/float_mode.h"

enum { MOST_RANGES = 64, CLAIMS_PER_RANGE = 8 };

typedef struct task_range {
    _Alignas(LINE_BYTES) int64_t next;
    int64_t end;
} task_range;

/* Each part starts on its own range of the tasks, so that from one action to the next a thread finds its data
 * in its own cache. It then takes from the others', so a part that comes late, or never, costs nothing. */
typedef struct shared_action {
    execution *context;
    const action *doing;
    void *const *buffers;
    char *workspaces;
    int64_t claim;
    int range_count;
    task_range ranges[MOST_RANGES];
} shared_action;

static inline void do_tasks(execution *context, const action *doing, void *const *buffers, int64_t first,
                            int64_t end, void *workspace) {
    for (int64_t task = first; task < end && !is_cancelled(context); task++) {
        for (int i = 0; i < doing->stage_count; i++)
            doing->stages[i].kernel(context, buffers + doing->stages[i].first_buffer, task, workspace);
        if (doing->routine)
            doing->routine(context, doing->job, buffers, task, workspace);
    }
}

static void do_part(void *shared, int part) {
    shared_action *job = shared;
    uint64_t mode = enter_float_mode(job->context->links->flushes_denormals);
    char *workspace = job->workspaces + part * job->doing->workspace_bytes;
    for (int i = 0; i < job->range_count; i++) {
        task_range *range = &job->ranges[(part + i) % job->range_count];
        while (__atomic_load_n(&range->next, __ATOMIC_RELAXED) < range->end) {
            int64_t first = __atomic_fetch_add(&range->next, job->claim, __ATOMIC_RELAXED);
            do_tasks(job->context, job->doing, job->buffers, first, least(first + job->claim, range->end),
                     workspace);
        }
    }
    change_float_mode(mode);
}

__attribute__((noinline)) static void share_action(execution *context, const action *doing,
                                                   void *const *buffers, char *workspaces, int parts) {
    shared_action job;
    int count = (int)least(parts, MOST_RANGES);
    job.context = context;
    job.doing = doing;
    job.buffers = buffers;
    job.workspaces = workspaces;
    job.claim = doing->tasks / parts >= CLAIMS_PER_RANGE ? doing->tasks / parts / CLAIMS_PER_RANGE : 1;
    job.range_count = count;
    for (int i = 0; i < count; i++) {
        job.ranges[i].next = (doing->tasks * i + count - 1) / count;
        job.ranges[i].end = (doing->tasks * (i + 1) + count - 1) / count;
    }
    context->host->parallel_for(parts, do_part, &job, context->host->user);
}

static int parts_for(const execution *context, const action *doing) {
    const tz_host *host = context->host;
    if (!doing->is_shared || !host || !host->parallel_for)
        return 1;
    return (int)least(doing->tasks, least(host->threads, context->links->threads));
}

/* The services have one type, whichever of their arguments they need. */
#define SERVICE(name)                                                                                        \
    RAL_API uintptr_t name(execution *context, __attribute__((unused)) int64_t number,                       \
                           __attribute__((unused)) void *a, __attribute__((unused)) void *b)

SERVICE(receive_input) {
    return (uintptr_t)context->inputs[number];
}

SERVICE(receive_constant) {
    return (uintptr_t)context->links->constants[number];
}

SERVICE(receive_prepared) {
    return (uintptr_t)context->prepared;
}

SERVICE(send_output) {
    return (uintptr_t)context->outputs[number];
}

SERVICE(allocate_scratch) {
    const tz_allocator *allocator = context->host ? &context->host->allocator : NULL;
    if (context->scratch)
        return (uintptr_t)context->scratch;
    if (!allocator || !allocator->allocate || !allocator->deallocate)
        context->status = TZ_INVALID_ARGUMENT;
    else if (!(context->allocated = allocator->allocate((size_t)number, LINE_BYTES, allocator->user)))
        context->status = TZ_OUT_OF_MEMORY;
    return (uintptr_t)context->allocated;
}

SERVICE(run_goes_on) {
    return context->status == TZ_OK && !is_cancelled(context);
}

SERVICE(perform_action) {
    const action *doing = &context->links->actions[number];
    int parts = parts_for(context, doing);
    if (context->status != TZ_OK)
        return 0;
    if (parts > 1)
        share_action(context, doing, a, b, parts);
    else
        do_tasks(context, doing, a, 0, doing->tasks, b);
    return 0;
}

SERVICE(copy_buffer) {
    if (a != b && number > 0 && run_goes_on(context, 0, NULL, NULL))
        __builtin_memcpy(a, b, (size_t)number);
    return 0;
}

RAL_API tz_status execute(kernel_code *entry, execution *context) {
    static const int never = 0;
    const tz_host *host = context->host;
    if (!context->cancel)
        context->cancel = host && host->cancel ? host->cancel : &never;
    uint64_t mode = enter_float_mode(context->links->flushes_denormals);
    entry(context, NULL, 0, NULL);
    change_float_mode(mode);
    if (host && context->allocated)
        host->allocator.deallocate(context->allocated, host->allocator.user);
    return context->status == TZ_OK && is_cancelled(context) ? TZ_CANCELLED : context->status;
}
