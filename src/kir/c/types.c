/* The names of types and values. */
#include "kir/c/printer.h"

#include <stdio.h>
#include <string.h>

bool c_is_new(const c_printer *printer, const char *name) {
    int *seen = map_slot(&printer->unit->defined, name, strlen(name));
    bool is_new = *seen == ABSENT;
    *seen = 0;
    return is_new;
}

short_text c_vector(const c_printer *printer, tz_dtype dtype, int lanes) {
    short_text name;
    snprintf(name.chars, sizeof name.chars, lanes == 1 ? "%s" : "%sx%d", tz_dtype_name(dtype), lanes);
    if (lanes > 1 && c_is_new(printer, name.chars))
        text_print(&printer->unit->definitions, "typedef %s %s __attribute__((vector_size(%d)));\n",
                   tz_dtype_name(dtype), name.chars, lanes * (int)tz_dtype_size(dtype));
    return name;
}

tz_dtype c_dtype(kir_type type) {
    return type == KIR_F32 ? TZ_F32 : type == KIR_F64 ? TZ_F64 : kir_lane_bytes(type) == 4 ? TZ_U32 : TZ_U64;
}

short_text c_type(const c_printer *printer, kir_type type) {
    return c_vector(printer, c_dtype(type), type == KIR_WORD ? 1 : printer->function->lanes);
}

short_text c_lane(const c_printer *printer, kir_value value, const char *lane) {
    short_text name;
    bool is_indexed =
        lane && printer->function->lanes > 1 && kir_at(printer->function, value)->type != KIR_WORD;
    snprintf(name.chars, sizeof name.chars, is_indexed ? "v%d[%s]" : "v%d", value, lane);
    return name;
}

void c_line(const c_printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_print(printer->out, "%*s", 4 * printer->depth, "");
    text_print_list(printer->out, format, arguments);
    text_print(printer->out, "\n");
    va_end(arguments);
}
