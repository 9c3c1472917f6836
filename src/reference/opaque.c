/* Calls, loops, branches, LAPACK and users' kernels. */
#include "reference/evaluation.h"
#include "runtime/routine.h"
#include "txpr/registry.h"

void opaque_prepare(arena *owner, reference_step *step) {
    const operation *op = &step->instruction->op;
    if (op->kind == TZ_OP_CUSTOM) {
        step->definition = tz_op_at((int)op->custom->definition);
        step->scratch_bytes = (step->instruction->operand_count + 1) * (int64_t)sizeof(tz_array);
        if (!step->definition->kernel)
            fail(TZ_UNSUPPORTED, "%s: the op has no composition and no kernel, so it cannot run here",
                 step->definition->name);
    }
    if (op->kind == TZ_OP_LAPACK) {
        step->library = routine_prepare(owner, step->source, step->instruction, 0);
        step->scratch_bytes = step->library->workspace_bytes;
    }
    if (op->kind == TZ_OP_EXCHANGE)
        step->scratch_bytes = 2 * (int64_t)op->exchange->replicas.size;
    step->regions = NEW(owner, const reference_block *, op->region_count);
    for (int i = 0; i < op->region_count; i++) {
        step->regions[i] = block_prepare(owner, op->regions[i]);
        step->scratch_bytes = max64(step->scratch_bytes, block_scratch_bytes(step->regions[i]));
    }
}

static tz_status run_region(const evaluation *site, int64_t region, int first_input, void *const *outputs) {
    return block_run(site->step->regions[region], (const void *const *)site->data + first_input, outputs,
                     site->scratch, site->call);
}

static void copy_operands(const evaluation *site) {
    for (int i = 0; i < site->count; i++)
        slot_copy(site, site->count + i, i);
}

/* The results hold the carries throughout. */
static tz_status evaluate_while(const evaluation *site) {
    copy_operands(site);
    for (;;) {
        bool again = false;
        tz_status status = run_region(site, 0, site->count, (void *[]){&again});
        if (status == TZ_OK && again)
            status = run_region(site, 1, site->count, site->data + site->count);
        if (status != TZ_OK || !again)
            return status;
    }
}

static tz_status evaluate_case(const evaluation *site) {
    int64_t branch = slot_index(site, 0, 0);
    int last = site->op->region_count - 1;
    return run_region(site, branch < 0 || branch > last ? last : branch, 1, site->data + site->count);
}

static tz_status evaluate_kernel(const evaluation *site) {
    const tz_op_definition *definition = site->step->definition;
    tz_array *arrays = (tz_array *)site->scratch;
    for (int slot = 0; slot <= site->count; slot++)
        arrays[slot] =
            (tz_array){slot_type(site, slot)->dtype, slot_type(site, slot)->shape, site->data[slot]};
    tz_error reported = {0};
    tz_status status =
        definition->kernel(arrays, site->count, &arrays[site->count], &reported, definition->user);
    return status == TZ_OK ? TZ_OK : definition_error(definition, status, &reported, site->call->error);
}

tz_status evaluate_opaque(const evaluation *site) {
    if (op_is(site->op->kind, CALLS))
        return run_region(site, 0, 0, site->data + site->count);
    switch (site->op->kind) {
    case TZ_OP_BARRIER:
    case TZ_OP_SHARDING:
        copy_operands(site);
        return TZ_OK;
    case TZ_OP_WHILE:
        return evaluate_while(site);
    case TZ_OP_CASE:
        return evaluate_case(site);
    case TZ_OP_LAPACK:
        for (int64_t task = 0; task < site->step->library->tasks; task++)
            site->step->library->run(site->call, site->step->library->job, site->data, task, site->scratch);
        return TZ_OK;
    case TZ_OP_CHECK:
        return evaluate_check(site);
    case TZ_OP_EXCHANGE:
        return evaluate_exchange(site);
    default:
        return evaluate_kernel(site);
    }
}
