/* What the importer computes for itself: shapes that are operands, and constants that a scalar region takes
 * from outside. */
#include "graph/scope.h"
#include "passes/passes.h"
#include "reference/reference.h"
#include "stablehlo/import.h"

static lowered lower_alone(arena *work, tz_tensor *x) {
    return lower(work, &(lowering){.outputs = &x, .output_count = 1, .boundary = LEAVES_ONLY});
}

static void destroy_memory(void *compiled) {
    arena_destroy(&((program *)compiled)->memory);
}

static byte_span evaluate_alone(arena *work, tz_tensor *x) {
    void *elements = NEW(work, char, type_bytes(&x->type));
    arena *local = arena_child(work);
    lowered graph = lower_alone(local, x);
    const void **inputs = NEW(local, const void *, graph.found.count);
    for (int i = 0; i < graph.found.count; i++)
        inputs[i] = buffer_on_host(local, graph.found.at[i].data);
    program *compiled = NEW(local, program, 1);
    compiled->memory = arena_make(&local->allocator);
    arena_defer(local, destroy_memory, compiled);
    reference_backend.compile(&reference_backend, local,
                              &(compile_request){.source = optimize(local, graph.program)}, compiled);
    tz_error error;
    execution call = {.inputs = inputs,
                      .outputs = &elements,
                      .scratch = NEW(local, char, compiled->scratch_bytes),
                      .cancel = scope_cancel_flag() ? scope_cancel_flag() : scope_context(NULL)->host.cancel,
                      .error = &error};
    tz_status status = compiled->run(compiled, &call);
    if (status == TZ_CANCELLED)
        fail(status, "computing this value while the program is compiled was cancelled");
    if (status != TZ_OK)
        fail_with(&error);
    arena_release_early(work, local);
    return (byte_span){elements, type_bytes(&x->type)};
}

byte_span known_elements(arena *work, tz_tensor *x) {
    tensor_require("shape", x);
    if (x->trace)
        fail(TZ_UNSUPPORTED,
             "a value of %s must be known when the program is compiled, but depends on its inputs",
             TYPE_TEXT(&x->type));
    if (x->op.kind == TZ_OP_CONSTANT && x->op.constant &&
        x->op.constant->elements.size == type_bytes(&x->type))
        return x->op.constant->elements;
    return evaluate_alone(work, x);
}

tz_dims known_dims(arena *work, tz_tensor *x) {
    tensor_require("shape", x);
    REQUIRE(dtype_is(x->type.dtype, INTEGERS) && rank_of(x) <= 1 && type_elements(&x->type) <= TZ_MAX_RANK,
            "%s should be a list of at most %d integers", TYPE_TEXT(&x->type), TZ_MAX_RANK);
    scalar same;
    if (is_splat(x, &same))
        return dims_filled((int)type_elements(&x->type), same.integer);
    const void *elements = known_elements(work, x).data;
    tz_dims dims = {0};
    for (int64_t i = 0; i < type_elements(&x->type); i++)
        dims_push(&dims, scalar_load(x->type.dtype, elements, i).integer);
    return dims;
}

int64_t known_integer(arena *work, tz_tensor *x) {
    tz_dims list = known_dims(work, x);
    REQUIRE(list.count == 1, "%s should be one integer", TYPE_TEXT(&x->type));
    return list.at[0];
}

tz_dims known_column(arena *work, tz_tensor *matrix, int column) {
    REQUIRE(rank_of(matrix) == 2, "the padding is %s, but should be a matrix", TYPE_TEXT(&matrix->type));
    return known_dims(
        work, reshape_to(slice_axis(matrix, 1, column, column + 1), TZ_DIMS(matrix->type.shape.at[0])));
}

bool is_quickly_known(arena *work, tz_tensor *x) {
    if (x->trace)
        return false;
    const txpr *source = lower_alone(work, x).program;
    for (int value = 0; value < source->variables.count; value++) {
        const instruction *step = txpr_producer(source, value);
        if (!step || op_is(step->op.kind, OPAQUE) || type_elements(txpr_type(source, value)) > TZ_MAX_RANK)
            return false;
    }
    return true;
}
