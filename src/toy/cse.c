/* Keeps the first of each set of equal ops. */
#include "toy/passes.h"

typedef struct merging {
    map values;     /* by an op's key */
    map by_address; /* a number for each distinct list of elements, which inlining may repeat many times */
    map by_content;
    text key;
} merging;

static int elements_number(merging *state, byte_span elements) {
    int *known = map_slot(&state->by_address, &elements, sizeof elements);
    if (*known == ABSENT) {
        int *first = map_slot(&state->by_content, elements.data, elements.size);
        *known = *first = *first == ABSENT ? (int)state->by_content.count : *first;
    }
    return *known;
}

static void add_literal(merging *state, const toy_literal *literal) {
    if (!literal->members)
        text_number(&state->key, elements_number(state, literal->elements));
    for (int i = 0; literal->members && i < literal->type->members.count; i++)
        add_literal(state, literal->members[i]);
}

static void make_key(merging *state, const toy_op *op) {
    text *key = &state->key;
    key->length = 0;
    text_number(key, op->kind);
    text_number(key, op->member);
    text_number(key, (intptr_t)op->callee);
    text_number(key, op->operands.count);
    text_append(key, op->operands.at, (size_t)op->operands.count * sizeof(int));
    toy_print_type(key, op->type);
    if (op->name)
        text_print(key, "%s", op->name);
    if (op->literal)
        add_literal(state, op->literal);
}

static int merge(toy_function *out, toy_op op, void *data) {
    merging *state = data;
    if (!op.type || op.kind == TOY_ARGUMENT || toy_has_effect(&op))
        return toy_append(out, op);
    make_key(state, &op);
    int *first = map_slot(&state->values, state->key.chars, state->key.length);
    if (*first == ABSENT)
        *first = toy_append(out, op);
    return *first;
}

toy_function *toy_merge_common(const toy_function *function) {
    arena *work = arena_child(function->owner);
    merging state = {{.owner = work}, {.owner = work}, {.owner = work}, {.owner = work}};
    toy_function *out = toy_rewrite(function, merge, &state);
    arena_release_early(function->owner, work);
    return out;
}
