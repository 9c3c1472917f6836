/* Where a program's inputs and outputs lie. Inside it the partitioner decides, but the caller must know these
 * to cut and join them. The rules follow a weight through an optimiser, so that it comes back as it went in.
 */
#include "txpr/mesh.h"

/* Each variable has the placement of one input or sharding op, or NULL if it is replicated. */
typedef const tz_dims *origin;

static origin closed(arena *owner, const tz_dims *wanted, origin before) {
    tz_dims *placement = arena_copy(owner, wanted, sizeof *wanted);
    for (int axis = 0; axis < wanted->count; axis++) {
        if (wanted->at[axis] != LEFT_OPEN)
            continue;
        bool inherits = before && !dims_has(wanted, before->at[axis]);
        placement->at[axis] = inherits ? before->at[axis] : UNSPLIT;
    }
    return placement;
}

static origin result_origin(arena *owner, const instruction *step, int index, const origin *origins) {
    tz_op_kind kind = step->op.kind;
    if (kind == TZ_OP_SHARDING)
        return closed(owner, step->op.axes, origins[step->operands[0]]);
    if (kind == TZ_OP_WHILE || kind == TZ_OP_BARRIER || kind == TZ_OP_SCATTER ||
        kind == TZ_OP_DYNAMIC_UPDATE_SLICE)
        return origins[step->operands[index]];
    for (int i = 0; op_is(kind, ELEMENTWISE) && kind != TZ_OP_BITCAST && i < step->operand_count; i++)
        if (origins[step->operands[i]])
            return origins[step->operands[i]];
    return NULL;
}

/* An input with no sharding of its own arrives as its first sharding op wants it. */
static void place_inputs(arena *owner, const mesh *grid, const txpr *source, origin *origins) {
    for (int i = 0; i < source->inputs.count; i++) {
        const variable *input = &source->variables.at[source->inputs.at[i]];
        tz_dims placement = mesh_place(grid, input->type, input->sharding);
        if (input->sharding)
            origins[source->inputs.at[i]] = closed(owner, &placement, NULL);
    }
    for (int i = 0; i < source->instructions.count; i++) {
        const instruction *step = &source->instructions.at[i];
        if (step->op.kind != TZ_OP_SHARDING)
            continue;
        mesh_check(grid, operand_type(source, step, 0), step->op.axes);
        if (!origins[step->operands[0]] && !txpr_producer(source, step->operands[0]))
            origins[step->operands[0]] = closed(owner, step->op.axes, NULL);
    }
}

static tz_dims placement_of(origin found, const tensor_type *type) {
    return found ? *found : dims_filled(type->shape.count, UNSPLIT);
}

port_placements place_ports(arena *owner, const mesh *grid, const txpr *source, const int *donors) {
    port_placements placed = {NEW(owner, tz_dims, source->inputs.count),
                              NEW(owner, tz_dims, source->outputs.count)};
    arena *work = arena_child(owner);
    origin *origins = NEW(work, origin, source->variables.count);
    if (grid->sizes.count > 0)
        place_inputs(work, grid, source, origins);
    for (int i = 0; grid->sizes.count > 0 && i < source->instructions.count; i++) {
        const instruction *step = &source->instructions.at[i];
        for (int j = 0; j < step->result_count; j++)
            origins[step->result + j] = result_origin(work, step, j, origins);
    }
    for (int i = 0; i < source->inputs.count; i++)
        placed.inputs[i] = placement_of(origins[source->inputs.at[i]], input_type(source, i));
    for (int i = 0; i < source->outputs.count; i++) {
        origin found = origins[source->outputs.at[i]];
        bool follows_donor = !found && donors && donors[i] != ABSENT;
        placed.outputs[i] =
            follows_donor ? placed.inputs[donors[i]] : placement_of(found, output_type(source, i));
    }
    arena_release_early(owner, work);
    return placed;
}
