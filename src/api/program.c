#include "api/program.h"

#include "base/clock.h"
#include "graph/scope.h"
#include "passes/passes.h"

static const char CANCELLED[] = "the run was cancelled";

static void finalize(void *self) {
    arena_destroy(&((program *)self)->memory);
}

static void report(arena *work, tz_context *context, const txpr *source, double seconds) {
    atomic_fetch_add(&context->compilations, 1);
    if (!context->log)
        return;
    text line = {.owner = work};
    text_print(&line, "compiled ");
    text_quoted(&line, source->name ? source->name : "eval");
    text_print(&line, " in %.2f ms: %d ops on", seconds * 1e3, source->instructions.count);
    for (int i = 0; i < source->inputs.count; i++)
        text_print(&line, "%s %s", i ? "," : "", TYPE_TEXT(input_type(source, i)));
    text_print(&line, "%s", source->inputs.count ? "" : " no inputs");
    if (tz_context_slow_path(context))
        text_print(&line, "; on the slow path, because %s", tz_context_slow_path(context));
    context->log(text_string(&line), context->log_user);
}

static void compile_for_context(arena *work, const compile_request *request, program *out_program) {
    tz_context *context = request->context;
    const backend *chosen = context_backend(context);
    const char *reason = tz_context_slow_path(context);
    if (reason && context->no_fallback)
        fail(TZ_UNSUPPORTED, "%s, and the context allows no fallback", reason);
    chosen->compile(chosen, work, request, out_program);
    if (out_program->run || out_program->launch)
        return;
    arena_destroy(&out_program->memory);
    out_program->prepared_bytes = out_program->preparing_bytes = 0;
    context_deny_code(context);
    compile_for_context(work, request, out_program);
}

program *program_compile(arena *holder, tz_context *context, compile_request request) {
    double start = seconds_now();
    program *compiled = object_new(holder, context, sizeof *compiled, finalize);
    compiled->memory = arena_make(&context->allocator);
    object_detach(compiled);
    arena *work = arena_child(holder);
    request.source = optimize(work, request.source);
    request.context = context;
    compiled->can_fail = request.source->has_effects || txpr_contains(request.source, TZ_OP_CUSTOM);
    compile_for_context(work, &request, compiled);
    if (!request.plan_text && !request.kernel_text)
        report(work, context, request.source, seconds_now() - start);
    arena_release_early(holder, work);
    return compiled;
}

program *program_cached(arena *holder, tz_context *context, txpr *source, const int *donors,
                        cache_mark *mark) {
    program *compiled = mark ? cache_find_marked(holder, &context->cached, mark) : NULL;
    if (compiled)
        return compiled;
    text key = {.owner = holder};
    txpr_key(&key, source);
    for (int i = 0; donors && i < source->outputs.count; i++)
        text_number(&key, donors[i]);
    compiled = cache_find(holder, &context->cached, &key);
    if (!compiled) {
        compiled = program_compile(holder, context, (compile_request){.source = source, .donors = donors});
        cache_add(&context->cached, NULL, &key, compiled,
                  block_weight(sizeof *compiled) + compiled->memory.footprint + compiled->outside_bytes);
    }
    if (mark)
        cache_set_mark(&context->cached, &key, mark);
    return compiled;
}

const volatile int *watched_flag(const tz_context *context) {
    return scope_cancel_flag() ? scope_cancel_flag() : context->host.cancel;
}

tz_status program_enter(const program *compiled, bool prepares, execution *call) {
    tz_status status = (prepares ? compiled->prepare : compiled->run)(compiled, call);
    return status == TZ_CANCELLED ? error_set(call->error, status, "%s", CANCELLED) : status;
}

buffer *program_output(arena *holder, tz_context *context, const program *compiled, const tensor_type *type) {
    return compiled->launch ? buffer_for_devices(holder, context)
                            : buffer_new(holder, context, type_bytes(type));
}

void program_launch(arena *work, tz_context *context, const program *compiled, buffer *const *inputs,
                    buffer *const *outputs, const volatile int *cancel) {
    if (is_cancelled(&(execution){.cancel = cancel}))
        fail(TZ_CANCELLED, "%s", CANCELLED);
    compiled->launch(work, context, compiled, inputs, outputs);
}

void program_run(arena *work, tz_context *context, const program *compiled, buffer *const *inputs,
                 int input_count, buffer *const *outputs, int output_count) {
    if (compiled->launch) {
        program_launch(work, context, compiled, inputs, outputs, watched_flag(context));
        return;
    }
    void **pointers = NEW(work, void *, input_count + output_count);
    for (int i = 0; i < input_count + output_count; i++)
        pointers[i] = buffer_on_host(work, i < input_count ? inputs[i] : outputs[i - input_count]);
    buffer *scratch = buffer_new(work, context, compiled->scratch_bytes);
    tz_error error;
    execution call = {(const void *const *)pointers, pointers + input_count, scratch->data,
                      .host = &context->host,        watched_flag(context),  &error};
    if (program_enter(compiled, false, &call) != TZ_OK)
        fail_with(&error);
    arena_release_early(work, scratch);
}
