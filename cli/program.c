/* Loading a program, and differentiating it for --grad. */
#include "program.h"

#include "report.h"

#include <string.h>

/* Adds the input at the position `item`, or of that name, or else those of that group. */
static void select_inputs(tz_set *selected, const tz_set *declared, const char *option, const char *item) {
    char *end = NULL;
    long position = strtol(item, &end, 10);
    if (!*end && position >= 0 && position < tz_set_count(declared))
        item = tz_set_name(declared, (int)position);
    tz_set *found = tz_set_new();
    if (tz_has(declared, item))
        tz_put(found, item, tz_get(declared, item));
    else
        tz_put_group(found, item, tz_get_group(declared, item));
    if (tz_set_count(found) == 0) {
        complain("%s: \"%s\" is not the position, name or group of an input", option, item);
        inputs_note(declared);
        exit(EXIT_FAILURE);
    }
    for (int i = 0; i < tz_set_count(found); i++)
        if (tz_has(selected, tz_set_name(found, i)))
            die("%s lists the input \"%s\" twice", option, tz_set_name(found, i));
    tz_put_group(selected, NULL, found);
}

tz_set *inputs_select(const tz_set *declared, const char *option, const char *list) {
    tz_set *selected = tz_set_new();
    char *items = format_text("%s", list);
    for (char *rest = NULL, *item = strtok_r(items, ", ", &rest); item; item = strtok_r(NULL, ", ", &rest))
        select_inputs(selected, declared, option, item);
    free(items);
    if (tz_set_count(selected) == 0)
        misuse("%s needs a position or a name, as in %s 0,1", option, option);
    return selected;
}

/* A function, and some of its inputs. */
typedef struct partial {
    tz_function *function;
    const tz_set *inputs;
} partial;

static void apply_with_the_rest(const tz_set *in, tz_set *out, void *user) {
    const partial *fixed = user;
    tz_set *all = tz_set_new();
    tz_put_group(all, NULL, fixed->inputs);
    tz_put_group(all, NULL, in);
    tz_put_group(out, NULL, tz_function_apply(fixed->function, all));
}

bool is_printed(const tz_set *outputs, int index) {
    return strncmp(tz_set_name(outputs, index), "print.", strlen("print.")) == 0 &&
           tz_tensor_dtype(tz_set_tensor(outputs, index)) == TZ_F64;
}

static tz_set *outputs_where(tz_set *outputs, bool printed) {
    tz_set *chosen = tz_set_new();
    for (int i = 0; i < tz_set_count(outputs); i++)
        if (is_printed(outputs, i) == printed)
            tz_put(chosen, tz_set_name(outputs, i), tz_set_tensor(outputs, i));
    return tz_set_status(outputs, NULL) == TZ_OK ? chosen : outputs;
}

/* With symbolic sizes, the results are known only once the inputs are. */
static void require_one_result(tz_function *function, const tz_set *inputs) {
    tz_set *results = outputs_where(tz_function_outputs(function, inputs), false);
    check(tz_set_status(results, &reported));
    if (tz_set_count(results) != 1)
        die("--grad needs a program with one scalar result, but %s has %d results",
            tz_function_name(function), tz_set_count(results));
}

/* Gradients come in the order of a function's inputs, so this makes a function of only those selected. */
static void value_and_gradients(const tz_set *in, tz_set *out, void *user) {
    const partial *selected = user;
    require_one_result(selected->function, in);
    tz_set *varied = tz_set_new();
    for (int i = 0; i < tz_set_count(selected->inputs); i++)
        tz_put(varied, tz_set_name(selected->inputs, i), tz_get(in, tz_set_name(selected->inputs, i)));
    partial fixed = {selected->function, in};
    tz_function *narrowed =
        tz_function_new(tz_function_name(fixed.function), apply_with_the_rest, &fixed, NULL);
    tz_set *outputs = tz_function_apply(tz_value_and_grad(narrowed, "*"), varied);
    tz_put_group(out, NULL, outputs_where(outputs, false));
    tz_put_group(out, NULL, outputs_where(outputs, true));
}

static tz_function *differentiate(tz_function *function, const char *list) {
    tz_set *declared = tz_function_inputs(function);
    if (tz_set_status(tz_function_outputs(function, NULL), NULL) == TZ_OK)
        require_one_result(function, NULL);
    partial *selected = allocate(sizeof *selected);
    *selected = (partial){function, inputs_select(declared, "--grad", list)};
    return tz_function_with_inputs(
        tz_function_new(tz_function_name(function), value_and_gradients, selected, free), declared);
}

tz_function *program_load(const options *given) {
    tz_load_options how = {sizeof how, .function = given->function, .platforms = given->platforms};
    tz_function *function = tz_function_load(given->files[0], &how);
    /* A Toy program with an error can still show the stages before it. */
    if (given->stage < TZ_STAGE_AST)
        check(tz_function_status(function, &reported));
    return given->grad ? differentiate(function, given->grad) : function;
}
