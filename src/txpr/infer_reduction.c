/* Inference for the ops that sum or combine: dot, convolution, reduce and reduce-window. */
#include "txpr/infer_rules.h"

tz_dims infer_matmul_shape(const tz_dims *a, const tz_dims *b, tz_dims *out_batch) {
    REQUIRE(a->count > 0 && b->count > 0, "matmul: shapes %s and %s include a scalar", DIMS_TEXT(*a),
            DIMS_TEXT(*b));
    REQUIRE(a->at[a->count - 1] == b->at[b->count == 1 ? 0 : b->count - 2],
            "matmul: shapes %s and %s differ in the size to contract", DIMS_TEXT(*a), DIMS_TEXT(*b));
    for (int i = 3; i <= min64(a->count, b->count); i++) {
        int64_t left = a->at[a->count - i];
        int64_t right = b->at[b->count - i];
        REQUIRE(left == right || left == 1 || right == 1,
                "matmul: the leading axes of shapes %s and %s cannot be broadcast together", DIMS_TEXT(*a),
                DIMS_TEXT(*b));
    }
    tz_dims a_batch = dims_pick(a, dims_range(0, a->count - 2));
    tz_dims b_batch = dims_pick(b, dims_range(0, b->count - 2));
    tz_dims shape = *out_batch = infer_broadcast_shape("matmul", &a_batch, &b_batch);
    if (a->count > 1)
        dims_push(&shape, a->at[a->count - 2]);
    if (b->count > 1)
        dims_push(&shape, b->at[b->count - 1]);
    return shape;
}

static void require_paired(const inference *site, const char *what, const tz_dims *axes) {
    tz_dims left = dims_pick(&site->operands[0]->shape, axes[0]);
    tz_dims right = dims_pick(&site->operands[1]->shape, axes[1]);
    REQUIRE(dims_equal(&left, &right), "%s: %s axes %s of shape %s and %s of shape %s differ in size",
            site->name, what, DIMS_TEXT(axes[0]), DIMS_TEXT(site->operands[0]->shape), DIMS_TEXT(axes[1]),
            DIMS_TEXT(site->operands[1]->shape));
}

void infer_dot(const inference *site) {
    const dot_attributes *dot = site->op->dot;
    require_same_dtype(site, site->operands[0], site->operands[1]);
    tz_dims free_sizes = {0};
    for (int side = 0; side < 2; side++) {
        const tz_dims *shape = &site->operands[side]->shape;
        require_axes(site, "batch axes", &dot->batch[side], shape);
        require_axes(site, "contracted axes", &dot->contracted[side], shape);
        tz_dims used = dims_join(dot->batch[side], dot->contracted[side]);
        require_axes(site, "batch and contracted axes", &used, shape);
        free_sizes = dims_join(free_sizes, dims_pick(shape, dims_others(shape->count, used)));
    }
    require_paired(site, "batch", dot->batch);
    require_paired(site, "contracted", dot->contracted);
    site->results[0].shape = dims_join(dims_pick(&site->operands[0]->shape, dot->batch[0]), free_sizes);
}

/* How many windows fit along each axis. */
static tz_dims window_positions(const char *op, const window_attributes *window, const tz_dims *shape) {
    require_list(op, "window", &window->shape, shape, 0);
    require_list(op, "strides", &window->strides, shape, 1);
    require_list(op, "low padding", &window->low, shape, -LARGEST_SIZE);
    require_list(op, "high padding", &window->high, shape, -LARGEST_SIZE);
    require_list(op, "input dilation", &window->input_dilation, shape, 1);
    require_list(op, "window dilation", &window->window_dilation, shape, 1);
    tz_dims positions = *shape;
    for (int i = 0; i < shape->count; i++) {
        int64_t input = dilated_size(shape->at[i], window->input_dilation.at[i]);
        int64_t span = dilated_size(window->shape.at[i], window->window_dilation.at[i]);
        if (max64(input, span) > LARGEST_SIZE)
            fail(TZ_LIMIT_EXCEEDED, "%s: dilating shape %s or window %s overflows the limit of 2^48", op,
                 DIMS_TEXT(*shape), DIMS_TEXT(window->shape));
        int64_t padded = window->low.at[i] + input + window->high.at[i];
        positions.at[i] = padded <= 0 || padded < span ? 0 : (padded - span) / window->strides.at[i] + 1;
    }
    return positions;
}

/* The shape in the order of `axes`. */
static tz_dims canonical_shape(const inference *site, const tz_dims *shape, const tz_dims *axes) {
    REQUIRE(axes->count == site->operands[0]->shape.count && axes->count == shape->count && axes->count >= 2,
            "convolution: input %s and kernel %s need the same rank, of 2 or more",
            DIMS_TEXT(site->operands[0]->shape), DIMS_TEXT(site->operands[1]->shape));
    require_axes(site, "axes", axes, shape);
    return dims_pick(shape, *axes);
}

void infer_convolution(const inference *site) {
    const convolution_attributes *convolution = site->op->convolution;
    const tz_dims *input_shape = &site->operands[0]->shape;
    const tz_dims *kernel_shape = &site->operands[1]->shape;
    require_same_dtype(site, site->operands[0], site->operands[1]);
    tz_dims input = canonical_shape(site, input_shape, &convolution->input_axes);
    tz_dims kernel = canonical_shape(site, kernel_shape, &convolution->kernel_axes);
    canonical_shape(site, input_shape, &convolution->result_axes);

    int64_t groups = convolution->feature_groups;
    int64_t batch_groups = convolution->batch_groups;
    REQUIRE(min64(groups, batch_groups) == 1, "convolution: it cannot have %lld groups and %lld batch groups",
            (long long)groups, (long long)batch_groups);
    REQUIRE(input.at[1] % groups == 0 && input.at[1] / groups == kernel.at[1] &&
                input.at[0] % batch_groups == 0 && kernel.at[0] % max64(groups, batch_groups) == 0,
            "convolution: the channels of input %s and kernel %s do not agree, with groups = %lld",
            DIMS_TEXT(*input_shape), DIMS_TEXT(*kernel_shape), (long long)max64(groups, batch_groups));

    tz_dims spatial = dims_pick(&input, dims_range(2, input.count));
    tz_dims window = dims_pick(&kernel, dims_range(2, input.count));
    REQUIRE(dims_equal(&window, &convolution->window.shape),
            "convolution: window %s is not that of kernel %s", DIMS_TEXT(convolution->window.shape),
            DIMS_TEXT(*kernel_shape));
    tz_dims result = dims_join(TZ_DIMS(input.at[0] / batch_groups, kernel.at[0]),
                               window_positions(site->name, &convolution->window, &spatial));
    site->results[0].shape = dims_pick(&result, dims_invert(convolution->result_axes));
}

static tz_dims reduced_shape(const inference *site, const tz_dims *shape) {
    if (site->op->kind == TZ_OP_REDUCE) {
        require_axes(site, "axes", site->op->axes, shape);
        return dims_pick(shape, dims_others(shape->count, *site->op->axes));
    }
    require_list(site->name, "window", &site->op->window->shape, shape, 1);
    type_check(site->name, &(tensor_type){TZ_BOOL, site->op->window->shape});
    return window_positions(site->name, site->op->window, shape);
}

void infer_reduction(const inference *site) {
    int count = site->count / 2;
    REQUIRE(site->count == 2 * count, "%s: each input needs an initial value", site->name);
    tz_dims shape = reduced_shape(site, &site->operands[0]->shape);
    for (int i = 0; i < count; i++) {
        const tensor_type *initial = site->operands[count + i];
        require_same_shape(site, site->operands[0], site->operands[i]);
        require_same_dtype(site, site->operands[i], initial);
        REQUIRE(initial->shape.count == 0, "%s: the initial value is %s, but should be a scalar", site->name,
                TYPE_TEXT(initial));
        site->results[i] = (tensor_type){initial->dtype, shape};
    }
    require_combiner(site, count);
}
