/* The library reads and writes text in the C locale, whatever the host's is. */
#ifndef BASE_C_LOCALE_H
#define BASE_C_LOCALE_H

#include <locale.h>
#include <stdarg.h>
#include <stddef.h>

locale_t c_locale(void);
/* vsnprintf */
int format_list(char *out_chars, size_t capacity, const char *format, va_list arguments);

#endif
