#include "graph/primitive.h"

#include "txpr/infer.h"

typedef struct application {
    const operation *op;
    tz_tensor *const *operands;
    int count;
    tz_tensor **results;
    tz_op_kind combiner;
    tz_tensor *expansion;
} application;

static void infer_results(arena *work, const application *site, tensor_type *out_results) {
    enum { FEW = 4 };
    const tensor_type *few[FEW];
    const tensor_type **types = site->count <= FEW ? few : NEW(work, const tensor_type *, site->count);
    for (int i = 0; i < site->count; i++)
        types[i] = &site->operands[i]->type;
    infer(site->op, types, site->count, out_results);
}

static tz_tensor *add_node(const application *site, const tensor_type *type) {
    tz_tensor *node = node_new(site->op, type, site->operands, site->count);
    if (operation_has_effects(site->op))
        scope_add_effect(node);
    return node;
}

static tz_tensor *build_single(arena *work, const void *data) {
    const application *site = data;
    tensor_type type;
    ENSURE(infer_result_count(site->op, site->count) == 1);
    infer_results(work, site, &type);
    return add_node(site, &type);
}

tz_tensor *primitive(const operation *op, tz_tensor *const *operands, int count) {
    tz_tensor *failure = check_operands(operation_name(op), operands, count);
    return failure
               ? failure
               : tensor_attempt(build_single, &(application){.op = op, .operands = operands, .count = count});
}

/* The op itself is a node that no user sees, and each result stands for one of its own. */
static tz_tensor *build_several(arena *work, const void *data) {
    const application *site = data;
    int count = infer_result_count(site->op, site->count);
    tensor_type *types = NEW(work, tensor_type, count);
    infer_results(work, site, types);
    tz_tensor *source = add_node(site, &(tensor_type){0});
    for (int i = 0; i < count; i++) {
        site->results[i] = node_new(&(operation){.kind = site->op->kind}, &types[i], NULL, 0);
        node_set_source(site->results[i], source, i);
    }
    return NULL;
}

tz_tensor *primitive_results(const operation *op, tz_tensor *const *operands, int count,
                             tz_tensor **out_results, int result_count) {
    if (result_count == 1) {
        out_results[0] = primitive(op, operands, count);
        return out_results[0]->error ? out_results[0] : NULL;
    }
    application site = {.op = op, .operands = operands, .count = count, .results = out_results};
    tz_tensor *failure = check_operands(operation_name(op), operands, count);
    failure = failure ? failure : tensor_attempt(build_several, &site);
    for (int i = 0; failure && i < result_count; i++)
        out_results[i] = failure;
    return failure;
}

static tz_tensor *build_combining(arena *work, const void *data) {
    application site = *(const application *)data;
    txpr *region = combiner_new(work, site.combiner, site.operands[0]->type.dtype);
    operation op = *site.op;
    op.regions = &region;
    op.region_count = 1;
    site.op = &op;
    return build_single(work, &site);
}

tz_tensor *primitive_combining(operation op, tz_op_kind combiner, tz_tensor *const *operands, int count) {
    application site = {.op = &op, .operands = operands, .count = count, .combiner = combiner};
    tz_tensor *failure = check_operands(operation_name(&op), operands, count);
    return failure ? failure : tensor_attempt(build_combining, &site);
}

static tz_tensor *build_composite(arena *work, const void *data) {
    (void)work;
    const application *site = data;
    tensor_require(operation_name(site->op), site->expansion);
    tz_tensor *node = node_new(site->op, &site->expansion->type, site->operands, site->count);
    node_set_source(node, site->expansion, 0);
    return node;
}

tz_tensor *composite(const operation *op, tz_tensor *const *inputs, int count, tz_tensor *expansion) {
    application site = {.op = op, .operands = inputs, .count = count, .expansion = expansion};
    tz_tensor *failure = check_operands(operation_name(op), inputs, count);
    return failure ? failure : tensor_attempt(build_composite, &site);
}

tz_tensor *full_like(const tz_tensor *x, double value) {
    return x->error ? tensor_failure(x->error) : splat(&x->type, scalar_of(x->type.dtype, value));
}

tz_tensor *convert_to(tz_tensor *x, tz_dtype dtype) {
    scalar value;
    if (x->is_weak && is_splat(x, &value))
        return splat(&(tensor_type){dtype, {0}}, scalar_convert(value, x->type.dtype, dtype));
    if (x->type.dtype == dtype && !x->is_weak)
        return x;
    return primitive(&(operation){TZ_OP_CONVERT, .dtype = &(int64_t){dtype}}, &x, 1);
}

tz_tensor *weak_copy(tz_tensor *x) {
    return weakened(primitive(&(operation){TZ_OP_CONVERT, .dtype = &(int64_t){x->type.dtype}}, &x, 1));
}

tz_tensor *reshape_to(tz_tensor *x, tz_dims shape) {
    return dims_equal(&x->type.shape, &shape)
               ? x
               : primitive(&(operation){TZ_OP_RESHAPE, .shape = &shape}, &x, 1);
}

tz_tensor *permute(tz_tensor *x, tz_dims permutation) {
    return dims_increase(&permutation)
               ? x
               : primitive(&(operation){TZ_OP_TRANSPOSE, .axes = &permutation}, &x, 1);
}

tz_tensor *broadcast_along(tz_tensor *x, tz_dims shape, tz_dims axes) {
    if (dims_equal(&x->type.shape, &shape) && dims_increase(&axes))
        return x;
    return primitive(&(operation){TZ_OP_BROADCAST, .broadcast = &(broadcast_attributes){shape, axes}}, &x, 1);
}

tz_tensor *broadcast_to(tz_tensor *x, tz_dims shape) {
    return broadcast_along(x, shape, dims_range(shape.count - rank_of(x), shape.count));
}

tz_tensor *reverse_axes(tz_tensor *x, tz_dims axes) {
    return axes.count == 0 ? x : primitive(&(operation){TZ_OP_REVERSE, .axes = &axes}, &x, 1);
}

tz_tensor *slice_axis(tz_tensor *x, int axis, int64_t start, int64_t limit) {
    if (start == 0 && limit == x->type.shape.at[axis])
        return x;
    slice_attributes slice = {dims_filled(rank_of(x), 0), x->type.shape, dims_filled(rank_of(x), 1)};
    slice.starts.at[axis] = start;
    slice.limits.at[axis] = limit;
    return primitive(&(operation){TZ_OP_SLICE, .slice = &slice}, &x, 1);
}

tz_tensor *reduction_start(tz_op_kind combiner, tz_dtype dtype) {
    scalar start = scalar_of(dtype, 0);
    if (combiner != TZ_OP_ADD)
        combiner_identity(combiner, dtype, &start);
    return splat(&(tensor_type){dtype, {0}}, start);
}

tz_tensor *reduce_axes(tz_op_kind combiner, tz_tensor *x, tz_dims axes) {
    if (axes.count == 0)
        return x;
    return primitive_combining((operation){TZ_OP_REDUCE, .axes = &axes}, combiner,
                               TENSORS(x, reduction_start(combiner, x->type.dtype)));
}
