/* Reductions over axes, along an axis and over windows. */
#ifndef TENZR_REDUCE_H
#define TENZR_REDUCE_H

#include "types.h"

/* TZ_NO_DIMS as `axes` reduces all of them. A sum or product of bools or of integers narrower than 32 bits
 * is i32 (u32 if unsigned). The maximum or minimum of an empty axis is an error, and tied extremes share the
 * gradient equally. */
TZ_API tz_tensor *tz_sum(tz_tensor *x, tz_dims axes, bool keep_dims);
TZ_API tz_tensor *tz_product(tz_tensor *x, tz_dims axes, bool keep_dims);
TZ_API tz_tensor *tz_max(tz_tensor *x, tz_dims axes, bool keep_dims);
TZ_API tz_tensor *tz_min(tz_tensor *x, tz_dims axes, bool keep_dims);
/* The sum divided by the count, with integers made real as tz_exp does. It is NaN for an empty axis. */
TZ_API tz_tensor *tz_mean(tz_tensor *x, tz_dims axes, bool keep_dims);
/* The sum of |x - mean|^2 over n elements, divided by n - correction, or NaN if that is not positive. The
 * correction is 0 for a population and 1 for a sample. */
TZ_API tz_tensor *tz_variance(tz_tensor *x, tz_dims axes, int correction, bool keep_dims);
/* log(sum(exp(x))), without overflow. */
TZ_API tz_tensor *tz_logsumexp(tz_tensor *x, tz_dims axes, bool keep_dims);
/* Whether any element is other than zero, and whether all are. */
TZ_API tz_tensor *tz_any(tz_tensor *x, tz_dims axes, bool keep_dims);
TZ_API tz_tensor *tz_all(tz_tensor *x, tz_dims axes, bool keep_dims);

/* Element i is the reduction of those up to and including i, in the dtype that the reduction has. */
TZ_API tz_tensor *tz_cumsum(tz_tensor *x, int axis);
TZ_API tz_tensor *tz_cumprod(tz_tensor *x, int axis);
TZ_API tz_tensor *tz_cummax(tz_tensor *x, int axis);
TZ_API tz_tensor *tz_cummin(tz_tensor *x, int axis);

/* The first position of the extreme value, or of a NaN: i32, or i64 where the axis needs it. */
TZ_API tz_tensor *tz_argmax(tz_tensor *x, int axis, bool keep_dims);
TZ_API tz_tensor *tz_argmin(tz_tensor *x, int axis, bool keep_dims);

typedef enum tz_reduction { TZ_SUM, TZ_PRODUCT, TZ_MAX, TZ_MIN } tz_reduction;

/* Each list has an entry for every axis. All but `shape` may be left empty. */
typedef struct tz_window {
    size_t size; /* sizeof(tz_window) */
    tz_dims shape;
    tz_dims strides;
    tz_dims padding_low;
    tz_dims padding_high;
    tz_dims input_dilation;
    tz_dims window_dilation;
} tz_window;

/* The scalar `initial` starts each window and fills its padding; NULL means the reduction's identity. The
 * result has the dtype of `x`. The gradient of a maximum or minimum goes to the first extreme element of a
 * window. */
TZ_API tz_tensor *tz_reduce_window(tz_tensor *x, tz_reduction reduction, tz_tensor *initial,
                                   const tz_window *window);

#endif
