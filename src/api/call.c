/* Calling a function on tensors. All that can fail is done before anything is changed. */
#include "api/eval.h"
#include "api/program.h"
#include "api/striding.h"

typedef struct call {
    tz_function *function;
    const tz_set *inputs;
    tz_set *outputs;
} call;

/* The only references to the storage are then the tensor's and this call's. */
static bool can_overwrite(const program *compiled, const tz_tensor *donor, const buffer *data) {
    bool is_only_there = compiled->launch ? !data->data : !data->on_devices;
    return is_only_there && !data->lender && atomic_load(&donor->consumers) == 0 &&
           atomic_load(&data->references) == 2;
}

/* The next call then takes the result as it lies. */
static void name_placement(tz_tensor *result, const mesh *grid, const tz_dims *placement) {
    if (dims_all(placement, UNSPLIT))
        return;
    const char *names[TZ_MAX_RANK];
    for (int axis = 0; axis < placement->count; axis++)
        names[axis] = placement->at[axis] == UNSPLIT ? NULL : grid->names[placement->at[axis]];
    node_set_sharding(result, names);
}

static void fill_outputs(tz_set *outputs, const int *positions, tz_tensor *const *results, int count) {
    for (int i = 0; i < count; i++)
        set_fill(outputs, positions[i], results[i]);
}

static void run_now(arena *work, const call *job) {
    const char *name = job->function->name;
    tz_context *context = scope_context(NULL);
    const tz_set *inputs = function_arrange(job->function, job->inputs);
    trace *traced = function_trace(work, job->function, inputs);
    const txpr *body = traced->program;
    int input_count = inputs->entries.count;
    tz_tensor **operands = trace_operands(work, traced, inputs);
    for (int i = 0; i < input_count; i++)
        REQUIRE(!traced->donated[i] || operands[i]->op.kind != TZ_OP_VARIABLE,
                "%s: its input \"%s\" is a variable, which cannot be donated", name,
                inputs->entries.at[i].name);
    striding whole = striding_for(work, traced, operands);
    const program *compiled =
        whole.program == body
            ? program_cached(work, context, traced->program, traced->donors, &traced->compiled)
            : program_cached(work, context, whole.program, whole.donors, NULL);
    buffer **data = evaluate(work, context, name, whole.operands, body->inputs.count);
    align_inputs(work, context_backend(context), whole.program, data, body->inputs.count);

    bool can_fail = compiled->can_fail || watched_flag(context);
    buffer **storage = NEW(work, buffer *, body->outputs.count);
    tz_tensor **results = NEW(work, tz_tensor *, body->outputs.count);
    for (int i = 0; i < body->outputs.count; i++) {
        int donor = whole.donors && !can_fail ? whole.donors[i] : ABSENT;
        bool is_reused = donor != ABSENT && can_overwrite(compiled, operands[donor], data[donor]);
        storage[i] = is_reused ? data[donor] : program_output(work, context, compiled, output_type(body, i));
        results[i] = node_with_data(output_type(body, i), storage[i]);
        results[i]->is_weak = traced->weak_outputs[i];
        if (compiled->placed)
            name_placement(results[i], &context->grid, &compiled->placed->outputs[i]);
    }
    int *positions = set_reserve(work, job->outputs, traced->output_names, body->outputs.count);
    program_run(work, context, compiled, data, body->inputs.count, storage, body->outputs.count);
    for (int i = 0; i < input_count; i++)
        if (traced->donated[i])
            node_donate(operands[i]);
    fill_outputs(job->outputs, positions, results, body->outputs.count);
}

static void run_in_trace(arena *work, const call *job) {
    const tz_set *results = tz_function_apply(job->function, job->inputs);
    set_require(job->function->name, results);
    int count = results->entries.count;
    const char **names = NEW(work, const char *, count);
    for (int i = 0; i < count; i++)
        names[i] = results->entries.at[i].name;
    tz_tensor **tensors = set_tensors(work, results);
    fill_outputs(job->outputs, set_reserve(work, job->outputs, names, count), tensors, count);
}

static void run(arena *work, void *data) {
    const call *job = data;
    function_require("call", job->function);
    set_require(job->function->name, job->inputs);
    REQUIRE(job->outputs, "%s: the set for its outputs is NULL", job->function->name);
    if (job->outputs->failure)
        fail_with(job->outputs->failure->error);
    /* The sets then hold the only references, so a loop of calls in one scope does not pile results up. */
    scope_open(work);
    (scope_trace() ? run_in_trace : run_now)(work, job);
}

tz_status tz_function_call(tz_function *function, const tz_set *inputs, tz_set *outputs, tz_error *error) {
    return attempt_in_scope(run, &(call){function, inputs, outputs}, error);
}
