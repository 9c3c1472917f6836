/* Plans sorts and top-k. */
#include "cpu/sort.h"

#include "ral/sort.h"

enum { CYCLES_BY_KEYS = 20, CYCLES_BY_COMPARING = 400, CYCLES_FOR_ELEMENT = 3, CYCLES_FOR_WINNER = 200 };

static ranking ranking_of(tz_dtype dtype, bool descends) {
    int64_t bytes = (int64_t)tz_dtype_size(dtype);
    uint64_t sign = UINT64_C(1) << (8 * min64(bytes, 8) - 1);
    return (ranking){bytes, sign,
                     (dtype_is(dtype, SIGNED | REALS) ? sign : 0) ^ (descends ? sign | (sign - 1) : 0),
                     dtype_is(dtype, REALS) ? sign - 1 : 0};
}

/* Enough rows for a task to be worth its call. */
static portion share_rows(const tensor_type *type, int64_t length) {
    enum { ELEMENTS_FOR_TASK = 2048 };
    return (portion){type_elements(type) / length, divide_up(ELEMENTS_FOR_TASK, length)};
}

static void plan_comparator(plan *whole, plan_step *call, sort_job *job) {
    plan *comparator = plan_region(whole, call->origin->op.regions[0], NULL, NULL);
    plan_bands(comparator);
    plan_memory(comparator);
    PUSH(whole->work, call->regions, comparator);
    comparator->entry = &job->comparator;
    job->comparator_bytes = comparator->scratch_bytes;
}

const routine *sort_prepare(plan *whole, plan_step *call) {
    const instruction *step = call->origin;
    const tensor_type *type = operand_type(whole->source, step, 0);
    int64_t length = type->shape.at[*step->op.axis];
    if (length > UINT32_MAX)
        return NULL;
    key_list keys = comparator_keys(whole->work, step->op.regions[0]);
    sort_column *columns = NEW(whole->lasting, sort_column, step->operand_count);
    sort_job *job = NEW(whole->lasting, sort_job, 1);
    *job = (sort_job){share_rows(type, length), length, dims_strides(&type->shape).at[*step->op.axis],
                      .count = step->operand_count, columns};
    if (keys_are_operands(step->op.regions[0], keys))
        job->key_count = keys.count;
    else
        plan_comparator(whole, call, job);
    for (int i = 0; i < job->count; i++)
        columns[i] = (sort_column){ranking_of(operand_type(whole->source, step, i)->dtype,
                                              i < job->key_count && keys.at[i].descends),
                                   whole->fused->is_stored[step->result + i]};
    routine sort = {"sort",
                    sort_rows,
                    job,
                    task_count(job->work),
                    job->comparator_bytes + 2 * (job->count + length) * (int64_t)sizeof(uint64_t),
                    (job->key_count ? CYCLES_BY_KEYS : CYCLES_BY_COMPARING) * type_elements(type)};
    return arena_copy(whole->lasting, &sort, sizeof sort);
}

const routine *top_k_prepare(plan *whole, plan_step *call) {
    const tensor_type *type = operand_type(whole->source, call->origin, 0);
    int64_t length = type->shape.at[type->shape.count - 1];
    top_k_job job = {share_rows(type, length), length, *call->origin->op.k, ranking_of(type->dtype, false)};
    routine selection = {"top_k",
                         select_rows,
                         arena_copy(whole->lasting, &job, sizeof job),
                         task_count(job.work),
                         job.k * (int64_t)sizeof(candidate),
                         job.work.items * (CYCLES_FOR_ELEMENT * length + CYCLES_FOR_WINNER * job.k)};
    return arena_copy(whole->lasting, &selection, sizeof selection);
}
