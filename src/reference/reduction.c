/* Dot, convolution, reduce, reduce-window and cumulative. */
#include "reference/evaluation.h"

/* A short sum is rounded at each step, which gives the results that
 * StableHLO's tests expect. A long one is kept in f64, so that the oracle's own error does not grow with its
 * length. */
static tz_dtype summing_dtype(const evaluation *site, int64_t terms) {
    enum { LONGEST_ROUNDED = 64 };
    tz_dtype dtype = slot_type(site, 0)->dtype;
    if (!dtype_is(dtype, INEXACT) || sum_stays_narrow(site->op->kind, terms))
        return dtype;
    return dtype_promote(dtype, terms <= LONGEST_ROUNDED ? TZ_F32 : TZ_F64);
}

/* An addition or a multiplication. Most of the evaluator's time is here, so reals go the short way. */
static scalar apply(tz_op_kind kind, tz_dtype dtype, scalar a, scalar b) {
    if (dtype == TZ_F64 || dtype == TZ_F32) {
        double result = kind == TZ_OP_ADD ? a.real + b.real : a.real * b.real;
        return (scalar){.real = dtype == TZ_F32 ? (float)result : result};
    }
    return scalar_round(dtype, reference_element(&(operation){.kind = kind}, dtype, (scalar[]){a, b}));
}

/* `left` is ABSENT for padding. That is a zero like any other, so it makes NaN of an infinity. */
static scalar multiply_add(const evaluation *site, tz_dtype dtype, scalar sum, int64_t left, int64_t right) {
    scalar element = left == ABSENT ? (scalar){.real = 0} : slot_load(site, 0, left);
    return apply(TZ_OP_ADD, dtype, sum, apply(TZ_OP_MUL, dtype, element, slot_load(site, 1, right)));
}

void evaluate_dot(const evaluation *site) {
    const dot_attributes *dot = site->op->dot;
    const tz_dims *result = &slot_type(site, 2)->shape;
    tz_dims terms = dims_pick(&slot_type(site, 0)->shape, dot->contracted[0]);
    tz_dims term_strides[2];
    tz_dims result_strides[2];
    for (int side = 0; side < 2; side++) {
        tz_dims strides = dims_strides(&slot_type(site, side)->shape);
        tz_dims own = dims_pick(&strides, dot_free_axes(dot, side, strides.count));
        tz_dims others = dims_filled(result->count - dot->batch[0].count - own.count, 0);
        term_strides[side] = dims_pick(&strides, dot->contracted[side]);
        result_strides[side] = dims_join(dims_pick(&strides, dot->batch[side]),
                                         side == 0 ? dims_join(own, others) : dims_join(others, own));
    }
    tz_dtype summing = summing_dtype(site, dims_product(&terms));
    int64_t next = 0;
    FOR_EACH(index, result) {
        int64_t left = dims_dot(&index, &result_strides[0]);
        int64_t right = dims_dot(&index, &result_strides[1]);
        scalar sum = {.real = 0};
        FOR_EACH(term, &terms)
            sum = multiply_add(site, summing, sum, left + dims_dot(&term, &term_strides[0]),
                               right + dims_dot(&term, &term_strides[1]));
        slot_store(site, 2, next++, sum);
    }
}

/* The offset of element `within` of the window at `position`, or ABSENT for padding and holes. */
static int64_t window_element(const window_attributes *window, const tz_dims *shape, const tz_dims *strides,
                              const int64_t *position, const tz_dims *within) {
    int64_t offset = 0;
    for (int axis = 0; axis < shape->count; axis++) {
        int64_t dilation = window->input_dilation.at[axis];
        int64_t distance = position[axis] * window->strides.at[axis] +
                           within->at[axis] * window->window_dilation.at[axis] - window->low.at[axis];
        if (distance < 0 || distance % dilation != 0 || distance / dilation >= shape->at[axis])
            return ABSENT;
        offset += distance / dilation * strides->at[axis];
    }
    return offset;
}

/* An operand of a convolution: its two leading axes, in their canonical order, and the spatial ones. */
typedef struct image {
    int64_t sizes[2];
    int64_t strides[2];
    tz_dims spatial;
    tz_dims spatial_strides;
} image;

static image image_of(const evaluation *site, int slot, const tz_dims *axes) {
    const tz_dims *shape = &slot_type(site, slot)->shape;
    tz_dims strides = dims_strides(shape);
    tz_dims spatial = dims_pick(axes, dims_range(2, axes->count));
    return (image){{shape->at[axes->at[0]], shape->at[axes->at[1]]},
                   {strides.at[axes->at[0]], strides.at[axes->at[1]]},
                   dims_pick(shape, spatial),
                   dims_pick(&strides, spatial)};
}

void evaluate_convolution(const evaluation *site) {
    const convolution_attributes *convolution = site->op->convolution;
    image input = image_of(site, 0, &convolution->input_axes);
    image kernel = image_of(site, 1, &convolution->kernel_axes);
    tz_dtype summing = summing_dtype(site, dims_product(&kernel.spatial) * kernel.sizes[1]);
    int64_t next = 0;
    FOR_EACH(index, &slot_type(site, 2)->shape) {
        tz_dims at = dims_pick(&index, convolution->result_axes);
        int64_t feature = at.at[1];
        int64_t batch = at.at[0] + feature / (kernel.sizes[0] / convolution->batch_groups) *
                                       (input.sizes[0] / convolution->batch_groups);
        int64_t first_channel = feature / (kernel.sizes[0] / convolution->feature_groups) * kernel.sizes[1];
        scalar sum = {.real = 0};
        FOR_EACH(within, &kernel.spatial) {
            int64_t pixel = window_element(&convolution->window, &input.spatial, &input.spatial_strides,
                                           at.at + 2, &within);
            int64_t tap = dims_dot(&within, &kernel.spatial_strides) + feature * kernel.strides[0];
            int64_t first = pixel + batch * input.strides[0] + first_channel * input.strides[1];
            for (int64_t channel = 0; channel < kernel.sizes[1]; channel++)
                sum = multiply_add(site, summing, sum,
                                   pixel == ABSENT ? ABSENT : first + channel * input.strides[1],
                                   tap + channel * kernel.strides[1]);
        }
        slot_store(site, 2, next++, sum);
    }
}

/* A reduce is a window as wide as its axes. */
static window_attributes window_of(const evaluation *site) {
    if (site->op->kind == TZ_OP_REDUCE_WINDOW)
        return *site->op->window;
    const tz_dims *shape = &slot_type(site, 0)->shape;
    tz_dims ones = dims_filled(shape->count, 1);
    tz_dims zeros = dims_filled(shape->count, 0);
    window_attributes window = {ones, ones, zeros, zeros, ones, ones};
    for (int i = 0; i < site->op->axes->count; i++)
        window.shape.at[site->op->axes->at[i]] = shape->at[site->op->axes->at[i]];
    return window;
}

/* The running values are the region's first inputs. What is not an element counts as the initial value. */
static void accumulate(const evaluation *site, bool is_sum, tz_dtype summing, int64_t offset) {
    int count = site->count / 2;
    for (int i = 0; i < count; i++)
        *region_input(site, count + i) =
            offset == ABSENT ? slot_load(site, count + i, 0) : slot_load(site, i, offset);
    if (is_sum) {
        *region_input(site, 0) = apply(TZ_OP_ADD, summing, *region_input(site, 0), *region_input(site, 1));
        return;
    }
    const scalar *combined = region_run(site);
    for (int i = 0; i < count; i++)
        *region_input(site, i) = combined[i];
}

void evaluate_reduction(const evaluation *site) {
    int count = site->count / 2;
    const tz_dims *shape = &slot_type(site, 0)->shape;
    tz_dims strides = dims_strides(shape);
    window_attributes window = window_of(site);
    tz_dims positions = site->op->kind == TZ_OP_REDUCE ? *shape : slot_type(site, site->count)->shape;
    for (int i = 0; site->op->kind == TZ_OP_REDUCE && i < site->op->axes->count; i++)
        positions.at[site->op->axes->at[i]] = 1;
    bool is_sum = combiner_kind(site->op->regions[0]) == TZ_OP_ADD;
    tz_dtype summing = summing_dtype(site, dims_product(&window.shape));
    int64_t next = 0;
    FOR_EACH(position, &positions) {
        for (int i = 0; i < count; i++)
            *region_input(site, i) = slot_load(site, count + i, 0);
        FOR_EACH(within, &window.shape)
            accumulate(site, is_sum, summing, window_element(&window, shape, &strides, position.at, &within));
        for (int i = 0; i < count; i++)
            slot_store(site, site->count + i, next, *region_input(site, i));
        next++;
    }
}

static scalar combine(const evaluation *site, bool is_sum, tz_dtype summing, scalar earlier, scalar later) {
    if (is_sum)
        return apply(TZ_OP_ADD, summing, earlier, later);
    *region_input(site, 0) = earlier;
    *region_input(site, 1) = later;
    return *region_run(site);
}

void evaluate_cumulative(const evaluation *site) {
    const cumulative_attributes *how = site->op->cumulative;
    tz_dims rows = slot_type(site, 0)->shape;
    tz_dims strides = dims_strides(&rows);
    int64_t length = rows.at[how->axis];
    bool is_sum = combiner_kind(site->op->regions[0]) == TZ_OP_ADD;
    tz_dtype summing = summing_dtype(site, length);
    rows.at[how->axis] = 1;
    FOR_EACH(row, &rows) {
        scalar total = {.real = 0};
        for (int64_t i = 0; i < length; i++) {
            int64_t next =
                dims_dot(&row, &strides) + (how->backward ? length - 1 - i : i) * strides.at[how->axis];
            scalar element = slot_load(site, 0, next);
            total = i == 0          ? element
                    : how->backward ? combine(site, is_sum, summing, element, total)
                                    : combine(site, is_sum, summing, total, element);
            slot_store(site, 1, next, total);
        }
    }
}
