/* Types and tensors as MLIR text. */
#include "base/number.h"
#include "mlir/module.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* More elements than this are for no reader, and hexadecimal is quicker. */
enum { MOST_LISTED = 100 };

const char *mlir_dtype_name(tz_dtype dtype) {
    static const char *const names[DTYPE_COUNT] = {"i1",   "i8",   "i16",  "i32",          "i64",
                                                   "ui8",  "ui16", "ui32", "ui64",         "f16",
                                                   "bf16", "f32",  "f64",  "complex<f32>", "complex<f64>"};
    return names[dtype];
}

void mlir_print_type(text *out, const tensor_type *type) {
    text_print(out, "tensor<");
    for (int axis = 0; axis < type->shape.count; axis++)
        text_print(out, "%" PRId64 "x", type->shape.at[axis]);
    text_print(out, "%s>", mlir_dtype_name(type->dtype));
}

/* As MLIR does: seven digits where they are enough, a point in every real, and NaN and infinity as bits. */
static void print_real(text *out, tz_dtype dtype, const char *element) {
    scalar value = scalar_load(dtype, element, 0);
    if (!isfinite(value.real)) {
        text_print(out, "0x%" PRIX64,
                   scalar_load(dtype_integer(UNSIGNED, dtype_bits(dtype)), element, 0).bits);
        return;
    }
    size_t start = out->length;
    text_print(out, "%e", value.real);
    if (scalar_round(dtype, (scalar){.real = real_parse(text_string(out) + start, NULL)}).real == value.real)
        return;
    out->length = start;
    short_text digits = scalar_format(dtype, value);
    int whole = (int)strcspn(digits.chars, ".e");
    text_print(out, "%.*s%s%s", whole, digits.chars, digits.chars[whole] == '.' ? "" : ".0",
               digits.chars + whole);
}

static const char *print_element(text *out, tz_dtype dtype, const char *element) {
    if (dtype_is(dtype, COMPLEXES)) {
        text_print(out, "(");
        print_real(out, dtype_part(dtype), element);
        text_print(out, ", ");
        print_real(out, dtype_part(dtype), element + tz_dtype_size(dtype) / 2);
        text_print(out, ")");
    } else if (dtype_is(dtype, REALS)) {
        print_real(out, dtype, element);
    } else if (dtype == TZ_BOOL) {
        text_print(out, *element ? "true" : "false");
    } else {
        text_print(out, "%s", SCALAR_TEXT(dtype, scalar_load(dtype, element, 0)));
    }
    return element + tz_dtype_size(dtype);
}

static const char *print_nest(text *out, const tensor_type *type, int axis, const char *next) {
    if (axis == type->shape.count)
        return print_element(out, type->dtype, next);
    for (int64_t i = 0; i < type->shape.at[axis]; i++) {
        text_print(out, i ? ", " : "[");
        next = print_nest(out, type, axis + 1, next);
    }
    text_print(out, "]");
    return next;
}

static void print_blob(text *out, byte_span elements) {
    text_print(out, "\"0x");
    char *digits = text_reserve(out, 2 * elements.size);
    for (size_t i = 0; i < 2 * elements.size; i++)
        digits[i] =
            "0123456789ABCDEF"[((const unsigned char *)elements.data)[i / 2] >> (i % 2 ? 0 : 4) & 0xF];
    out->length += 2 * elements.size;
    text_print(out, "\"");
}

/* Bools are always listed, because versions of MLIR disagree on their bytes. */
void mlir_print_elements(text *out, const tensor_type *type, byte_span elements) {
    text_print(out, "dense<");
    if (type_elements(type) > 0 && elements.size == tz_dtype_size(type->dtype))
        print_element(out, type->dtype, elements.data);
    else if (type_elements(type) > MOST_LISTED && type->dtype != TZ_BOOL)
        print_blob(out, elements);
    else if (type_elements(type) > 0)
        print_nest(out, type, 0, elements.data);
    text_print(out, ">");
}
