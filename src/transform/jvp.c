/* The replay, and the rules of ops that are linear in their operands. */
#include "transform/jvp.h"

#include "base/memory.h"

tz_tensor *tangent_or_zeros(dual x) {
    return x.tangent ? x.tangent : full_like(x.primal, 0);
}

tz_tensor *add_tangents(tz_tensor *a, tz_tensor *b) {
    return a && b ? PRIMITIVE(TZ_OP_ADD, a, b) : a ? a : b;
}

tensor_array primals_of(arena *owner, const dual *values, int count) {
    tensor_array primals = tensors_absent(owner, count);
    for (int i = 0; i < count; i++)
        primals.at[i] = values[i].primal;
    return primals;
}

tensor_array tangents_of(arena *owner, const dual *values, int count) {
    tensor_array tangents = tensors_absent(owner, count);
    for (int i = 0; i < count; i++)
        tangents.at[i] = values[i].tangent;
    return tangents;
}

dual *duals_of(arena *owner, tz_tensor *const *primals, tz_tensor *const *tangents, int count) {
    dual *values = NEW(owner, dual, count);
    for (int i = 0; i < count; i++)
        values[i] = (dual){primals[i], tangents ? tangents[i] : NULL};
    return values;
}

bool *tensors_present(arena *owner, tensor_array sparse) {
    bool *is_present = NEW(owner, bool, sparse.count);
    for (int i = 0; i < sparse.count; i++)
        is_present[i] = sparse.at[i] != NULL;
    return is_present;
}

tensor_array varying_operands(const jvp_site *site) {
    tensor_array pattern = tensors_absent(site->work, site->count);
    for (int i = 0; i < site->count; i++)
        pattern.at[i] = site->operands[i].tangent ? site->operands[i].primal : NULL;
    return pattern;
}

tensor_array wanted_results(const jvp_site *site) {
    tensor_array pattern = tensors_absent(site->work, site->result_count);
    for (int i = 0; i < site->result_count; i++)
        pattern.at[i] = site->is_wanted[i] ? site->results[i].primal : NULL;
    return pattern;
}

tz_tensor *flat_positions(tz_dims shape) {
    int64_t count = dims_product(&shape);
    return reshape_to(tz_iota(position_dtype(count), TZ_DIMS(count), 0), shape);
}

/* Linear in its inexact operands together. The others are indices. */
void jvp_linear(const jvp_site *site) {
    tz_tensor **operands = NEW(site->work, tz_tensor *, site->count);
    for (int i = 0; i < site->count; i++) {
        dual operand = site->operands[i];
        operands[i] =
            dtype_is(operand.primal->type.dtype, INEXACT) ? tangent_or_zeros(operand) : operand.primal;
    }
    site->results[0].tangent = primitive(site->op, operands, site->count);
}

static void jvp_bilinear(const jvp_site *site) {
    dual a = site->operands[0];
    dual b = site->operands[1];
    site->results[0].tangent =
        add_tangents(a.tangent ? primitive(site->op, TENSORS(a.tangent, b.primal)) : NULL,
                     b.tangent ? primitive(site->op, TENSORS(a.primal, b.tangent)) : NULL);
}

static void jvp_barrier(const jvp_site *site) {
    for (int i = 0; i < site->count; i++)
        site->results[i].tangent = site->operands[i].tangent;
}

static void jvp_call(const jvp_site *site) {
    const dual *results =
        jvp_program(site->work, site->op->regions[0], site->operands, site->is_wanted, site->purpose);
    copy_bytes(site->results, results, (size_t)site->result_count * sizeof *results);
}

static jvp_rule *const rules[OP_COUNT] = {
    [TZ_OP_CONVERT] = jvp_linear,
    [TZ_OP_NEG] = jvp_linear,
    [TZ_OP_REAL] = jvp_linear,
    [TZ_OP_IMAG] = jvp_linear,
    [TZ_OP_COMPLEX] = jvp_linear,
    [TZ_OP_SELECT] = jvp_linear,
    [TZ_OP_RESHAPE] = jvp_linear,
    [TZ_OP_TRANSPOSE] = jvp_linear,
    [TZ_OP_BROADCAST] = jvp_linear,
    [TZ_OP_SLICE] = jvp_linear,
    [TZ_OP_REVERSE] = jvp_linear,
    [TZ_OP_PAD] = jvp_linear,
    [TZ_OP_CONCATENATE] = jvp_linear,
    [TZ_OP_GATHER] = jvp_linear,
    [TZ_OP_DYNAMIC_SLICE] = jvp_linear,
    [TZ_OP_DYNAMIC_UPDATE_SLICE] = jvp_linear,
    [TZ_OP_SCATTER] = jvp_scatter,
    [TZ_OP_MUL] = jvp_bilinear,
    [TZ_OP_DOT_GENERAL] = jvp_bilinear,
    [TZ_OP_CONVOLUTION] = jvp_bilinear,
    [TZ_OP_REDUCE] = jvp_reduce,
    [TZ_OP_REDUCE_WINDOW] = jvp_reduce_window,
    [TZ_OP_SORT] = jvp_sort,
    [TZ_OP_CUMULATIVE] = jvp_cumulative,
    [TZ_OP_TOP_K] = jvp_top_k,
    [TZ_OP_FFT] = jvp_linear,
    [TZ_OP_CHOLESKY] = jvp_cholesky,
    [TZ_OP_LU] = jvp_lu,
    [TZ_OP_TRIANGULAR_SOLVE] = jvp_triangular_solve,
    [TZ_OP_LAPACK] = jvp_lapack,
    [TZ_OP_CALL] = jvp_call,
    [TZ_OP_WHILE] = jvp_while,
    [TZ_OP_CASE] = jvp_case,
    [TZ_OP_BARRIER] = jvp_barrier,
    [TZ_OP_SHARDING] = jvp_linear,
    [TZ_OP_EXCHANGE] = jvp_linear,
    [TZ_OP_CHECKPOINT] = jvp_checkpoint,
    [TZ_OP_CUSTOM_JVP] = jvp_custom_derivative,
    [TZ_OP_CUSTOM_VJP] = jvp_custom_derivative,
    [TZ_OP_CUSTOM] = jvp_kernel,
};

static jvp_rule *rule_for(const jvp_site *site) {
    jvp_rule *idiom = site->step ? jvp_idiom(site->source, site->step) : NULL;
    jvp_rule *rule = idiom ? idiom : rules[site->op->kind];
    ENSURE(rule || op_is(site->op->kind, ELEMENTWISE));
    return rule ? rule : jvp_elementwise;
}

static void differentiate(const jvp_site *site) {
    bool operands_vary = false;
    bool is_any_wanted = false;
    for (int i = 0; i < site->count; i++)
        operands_vary |= site->operands[i].tangent != NULL;
    tensor_array primals = primitive_all(site->work, site->op,
                                         primals_of(site->work, site->operands, site->count).at, site->count);
    for (int i = 0; i < site->result_count; i++) {
        site->results[i] = (dual){primals.at[i], NULL};
        is_any_wanted |= site->is_wanted[i] && can_vary(&primals.at[i]->type);
    }
    if (!operands_vary || !is_any_wanted)
        return;

    rule_for(site)(site);
    for (int i = 0; i < site->result_count; i++) {
        dual *result = &site->results[i];
        result->tangent = site->is_wanted[i] ? result->tangent : NULL;
        tensor_require(operation_name(site->op), result->tangent ? result->tangent : result->primal);
    }
}

dual jvp_apply(arena *work, const operation *op, const dual *operands, int count) {
    dual result = {0};
    differentiate(&(jvp_site){work, op, operands, count, &result, 1, .is_wanted = &(bool){true}});
    return result;
}

/* `shape` is that of jvp_scalars, or NULL. */
static void replay(arena *work, const flow *active, jvp_purpose purpose, const tz_dims *shape, dual *values) {
    const txpr *source = active->source;
    bool *is_wanted = NEW(work, bool, source->variables.count);
    for (int value = 0; value < source->variables.count; value++)
        is_wanted[value] = flow_has(active, value);
    for (int number = 0; number < source->instructions.count; number++) {
        const instruction *step = &source->instructions.at[number];
        dual *operands = NEW(work, dual, step->operand_count);
        for (int i = 0; i < step->operand_count; i++)
            operands[i] = values[step->operands[i]];
        differentiate(&(jvp_site){work, &step->op, operands, step->operand_count, values + step->result,
                                  step->result_count, is_wanted + step->result, purpose, source, step, values,
                                  active->regions[number]});
        if (shape && step->op.kind == TZ_OP_CONSTANT)
            values[step->result].primal = broadcast_to(values[step->result].primal, *shape);
    }
}

static dual *outputs_for(arena *work, const txpr *source, const dual *inputs, const bool *is_wanted,
                         jvp_purpose purpose, const tz_dims *shape) {
    dual *values = NEW(work, dual, source->variables.count);
    for (int i = 0; i < source->inputs.count; i++)
        values[source->inputs.at[i]] = inputs[i];
    const bool *varies = tensors_present(work, tangents_of(work, inputs, source->inputs.count));
    replay(work, flow_of_tangents(work, source, varies, is_wanted), purpose, shape, values);

    dual *outputs = NEW(work, dual, source->outputs.count);
    for (int i = 0; i < source->outputs.count; i++) {
        outputs[i] = values[source->outputs.at[i]];
        outputs[i].tangent = !is_wanted || is_wanted[i] ? outputs[i].tangent : NULL;
    }
    return outputs;
}

dual *jvp_program(arena *work, const txpr *source, const dual *inputs, const bool *is_wanted,
                  jvp_purpose purpose) {
    return outputs_for(work, source, inputs, is_wanted, purpose, NULL);
}

void jvp_scalars(arena *work, const txpr *region, const tz_dims *shape, const dual *inputs,
                 dual *out_results) {
    copy_bytes(out_results, outputs_for(work, region, inputs, NULL, TO_EVALUATE, shape),
               (size_t)region->outputs.count * sizeof *out_results);
}
