/* Batching users' kernels and custom derivatives, and the loop that serves any op with no better rule. */
#include "transform/batch.h"
#include "txpr/registry.h"

/* The carries are the results, which are filled in a row at a time. */
static tensor_array apply_to_one(arena *work, tz_tensor *const *carries, const void *data) {
    const batch_site *site = data;
    tz_tensor *index = carries[site->step->result_count];
    tensor_array operands = tensors_absent(work, site->count);
    for (int i = 0; i < site->count; i++) {
        batched operand = site->operands[i];
        operands.at[i] = operand.has_batch ? row_at(operand.tensor, index) : operand.tensor;
    }
    tensor_array results = primitive_all(work, site->op, operands.at, operands.count);
    for (int i = 0; i < results.count; i++)
        results.at[i] = with_row(carries[i], index, results.at[i]);
    return results;
}

tensor_array batch_by_loop(const batch_site *site) {
    tensor_array results = {0};
    for (int i = 0; i < site->step->result_count; i++)
        PUSH(site->work, results, rows_like(txpr_type(site->source, site->step->result + i), site->size));
    return loop_times(site->work, site->size, results, (region_recipe){apply_to_one, site});
}

tensor_array batch_kernel(const batch_site *site) {
    const tz_op_definition *definition = tz_op_at((int)site->op->custom->definition);
    bool is_elementwise = definition->category == TZ_CATEGORY_UNARY_ELEMENTWISE ||
                          definition->category == TZ_CATEGORY_BINARY_ELEMENTWISE;
    if (!definition->batch && !is_elementwise)
        return batch_by_loop(site);

    tensor_array inputs = operand_tensors(site);
    bool *is_batched = NEW(site->work, bool, site->count);
    for (int i = 0; i < site->count; i++)
        is_batched[i] = site->operands[i].has_batch;
    tz_tensor *result = definition->batch
                            ? definition->batch(inputs.at, inputs.count, is_batched, definition->user)
                            : tz_op_apply(definition->name, inputs.at, inputs.count);
    tensor_require(definition->name, result);
    tensor_type wanted = {(tz_dtype)site->op->custom->dtype,
                          dims_join(TZ_DIMS(site->size), site->op->custom->shape)};
    REQUIRE(type_equal(&result->type, &wanted), "%s: under vmap it gives %s, but should give %s",
            definition->name, TYPE_TEXT(&result->type), TYPE_TEXT(&wanted));
    return TENSOR_ARRAY(site->work, result);
}

/* The region's inputs: `leading`, and then the operands, of which the first are `own`. */
static const batched *run_on(arena *work, const batch_site *site, const txpr *region, batched *leading,
                             tz_tensor *const *own) {
    int first = region->inputs.count - site->count;
    batched *inputs = NEW(work, batched, region->inputs.count);
    for (int i = 0; i < region->inputs.count; i++)
        inputs[i] = i < first ? leading[i] : site->operands[i - first];
    for (int i = 0; i < ruled_operand_count(site->op); i++)
        inputs[first + i].tensor = own[i];
    return batch_program(work, region, inputs, site->size);
}

static tensor_array run_body(arena *work, tz_tensor *const *own, const void *data) {
    const batch_site *site = data;
    const batched *outputs = run_on(work, site, site->op->regions[0], NULL, own);
    tensor_array results = {0};
    for (int i = 0; i < site->step->result_count; i++)
        PUSH(work, results, with_batch(outputs[i], site->size));
    return results;
}

/* An operand that the batch shares has one tangent, and gets the sum of the cotangents. */
static tensor_array run_rule(arena *work, tz_tensor *const *given, const void *data) {
    const batch_site *site = data;
    const txpr *rule = site->op->regions[1];
    bool goes_back = site->op->kind == TZ_OP_CUSTOM_VJP;
    int results = site->step->result_count;
    int first = rule->inputs.count - site->count;
    batched *leading = NEW(work, batched, first);
    for (int i = 0; i < first; i++)
        leading[i] = (batched){given[i], goes_back || i < results || site->operands[i - results].has_batch};
    const batched *outputs = run_on(work, site, rule, leading, given + first);
    tensor_array found = {0};
    for (int i = 0; i < rule->outputs.count; i++) {
        tz_tensor *each = with_batch(outputs[i], site->size);
        PUSH(work, found,
             goes_back && !site->operands[i].has_batch ? reduce_axes(TZ_OP_ADD, each, TZ_DIMS(0)) : each);
    }
    return found;
}

tensor_array batch_custom_derivative(const batch_site *site) {
    tensor_array own = operand_tensors(site);
    own.count = ruled_operand_count(site->op);
    return region_with_rule(site->work, site->op->kind, own, (region_recipe){run_body, site},
                            (region_recipe){run_rule, site});
}
