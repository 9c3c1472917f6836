/* Inference for the ops that move elements. */
#include "txpr/infer_rules.h"

tz_dims infer_broadcast_shape(const char *op, const tz_dims *a, const tz_dims *b) {
    tz_dims shape;
    REQUIRE(dims_broadcast(a, b, &shape), "%s: shapes %s and %s cannot be broadcast together", op,
            DIMS_TEXT(*a), DIMS_TEXT(*b));
    return shape;
}

static tz_dims reshaped(const inference *site, const tz_dims *from) {
    const tz_dims *to = site->op->shape;
    type_check(site->name, &(tensor_type){site->results->dtype, *to});
    REQUIRE(dims_product(from) == dims_product(to),
            "reshape: shapes %s and %s differ in their number of elements", DIMS_TEXT(*from), DIMS_TEXT(*to));
    return *to;
}

static tz_dims transposed(const inference *site, const tz_dims *from) {
    const tz_dims *axes = site->op->axes;
    REQUIRE(axes->count == from->count && dims_are_axes(axes, from->count),
            "transpose: %s is not a permutation of the axes of shape %s", DIMS_TEXT(*axes), DIMS_TEXT(*from));
    return dims_pick(from, *axes);
}

static tz_dims broadcast_to(const inference *site, const tz_dims *from) {
    const broadcast_attributes *to = site->op->broadcast;
    type_check(site->name, &(tensor_type){site->results->dtype, to->shape});
    bool fits = to->axes.count == from->count && dims_are_axes(&to->axes, to->shape.count);
    for (int i = 0; fits && i < from->count; i++)
        fits = from->at[i] == 1 || from->at[i] == to->shape.at[to->axes.at[i]];
    REQUIRE(fits, "broadcast: shape %s cannot be broadcast to %s", DIMS_TEXT(*from), DIMS_TEXT(to->shape));
    return to->shape;
}

static tz_dims sliced(const inference *site, tz_dims shape) {
    const slice_attributes *slice = site->op->slice;
    require_list("slice", "starts", &slice->starts, &shape, 0);
    require_list("slice", "limits", &slice->limits, &shape, 0);
    require_list("slice", "steps", &slice->steps, &shape, 1);
    for (int i = 0; i < shape.count; i++) {
        REQUIRE(slice->starts.at[i] <= slice->limits.at[i] && slice->limits.at[i] <= shape.at[i],
                "slice: from %s to %s is not within %s", DIMS_TEXT(slice->starts), DIMS_TEXT(slice->limits),
                TYPE_TEXT(site->operands[0]));
        shape.at[i] = divide_up(slice->limits.at[i] - slice->starts.at[i], slice->steps.at[i]);
    }
    return shape;
}

static tz_dims padded(const inference *site, tz_dims shape) {
    const pad_attributes *pad = site->op->pad;
    require_same_dtype(site, site->operands[0], site->operands[1]);
    REQUIRE(site->operands[1]->shape.count == 0, "pad: the value is %s, but should be a scalar",
            TYPE_TEXT(site->operands[1]));
    require_list("pad", "low", &pad->low, &shape, -LARGEST_SIZE);
    require_list("pad", "high", &pad->high, &shape, -LARGEST_SIZE);
    require_list("pad", "interior", &pad->interior, &shape, 0);
    for (int i = 0; i < shape.count; i++) {
        shape.at[i] = pad->low.at[i] + dilated_size(shape.at[i], pad->interior.at[i] + 1) + pad->high.at[i];
        REQUIRE(shape.at[i] >= 0, "pad: low %s and high %s crop more than all of %s", DIMS_TEXT(pad->low),
                DIMS_TEXT(pad->high), TYPE_TEXT(site->operands[0]));
    }
    return shape;
}

static tz_dims concatenated(const inference *site, tz_dims shape) {
    int64_t axis = *site->op->axis;
    require_axes(site, "axes", &TZ_DIMS(axis), &shape);
    for (int i = 1; i < site->count; i++) {
        const tensor_type *part = site->operands[i];
        tz_dims expected = shape;
        expected.at[axis] = part->shape.at[axis];
        require_same_dtype(site, site->operands[0], part);
        REQUIRE(dims_equal(&part->shape, &expected),
                "concatenate: shapes %s and %s may differ only on axis %d",
                DIMS_TEXT(site->operands[0]->shape), DIMS_TEXT(part->shape), (int)axis);
        shape.at[axis] = min64(shape.at[axis] + part->shape.at[axis], 2 * LARGEST_SIZE);
    }
    return shape;
}

/* The operands from `first` on place a box of `sizes` in the first operand. */
static void require_box(const inference *site, const tz_dims *sizes, int first) {
    const tz_dims *shape = &site->operands[0]->shape;
    REQUIRE(site->count - first == shape->count, "%s: shape %s needs %d starts, not %d", site->name,
            DIMS_TEXT(*shape), shape->count, site->count - first);
    require_list(site->name, "slice", sizes, shape, 0);
    for (int i = 0; i < shape->count; i++) {
        const tensor_type *start = site->operands[first + i];
        REQUIRE(start->shape.count == 0 && dtype_is(start->dtype, INTEGERS),
                "%s: start %d is %s, but should be an integer scalar", site->name, i, TYPE_TEXT(start));
        REQUIRE(sizes->at[i] <= shape->at[i], "%s: a slice of shape %s does not fit in %s", site->name,
                DIMS_TEXT(*sizes), DIMS_TEXT(*shape));
    }
}

static tz_dims view_shape(const inference *site, const tz_dims *from) {
    switch (site->op->kind) {
    case TZ_OP_RESHAPE:
        return reshaped(site, from);
    case TZ_OP_TRANSPOSE:
        return transposed(site, from);
    case TZ_OP_BROADCAST:
        return broadcast_to(site, from);
    case TZ_OP_SLICE:
        return sliced(site, *from);
    case TZ_OP_PAD:
        return padded(site, *from);
    case TZ_OP_CONCATENATE:
        return concatenated(site, *from);
    case TZ_OP_REVERSE:
        require_axes(site, "axes", site->op->axes, from);
        return *from;
    case TZ_OP_DYNAMIC_SLICE:
        require_box(site, site->op->shape, 1);
        return *site->op->shape;
    default:
        ENSURE(site->op->kind == TZ_OP_DYNAMIC_UPDATE_SLICE);
        REQUIRE(site->count >= 2, "%s: it needs an update", site->name);
        require_same_dtype(site, site->operands[0], site->operands[1]);
        require_box(site, &site->operands[1]->shape, 2);
        return *from;
    }
}

void infer_view(const inference *site) {
    site->results[0].shape = view_shape(site, &site->operands[0]->shape);
}
