/* Executables: a program, and where each of its inputs comes from. */
#include "tenzr/executable.h"

#include "api/eval.h"
#include "api/ports.h"
#include "api/program.h"
#include "tenzr/communicator.h"

/* Exactly one of these is set. */
typedef struct source {
    int port; /* or ABSENT */
    buffer *bound;
    const tz_tensor *live_variable;
} source;

/* Its scratch begins with a pointer to each of the program's inputs. */
struct tz_executable {
    object header;
    arena memory;
    const program *compiled;
    ARRAY(source) sources;
    ports passed;
    char *prepared;
    size_t pointer_bytes;
};

typedef struct compilation {
    tz_function *function;
    const tz_set *inputs;
    const char *bound;
    tz_executable **result;
} compilation;

static void finalize(void *self) {
    arena_destroy(&((tz_executable *)self)->memory);
}

/* Returns, for each of the program's inputs, whether it is the same in every run. */
static const bool *find_sources(arena *work, tz_executable *made, const trace *traced, const tz_set *inputs,
                                const char *names) {
    const txpr *body = traced->program;
    const bool *is_named = set_select(work, "compile", "input", inputs, names);
    tz_tensor **operands = trace_operands(work, traced, inputs);
    bool *is_bound = NEW(work, bool, body->inputs.count);
    ARRAY(tz_tensor *) kept = {0};
    for (int i = 0; i < body->inputs.count; i++) {
        is_bound[i] = i < inputs->entries.count ? is_named[i] : operands[i]->op.kind != TZ_OP_VARIABLE;
        if (is_bound[i])
            PUSH(work, kept, operands[i]);
    }
    made->passed = ports_of(&made->memory, traced, inputs, is_bound);
    buffer **data = evaluate(work, made->header.context, "compile", kept.at, kept.count);
    align_inputs(work, context_backend(made->header.context), body, data, kept.count);
    for (int i = 0; i < body->inputs.count; i++) {
        source from = {.port = made->passed.numbers[i]};
        if (is_bound[i])
            from.bound = buffer_give(&made->memory, buffer_retain(*data++));
        else if (i >= inputs->entries.count)
            from.live_variable = object_hold(&made->memory, operands[i]);
        PUSH(&made->memory, made->sources, from);
    }
    return is_bound;
}

/* A run on the host cannot fetch, because it does not allocate. */
static void bring_sources(arena *work, const tz_executable *made, const txpr *body) {
    tz_context *context = made->header.context;
    for (int i = 0; i < made->sources.count; i++) {
        const source *from = &made->sources.at[i];
        if (from->bound && context->devices)
            buffer_on_devices(work, context, from->bound, input_type(body, i),
                              &made->compiled->placed->inputs[i]);
        else if (from->bound)
            buffer_on_host(work, from->bound);
        REQUIRE(!from->live_variable || context->devices || !from->live_variable->header.context->devices,
                "compile: the variable \"%s\" may be on devices, which this context cannot read",
                from->live_variable->name);
    }
}

static void prepare(arena *work, tz_executable *made) {
    const program *compiled = made->compiled;
    if (!compiled->prepare)
        return;
    tz_context *context = made->header.context;
    const void **inputs = NEW(work, const void *, made->sources.count);
    for (int i = 0; i < made->sources.count; i++)
        inputs[i] = made->sources.at[i].bound ? made->sources.at[i].bound->data : NULL;
    made->prepared = buffer_new(&made->memory, context, compiled->prepared_bytes)->data;
    tz_error error;
    execution call = {
        inputs,         NULL,           buffer_new(work, context, compiled->preparing_bytes)->data,
        made->prepared, &context->host, watched_flag(context),
        .error = &error};
    if (program_enter(compiled, true, &call) != TZ_OK)
        fail_with(&error);
}

static void compile(arena *work, void *data) {
    const compilation *job = data;
    REQUIRE(job->result, "compile: out_executable is NULL");
    function_require("compile", job->function);
    scope_open(work);
    tz_context *context = scope_context(NULL);
    const tz_set *inputs = function_arrange(job->function, job->inputs);
    const trace *traced = function_trace(work, job->function, inputs);
    const txpr *body = traced->program;
    tz_executable *made = object_new(work, context, sizeof *made, finalize);
    made->memory = arena_make(&context->allocator);
    const bool *is_bound = find_sources(work, made, traced, inputs, job->bound);
    compile_request request = {.source = traced->program, .donors = made->passed.donors, .bound = is_bound};
    made->compiled = object_hold(&made->memory, program_compile(work, context, request));
    /* Never zero, because an allocator may answer that with NULL. */
    made->pointer_bytes =
        (size_t)round_up(max64(1, body->inputs.count) * (int64_t)sizeof(void *), TZ_SCRATCH_ALIGNMENT);
    bring_sources(work, made, body);
    prepare(work, made);
    *job->result = object_retain(made);
}

tz_status tz_compile(tz_function *function, const tz_set *inputs, const char *bound,
                     tz_executable **out_executable, tz_error *error) {
    if (out_executable)
        *out_executable = NULL;
    return attempt_in_scope(compile, &(compilation){function, inputs, bound, out_executable}, error);
}

void tz_executable_release(tz_executable *executable) {
    object_release(executable);
}

int tz_executable_input_count(const tz_executable *executable) {
    return executable ? executable->passed.inputs.count : 0;
}

int tz_executable_output_count(const tz_executable *executable) {
    return executable ? executable->passed.outputs.count : 0;
}

const tz_port *tz_executable_input(const tz_executable *executable, int index) {
    return index >= 0 && index < tz_executable_input_count(executable) ? &executable->passed.inputs.at[index]
                                                                       : NULL;
}

const tz_port *tz_executable_output(const tz_executable *executable, int index) {
    return index >= 0 && index < tz_executable_output_count(executable)
               ? &executable->passed.outputs.at[index]
               : NULL;
}

size_t tz_executable_scratch_bytes(const tz_executable *executable) {
    return executable ? executable->pointer_bytes + executable->compiled->scratch_bytes : 0;
}

static tz_status check_pointers(const char *role, const tz_port *wanted, const void *const *pointers,
                                int count, tz_error *error) {
    if (count > 0 && !pointers)
        return error_set(error, TZ_INVALID_ARGUMENT, "run: the list of %ss is NULL", role);
    for (int i = 0; i < count; i++) {
        bool is_aligned = ((uintptr_t)pointers[i] & (tz_dtype_size(dtype_part(wanted[i].dtype)) - 1)) == 0;
        if (wanted[i].bytes > 0 && (!pointers[i] || !is_aligned))
            return error_set(error, TZ_INVALID_ARGUMENT, "run: the %s \"%s\" is %s", role, wanted[i].name,
                             pointers[i] ? "not aligned for its dtype" : "NULL");
    }
    return TZ_OK;
}

typedef struct device_run {
    const tz_executable *executable;
    const void *const *inputs;
    const execution *call;
} device_run;

static buffer *source_buffer(arena *work, const device_run *job, const source *from) {
    if (from->port == ABSENT)
        return from->bound ? from->bound : node_data(work, from->live_variable);
    return buffer_borrow(work, (object *)&job->executable->header, job->inputs[from->port],
                         job->executable->passed.inputs.at[from->port].bytes, 1);
}

/* What the caller passes travels in each run. What is bound stays on the devices. */
static void run_on_devices(arena *work, void *data) {
    const device_run *job = data;
    const tz_executable *executable = job->executable;
    const port_array *results = &executable->passed.outputs;
    tz_context *context = executable->header.context;
    buffer **inputs = NEW(work, buffer *, executable->sources.count);
    for (int i = 0; i < executable->sources.count; i++)
        inputs[i] = source_buffer(work, job, &executable->sources.at[i]);
    buffer **outputs = NEW(work, buffer *, results->count);
    for (int i = 0; i < results->count; i++)
        outputs[i] = buffer_for_devices(work, context);
    const volatile int *cancel = job->call->cancel ? job->call->cancel : job->call->host->cancel;
    program_launch(work, context, executable->compiled, inputs, outputs, cancel);
    for (int i = 0; i < results->count; i++)
        copy_bytes(job->call->outputs[i], buffer_on_host(work, outputs[i]), results->at[i].bytes);
}

static tz_status run_with_scratch(const tz_executable *executable, const void *const *inputs,
                                  execution *call) {
    tz_status status = check_pointers("input", executable->passed.inputs.at, inputs,
                                      executable->passed.inputs.count, call->error);
    if (status == TZ_OK)
        status = check_pointers("output", executable->passed.outputs.at, (const void *const *)call->outputs,
                                executable->passed.outputs.count, call->error);
    if (status != TZ_OK)
        return status;
    if (!call->scratch || (uintptr_t)call->scratch % TZ_SCRATCH_ALIGNMENT != 0)
        return error_set(call->error, TZ_INVALID_ARGUMENT,
                         "run: the scratch is NULL, or not aligned to %d bytes", TZ_SCRATCH_ALIGNMENT);
    if (executable->compiled->launch)
        return attempt(&executable->header.context->allocator, run_on_devices,
                       &(device_run){executable, inputs, call}, call->error);
    const void **operands = (const void **)call->scratch;
    for (int i = 0; i < executable->sources.count; i++) {
        const source *from = &executable->sources.at[i];
        operands[i] = from->port != ABSENT ? inputs[from->port]
                                           : (from->bound ? from->bound : from->live_variable->data)->data;
    }
    call->inputs = operands;
    call->scratch += executable->pointer_bytes;
    call->prepared = executable->prepared;
    return program_enter(executable->compiled, false, call);
}

tz_status tz_executable_run(const tz_executable *executable, const void *const *inputs, void *const *outputs,
                            void *scratch, tz_error *error) {
    if (!executable)
        return error_set(error, TZ_INVALID_ARGUMENT, "run: the executable is NULL");
    const tz_context *context = executable->header.context;
    return run_with_scratch(
        executable, inputs,
        &(execution){.outputs = outputs, scratch, .host = &context->host, watched_flag(context), error});
}

tz_status tz_executable_run_on(const tz_executable *executable, const void *const *inputs,
                               void *const *outputs, void *scratch, const tz_host *host, tz_error *error) {
    tz_host read;
    if (!executable)
        return error_set(error, TZ_INVALID_ARGUMENT, "run: the executable is NULL");
    if (host_read("run", host, &read, error) != TZ_OK)
        return TZ_INVALID_ARGUMENT;
    const tz_communicator *own = executable->header.context->host.communicator;
    if (read.communicator && read.communicator->replica != (own ? own->replica : 0))
        return error_set(error, TZ_INVALID_ARGUMENT,
                         "run: the executable was compiled for replica %d, but its host is replica %d",
                         own ? own->replica : 0, read.communicator->replica);
    bool allocates = !scratch && read.allocator.allocate && read.allocator.deallocate;
    size_t bytes = tz_executable_scratch_bytes(executable);
    if (allocates && !(scratch = memory_aligned(&read.allocator, bytes)))
        return error_set(error, TZ_OUT_OF_MEMORY, "run: out of memory for %zu bytes of scratch", bytes);
    tz_status status = run_with_scratch(
        executable, inputs,
        &(execution){.outputs = outputs, scratch, .host = &read, scope_cancel_flag(), error});
    if (allocates)
        memory_free(&read.allocator, scratch);
    return status;
}
