/* A plan as text: for each step what it computes, how, and where its values are. */
#include "cpu/plan.h"

static void print_storage(text *out, const storage *held) {
    static const char *const areas[] = {[SCRATCH] = "scratch+",
                                        [WORKSPACE] = "workspace+",
                                        [PREPARED] = "prepared+",
                                        [INPUT] = "in",
                                        [OUTPUT] = "out"};
    if (held->value == ABSENT)
        text_print(out, " %s", held->purpose);
    else
        text_print(out, " %%%d", held->value);
    if (held->place.area == CONSTANT)
        text_print(out, "@constant");
    else
        text_print(out, "@%s%lld", areas[held->place.area], (long long)held->place.offset);
}

static void print_title(text *out, const plan *whole, const plan_step *next) {
    static const char *const kinds[] = {
        [STEP_KERNEL] = "kernel",   [STEP_BAND] = "band",           [STEP_COPY] = "copy",
        [STEP_ROUTINE] = "routine", [STEP_REFERENCE] = "reference", [STEP_LOOP] = "control",
        [STEP_BRANCH] = "control"};
    text_print(out, "%s%s", next->is_prepared ? "once: " : "",
               is_native(next) ? "native" : kinds[next->kind]);
    if (next->kind == STEP_BAND)
        text_print(out, " of %d kernels", next->stages.count);
    if (next->kind == STEP_COPY)
        text_print(out, " of %lld bytes", (long long)whole->storages.at[next->slots.at->storage].bytes);
    if (next->kind == STEP_KERNEL && !next->members)
        text_print(out, next->is_packing ? " packing for" : " background of");
    for (int i = 0; next->origin && i < (next->members ? next->members->count : 1); i++) {
        const instruction *member =
            next->members ? &whole->source->instructions.at[next->members->at[i]] : next->origin;
        text_print(out, "%s %s", i ? "," : "", op_table[member->op.kind].name);
    }
}

static void print_loops(text *out, const plan_step *kernel, const axis_list *axes, const char *heading) {
    const schedule *order = kernel->order;
    for (int i = 0; i < axes->count; i++) {
        int axis = axes->at[i];
        text_print(out, "%s %lld", i ? " x" : heading, (long long)kernel->loops->sizes[axis]);
        if (order->chunks[axis] < kernel->loops->sizes[axis])
            text_print(out, "/%lld", (long long)order->chunks[axis]);
        if (axis == order->tile.vector_axis)
            text_print(out, " (%d vectors of %d)", order->tile.vectors, order->tile.lanes);
        else if (order->steps[axis] > 1)
            text_print(out, " (by %lld%s)", (long long)order->steps[axis],
                       axis == order->spread_axis ? ", spread" : "");
    }
}

void plan_describe(text *out, const plan *whole, const plan_step *next) {
    print_title(out, whole, next);
    if (next->order) {
        text_print(out, "%s", next->stages.count > 0 ? "; packing" : "");
        print_loops(out, next, &next->order->outer_axes, "; for");
        print_loops(out, next, &next->order->inner_axes, "; over");
    }
    if (next->is_shared)
        text_print(out, "; %lld tasks", (long long)next->tasks);
}

static void print_slots(text *out, const plan *whole, const plan_step *next, int indent) {
    for (int writes = 0; writes < 2; writes++) {
        text_print(out, writes ? "%*s->" : "\n%*s", writes ? 1 : indent, "");
        for (int i = 0; i < next->slots.count; i++)
            if (writes ? next->slots.at[i].is_written : next->slots.at[i].is_read)
                print_storage(out, &whole->storages.at[next->slots.at[i].storage]);
    }
}

static void print_steps(text *out, const plan *whole, const step_array *steps, int indent) {
    for (int number = 0; number < steps->count; number++) {
        const plan_step *next = &steps->at[number];
        text_print(out, "%*s%d: ", indent, "", number);
        plan_describe(out, whole, next);
        if (next->kind != STEP_BAND)
            print_slots(out, whole, next, indent + 3);
        text_print(out, "\n");
        if (next->kind == STEP_BAND)
            print_steps(out, whole, &next->stages, indent + 4);
        for (int i = 0; i < next->regions.count; i++) {
            text_print(out, "%*sregion %d:\n", indent + 4, "", i);
            print_steps(out, next->regions.at[i], &next->regions.at[i]->steps, indent + 8);
        }
    }
}

void plan_print(text *out, const plan *whole) {
    print_steps(out, whole, &whole->steps, 0);
    text_print(out, "%lld bytes of scratch\n", (long long)whole->scratch_bytes);
}
