/* Gather, scatter, and the ops that put elements in order. */
#include "stablehlo/import.h"

static indexing_attributes read_indexing(const mlir_attribute *numbers, const char *const *fields) {
    tz_dims lists[INDEXING_LISTS];
    for (int i = 0; i < INDEXING_LISTS; i++)
        lists[i] = mlir_dims_or(numbers, fields[i], TZ_NO_DIMS);
    return (indexing_attributes){
        lists[0], lists[1], lists[2],
        lists[3], lists[4], .index_vector_axis = mlir_integer_or(numbers, "index_vector_dim", 0)};
}

/* The dynamic one has its sizes as a third operand. */
static void import_gather(import_site *site) {
    indexing_attributes indexing =
        read_indexing(mlir_get(site->attributes, "dimension_numbers"), gather_fields);
    indexing.slice_sizes =
        site->count == 3 ? known_dims(site->work, site->operands[2]) : SITE_DIMS(site, "slice_sizes");
    give(site, primitive(&(operation){TZ_OP_GATHER, .indexing = &indexing}, site->operands, 2));
}

/* Txpr's scatter states what StableHLO's leaves to the shape of its updates. */
static tz_dims scattered_slice(const import_site *site, const indexing_attributes *indexing,
                               const tz_tensor *updates) {
    int rank = rank_of(site->operands[0]);
    tz_dims dropped = dims_join(indexing->collapsed_axes, indexing->operand_batch_axes);
    REQUIRE(dims_valid(&dropped) && dims_are_axes(&dropped, rank) &&
                dropped.count + indexing->window_axes.count == rank &&
                dims_are_axes(&indexing->window_axes, rank_of(updates)),
            "%s: its dimension numbers do not fit %s and updates %s", site->name,
            TYPE_TEXT(&site->operands[0]->type), TYPE_TEXT(&updates->type));
    tz_dims sizes = dims_filled(rank, 1);
    tz_dims spanned = dims_others(rank, dropped);
    for (int i = 0; i < spanned.count; i++)
        sizes.at[spanned.at[i]] = updates->type.shape.at[indexing->window_axes.at[i]];
    return sizes;
}

static void import_scatter(import_site *site) {
    int count = site->count / 2;
    REQUIRE(count > 0 && site->count % 2, "%s: it needs inputs, indices and as many updates", site->name);
    indexing_attributes indexing =
        read_indexing(mlir_get(site->attributes, "scatter_dimension_numbers"), scatter_fields);
    indexing.slice_sizes = scattered_slice(site, &indexing, site->operands[count + 1]);
    txpr *region = scalar_region(site, 0);
    tensor_array operands = tensor_array_of(site->work, site->operands, site->count);
    widen_for(region, operands.at, count);
    widen_for(region, operands.at + count + 1, count);
    give_all(site, &(operation){TZ_OP_SCATTER, 1, &region, .indexing = &indexing}, operands.at,
             operands.count);
}

static void import_sort(import_site *site) {
    int64_t axis = mlir_integer_or(site->attributes, "dimension", -1);
    axis += axis < 0 && site->count > 0 ? rank_of(site->operands[0]) : 0;
    txpr *comparator = scalar_region(site, 0);
    give_all(site, &(operation){TZ_OP_SORT, 1, &comparator, .axis = &axis}, site->operands, site->count);
}

/* Older exports make it a custom call. The dynamic one has k as a second operand. */
static void import_top_k(import_site *site) {
    const mlir_attribute *wrapped = mlir_find(site->attributes, "mhlo.attributes");
    int64_t k = site->count == 2 ? known_integer(site->work, site->operands[1])
                                 : mlir_integer(mlir_get(wrapped ? wrapped : site->attributes, "k"));
    give_all(site, &(operation){TZ_OP_TOP_K, .k = &k}, site->operands, 1);
}

/* The exact answer, as XLA gives on a CPU. The inputs are followed by initial values, and in the dynamic one
 * by k, which the shape of the results also tells. */
static void import_approximate_top_k(import_site *site) {
    int count = site->count / 2;
    int64_t axis = mlir_integer(mlir_get(mlir_get(site->attributes, "mhlo.backend_config"), "reduction_dim"));
    REQUIRE(site->count == 2 * count + (site->detail == DYNAMIC), "%s: each input needs an initial value",
            site->name);
    txpr *comparator = scalar_computation(site);
    give_all(site, &(operation){TZ_OP_SORT, 1, &comparator, .axis = &axis}, site->operands, count);
    for (int i = 0; i < count; i++)
        site->results.at[i] =
            slice_axis(site->results.at[i], (int)axis, 0, static_type(site, i)->shape.at[axis]);
}

const import_rule indexing_rules[] = {
    {"stablehlo.gather", import_gather, 2, 0},
    {"stablehlo.dynamic_gather", import_gather, 3, 0},
    {"stablehlo.scatter", import_scatter, VARIADIC, 0},
    {"stablehlo.sort", import_sort, VARIADIC, 0},
    {"chlo.top_k", import_top_k, 1, 0},
    {"@mhlo.topk", import_top_k, 1, 0},
    {"@stablehlo.dynamic_top_k", import_top_k, 2, 0},
    {"@ApproxTopK", import_approximate_top_k, VARIADIC, STATIC},
    {"@stablehlo.dynamic_approx_top_k", import_approximate_top_k, VARIADIC, DYNAMIC},
    {0},
};
