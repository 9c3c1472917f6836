/* Dot products and convolution. Their precision and algorithm are ignored: each sum is at least as exact. */
#include "stablehlo/import.h"

/* The operands may differ from each other and from the result. They meet in its dtype, unless that would
 * round them before the sum. */
static void contract(import_site *site, const operation *op, tz_tensor *a, tz_tensor *b) {
    tensor_require(site->name, b);
    tz_dtype result = declared_type(site, 0)->dtype;
    tz_dtype widest = dtype_promote(result, dtype_promote(a->type.dtype, b->type.dtype));
    tz_dtype dtype = dtype_is(result, INEXACT) ? widest : result;
    give(site, convert_to(primitive(op, TENSORS(convert_to(a, dtype), convert_to(b, dtype))), result));
}

static void import_dot_general(import_site *site) {
    const mlir_attribute *numbers = mlir_get(site->attributes, "dot_dimension_numbers");
    dot_attributes dot = {
        {mlir_dims_or(numbers, "lhs_contracting_dimensions", TZ_NO_DIMS),
         mlir_dims_or(numbers, "rhs_contracting_dimensions", TZ_NO_DIMS)},
        {mlir_dims_or(numbers, "lhs_batching_dimensions", TZ_NO_DIMS),
         mlir_dims_or(numbers, "rhs_batching_dimensions", TZ_NO_DIMS)},
    };
    contract(site, &(operation){TZ_OP_DOT_GENERAL, .dot = &dot}, site->operands[0], site->operands[1]);
}

static void import_dot(import_site *site) {
    dot_attributes dot = {.contracted = {TZ_DIMS(rank_of(site->operands[0]) - 1), TZ_DIMS(0)}};
    contract(site, &(operation){TZ_OP_DOT_GENERAL, .dot = &dot}, site->operands[0], site->operands[1]);
}

static tz_dims read_layout(const import_site *site, const convolution_layout *layout) {
    const mlir_attribute *numbers = mlir_get(site->attributes, "dimension_numbers");
    tz_dims axes = dims_join(TZ_DIMS(mlir_integer_or(numbers, layout->fields[0], 0),
                                     mlir_integer_or(numbers, layout->fields[1], 0)),
                             mlir_dims_or(numbers, layout->fields[2], TZ_NO_DIMS));
    REQUIRE(axes.count == rank_of(site->operands[1]) && dims_are_axes(&axes, axes.count),
            "%s: its dimension numbers do not fit the kernel %s", site->name,
            TYPE_TEXT(&site->operands[1]->type));
    return axes;
}

static tz_dims reversed_axes(const import_site *site, tz_dims spatial) {
    tz_dims reverses = mlir_dims_or(site->attributes, "window_reversal", dims_filled(spatial.count, 0));
    tz_dims axes = {0};
    REQUIRE(reverses.count == spatial.count, "%s: its reversal needs an entry for each spatial axis",
            site->name);
    for (int i = 0; i < spatial.count; i++)
        if (reverses.at[i])
            dims_push(&axes, spatial.at[i]);
    return axes;
}

/* The dynamic one has its padding as a third operand. */
static void import_convolution(import_site *site) {
    tz_tensor *kernel = site->operands[1];
    convolution_attributes convolution = {
        read_layout(site, &convolution_layouts[0]),
        read_layout(site, &convolution_layouts[1]),
        read_layout(site, &convolution_layouts[2]),
        .feature_groups = SITE_INTEGER(site, "feature_group_count"),
        .batch_groups = SITE_INTEGER(site, "batch_group_count"),
    };
    tz_dims spatial = dims_pick(&convolution.kernel_axes, dims_range(2, rank_of(kernel)));
    convolution.window =
        read_window(site, dims_pick(&kernel->type.shape, spatial), "lhs_dilation", "rhs_dilation");
    if (site->count == 3) {
        convolution.window.low = known_column(site->work, site->operands[2], 0);
        convolution.window.high = known_column(site->work, site->operands[2], 1);
    }
    contract(site, &(operation){TZ_OP_CONVOLUTION, .convolution = &convolution}, site->operands[0],
             reverse_axes(kernel, reversed_axes(site, spatial)));
}

const import_rule contraction_rules[] = {
    {"stablehlo.dot_general", import_dot_general, 2, 0},
    {"stablehlo.dot", import_dot, 2, 0},
    {"stablehlo.convolution", import_convolution, 2, 0},
    {"stablehlo.dynamic_conv", import_convolution, 3, 0},
    {0},
};
