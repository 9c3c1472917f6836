/* The public functions that change only a derivative: checkpoints and custom rules. */
#include "transform/jvp.h"
#include "transform/subject.h"

typedef struct wrapping {
    tz_op_kind kind;
    const tz_set *inputs;
    const trace *traced;
    tz_function *rule;
} wrapping;

static wrapping wrap(arena *work, tz_op_kind kind, const derivation *from, const tz_set *in) {
    const tz_set *inputs = function_arrange(from->inner, in);
    return (wrapping){kind, inputs, function_trace(work, from->inner, inputs), from->rule};
}

static void put_checkpoint(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    wrapping job = wrap(work, TZ_OP_CHECKPOINT, from, in);
    const trace *traced = job.traced;
    tensor_array results =
        primitive_all(work, &(operation){.kind = TZ_OP_CHECKPOINT, 1, &traced->program},
                      trace_operands(work, traced, job.inputs), traced->program->inputs.count);
    trace_put_outputs(out, traced, results.at);
}

tz_function *tz_checkpoint(tz_function *function) {
    return function_derive("checkpoint", (derivation){put_checkpoint, function, .names = ""});
}

static tensor_array run_function(arena *work, tz_tensor *const *inputs, const void *data) {
    const wrapping *job = data;
    return program_apply(work, job->traced->program,
                         trace_operands(work, job->traced, set_like(job->inputs, inputs)));
}

/* What the rule gave, in the order of the tensors that it is for. */
static tensor_array arrange_derivatives(arena *work, const wrapping *job, const tz_set *found,
                                        const tz_set *primals) {
    const char *op = op_table[job->kind].name;
    const char *role = job->kind == TZ_OP_CUSTOM_VJP ? "input" : "output";
    set_require(op, found);
    for (int i = 0; i < found->entries.count; i++)
        REQUIRE(tz_has(primals, found->entries.at[i].name), "%s: %s gives \"%s\", but %s has no such %s", op,
                job->rule->name, found->entries.at[i].name, job->traced->program->name, role);
    tensor_array derivatives = {0};
    for (int i = 0; i < primals->entries.count; i++) {
        const entry *primal = &primals->entries.at[i];
        text what = {.owner = work};
        text_print(&what, "the %s \"%s\"", role, primal->name);
        PUSH(work, derivatives,
             derivative_for(op, text_string(&what), primal->tensor,
                            tz_has(found, primal->name) ? tz_get(found, primal->name) : NULL));
    }
    return derivatives;
}

static tensor_array run_rule(arena *work, tz_tensor *const *given, const void *data) {
    const wrapping *job = data;
    bool goes_back = job->kind == TZ_OP_CUSTOM_VJP;
    const tz_set *outputs = set_like(trace_placeholders(job->traced), given);
    const tz_set *linear = set_like(goes_back ? outputs : job->inputs, given + outputs->entries.count);
    const tz_set *inputs = set_like(job->inputs, given + outputs->entries.count + linear->entries.count);
    tz_set *all = tz_set_new();
    tz_put_group(all, "input", inputs);
    tz_put_group(all, "output", outputs);
    tz_put_group(all, goes_back ? "cotangent" : "tangent", linear);
    return arrange_derivatives(work, job, tz_function_apply(job->rule, all), goes_back ? inputs : outputs);
}

static void put_with_rule(arena *work, tz_set *out, wrapping job) {
    function_require(op_table[job.kind].name, job.rule);
    tensor_array operands = tensor_array_of(work, set_tensors(work, job.inputs), job.inputs->entries.count);
    tensor_array results = region_with_rule(work, job.kind, operands, (region_recipe){run_function, &job},
                                            (region_recipe){run_rule, &job});
    trace_put_outputs(out, job.traced, results.at);
}

static void put_custom_jvp(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    put_with_rule(work, out, wrap(work, TZ_OP_CUSTOM_JVP, from, in));
}

static void put_custom_vjp(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    put_with_rule(work, out, wrap(work, TZ_OP_CUSTOM_VJP, from, in));
}

tz_function *tz_custom_jvp(tz_function *function, tz_function *rule) {
    return function_derive("custom_jvp", (derivation){put_custom_jvp, function, "", .rule = rule});
}

tz_function *tz_custom_vjp(tz_function *function, tz_function *rule) {
    return function_derive("custom_vjp", (derivation){put_custom_vjp, function, "", .rule = rule});
}
