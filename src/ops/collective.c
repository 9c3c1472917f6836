#include "ops/collective.h"

#include "graph/scope.h"

/* Up to this many bytes in all, one exchange of whole tensors is quicker than two of parts. */
enum { MOST_GATHERED_BYTES = 32 << 10 };

static const tz_communicator *communicator(void) {
    return scope_context(NULL)->host.communicator;
}

int tz_replica_count(void) {
    return communicator() ? communicator()->replicas : 1;
}

static tz_tensor *build_replica_id(arena *work, const void *data) {
    (void)data;
    const tensor_type type = {TZ_I32, {0}};
    return node_with_data(&type, data_import(work, scope_context(NULL), &type, &communicator()->replica));
}

/* It is data and not a constant, so that every replica compiles the same program. */
tz_tensor *tz_replica_id(void) {
    return tz_replica_count() > 1 ? tensor_attempt(build_replica_id, NULL) : tz_zeros(TZ_I32, TZ_NO_DIMS);
}

replica_groups one_group(arena *owner) {
    int *members = NEW(owner, int, tz_replica_count());
    for (int i = 0; i < tz_replica_count(); i++)
        members[i] = i;
    return (replica_groups){members, tz_replica_count()};
}

static tz_tensor *exchange(tz_tensor *x, int64_t is_permutation, const int *replicas) {
    if (x->error || type_elements(&x->type) == 0)
        return x;
    exchange_attributes how = {is_permutation, {replicas, (size_t)tz_replica_count() * sizeof *replicas}};
    return primitive(&(operation){TZ_OP_EXCHANGE, .exchange = &how}, TENSORS(x));
}

static tz_tensor *swap_blocks(tz_tensor *blocks, replica_groups groups) {
    return groups.group_size > 1 ? exchange(blocks, false, groups.members) : blocks;
}

/* Every member's tensor, along a new first axis. */
static tz_tensor *stacked(tz_tensor *x, replica_groups groups) {
    return swap_blocks(broadcast_to(x, dims_join(TZ_DIMS(groups.group_size), x->type.shape)), groups);
}

/* The sizes before an axis, along it and after it. Three axes leave room for more, whatever the rank. */
static tz_dims around(const tz_dims *shape, int axis) {
    tz_dims before = dims_pick(shape, dims_range(0, axis));
    tz_dims after = dims_pick(shape, dims_range(axis + 1, shape->count));
    return TZ_DIMS(dims_product(&before), shape->at[axis], dims_product(&after));
}

/* A row for each member. `out_shape` is that of one part. */
static tz_tensor *cut(const char *op, tz_tensor *x, int axis, int parts, tz_dims *out_shape) {
    tz_dims sizes = around(&x->type.shape, axis);
    REQUIRE(sizes.at[1] % parts == 0, "%s: axis %d of %s does not divide among %d replicas", op, axis,
            TYPE_TEXT(&x->type), parts);
    *out_shape = x->type.shape;
    out_shape->at[axis] /= parts;
    tz_tensor *split = reshape_to(x, TZ_DIMS(sizes.at[0], parts, sizes.at[1] / parts * sizes.at[2]));
    return reshape_to(permute(split, TZ_DIMS(1, 0, 2)), TZ_DIMS(parts, dims_product(out_shape)));
}

/* From a row for each member, which has the elements of `shape`. */
static tz_tensor *join(tz_tensor *rows, tz_dims shape, int axis, int parts) {
    tz_dims sizes = around(&shape, axis);
    shape.at[axis] *= parts;
    return reshape_to(
        permute(reshape_to(rows, TZ_DIMS(parts, sizes.at[0], sizes.at[1] * sizes.at[2])), TZ_DIMS(1, 0, 2)),
        shape);
}

static tz_tensor *flat(tz_tensor *x) {
    return reshape_to(x, TZ_DIMS(type_elements(&x->type)));
}

static tz_tensor *combine_rows(const char *op, tz_op_kind combiner, tz_tensor *rows) {
    scalar identity;
    tensor_require(op, rows);
    REQUIRE((unsigned)combiner < OP_COUNT && dtype_is(rows->type.dtype, op_table[combiner].dtypes) &&
                combiner_identity(combiner, rows->type.dtype, &identity),
            "%s: it combines by add, mul, min or max, or integers and bools by and, or and xor", op);
    return reduce_axes(combiner, rows, TZ_DIMS(0));
}

tz_tensor *all_gather(tz_tensor *x, int axis, replica_groups groups) {
    return join(stacked(flat(x), groups), x->type.shape, axis, groups.group_size);
}

tz_tensor *reduce_scatter(tz_tensor *x, tz_op_kind combiner, int axis, replica_groups groups) {
    tz_dims shape;
    tz_tensor *rows = swap_blocks(cut("reduce_scatter", x, axis, groups.group_size, &shape), groups);
    return reshape_to(combine_rows("reduce_scatter", combiner, rows), shape);
}

tz_tensor *all_reduce(tz_tensor *x, tz_op_kind combiner, replica_groups groups) {
    int parts = groups.group_size;
    if (parts <= 2 || type_bytes(&x->type) <= (size_t)(MOST_GATHERED_BYTES / parts))
        return reshape_to(combine_rows("all_reduce", combiner, stacked(flat(x), groups)), x->type.shape);
    int64_t count = type_elements(&x->type);
    int64_t share = divide_up(count, parts);
    tz_tensor *padded = tz_pad(flat(x), tz_zeros(x->type.dtype, TZ_NO_DIMS), TZ_DIMS(0),
                               TZ_DIMS(share * parts - count), TZ_DIMS(0));
    tz_tensor *own =
        combine_rows("all_reduce", combiner, swap_blocks(reshape_to(padded, TZ_DIMS(parts, share)), groups));
    return reshape_to(slice_axis(flat(stacked(own, groups)), 0, 0, count), x->type.shape);
}

tz_tensor *all_to_all(tz_tensor *x, int split_axis, int join_axis, replica_groups groups) {
    tz_dims shape;
    tz_tensor *rows = swap_blocks(cut("all_to_all", x, split_axis, groups.group_size, &shape), groups);
    return join(rows, shape, join_axis, groups.group_size);
}

tz_tensor *collective_broadcast(tz_tensor *x, int root, replica_groups groups) {
    return reshape_to(slice_axis(stacked(flat(x), groups), 0, root, root + 1), x->type.shape);
}

/* The public ops. */

typedef struct request {
    tz_tensor *x;
    tz_op_kind combiner;
    int axis;
    int join_axis;
    int root;
    const int *destinations;
} request;

static tz_tensor *build_all_reduce(arena *work, const void *data) {
    const request *job = data;
    return all_reduce(job->x, job->combiner, one_group(work));
}

tz_tensor *tz_all_reduce(tz_tensor *x, tz_op_kind combiner) {
    tz_tensor *failure = check_operands("all_reduce", &x, 1);
    return failure
               ? failure
               : tensor_attempt(build_all_reduce, &(request){settle("all_reduce", x), .combiner = combiner});
}

static tz_tensor *build_all_gather(arena *work, const void *data) {
    const request *job = data;
    return all_gather(job->x, job->axis, one_group(work));
}

tz_tensor *tz_all_gather(tz_tensor *x, int axis) {
    tz_tensor *failure = check_axis("all_gather", x, &axis);
    return failure ? failure : tensor_attempt(build_all_gather, &(request){x, .axis = axis});
}

static tz_tensor *build_reduce_scatter(arena *work, const void *data) {
    const request *job = data;
    return reduce_scatter(job->x, job->combiner, job->axis, one_group(work));
}

tz_tensor *tz_reduce_scatter(tz_tensor *x, tz_op_kind combiner, int axis) {
    tz_tensor *failure = check_axis("reduce_scatter", x, &axis);
    return failure ? failure : tensor_attempt(build_reduce_scatter, &(request){x, combiner, .axis = axis});
}

static tz_tensor *build_all_to_all(arena *work, const void *data) {
    const request *job = data;
    return all_to_all(job->x, job->axis, job->join_axis, one_group(work));
}

tz_tensor *tz_all_to_all(tz_tensor *x, int split_axis, int join_axis) {
    tz_tensor *failure = check_axis("all_to_all", x, &split_axis);
    failure = failure ? failure : check_axis("all_to_all", x, &join_axis);
    return failure ? failure : tensor_attempt(build_all_to_all, &(request){x, .axis = split_axis, join_axis});
}

static tz_tensor *build_broadcast(arena *work, const void *data) {
    const request *job = data;
    REQUIRE(job->root >= 0 && job->root < tz_replica_count(),
            "collective_broadcast: there is no replica %d among %d", job->root, tz_replica_count());
    return collective_broadcast(job->x, job->root, one_group(work));
}

tz_tensor *tz_collective_broadcast(tz_tensor *x, int root) {
    tz_tensor *failure = check_operands("collective_broadcast", &x, 1);
    return failure
               ? failure
               : tensor_attempt(build_broadcast, &(request){settle("collective_broadcast", x), .root = root});
}

static tz_tensor *build_permutation(arena *work, const void *data) {
    const request *job = data;
    int count = tz_replica_count();
    bool *is_taken = NEW(work, bool, count);
    for (int i = 0; i < count; i++) {
        int to = job->destinations[i];
        REQUIRE(to >= ABSENT && to < count, "collective_permute: there is no replica %d among %d", to, count);
        REQUIRE(to == ABSENT || !is_taken[to], "collective_permute: two replicas send to replica %d", to);
        if (to != ABSENT)
            is_taken[to] = true;
    }
    if (count > 1 && type_elements(&job->x->type) > 0)
        return exchange(job->x, true, job->destinations);
    return is_taken[0] ? tz_reshape(job->x, job->x->type.shape) : full_like(job->x, 0);
}

tz_tensor *tz_collective_permute(tz_tensor *x, const int *destinations, int count) {
    tz_tensor *failure = check_operands("collective_permute", &x, 1);
    if (!failure && (!destinations || count != tz_replica_count()))
        return INVALID("collective_permute: it needs a destination for each of the %d replicas",
                       tz_replica_count());
    return failure ? failure
                   : tensor_attempt(build_permutation, &(request){settle("collective_permute", x),
                                                                  .destinations = destinations});
}
