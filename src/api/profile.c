/* Timing each step of a plan, in a program that is compiled for this alone. */
#include "api/eval.h"
#include "api/program.h"
#include "graph/function.h"
#include "reference/reference.h"

typedef struct profiling {
    tz_function *function;
    const tz_set *inputs;
    int runs;
    const tz_step_time *const **steps;
    int *count;
} profiling;

/* What the scope holds. */
typedef struct kept_profile {
    object header;
    arena memory;
} kept_profile;

static void finalize(void *self) {
    arena_destroy(&((kept_profile *)self)->memory);
}

static void time_steps(arena *work, tz_context *context, const profiling *job, profile *times) {
    const tz_set *inputs = function_arrange(job->function, job->inputs);
    const trace *traced = function_trace(work, job->function, inputs);
    txpr *body = traced->program;
    buffer **operands =
        evaluate(work, context, "profile", trace_operands(work, traced, inputs), body->inputs.count);
    align_inputs(work, context_backend(context), body, operands, body->inputs.count);
    buffer **results = NEW(work, buffer *, body->outputs.count);
    for (int i = 0; i < body->outputs.count; i++)
        results[i] = buffer_new(work, context, type_bytes(output_type(body, i)));
    const program *compiled =
        program_compile(work, context, (compile_request){.source = body, .profile = times});
    program_run(work, context, compiled, operands, body->inputs.count, results, body->outputs.count);
    for (int i = 0; i < times->steps.count; i++)
        times->steps.at[i]->calls = times->steps.at[i]->seconds = 0; /* that run was the warm-up */
    for (int run = 0; run < job->runs; run++)
        program_run(work, context, compiled, operands, body->inputs.count, results, body->outputs.count);
}

static void take_profile(arena *work, void *data) {
    const profiling *job = data;
    function_require("profile", job->function);
    REQUIRE(job->steps && job->count && job->runs > 0, "profile: an argument is NULL, or there are no runs");
    tz_context *context = scope_context(NULL);
    if (context->devices || context_backend(context) == &reference_backend)
        fail(TZ_UNSUPPORTED, "profile: %s has no steps to time",
             context->devices ? "a plugin" : "the reference evaluator");
    kept_profile *kept = scope_new(sizeof *kept, finalize);
    kept->memory = arena_make(&work->allocator);
    profile times = {.owner = &kept->memory};
    time_steps(work, context, job, &times);
    for (int i = 0; i < times.steps.count; i++) {
        tz_step_time *step = times.steps.at[i];
        step->calls /= job->runs;
        step->seconds /= job->runs;
        step->flops *= step->calls;
        step->bytes *= step->calls;
    }
    *job->steps = (const tz_step_time *const *)times.steps.at;
    *job->count = times.steps.count;
}

tz_status tz_function_profile(tz_function *function, const tz_set *inputs, int runs,
                              const tz_step_time *const **out_steps, int *out_count, tz_error *error) {
    return attempt_in_scope(take_profile, &(profiling){function, inputs, runs, out_steps, out_count}, error);
}
