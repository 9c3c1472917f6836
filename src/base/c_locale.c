#include "base/c_locale.h"

#include <stdio.h>

/* glibc and musl both answer this with a static object, so it cannot fail and need not be freed. */
locale_t c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

int format_list(char *out_chars, size_t capacity, const char *format, va_list arguments) {
    locale_t hosts = uselocale(c_locale());
    int length = vsnprintf(out_chars, capacity, format, arguments);
    uselocale(hosts);
    return length;
}
