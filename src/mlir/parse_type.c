/* Types. Each spelling is kept once. */
#include "base/dtype.h"
#include "mlir/parser.h"
#include "txpr/txpr.h"

#include <string.h>

enum { MOST_MEMBERS = 1 << 20, LONGEST_SPELLING = 200 };

void mlir_require_known(const mlir_type *type) {
    if (type->kind == MLIR_FOREIGN)
        fail(TZ_UNSUPPORTED, "the type %s is not supported", type->lacked);
}

static const char *spell(parser *in, const char *first, const char *end) {
    size_t length = (size_t)min64(end - first, LONGEST_SPELLING);
    return memcpy(NEW(in->owner, char, length + 1), first, length);
}

/* Where the text up to the cursor stops, blanks aside. */
static const char *last_read(const parser *in) {
    const char *end = in->here.at;
    while (strchr(" \t\r\n", end[-1]))
        end--;
    return end;
}

/* scalar: bare-id | 'complex' '<' bare-id '>' */
static void parse_scalar(parser *in, mlir_type *out_type) {
    const char *first = in->here.at;
    if (!looks_at_word(in))
        expected(in, "a type");
    const char *name = parse_word(in);
    if (strcmp(name, "complex") == 0 && consume(in, "<")) {
        const char *part = parse_word(in);
        expect(in, ">");
        name = strcmp(part, "f32") == 0 ? "complex<f32>" : strcmp(part, "f64") == 0 ? "complex<f64>" : "";
    } else if (peek(in) == '<') {
        skip_brackets(in);
    }
    name = strcmp(name, "index") == 0 ? "i64" : name + (strncmp(name, "si", 2) == 0);
    for (tz_dtype dtype = TZ_BOOL; dtype <= TZ_C128; dtype++) {
        if (strcmp(name, mlir_dtype_name(dtype)) == 0) {
            out_type->tensor.dtype = dtype;
            return;
        }
    }
    out_type->kind = MLIR_FOREIGN;
    out_type->lacked = spell(in, first, last_read(in));
}

/* size: '?' | digit+ */
static int64_t parse_size(parser *in) {
    if (consume(in, "?"))
        return UNKNOWN_SIZE;
    int64_t size = 0;
    const char *next = in->here.at;
    for (; next < in->end && *next >= '0' && *next <= '9'; next++)
        size = min64(10 * size + *next - '0', LARGEST_SIZE + 1);
    if (size > LARGEST_SIZE)
        FAIL_AT(in, in->here, TZ_LIMIT_EXCEEDED, "this size is over the limit of 2^48");
    advance(in, next);
    return size;
}

static void expect_times(parser *in) {
    if (peek(in) != 'x')
        expected(in, "'x'");
    advance(in, in->here.at + 1);
}

/* tensor: 'tensor' '<' ('*' 'x' | (size 'x')*) type (',' attribute)? '>' */
static void parse_tensor(parser *in, mlir_type *out_type) {
    expect(in, "<");
    out_type->kind = consume(in, "*") ? MLIR_UNRANKED : MLIR_TENSOR;
    if (out_type->kind == MLIR_UNRANKED)
        expect_times(in);
    while (peek(in) == '?' || looks_at_number(in)) {
        if (out_type->tensor.shape.count == TZ_MAX_RANK)
            FAIL_AT(in, in->here, TZ_LIMIT_EXCEEDED, "this tensor has more axes than the limit of %d",
                    TZ_MAX_RANK);
        dims_push(&out_type->tensor.shape, parse_size(in));
        expect_times(in);
    }
    const mlir_type *element = parse_type(in);
    out_type->tensor.dtype = element->tensor.dtype;
    if (element->kind != MLIR_SCALAR) {
        out_type->kind = MLIR_FOREIGN;
        out_type->lacked = element->spelling;
    }
    if (consume(in, ","))
        parse_attribute(in);
    expect(in, ">");
}

static mlir_types parse_list(parser *in, const char *opener, const char *closer) {
    mlir_types types = {0};
    expect(in, opener);
    while (another(in, closer, types.count)) {
        const mlir_type *type = parse_type(in);
        PUSH(in->owner, types, type);
    }
    return types;
}

/* tuple: 'tuple' '<' types? '>'. Aliases could make one huge or deep in a few lines. */
static void parse_tuple(parser *in, mlir_type *out_type) {
    cursor place = in->here;
    *out_type = (mlir_type){MLIR_TUPLE, .members = parse_list(in, "<", ">")};
    for (int i = 0; i < out_type->members.count; i++) {
        const mlir_type *member = out_type->members.at[i];
        out_type->leaf_count += member->leaf_count;
        out_type->size += 1 + member->size;
        out_type->depth = (int)max64(out_type->depth, member->depth + 1);
        if (out_type->size > MOST_MEMBERS || out_type->depth > DEEPEST_NESTING)
            FAIL_AT(in, place, TZ_LIMIT_EXCEEDED, "this tuple is over the limit of %d members or %d levels",
                    MOST_MEMBERS, DEEPEST_NESTING);
    }
}

/* dialect-type: '!' name ('<' anything '>')? */
static void parse_dialect_type(parser *in, mlir_type *out_type) {
    cursor place = in->here;
    if (consume(in, "!stablehlo.token")) {
        *out_type = (mlir_type){MLIR_TOKEN, .tensor = {TZ_BOOL, TZ_DIMS(0)}, .leaf_count = 1};
        return;
    }
    byte_span name = parse_name(in, '!');
    int alias = map_get(&in->type_spellings, name.data, name.size);
    if (peek(in) == '<') {
        skip_brackets(in);
    } else if (alias != ABSENT) {
        *out_type = *in->types.at[alias];
        return;
    } else if (!memchr(name.data, '.', name.size)) {
        FAIL_AT(in, place, TZ_INVALID_ARGUMENT, "this type alias is not defined");
    }
    out_type->kind = MLIR_FOREIGN;
    out_type->lacked = spell(in, place.at, last_read(in));
}

/* type: tensor | tuple | dialect-type | '(' types? ')' '->' result-types | scalar */
const mlir_type *parse_type(parser *in) {
    const char *first = in->here.at;
    mlir_type type = {MLIR_SCALAR, .leaf_count = 1};
    descend(in);
    if (consume(in, "tensor")) {
        parse_tensor(in, &type);
    } else if (consume(in, "tuple") || (in->dialect->tuple_name && consume(in, in->dialect->tuple_name))) {
        parse_tuple(in, &type);
    } else if (peek(in) == '!') {
        parse_dialect_type(in, &type);
    } else if (peek(in) == '(') {
        type.kind = MLIR_FUNCTION;
        type.members = parse_list(in, "(", ")");
        expect(in, "->");
        type.results = parse_result_types(in);
    } else {
        parse_scalar(in, &type);
    }
    ascend(in);

    const char *end = last_read(in);
    int *position = map_slot(&in->type_spellings, first, (size_t)(end - first));
    if (*position == ABSENT) {
        type.spelling = spell(in, first, end);
        const mlir_type *kept = arena_copy(in->owner, &type, sizeof type);
        *position = PUSH(in->work, in->types, kept);
    }
    return in->types.at[*position];
}

/* types: type (',' type)* */
mlir_types parse_types(parser *in) {
    mlir_types types = {0};
    do {
        const mlir_type *type = parse_type(in);
        PUSH(in->owner, types, type);
    } while (consume(in, ","));
    return types;
}

/* result-types: type | '(' types? ')' */
mlir_types parse_result_types(parser *in) {
    if (peek(in) == '(')
        return parse_list(in, "(", ")");
    const mlir_type *type = parse_type(in);
    return (mlir_types){arena_copy(in->owner, &type, sizeof(void *)), 1, 1};
}

/* type-alias: '!' name '=' type */
void parse_type_alias(parser *in) {
    byte_span name = parse_name(in, '!');
    expect(in, "=");
    const mlir_type *type = parse_type(in);
    *map_slot(&in->type_spellings, name.data, name.size) = PUSH(in->work, in->types, type);
}
