#include "ops/ragged.h"

/* The sum of the sizes before each group. */
static tz_tensor *group_starts(tz_tensor *sizes) {
    int last = rank_of(sizes) - 1;
    tz_dims pairs = dims_join(sizes->type.shape, TZ_DIMS(sizes->type.shape.at[last]));
    tz_tensor *is_before = tz_less(tz_iota(TZ_I64, pairs, last), tz_iota(TZ_I64, pairs, last + 1));
    tz_tensor *spread = broadcast_along(sizes, pairs, dims_range(0, last + 1));
    return reduce_axes(TZ_OP_ADD, tz_select(is_before, spread, tz_integer(0)), TZ_DIMS(last));
}

/* The axes of the left operand that `sizes` may follow. */
static tz_dims leading_axes(const ragged_attributes *how, int rank) {
    bool is_contracted = dims_has(&how->dot.contracted[0], how->ragged_axis);
    tz_dims alike = is_contracted ? how->dot.contracted[0] : dot_free_axes(&how->dot, 0, rank);
    alike.count = dims_find(&alike, how->ragged_axis);
    return dims_join(how->dot.batch[0], alike);
}

/* A copy of `left` for each group, along a new first axis, that is zero outside the group. */
static tz_tensor *separate_groups(tz_tensor *left, tz_tensor *sizes, const ragged_attributes *how) {
    tz_dims leading = rank_of(sizes) > 1 ? leading_axes(how, rank_of(left)) : TZ_NO_DIMS;
    int64_t groups = sizes->type.shape.at[rank_of(sizes) - 1];
    tz_dims wanted = dims_join(dims_pick(&left->type.shape, leading), TZ_DIMS(groups));
    REQUIRE(dims_equal(&sizes->type.shape, &wanted),
            "ragged_dot: the group sizes have shape %s, but should have %s", DIMS_TEXT(sizes->type.shape),
            DIMS_TEXT(wanted));
    tz_dims shape = dims_join(TZ_DIMS(groups), left->type.shape);
    tz_dims axes = dims_join(axes_shifted(leading), TZ_DIMS(0));
    sizes = convert_to(sizes, TZ_I64);
    tz_tensor *place = tz_sub(tz_iota(TZ_I64, shape, (int)how->ragged_axis + 1),
                              broadcast_along(group_starts(sizes), shape, axes));
    tz_tensor *is_inside =
        tz_and(tz_greater_equal(place, tz_integer(0)), tz_less(place, broadcast_along(sizes, shape, axes)));
    return tz_select(is_inside, left, full_like(left, 0));
}

tz_tensor *ragged_dot(tz_tensor *left, tz_tensor *right, tz_tensor *sizes, const ragged_attributes *how) {
    dot_attributes dot = how->dot;
    tz_dims bound = dims_join(dot.batch[0], dot.contracted[0]);
    REQUIRE(dims_valid(&bound) && dims_are_axes(&bound, rank_of(left)) &&
                (uint64_t)how->ragged_axis < (uint64_t)rank_of(left),
            "ragged_dot: its axes do not fit the left operand, %s", TYPE_TEXT(&left->type));
    REQUIRE(rank_of(left) < TZ_MAX_RANK, "ragged_dot: %s has no room for an axis of groups",
            TYPE_TEXT(&left->type));
    REQUIRE(dtype_is(sizes->type.dtype, INTEGERS) && rank_of(sizes) > 0 && rank_of(sizes) <= rank_of(left),
            "ragged_dot: %s cannot be the group sizes of %s", TYPE_TEXT(&sizes->type),
            TYPE_TEXT(&left->type));
    bool is_free = !dims_has(&bound, how->ragged_axis);
    REQUIRE(how->group_axes.count == is_free,
            "ragged_dot: the right operand has %d axes of groups, but should have %d", how->group_axes.count,
            is_free);
    if (dims_has(&dot.batch[0], how->ragged_axis))
        return primitive(&(operation){TZ_OP_DOT_GENERAL, .dot = &dot}, TENSORS(left, right));
    dot.batch[0] = axes_shifted(dot.batch[0]);
    dot.contracted[0] = dims_join(is_free ? TZ_DIMS(0) : TZ_NO_DIMS, axes_shifted(dot.contracted[0]));
    dot.contracted[1] = dims_join(how->group_axes, dot.contracted[1]);
    tz_tensor *y = primitive(&(operation){TZ_OP_DOT_GENERAL, .dot = &dot},
                             TENSORS(separate_groups(left, sizes, how), right));
    tz_dims group_axis = TZ_DIMS(dot.batch[0].count);
    return is_free || y->error ? y : permute(y, dims_join(group_axis, dims_others(rank_of(y), group_axis)));
}
