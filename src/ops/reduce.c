/* The public reductions. */
#include "ops/composed.h"

#include <math.h>

static tz_tensor *with_kept_axes(tz_tensor *reduced, const tz_tensor *x, tz_dims axes, bool keep_dims) {
    tz_dims shape = x->type.shape;
    for (int i = 0; i < axes.count; i++)
        shape.at[axes.at[i]] = 1;
    return keep_dims ? reshape_to(reduced, shape) : reduced;
}

static bool is_extreme(tz_op_kind combiner) {
    return combiner == TZ_OP_MAX || combiner == TZ_OP_MIN;
}

/* Sums and products of narrow dtypes would overflow, or lose their small terms. */
static tz_dtype accumulator_dtype(tz_op_kind combiner, tz_dtype dtype) {
    if ((combiner != TZ_OP_ADD && combiner != TZ_OP_MUL) || dtype_bits(dtype) >= 32)
        return dtype;
    return dtype_is(dtype, REALS) ? TZ_F32 : dtype_is(dtype, UNSIGNED) ? TZ_U32 : TZ_I32;
}

/* Also turns an empty list into all the axes. */
static tz_tensor *check_reduction(const char *op, tz_op_kind combiner, tz_tensor *x, tz_dims *axes) {
    tz_tensor *failure = check_axes(op, x, axes);
    if (failure)
        return failure;
    *axes = axes->count ? *axes : dims_range(0, rank_of(x));
    tz_dims sizes = dims_pick(&x->type.shape, *axes);
    if (is_extreme(combiner) && dims_has(&sizes, 0))
        return INVALID("%s: axes %s of shape %s have no elements", op, DIMS_TEXT(*axes),
                       DIMS_TEXT(x->type.shape));
    return NULL;
}

static tz_tensor *reduce(const char *op, tz_op_kind combiner, tz_tensor *x, tz_dims axes, bool keep_dims) {
    tz_tensor *failure = check_reduction(op, combiner, x, &axes);
    if (failure)
        return failure;
    x = settle(op, x);
    tz_dtype dtype = x->type.dtype;
    tz_tensor *reduced = reduce_axes(combiner, convert_to(x, accumulator_dtype(combiner, dtype)), axes);
    reduced = dtype_is(dtype, REALS) ? convert_to(reduced, dtype) : reduced;
    return reported_as(TZ_OP_REDUCE, x, with_kept_axes(reduced, x, axes, keep_dims));
}

tz_tensor *tz_sum(tz_tensor *x, tz_dims axes, bool keep_dims) {
    return reduce("sum", TZ_OP_ADD, x, axes, keep_dims);
}

tz_tensor *tz_product(tz_tensor *x, tz_dims axes, bool keep_dims) {
    return reduce("product", TZ_OP_MUL, x, axes, keep_dims);
}

tz_tensor *tz_max(tz_tensor *x, tz_dims axes, bool keep_dims) {
    return reduce("max", TZ_OP_MAX, x, axes, keep_dims);
}

tz_tensor *tz_min(tz_tensor *x, tz_dims axes, bool keep_dims) {
    return reduce("min", TZ_OP_MIN, x, axes, keep_dims);
}

tz_tensor *tz_mean(tz_tensor *x, tz_dims axes, bool keep_dims) {
    tz_tensor *failure = check_reduction("mean", TZ_OP_ADD, x, &axes);
    if (failure)
        return failure;
    x = settle("mean", x);
    tz_dtype dtype = inexact_dtype(x->type.dtype);
    tz_dims sizes = dims_pick(&x->type.shape, axes);
    tz_tensor *sum = tz_sum(convert_to(x, accumulator_dtype(TZ_OP_ADD, dtype)), axes, keep_dims);
    return convert_to(tz_div(sum, tz_scalar((double)dims_product(&sizes))), dtype);
}

static tz_tensor *squared_magnitude(tz_tensor *x) {
    return dtype_is(x->type.dtype, COMPLEXES) ? tz_add(tz_square(tz_real(x)), tz_square(tz_imag(x)))
                                              : tz_square(x);
}

/* In two passes: the mean square less the squared mean would cancel. */
tz_tensor *tz_variance(tz_tensor *x, tz_dims axes, int correction, bool keep_dims) {
    tz_tensor *failure = check_reduction("variance", TZ_OP_ADD, x, &axes);
    if (failure)
        return failure;
    tz_dtype dtype = inexact_dtype(settled_dtype(&x, 1));
    tz_dims sizes = dims_pick(&x->type.shape, axes);
    int64_t divisor = dims_product(&sizes) - correction;
    x = convert_to(x, accumulator_dtype(TZ_OP_ADD, dtype));
    tz_tensor *sum = tz_sum(squared_magnitude(tz_sub(x, tz_mean(x, axes, true))), axes, keep_dims);
    return convert_to(tz_div(sum, tz_scalar(divisor > 0 ? (double)divisor : NAN)), dtype_part(dtype));
}

/* The shift changes no result, so it has no gradient. An infinite one would give NaN. */
tz_tensor *tz_logsumexp(tz_tensor *x, tz_dims axes, bool keep_dims) {
    tz_tensor *failure = check_reduction("logsumexp", TZ_OP_ADD, x, &axes);
    if (failure)
        return failure;
    tz_dtype dtype = inexact_dtype(settled_dtype(&x, 1));
    tz_tensor *wide = convert_to(x, accumulator_dtype(TZ_OP_ADD, dtype));
    tz_tensor *largest =
        reduce_axes(TZ_OP_MAX, tz_stop_gradient(convert_to(wide, dtype_part(wide->type.dtype))), axes);
    tz_tensor *shift = tz_select(tz_is_finite(largest), largest, tz_scalar(0));
    tz_tensor *sum = tz_sum(tz_exp(tz_sub(wide, with_kept_axes(shift, x, axes, true))), axes, false);
    return with_kept_axes(convert_to(tz_add(tz_log(sum), shift), dtype), x, axes, keep_dims);
}

tz_tensor *tz_any(tz_tensor *x, tz_dims axes, bool keep_dims) {
    tz_tensor *failure = check_operands("any", &x, 1);
    return failure ? failure : reduce("any", TZ_OP_OR, truth_of(x), axes, keep_dims);
}

tz_tensor *tz_all(tz_tensor *x, tz_dims axes, bool keep_dims) {
    tz_tensor *failure = check_operands("all", &x, 1);
    return failure ? failure : reduce("all", TZ_OP_AND, truth_of(x), axes, keep_dims);
}

static tz_tensor *cumulative(const char *op, tz_op_kind combiner, tz_tensor *x, int axis) {
    tz_tensor *failure = check_axis(op, x, &axis);
    if (failure)
        return failure;
    tz_dtype dtype = x->type.dtype;
    tz_tensor *totals = primitive_combining(
        (operation){TZ_OP_CUMULATIVE, .cumulative = &(cumulative_attributes){axis, false}}, combiner,
        TENSORS(convert_to(x, accumulator_dtype(combiner, dtype))));
    return dtype_is(dtype, REALS) ? convert_to(totals, dtype) : totals;
}

tz_tensor *tz_cumsum(tz_tensor *x, int axis) {
    return cumulative("cumsum", TZ_OP_ADD, x, axis);
}

tz_tensor *tz_cumprod(tz_tensor *x, int axis) {
    return cumulative("cumprod", TZ_OP_MUL, x, axis);
}

tz_tensor *tz_cummax(tz_tensor *x, int axis) {
    return cumulative("cummax", TZ_OP_MAX, x, axis);
}

tz_tensor *tz_cummin(tz_tensor *x, int axis) {
    return cumulative("cummin", TZ_OP_MIN, x, axis);
}

/* Two plain reductions, which vectorise better than one over pairs. */
static tz_tensor *position_of_extreme(const char *op, tz_op_kind combiner, tz_tensor *x, int axis,
                                      bool keep_dims) {
    tz_tensor *failure = check_axis(op, x, &axis);
    if (failure)
        return failure;
    tz_tensor *values = dtype_is(x->type.dtype, INEXACT) ? tz_stop_gradient(x) : x;
    tz_tensor *is_hit = tz_equal(values, reduce(op, combiner, values, TZ_DIMS(axis), true));
    if (dtype_is(x->type.dtype, INEXACT))
        is_hit = tz_or(is_hit, tz_not_equal(values, values));
    int64_t size = x->type.shape.at[axis];
    tz_tensor *positions = tz_iota(position_dtype(size), x->type.shape, axis);
    return tz_min(tz_select(is_hit, positions, tz_integer(size)), TZ_DIMS(axis), keep_dims);
}

tz_tensor *tz_argmax(tz_tensor *x, int axis, bool keep_dims) {
    return position_of_extreme("argmax", TZ_OP_MAX, x, axis, keep_dims);
}

tz_tensor *tz_argmin(tz_tensor *x, int axis, bool keep_dims) {
    return position_of_extreme("argmin", TZ_OP_MIN, x, axis, keep_dims);
}

tz_tensor *tz_reduce_window(tz_tensor *x, tz_reduction reduction, tz_tensor *initial,
                            const tz_window *window) {
    static const tz_op_kind combiners[] = {
        [TZ_SUM] = TZ_OP_ADD, [TZ_PRODUCT] = TZ_OP_MUL, [TZ_MAX] = TZ_OP_MAX, [TZ_MIN] = TZ_OP_MIN};
    const char *op = "reduce_window";
    tz_window read;
    tz_tensor *failure = check_operands(op, (tz_tensor *[]){x, initial}, initial ? 2 : 1);
    failure = failure ? failure : check_options(op, &read, sizeof read, window);
    if (failure)
        return failure;
    if (!window || (unsigned)reduction > TZ_MIN)
        return INVALID("%s: %s", op, window ? "the reduction is unknown" : "its window is NULL");
    x = settle(op, x);
    int rank = rank_of(x);
    window_attributes attributes = {read.shape,
                                    dims_or(read.strides, rank, 1),
                                    dims_or(read.padding_low, rank, 0),
                                    dims_or(read.padding_high, rank, 0),
                                    dims_or(read.input_dilation, rank, 1),
                                    dims_or(read.window_dilation, rank, 1)};
    initial = initial ? conform(op, "its initial value", initial, x->type.dtype)
                      : reduction_start(combiners[reduction], x->type.dtype);
    return primitive_combining((operation){TZ_OP_REDUCE_WINDOW, .window = &attributes}, combiners[reduction],
                               TENSORS(x, initial));
}
