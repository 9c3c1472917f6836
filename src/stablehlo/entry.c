#include "stablehlo/entry.h"

#include "graph/function.h"
#include "graph/scope.h"
#include "stablehlo/import.h"
#include "stablehlo/ports.h"

#include <string.h>

enum { MOST_PLATFORMS = 8 };

typedef struct loaded {
    object header;
    arena memory;
    const stablehlo_module *module;
    const mlir_op *entry;
    ports inputs;
    ports outputs;
    ARRAY(const mlir_op *) tests; /* what runs in place of the entry */
    bool has_platforms;
    bool is_symbolic;
    atomic_int platform; /* ABSENT until it is known */
} loaded;

/* One import, whose failure gets the place of the op that it was at. */
typedef struct importing {
    loaded *program;
    const tz_set *in;
    tz_set *out; /* NULL only to try whether the import works */
    int platform;
    importer state;
} importing;

static tz_status attempt_import(void (*body)(arena *work, void *data), importing *job, tz_error *error) {
    const loaded *program = job->program;
    job->state = (importer){program->module, .has_platforms = program->has_platforms,
                            .is_symbolic = program->is_symbolic, .current = program->entry};
    tz_status status = attempt_in_scope(body, job, error);
    if (status != TZ_OK)
        error_locate(error, &job->state.current->where);
    return status;
}

static tz_tensor *input_for(const importing *job, const port *input) {
    if (input->kind == PORT_PLATFORM)
        return tz_full(input->type->tensor.dtype, TZ_NO_DIMS, job->platform);
    if (input->kind == PORT_TOKEN)
        return token_new();
    tz_tensor *given = convert_to(tz_get(job->in, input->name), input->type->tensor.dtype);
    return job->out || given->error ? given : trace_parameter(&given->type);
}

static void import_entry(arena *work, void *data) {
    importing *job = data;
    const loaded *program = job->program;
    if (!job->out)
        scope_open_trace(work, "load");
    tz_tensor **inputs = NEW(work, tz_tensor *, program->inputs.count);
    for (int i = 0; i < program->inputs.count; i++)
        inputs[i] = input_for(job, &program->inputs.at[i]);
    tensor_array results = import_function(work, &job->state, program->entry, inputs, program->inputs.count);
    for (int i = 0; job->out && i < results.count; i++)
        if (program->outputs.at[i].kind == PORT_TENSOR)
            tz_put(job->out, program->outputs.at[i].name, results.at[i]);
}

static void import_tests(arena *work, void *data) {
    importing *job = data;
    job->state.hides_constants = true;
    for (int i = 0; i < job->program->tests.count; i++) {
        job->state.current = job->program->tests.at[i];
        import_function(work, &job->state, job->state.current, NULL, 0);
    }
}

/* The text does not say which of its platforms is the CPU. It is the one that calls LAPACK, or else the first
 * that can run, or else ABSENT. */
static tz_status guess_platform(importing trial, int *out_platform, tz_error *error) {
    *out_platform = ABSENT;
    for (int count = 1; trial.platform < count; trial.platform++) {
        tz_status status = attempt_import(import_entry, &trial, error);
        if (status == TZ_OUT_OF_MEMORY)
            return status;
        if (trial.state.calls_lapack || (*out_platform == ABSENT && status == TZ_OK))
            *out_platform = trial.platform;
        if (trial.state.calls_lapack)
            break;
        count = (int)min64(max64(count, trial.state.most_known_branches), MOST_PLATFORMS);
    }
    return TZ_OK;
}

/* Trying the platforms takes sizes, so it waits for a trace. If none can run, the first is left to say why.
 */
static tz_status choose_platform(importing *job, tz_error *error) {
    int platform = atomic_load(&job->program->platform);
    if (platform == ABSENT &&
        guess_platform((importing){job->program, .in = job->in}, &platform, error) != TZ_OK)
        return error->status;
    if (platform != ABSENT)
        atomic_store(&job->program->platform, platform);
    job->platform = platform == ABSENT ? 0 : platform;
    return TZ_OK;
}

static void trace_program(const tz_set *in, tz_set *out, void *user) {
    importing job = {.program = user, .in = in, .out = out};
    tz_error error;
    if (choose_platform(&job, &error) != TZ_OK ||
        attempt_import(job.program->tests.count ? import_tests : import_entry, &job, &error) != TZ_OK)
        set_fail(out, tensor_failure(&error));
}

static int position_of_cpu(const char *platforms) {
    int position = 0;
    for (const char *next = platforms; *(next += strspn(next, ", ")); position++) {
        size_t length = strcspn(next, ", ");
        if (length == strlen("cpu") && strncmp(next, "cpu", length) == 0)
            return position;
        next += length;
    }
    fail(TZ_UNSUPPORTED, "the platforms \"%s\" do not include cpu: export the function for it too",
         platforms);
}

static const mlir_op *find_entry(arena *work, const stablehlo_module *module, const char *name) {
    const mlir_op *found = module_function(module, name ? name : "main");
    if (found || (!name && module->functions.count == 1))
        return found ? found : module->functions.at[0];
    text names = {.owner = work};
    for (int i = 0; i < module->functions.count; i++)
        text_print(&names, "%s@%s", i ? ", " : "", function_name(module->functions.at[i]));
    fail(TZ_NOT_FOUND, "%s has no function @%s: choose one of %s", module->file, name ? name : "main",
         text_string(&names));
}

static void find_tests(arena *work, loaded *program, const char *name) {
    const stablehlo_module *module = program->module;
    const mlir_op *only = name || module_function(module, "main") ? find_entry(work, module, name) : NULL;
    for (int i = 0; i < module->functions.count; i++) {
        const mlir_op *function = module->functions.at[i];
        bool is_candidate = only ? function == only : function_type(function)->members.count == 0;
        if (is_candidate && function_measure(work, module, function).has_checks)
            PUSH(&program->memory, program->tests, function);
    }
    REQUIRE(program->tests.count > 0, "%s has no check to run", module->file);
    program->entry = program->tests.at[0];
}

/* Puts a placeholder for each input. */
static void read_ports(arena *work, void *data) {
    (void)work;
    importing *job = data;
    loaded *program = job->program;
    program->inputs = input_ports(&program->memory, program->module, program->entry);
    program->outputs = output_ports(&program->memory, program->entry);
    for (int i = 0; i < program->inputs.count; i++) {
        const port *input = &program->inputs.at[i];
        const tensor_type *type = &input->type->tensor;
        program->has_platforms |= input->kind == PORT_PLATFORM;
        if (input->kind != PORT_TENSOR)
            continue;
        mlir_require_known(input->type);
        if (input->type->kind != MLIR_TENSOR)
            fail(TZ_UNSUPPORTED, "the input \"%s\" is %s, but should be a tensor of known rank", input->name,
                 input->type->spelling);
        program->is_symbolic |= dims_has(&type->shape, UNKNOWN_SIZE);
        tz_put(job->out, input->name, tz_placeholder(type->dtype, type->shape));
    }
    set_require_patterns("load", job->out);
}

static void prepare_entry(arena *work, loaded *program, const tz_load_options *options, tz_set *out_inputs) {
    tz_error error;
    program->entry = find_entry(work, program->module, options->function);
    function_measure(work, program->module, program->entry);
    if (attempt_import(read_ports, &(importing){.program = program, .out = out_inputs}, &error) != TZ_OK)
        fail_with(&error);
    if (program->has_platforms)
        program->platform = options->platforms ? position_of_cpu(options->platforms) : ABSENT;
}

static void finalize(void *self) {
    arena_destroy(&((loaded *)self)->memory);
}

tz_function *stablehlo_function(arena *work, byte_span source, const tz_load_options *options) {
    tz_context *context = scope_context(NULL);
    loaded *program = object_new(work, context, sizeof *program, finalize);
    program->memory = arena_make(&context->allocator);
    program->module = module_parse(&program->memory, context, options->name, source);
    tz_set *inputs = tz_set_new();
    if (options->as_test)
        find_tests(work, program, options->function);
    else
        prepare_entry(work, program, options, inputs);
    tz_function *function =
        tz_function_new(function_name(program->entry), trace_program, object_retain(program), object_release);
    function_declare(function, inputs);
    /* With its shapes known, its errors need not wait for a call. */
    if (!program->is_symbolic)
        function_trace(work, function, inputs);
    return function;
}
