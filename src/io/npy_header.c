/* The header of an npy file, which is a Python literal:
 *     {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } */
#include "io/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* NumPy has no bf16 of its own, and saves that of ml_dtypes, which JAX uses, as two raw bytes. */
static const char *const codes[DTYPE_COUNT] = {
    [TZ_BOOL] = "b1", [TZ_I8] = "i1",  [TZ_I16] = "i2", [TZ_I32] = "i4", [TZ_I64] = "i8",
    [TZ_U8] = "u1",   [TZ_U16] = "u2", [TZ_U32] = "u4", [TZ_U64] = "u8", [TZ_F16] = "f2",
    [TZ_BF16] = "V2", [TZ_F32] = "f4", [TZ_F64] = "f8", [TZ_C64] = "c8", [TZ_C128] = "c16",
};

const char *npy_code(tz_dtype dtype) {
    return codes[dtype];
}

typedef struct parser {
    const char *file;
    const char *next;
} parser;

static void skip_space(parser *in) {
    in->next += strspn(in->next, " \t\r\n");
}

static bool accept(parser *in, const char *token) {
    skip_space(in);
    bool is_next = strncmp(in->next, token, strlen(token)) == 0;
    in->next += is_next ? strlen(token) : 0;
    return is_next;
}

static void expect(const parser *in, bool is_there, const char *what) {
    REQUIRE(is_there, "%s: its npy header is malformed: expected %s", in->file, what);
}

/* string = "'" characters "'" | '"' characters '"' */
static short_text parse_string(parser *in) {
    expect(in, accept(in, "'") || accept(in, "\""), "a string");
    char quote = in->next[-1];
    short_text string = {{0}};
    for (size_t i = 0; *in->next != quote; i++) {
        expect(in, *in->next >= ' ' && *in->next <= '~' && i + 1 < sizeof string.chars,
               "the end of a string");
        string.chars[i] = *in->next++;
    }
    in->next++;
    return string;
}

static const char *describe_unsupported(const char *code) {
    switch (code[0]) {
    case 'O':
        return "pickled Python objects";
    case 'S':
    case 'U':
        return "strings";
    case 'M':
    case 'm':
        return "dates or durations";
    case 'V':
        return "raw bytes, or a narrow type such as float8";
    case 'f':
    case 'c':
        return "floats of another width";
    default:
        return "an unknown type";
    }
}

/* descr = string | list of fields */
static void parse_descr(parser *in, encoding *out) {
    if (accept(in, "[") || accept(in, "("))
        fail(TZ_UNSUPPORTED, "%s: its dtype is structured: save each field as an array of its own", in->file);
    short_text descr = parse_string(in);
    const char *code = descr.chars + (strspn(descr.chars, "<>|=") > 0);
    out->is_big_endian = descr.chars[0] == '>';
    for (out->type.dtype = 0; (int)out->type.dtype < DTYPE_COUNT; out->type.dtype++)
        if (strcmp(code, codes[out->type.dtype]) == 0)
            return;
    fail(TZ_UNSUPPORTED, "%s: its dtype '%s' (%s) is not supported: convert it with astype before saving",
         in->file, descr.chars, describe_unsupported(code));
}

/* order = "True" | "False" */
static void parse_order(parser *in, encoding *out) {
    out->is_column_major = accept(in, "True");
    expect(in, out->is_column_major || accept(in, "False"), "True or False");
}

/* Ends an item of a list, whose last comma is optional. */
static void end_item(parser *in, char closer) {
    expect(in, accept(in, ",") || *in->next == closer, "a comma");
}

/* shape = "(" { digits [ "L" ] "," } ")"
 * Python 2 wrote the L. A size that overflows saturates, and type_check then refuses it. */
static void parse_shape(parser *in, encoding *out) {
    expect(in, accept(in, "("), "a tuple for the shape");
    while (!accept(in, ")")) {
        expect(in, *in->next >= '0' && *in->next <= '9', "a size of 0 or more");
        dims_push(&out->type.shape, strtoll(in->next, (char **)&in->next, 10));
        accept(in, "L");
        end_item(in, ')');
    }
}

static const struct {
    const char *key;
    void (*parse)(parser *in, encoding *out);
} fields[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};

/* header = "{" { string ":" value "," } "}" */
encoding npy_parse_header(const char *file, const char *header) {
    const char *const each_key = "'descr', 'fortran_order' and 'shape', once each";
    parser *in = &(parser){file, header};
    encoding stored = {0};
    unsigned seen = 0;
    expect(in, accept(in, "{"), "a dictionary");
    while (!accept(in, "}")) {
        short_text key = parse_string(in);
        int found = 0;
        while (found < COUNT_OF(fields) && strcmp(key.chars, fields[found].key) != 0)
            found++;
        expect(in, found < COUNT_OF(fields) && !(seen & 1U << found), each_key);
        seen |= 1U << found;
        expect(in, accept(in, ":"), "a colon");
        fields[found].parse(in, &stored);
        end_item(in, '}');
    }
    expect(in, __builtin_popcount(seen) == COUNT_OF(fields), each_key);
    skip_space(in);
    expect(in, !*in->next, "only spaces after the dictionary");
    type_check(file, &stored.type);
    return stored;
}

/* Version 1.0, whose 16-bit length is enough for any shape. It aligns the elements, for mapping. */
text npy_preamble(arena *owner, const tensor_type *type) {
    enum { HEADER_START = 10, ALIGNMENT = 64 };
    text out = {.owner = owner};
    text_append(&out, NPY_MAGIC "\1\0\0\0", HEADER_START);
    text_print(&out, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
               tz_dtype_size(type->dtype) == 1 ? '|' : '<', codes[type->dtype]);
    for (int axis = 0; axis < type->shape.count; axis++)
        text_print(&out, "%s%" PRId64, axis ? ", " : "", type->shape.at[axis]);
    text_print(&out, "%s), }", type->shape.count == 1 ? "," : "");
    text_print(&out, "%*s", (int)(ALIGNMENT - out.length % ALIGNMENT), "\n");
    uint16_t length = (uint16_t)(out.length - HEADER_START);
    memcpy(out.chars + HEADER_START - sizeof length, &length, sizeof length);
    return out;
}
