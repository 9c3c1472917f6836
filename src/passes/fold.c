/* Computes at compile time what depends only on constants, where the result is small or a splat. */
#include "passes/rewrite.h"
#include "reference/reference.h"
#include "txpr/infer.h"

#include <string.h>

/* Past this the reference evaluator would take longer than generating and running a kernel. */
enum { LARGEST_FOLDED = 256 };

static bool fold_splats(rewriter *sweep, const proposal *next, const tensor_type *type) {
    if (!op_is(next->op->kind, ELEMENTWISE | REARRANGES))
        return false;
    scalar values[3];
    for (int i = 0; i < next->count; i++)
        if (!txpr_is_splat(sweep->program, next->operands[i], &values[i]))
            return false;
    if (next->op->kind == TZ_OP_BITCAST || op_is(next->op->kind, REARRANGES)) {
        /* By its bytes, because widening a signalling NaN would change it. */
        constant_attributes bits = {type->dtype, type->shape,
                                    txpr_producer(sweep->program, next->operands[0])->op.constant->elements};
        next->results[0] = emit(sweep, &(operation){TZ_OP_CONSTANT, .constant = &bits}, NULL, 0);
        return true;
    }
    tz_dtype dtype = txpr_type(sweep->program, next->operands[next->count - 1])->dtype;
    next->results[0] = emit_splat(sweep, type, reference_element(next->op, dtype, values));
    return true;
}

static void *all_elements(arena *owner, const txpr *source, int value) {
    byte_span elements = txpr_producer(source, value)->op.constant->elements;
    size_t bytes = type_bytes(txpr_type(source, value));
    char *data = NEW(owner, char, bytes);
    for (size_t offset = 0; offset < bytes; offset += elements.size)
        memcpy(data + offset, elements.data, elements.size);
    return data;
}

static int emit_constant(rewriter *sweep, const tensor_type *type, const char *data) {
    size_t size = tz_dtype_size(type->dtype);
    size_t bytes = type_bytes(type);
    bool is_splat = bytes > 0 && memcmp(data, data + size, bytes - size) == 0;
    constant_attributes constant = {type->dtype, type->shape, {data, is_splat ? size : bytes}};
    return emit(sweep, &(operation){TZ_OP_CONSTANT, .constant = &constant}, NULL, 0);
}

static void evaluate(rewriter *sweep, const proposal *next) {
    arena *work = arena_child(sweep->work);
    txpr *alone = txpr_new(work, NULL);
    void **data = NEW(work, void *, next->count + infer_result_count(next->op, next->count));
    for (int i = 0; i < next->count; i++) {
        txpr_input(alone, txpr_type(sweep->program, next->operands[i]));
        data[i] = all_elements(work, sweep->program, next->operands[i]);
    }
    txpr_append(alone, next->op, alone->inputs.at, next->count);
    for (int value = next->count; value < alone->variables.count; value++)
        data[value] = NEW(work, char, type_bytes(txpr_type(alone, value)));
    const reference_step *step = reference_prepare(work, alone, alone->instructions.at);
    ENSURE(reference_run(step, data, NEW(work, char, reference_scratch_bytes(step)), NULL) == TZ_OK);
    for (int value = next->count; value < alone->variables.count; value++)
        next->results[value - next->count] = emit_constant(sweep, txpr_type(alone, value), data[value]);
    arena_release_early(sweep->work, work);
}

bool fold_rule(rewriter *sweep, const proposal *next) {
    if (next->count == 0 || op_is(next->op->kind, OPAQUE))
        return false;
    int64_t largest = 0;
    for (int i = 0; i < next->count; i++) {
        if (!txpr_match(sweep->program, next->operands[i], TZ_OP_CONSTANT))
            return false;
        largest = max64(largest, type_elements(txpr_type(sweep->program, next->operands[i])));
    }
    tensor_type one;
    const tensor_type *type = proposed_types(sweep, next, &one);
    if (fold_splats(sweep, next, type))
        return true;
    if (next->op->kind == TZ_OP_REDUCE_WINDOW)
        largest = max64(largest, dims_product(&next->op->window->shape));
    if (max64(largest, type_elements(type)) > LARGEST_FOLDED)
        return false;
    evaluate(sweep, next);
    return true;
}
