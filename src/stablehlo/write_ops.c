/* Each op's name and attributes in StableHLO. */
#include "stablehlo/spelling.h"
#include "stablehlo/write.h"
#include "txpr/registry.h"

#include <inttypes.h>

#define ARRAY_TEXT(dims) array_text(site->work, dims)
#define LIST_TEXT(dims) list_text(site->work, dims)
#define WRITE(...) write_op(site, op_table[site->op->kind].stablehlo_name, __VA_ARGS__)

static void write_literal(const write_site *site) {
    site->results[0] = write_constant(site->out, site->results[0].type, site->op->constant->elements);
}

static void write_iota(const write_site *site) {
    WRITE("iota_dimension = %" PRId64 " : i64", site->op->iota->axis);
}

static void write_compare(const write_site *site) {
    const compare_attributes *compare = site->op->compare;
    WRITE("comparison_direction = #stablehlo<comparison_direction %s>%s",
          comparison_directions[compare->direction],
          compare->total_order && dtype_is(site->operands[0].type->dtype, REALS)
              ? ", compare_type = #stablehlo<comparison_type TOTALORDER>"
              : "");
}

static void write_hyperbolic(const write_site *site) {
    WRITE("tenzr.primitive");
}

static void write_operand(const write_site *site) {
    site->results[0].name = site->operands[0].name;
}

static void write_relu(const write_site *site) {
    write_registered(site, registry_position(op_table[TZ_OP_RELU].name), 1);
}

/* Without it, a GPU would round f32 operands to fewer bits. */
static const char full_precision[] =
    "precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]";

static void write_dot(const write_site *site) {
    const dot_attributes *dot = site->op->dot;
    WRITE(
        "dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = %s, rhs_batching_dimensions = %s, "
        "lhs_contracting_dimensions = %s, rhs_contracting_dimensions = %s>, %s",
        LIST_TEXT(dot->batch[0]), LIST_TEXT(dot->batch[1]), LIST_TEXT(dot->contracted[0]),
        LIST_TEXT(dot->contracted[1]), full_precision);
}

static const char *window_text(const write_site *site, const window_attributes *window,
                               const char *input_dilation, const char *window_dilation) {
    int64_t padding[TZ_MAX_RANK][2];
    tensor_type type = {TZ_I64, TZ_DIMS(window->shape.count, 2)};
    for (int axis = 0; axis < window->shape.count; axis++) {
        padding[axis][0] = window->low.at[axis];
        padding[axis][1] = window->high.at[axis];
    }
    text out = {.owner = site->work};
    text_print(&out, "window_strides = %s, %s = %s, %s = %s, padding = ", ARRAY_TEXT(window->strides),
               input_dilation, ARRAY_TEXT(window->input_dilation), window_dilation,
               ARRAY_TEXT(window->window_dilation));
    mlir_print_elements(&out, &type, (byte_span){padding, type_bytes(&type)});
    text_print(&out, " : ");
    mlir_print_type(&out, &type);
    return text_string(&out);
}

static const char *layout_text(const write_site *site, int which, tz_dims axes) {
    tz_dims roles = dims_invert(axes);
    text out = {.owner = site->work};
    for (int axis = 0; axis < roles.count; axis++) {
        text_print(&out, "%s", axis ? ", " : "");
        if (roles.at[axis] < 2)
            text_print(&out, "%s", convolution_layouts[which].letters[roles.at[axis]]);
        else
            text_print(&out, "%" PRId64, roles.at[axis] - 2);
    }
    return text_string(&out);
}

static void write_convolution(const write_site *site) {
    const convolution_attributes *convolution = site->op->convolution;
    WRITE("dimension_numbers = #stablehlo.conv<[%s]x[%s]->[%s]>, %s, feature_group_count = %" PRId64
          " : i64, batch_group_count = %" PRId64 " : i64, %s",
          layout_text(site, 0, convolution->input_axes), layout_text(site, 1, convolution->kernel_axes),
          layout_text(site, 2, convolution->result_axes),
          window_text(site, &convolution->window, "lhs_dilation", "rhs_dilation"),
          convolution->feature_groups, convolution->batch_groups, full_precision);
}

static void write_transpose(const write_site *site) {
    WRITE("permutation = %s", ARRAY_TEXT(*site->op->axes));
}

static void write_broadcast(const write_site *site) {
    WRITE("broadcast_dimensions = %s", ARRAY_TEXT(site->op->broadcast->axes));
}

static void write_slice(const write_site *site) {
    const slice_attributes *slice = site->op->slice;
    WRITE("start_indices = %s, limit_indices = %s, strides = %s", ARRAY_TEXT(slice->starts),
          ARRAY_TEXT(slice->limits), ARRAY_TEXT(slice->steps));
}

static void write_axes(const write_site *site) {
    WRITE("dimensions = %s", ARRAY_TEXT(*site->op->axes));
}

static void write_pad(const write_site *site) {
    const pad_attributes *pad = site->op->pad;
    WRITE("edge_padding_low = %s, edge_padding_high = %s, interior_padding = %s", ARRAY_TEXT(pad->low),
          ARRAY_TEXT(pad->high), ARRAY_TEXT(pad->interior));
}

static void write_axis(const write_site *site) {
    WRITE("dimension = %" PRId64 " : i64%s", *site->op->axis,
          site->op->kind == TZ_OP_SORT ? ", is_stable = true" : "");
}

/* The positions that put a list of distinct axes in increasing order. */
static tz_dims sorting_order(const tz_dims *axes) {
    tz_dims order = {0};
    for (int axis = 0; axis < TZ_MAX_RANK; axis++)
        if (dims_has(axes, axis))
            dims_push(&order, dims_find(axes, axis));
    return order;
}

/* StableHLO wants the collapsed and batch axes in order. */
static const char *indexing_text(const write_site *site, const char *const *fields) {
    const indexing_attributes *indexing = site->op->indexing;
    tz_dims batch_order = sorting_order(&indexing->operand_batch_axes);
    tz_dims lists[INDEXING_LISTS] = {
        indexing->window_axes, dims_pick(&indexing->collapsed_axes, sorting_order(&indexing->collapsed_axes)),
        dims_pick(&indexing->operand_batch_axes, batch_order),
        dims_pick(&indexing->index_batch_axes, batch_order), indexing->indexed_axes};
    text out = {.owner = site->work};
    for (int i = 0; i < INDEXING_LISTS; i++)
        if (lists[i].count > 0)
            text_print(&out, "%s = %s, ", fields[i], LIST_TEXT(lists[i]));
    text_print(&out, "index_vector_dim = %" PRId64, indexing->index_vector_axis);
    return text_string(&out);
}

static void write_gather(const write_site *site) {
    WRITE("dimension_numbers = #stablehlo.gather<%s>, slice_sizes = %s", indexing_text(site, gather_fields),
          ARRAY_TEXT(site->op->indexing->slice_sizes));
}

static void write_scatter(const write_site *site) {
    WRITE("scatter_dimension_numbers = #stablehlo.scatter<%s>", indexing_text(site, scatter_fields));
}

static void write_dynamic_slice(const write_site *site) {
    WRITE("slice_sizes = %s", ARRAY_TEXT(*site->op->shape));
}

static void write_reduce_window(const write_site *site) {
    WRITE("window_dimensions = %s, %s", ARRAY_TEXT(site->op->window->shape),
          window_text(site, site->op->window, "base_dilations", "window_dilations"));
}

static void write_top_k(const write_site *site) {
    WRITE("k = %" PRId64 " : i64", *site->op->k);
}

static void write_check(const write_site *site) {
    const check_attributes *check = site->op->check;
    const char *name = format_text(site->work, "check.%s", check_names[check->mode]);
    if (check->mode == CHECK_ALMOST_EQUAL)
        write_op(site, name, "tolerance = 0x%" PRIX64 " : f64", check->tolerance_bits);
    else if (check->mode == CHECK_CLOSE)
        write_op(site, name,
                 "min_ulp_difference = %" PRIu64 " : ui64, max_ulp_difference = %" PRIu64 " : ui64",
                 check->least_ulps, check->most_ulps);
    else
        write_plain(site, name);
}

static void refuse_exchange(const write_site *site) {
    fail(TZ_UNSUPPORTED,
         "a collective among %d replicas cannot be written as StableHLO: shard it over a mesh instead",
         exchange_replicas(site->op->exchange));
}

static void write_call(const write_site *site) {
    const txpr *callee = site->op->regions[0];
    if (callee->stands_for)
        write_registered(site, registry_position(callee->stands_for->name),
                         site->count - callee->capture_count);
    else
        write_inline(site, callee);
}

static void write_custom(const write_site *site) {
    write_registered(site, (int)site->op->custom->definition, site->count);
}

/* An op with no rule has no attributes, or only those that its result's type shows. */
static write_rule *const rules[OP_COUNT] = {
    [TZ_OP_CONSTANT] = write_literal,
    [TZ_OP_IOTA] = write_iota,
    [TZ_OP_COMPARE] = write_compare,
    [TZ_OP_STOP_GRADIENT] = write_operand,
    [TZ_OP_SINH] = write_hyperbolic,
    [TZ_OP_COSH] = write_hyperbolic,
    [TZ_OP_RELU] = write_relu,
    [TZ_OP_DOT_GENERAL] = write_dot,
    [TZ_OP_CONVOLUTION] = write_convolution,
    [TZ_OP_TRANSPOSE] = write_transpose,
    [TZ_OP_BROADCAST] = write_broadcast,
    [TZ_OP_SLICE] = write_slice,
    [TZ_OP_REVERSE] = write_axes,
    [TZ_OP_PAD] = write_pad,
    [TZ_OP_CONCATENATE] = write_axis,
    [TZ_OP_GATHER] = write_gather,
    [TZ_OP_SCATTER] = write_scatter,
    [TZ_OP_DYNAMIC_SLICE] = write_dynamic_slice,
    [TZ_OP_REDUCE] = write_axes,
    [TZ_OP_REDUCE_WINDOW] = write_reduce_window,
    [TZ_OP_SORT] = write_axis,
    [TZ_OP_TOP_K] = write_top_k,
    [TZ_OP_FFT] = write_matrix,
    [TZ_OP_CHOLESKY] = write_matrix,
    [TZ_OP_LU] = write_matrix,
    [TZ_OP_TRIANGULAR_SOLVE] = write_matrix,
    [TZ_OP_LAPACK] = write_matrix,
    [TZ_OP_SHARDING] = write_sharding,
    [TZ_OP_EXCHANGE] = refuse_exchange,
    [TZ_OP_CHECK] = write_check,
    [TZ_OP_CALL] = write_call,
    [TZ_OP_CHECKPOINT] = write_call,
    [TZ_OP_CUSTOM_JVP] = write_call,
    [TZ_OP_CUSTOM_VJP] = write_call,
    [TZ_OP_CUSTOM] = write_custom,
};

void write_instruction(const write_site *site) {
    region_body *substitute = substitute_for(site);
    if (substitute)
        write_expansion(site, NULL, (region_recipe){substitute, site});
    else if (rules[site->op->kind])
        rules[site->op->kind](site);
    else
        write_plain(site, op_table[site->op->kind].stablehlo_name);
}
