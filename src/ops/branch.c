/* The public branches. */
#include "graph/function.h"
#include "graph/region.h"
#include "ops/composed.h"

typedef struct choice {
    const char *op;
    tz_tensor *index;
    tz_function *const *functions;
    int count;
    const tz_set *inputs;
} choice;

typedef struct branch {
    const tz_set *inputs;
    const trace *traced;
    const tz_set *results; /* placeholders for those of the whole choice */
} branch;

/* Holds a branch's outputs to the results so far, among which a C scalar gives way to a tensor. */
static void unify(const char *op, tz_set *results, const trace *first, const trace *other) {
    const tz_set *outputs = trace_placeholders(other);
    const char *names[] = {first->program->name, other->program->name};
    for (int i = 0; i < results->entries.count; i++)
        REQUIRE(tz_has(outputs, results->entries.at[i].name), "%s: %s gives \"%s\", but %s does not", op,
                names[0], results->entries.at[i].name, names[1]);
    for (int i = 0; i < outputs->entries.count; i++) {
        const char *name = outputs->entries.at[i].name;
        REQUIRE(tz_has(results, name), "%s: %s gives \"%s\", but %s does not", op, names[1], name, names[0]);
        tz_tensor *pair[] = {results->entries.at[set_find(results, name)].tensor,
                             outputs->entries.at[i].tensor};
        tz_dtype dtype = common_dtype(pair, 2);
        bool fits = dims_equal(&pair[0]->type.shape, &pair[1]->type.shape);
        for (int j = 0; j < 2; j++)
            fits &= pair[j]->is_weak || pair[j]->type.dtype == dtype;
        REQUIRE(fits, "%s: \"%s\" is %s from %s, but %s from %s", op, name, TYPE_TEXT(&pair[0]->type),
                names[0], TYPE_TEXT(&pair[1]->type), names[1]);
        if (pair[0]->is_weak && pair[1]->type.dtype == dtype)
            tz_put(results, name, pair[1]);
    }
    set_require(op, results);
}

static tensor_array run_branch(arena *work, tz_tensor *const *none, const void *data) {
    (void)none;
    const branch *job = data;
    const tz_set *outputs = trace_apply(job->traced, job->inputs);
    tensor_array results = {0};
    for (int i = 0; i < job->results->entries.count; i++) {
        const entry *wanted = &job->results->entries.at[i];
        PUSH(work, results, convert_to(tz_get(outputs, wanted->name), wanted->tensor->type.dtype));
    }
    return results;
}

static void put_chosen(arena *work, tz_set *out, const choice *job) {
    branch *branches = NEW(work, branch, job->count);
    region_recipe *recipes = NEW(work, region_recipe, job->count);
    tz_set *results = NULL;
    for (int i = 0; i < job->count; i++) {
        function_require(job->op, job->functions[i]);
        const tz_set *inputs = function_arrange(job->functions[i], job->inputs ? job->inputs : tz_set_new());
        const trace *traced = function_trace(work, job->functions[i], inputs);
        results = results ? results : trace_placeholders(traced);
        branches[i] = (branch){inputs, traced, results};
        recipes[i] = (region_recipe){run_branch, &branches[i]};
        unify(job->op, results, branches[0].traced, traced);
    }
    tz_put_group(out, NULL, set_like(results, region_branch(work, job->index, recipes, job->count).at));
}

static void require_selector(const char *op, const char *role, const tz_tensor *x, unsigned dtypes) {
    tensor_require(op, x);
    REQUIRE(rank_of(x) == 0 && dtype_is(x->type.dtype, dtypes), "%s: its %s is %s, but should be %s scalar",
            op, role, TYPE_TEXT(&x->type), dtypes == BOOLS ? "a bool" : "an integer");
}

static void put_cond(arena *work, tz_set *out, const void *data) {
    choice job = *(const choice *)data;
    require_selector("cond", "condition", job.index, BOOLS);
    job.index = convert_to(tz_not(job.index), TZ_I32);
    put_chosen(work, out, &job);
}

static void put_switch(arena *work, tz_set *out, const void *data) {
    choice job = *(const choice *)data;
    require_selector("switch", "index", job.index, INTEGERS);
    REQUIRE(job.functions && job.count > 0, "switch: it needs at least one branch");
    tz_tensor *wide = convert_to(job.index, dtype_integer(dtype_class(job.index->type.dtype), 64));
    job.index = convert_to(tz_clip(wide, tz_integer(0), tz_integer(job.count - 1)), TZ_I32);
    put_chosen(work, out, &job);
}

tz_set *tz_cond(tz_tensor *condition, tz_function *if_true, tz_function *if_false, const tz_set *inputs) {
    return set_attempt(put_cond,
                       &(choice){"cond", condition, (tz_function *[]){if_true, if_false}, 2, inputs});
}

tz_set *tz_switch(tz_tensor *index, tz_function *const *branches, int count, const tz_set *inputs) {
    return set_attempt(put_switch, &(choice){"switch", index, branches, count, inputs});
}
