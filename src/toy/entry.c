#include "toy/entry.h"

#include "graph/function.h"
#include "toy/lower.h"
#include "toy/module.h"
#include "toy/passes.h"
#include "toy/print.h"

/* After an error, it has the stages that came before. */
typedef struct loaded {
    object header;
    arena memory;
    const toy_syntax *syntax;
    const toy_module *module;
    const toy_function *entry;
} loaded;

static const toy_function *find_entry(arena *work, const toy_module *module, const char *name) {
    const toy_function *found = toy_find(module, name ? name : "main");
    if (found)
        return found;
    text others = {.owner = work};
    for (int i = 0; i < module->functions.count; i++)
        text_print(&others, "%s%s", i ? ", " : ", only ", module->functions.at[i]->name);
    fail_at(&module->start, TZ_NOT_FOUND, "the program has no function %s%s", name ? name : "main",
            text_string(&others));
}

static void put_placeholders(arena *work, tz_set *out, const char *name, const toy_type *type) {
    if (type->kind != TOY_STRUCT_TYPE)
        tz_put(out, name,
               type->kind == TOY_RANKED ? tz_placeholder(TZ_F64, type->shape)
                                        : tz_unranked_placeholder(TZ_F64));
    for (int i = 0; i < type->members.count; i++)
        put_placeholders(work, out, toy_member_name(work, name, type, i), type->members.at[i]);
}

/* The declared type, with the shapes that the inputs have. */
static const toy_type *type_given(arena *work, const tz_set *in, const char *name, const toy_type *declared) {
    if (declared->kind != TOY_STRUCT_TYPE) {
        const tz_tensor *given = in->entries.at[set_find(in, name)].tensor;
        return given->open_axes ? declared : toy_ranked(work, given->type.shape);
    }
    toy_types members = {0};
    for (int i = 0; i < declared->members.count; i++)
        PUSH(work, members,
             type_given(work, in, toy_member_name(work, name, declared, i), declared->members.at[i]));
    return toy_struct(work, members, declared->names);
}

static const toy_function *specialize_entry(toy_specializer *state, const toy_function *generic,
                                            const tz_set *in) {
    toy_types arguments = {0};
    for (const toy_op *op = generic->ops.at; op->kind == TOY_ARGUMENT; op++)
        PUSH(state->owner, arguments, type_given(state->owner, in, op->name, op->type));
    return toy_specialize(state, generic, arguments, NULL);
}

typedef struct tracing {
    const loaded *program;
    const tz_set *in;
} tracing;

static void fill_outputs(arena *work, tz_set *out, const void *data) {
    const tracing *job = data;
    toy_specializer state = toy_specializer_new(work);
    toy_lower(work, specialize_entry(&state, job->program->entry, job->in), job->in, out);
}

static void trace_program(const tz_set *in, tz_set *out, void *program) {
    tz_put_group(out, NULL, set_attempt(fill_outputs, &(tracing){program, in}));
}

static void print_source(arena *work, text *out, tz_function *function, const tz_set *inputs,
                         tz_stage stage) {
    const loaded *program = function->user;
    const toy_module *module = program->module;
    if (stage == TZ_STAGE_AST && program->syntax) {
        toy_print_syntax(out, program->syntax);
    } else if (stage == TZ_STAGE_TOY && module) {
        toy_print_module(out, module);
    } else {
        function_require("emit", function);
        REQUIRE(stage == TZ_STAGE_TOY_OPTIMIZED,
                "emit: the program is in the dialect, so it has no syntax tree");
        toy_specializer state = toy_specializer_new(work);
        toy_print_entry(
            out, specialize_entry(&state, program->entry, function_arrange_patterns(function, inputs)));
    }
}

typedef struct loading {
    tz_function *function;
    byte_span source;
    toy_form form;
    const tz_load_options *options;
} loading;

static void declare_inputs(arena *work, tz_function *function, const toy_function *generic) {
    tz_set *inputs = tz_set_new();
    for (const toy_op *op = generic->ops.at; op->kind == TOY_ARGUMENT; op++)
        put_placeholders(work, inputs, op->name, op->type);
    function_declare(function, inputs);
    for (int i = 0; i < inputs->entries.count; i++)
        if (is_unranked(inputs->entries.at[i].tensor))
            return;
    /* With its shapes known, its errors need not wait for a call. */
    function_trace(work, function, inputs);
}

static void load(arena *work, void *data) {
    const loading *job = data;
    loaded *program = job->function->user;
    arena *owner = &program->memory;
    const char *file = job->options->name;
    if (job->form == TOY_SOURCE)
        program->syntax = toy_parse(owner, file, job->source);
    program->module = program->syntax ? toy_generate(owner, work, program->syntax)
                                      : toy_read(owner, work, file, job->source);
    REQUIRE(!job->options->as_test, "%s has no check to run", file);
    program->entry = find_entry(work, program->module, job->options->function);
    declare_inputs(work, job->function, program->entry);
}

static void finalize(void *self) {
    arena_destroy(&((loaded *)self)->memory);
}

tz_function *toy_function_load(arena *work, byte_span source, toy_form form, const tz_load_options *options) {
    tz_context *context = scope_context(NULL);
    loaded *program = object_new(work, context, sizeof *program, finalize);
    program->memory = arena_make(&context->allocator);
    tz_function *function = tz_function_new(options->function ? options->function : "main", trace_program,
                                            object_retain(program), object_release);
    function_require("load", function);
    function->print_source = print_source;
    tz_error error;
    if (attempt_in_scope(load, &(loading){function, source, form, options}, &error) != TZ_OK)
        function->error = arena_copy(&function->memory, &error, sizeof error);
    return function;
}
