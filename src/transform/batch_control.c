/* Batching loops, branches and calls.
 *
 * Where the elements of a batch go different ways, each region runs for all of them and a select keeps what
 * counts. An element that should not be there is given the inputs of one that should, so it cannot fail a
 * check, loop for ever, or put NaN into a finite gradient. */
#include "transform/batch.h"

/* A flag for each element, stretched over the element's own axes. */
static tz_tensor *select_elements(tz_tensor *flags, tz_tensor *if_true, tz_tensor *if_false) {
    return tz_select(broadcast_along(flags, if_true->type.shape, TZ_DIMS(0)), if_true, if_false);
}

/* What is borrowed is a constant, or the lender's gradient would get the borrowers' zeros times its slope. */
static batched *with_stand_ins(arena *work, const batched *given, int count, tz_tensor *is_present) {
    tz_tensor *first = tz_argmax(is_present, 0, false);
    batched *inputs = NEW(work, batched, count);
    for (int i = 0; i < count; i++) {
        inputs[i] = given[i];
        if (given[i].has_batch)
            inputs[i].tensor = select_elements(is_present, given[i].tensor,
                                               tz_stop_gradient(row_at(given[i].tensor, first)));
    }
    return inputs;
}

static tz_tensor *any_of(tz_tensor *flags) {
    return reduce_axes(TZ_OP_OR, flags, TZ_DIMS(0));
}

/* A region's outputs, as the site's results. */
static tensor_array run_region(arena *work, const batch_site *site, const txpr *region,
                               const batched *inputs) {
    const batched *outputs = batch_program(work, region, inputs, site->size);
    tensor_array results = {0};
    for (int i = 0; i < region->outputs.count; i++)
        PUSH(work, results,
             result_has_batch(site, i) ? with_batch(outputs[i], site->size) : outputs[i].tensor);
    return results;
}

static batched *as_carries(arena *work, const batch_site *site, tz_tensor *const *tensors) {
    batched *carries = NEW(work, batched, site->count);
    for (int i = 0; i < site->count; i++)
        carries[i] = (batched){tensors[i], result_has_batch(site, i)};
    return carries;
}

static tz_tensor *goes_on(arena *work, const batch_site *site, tz_tensor *const *carries) {
    return batch_program(work, site->op->regions[0], as_carries(work, site, carries), site->size)->tensor;
}

static tensor_array test_together(arena *work, tz_tensor *const *carries, const void *site) {
    return TENSOR_ARRAY(work, goes_on(work, site, carries));
}

static tensor_array step_together(arena *work, tz_tensor *const *carries, const void *data) {
    const batch_site *site = data;
    return run_region(work, site, site->op->regions[1], as_carries(work, site, carries));
}

/* One more carry says which elements go on. */
static tensor_array test_apart(arena *work, tz_tensor *const *carries, const void *site) {
    return TENSOR_ARRAY(work, any_of(carries[((const batch_site *)site)->count]));
}

static tensor_array step_apart(arena *work, tz_tensor *const *carries, const void *data) {
    const batch_site *site = data;
    const txpr *body = site->op->regions[1];
    tz_tensor *is_running = carries[site->count];
    tensor_array next = run_region(
        work, site, body, with_stand_ins(work, as_carries(work, site, carries), site->count, is_running));
    for (int i = 0; i < site->count; i++)
        next.at[i] =
            txpr_passes_through(body, i) ? carries[i] : select_elements(is_running, next.at[i], carries[i]);
    return tensors_join(work, next, TENSOR_ARRAY(work, goes_on(work, site, next.at)));
}

tensor_array batch_while(const batch_site *site) {
    arena *work = site->work;
    tensor_array carries = operand_tensors(site);
    for (int i = 0; i < site->count; i++)
        carries.at[i] = result_has_batch(site, i) ? with_batch(site->operands[i], site->size) : carries.at[i];
    if (!flow_has(&site->regions[0], site->op->regions[0]->outputs.at[0]))
        return loop_while(work, carries, (region_recipe){test_together, site},
                          (region_recipe){step_together, site});
    return loop_while(work, tensors_join(work, carries, TENSOR_ARRAY(work, goes_on(work, site, carries.at))),
                      (region_recipe){test_apart, site}, (region_recipe){step_apart, site});
}

typedef struct branch {
    const batch_site *site;
    const txpr *source;
    tz_tensor *is_taken; /* by each element; NULL if all go one way */
    tensor_array otherwise;
} branch;

static tensor_array take_branch(arena *work, tz_tensor *const *none, const void *data) {
    (void)none;
    const branch *job = data;
    const batch_site *site = job->site;
    const batched *inputs = site->operands + (site->op->kind == TZ_OP_CASE);
    if (!job->is_taken)
        return run_region(work, site, job->source, inputs);
    tensor_array results =
        run_region(work, site, job->source, with_stand_ins(work, inputs, site->count - 1, job->is_taken));
    for (int i = 0; i < results.count; i++)
        results.at[i] = select_elements(job->is_taken, results.at[i], job->otherwise.at[i]);
    return results;
}

static tensor_array skip_branch(arena *work, tz_tensor *const *none, const void *data) {
    (void)work;
    (void)none;
    return ((const branch *)data)->otherwise;
}

/* A branch that no element takes is not run. */
static tensor_array branch_apart(const batch_site *site) {
    tensor_array results = {0};
    for (int i = 0; i < site->step->result_count; i++)
        PUSH(site->work, results, rows_like(txpr_type(site->source, site->step->result + i), site->size));
    int last = site->op->region_count - 1;
    tz_tensor *index = tz_minimum(tz_bitcast(site->operands[0].tensor, TZ_U32), tz_integer(last));
    for (int i = 0; i <= last; i++) {
        branch job = {site, site->op->regions[i], tz_equal(index, tz_integer(i)), results};
        results = region_branch(site->work, convert_to(any_of(job.is_taken), TZ_I32),
                                (region_recipe[]){{skip_branch, &job}, {take_branch, &job}}, 2);
    }
    return results;
}

tensor_array batch_case(const batch_site *site) {
    if (site->operands[0].has_batch)
        return branch_apart(site);
    region_recipe *recipes = NEW(site->work, region_recipe, site->op->region_count);
    for (int i = 0; i < site->op->region_count; i++)
        recipes[i] = (region_recipe){
            take_branch,
            arena_copy(site->work, &(branch){site, .source = site->op->regions[i]}, sizeof(branch))};
    return region_branch(site->work, site->operands[0].tensor, recipes, site->op->region_count);
}

tensor_array batch_call(const batch_site *site) {
    branch job = {site, .source = site->op->regions[0]};
    return site->op->kind == TZ_OP_CHECKPOINT
               ? region_checkpoint(site->work, (region_recipe){take_branch, &job})
               : take_branch(site->work, NULL, &job);
}
