#include "ops/composed.h"

#include <string.h>

tz_tensor *blamed_on(const char *op, tz_tensor *result) {
    const tz_error *error = result->error;
    bool is_refusal = error && (error->status == TZ_INVALID_ARGUMENT || error->status == TZ_LIMIT_EXCEEDED);
    const char *reason = is_refusal ? strstr(error->message, ": ") : NULL;
    return reason ? tensor_error(error->status, "%s%s", op, reason) : result;
}

tz_dtype settled_dtype(tz_tensor *const *operands, int count) {
    tz_dtype dtype = common_dtype(operands, count);
    if (!all_weak(operands, count))
        return dtype;
    return dtype == TZ_F64 ? TZ_F32 : TZ_I32;
}

tz_tensor *truth_of(tz_tensor *x) {
    return x->type.dtype == TZ_BOOL ? x : tz_not_equal(x, tz_integer(0));
}
