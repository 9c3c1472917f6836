/* The ops that move elements. Each dynamic_ one has as operands what its namesake has as attributes. */
#include "stablehlo/import.h"

static tz_dims dims_from(const import_site *site, const char *attribute, int operand) {
    return site->detail == DYNAMIC ? known_dims(site->work, site->operands[operand])
                                   : SITE_DIMS(site, attribute);
}

static tz_dims result_shape(const import_site *site) {
    return site->detail == DYNAMIC ? known_dims(site->work, site->operands[1]) : static_type(site, 0)->shape;
}

static void import_reshape(import_site *site) {
    give(site, reshape_to(site->operands[0], result_shape(site)));
}

static void import_broadcast_in_dim(import_site *site) {
    broadcast_attributes broadcast = {result_shape(site), SITE_DIMS(site, "broadcast_dimensions")};
    give(site, primitive(&(operation){TZ_OP_BROADCAST, .broadcast = &broadcast}, site->operands, 1));
}

static void import_broadcast(import_site *site) {
    tensor_type type = site->operands[0]->type;
    type.shape = dims_join(SITE_DIMS(site, "broadcast_sizes"), type.shape);
    type_check(site->name, &type);
    give(site, broadcast_to(site->operands[0], type.shape));
}

static void import_transpose(import_site *site) {
    tz_dims permutation = SITE_DIMS(site, "permutation");
    give(site, primitive(&(operation){TZ_OP_TRANSPOSE, .axes = &permutation}, site->operands, 1));
}

static void import_reverse(import_site *site) {
    give(site, reverse_axes(site->operands[0], SITE_DIMS(site, "dimensions")));
}

static void import_slice(import_site *site) {
    slice_attributes slice = {dims_from(site, "start_indices", 1), dims_from(site, "limit_indices", 2),
                              dims_from(site, "strides", 3)};
    give(site, primitive(&(operation){TZ_OP_SLICE, .slice = &slice}, site->operands, 1));
}

/* The operand of `x` other than its last, if it is an op of this kind and the last is known to be `bound`. */
static tz_tensor *bounded_by(arena *work, tz_tensor *x, tz_op_kind kind, tz_dims bound) {
    if (!x || x->op.kind != kind || x->inputs[1].tensor->trace)
        return NULL;
    tz_dims actual = known_dims(work, x->inputs[1].tensor);
    return dims_equal(&actual, &bound) ? x->inputs[0].tensor : NULL;
}

/* JAX joins scalars into a list. The scalars themselves show a loop's counter to later passes. */
static tz_tensor *list_item(tz_tensor *list, int index) {
    bool is_joined = list->op.kind == TZ_OP_CONCATENATE && list->input_count == list->type.shape.at[0];
    for (int i = 0; is_joined && i < list->input_count; i++)
        is_joined = type_elements(&list->inputs[i].tensor->type) == 1;
    tz_tensor *item = is_joined ? list->inputs[index].tensor : slice_axis(list, 0, index, index + 1);
    return reshape_to(item->op.kind == TZ_OP_RESHAPE ? item->inputs[0].tensor : item, TZ_NO_DIMS);
}

static tz_tensor *slice_at(const import_site *site, tz_tensor *starts, tz_dims sizes) {
    tz_tensor *x = site->operands[0];
    tz_dims furthest = x->type.shape;
    for (int axis = 0; axis < sizes.count; axis++)
        furthest.at[axis] -= clamp64(sizes.at[axis], 0, LARGEST_SIZE);
    /* A dynamic slice clamps its starts itself. */
    tz_tensor *unclamped = bounded_by(site->work, bounded_by(site->work, starts, TZ_OP_MIN, furthest),
                                      TZ_OP_MAX, dims_filled(sizes.count, 0));
    tensor_array operands = TENSOR_ARRAY(site->work, x);
    for (int axis = 0; axis < sizes.count; axis++)
        PUSH(site->work, operands, list_item(unclamped ? unclamped : starts, axis));
    return primitive(&(operation){TZ_OP_DYNAMIC_SLICE, .shape = &sizes}, operands.at, operands.count);
}

/* Where it starts may depend on the inputs, if its limits are those starts plus sizes that do not. That is
 * how JAX writes a dynamic_slice of symbolic size. */
static void import_real_dynamic_slice(import_site *site) {
    tz_tensor *starts = site->operands[1];
    const tz_tensor *limits = site->operands[2];
    int rank = rank_of(site->operands[0]);
    if (!starts->trace || limits->op.kind != TZ_OP_ADD ||
        (limits->inputs[0].tensor != starts && limits->inputs[1].tensor != starts)) {
        import_slice(site);
        return;
    }
    tz_dims sizes = known_dims(site->work, limits->inputs[limits->inputs[0].tensor == starts].tensor);
    REQUIRE(rank_of(starts) == 1 && sizes.count == rank, "%s: it needs a start for each axis", site->name);
    slice_attributes strided = {dims_filled(rank, 0), sizes, known_dims(site->work, site->operands[3])};
    give(site,
         primitive(&(operation){TZ_OP_SLICE, .slice = &strided}, TENSORS(slice_at(site, starts, sizes))));
}

static void import_pad(import_site *site) {
    pad_attributes pad = {dims_from(site, "edge_padding_low", 2), dims_from(site, "edge_padding_high", 3),
                          dims_from(site, "interior_padding", 4)};
    give(site, primitive(&(operation){TZ_OP_PAD, .pad = &pad}, site->operands, 2));
}

static void import_concatenate(import_site *site) {
    int64_t axis = SITE_INTEGER(site, "dimension");
    give(site, primitive(&(operation){TZ_OP_CONCATENATE, .axis = &axis}, site->operands, site->count));
}

static void import_dynamic_slice(import_site *site) {
    tz_dims sizes = SITE_DIMS(site, "slice_sizes");
    give(site, primitive(&(operation){TZ_OP_DYNAMIC_SLICE, .shape = &sizes}, site->operands, site->count));
}

static void import_update_slice(import_site *site) {
    give(site, primitive(&(operation){.kind = TZ_OP_DYNAMIC_UPDATE_SLICE}, site->operands, site->count));
}

const import_rule movement_rules[] = {
    {"stablehlo.reshape", import_reshape, 1, STATIC},
    {"stablehlo.dynamic_reshape", import_reshape, 2, DYNAMIC},
    {"stablehlo.broadcast_in_dim", import_broadcast_in_dim, 1, STATIC},
    {"stablehlo.dynamic_broadcast_in_dim", import_broadcast_in_dim, 2, DYNAMIC},
    {"stablehlo.slice", import_slice, 1, STATIC},
    {"stablehlo.real_dynamic_slice", import_real_dynamic_slice, 4, DYNAMIC},
    {"stablehlo.pad", import_pad, 2, STATIC},
    {"stablehlo.dynamic_pad", import_pad, 5, DYNAMIC},
    {"stablehlo.broadcast", import_broadcast, 1, 0},
    {"stablehlo.transpose", import_transpose, 1, 0},
    {"stablehlo.reverse", import_reverse, 1, 0},
    {"stablehlo.concatenate", import_concatenate, VARIADIC, 0},
    {"stablehlo.dynamic_slice", import_dynamic_slice, VARIADIC, 0},
    {"stablehlo.dynamic_update_slice", import_update_slice, VARIADIC, 0},
    {0},
};
