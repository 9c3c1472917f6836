/* The public elementwise ops that are not primitives. */
#include "ops/composed.h"

tz_tensor *tz_where(tz_tensor *condition, tz_tensor *if_true, tz_tensor *if_false) {
    tz_tensor *failure = check_operands("where", TENSORS(condition, if_true, if_false));
    return failure ? failure : blamed_on("where", tz_select(truth_of(condition), if_true, if_false));
}

tz_tensor *tz_clip(tz_tensor *x, tz_tensor *low, tz_tensor *high) {
    tz_tensor *failure = check_operands("clip", TENSORS(x, low, high));
    return failure ? failure : blamed_on("clip", tz_minimum(tz_maximum(x, low), high));
}

tz_tensor *tz_conj(tz_tensor *x) {
    tz_tensor *failure = check_operands("conj", &x, 1);
    if (failure)
        return failure;
    return dtype_is(x->type.dtype, COMPLEXES) ? tz_complex(tz_real(x), tz_neg(tz_imag(x))) : tz_real(x);
}
