/* From a generic function to one for given types. Each pass makes a new function, in the owner of the old. */
#ifndef TOY_PASSES_H
#define TOY_PASSES_H

#include "toy/dialect.h"

/* Keeps what has been specialised, since `grad` takes a function that cannot be inlined. */
typedef struct toy_specializer {
    arena *owner;
    map signatures;
    map name_counts;
    ARRAY(const toy_function *) made;
} toy_specializer;

toy_specializer toy_specializer_new(arena *owner);
/* All the passes. With arguments whose shapes are known, so are all shapes in the result, which has no call
 * and no cast. `site` is the call that asks for it, or NULL. */
const toy_function *toy_specialize(toy_specializer *state, const toy_function *generic, toy_types arguments,
                                   const toy_call_site *site);

/* Its arguments take on the types given. */
toy_function *toy_inline(arena *owner, const toy_function *generic, toy_types arguments,
                         const toy_call_site *site);
toy_function *toy_infer_shapes(const toy_function *function, toy_specializer *state);
toy_function *toy_canonicalize(const toy_function *function);
toy_function *toy_merge_common(const toy_function *function);
toy_function *toy_remove_dead(const toy_function *function);

/* Gives the value in `out` that stands for an op, whose operands are there already. */
typedef int toy_rule(toy_function *out, toy_op op, void *state);

/* A function with the name and result type of `like`, and no ops. */
toy_function *toy_function_like(arena *owner, const toy_function *like);
/* Passes each op of `from` to the rule. Returns what that gives for the last. */
int toy_replay(toy_function *out, const toy_function *from, toy_rule *rule, void *state);
toy_function *toy_rewrite(const toy_function *from, toy_rule *rule, void *state);

#endif
