#include "stablehlo/ports.h"

#include <string.h>

/* Without a bound, a name of brackets that never close would take quadratic time. */
enum { LONGEST_KEY = 1024 };

/* A key in JAX's paths is [0], ['name'], ["name"] or [<flat index 0>]. Returns what follows it, or NULL. */
static const char *append_key(text *out, const char *key) {
    static const char *const brackets[][2] = {
        {"['", "']"}, {"[\"", "\"]"}, {"[<flat index ", ">]"}, {"[", "]"}};
    for (int i = 0; i < COUNT_OF(brackets); i++) {
        size_t opening = strlen(brackets[i][0]);
        const char *end = strncmp(key, brackets[i][0], opening) == 0
                              ? memmem(key + opening, strnlen(key + opening, LONGEST_KEY), brackets[i][1],
                                       strlen(brackets[i][1]))
                              : NULL;
        if (end) {
            text_print(out, "%s%.*s", out->length ? "." : "", (int)(end - key - (ptrdiff_t)opening),
                       key + opening);
            return end + strlen(brackets[i][1]);
        }
    }
    return NULL;
}

/* params['a'][0] is params.a.0. */
static const char *dotted(arena *owner, const char *path) {
    text name = {.owner = owner};
    while (*path) {
        const char *after = append_key(&name, path);
        if (!after)
            text_append(&name, path, 1);
        path = after ? after : path + 1;
    }
    return text_string(&name);
}

typedef struct listing {
    arena *owner;
    ports all;
    map taken;
} listing;

static const char *joined(arena *owner, const char *name, const char *separator, int index) {
    text out = {.owner = owner};
    text_print(&out, "%s%s%d", name, separator, index);
    return text_string(&out);
}

static void add_leaves(listing *list, port whole) {
    for (int i = 0; whole.type->kind == MLIR_TUPLE && i < whole.type->members.count; i++)
        add_leaves(list,
                   (port){PORT_TENSOR, joined(list->owner, whole.name, ".", i), whole.type->members.at[i]});
    if (whole.type->kind == MLIR_TUPLE)
        return;
    while (map_get(&list->taken, whole.name, strlen(whole.name)) != ABSENT)
        whole.name = joined(list->owner, whole.name, "_", list->all.count);
    whole.kind = whole.type->kind == MLIR_TOKEN ? PORT_TOKEN : whole.kind;
    *map_slot(&list->taken, whole.name, strlen(whole.name)) = PUSH(list->owner, list->all, whole);
}

/* Without a path, the name is the prefix and the position that a caller sees. */
static void add_port(listing *list, port added, const mlir_attribute *path, const char *prefix,
                     int position) {
    bool is_named = path && path->kind == MLIR_STRING && path->string[0];
    added.name = is_named ? dotted(list->owner, path->string) : joined(list->owner, prefix, "", position);
    add_leaves(list, added);
}

static const mlir_attribute *port_attribute(const mlir_op *function, const char *list, int index,
                                            const char *name) {
    const mlir_attribute *all = mlir_find(&function->attributes, list);
    return all ? mlir_find(mlir_item(all, index), name) : NULL;
}

static bool is_platform_index(const mlir_op *function, int index) {
    const mlir_attribute *constant = port_attribute(function, "arg_attrs", index, "jax.global_constant");
    return constant && strcmp(mlir_string(constant), "_platform_index") == 0;
}

static const mlir_attribute *argument_location(const mlir_op *function, int index) {
    const mlir_region *body = function->regions.at;
    return body && index < body->argument_types.count ? body->argument_locations[index] : NULL;
}

/* A symbolic export's entry checks the sizes and calls the function itself, whose arguments have the names.
 */
static void find_wrapped_locations(const stablehlo_module *module, const mlir_op *function,
                                   const mlir_attribute **out_locations) {
    static const char wrapped_name[] = "_wrapped_jax_export_main";
    const mlir_op *wrapped = module_function(module, wrapped_name);
    const mlir_region *body = function->regions.at;
    for (int i = 0; wrapped && body && i < body->ops.count; i++) {
        const mlir_op *call = body->ops.at[i];
        const mlir_attribute *callee = mlir_find(&call->attributes, "callee");
        bool is_wrapped = callee && callee->kind == MLIR_STRING && strcmp(callee->string, wrapped_name) == 0;
        for (int j = 0; is_wrapped && j < call->operands.count; j++) {
            int index = call->operands.at[j] - body->first_argument;
            if (index >= 0 && index < function_type(function)->members.count)
                out_locations[index] = argument_location(wrapped, j);
        }
    }
}

ports input_ports(arena *owner, const stablehlo_module *module, const mlir_op *function) {
    const mlir_types *types = &function_type(function)->members;
    const mlir_attribute **wrapped = NEW(owner, const mlir_attribute *, types->count);
    find_wrapped_locations(module, function, wrapped);
    listing list = {owner, .taken = {.owner = owner}};
    for (int i = 0, position = 0; i < types->count; i++) {
        const mlir_attribute *location = argument_location(function, i);
        if (wrapped[i] && (!location || location->kind != MLIR_STRING))
            location = wrapped[i];
        REQUIRE(!location || location->kind != MLIR_UNDEFINED,
                "the location that names argument %d is not defined: is the file truncated?", i);
        port added = {is_platform_index(function, i) ? PORT_PLATFORM : PORT_TENSOR, .type = types->at[i]};
        bool is_seen = added.kind == PORT_TENSOR && added.type->kind != MLIR_TOKEN;
        add_port(&list, added, is_seen ? location : NULL, is_seen ? "arg" : "hidden",
                 is_seen ? position++ : i);
    }
    return list.all;
}

ports output_ports(arena *owner, const mlir_op *function) {
    const mlir_types *types = &function_type(function)->results;
    listing list = {owner, .taken = {.owner = owner}};
    for (int i = 0, position = 0; i < types->count; i++) {
        bool is_seen = types->at[i]->kind != MLIR_TOKEN;
        add_port(&list, (port){PORT_TENSOR, .type = types->at[i]},
                 port_attribute(function, "res_attrs", i, "jax.result_info"), is_seen ? "result" : "hidden",
                 is_seen ? position++ : i);
    }
    return list.all;
}
