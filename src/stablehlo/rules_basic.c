/* Constants, the elementwise ops that have attributes, tuples and tokens. */
#include "graph/scope.h"
#include "stablehlo/import.h"

#include <string.h>

/* Data is an input of the compiled program, so the optimiser cannot see it. */
static tz_tensor *hidden(arena *work, const tensor_type *type, byte_span elements) {
    size_t bytes = type_bytes(type);
    buffer *data = buffer_new(work, scope_context(NULL), bytes);
    for (size_t offset = 0; offset < bytes; offset += elements.size)
        memcpy(data->data + offset, elements.data, elements.size);
    return node_with_data(type, data);
}

tz_tensor *import_elements(const import_site *site, const mlir_attribute *value) {
    REQUIRE(value->kind == MLIR_ELEMENTS, "%s: its %s should be a tensor", site->name, value->name);
    mlir_require_known(value->type);
    const tensor_type *type = &value->type->tensor;
    const mlir_elements *elements = value->elements;
    REQUIRE(elements->bytes.data, "the resource \"%s\" is not in the text: is the file truncated?",
            elements->resource);
    if (elements->storage)
        return node_with_data(type, elements->storage);
    if (site->frame->shared->hides_constants)
        return hidden(site->work, type, elements->bytes);
    constant_attributes constant = {type->dtype, type->shape, elements->bytes};
    return primitive(&(operation){TZ_OP_CONSTANT, .constant = &constant}, NULL, 0);
}

static void import_constant(import_site *site) {
    give(site, import_elements(site, mlir_get(site->attributes, "value")));
}

/* The dynamic one has its shape as an operand. */
static void import_iota(import_site *site) {
    iota_attributes iota = {declared_type(site, 0)->dtype,
                            site->count ? known_dims(site->work, site->operands[0])
                                        : static_type(site, 0)->shape,
                            SITE_INTEGER(site, "iota_dimension")};
    give(site, primitive(&(operation){TZ_OP_IOTA, .iota = &iota}, NULL, 0));
}

static void import_dimension_size(import_site *site) {
    const tensor_type *type = &site->operands[0]->type;
    int64_t axis = SITE_INTEGER(site, "dimension");
    REQUIRE(axis >= 0 && axis < type->shape.count, "%s: %s has no axis %lld", site->name, TYPE_TEXT(type),
            (long long)axis);
    REQUIRE(type->shape.at[axis] <= INT32_MAX, "%s: the size in %s does not fit in i32", site->name,
            TYPE_TEXT(type));
    give(site, splat(&(tensor_type){TZ_I32, {0}}, (scalar){.integer = type->shape.at[axis]}));
}

static void import_convert(import_site *site) {
    give(site, convert_to(site->operands[0], declared_type(site, 0)->dtype));
}

static void import_compare(import_site *site) {
    const mlir_attribute *type = mlir_find(site->attributes, "compare_type");
    compare_attributes compare = {SITE_CHOICE(site, "comparison_direction", comparison_directions),
                                  type && strcmp(mlir_string(type), "TOTALORDER") == 0 &&
                                      dtype_is(site->operands[0]->type.dtype, REALS)};
    give(site, primitive(&(operation){TZ_OP_COMPARE, .compare = &compare}, site->operands, site->count));
}

static void import_select(import_site *site) {
    tz_tensor *const *x = site->operands;
    give(site, PRIMITIVE(TZ_OP_SELECT, rank_of(x[0]) == 0 ? broadcast_to(x[0], x[1]->type.shape) : x[0], x[1],
                         x[2]));
}

static void import_unchanged(import_site *site) {
    for (int i = 0; i < site->count; i++)
        give(site, site->operands[i]);
}

static void import_barrier(import_site *site) {
    give_all(site, &(operation){.kind = TZ_OP_BARRIER}, site->operands, site->count);
}

static void import_tuple_element(import_site *site) {
    const mlir_types *types = &site->op->operand_types;
    int64_t index = SITE_INTEGER(site, "index");
    REQUIRE(types->count == 1 && types->at[0]->kind == MLIR_TUPLE && index >= 0 &&
                index < types->at[0]->members.count,
            "%s: its operand is not a tuple with a member %lld", site->name, (long long)index);
    const mlir_type *const *members = types->at[0]->members.at;
    int first = 0;
    for (int i = 0; i < index; i++)
        first += members[i]->leaf_count;
    for (int i = 0; i < members[index]->leaf_count; i++)
        give(site, site->operands[first + i]);
}

/* Effects keep their order without one. */
tz_tensor *token_new(void) {
    return tz_zeros(TZ_BOOL, TZ_DIMS(0));
}

static void import_token(import_site *site) {
    give(site, token_new());
}

const import_rule basic_rules[] = {
    {"stablehlo.constant", import_constant, 0, 0},
    {"chlo.constant", import_constant, 0, 0},
    {"stablehlo.iota", import_iota, 0, 0},
    {"stablehlo.dynamic_iota", import_iota, 1, 0},
    {"stablehlo.get_dimension_size", import_dimension_size, 1, 0},
    {"@shape_assertion", import_shape_assertion, VARIADIC, 0},
    {"stablehlo.convert", import_convert, 1, 0},
    {"stablehlo.compare", import_compare, 2, 0},
    {"stablehlo.select", import_select, 3, 0},
    {"stablehlo.tuple", import_unchanged, VARIADIC, 0},
    {"stablehlo.get_tuple_element", import_tuple_element, VARIADIC, 0},
    {"stablehlo.optimization_barrier", import_barrier, VARIADIC, 0},
    {"stablehlo.create_token", import_token, 0, 0},
    {"stablehlo.after_all", import_token, VARIADIC, 0},
    /* On one device these say nothing about a value. */
    {"sdy.sharding_constraint", import_unchanged, 1, 0},
    {"sdy.reshard", import_unchanged, 1, 0},
    {"@Sharding", import_unchanged, 1, 0},
    {"@xla.sdy.FuncResultSharding", import_unchanged, 1, 0},
    {"@LayoutConstraint", import_unchanged, 1, 0},
    {"@annotate_device_placement", import_unchanged, 1, 0},
    {0},
};
