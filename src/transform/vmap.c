/* The public vmap: reading the lists of axes, and moving the batch to the front and back. */
#include "transform/batch.h"
#include "transform/subject.h"

#include <stdlib.h>
#include <string.h>

enum { NO_AXIS = TZ_MAX_RANK + 1 };

/* What follows the "=" of an item. */
static int parse_axis(const char *item, const char *word) {
    char *end = NULL;
    word += strspn(word, " ");
    long axis = strtol(word, &end, 10);
    bool is_none = strncmp(word, "none", strlen("none")) == 0;
    const char *rest = is_none ? word + strlen("none") : end;
    REQUIRE(rest != word && !rest[strspn(rest, " ")] && axis >= -TZ_MAX_RANK && axis < TZ_MAX_RANK,
            "vmap: \"%s\" should be followed by an axis or by none, not by \"%s\"", item, word);
    return is_none ? NO_AXIS : (int)axis;
}

/* An axis for each entry, as it is written. */
static int *parse_axes(arena *work, const char *role, const tz_set *set, const char *list, int otherwise) {
    int *axes = NEW(work, int, set->entries.count);
    for (int i = 0; i < set->entries.count; i++)
        axes[i] = otherwise;
    char *rest = (char *)arena_string(work, list);
    for (char *item; (item = strsep(&rest, ","));) {
        char *equals = strrchr(item, '=');
        if (equals)
            *equals = '\0';
        int axis = equals ? parse_axis(item, equals + 1) : 0;
        const bool *is_named = set_select(work, "vmap", role, set, item);
        for (int i = 0; i < set->entries.count; i++)
            axes[i] = is_named[i] ? axis : axes[i];
    }
    return axes;
}

static int checked_axis(const char *role, const char *name, const tz_tensor *whole, int axis) {
    tensor_require("vmap", whole);
    REQUIRE(axis >= -rank_of(whole) && axis < rank_of(whole),
            "vmap: the %s \"%s\" is %s, which has no axis %d", role, name, TYPE_TEXT(&whole->type), axis);
    return axis < 0 ? axis + rank_of(whole) : axis;
}

typedef struct batch {
    int64_t size;
    tz_set *elements; /* placeholders for the inputs that have the batch, and the others themselves */
    tz_set *leading;  /* the inputs that have it, with it in front */
} batch;

static batch take_batch(arena *work, const tz_set *in, const char *list) {
    const int *axes = parse_axes(work, "input", in, list, NO_AXIS);
    batch found = {0, tz_set_new(), tz_set_new()};
    const entry *first = NULL;
    for (int i = 0; i < in->entries.count; i++) {
        const entry *input = &in->entries.at[i];
        tz_put(found.elements, input->name, input->tensor);
        if (axes[i] == NO_AXIS)
            continue;
        const tensor_type *type = &input->tensor->type;
        int axis = checked_axis("input", input->name, input->tensor, axes[i]);
        REQUIRE(!first || type->shape.at[axis] == found.size,
                "vmap: the batch is %lld long in \"%s\", %s, but %lld on axis %d of \"%s\", %s",
                (long long)found.size, first->name, TYPE_TEXT(&first->tensor->type),
                (long long)type->shape.at[axis], axis, input->name, TYPE_TEXT(type));
        first = first ? first : input;
        found.size = type->shape.at[axis];
        tz_put(found.elements, input->name,
               tz_placeholder(type->dtype,
                              dims_pick(&type->shape, dims_others(type->shape.count, TZ_DIMS(axis)))));
        tz_put(found.leading, input->name, move_axis(input->tensor, axis, 0));
    }
    REQUIRE(first, "vmap: \"%s\" gives no input a batch axis", list);
    set_require("vmap", found.leading);
    return found;
}

static void put_batched(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    batch given = take_batch(work, in, from->names);
    subject of = subject_of(work, "vmap", from->inner, given.elements);
    batched *inputs = NEW(work, batched, of.operands.count);
    for (int i = 0; i < of.operands.count; i++) {
        int position =
            i < in->entries.count ? set_find(given.leading, of.inputs->entries.at[i].name) : ABSENT;
        inputs[i] = position == ABSENT ? (batched){of.operands.at[i], false}
                                       : (batched){given.leading->entries.at[position].tensor, true};
    }
    const int *axes = parse_axes(work, "output", trace_placeholders(of.traced), from->detail, 0);
    const batched *outputs = batch_program(work, of.program, inputs, given.size);
    for (int i = 0; i < of.program->outputs.count; i++) {
        const char *name = of.traced->output_names[i];
        tz_tensor *result = of.traced->weak_outputs[i] ? weak_copy(outputs[i].tensor) : outputs[i].tensor;
        if (axes[i] == NO_AXIS) {
            REQUIRE(!outputs[i].has_batch,
                    "vmap: the output \"%s\" depends on the batch, so it needs an axis", name);
        } else {
            result = with_batch((batched){settle("vmap", result), outputs[i].has_batch}, given.size);
            result = move_axis(result, 0, checked_axis("output", name, result, axes[i]));
        }
        tz_put(out, name, result);
    }
}

tz_function *tz_vmap(tz_function *function, const char *in_axes, const char *out_axes) {
    return function_derive("vmap",
                           (derivation){put_batched, function, in_axes, out_axes, .has_other_inputs = true});
}
