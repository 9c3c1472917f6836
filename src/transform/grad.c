/* The public derivatives along one direction: grad, jvp and vjp. */
#include "transform/reverse.h"
#include "transform/subject.h"

static void require_scalar_output(const trace *traced) {
    const txpr *body = traced->program;
    REQUIRE(body->outputs.count > 0, "grad: %s has no outputs", body->name);
    const tensor_type *type = output_type(body, 0);
    REQUIRE(type->shape.count == 0 && dtype_is(type->dtype, REALS),
            "grad: the first output of %s, \"%s\", is %s, but should be a real scalar", body->name,
            traced->output_names[0], TYPE_TEXT(type));
}

/* The outputs, and the cotangents of the named inputs under their names. */
typedef struct reversed {
    tensor_array outputs;
    tz_set *cotangents;
} reversed;

static reversed reverse(arena *work, const subject *of, const char *names, tensor_array cotangents) {
    const bool *varies = subject_varying(work, of, names);
    linearization found =
        linearize(work, of->program, of->operands.at, varies, tensors_present(work, cotangents));
    tensor_array totals = pull_back(work, found.linear, found.residuals, cotangents.at);
    reversed result = {found.outputs, tz_set_new()};
    for (int i = 0; i < of->inputs->entries.count; i++)
        if (varies[i])
            tz_put(result.cotangents, of->inputs->entries.at[i].name,
                   totals.at[i] ? totals.at[i] : full_like(of->operands.at[i], 0));
    return result;
}

static void put_derivatives(arena *work, tz_set *out, const subject *of, const char *group,
                            const tz_set *found) {
    set_require(of->op, found);
    for (int i = 0; i < found->entries.count; i++) {
        const char *name = name_in_group(work, group, found->entries.at[i].name);
        REQUIRE(!tz_has(out, name), "%s: %s has an output \"%s\" already, so it needs another group", of->op,
                of->program->name, name);
        tz_put(out, name, found->entries.at[i].tensor);
    }
}

/* With a group for the gradients, the outputs come too. */
static void put_gradients(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    subject of = subject_of(work, "grad", from->inner, in);
    require_scalar_output(of.traced);
    tensor_array seeds = tensors_absent(work, of.program->outputs.count);
    seeds.at[0] = tz_full(output_type(of.program, 0)->dtype, TZ_NO_DIMS, 1);
    reversed found = reverse(work, &of, from->names, seeds);
    if (from->detail) {
        trace_put_outputs(out, of.traced, found.outputs.at);
        put_derivatives(work, out, &of, from->detail, found.cotangents);
    } else {
        tz_put_group(out, NULL, found.cotangents);
    }
}

tz_function *tz_grad(tz_function *function, const char *names) {
    return function_derive("grad", (derivation){put_gradients, function, .names = names});
}

tz_function *tz_value_and_grad(tz_function *function, const char *names) {
    return function_derive("value_and_grad", (derivation){put_gradients, function, names, .detail = "grad"});
}

/* The inputs of a jvp or a vjp: those of its function, and the derivatives in its group. */
typedef struct split_inputs {
    const char *group;
    subject of;
    tz_set *derivatives;
} split_inputs;

static split_inputs split(arena *work, const char *op, const derivation *from, const tz_set *in) {
    split_inputs parts = {from->detail, .derivatives = tz_set_new()};
    tz_set *own = tz_set_new();
    for (int i = 0; i < in->entries.count; i++) {
        const entry *given = &in->entries.at[i];
        const char *member = member_of_group(given->name, parts.group);
        tz_put(member ? parts.derivatives : own, member ? member : given->name, given->tensor);
    }
    set_require(op, parts.derivatives);
    REQUIRE(parts.derivatives->entries.count > 0, "%s: none of its inputs is in the group \"%s\"", op,
            parts.group);
    parts.of = subject_of(work, op, from->inner, own);
    return parts;
}

/* The derivatives, each in the place of its namesake among `ports`. */
static tensor_array place(arena *work, const split_inputs *parts, const char *role, const tz_set *ports,
                          int count) {
    tensor_array placed = tensors_absent(work, count);
    for (int i = 0; i < parts->derivatives->entries.count; i++) {
        const entry *given = &parts->derivatives->entries.at[i];
        int position = set_find(ports, given->name);
        REQUIRE(position != ABSENT, "%s: it was given \"%s.%s\", but %s has no %s \"%s\"", parts->of.op,
                parts->group, given->name, parts->of.program->name, role, given->name);
        const tz_tensor *primal = ports->entries.at[position].tensor;
        text what = {.owner = work};
        text_print(&what, "the %s \"%s\"", role, given->name);
        REQUIRE(dtype_is(primal->type.dtype, INEXACT), "%s: %s is %s, but should be real or complex",
                parts->of.op, text_string(&what), TYPE_TEXT(&primal->type));
        placed.at[position] = derivative_for(parts->of.op, text_string(&what), primal, given->tensor);
    }
    return placed;
}

static void put_jvp(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    split_inputs parts = split(work, "jvp", from, in);
    const subject *of = &parts.of;
    tensor_array tangents = place(work, &parts, "input", of->inputs, of->operands.count);
    int count = of->program->outputs.count;
    const dual *results = jvp_program(
        work, of->program, duals_of(work, of->operands.at, tangents.at, tangents.count), NULL, TO_EVALUATE);
    tz_set *found = tz_set_new();
    for (int i = 0; i < count; i++)
        if (dtype_is(output_type(of->program, i)->dtype, INEXACT))
            tz_put(found, of->traced->output_names[i], tangent_or_zeros(results[i]));
    trace_put_outputs(out, of->traced, primals_of(work, results, count).at);
    put_derivatives(work, out, of, parts.group, found);
}

static void put_vjp(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    split_inputs parts = split(work, "vjp", from, in);
    const tz_set *outputs = trace_placeholders(parts.of.traced);
    tensor_array cotangents = place(work, &parts, "output", outputs, outputs->entries.count);
    reversed found = reverse(work, &parts.of, from->names, cotangents);
    trace_put_outputs(out, parts.of.traced, found.outputs.at);
    put_derivatives(work, out, &parts.of, parts.group, found.cotangents);
}

tz_function *tz_jvp(tz_function *function, const char *group) {
    return function_derive(
        "jvp", (derivation){put_jvp, function, "", group ? group : "tangent", .has_other_inputs = true});
}

tz_function *tz_vjp(tz_function *function, const char *names, const char *group) {
    return function_derive(
        "vjp", (derivation){put_vjp, function, names, group ? group : "cotangent", .has_other_inputs = true});
}
