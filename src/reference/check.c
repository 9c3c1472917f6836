/* The checks of StableHLO's test files. */
#include "base/location.h"
#include "base/number.h"
#include "reference/evaluation.h"

#include <math.h>

/* How many of the dtype's numbers apart two reals are. */
static uint64_t distance_in_ulps(tz_dtype dtype, double a, double b) {
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    if (!isfinite(a) || !isfinite(b))
        return UINT64_MAX;
    uint64_t sizes[2];
    for (int i = 0; i < 2; i++) {
        scalar bytes;
        scalar_store(dtype, &bytes, 0, (scalar){.real = fabs(i ? b : a)});
        sizes[i] = scalar_load(dtype_integer(UNSIGNED, dtype_bits(dtype)), &bytes, 0).bits;
    }
    if ((a < 0) != (b < 0))
        return sizes[0] + sizes[1];
    return sizes[0] > sizes[1] ? sizes[0] - sizes[1] : sizes[1] - sizes[0];
}

static bool is_near(double a, double b, double tolerance) {
    return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= tolerance;
}

static bool holds(const check_attributes *check, tz_dtype dtype, scalar a, scalar b) {
    bool is_complex = dtype_is(dtype, COMPLEXES);
    if (check->mode == CHECK_EQUAL || !dtype_is(dtype, INEXACT)) {
        operation equal = {TZ_OP_COMPARE, .compare = &(compare_attributes){COMPARE_EQ, false}};
        return reference_element(&equal, dtype, (scalar[]){a, b}).bits;
    }
    if (check->mode == CHECK_ALMOST_EQUAL) {
        double tolerance = (scalar){.integer = check->tolerance_bits}.real;
        return is_near(a.real, b.real, tolerance) &&
               (!is_complex || is_near(a.imaginary, b.imaginary, tolerance));
    }
    uint64_t real = distance_in_ulps(dtype_part(dtype), a.real, b.real);
    uint64_t imaginary = is_complex ? distance_in_ulps(dtype_part(dtype), a.imaginary, b.imaginary) : 0;
    uint64_t distance = real > imaginary ? real : imaginary;
    return distance >= (uint64_t)check->least_ulps && distance <= (uint64_t)check->most_ulps;
}

tz_status evaluate_check(const evaluation *site) {
    const check_attributes *check = site->op->check;
    const tensor_type *type = slot_type(site, 0);
    int64_t next = 0;
    FOR_EACH(index, &type->shape) {
        scalar actual = slot_load(site, 0, next);
        scalar expected = slot_load(site, 1, next++);
        if (holds(check, type->dtype, actual, expected))
            continue;
        error_set(site->call->error, TZ_CHECK_FAILED, "%s: element %s of %s is %s, but %s was expected",
                  check_names[check->mode], DIMS_TEXT(index), TYPE_TEXT(type),
                  SCALAR_TEXT(type->dtype, actual), SCALAR_TEXT(type->dtype, expected));
        error_locate(site->call->error,
                     &(source_location){check->file.data, check->excerpt.data, (int)check->line,
                                        (int)check->column, (int)check->caret});
        return TZ_CHECK_FAILED;
    }
    return TZ_OK;
}
