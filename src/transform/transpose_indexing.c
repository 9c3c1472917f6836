/* Gather and scatter are each other's transpose, but for indices that are out of range: one clamps them, and
 * the other drops them. */
#include "transform/transpose.h"

static tz_tensor *clamped(const indexing_attributes *indexing, const tz_dims *shape, tz_tensor *indices) {
    tz_dtype dtype = indices->type.dtype;
    int64_t highest = dtype == TZ_U64 ? INT64_MAX : scalar_highest(dtype).integer;
    tz_tensor *limits = full_like(indices, 0);
    for (int i = 0; i < indexing->indexed_axes.count; i++) {
        int64_t axis = indexing->indexed_axes.at[i];
        tz_tensor *limit =
            splat(&indices->type,
                  (scalar){.integer = min64(shape->at[axis] - indexing->slice_sizes.at[axis], highest)});
        limits =
            i == 0
                ? limit
                : tz_select(tz_equal(tz_iota(TZ_I32, indices->type.shape, (int)indexing->index_vector_axis),
                                     tz_integer(i)),
                            limit, limits);
    }
    return tz_minimum(tz_maximum(indices, tz_integer(0)), limits);
}

static tz_tensor *gather(const transpose_site *site, tz_tensor *from) {
    return primitive(&(operation){TZ_OP_GATHER, .indexing = site->op->indexing},
                     TENSORS(from, site->operands[1]));
}

static tz_tensor *scatter(const transpose_site *site, tz_op_kind combiner, tz_tensor *into,
                          tz_tensor *indices, tz_tensor *updates) {
    return primitive_combining((operation){TZ_OP_SCATTER, .indexing = site->op->indexing}, combiner,
                               TENSORS(into, indices, updates));
}

/* A scatter rounds at each update, so a 16-bit sum soon stops growing. Widening costs a pass over the whole
 * operand, which a few updates are not worth. */
static tz_dtype summing_dtype(const transpose_site *site) {
    enum { MOST_NARROW_INDICES = 64 };
    tz_dtype dtype = site->type->dtype;
    return type_elements(&site->operands[1]->type) > MOST_NARROW_INDICES ? dtype_promote(dtype, TZ_F32)
                                                                         : dtype;
}

tz_tensor *transpose_gather(const transpose_site *site) {
    tz_tensor *indices = clamped(site->op->indexing, &site->type->shape, site->operands[1]);
    tz_dtype dtype = summing_dtype(site);
    tz_tensor *total = site->total ? convert_to(site->total, dtype) : tz_zeros(dtype, site->type->shape);
    return convert_to(scatter(site, TZ_OP_ADD, total, indices, convert_to(site->cotangent, dtype)),
                      site->type->dtype);
}

/* For each update, whether its window is inside the operand. */
static tz_tensor *is_inside(const transpose_site *site) {
    const indexing_attributes *indexing = site->op->indexing;
    tz_tensor *indices = site->operands[1];
    tz_tensor *fits = tz_equal(indices, clamped(indexing, &site->first_type->shape, indices));
    if (indexing->index_vector_axis < rank_of(indices))
        fits = reduce_axes(TZ_OP_AND, fits, TZ_DIMS(indexing->index_vector_axis));
    return broadcast_along(fits, site->type->shape,
                           dims_others(site->type->shape.count, indexing->window_axes));
}

/* For each update that sets, whether it lands and no later one overwrites it. */
static tz_tensor *is_last(const transpose_site *site) {
    tz_tensor *names = flat_positions(site->type->shape);
    tz_tensor *nobody = tz_full(names->type.dtype, site->first_type->shape, -1);
    return tz_equal(gather(site, scatter(site, TZ_OP_PARAMETER, nobody, site->operands[1], names)), names);
}

tz_tensor *transpose_scatter(const transpose_site *site) {
    bool adds = combiner_kind(site->op->regions[0]) == TZ_OP_ADD;
    tz_tensor *gathered = gather(site, site->cotangent);
    if (site->index == 0)
        return adds ? site->cotangent
                    : scatter(site, TZ_OP_PARAMETER, site->cotangent, site->operands[1],
                              full_like(gathered, 0));
    bool is_alone = type_elements(&site->operands[1]->type) == site->op->indexing->indexed_axes.count;
    return tz_select(adds || is_alone ? is_inside(site) : is_last(site), gathered, tz_scalar(0));
}
