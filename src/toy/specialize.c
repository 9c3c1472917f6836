/* The pipeline, run once for each function and list of argument types. */
#include "toy/passes.h"

toy_specializer toy_specializer_new(arena *owner) {
    return (toy_specializer){owner, {.owner = owner}, .name_counts = {.owner = owner}};
}

/* "f", and then "f$2" for other shapes. */
static const char *fresh_name(toy_specializer *state, const char *name) {
    int *count = map_slot(&state->name_counts, name, strlen(name));
    *count = *count == ABSENT ? 1 : *count + 1;
    if (*count == 1)
        return name;
    text numbered = {.owner = state->owner};
    text_print(&numbered, "%s$%d", name, *count);
    return fresh_name(state, text_string(&numbered));
}

static toy_function *verified(toy_function *function) {
#ifndef NDEBUG
    for (int i = 0; i < function->ops.count; i++)
        toy_check(function, &function->ops.at[i]);
#endif
    return function;
}

const toy_function *toy_specialize(toy_specializer *state, const toy_function *generic, toy_types arguments,
                                   const toy_call_site *site) {
    text key = {.owner = state->owner};
    text_number(&key, (intptr_t)generic);
    for (int i = 0; i < arguments.count; i++)
        toy_print_type(&key, arguments.at[i]);
    int position = map_get(&state->signatures, key.chars, key.length);
    if (position != ABSENT)
        return state->made.at[position];

    const char *name = fresh_name(state, generic->name);
    toy_function *function = toy_inline(state->owner, generic, arguments, site);
    function = toy_infer_shapes(function, state);
    function = verified(toy_canonicalize(function));
    function = verified(toy_merge_common(function));
    function = verified(toy_remove_dead(function));
    function->name = name;
    *map_slot(&state->signatures, key.chars, key.length) = PUSH(state->owner, state->made, function);
    return function;
}
