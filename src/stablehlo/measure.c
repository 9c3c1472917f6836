/* The size of a function once its calls are inlined. A few lines that each call the next twice would come to
 * more ops than any memory holds, so this is asked before anything is built. */
#include "stablehlo/module.h"
#include "txpr/txpr.h"

#include <string.h>

enum { BEING_MEASURED = -1 };

/* Holds only the functions reached, since a file of tests is surveyed once for each of its functions. */
typedef struct survey {
    const stablehlo_module *module;
    map reached; /* from a function to its place in extents */
    ARRAY(function_extent) extents;
    int depth;
} survey;

static function_extent measure_op(survey *state, const mlir_op *op);

static void include(function_extent *whole, function_extent part, const mlir_op *op) {
    whole->ops += part.ops;
    whole->has_checks |= part.has_checks;
    if (whole->ops > LARGEST_PROGRAM)
        fail_at(&op->where, TZ_LIMIT_EXCEEDED,
                "with its calls inlined, the program has more ops than the limit of %d", LARGEST_PROGRAM);
}

static function_extent measure_once(survey *state, const mlir_op *function) {
    int *slot = map_slot(&state->reached, &function, sizeof(const mlir_op *));
    if (*slot != ABSENT)
        return state->extents.at[*slot];
    int place = PUSH(state->reached.owner, state->extents, (function_extent){.ops = BEING_MEASURED});
    *slot = place;
    function_extent extent = measure_op(state, function);
    state->extents.at[place] = extent;
    return extent;
}

/* A name that is not a function's is left for the importer to report. */
static function_extent measure_callee(survey *state, const mlir_op *caller, const mlir_attribute *name) {
    if (name && name->kind == MLIR_LIST && name->items.count > 0)
        name = name->items.at;
    bool is_name = name && name->kind == MLIR_STRING;
    const mlir_op *callee = is_name ? module_function(state->module, name->string) : NULL;
    if (!callee)
        return (function_extent){0};
    function_extent extent = measure_once(state, callee);
    if (extent.ops == BEING_MEASURED)
        fail_at(&caller->where, TZ_UNSUPPORTED, "@%s calls itself, and recursion is not supported",
                name->string);
    return extent;
}

static bool is_check(const mlir_op *op) {
    const mlir_attribute *target = mlir_find(&op->attributes, "call_target_name");
    return strncmp(target && target->kind == MLIR_STRING ? target->string : op->name, "check.",
                   strlen("check.")) == 0;
}

/* A tuple costs the importer as much as its members do. */
static int64_t tuple_members(const mlir_types *types) {
    int64_t count = 0;
    for (int i = 0; i < types->count; i++)
        count += types->at[i]->size;
    return count;
}

static function_extent measure_op(survey *state, const mlir_op *op) {
    static const char *const references[] = {"callee", "decomposition", "called_computations"};
    /* A call is two levels here: the op, and the function. */
    if (++state->depth > 2 * DEEPEST_NESTING)
        fail_at(&op->where, TZ_LIMIT_EXCEEDED, "calls nest deeper than the limit of %d", DEEPEST_NESTING);
    function_extent whole = {1 + tuple_members(&op->result_types), is_check(op)};
    for (int i = 0; i < COUNT_OF(references); i++)
        include(&whole, measure_callee(state, op, mlir_find(&op->attributes, references[i])), op);
    for (int i = 0; i < op->regions.count; i++)
        for (int j = 0; j < op->regions.at[i].ops.count; j++)
            include(&whole, measure_op(state, op->regions.at[i].ops.at[j]), op);
    state->depth--;
    return whole;
}

function_extent function_measure(arena *work, const stablehlo_module *module, const mlir_op *function) {
    arena *local = arena_child(work);
    survey state = {module, .reached = {.owner = local}};
    function_extent extent = measure_once(&state, function);
    arena_release_early(work, local);
    return extent;
}
