/* Applying an op by its name in the registry. It is here because an op may be given as StableHLO. */
#include "graph/function.h"
#include "graph/region.h"
#include "mlir/module.h"
#include "ops/elementwise.h"
#include "stablehlo/entry.h"
#include "txpr/registry.h"

#include <string.h>

typedef struct application {
    const char *name;
    tz_tensor *const *inputs;
    int count;
} application;

static tz_tensor *apply_builtin(tz_op_kind kind, tz_tensor *const *inputs, int count) {
    if (kind == TZ_OP_MATMUL) {
        REQUIRE(count == 2, "matmul: it cannot take %d operands", count);
        return tz_matmul(inputs[0], inputs[1]);
    }
    if (!builtin_is_plain(kind))
        fail(TZ_UNSUPPORTED, "%s: it needs attributes, so it has a function of its own", op_table[kind].name);
    return elementwise(&(operation){.kind = kind}, inputs, count);
}

static tz_tensor **prepare_inputs(arena *work, const tz_op_definition *definition, const application *call) {
    bool is_binary = definition->category == TZ_CATEGORY_BINARY_ELEMENTWISE;
    bool is_elementwise = is_binary || definition->category == TZ_CATEGORY_UNARY_ELEMENTWISE;
    REQUIRE(!is_elementwise || call->count == 1 + is_binary, "%s: it cannot take %d operands", call->name,
            call->count);
    bool meets = is_elementwise && !all_weak(call->inputs, call->count);
    tz_tensor **inputs = NEW(work, tz_tensor *, call->count);
    for (int i = 0; i < call->count; i++)
        inputs[i] = meets ? call->inputs[i] : settle(call->name, call->inputs[i]);
    tz_dtype dtype = common_dtype(inputs, call->count);
    for (int i = 0; is_elementwise && i < call->count; i++)
        inputs[i] = promote(call->name, inputs[i], dtype);
    tz_tensor *failure = is_elementwise ? check_broadcast(call->name, inputs, call->count) : NULL;
    for (int i = 0; i < call->count; i++)
        tensor_require(call->name, failure ? failure : inputs[i]);
    return inputs;
}

/* An op that is being built from others. */
typedef struct composition {
    const tz_op_definition *definition;
    int count;
    const tensor_type *type;
    const struct composition *outer;
} composition;

static _Thread_local const composition *innermost;

static tz_emit_value spelled(arena *owner, const char *name, const tensor_type *type) {
    text spelling = {.owner = owner};
    mlir_print_type(&spelling, type);
    return (tz_emit_value){name, text_string(&spelling)};
}

/* The op's own text, as the body of a function. */
static tz_function *read_back(arena *work, const composition *job, const tz_set *inputs) {
    tz_emit_value result = spelled(work, "%result", job->type);
    tz_emit_value *arguments = NEW(work, tz_emit_value, job->count);
    text source = {.owner = work};
    text_print(&source, "func.func @main(");
    for (int i = 0; i < job->count; i++) {
        text name = {.owner = work};
        text_print(&name, "%%%s", inputs->entries.at[i].name);
        arguments[i] = spelled(work, text_string(&name), &inputs->entries.at[i].tensor->type);
        text_print(&source, "%s%s: %s", i ? ", " : "", arguments[i].name, arguments[i].type);
    }
    text_print(&source, ") -> %s {\n%s\nreturn %s : %s\n}", result.type,
               definition_emit(work, registry_position(job->definition->name), result, arguments, job->count),
               result.name, result.type);
    return stablehlo_function(work, (byte_span){source.chars, source.length},
                              &(tz_load_options){.name = job->definition->name});
}

static tz_tensor *compose_from_text(arena *work, const composition *job, tz_tensor *const *inputs) {
    tz_set *arguments = tz_set_new();
    for (int i = 0; i < job->count; i++) {
        text name = {.owner = work};
        text_print(&name, "arg%d", i);
        tz_put(arguments, text_string(&name), inputs[i]);
    }
    set_require(job->definition->name, arguments);
    return tz_set_tensor(tz_function_apply(read_back(work, job, arguments), arguments), 0);
}

static tensor_array compose(arena *work, tz_tensor *const *inputs, const void *data) {
    const composition *job = data;
    const tz_op_definition *definition = job->definition;
    tz_tensor *expansion = definition->compose ? definition->compose(inputs, job->count, definition->user)
                                               : compose_from_text(work, job, inputs);
    tensor_require(definition->name, expansion);
    return TENSOR_ARRAY(work, settle(definition->name, expansion));
}

/* A call keeps the composition whole, so that the StableHLO writer can put the op's own text in its place. */
static tz_tensor *compose_apart(arena *work, const composition *job, tz_tensor *const *inputs) {
    lowered body =
        region_trace_like(work, job->definition->name, inputs, job->count, (region_recipe){compose, job});
    body.program->stands_for = job->definition;
    body.program->capture_count = body.found.count;
    return program_apply(work, body.program, region_operands(work, &body, inputs, job->count).at).at[0];
}

static void leave(void *job) {
    innermost = ((const composition *)job)->outer;
}

/* An op that composes itself must not exhaust the stack. Text that names its own op leads nowhere. */
static void enter(arena *holder, composition *job) {
    const tz_op_definition *definition = job->definition;
    bool is_defined = definition->compose || definition->emit || definition->stablehlo_name;
    int depth = 1;
    for (const composition *outer = innermost; outer; outer = outer->outer, depth++)
        is_defined &= definition->compose || outer->definition != definition;
    if (!is_defined)
        fail(TZ_UNSUPPORTED, "%s: it has no compose callback, no kernel, and no StableHLO that can run here",
             definition->name);
    if (depth > DEEPEST_NESTING)
        fail(TZ_LIMIT_EXCEEDED, "%s: composed ops nest deeper than the limit of %d", definition->name,
             DEEPEST_NESTING);
    job->outer = innermost;
    innermost = job;
    arena_defer(holder, leave, job);
}

/* The op's value in other ops. */
static tz_tensor *expand(arena *work, composition given, tz_tensor **inputs) {
    composition *job = arena_copy(work, &given, sizeof given);
    const tz_op_definition *definition = job->definition;
    enter(work, job);
    return definition->emit || definition->stablehlo_name ? compose_apart(work, job, inputs)
                                                          : compose(work, inputs, job).at[0];
}

static tz_tensor *apply(arena *work, const void *data) {
    const application *call = data;
    int position = registry_position(call->name);
    if (registry_kind(position) != TZ_OP_CUSTOM || strcmp(call->name, op_table[TZ_OP_CUSTOM].name) == 0)
        return apply_builtin(registry_kind(position), call->inputs, call->count);

    const tz_op_definition *definition = tz_op_at(position);
    tz_tensor **inputs = prepare_inputs(work, definition, call);
    const tensor_type **types = NEW(work, const tensor_type *, call->count);
    for (int i = 0; i < call->count; i++)
        types[i] = &inputs[i]->type;
    tensor_type type = definition_infer(work, definition, types, call->count);
    operation op = {TZ_OP_CUSTOM, .custom = &(custom_attributes){type.dtype, type.shape, position}};
    if (definition->kernel && !definition->compose)
        return primitive(&op, inputs, call->count);
    tz_tensor *expansion = expand(work, (composition){definition, call->count, &type, NULL}, inputs);
    tensor_require(call->name, expansion);
    REQUIRE(type_equal(&expansion->type, &type), "%s: it computes %s, but its definition says %s", call->name,
            TYPE_TEXT(&expansion->type), TYPE_TEXT(&type));
    return composite(&op, inputs, call->count, expansion);
}

tz_tensor *tz_op_apply(const char *name, tz_tensor *const *inputs, int count) {
    tz_tensor *failure = name ? check_operands(name, inputs, count) : INVALID("apply: the op's name is NULL");
    return failure ? failure : tensor_attempt(apply, &(application){name, inputs, count});
}

typedef struct emission {
    const char *name;
    tz_emit_value result;
    const tz_emit_value *inputs;
    int count;
    const char **text;
} emission;

static void emit(arena *work, void *data) {
    const emission *job = data;
    bool is_whole = job->name && job->text && job->result.name && job->result.type && job->count >= 0 &&
                    (job->inputs || job->count == 0);
    for (int i = 0; is_whole && i < job->count; i++)
        is_whole = job->inputs[i].name && job->inputs[i].type;
    REQUIRE(is_whole, "emit: an argument, or a value's name or type, is NULL");
    *job->text = scope_string(
        definition_emit(work, registry_position(job->name), job->result, job->inputs, job->count));
}

tz_status tz_op_emit(const char *name, tz_emit_value result, const tz_emit_value *inputs, int count,
                     const char **out_text, tz_error *error) {
    return attempt_in_scope(emit, &(emission){name, result, inputs, count, out_text}, error);
}
