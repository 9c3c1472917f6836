/* The derivatives of reduce, reduce-window and cumulative, for any region of scalars. */
#include "transform/reverse.h"

static dual reshaped(arena *work, dual x, tz_dims shape) {
    return jvp_apply(work, &(operation){TZ_OP_RESHAPE, .shape = &shape}, &x, 1);
}

static dual rows_of(arena *work, dual x, int64_t first, int64_t count) {
    slice_attributes rows = {TZ_DIMS(first, 0), TZ_DIMS(first + count, x.primal->type.shape.at[1]),
                             TZ_DIMS(1, 1)};
    return jvp_apply(work, &(operation){TZ_OP_SLICE, .slice = &rows}, &x, 1);
}

/* Reduces the rows of matrices by any region: each round combines one half with the other, and an odd row
 * goes into the total, which starts as the initial value. */
static void reduce_by_halving(const jvp_site *site, dual *matrices) {
    int count = site->count / 2;
    const txpr *region = site->op->regions[0];
    tz_dims shape = matrices[0].primal->type.shape;
    tz_dims row = TZ_DIMS(1, shape.at[1]);
    dual *pairs = NEW(site->work, dual, 2 * count);
    dual *totals = NEW(site->work, dual, 2 * count);
    for (int i = 0; i < count; i++)
        totals[i] = jvp_apply(
            site->work, &(operation){TZ_OP_BROADCAST, .broadcast = &(broadcast_attributes){.shape = row}},
            &site->operands[count + i], 1);
    while (shape.at[0] > 0) {
        int64_t half = shape.at[0] / 2;
        for (int i = 0; i < count; i++) {
            pairs[i] = rows_of(site->work, matrices[i], 0, half);
            pairs[count + i] = rows_of(site->work, matrices[i], half, half);
            totals[count + i] = rows_of(site->work, matrices[i], shape.at[0] - 1, 1);
        }
        if (shape.at[0] % 2)
            jvp_scalars(site->work, region, &row, totals, totals);
        shape.at[0] = half;
        jvp_scalars(site->work, region, &shape, pairs, matrices);
    }
    for (int i = 0; i < count; i++)
        site->results[i].tangent =
            reshaped(site->work, totals[i], site->results[i].primal->type.shape).tangent;
}

/* Tied extremes share the derivative equally. */
static tz_tensor *tangent_of_extreme(dual x, dual initial, tz_tensor *y, tz_dims axes) {
    tz_tensor *is_extreme =
        tz_equal(x.primal, broadcast_along(y, x.primal->type.shape, dims_others(rank_of(x.primal), axes)));
    tz_tensor *ties = reduce_axes(TZ_OP_ADD, convert_to(is_extreme, y->type.dtype), axes);
    tz_tensor *sum =
        x.tangent ? reduce_axes(TZ_OP_ADD, tz_select(is_extreme, x.tangent, tz_scalar(0)), axes) : NULL;
    if (initial.tangent) {
        tz_tensor *is_initial = tz_equal(initial.primal, y);
        ties = tz_add(ties, is_initial);
        sum = add_tangents(sum, tz_select(is_initial, initial.tangent, tz_scalar(0)));
    }
    return tz_div(sum, tz_maximum(ties, tz_scalar(1)));
}

void jvp_reduce(const jvp_site *site) {
    tz_op_kind combiner = combiner_kind(site->op->regions[0]);
    tz_dims axes = *site->op->axes;
    dual x = site->operands[0];
    dual initial = site->operands[1];
    tz_tensor *y = site->results[0].primal;
    if (combiner == TZ_OP_ADD) {
        site->results[0].tangent =
            add_tangents(x.tangent ? reduce_axes(TZ_OP_ADD, x.tangent, axes) : NULL,
                         initial.tangent ? broadcast_to(initial.tangent, y->type.shape) : NULL);
    } else if (combiner == TZ_OP_MAX || combiner == TZ_OP_MIN) {
        site->results[0].tangent = tangent_of_extreme(x, initial, y, axes);
    } else {
        tz_dims order = dims_join(axes, dims_others(rank_of(x.primal), axes));
        tz_dims shape =
            TZ_DIMS(type_elements(&x.primal->type) / type_elements(&y->type), type_elements(&y->type));
        dual *matrices = NEW(site->work, dual, site->count / 2);
        for (int i = 0; i < site->count / 2; i++)
            matrices[i] = reshaped(
                site->work,
                jvp_apply(site->work, &(operation){TZ_OP_TRANSPOSE, .axes = &order}, &site->operands[i], 1),
                shape);
        reduce_by_halving(site, matrices);
    }
}

static int append_compare(txpr *region, int direction, int a, int b) {
    return txpr_append(region,
                       &(operation){TZ_OP_COMPARE, .compare = &(compare_attributes){direction, false}},
                       (int[]){a, b}, 2);
}

/* Of two pairs (value, position), the one with the more extreme value, or else the earlier. */
static txpr *first_extreme_region(arena *holder, tz_op_kind combiner, tz_dtype dtype, tz_dtype position) {
    txpr *region = txpr_new(holder, NULL);
    int in[4];
    for (int i = 0; i < 4; i++)
        in[i] = txpr_input(region, &(tensor_type){i % 2 ? position : dtype, {0}});
    int tie[] = {append_compare(region, COMPARE_EQ, in[2], in[0]),
                 append_compare(region, COMPARE_LT, in[3], in[1])};
    int reasons[] = {append_compare(region, combiner == TZ_OP_MAX ? COMPARE_GT : COMPARE_LT, in[2], in[0]),
                     txpr_append(region, &(operation){.kind = TZ_OP_AND}, tie, 2)};
    int second_wins = txpr_append(region, &(operation){.kind = TZ_OP_OR}, reasons, 2);
    for (int i = 0; i < 2; i++)
        txpr_output(region, txpr_append(region, &(operation){.kind = TZ_OP_SELECT},
                                        (int[]){second_wins, in[2 + i], in[i]}, 3));
    return region;
}

static operation pick_from_vector(indexing_attributes *storage, const tz_tensor *positions) {
    *storage = (indexing_attributes){.collapsed_axes = TZ_DIMS(0),
                                     .indexed_axes = TZ_DIMS(0),
                                     .index_vector_axis = rank_of(positions),
                                     .slice_sizes = TZ_DIMS(1)};
    return (operation){TZ_OP_GATHER, .indexing = storage};
}

/* The row-major position of each window's extreme. The initial value counts as the element after the last. */
static tz_tensor *picked_positions(const jvp_site *site) {
    tz_tensor *x = site->operands[0].primal;
    tz_tensor *positions = flat_positions(x->type.shape);
    tz_dtype position = positions->type.dtype;
    txpr *region =
        first_extreme_region(site->work, combiner_kind(site->op->regions[0]), x->type.dtype, position);
    tz_tensor *beyond = convert_to(tz_integer(type_elements(&x->type)), position);
    tz_tensor *found[2];
    primitive_results(&(operation){TZ_OP_REDUCE_WINDOW, 1, &region, .window = site->op->window},
                      TENSORS(x, positions, site->operands[1].primal, beyond), found, 2);
    tensor_require("reduce_window", found[1]);
    return found[1];
}

static tz_tensor *tangent_of_window_extreme(const jvp_site *site) {
    dual x = site->operands[0];
    int64_t count = type_elements(&x.primal->type);
    tz_tensor *positions = picked_positions(site);
    indexing_attributes indexing;
    operation pick = pick_from_vector(&indexing, positions);
    tz_tensor *picked = primitive(&pick, TENSORS(reshape_to(tangent_or_zeros(x), TZ_DIMS(count)), positions));
    return tz_select(tz_less(positions, tz_integer(count)), picked, tangent_or_zeros(site->operands[1]));
}

/* The transpose of that, without the clamping that would hide it from the back end as a pooling's gradient.
 */
static tensor_array unpool(arena *work, tz_tensor *const *cotangent, const void *data) {
    const jvp_site *site = data;
    const tensor_type *type = &site->operands[0].primal->type;
    tz_tensor *positions = picked_positions(site);
    indexing_attributes indexing;
    operation place = pick_from_vector(&indexing, positions);
    place.kind = TZ_OP_SCATTER;
    tz_tensor *flat = tz_zeros(type->dtype, TZ_DIMS(type_elements(type)));
    flat = primitive_combining(place, TZ_OP_ADD, TENSORS(flat, positions, *cotangent));
    return TENSOR_ARRAY(work, reshape_to(flat, type->shape), NULL);
}

/* A vector of the sums of index[axis] * steps[axis] * strides[axis], over a shape. */
static tz_tensor *offsets_over(tz_dims shape, const tz_dims *steps, const tz_dims *strides) {
    tz_tensor *offsets = tz_zeros(TZ_I64, shape);
    for (int axis = 0; axis < shape.count; axis++)
        if (shape.at[axis] > 1)
            offsets = tz_add(offsets, tz_mul(tz_iota(TZ_I64, shape, axis),
                                             tz_integer(steps->at[axis] * strides->at[axis])));
    return reshape_to(offsets, TZ_DIMS(dims_product(&shape)));
}

/* A matrix with a column for each window. */
static dual windows_of(const jvp_site *site, dual x, dual initial) {
    const window_attributes *window = site->op->window;
    pad_attributes pad = {window->low, window->high, window->input_dilation};
    for (int axis = 0; axis < pad.interior.count; axis++)
        pad.interior.at[axis]--;
    dual padded = jvp_apply(site->work, &(operation){TZ_OP_PAD, .pad = &pad}, (dual[]){x, initial}, 2);
    tz_dims strides = dims_strides(&padded.primal->type.shape);
    tz_tensor *positions =
        tz_add(tz_reshape(offsets_over(window->shape, &window->window_dilation, &strides), TZ_DIMS(-1, 1)),
               offsets_over(site->results[0].primal->type.shape, &window->strides, &strides));
    indexing_attributes indexing;
    operation pick = pick_from_vector(&indexing, positions);
    return jvp_apply(site->work, &pick,
                     (dual[]){reshaped(site->work, padded, TZ_DIMS(type_elements(&padded.primal->type))),
                              {positions, NULL}},
                     2);
}

void jvp_reduce_window(const jvp_site *site) {
    tz_op_kind combiner = combiner_kind(site->op->regions[0]);
    dual x = site->operands[0];
    dual initial = site->operands[1];
    if (combiner == TZ_OP_ADD) {
        tz_tensor *by_x =
            x.tangent ? primitive(site->op, TENSORS(x.tangent, full_like(initial.primal, 0))) : NULL;
        tz_tensor *uses_of_initial =
            primitive(site->op, TENSORS(full_like(x.primal, 0), full_like(initial.primal, 1)));
        site->results[0].tangent =
            add_tangents(by_x, initial.tangent ? tz_mul(initial.tangent, uses_of_initial) : NULL);
    } else if (combiner == TZ_OP_MAX || combiner == TZ_OP_MIN) {
        if (site->purpose == TO_TRANSPOSE && !initial.tangent)
            jvp_by_pullback(site, (region_recipe){unpool, site});
        else
            site->results[0].tangent = tangent_of_window_extreme(site);
    } else {
        int count = site->count / 2;
        dual *matrices = NEW(site->work, dual, count);
        for (int i = 0; i < count; i++)
            matrices[i] = windows_of(site, site->operands[i], site->operands[count + i]);
        reduce_by_halving(site, matrices);
    }
}

static dual range_of(arena *work, dual x, int axis, int64_t start, int64_t limit) {
    slice_attributes range = {dims_filled(rank_of(x.primal), 0), x.primal->type.shape,
                              dims_filled(rank_of(x.primal), 1)};
    range.starts.at[axis] = start;
    range.limits.at[axis] = limit;
    return jvp_apply(work, &(operation){TZ_OP_SLICE, .slice = &range}, &x, 1);
}

/* Hillis and Steele's scan: each round doubles the run of elements that every total covers. */
static tz_tensor *tangent_by_doubling(const jvp_site *site) {
    const cumulative_attributes *how = site->op->cumulative;
    int axis = (int)how->axis;
    dual totals = site->operands[0];
    int64_t length = totals.primal->type.shape.at[axis];
    for (int64_t run = 1; run < length; run *= 2) {
        dual pair[] = {range_of(site->work, totals, axis, 0, length - run),
                       range_of(site->work, totals, axis, run, length)};
        int64_t finished = how->backward ? length - run : 0;
        dual parts[2];
        parts[how->backward != 0] = range_of(site->work, totals, axis, finished, finished + run);
        jvp_scalars(site->work, site->op->regions[0], &pair[0].primal->type.shape, pair,
                    &parts[!how->backward]);
        totals = jvp_apply(site->work, &(operation){TZ_OP_CONCATENATE, .axis = &how->axis}, parts, 2);
    }
    return totals.tangent;
}

void jvp_cumulative(const jvp_site *site) {
    if (combiner_kind(site->op->regions[0]) == TZ_OP_ADD)
        jvp_linear(site);
    else
        site->results[0].tangent = tangent_by_doubling(site);
}
