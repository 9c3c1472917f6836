/* Loops, branches and calls. */
#include "stablehlo/import.h"

#include <string.h>

static void import_while(import_site *site) {
    tz_tensor **carries = region_loop(site->work, site->operands, site->count,
                                      site_recipe(site, 0, site->count), site_recipe(site, 1, site->count));
    site->results = (tensor_array){carries, site->count, site->count};
}

/* The other branches may hold what only another platform can run, so they are not even read. */
static void take_known_branch(import_site *site, tz_tensor *index, int count) {
    importer *shared = site->frame->shared;
    int64_t chosen = known_dims(site->work, index).at[0];
    shared->most_known_branches = (int)max64(shared->most_known_branches, count);
    site->results =
        import_region(site->work, site->frame,
                      site_region(site, chosen >= 0 && chosen < count ? (int)chosen : count - 1), NULL, 0);
}

static void branch(import_site *site, tz_tensor *index, int count) {
    REQUIRE(count > 0, "%s: it needs a branch", site->name);
    if (site->frame->shared->has_platforms && is_quickly_known(site->work, index)) {
        take_known_branch(site, index, count);
        return;
    }
    region_recipe *branches = NEW(site->work, region_recipe, count);
    for (int i = 0; i < count; i++)
        branches[i] = site_recipe(site, i, 0);
    site->results = region_branch(site->work, index, branches, count);
}

static tz_tensor *selector(const import_site *site, tz_dtype dtype) {
    const tensor_type *type = &site->operands[0]->type;
    REQUIRE(type->dtype == dtype && type->shape.count == 0,
            "%s: its operand is %s, but should be a scalar of %s", site->name, TYPE_TEXT(type),
            tz_dtype_name(dtype));
    return site->operands[0];
}

static void import_case(import_site *site) {
    branch(site, selector(site, TZ_I32), site->op->regions.count);
}

static void import_if(import_site *site) {
    tz_tensor *index = convert_to(PRIMITIVE(TZ_OP_NOT, selector(site, TZ_BOOL)), TZ_I32);
    tensor_require(site->name, index);
    branch(site, index, 2);
}

static bool is_zero(const tz_tensor *x) {
    while (x->op.kind == TZ_OP_BROADCAST && x->input_count == 1)
        x = x->inputs[0].tensor;
    scalar value;
    return is_splat(x, &value) && value.bits == 0;
}

/* Export erases the custom derivative of JAX's relu, whose slope at 0 is 0 where a maximum has one half. Only
 * the function's name is left to tell them apart: relu, or relu_N. */
static bool is_relu(const import_site *site, const char *name) {
    const char *suffix = name + strlen("relu");
    if (strncmp(name, "relu", strlen("relu")) != 0 || site->count != 1 || site->results.count != 1 ||
        (*suffix && (*suffix != '_' || suffix[1 + strspn(suffix + 1, "0123456789")])))
        return false;
    const tz_tensor *result = site->results.at[0];
    return result->op.kind == TZ_OP_MAX && result->input_count == 2 && dtype_is(result->type.dtype, REALS) &&
           result->inputs[0].tensor == site->operands[0] && is_zero(result->inputs[1].tensor);
}

static void import_function_call(import_site *site) {
    const mlir_attribute *callee = mlir_get(site->attributes, "callee");
    site->results = import_call(site->work, site->frame, callee, site->operands, site->count);
    if (is_relu(site, mlir_string(callee)))
        site->results = TENSOR_ARRAY(site->work, PRIMITIVE(TZ_OP_RELU, site->operands[0]));
}

/* JAX wraps CHLO's ops so, but respells any attributes that are not plain numbers. Anyone else's name may
 * mean anything, and only its decomposition says what. */
static bool is_familiar(const char *name, const mlir_attribute *attributes) {
    for (int i = 0; attributes && attributes->kind == MLIR_DICTIONARY && i < attributes->items.count; i++)
        if (attributes->items.at[i].kind != MLIR_INTEGER)
            return false;
    return strncmp(name, "chlo.", strlen("chlo.")) == 0 || strncmp(name, "tenzr.", strlen("tenzr.")) == 0;
}

static void import_composite(import_site *site) {
    const char *name = mlir_string(mlir_get(site->attributes, "name"));
    const mlir_attribute *decomposition = mlir_get(site->attributes, "decomposition");
    site->attributes = mlir_find(site->attributes, "composite_attributes");
    if (!is_familiar(name, site->attributes) || !import_by_name(site, name))
        site->results = import_call(site->work, site->frame, decomposition, site->operands, site->count);
}

/* With symbolic results, the last operands are their shapes. */
static void take_result_shapes(import_site *site) {
    const mlir_attribute *listed = mlir_find(site->attributes, "indices_of_shape_operands");
    if (!listed)
        return;
    tz_dims positions = mlir_dims(listed);
    tz_dims last = dims_range(site->count - positions.count, site->count);
    REQUIRE(positions.count == site->op->result_types.count && positions.count <= site->count &&
                dims_equal(&positions, &last),
            "%s: its last operands should be the shapes of its results", site->name);
    site->count -= positions.count;
    site->result_shapes = site->operands + site->count;
}

static void require_result_shapes(const import_site *site) {
    for (int i = 0; site->result_shapes && i < site->results.count; i++) {
        tensor_require(site->name, site->results.at[i]);
        const tensor_type *type = &site->results.at[i]->type;
        REQUIRE(dims_equal(&type->shape, &declared_type(site, i)->shape),
                "%s: result %d is %s, but is declared as %s", site->name, i, TYPE_TEXT(type),
                TYPE_TEXT(declared_type(site, i)));
    }
}

static void import_custom_call(import_site *site) {
    text name = {.owner = site->work};
    text_print(&name, "@%s", mlir_string(mlir_get(site->attributes, "call_target_name")));
    site->frame->shared->calls_lapack |= strncmp(text_string(&name), "@lapack_", strlen("@lapack_")) == 0;
    take_result_shapes(site);
    if (!import_by_name(site, name.chars))
        refuse_unknown(name.chars);
    require_result_shapes(site);
}

const import_rule control_rules[] = {
    {"stablehlo.while", import_while, VARIADIC, 0},
    {"chlo.scan", import_scan, VARIADIC, 0},
    {"stablehlo.case", import_case, 1, 0},
    {"stablehlo.if", import_if, 1, 0},
    {"func.call", import_function_call, VARIADIC, 0},
    {"stablehlo.composite", import_composite, VARIADIC, 0},
    {"stablehlo.custom_call", import_custom_call, VARIADIC, 0},
    {0},
};
