/* The ops that run a region of scalars over axes, windows or every element. */
#include "stablehlo/import.h"
#include "transform/jvp.h"

void widen_for(const txpr *region, tz_tensor **operands, int count) {
    for (int i = 0; i < count && i < region->inputs.count; i++) {
        tz_dtype own = operands[i]->type.dtype;
        tz_dtype wanted = input_type(region, i)->dtype;
        bool is_alike =
            dtype_is(own, INTEGERS) ? dtype_is(wanted, INTEGERS) : dtype_class(own) == dtype_class(wanted);
        if (is_alike && dtype_bits(own) <= dtype_bits(wanted))
            operands[i] = convert_to(operands[i], wanted);
    }
}

window_attributes read_window(const import_site *site, tz_dims shape, const char *input_dilation,
                              const char *window_dilation) {
    const mlir_attribute *padding = mlir_find(site->attributes, "padding");
    tz_dims ones = dims_filled(shape.count, 1);
    return (window_attributes){
        shape,
        mlir_dims_or(site->attributes, "window_strides", ones),
        padding ? mlir_column(padding, 0) : dims_filled(shape.count, 0),
        padding ? mlir_column(padding, 1) : dims_filled(shape.count, 0),
        mlir_dims_or(site->attributes, input_dilation, ones),
        mlir_dims_or(site->attributes, window_dilation, ones),
    };
}

static tensor_array apply_one_op(arena *work, tz_tensor *const *inputs, const void *data) {
    const import_site *reduce = data;
    import_site inner = {work, reduce->frame, reduce->op, .operands = inputs, .count = 2};
    const char *name = mlir_string(mlir_get(reduce->attributes, "applies"));
    if (!import_by_name(&inner, name))
        refuse_unknown(name);
    return inner.results;
}

static txpr *combiner_of(const import_site *site) {
    if (!mlir_find(site->attributes, "applies"))
        return scalar_region(site, 0);
    tensor_type element = {declared_type(site, 0)->dtype, {0}};
    return scalar_program(site->work, (tensor_type[]){element, element}, 2,
                          (region_recipe){apply_one_op, site});
}

static void reduce_by(import_site *site, operation op, txpr *region, int count) {
    tensor_array operands = tensor_array_of(site->work, site->operands, count);
    widen_for(region, operands.at, operands.count);
    op.regions = &region;
    op.region_count = 1;
    give_all(site, &op, operands.at, operands.count);
}

static void import_reduce(import_site *site) {
    tz_dims given = SITE_DIMS(site, "dimensions");
    reduce_by(site, (operation){TZ_OP_REDUCE, .axes = &given}, combiner_of(site), site->count);
}

static window_attributes pooling_window(const import_site *site) {
    return read_window(site, SITE_DIMS(site, "window_dimensions"), "base_dilations", "window_dilations");
}

static void import_reduce_window(import_site *site) {
    window_attributes window = pooling_window(site);
    reduce_by(site, (operation){TZ_OP_REDUCE_WINDOW, .window = &window}, combiner_of(site), site->count);
}

/* The window follows the inputs and their initial values. */
static void import_dynamic_reduce_window(import_site *site) {
    enum { SHAPE, STRIDES, INPUT_DILATION, WINDOW_DILATION, PADDING, WINDOW_OPERANDS };
    int count = site->count - WINDOW_OPERANDS;
    REQUIRE(count > 0, "%s: it needs inputs, initial values and a window", site->name);
    arena *work = site->work;
    tz_tensor *const *given = site->operands + count;
    window_attributes window = {
        known_dims(work, given[SHAPE]),          known_dims(work, given[STRIDES]),
        known_column(work, given[PADDING], 0),   known_column(work, given[PADDING], 1),
        known_dims(work, given[INPUT_DILATION]), known_dims(work, given[WINDOW_DILATION]),
    };
    reduce_by(site, (operation){TZ_OP_REDUCE_WINDOW, .window = &window}, scalar_computation(site), count);
}

/* Of two pairs (value, position), the one that the op's first region selects, asked with the earlier first.
 * So the order of the reduction does not matter. Padding has position -1, and loses to anything. */
static tensor_array select_pair(arena *work, tz_tensor *const *inputs, const void *data) {
    const import_site *site = data;
    tz_tensor *swaps = tz_less(inputs[3], inputs[1]);
    tz_tensor *pairs[4];
    for (int i = 0; i < 4; i++)
        pairs[i] = tz_select(swaps, inputs[i ^ 2], inputs[i]);
    tensor_array selected =
        import_region(work, site->frame, site_region(site, 0), TENSORS(pairs[0], pairs[2]));
    REQUIRE(selected.count == 1, "%s: its first region should give one bool", site->name);
    tz_tensor *keeps = PRIMITIVE(TZ_OP_AND, selected.at[0], tz_greater_equal(pairs[1], tz_integer(0)));
    return TENSOR_ARRAY(work, tz_select(keeps, pairs[0], pairs[2]), tz_select(keeps, pairs[1], pairs[3]));
}

/* The row-major position that each window selects. */
static tz_tensor *selected_positions(const import_site *site) {
    tz_tensor *x = site->operands[0];
    tz_tensor *positions = flat_positions(x->type.shape);
    tensor_require(site->name, positions);
    tensor_type value = {x->type.dtype, {0}};
    tensor_type position = {positions->type.dtype, {0}};
    txpr *region = scalar_program(site->work, (tensor_type[]){value, position, value, position}, 4,
                                  (region_recipe){select_pair, site});
    window_attributes window = pooling_window(site);
    tz_tensor *found[2];
    primitive_results(
        &(operation){TZ_OP_REDUCE_WINDOW, 1, &region, .window = &window},
        TENSORS(x, positions, tz_zeros(value.dtype, TZ_NO_DIMS), tz_full(position.dtype, TZ_NO_DIMS, -1)),
        found, 2);
    tensor_require(site->name, found[1]);
    return found[1];
}

static void import_select_and_scatter(import_site *site) {
    const tensor_type *type = &site->operands[0]->type;
    tz_tensor *positions = selected_positions(site);
    txpr *region = scalar_region(site, 1);
    tz_tensor *values[] = {site->operands[2], site->operands[1]};
    widen_for(region, values, 2);
    indexing_attributes indexing = {.collapsed_axes = TZ_DIMS(0),
                                    .indexed_axes = TZ_DIMS(0),
                                    .index_vector_axis = rank_of(positions),
                                    .slice_sizes = TZ_DIMS(1)};
    tz_tensor *flat = primitive(
        &(operation){TZ_OP_SCATTER, 1, &region, .indexing = &indexing},
        TENSORS(broadcast_along(values[0], TZ_DIMS(type_elements(type)), TZ_NO_DIMS), positions, values[1]));
    give(site, reshape_to(flat, type->shape));
}

static void import_map(import_site *site) {
    const txpr *region = scalar_region(site, 0);
    REQUIRE(site->count > 0 && region->inputs.count == site->count && region->outputs.count == 1,
            "%s: its region should take a scalar of each operand, and give one", site->name);
    dual *inputs = NEW(site->work, dual, site->count);
    for (int i = 0; i < site->count; i++) {
        inputs[i].primal = site->operands[i];
        REQUIRE(type_equal(&inputs[i].primal->type,
                           &(tensor_type){input_type(region, i)->dtype, site->operands[0]->type.shape}),
                "%s: its operand %s does not fit the others and its region", site->name,
                TYPE_TEXT(&inputs[i].primal->type));
    }
    dual result;
    jvp_scalars(site->work, region, &site->operands[0]->type.shape, inputs, &result);
    give(site, result.primal);
}

const import_rule reduction_rules[] = {
    {"stablehlo.reduce", import_reduce, VARIADIC, 0},
    {"stablehlo.reduce_window", import_reduce_window, VARIADIC, 0},
    {"@stablehlo.dynamic_reduce_window", import_dynamic_reduce_window, VARIADIC, 0},
    {"stablehlo.select_and_scatter", import_select_and_scatter, 3, 0},
    {"stablehlo.map", import_map, VARIADIC, 0},
    {0},
};
