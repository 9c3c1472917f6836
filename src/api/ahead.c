/* Compiling a function ahead of time. */
#include "tenzr/ahead.h"

#include "aot/aot.h"
#include "api/eval.h"
#include "api/ports.h"
#include "api/program.h"
#include "passes/passes.h"

typedef struct compilation {
    tz_function *function;
    const tz_set *inputs;
    const char *name;
    const tz_ahead_options *options;
    const char **source;
    const char **header;
} compilation;

/* Gives the data of each baked input. An empty one has some address too. */
static const byte_span *bake(arena *work, tz_context *context, tz_tensor *const *operands,
                             const bool *is_baked, int count) {
    byte_span *baked = NEW(work, byte_span, count);
    for (int i = 0; i < count; i++) {
        if (!is_baked[i])
            continue;
        buffer *data = *evaluate(work, context, "compile", &operands[i], 1);
        buffer_align(work, data);
        baked[i] = (byte_span){data->data, type_bytes(&operands[i]->type)};
    }
    return baked;
}

static void compile(arena *work, void *data) {
    const compilation *job = data;
    tz_ahead_options options;
    function_require("compile", job->function);
    REQUIRE(job->name && job->source && job->header, "compile: the name, out_source or out_header is NULL");
    REQUIRE(options_read(&options, sizeof options, job->options), OPTIONS_REFUSED, "compile");
    aot_require_name(work, job->name);
    tz_context *context = scope_context(NULL);
    const backend *here = context_backend(context);
    const tz_set *inputs = function_arrange(job->function, job->inputs);
    const trace *traced = function_trace(work, job->function, inputs);
    int count = traced->program->inputs.count;
    const bool *is_named = set_select(work, "compile", "input", inputs, options.baked);
    bool *is_baked = NEW(work, bool, count);
    for (int i = 0; i < count; i++)
        is_baked[i] = i >= inputs->entries.count || is_named[i];

    ports made = ports_of(work, traced, inputs, is_baked);
    aot_request request = {
        job->name,
        options.isa    ? options.isa
        : here->target ? here->isa
                       : NULL,
        options.with_main,
        here->target != NULL,
        .compiling = {context, optimize(work, traced->program), made.donors, .bound = is_baked},
        bake(work, context, trace_operands(work, traced, inputs), is_baked, count),
        made.inputs,
        made.outputs};
    text source = {.owner = work};
    text header = {.owner = work};
    aot_compile(work, &request, &source, &header);
    const char *kept = scope_string(text_string(&header));
    *job->source = scope_string(text_string(&source));
    *job->header = kept;
}

tz_status tz_compile_ahead(tz_function *function, const tz_set *inputs, const char *name,
                           const tz_ahead_options *options, const char **out_source, const char **out_header,
                           tz_error *error) {
    return attempt_in_scope(compile, &(compilation){function, inputs, name, options, out_source, out_header},
                            error);
}
