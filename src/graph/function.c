/* Making functions, from callbacks and from each other. */
#include "graph/function.h"

static void finalize(void *self) {
    tz_function *function = self;
    cache_drop_owned(&function->traces);
    if (function->destroy)
        function->destroy(function->user);
    arena_destroy(&function->memory);
}

static tz_function *function_new(const char *name) {
    tz_function *function = scope_new(sizeof *function, finalize);
    function->memory = arena_make(&function->header.context->allocator);
    function->name = arena_string(&function->memory, name);
    return function;
}

typedef struct recipe {
    const char *name;
    tz_callback *callback;
    void *user;
    derivation from;
    const tz_set *inputs;
    tz_function *result;
} recipe;

static void create_failed(arena *work, void *data) {
    (void)work;
    recipe *job = data;
    job->result = function_new("error");
    job->result->error = arena_copy(&job->result->memory, job->user, sizeof(tz_error));
}

tz_function *function_failure(const tz_error *error) {
    static tz_function no_scope = {.name = "error", .error = &no_scope_error};
    static tz_function no_memory = {.name = "error", .error = &no_memory_error};
    recipe job = {.user = (void *)error};
    tz_status status = attempt_in_scope(create_failed, &job, NULL);
    return status == TZ_OK ? job.result : status == TZ_OUT_OF_MEMORY ? &no_memory : &no_scope;
}

static tz_function *build(void (*create)(arena *work, void *data), recipe job) {
    tz_error error;
    return attempt_in_scope(create, &job, &error) == TZ_OK ? job.result : function_failure(&error);
}

static void create_from_callback(arena *work, void *data) {
    (void)work;
    recipe *job = data;
    REQUIRE(job->name && job->callback, "function: its %s is NULL", job->name ? "callback" : "name");
    job->result = function_new(job->name);
    job->result->callback = job->callback;
    job->result->user = job->user;
}

tz_function *tz_function_new(const char *name, tz_callback *callback, void *user,
                             void (*destroy)(void *user)) {
    tz_function *function =
        build(create_from_callback, (recipe){.name = name, .callback = callback, .user = user});
    if (!function->error)
        function->destroy = destroy;
    else if (destroy)
        destroy(user);
    return function;
}

typedef struct derived_call {
    const derivation *from;
    const tz_set *in;
} derived_call;

static void fill_derived(arena *work, tz_set *out, const void *data) {
    const derived_call *call = data;
    call->from->fill(work, out, call->from, call->in);
}

static void run_derived(const tz_set *in, tz_set *out, void *user) {
    tz_put_group(out, NULL, set_attempt(fill_derived, &(derived_call){user, in}));
}

static void create_derived(arena *work, void *data) {
    recipe *job = data;
    derivation from = job->from;
    const char *op = job->name ? job->name : "function";
    function_require(op, from.inner);
    REQUIRE(from.names, "%s: the list of names is NULL", op);
    text name = {.owner = work};
    text_print(&name, "%s(%s)", op, from.inner->name);

    tz_function *function = job->result = function_new(job->name ? text_string(&name) : from.inner->name);
    object_hold(&function->memory, from.inner);
    object_hold(&function->memory, from.rule);
    from.names = arena_string(&function->memory, from.names);
    from.detail = arena_string(&function->memory, from.detail);
    function->callback = run_derived;
    function->user = arena_copy(&function->memory, &from, sizeof from);
    function->declared = from.has_other_inputs ? NULL : from.inner->declared;
}

tz_function *function_derive(const char *prefix, derivation from) {
    return build(create_derived, (recipe){.name = prefix, .from = from});
}

static void forward(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    (void)work;
    tz_put_group(out, NULL, tz_function_apply(from->inner, in));
}

static void create_donating(arena *work, void *data) {
    recipe *job = data;
    create_derived(work, job);
    text names = {.owner = &job->result->memory};
    text_print(&names, "%s,%s", job->from.inner->donated ? job->from.inner->donated : "", job->from.names);
    job->result->donated = text_string(&names);
}

tz_function *tz_function_donating(tz_function *function, const char *names) {
    return build(create_donating, (recipe){.from = {forward, function, .names = names}});
}

static void put_placeholders(arena *work, tz_set *out, const void *data) {
    (void)work;
    const tz_set *like = data;
    for (int i = 0; i < like->entries.count; i++) {
        const tz_tensor *given = like->entries.at[i].tensor;
        tz_tensor *placeholder = node_new(&(operation){.kind = TZ_OP_PARAMETER}, &given->type, NULL, 0);
        placeholder->is_weak = given->is_weak;
        placeholder->open_axes = given->open_axes;
        tz_put(out, like->entries.at[i].name, placeholder);
    }
}

void function_declare(tz_function *fresh, tz_set *placeholders) {
    function_require("function", fresh);
    set_require_patterns(fresh->name, placeholders);
    fresh->declared = object_hold(&fresh->memory, placeholders);
}

static tz_tensor *matching_input(const tz_function *function, const tz_set *inputs, const entry *wanted) {
    int position = set_find(inputs, wanted->name);
    REQUIRE(position != ABSENT, "%s: its input \"%s\" is missing", function->name, wanted->name);
    tz_tensor *given = inputs->entries.at[position].tensor;
    tensor_type type = tensor_pattern(given);
    tensor_type pattern = tensor_pattern(wanted->tensor);
    bool matches = is_unranked(wanted->tensor) ? type.dtype == pattern.dtype
                                               : !is_unranked(given) && type_matches(&type, &pattern);
    REQUIRE(matches, "%s: its input \"%s\" is %s, but should be %s", function->name, wanted->name,
            tensor_pattern_format(given).chars, tensor_pattern_format(wanted->tensor).chars);
    return given;
}

const tz_set *function_arrange_patterns(const tz_function *function, const tz_set *inputs) {
    const tz_set *declared = function->declared;
    REQUIRE(inputs || declared, "%s: it declares no inputs, so they must be given", function->name);
    if (!inputs)
        return declared;
    set_require_patterns(function->name, inputs);
    if (!declared)
        return inputs;
    for (int i = 0; i < inputs->entries.count; i++)
        REQUIRE(tz_has(declared, inputs->entries.at[i].name), "%s: it takes no input \"%s\"", function->name,
                inputs->entries.at[i].name);
    tz_set *arranged = tz_set_new();
    for (int i = 0; i < declared->entries.count; i++)
        tz_put(arranged, declared->entries.at[i].name,
               matching_input(function, inputs, &declared->entries.at[i]));
    set_require_patterns(function->name, arranged);
    return arranged;
}

static void create_declared(arena *work, void *data) {
    recipe *job = data;
    create_derived(work, job);
    set_require_patterns(job->from.inner->name, job->inputs);
    function_declare(job->result,
                     set_attempt(put_placeholders, function_arrange_patterns(job->from.inner, job->inputs)));
    job->result->donated = job->from.inner->donated;
}

tz_function *tz_function_with_inputs(tz_function *function, const tz_set *inputs) {
    return build(create_declared, (recipe){.from = {forward, function, .names = ""}, .inputs = inputs});
}

static void put_declared(arena *work, tz_set *out, const void *function) {
    function_require("inputs", function);
    put_placeholders(work, out, function_arrange_patterns(function, NULL));
}

tz_set *tz_function_inputs(tz_function *function) {
    return set_attempt(put_declared, function);
}

const tz_set *function_arrange(const tz_function *function, const tz_set *inputs) {
    const tz_set *arranged = function_arrange_patterns(function, inputs);
    for (int i = 0; i < arranged->entries.count; i++) {
        const entry *input = &arranged->entries.at[i];
        REQUIRE(!input->tensor->open_axes,
                "%s: its input \"%s\" is %s, so it must be given with every size known", function->name,
                input->name, tensor_pattern_format(input->tensor).chars);
    }
    return arranged;
}

void function_require(const char *op, const tz_function *function) {
    REQUIRE(function, "%s: the function is NULL", op);
    if (function->error)
        fail_with(function->error);
}

tz_function *tz_function_retain(tz_function *function) {
    return object_retain(function);
}

void tz_function_release(tz_function *function) {
    object_release(function);
}

tz_status tz_function_status(const tz_function *function, tz_error *error) {
    if (!function)
        return error_set(error, TZ_INVALID_ARGUMENT, "status: the function is NULL");
    return function->error ? error_copy(error, function->error) : TZ_OK;
}

const char *tz_function_name(const tz_function *function) {
    return function ? function->name : "error";
}
