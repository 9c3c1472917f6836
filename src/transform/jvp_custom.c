/* Users' own derivatives, of functions and of kernels. A rule is a linear map, from tangents to tangents or
 * from cotangents back to cotangents. In its own direction it is used as it is. The other direction needs its
 * transpose, which is its vjp at zero. */
#include "passes/passes.h"
#include "transform/reverse.h"
#include "txpr/registry.h"

typedef struct custom_rule {
    const jvp_site *site;
    bool goes_back;
    int count;         /* the operands that it speaks for */
    region_body *body; /* gets the rule as its data */
} custom_rule;

/* Tensors like those that the rule takes. */
static tensor_array domain_of(arena *work, const custom_rule *rule) {
    const jvp_site *site = rule->site;
    return rule->goes_back ? primals_of(work, site->results, site->result_count)
                           : primals_of(work, site->operands, rule->count);
}

static tensor_array apply(arena *work, const custom_rule *rule, tz_tensor *const *given) {
    return rule->body(work, tensors_filled(work, given, domain_of(work, rule)).at, rule);
}

/* Gives what `wanted` has places for. */
static tensor_array apply_transposed(arena *work, const custom_rule *rule, tz_tensor *const *given,
                                     tensor_array wanted) {
    tensor_array like = domain_of(work, rule);
    lowered traced = region_trace_like(work, operation_name(rule->site->op), like.at, like.count,
                                       (region_recipe){rule->body, rule});
    tensor_array zeros = tensors_filled(work, tensors_absent(work, like.count).at, like);
    bool *varies = NEW(work, bool, traced.program->inputs.count);
    for (int i = 0; i < like.count; i++)
        varies[i] = wanted.at[i] != NULL;
    tensor_array found = vjp_program(work, optimize_for_transform(work, traced.program),
                                     region_operands(work, &traced, zeros.at, zeros.count).at, varies, given);
    return tensor_array_of(work, found.at, like.count);
}

static tensor_array go_back(arena *work, tz_tensor *const *cotangents, const void *data) {
    const custom_rule *rule = data;
    tensor_array own = rule->goes_back
                           ? apply(work, rule, cotangents)
                           : apply_transposed(work, rule, cotangents, varying_operands(rule->site));
    return tensors_join(work, own, tensors_absent(work, rule->site->count - rule->count));
}

static void differentiate_by(const custom_rule *rule) {
    const jvp_site *site = rule->site;
    if (site->purpose == TO_TRANSPOSE) {
        jvp_by_pullback(site, (region_recipe){go_back, rule});
        return;
    }
    tz_tensor **given = tangents_of(site->work, site->operands, rule->count).at;
    tensor_array tangents = rule->goes_back ? apply_transposed(site->work, rule, given, wanted_results(site))
                                            : apply(site->work, rule, given);
    for (int i = 0; i < site->result_count; i++)
        site->results[i].tangent = tangents.at[i];
}

static tensor_array run_region(arena *work, tz_tensor *const *linear, const void *data) {
    const custom_rule *rule = data;
    const jvp_site *site = rule->site;
    tensor_array inputs = tensors_join(work, primals_of(work, site->results, site->result_count),
                                       tensor_array_of(work, linear, domain_of(work, rule).count));
    inputs = tensors_join(work, inputs, primals_of(work, site->operands, site->count));
    return program_apply(work, site->op->regions[1], inputs.at);
}

/* The rule does not speak for what the function captured, so that goes through the function itself. */
static void add_captured(const jvp_site *site, int first) {
    dual *inputs = arena_copy(site->work, site->operands, (size_t)site->count * sizeof *inputs);
    bool is_any_varying = false;
    for (int i = 0; i < site->count; i++) {
        inputs[i].tangent = i < first ? NULL : inputs[i].tangent;
        is_any_varying |= inputs[i].tangent != NULL;
    }
    if (!is_any_varying)
        return;
    const dual *results =
        jvp_program(site->work, site->op->regions[0], inputs, site->is_wanted, site->purpose);
    for (int i = 0; i < site->result_count; i++)
        site->results[i].tangent = add_tangents(site->results[i].tangent, results[i].tangent);
}

void jvp_custom_derivative(const jvp_site *site) {
    int count = ruled_operand_count(site->op);
    differentiate_by(&(custom_rule){site, site->op->kind == TZ_OP_CUSTOM_VJP, count, run_region});
    add_captured(site, count);
}

static tensor_array run_callback(arena *work, tz_tensor *const *linear, const void *data) {
    const custom_rule *rule = data;
    const jvp_site *site = rule->site;
    const tz_op_definition *definition = tz_op_at((int)site->op->custom->definition);
    tensor_array inputs = primals_of(work, site->operands, site->count);
    tensor_array like = rule->goes_back ? inputs : primals_of(work, site->results, 1);
    tensor_array found = tensors_absent(work, like.count);
    if (rule->goes_back)
        definition->vjp(inputs.at, inputs.count, site->results[0].primal, linear[0], found.at,
                        definition->user);
    else
        found.at[0] =
            definition->jvp(inputs.at, inputs.count, site->results[0].primal, linear, definition->user);
    for (int i = 0; i < found.count; i++)
        found.at[i] = derivative_for(definition->name, rule->goes_back ? "an input" : "its result",
                                     like.at[i], found.at[i]);
    return found;
}

void jvp_kernel(const jvp_site *site) {
    const tz_op_definition *definition = tz_op_at((int)site->op->custom->definition);
    if (!definition->jvp && !definition->vjp)
        fail(TZ_UNSUPPORTED, "%s: it has no derivative, because it is a kernel with no jvp or vjp callback",
             definition->name);
    bool goes_back = site->purpose == TO_TRANSPOSE ? definition->vjp != NULL : !definition->jvp;
    differentiate_by(&(custom_rule){site, goes_back, site->count, run_callback});
}

tz_tensor *derivative_for(const char *op, const char *what, const tz_tensor *primal, tz_tensor *given) {
    if (given)
        tensor_require(op, given);
    if (!given || !dtype_is(primal->type.dtype, INEXACT))
        return full_like(primal, 0);
    bool fits = given->is_weak || primal->is_weak ? dims_equal(&given->type.shape, &primal->type.shape)
                                                  : type_equal(&given->type, &primal->type);
    REQUIRE(fits, "%s: %s is %s, but the derivative that is given for it is %s", op, what,
            TYPE_TEXT(&primal->type), TYPE_TEXT(&given->type));
    return convert_to(given, primal->type.dtype);
}
