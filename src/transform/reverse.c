/* The split is free. The tangents are parameters of a trace of their own, so the linear part is exactly what
 * depends on that trace, and lowering it finds the residuals as its other inputs. */
#include "transform/reverse.h"

#include "graph/function.h"
#include "transform/transpose.h"

linearization linearize(arena *holder, const txpr *source, tz_tensor *const *inputs, const bool *varies,
                        const bool *is_wanted) {
    arena *work = arena_child(holder);
    uint64_t id = scope_open_tangents(work);
    dual *arguments = duals_of(work, inputs, NULL, source->inputs.count);
    tensor_array parameters = tensors_absent(work, source->inputs.count);
    for (int i = 0; i < parameters.count; i++) {
        parameters.at[i] = trace_parameter(input_type(source, i));
        arguments[i].tangent = varies[i] ? parameters.at[i] : NULL;
    }
    const dual *results = jvp_program(work, source, arguments, is_wanted, TO_TRANSPOSE);

    linearization found = {.outputs = primals_of(holder, results, source->outputs.count)};
    tensor_array tangents = tensors_absent(work, source->outputs.count);
    for (int i = 0; i < tangents.count; i++) {
        object_hold(holder, found.outputs.at[i]);
        tangents.at[i] = tangent_or_zeros(results[i]);
        tensor_require("grad", tangents.at[i]);
    }
    lowered split = lower(holder, &(lowering){"grad", parameters.at, parameters.count, tangents.at,
                                              tangents.count, OUTSIDE_TRACE, .trace = id});
    found.linear = split.program;
    found.residuals = region_operands(holder, &split, NULL, 0);

    arena_release_early(holder, work);
    return found;
}

tensor_array pull_back(arena *work, const txpr *linear, tensor_array residuals,
                       tz_tensor *const *cotangents) {
    int count = linear->inputs.count - residuals.count;
    tensor_array known = tensors_join(work, tensors_absent(work, count), residuals);
    return (tensor_array){transpose_program(work, linear, known.at, cotangents), count, count};
}

tensor_array vjp_program(arena *work, const txpr *source, tz_tensor *const *inputs, const bool *varies,
                         tz_tensor *const *cotangents) {
    const bool *is_wanted = tensors_present(work, tensor_array_of(work, cotangents, source->outputs.count));
    linearization found = linearize(work, source, inputs, varies, is_wanted);
    return pull_back(work, found.linear, found.residuals, cotangents);
}

typedef struct pullback {
    const jvp_site *site;
    region_recipe back;
    tensor_array wanted;
    tensor_array *tangents; /* of the operands that get a cotangent, once it is traced */
} pullback;

static tensor_array run_back(arena *work, tz_tensor *const *packed, const void *data) {
    const pullback *job = data;
    tensor_array all = job->back.body(work, tensors_unpack(work, packed, job->wanted).at, job->back.data);
    tensor_array given = {0};
    for (int i = 0; i < job->site->count; i++) {
        if (all.at[i] && job->site->operands[i].tangent) {
            PUSH(work, given, all.at[i]);
            PUSH(job->site->work, *job->tangents, job->site->operands[i].tangent);
        }
    }
    return given;
}

void jvp_by_pullback(const jvp_site *site, region_recipe back) {
    arena *work = site->work;
    tensor_array tangents = {0};
    pullback job = {site, back, wanted_results(site), &tangents};
    tensor_array like = tensors_pack(work, job.wanted.at, job.wanted);
    lowered region = region_trace_like(work, operation_name(site->op), like.at, like.count,
                                       (region_recipe){run_back, &job});
    if (tangents.count == 0)
        return;
    tensor_array operands = region_operands(work, &region, tangents.at, tangents.count);
    tensor_array packed = primitive_all(work, &(operation){.kind = TZ_OP_PULLBACK, 1, &region.program},
                                        operands.at, operands.count);
    tensor_array results = tensors_unpack(work, packed.at, job.wanted);
    for (int i = 0; i < site->result_count; i++)
        site->results[i].tangent = results.at[i];
}
