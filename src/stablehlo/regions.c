/* An op's regions, as recipes for the graph or as closed programs of scalars. */
#include "passes/passes.h"
#include "stablehlo/import.h"

txpr *scalar_program(arena *work, const tensor_type *types, int count, region_recipe recipe) {
    lowered traced = region_trace(work, "region", types, count, recipe);
    txpr *closed = txpr_new(work, NULL);
    int *values = NEW(work, int, count + traced.found.count);
    for (int i = 0; i < count; i++)
        values[i] = txpr_input(closed, &types[i]);
    for (int i = 0; i < traced.found.count; i++) {
        tz_tensor *captured = traced.found.at[i].tensor;
        constant_attributes constant = {captured->type.dtype, captured->type.shape,
                                        known_elements(work, captured)};
        values[count + i] = txpr_append(closed, &(operation){TZ_OP_CONSTANT, .constant = &constant}, NULL, 0);
    }
    int first = txpr_append(closed, &(operation){.kind = TZ_OP_CALL, 1, &traced.program}, values,
                            count + traced.found.count);
    for (int i = 0; i < traced.program->outputs.count; i++)
        txpr_output(closed, first + i);
    return drop_barriers(work, optimize(work, closed));
}

typedef struct region_use {
    import_frame *frame;
    const mlir_region *region;
    int count;
} region_use;

static tensor_array build_region(arena *work, tz_tensor *const *inputs, const void *data) {
    const region_use *use = data;
    return import_region(work, use->frame, use->region, inputs, use->count);
}

region_recipe site_recipe(const import_site *site, int index, int count) {
    region_use use = {site->frame, site_region(site, index), count};
    return (region_recipe){build_region, arena_copy(site->work, &use, sizeof use)};
}

static txpr *scalars_as_declared(const import_site *site, const mlir_types *declared, region_recipe recipe) {
    tensor_type *types = NEW(site->work, tensor_type, declared->count);
    for (int i = 0; i < declared->count; i++)
        types[i].dtype = declared->at[i]->tensor.dtype;
    return scalar_program(site->work, types, declared->count, recipe);
}

txpr *scalar_region(const import_site *site, int index) {
    const mlir_types *declared = &site_region(site, index)->argument_types;
    return scalars_as_declared(site, declared, site_recipe(site, index, declared->count));
}

typedef struct function_use {
    importer *shared;
    const mlir_op *function;
} function_use;

static tensor_array build_function(arena *work, tz_tensor *const *inputs, const void *data) {
    const function_use *use = data;
    return import_function(work, use->shared, use->function, inputs,
                           function_type(use->function)->members.count);
}

txpr *scalar_computation(const import_site *site) {
    const char *name = mlir_string(mlir_item(mlir_get(site->attributes, "called_computations"), 0));
    function_use use = {site->frame->shared, module_function(site->frame->shared->module, name)};
    REQUIRE(use.function, "there is no function @%s", name);
    return scalars_as_declared(site, &function_type(use.function)->members,
                               (region_recipe){build_function, &use});
}
