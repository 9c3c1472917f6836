/* The ops of a random graph. Each must give the same bits in any order of arithmetic, with or without fused
 * multiply-adds. So what is multiplied or summed is whole and small: a plain graph limits its results, and an
 * awkward one, whose nodes may hold anything, limits those operands. */
#include "grower.h"

#include <math.h>

static bool is_real(const tz_tensor *x) {
    return dtype_is(tz_tensor_dtype(x), REALS);
}

static tz_tensor *limited(tz_tensor *x) {
    tz_tensor *below = tz_minimum(x, tz_scalar(LARGEST_TERM));
    return tz_maximum(below, tz_scalar(-LARGEST_TERM));
}

/* NaN, infinities and signed zeros stay, because no order changes what they make of a sum. */
static tz_tensor *summable(const grower *state, tz_tensor *x) {
    if (!state->recipe->is_awkward || !is_real(x))
        return x;
    return tz_select(tz_is_finite(x), tz_round(limited(x)), x);
}

/* Multiples of the smallest denormal sum as exactly as whole numbers do. */
static tz_tensor *summable_or_tiny(grower *state, tz_tensor *x) {
    x = summable(state, x);
    if (!state->recipe->is_awkward || !is_real(x) || !sometimes(state, 4))
        return x;
    tz_dtype dtype = tz_tensor_dtype(x);
    return tz_mul(x, tz_constant(dtype, TZ_NO_DIMS, &(uint64_t){1}));
}

typedef tz_tensor *unary_op(tz_tensor *x);
typedef tz_tensor *binary_op(tz_tensor *a, tz_tensor *b);

static tz_tensor *product(grower *state, tz_tensor *x) {
    tz_tensor *other = summable(state, partner(state, x));
    return tz_mul(summable_or_tiny(state, x), other);
}

static tz_tensor *grow_arithmetic(grower *state, tz_tensor *x) {
    static binary_op *const binary[] = {tz_add, tz_add, tz_sub, tz_maximum, tz_minimum};
    static unary_op *const unary[] = {tz_neg, tz_abs, tz_relu, tz_sign, tz_floor};
    if (sometimes(state, 4))
        return PICK_FROM(state, unary)(x);
    if (sometimes(state, 6))
        return product(state, x);
    tz_tensor *other = partner(state, x);
    if (sometimes(state, 4))
        other = product(state, other);
    return PICK_FROM(state, binary)(x, other);
}

/* Dividing by a power of two becomes a product, which must not be fused into a sum. */
static tz_tensor *size_of_quotient(tz_tensor *a, tz_tensor *b) {
    return tz_abs(tz_div(a, b));
}

/* These round correctly, but give fractions. */
static tz_tensor *grow_fraction(grower *state, tz_tensor *x) {
    static binary_op *const binary[] = {size_of_quotient, size_of_quotient, tz_rem};
    static unary_op *const unary[] = {tz_sqrt, tz_ceil, tz_round, tz_is_finite};
    if (sometimes(state, 2))
        return PICK_FROM(state, unary)(x);
    tz_tensor *other = partner(state, x);
    return PICK_FROM(state, binary)(x, other);
}

static tz_tensor *grow_bits(grower *state, tz_tensor *x) {
    static binary_op *const binary[] = {tz_and, tz_or, tz_xor, tz_shift_left, tz_shift_right};
    x = is_real(x) ? tz_convert(x, (tz_dtype)pick(state, TZ_I8, TZ_U64)) : x;
    if (sometimes(state, 4))
        return sometimes(state, 2) ? tz_not(x) : tz_bitcast(x, (tz_dtype)pick(state, TZ_I8, TZ_F64));
    tz_tensor *other = partner(state, x);
    return PICK_FROM(state, binary)(x, other);
}

static tz_tensor *grow_select(grower *state, tz_tensor *x) {
    static binary_op *const comparisons[] = {tz_less,          tz_less,  tz_less_equal, tz_greater,
                                             tz_greater_equal, tz_equal, tz_not_equal};
    tz_tensor *other =
        sometimes(state, 3) ? tz_iota(TZ_I32, tz_tensor_shape(x), random_axis(state, x)) : partner(state, x);
    tz_tensor *condition = PICK_FROM(state, comparisons)(x, other);
    return tz_select(condition, x, partner(state, x));
}

static tz_tensor *grow_convert(grower *state, tz_tensor *x) {
    return tz_convert(x, random_dtype(state));
}

static tz_tensor *grow_reshape(grower *state, tz_tensor *x) {
    int64_t left = tz_tensor_elements(x);
    tz_dims shape = tz_tensor_shape(x);
    shape.count = (int)pick(state, 0, shape.count);
    left /= max64(1, dims_product(&shape));
    for (int tries = 0; tries < 6 && shape.count < 4; tries++) {
        int64_t factor = random_size(state);
        if (factor > 0 && left % factor == 0) {
            dims_push(&shape, factor);
            left /= factor;
        }
    }
    dims_push(&shape, left);
    return tz_reshape(x, shape);
}

static tz_tensor *grow_transpose(grower *state, tz_tensor *x) {
    return sometimes(state, 4) ? tz_reverse(x, random_axes(state, rank_of(x), 2))
                               : tz_transpose(x, random_permutation(state, rank_of(x)));
}

static tz_tensor *grow_broadcast(grower *state, tz_tensor *x) {
    return tz_broadcast(x, dims_join(TZ_DIMS(random_size(state)), tz_tensor_shape(x)));
}

static tz_tensor *grow_slice(grower *state, tz_tensor *x) {
    tz_dims stops = tz_tensor_shape(x);
    tz_dims starts = stops;
    for (int axis = 0; axis < stops.count; axis++) {
        starts.at[axis] = pick(state, 0, stops.at[axis] / 3);
        stops.at[axis] -= pick(state, 0, stops.at[axis] / 3);
    }
    return tz_slice(x, starts, stops,
                    sometimes(state, 2) ? TZ_NO_DIMS : random_list(state, stops.count, 1, 5));
}

static tz_tensor *grow_pad(grower *state, tz_tensor *x) {
    tz_dims low = random_list(state, rank_of(x), -2, 4);
    tz_dims high = random_list(state, rank_of(x), -2, sometimes(state, 4) ? 40 : 4);
    tz_dims interior = sometimes(state, 3) ? random_list(state, rank_of(x), 0, 2) : TZ_NO_DIMS;
    return tz_pad(x, operand(state, tz_tensor_dtype(x), TZ_NO_DIMS), low, high, interior);
}

static tz_tensor *grow_concatenate(grower *state, tz_tensor *x) {
    int axis = random_axis(state, x);
    tz_dims shape = tz_tensor_shape(x);
    shape.at[axis] = sometimes(state, 2) ? shape.at[axis] : random_size(state);
    tz_tensor *parts[] = {x, operand(state, tz_tensor_dtype(x), shape), x};
    return tz_concatenate(parts, (int)pick(state, 2, 3), axis);
}

static tz_tensor *grow_dynamic(grower *state, tz_tensor *x) {
    tz_tensor *starts[TZ_MAX_RANK];
    tz_dims sizes = tz_tensor_shape(x);
    for (int axis = 0; axis < sizes.count; axis++) {
        starts[axis] = random_indices(state, TZ_NO_DIMS, sizes.at[axis]);
        sizes.at[axis] -= sometimes(state, 2) ? 0 : pick(state, 0, max64(0, sizes.at[axis] - 1));
    }
    tz_tensor *box = tz_dynamic_slice(x, starts, sizes.count, sizes);
    if (sometimes(state, 2))
        return box;
    return tz_dynamic_update_slice(
        x, sometimes(state, 2) ? tz_add(box, box) : operand(state, tz_tensor_dtype(x), sizes), starts,
        sizes.count);
}

static tz_tensor *grow_indexing(grower *state, tz_tensor *x) {
    int axis = random_axis(state, x);
    tz_dims shape = tz_tensor_shape(x);
    int64_t size = shape.at[axis];
    if (sometimes(state, 4)) {
        shape.at[axis] = pick(state, 1, 5);
        return tz_gather_along(x, random_indices(state, shape, size), axis);
    }
    tz_tensor *indices = random_indices(state, random_shape(state, (int)pick(state, 0, 2)), size);
    if (state->recipe->is_awkward && sometimes(state, 8))
        return sometimes(state, 2) ? tz_take(x, indices, axis)
                                   : tz_one_hot(indices, size, tz_tensor_dtype(x));
    tz_tensor *gathered = tz_gather(x, indices, axis);
    if (sometimes(state, 2))
        return gathered;
    tz_tensor *updates = operand(state, tz_tensor_dtype(x), tz_tensor_shape(gathered));
    /* Updates are added one by one, and 16-bit floats round the same way in both evaluators. */
    return (sometimes(state, 2) ? tz_scatter_add : tz_scatter_set)(x, indices, updates, axis);
}

/* Windows that start at a pair of indices, and may overlap. */
static tz_tensor *grow_windows(grower *state, tz_tensor *x) {
    tz_dims sizes = tz_tensor_shape(x);
    tz_indexing indexing = {sizeof indexing, .indexed_axes = random_axes(state, sizes.count, 2)};
    indexing.window_axes = dims_range(1, 1 + sizes.count);
    indexing.index_vector_axis = 1;
    if (indexing.indexed_axes.count == 0)
        return NULL;
    for (int axis = 0; axis < sizes.count; axis++)
        sizes.at[axis] = pick(state, min64(1, sizes.at[axis]), sizes.at[axis]);
    tz_tensor *indices = random_indices(state, TZ_DIMS(pick(state, 1, 9), indexing.indexed_axes.count), 3);
    tz_tensor *windows = tz_gather_general(x, indices, sizes, &indexing);
    if (sometimes(state, 2))
        return windows;
    tz_tensor *updates = operand(state, tz_tensor_dtype(x), tz_tensor_shape(windows));
    return tz_scatter_general(x, indices, updates, (tz_scatter_mode)pick(state, 0, 1), &indexing);
}

static tz_tensor *grow_reduce(grower *state, tz_tensor *x) {
    tz_dims axes = random_axes(state, rank_of(x), 3);
    bool keeps = sometimes(state, 2);
    if (sometimes(state, 8)) {
        int axis = random_axis(state, x);
        return (sometimes(state, 2) ? tz_argmax : tz_argmin)(x, axis, keeps);
    }
    if (sometimes(state, 16))
        return (sometimes(state, 2) ? tz_any : tz_all)(x, axes, keeps);
    if (sometimes(state, 8))
        return tz_product(tz_sign(x), axes, keeps);
    if (sometimes(state, 2))
        return tz_sum(summable_or_tiny(state, x), axes, keeps);
    return (sometimes(state, 2) ? tz_max : tz_min)(x, axes, keeps);
}

static tz_tensor *grow_reduce_window(grower *state, tz_tensor *x) {
    static const tz_reduction reductions[] = {TZ_SUM, TZ_MAX, TZ_MIN};
    int rank = rank_of(x);
    tz_window window = {sizeof window, .shape = random_list(state, rank, 1, 3)};
    window.strides = random_list(state, rank, 1, 2);
    if (sometimes(state, 2)) {
        window.padding_low = random_list(state, rank, -1, 2);
        window.padding_high = random_list(state, rank, -1, 2);
    }
    window.input_dilation = sometimes(state, 5) ? random_list(state, rank, 1, 2) : TZ_NO_DIMS;
    window.window_dilation = sometimes(state, 5) ? random_list(state, rank, 1, 2) : TZ_NO_DIMS;
    tz_tensor *initial = operand(state, tz_tensor_dtype(x), TZ_NO_DIMS);
    tz_reduction reduction = PICK_FROM(state, reductions);
    if (reduction == TZ_SUM)
        return tz_reduce_window(summable(state, x), reduction, summable(state, initial), &window);
    return tz_reduce_window(x, reduction, initial, &window);
}

static tz_tensor *grow_dot(grower *state, tz_tensor *x) {
    tz_dims shape = tz_tensor_shape(x);
    tz_dims used = random_axes(state, shape.count, 3);
    int batch = (int)pick(state, 0, used.count / 2);
    tz_dims sizes = dims_join(dims_pick(&shape, used), random_shape(state, (int)pick(state, 0, 2)));
    tz_dims order = random_permutation(state, sizes.count);
    tz_dims places = dims_invert(order);
    tz_tensor *other = summable(state, operand(state, tz_tensor_dtype(x), dims_pick(&sizes, order)));
    x = summable_or_tiny(state, x);
    tz_dims contracted[] = {dims_pick(&used, dims_range(batch, used.count)),
                            dims_pick(&places, dims_range(batch, used.count))};
    tz_dims batched[] = {dims_pick(&used, dims_range(0, batch)), dims_pick(&places, dims_range(0, batch))};
    if (sometimes(state, 2))
        return tz_dot_general(other, x, contracted[1], contracted[0], batched[1], batched[0]);
    return tz_dot_general(x, other, contracted[0], contracted[1], batched[0], batched[1]);
}

static tz_tensor *grow_convolution(grower *state, tz_tensor *x) {
    tz_dims shape = tz_tensor_shape(x);
    int spatial = shape.count - 2;
    if (spatial < 1)
        return NULL;
    tz_convolution_options options = {sizeof options, .strides = random_list(state, spatial, 1, 2)};
    options.padding_low = random_list(state, spatial, -1, 2);
    options.padding_high = random_list(state, spatial, -1, 2);
    options.input_dilation = sometimes(state, 4) ? random_list(state, spatial, 1, 2) : TZ_NO_DIMS;
    options.kernel_dilation = sometimes(state, 4) ? random_list(state, spatial, 1, 2) : TZ_NO_DIMS;
    options.channels_first = sometimes(state, 2);
    int64_t channels = shape.at[options.channels_first ? 1 : shape.count - 1];
    options.groups = sometimes(state, 4) ? max64(1, channels) : channels % 2 == 0 ? pick(state, 1, 2) : 1;
    int64_t features = options.groups * (options.groups > 2 ? pick(state, 1, 2) : random_size(state));
    tz_dims window = random_list(state, spatial, 1, 3);
    tz_dims kernel = options.channels_first ? dims_join(TZ_DIMS(features, channels / options.groups), window)
                                            : dims_join(window, TZ_DIMS(channels / options.groups, features));
    tz_tensor *weights = summable(state, operand(state, tz_tensor_dtype(x), kernel));
    /* Generated code may skip the holes of a dilated input, where a zero would make NaN of such a weight. */
    if (state->recipe->is_awkward && is_real(x) && options.input_dilation.count > 0)
        weights = tz_select(tz_is_finite(weights), weights, tz_scalar(1));
    return tz_convolution(summable_or_tiny(state, x), weights, &options);
}

static tz_tensor *grow_sort(grower *state, tz_tensor *x) {
    int axis = random_axis(state, x);
    tz_order order = (tz_order)pick(state, 0, 1);
    return sometimes(state, 2) ? tz_sort(x, axis, order)
                               : tz_argsort(x, sometimes(state, 2) ? NULL : partner(state, x), axis, order);
}

static tz_tensor *grow_cumulative(grower *state, tz_tensor *x) {
    int axis = random_axis(state, x);
    if (sometimes(state, 2))
        return (sometimes(state, 2) ? tz_cummax : tz_cummin)(x, axis);
    return sometimes(state, 4) ? tz_cumprod(tz_sign(x), axis) : tz_cumsum(summable_or_tiny(state, x), axis);
}

/* The passes make it a cumulative op, but the reference takes quadratic time. */
static tz_tensor *grow_running_window(grower *state, tz_tensor *x) {
    enum { MOST_TERMS = 1 << 20 };
    int axis = random_axis(state, x);
    int64_t size = tz_tensor_shape(x).at[axis];
    if (size * tz_tensor_elements(x) > MOST_TERMS)
        return grow_cumulative(state, x);
    tz_window window = {sizeof window, .shape = dims_filled(rank_of(x), 1)};
    tz_dims *padding = sometimes(state, 2) ? &window.padding_low : &window.padding_high;
    *padding = dims_filled(rank_of(x), 0);
    window.shape.at[axis] = size;
    padding->at[axis] = size - 1;
    /* A short one rounds at each step, in another order once it is raised, and bf16 is whole only to 256. */
    tz_tensor *terms = tz_tensor_dtype(x) == TZ_BF16 ? tz_sign(x) : summable(state, x);
    return sometimes(state, 2) ? tz_reduce_window(terms, TZ_SUM, NULL, &window)
                               : tz_reduce_window(x, TZ_MAX, NULL, &window);
}

/* It tells NaNs apart by their bits, which arithmetic leaves open, so it gets only one kind. */
static tz_tensor *grow_top_k(grower *state, tz_tensor *x) {
    int axis = random_axis(state, x);
    x = is_real(x) ? tz_select(tz_equal(x, x), x, tz_scalar(NAN)) : x;
    tz_top_k_result best = tz_top_k(x, pick(state, 0, min64(40, tz_tensor_shape(x).at[axis])), axis);
    return sometimes(state, 2) ? best.values : best.indices;
}

static tz_tensor *grow_by_row_total(grower *state, tz_tensor *x) {
    tz_dims axes = TZ_DIMS(sometimes(state, 4) ? random_axis(state, x) : -1);
    return tz_sub(x, sometimes(state, 2) ? tz_sum(summable(state, x), axes, true) : tz_max(x, axes, true));
}

/* By a matrix that all rows share, or one for each batch. */
static tz_tensor *grow_layer(grower *state, tz_tensor *x) {
    tz_dims shape = tz_tensor_shape(x);
    if (shape.count < 2)
        return NULL;
    tz_dims batch = dims_range(0, sometimes(state, 2) ? shape.count - 2 : 0);
    int64_t last = shape.count - 1;
    int64_t width = random_size(state);
    bool is_transposed = sometimes(state, 2);
    tz_dims matrix = is_transposed ? TZ_DIMS(width, shape.at[last]) : TZ_DIMS(shape.at[last], width);
    tz_tensor *other = operand(state, tz_tensor_dtype(x), dims_join(dims_pick(&shape, batch), matrix));
    return tz_dot_general(summable_or_tiny(state, x), summable(state, other), TZ_DIMS(last),
                          TZ_DIMS(batch.count + is_transposed), batch, batch);
}

typedef struct growth {
    tz_tensor *(*grow)(grower *state, tz_tensor *x);
    bool may_be_large;
} growth;

static const growth *random_growth(grower *state) {
    static const growth for_rows[] = {{grow_by_row_total, true}, {grow_layer, true}};
    static const growth for_awkward[] = {{grow_fraction, true}, {grow_bits, true}, {grow_top_k, false}};
    static const growth for_all[] = {
        {grow_arithmetic, true},    {grow_arithmetic, true}, {grow_arithmetic, true},
        {grow_arithmetic, true},    {grow_select, false},    {grow_convert, true},
        {grow_reshape, false},      {grow_transpose, false}, {grow_transpose, false},
        {grow_broadcast, false},    {grow_slice, false},     {grow_pad, false},
        {grow_concatenate, false},  {grow_dynamic, true},    {grow_indexing, true},
        {grow_windows, true},       {grow_reduce, true},     {grow_reduce, true},
        {grow_reduce_window, true}, {grow_dot, true},        {grow_dot, true},
        {grow_convolution, true},   {grow_sort, false},      {grow_running_window, true},
        {grow_by_row_total, true},  {grow_layer, true},      {grow_cumulative, true},
    };
    if (state->recipe->has_rows && sometimes(state, 2))
        return &PICK_FROM(state, for_rows);
    if (state->recipe->is_awkward && sometimes(state, 8))
        return &PICK_FROM(state, for_awkward);
    return &PICK_FROM(state, for_all);
}

/* Integers may wrap around as they like, until they are converted. */
tz_tensor *grow_any_op(grower *state, tz_tensor *x) {
    const growth *chosen = random_growth(state);
    tz_tensor *grown = chosen->grow(state, x);
    if (state->recipe->is_for_gradients)
        grown = tz_convert(grown, TZ_F64);
    return chosen->may_be_large && !state->recipe->is_awkward && is_real(grown) ? limited(grown) : grown;
}

tz_tensor *grow_update(grower *state, tz_tensor *x) {
    return (sometimes(state, 3) ? grow_indexing : grow_dynamic)(state, x);
}
