/* Jacobians: a jvp or a vjp, batched over a basis. */
#include "transform/batch.h"
#include "transform/reverse.h"
#include "transform/subject.h"

/* One input or output, and the pass that is run for each of its elements. */
typedef struct direction {
    const subject *of;
    int port;
    const linearization *linear; /* in reverse */
} direction;

/* What the pass gives, with the port's axes in front. */
static tensor_array over_basis(arena *work, const tensor_type *type, region_recipe pass) {
    int64_t size = type_elements(type);
    batched basis = {reshape_to(tz_eye(type->dtype, size, size), dims_join(TZ_DIMS(size), type->shape)),
                     true};
    return batch_recipe(work, pass, &basis, 1, size);
}

static void put_block(arena *work, tz_set *out, const subject *of, int output, int input, tz_tensor *block) {
    tz_dims shape = dims_join(output_type(of->program, output)->shape, input_type(of->program, input)->shape);
    const char *name =
        name_in_group(work, of->traced->output_names[output], of->inputs->entries.at[input].name);
    REQUIRE(!tz_has(out, name), "%s: two blocks would be called \"%s\", so rename an input or an output",
            of->op, name);
    tz_put(out, name, tz_reshape(block, shape));
}

static bool is_inexact_output(const subject *of, int output) {
    return dtype_is(output_type(of->program, output)->dtype, INEXACT);
}

static tensor_array push_forward(arena *work, tz_tensor *const *tangent, const void *data) {
    const direction *along = data;
    const txpr *source = along->of->program;
    dual *inputs = duals_of(work, along->of->operands.at, NULL, source->inputs.count);
    inputs[along->port].tangent = *tangent;
    const dual *results = jvp_program(work, source, inputs, NULL, TO_EVALUATE);
    return tensors_pack(work, tangents_of(work, results, source->outputs.count).at,
                        primals_of(work, results, source->outputs.count));
}

static void put_forward(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    subject of = subject_of(work, "jacobian", from->inner, in);
    const bool *varies = subject_varying(work, &of, from->names);
    tensor_array *columns = NEW(work, tensor_array, of.operands.count);
    for (int input = 0; input < of.operands.count; input++)
        if (varies[input])
            columns[input] = over_basis(work, input_type(of.program, input),
                                        (region_recipe){push_forward, &(direction){&of, input, NULL}});
    for (int output = 0; output < of.program->outputs.count; output++)
        for (int input = 0; is_inexact_output(&of, output) && input < of.operands.count; input++)
            if (varies[input])
                put_block(
                    work, out, &of, output, input,
                    move_axis(columns[input].at[output], 0, output_type(of.program, output)->shape.count));
}

static tensor_array pull_one_back(arena *work, tz_tensor *const *cotangent, const void *data) {
    const direction *along = data;
    tensor_array cotangents = tensors_absent(work, along->linear->outputs.count);
    cotangents.at[along->port] = *cotangent;
    return tensors_pack(work,
                        pull_back(work, along->linear->linear, along->linear->residuals, cotangents.at).at,
                        along->of->operands);
}

static void put_reverse(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    subject of = subject_of(work, "jacobian", from->inner, in);
    const bool *varies = subject_varying(work, &of, from->names);
    linearization linear = linearize(work, of.program, of.operands.at, varies, NULL);
    for (int output = 0; output < of.program->outputs.count; output++) {
        if (!is_inexact_output(&of, output))
            continue;
        tensor_array rows = over_basis(work, output_type(of.program, output),
                                       (region_recipe){pull_one_back, &(direction){&of, output, &linear}});
        for (int input = 0; input < of.operands.count; input++)
            if (varies[input])
                put_block(work, out, &of, output, input, rows.at[input]);
    }
}

tz_function *tz_jacobian_forward(tz_function *function, const char *names) {
    return function_derive("jacobian_forward", (derivation){put_forward, function, .names = names});
}

tz_function *tz_jacobian_reverse(tz_function *function, const char *names) {
    return function_derive("jacobian_reverse", (derivation){put_reverse, function, .names = names});
}

static void put_hessian(arena *work, tz_set *out, const derivation *from, const tz_set *in) {
    put_forward(work, out,
                &(derivation){.inner = tz_jacobian_reverse(from->inner, from->names), .names = from->names},
                in);
}

tz_function *tz_hessian(tz_function *function, const char *names) {
    return function_derive("hessian", (derivation){put_hessian, function, .names = names});
}
