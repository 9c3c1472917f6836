/* The pipeline from optimised Txpr to a program of machine code. */
#include "cpu/cpu.h"

#include "cpu/cache_size.h"
#include "cpu/expand.h"
#include "cpu/link.h"

#include <pthread.h>
#include <string.h>

enum { MOST_TARGETS = 4 };

/* Narrow indices keep a kernel of 32-bit values at full width. The margin is for the lanes past an edge. */
static tz_dtype index_dtype_for(const txpr *source) {
    for (int i = 0; i < source->types.count; i++)
        if (type_elements(source->types.at[i]) > (INT32_MAX - UINT16_MAX) >>
            dtype_is(source->types.at[i]->dtype, COMPLEXES))
            return TZ_I64;
    return TZ_I32;
}

/* Asking the CPU is slow under a hypervisor, so it is done once. */
static backend backends[MOST_TARGETS];
static int64_t cache_bytes;
static pthread_once_t host_examined = PTHREAD_ONCE_INIT;

static void examine_host(void);

static void plan_groups(plan *whole) {
    whole->fused = fuse(whole->work, whole->source, whole->donors, whole->bound);
    whole->index_dtype = index_dtype_for(whole->source);
    whole->storage_numbers = NEW(whole->work, int, whole->source->variables.count);
    for (int i = 0; i < whole->fused->groups.count; i++)
        plan_group(whole, &whole->fused->groups.at[i]);
}

plan *plan_region(const plan *outer, const txpr *region, const int *donors, const bool *bound) {
    plan *inner = NEW(outer->work, plan, 1);
    *inner = (plan){outer->work, outer->lasting, outer->request,    region,
                    donors,      bound,          .is_region = true, .machine = outer->machine};
    plan_groups(inner);
    return inner;
}

const plan *cpu_plan(arena *work, arena *lasting, const kir_target *target, const compile_request *request) {
    pthread_once(&host_examined, examine_host);
    plan *whole = NEW(work, plan, 1);
    *whole = (plan){work,
                    lasting,
                    request,
                    txpr_hold(lasting, expand(work, request->source)),
                    request->donors,
                    request->bound,
                    .machine = {target, request->context->host.threads, cache_bytes}};
    plan_groups(whole);
    plan_bands(whole);
    plan_memory(whole);
    return whole;
}

static void compile(const backend *self, arena *work, const compile_request *request, program *out_program) {
    const plan *whole = cpu_plan(work, &out_program->memory, self->target, request);
    if (request->plan_text)
        plan_print(request->plan_text, whole);
    plan_load(whole, (linking){self->target, .links_prepare = true, .links_run = true}, out_program);
}

static void examine_host(void) {
    cache_bytes = second_cache_bytes();
    int count = 0;
    for (int i = 0; i < MOST_TARGETS && kir_target_at(i); i++)
        if (kir_target_at(i)->runs_here())
            backends[count++] = (backend){"cpu", kir_target_at(i)->name, kir_target_at(i), compile};
}

const backend *cpu_backend(const char *isa) {
    pthread_once(&host_examined, examine_host);
    for (int i = 0; i < MOST_TARGETS && backends[i].isa; i++)
        if (!isa || strcmp(isa, backends[i].isa) == 0)
            return &backends[i];
    return NULL;
}
