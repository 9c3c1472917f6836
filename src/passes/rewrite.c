#include "passes/rewrite.h"

#include "txpr/infer.h"

#include <string.h>

void admit(rewriter *sweep, const proposal *next) {
    int first = txpr_append(sweep->program, next->op, next->operands, next->count);
    for (int value = first; value < sweep->program->variables.count; value++)
        next->results[value - first] = value;
}

void propose(rewriter *sweep, const proposal *next) {
    for (rewrite_rule *const *rule = sweep->how->rules; *rule; rule++)
        if ((*rule)(sweep, next))
            return;
    admit(sweep, next);
}

int emit(rewriter *sweep, const operation *op, const int *operands, int count) {
    int result = ABSENT;
    propose(sweep, &(proposal){op, operands, count, &result});
    return result;
}

int emit_splat(rewriter *sweep, const tensor_type *type, scalar value) {
    scalar element;
    scalar_store(type->dtype, &element, 0, value);
    constant_attributes constant = {type->dtype, type->shape, {&element, tz_dtype_size(type->dtype)}};
    return emit(sweep, &(operation){TZ_OP_CONSTANT, .constant = &constant}, NULL, 0);
}

int emit_binary(rewriter *sweep, tz_op_kind kind, int a, int b) {
    return emit(sweep, &(operation){.kind = kind}, VALUES(a, b));
}

int emit_broadcast(rewriter *sweep, int x, tz_dims shape, tz_dims axes) {
    return emit(sweep, &(operation){TZ_OP_BROADCAST, .broadcast = &(broadcast_attributes){shape, axes}}, &x,
                1);
}

int emit_reshape(rewriter *sweep, int x, tz_dims shape) {
    return emit(sweep, &(operation){TZ_OP_RESHAPE, .shape = &shape}, &x, 1);
}

int emit_plus_zero(rewriter *sweep, int x) {
    const tensor_type *type = txpr_type(sweep->program, x);
    return emit(sweep, &(operation){.kind = TZ_OP_ADD},
                VALUES(x, emit_splat(sweep, type, scalar_of(type->dtype, 0))));
}

const tensor_type *proposed_types(rewriter *sweep, const proposal *next, tensor_type *one) {
    enum { FEW = 4 };
    const tensor_type *few[FEW];
    const tensor_type **types = next->count <= FEW ? few : NEW(sweep->work, const tensor_type *, next->count);
    int count = infer_result_count(next->op, next->count);
    tensor_type *results = count == 1 ? one : NEW(sweep->work, tensor_type, count);
    for (int i = 0; i < next->count; i++)
        types[i] = txpr_type(sweep->program, next->operands[i]);
    infer(next->op, types, next->count, results);
    return results;
}

/* A region of one scalar op has nothing to gain. It is still copied if it is from another allocator, which
 * the new program may outlive in a cache. */
static bool can_share_region(const rewriter *sweep, const operation *op) {
    const txpr *region = op->regions[0];
    return !op_is(op->kind, OPAQUE) && region->instructions.count <= 1 &&
           memcmp(&region->memory.allocator, &sweep->work->allocator, sizeof(tz_allocator)) == 0;
}

static txpr *rewrite_region(arena *holder, const txpr *source, const rewriting *how, const txpr *outer,
                            const proposal *site);

static void propose_with_regions(rewriter *sweep, proposal next) {
    operation op = *next.op;
    bool will_inline = sweep->how->rules[0] == inline_rule && is_inlined(sweep, op.kind);
    bool crosses = sweep->how->crosses_regions && is_control_flow(op.kind);
    if (op.region_count > 0 && !will_inline && !can_share_region(sweep, &op)) {
        txpr **regions = NEW(sweep->work, txpr *, op.region_count);
        for (int i = 0; i < op.region_count; i++)
            regions[i] = rewrite_region(sweep->work, op.regions[i], sweep->how, sweep->program,
                                        crosses ? &next : NULL);
        op.regions = regions;
    }
    next.op = &op;
    propose(sweep, &next);
    if (crosses)
        forward_results(&next);
}

static void keep_annotations(txpr *program, int value, const variable *original) {
    if (original->name || original->sharding)
        txpr_annotate(program, value, original->name, original->sharding);
}

void propose_program(rewriter *sweep, const txpr *source, const int *arguments, int *out_results) {
    int *values = NEW(sweep->work, int, source->variables.count);
    const bool *is_live = sweep->how->drops_dead ? live_instructions(sweep->work, source) : NULL;
    for (int i = 0; i < source->inputs.count; i++)
        values[source->inputs.at[i]] = arguments[i];
    int_array operands = {0};
    for (int i = 0; i < source->instructions.count; i++) {
        const instruction *step = &source->instructions.at[i];
        if (is_live && !is_live[i])
            continue;
        operands.count = 0;
        for (int j = 0; j < step->operand_count; j++)
            PUSH(sweep->work, operands, values[step->operands[j]]);
        propose_with_regions(sweep,
                             (proposal){&step->op, operands.at, operands.count, values + step->result});
        for (int value = step->result; value < step->result + step->result_count; value++)
            keep_annotations(sweep->program, values[value], &source->variables.at[value]);
    }
    for (int i = 0; i < source->outputs.count; i++)
        out_results[i] = values[source->outputs.at[i]];
}

/* With a `site`, it is a region of that instruction in `outer`. A carry that passes through still does after
 * its constant has been sunk. */
static txpr *rewrite_region(arena *holder, const txpr *source, const rewriting *how, const txpr *outer,
                            const proposal *site) {
    txpr *result = txpr_new(holder, source->name);
    txpr_reserve(result, source);
    arena *work = arena_child(holder);
    rewriter sweep = {work, how, result, {.owner = work}, {.owner = work}};
    for (int i = 0; i < source->inputs.count; i++)
        keep_annotations(result, txpr_input(result, input_type(source, i)),
                         &source->variables.at[source->inputs.at[i]]);
    int *outputs = NEW(work, int, source->outputs.count);
    propose_program(&sweep, source, site ? sink_operands(&sweep, outer, site) : result->inputs.at, outputs);
    for (int i = 0; i < source->outputs.count; i++)
        txpr_output(result, txpr_passes_through(source, i) ? result->inputs.at[i] : outputs[i]);
#ifndef NDEBUG
    txpr_verify(work, result);
#endif
    arena_release_early(holder, work);
    return result;
}

txpr *rewrite(arena *holder, const txpr *source, const rewriting *how) {
    return rewrite_region(holder, source, how, NULL, NULL);
}
