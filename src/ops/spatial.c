/* The layers that slide a window over spatial axes: convolution and pooling. */
#include "ops/layer.h"

static tz_tensor *check_padding(const char *op, tz_padding padding) {
    return (unsigned)padding > TZ_PADDING_SAME ? INVALID("%s: %d is not a padding", op, (int)padding) : NULL;
}

/* Appends the padding with which ceil(size / stride) windows fit. */
static void push_same_padding(int64_t size, int64_t window, int64_t stride, tz_dims *low, tz_dims *high) {
    int64_t total = max64((divide_up(size, stride) - 1) * stride + window - size, 0);
    dims_push(low, total / 2);
    dims_push(high, total - total / 2);
}

/* For operands and options that tz_convolution has accepted. */
static tz_tensor *convolve_same(tz_tensor *input, tz_tensor *kernel, tz_convolution_options options) {
    if (options.padding_low.count || options.padding_high.count || !dims_all(&options.input_dilation, 1))
        return INVALID("convolution_layer: \"same\" padding takes no other padding, and no input dilation");
    int spatial = rank_of(input) - 2;
    const int64_t *sizes = input->type.shape.at + (options.channels_first ? 2 : 1);
    const int64_t *window = kernel->type.shape.at + (options.channels_first ? 2 : 0);
    tz_dims strides = dims_or(options.strides, spatial, 1);
    tz_dims dilation = dims_or(options.kernel_dilation, spatial, 1);
    for (int axis = 0; axis < spatial; axis++)
        push_same_padding(sizes[axis], dilated_size(window[axis], dilation.at[axis]), strides.at[axis],
                          &options.padding_low, &options.padding_high);
    options.size = sizeof options;
    return tz_convolution(input, kernel, &options);
}

tz_tensor *tz_convolution_layer(tz_tensor *input, tz_tensor *kernel, tz_tensor *bias, tz_padding padding,
                                const tz_convolution_options *options) {
    const char *op = "convolution_layer";
    tz_convolution_options read;
    tz_tensor *failure = check_operands(op, TENSORS(input, kernel));
    failure = failure ? failure : check_options(op, &read, sizeof read, options);
    failure = failure ? failure : check_padding(op, padding);
    if (failure)
        return failure;
    tz_tensor *result = tz_convolution(input, kernel, options);
    if (!result->error && padding == TZ_PADDING_SAME)
        result = convolve_same(input, kernel, read);
    if (result->error)
        return result;
    int last = rank_of(input) - 1;
    failure = check_features(op, "bias", bias, kernel, read.channels_first ? 0 : last);
    return failure ? failure : with_bias(result, bias, read.channels_first ? 1 : last);
}

static bool is_size_for_each(const tz_dims *list, int count) {
    bool fits = count >= 0 && list->count == count;
    for (int i = 0; fits && i < count; i++)
        fits = list->at[i] > 0 && list->at[i] <= LARGEST_SIZE;
    return fits;
}

/* The list for all axes, given the one for the spatial axes. */
static tz_dims between(int64_t outer, tz_dims spatial) {
    return dims_join(dims_join(TZ_DIMS(outer), spatial), TZ_DIMS(outer));
}

static tz_tensor *check_pool(const char *op, tz_tensor *x, tz_dims window, tz_dims strides,
                             tz_padding padding, tz_window *out_window) {
    tz_tensor *failure = check_not_complex(op, &x, 1);
    failure = failure ? failure : check_padding(op, padding);
    if (failure)
        return failure;
    strides = strides.count ? strides : window;
    if (!is_size_for_each(&window, rank_of(x) - 2) || !is_size_for_each(&strides, window.count))
        return INVALID("%s: window %s and strides %s need a positive size for each axis of %s but its first "
                       "and last",
                       op, DIMS_TEXT(window), DIMS_TEXT(strides), TYPE_TEXT(&x->type));
    tz_window all = {sizeof all, .shape = between(1, window), .strides = between(1, strides)};
    for (int axis = 0; padding == TZ_PADDING_SAME && axis < rank_of(x); axis++)
        push_same_padding(x->type.shape.at[axis], all.shape.at[axis], all.strides.at[axis], &all.padding_low,
                          &all.padding_high);
    *out_window = all;
    return NULL;
}

tz_tensor *tz_max_pool(tz_tensor *x, tz_dims window, tz_dims strides, tz_padding padding) {
    tz_window all;
    tz_tensor *failure = check_pool("max_pool", x, window, strides, padding, &all);
    return failure ? failure : tz_reduce_window(x, TZ_MAX, NULL, &all);
}

/* How many elements of `x` each window holds, for one image and one feature. */
static tz_tensor *window_counts(const tz_tensor *x, const tz_window *window) {
    if (dims_all(&window->padding_high, 0))
        return tz_scalar((double)dims_product(&window->shape));
    tz_dims spatial = dims_pick(&x->type.shape, dims_range(1, rank_of(x) - 1));
    return tz_reduce_window(tz_full(x->type.dtype, between(1, spatial), 1), TZ_SUM, NULL, window);
}

tz_tensor *tz_average_pool(tz_tensor *x, tz_dims window, tz_dims strides, tz_padding padding) {
    tz_window all = {0};
    tz_tensor *failure = check_pool("average_pool", x, window, strides, padding, &all);
    if (failure)
        return failure;
    tz_dtype dtype = layer_dtype(&x, 1);
    x = widened_for(x, dtype);
    tz_tensor *sums = tz_reduce_window(x, TZ_SUM, NULL, &all);
    return sums->error ? sums : convert_to(tz_div(sums, window_counts(x, &all)), dtype);
}
