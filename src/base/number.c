#include "base/number.h"

#include "base/c_locale.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

double real_parse(const char *chars, const char **out_end) {
    return strtod_l(chars, (char **)out_end, c_locale());
}

short_text scalar_format(tz_dtype dtype, scalar value) {
    short_text out;
    int digits = dtype_part(dtype) == TZ_F64 ? 17 : 9;
    locale_t users = uselocale(c_locale());
    if (dtype_is(dtype, COMPLEXES))
        snprintf(out.chars, sizeof out.chars, "%.*g%+.*gi", digits, value.real, digits, value.imaginary);
    else if (dtype_is(dtype, REALS))
        snprintf(out.chars, sizeof out.chars, "%.*g", digits, value.real);
    else if (dtype_is(dtype, SIGNED))
        snprintf(out.chars, sizeof out.chars, "%" PRId64, value.integer);
    else
        snprintf(out.chars, sizeof out.chars, "%" PRIu64, value.bits);
    uselocale(users);
    return out;
}
