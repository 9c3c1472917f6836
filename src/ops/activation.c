/* The smooth relatives of relu. */
#include "ops/layer.h"

#include <math.h>

static tz_tensor *activate(const char *op, tz_tensor *(*formula)(tz_tensor *x), tz_tensor *x) {
    tz_tensor *failure = check_not_complex(op, &x, 1);
    if (failure)
        return failure;
    tz_dtype dtype = layer_dtype(&x, 1);
    return convert_to(formula(widened_for(x, dtype)), dtype);
}

/* erfc(-y) is 1 + erf(y), without the cancellation far below zero. */
static tz_tensor *gelu(tz_tensor *x) {
    return tz_mul(tz_mul(x, tz_scalar(0.5)), tz_erfc(tz_mul(x, tz_scalar(-M_SQRT1_2))));
}

/* So is sigmoid(2y) for (1 + tanh(y)) / 2, where y is sqrt(2 / pi) (x + 0.044715 x^3). */
static tz_tensor *gelu_tanh(tz_tensor *x) {
    double slope = 2 * sqrt(2 / M_PI);
    tz_tensor *gain = tz_add(tz_mul(tz_square(x), tz_scalar(0.044715 * slope)), tz_scalar(slope));
    return tz_mul(x, tz_sigmoid(tz_mul(x, gain)));
}

static tz_tensor *silu(tz_tensor *x) {
    return tz_mul(x, tz_sigmoid(x));
}

/* max(x, 0) + log(1 + exp(-|x|)). One test picks the side for both terms, so that their kinks cancel, and
 * derivatives of every order are right at zero. */
static tz_tensor *softplus(tz_tensor *x) {
    tz_tensor *is_positive = tz_greater(x, tz_scalar(0));
    return tz_add(tz_select(is_positive, x, tz_scalar(0)),
                  tz_log1p(tz_exp(tz_select(is_positive, tz_neg(x), x))));
}

tz_tensor *tz_gelu(tz_tensor *x) {
    return activate("gelu", gelu, x);
}

tz_tensor *tz_gelu_tanh(tz_tensor *x) {
    return activate("gelu_tanh", gelu_tanh, x);
}

tz_tensor *tz_silu(tz_tensor *x) {
    return activate("silu", silu, x);
}

tz_tensor *tz_softplus(tz_tensor *x) {
    return activate("softplus", softplus, x);
}
