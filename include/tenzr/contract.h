/* Matrix products and convolution. */
#ifndef TENZR_CONTRACT_H
#define TENZR_CONTRACT_H

#include "types.h"

/* NumPy's matmul: leading axes broadcast, and a vector counts as one row on the left or one column on the
 * right. */
TZ_API tz_tensor *tz_matmul(tz_tensor *a, tz_tensor *b);
/* The result's axes are the batch axes, then the remaining axes of `a`, then those of `b`. */
TZ_API tz_tensor *tz_dot_general(tz_tensor *a, tz_tensor *b, tz_dims a_contracted, tz_dims b_contracted,
                                 tz_dims a_batch, tz_dims b_batch);
/* NumPy's einsum, such as "...ij,...jk->...ik". Without "->", the output is the ellipsis and then the letters
 * that appear once, in ASCII order. A letter repeated in one operand takes a diagonal, and an axis of size 1
 * is broadcast. Operands are multiplied two at a time: up to 6 in the order that takes the fewest
 * multiplications, and more by the cheapest pair first. */
TZ_API tz_tensor *tz_einsum(const char *subscripts, tz_tensor *const *operands, int count);

/* Each list has an entry for every spatial axis, or is left empty. */
typedef struct tz_convolution_options {
    size_t size; /* sizeof(tz_convolution_options) */
    tz_dims strides;
    tz_dims padding_low;
    tz_dims padding_high;
    tz_dims input_dilation;
    tz_dims kernel_dilation;
    int64_t groups;
    bool channels_first;
} tz_convolution_options;

/* Cross-correlation in any number of spatial axes. `input` is [batch, spatial..., channels] and `kernel` is
 * [spatial..., channels / groups, features]. With `channels_first` they are [batch, channels, spatial...]
 * and [features, channels / groups, spatial...]. The result is laid out like `input`. `options` may be
 * NULL. */
TZ_API tz_tensor *tz_convolution(tz_tensor *input, tz_tensor *kernel, const tz_convolution_options *options);

#endif
