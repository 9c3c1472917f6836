/* Finds the steps that depend on bound inputs alone. They run once, and what the others need of their results
 * is kept. */
#include "cpu/plan.h"

typedef struct spread {
    plan *whole;
    bool *varies; /* for each storage */
    int_array pending;
} spread;

static void mark_storage(spread *state, int number) {
    if (!state->varies[number])
        PUSH(state->whole->work, state->pending, number);
    state->varies[number] = true;
}

static void mark_step(spread *state, plan_step *next) {
    for (int i = 0; next->is_prepared && i < next->slots.count; i++)
        if (next->slots.at[i].is_written)
            mark_storage(state, next->slots.at[i].storage);
    next->is_prepared = false;
}

/* It spreads backward too: if one part of a storage varies, the steps that write the other parts run each
 * time. */
static const bool *find_varying(plan *whole) {
    spread state = {whole, .varies = NEW(whole->work, bool, whole->storages.count)};
    int_array *users = NEW(whole->work, int_array, whole->storages.count);
    for (int number = 0; number < whole->steps.count; number++) {
        plan_step *next = &whole->steps.at[number];
        next->is_prepared = true;
        for (int i = 0; i < next->slots.count; i++)
            PUSH(whole->work, users[next->slots.at[i].storage], number);
        if (next->origin && op_is(next->origin->op.kind, OPAQUE))
            mark_step(&state, next);
    }
    for (int i = 0; i < whole->storages.count; i++) {
        place where = whole->storages.at[i].place;
        if (where.area == OUTPUT || (where.area == INPUT && !whole->bound[where.index]))
            mark_storage(&state, i);
    }
    while (state.pending.count > 0) {
        const int_array *steps = &users[state.pending.at[--state.pending.count]];
        for (int i = 0; i < steps->count; i++)
            mark_step(&state, &whole->steps.at[steps->at[i]]);
    }
    return state.varies;
}

void plan_prepare(plan *whole) {
    const bool *varies = find_varying(whole);
    for (int number = 0; number < whole->steps.count; number++) {
        const plan_step *next = &whole->steps.at[number];
        for (int i = 0; !next->is_prepared && i < next->slots.count; i++) {
            storage *kept = storage_in(whole, &next->slots.at[i]);
            if (kept->place.area == UNPLACED && !varies[next->slots.at[i].storage]) {
                kept->place = (place){PREPARED, .offset = whole->prepared_bytes};
                whole->prepared_bytes += round_up(kept->bytes, CACHE_LINE);
            }
        }
    }
}

bool plan_prepares(const plan *whole) {
    for (int number = 0; number < whole->steps.count; number++)
        if (whole->steps.at[number].is_prepared)
            return true;
    return false;
}
