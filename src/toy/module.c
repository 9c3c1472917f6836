#include "toy/module.h"

#include "txpr/txpr.h"

toy_module *toy_module_new(arena *owner, source_location start) {
    return arena_copy(owner, &(toy_module){start, .positions = {.owner = owner}}, sizeof(toy_module));
}

toy_function *toy_find(const toy_module *module, const char *name) {
    int position = map_get(&module->positions, name, strlen(name));
    return position == ABSENT ? NULL : module->functions.at[position];
}

toy_function *toy_declare(toy_builder *builder, const char *name, const source_location *where) {
    toy_module *module = builder->module;
    const toy_function *earlier = toy_find(module, name);
    if (earlier)
        fail_at(where, TZ_INVALID_ARGUMENT, "the function %s is already defined, on line %d", name,
                earlier->where->line);
    toy_function *function = NEW(builder->owner, toy_function, 1);
    *function = (toy_function){name, name, .where = where, .owner = builder->owner};
    *map_slot(&module->positions, name, strlen(name)) = PUSH(builder->owner, module->functions, function);
    PUSH(builder->work, builder->is_begun, false);
    return function;
}

const toy_function *toy_callee(toy_builder *builder, const char *name, const source_location *call) {
    int position = map_get(&builder->module->positions, name, strlen(name));
    if (position == ABSENT)
        return NULL;
    toy_function *function = builder->module->functions.at[position];
    if (function->ops.count > 0 && function->ops.at[function->ops.count - 1].kind == TOY_RETURN)
        return function;
    if (builder->is_begun.at[position])
        fail_at(call, TZ_INVALID_ARGUMENT, "recursion never ends: this call of %s is inside a call of %s",
                name, name);
    if (builder->depth++ > DEEPEST_NESTING)
        fail_at(call, TZ_LIMIT_EXCEEDED, "calls nest deeper than the limit of %d", DEEPEST_NESTING);
    builder->is_begun.at[position] = true;
    builder->define(builder, function, position);
    builder->depth--;
    return function;
}

void toy_define_all(toy_builder *builder) {
    for (int i = 0; i < builder->module->functions.count; i++)
        toy_callee(builder, builder->module->functions.at[i]->name, builder->module->functions.at[i]->where);
}
