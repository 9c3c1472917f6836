#include "graph/region.h"
#include "graph/function.h"
#include "graph/primitive.h"
#include "txpr/infer.h"

tensor_array tensor_array_of(arena *owner, tz_tensor *const *tensors, int count) {
    return (tensor_array){arena_copy(owner, tensors, (size_t)count * sizeof *tensors), count, count};
}

tensor_array primitive_all(arena *work, const operation *op, tz_tensor *const *operands, int count) {
    int result_count = infer_result_count(op, count);
    tz_tensor **results = NEW(work, tz_tensor *, result_count);
    tz_tensor *failure = primitive_results(op, operands, count, results, result_count);
    if (failure)
        fail_with(failure->error);
    return (tensor_array){results, result_count, result_count};
}

tensor_array program_apply(arena *work, const txpr *program, tz_tensor *const *inputs) {
    return primitive_all(work, &(operation){.kind = TZ_OP_CALL, 1, (txpr *[]){(txpr *)program}}, inputs,
                         program->inputs.count);
}

lowered region_trace(arena *holder, const char *name, const tensor_type *types, int count,
                     region_recipe recipe) {
    arena *work = arena_child(holder);
    uint64_t id = scope_open_trace(work, name);
    tz_tensor **parameters = NEW(work, tz_tensor *, count);
    for (int i = 0; i < count; i++)
        parameters[i] = trace_parameter(&types[i]);
    tensor_array outputs = recipe.body(work, parameters, recipe.data);
    for (int i = 0; i < outputs.count; i++)
        tensor_require(name, outputs.at[i]);
    lowered region = lower(
        holder, &(lowering){name, parameters, count, outputs.at, outputs.count, BEFORE_TRACE, .trace = id});
    arena_release_early(holder, work);
    return region;
}

lowered region_trace_like(arena *holder, const char *name, tz_tensor *const *like, int count,
                          region_recipe recipe) {
    tensor_type *types = NEW(holder, tensor_type, count);
    for (int i = 0; i < count; i++) {
        tensor_require(name, like[i]);
        types[i] = like[i]->type;
    }
    return region_trace(holder, name, types, count, recipe);
}

tensor_array region_operands(arena *work, const lowered *region, tz_tensor *const *given, int count) {
    tensor_array operands = tensor_array_of(work, given, count);
    for (int i = 0; i < region->found.count; i++)
        PUSH(work, operands, region->found.at[i].tensor);
    return operands;
}

/* The operands of an op whose regions must all take the same ones. */
typedef struct closure {
    arena *work;
    tensor_array operands;
    int first_input; /* the operands before it are not the regions' */
    map positions;   /* of captures, by id */
} closure;

static int *position_of(closure *shared, const tz_tensor *capture) {
    return map_slot(&shared->positions, &capture->id, sizeof capture->id);
}

static void add_captures(closure *shared, const lowered *region) {
    for (int i = 0; i < region->found.count; i++) {
        int *position = position_of(shared, region->found.at[i].tensor);
        if (*position == ABSENT)
            *position =
                PUSH(shared->work, shared->operands, region->found.at[i].tensor) - shared->first_input;
    }
}

/* A program that takes the region's first `extra` inputs and then all the operands, and calls the region on
 * those that it needs. */
static txpr *close_over(closure *shared, const lowered *region, int extra) {
    txpr *closed = txpr_new(shared->work, NULL);
    for (int i = 0; i < extra; i++)
        txpr_input(closed, input_type(region->program, i));
    for (int i = shared->first_input; i < shared->operands.count; i++)
        txpr_input(closed, &shared->operands.at[i]->type);
    int count = region->program->inputs.count;
    int own = count - region->found.count;
    int *arguments = NEW(shared->work, int, count);
    for (int i = 0; i < count; i++)
        arguments[i] =
            closed->inputs.at[i < own ? i : extra + *position_of(shared, region->found.at[i - own].tensor)];
    int first = txpr_append(closed, &(operation){.kind = TZ_OP_CALL, 1, &region->program}, arguments, count);
    for (int i = 0; i < region->program->outputs.count; i++)
        txpr_output(closed, first + i);
    return closed;
}

static tensor_array apply(const closure *shared, const operation *op) {
    return primitive_all(shared->work, op, shared->operands.at, shared->operands.count);
}

tz_tensor **region_loop(arena *work, tz_tensor *const *carries, int count, region_recipe condition,
                        region_recipe body) {
    closure shared = {work, tensor_array_of(work, carries, count), 0, {.owner = work}};
    lowered test = region_trace_like(work, "while", carries, count, condition);
    lowered step = region_trace_like(work, "while", carries, count, body);
    REQUIRE(step.program->outputs.count == count, "while: its body gives %d values for %d carries",
            step.program->outputs.count, count);
    add_captures(&shared, &test);
    add_captures(&shared, &step);
    txpr *regions[] = {close_over(&shared, &test, 0), close_over(&shared, &step, 0)};
    for (int i = count; i < shared.operands.count; i++)
        txpr_output(regions[1], regions[1]->inputs.at[i]);
    return apply(&shared, &(operation){.kind = TZ_OP_WHILE, 2, regions}).at;
}

tensor_array region_branch(arena *work, tz_tensor *index, const region_recipe *branches, int count) {
    REQUIRE(count > 0, "case: it needs a branch");
    closure shared = {work, TENSOR_ARRAY(work, index), 1, {.owner = work}};
    lowered *traced = NEW(work, lowered, count);
    for (int i = 0; i < count; i++) {
        traced[i] = region_trace(work, "case", NULL, 0, branches[i]);
        add_captures(&shared, &traced[i]);
    }
    txpr **regions = NEW(work, txpr *, count);
    for (int i = 0; i < count; i++)
        regions[i] = close_over(&shared, &traced[i], 0);
    return apply(&shared, &(operation){.kind = TZ_OP_CASE, count, regions});
}

tensor_array region_checkpoint(arena *work, region_recipe body) {
    lowered traced = region_trace(work, "checkpoint", NULL, 0, body);
    tensor_array operands = region_operands(work, &traced, NULL, 0);
    return primitive_all(work, &(operation){.kind = TZ_OP_CHECKPOINT, 1, &traced.program}, operands.at,
                         operands.count);
}

tensor_array region_with_rule(arena *work, tz_op_kind kind, tensor_array operands, region_recipe body,
                              region_recipe rule) {
    const char *name = op_table[kind].name;
    closure shared = {work, tensor_array_of(work, operands.at, operands.count), 0, {.owner = work}};
    lowered primal = region_trace_like(work, name, operands.at, operands.count, body);

    ARRAY(tensor_type) types = {0};
    for (int copy = 0; copy < 3; copy++) {
        bool are_results = copy == 0 || (copy == 1 && kind == TZ_OP_CUSTOM_VJP);
        for (int i = 0; i < (are_results ? primal.program->outputs.count : operands.count); i++)
            PUSH(work, types, are_results ? *output_type(primal.program, i) : operands.at[i]->type);
    }
    lowered linear = region_trace(work, name, types.at, types.count, rule);
    add_captures(&shared, &primal);
    add_captures(&shared, &linear);
    txpr *regions[] = {close_over(&shared, &primal, 0),
                       close_over(&shared, &linear, types.count - operands.count)};
    return apply(&shared, &(operation){.kind = kind, 2, regions});
}
