#include "stablehlo/module.h"

#include "stablehlo/import.h"

#include <string.h>

static void import_elementwise(import_site *site) {
    give(site, primitive(&(operation){.kind = (tz_op_kind)site->detail}, site->operands, site->count));
}

static void add_rule(arena *owner, stablehlo_module *module, const import_rule *rule) {
    *map_slot(&module->rule_names, rule->name, strlen(rule->name)) = PUSH(owner, module->rules, rule);
}

static void add_rules(arena *owner, stablehlo_module *module) {
    static const import_rule *const lists[] = {
        basic_rules,   movement_rules, indexing_rules, contraction_rules, reduction_rules,
        control_rules, check_rules,    math_rules,     matrix_rules,      collective_rules};
    for (int kind = 0; kind < OP_COUNT; kind++) {
        const op_info *info = &op_table[kind];
        import_rule rule = {info->stablehlo_name, import_elementwise, info->operand_count, kind};
        if (info->stablehlo_name && !info->fields && op_is((tz_op_kind)kind, ELEMENTWISE))
            add_rule(owner, module, arena_copy(owner, &rule, sizeof rule));
    }
    for (int i = 0; i < COUNT_OF(lists); i++)
        for (const import_rule *rule = lists[i]; rule->name; rule++)
            add_rule(owner, module, rule);
}

const import_rule *module_rule(const stablehlo_module *module, const char *name) {
    int position = map_get(&module->rule_names, name, strlen(name));
    for (int i = 0; position == ABSENT && i < module->rules.count; i++) {
        const char *pattern = module->rules.at[i]->name;
        size_t length = strlen(pattern) - 1;
        if (pattern[length] == '*' && strncmp(name, pattern, length) == 0)
            position = i;
    }
    return position == ABSENT ? NULL : module->rules.at[position];
}

const tz_op_definition *registered_op(const char *name) {
    for (int position = OP_COUNT - 1; position < tz_op_count(); position++) {
        const tz_op_definition *definition = tz_op_at(position);
        const char *own = name[0] == '@' ? definition->name : definition->stablehlo_name;
        if (own && strcmp(own, name + (name[0] == '@')) == 0)
            return definition;
    }
    return NULL;
}

static void add_function(arena *owner, stablehlo_module *module, const mlir_op *function) {
    mlir_require_function(function);
    const char *name = function_name(function);
    int *position = map_slot(&module->function_names, name, strlen(name));
    if (*position != ABSENT)
        fail_at(&function->where, TZ_INVALID_ARGUMENT, "the function @%s is defined twice", name);
    *position = PUSH(owner, module->functions, function);
}

const mlir_op *module_function(const stablehlo_module *module, const char *name) {
    int position = map_get(&module->function_names, name, strlen(name));
    return position == ABSENT ? NULL : module->functions.at[position];
}

const mlir_op *module_mesh(const stablehlo_module *module, const char *name) {
    for (int i = 0; i < module->meshes.count; i++)
        if (strcmp(mlir_string(mlir_get(&module->meshes.at[i]->attributes, "sym_name")), name) == 0)
            return module->meshes.at[i];
    return NULL;
}

const stablehlo_module *module_parse(arena *owner, tz_context *context, const char *file, byte_span source) {
    stablehlo_module *module = NEW(owner, stablehlo_module, 1);
    module->file = arena_string(owner, file);
    module->function_names.owner = module->rule_names.owner = owner;
    add_rules(owner, module);
    const mlir_region *body =
        mlir_parse(owner, context, file, source,
                   &(mlir_dialect){parse_stablehlo_op, parse_stablehlo_attribute, .data = module});
    for (int i = 0; i < body->ops.count; i++) {
        const mlir_op *op = body->ops.at[i];
        if (strcmp(op->name, "func.func") == 0)
            add_function(owner, module, op);
        else if (strcmp(op->name, "sdy.mesh") == 0)
            PUSH(owner, module->meshes, op);
        else
            fail_at(&op->where, TZ_INVALID_ARGUMENT, "expected one module of functions, but found %s",
                    op->name);
    }
    REQUIRE(module->functions.count > 0, "%s holds no function", file);
    return module;
}
