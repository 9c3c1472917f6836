/* Attributes, their aliases, and debug locations. */
#include "base/scalar.h"
#include "mlir/parser.h"

#include <string.h>

/* So that a message about an item can name its list. */
static void set_name(mlir_attribute *attribute, const char *name) {
    attribute->name = name;
    for (int i = 0; attribute->kind == MLIR_LIST && i < attribute->items.count; i++)
        if (!attribute->items.at[i].name)
            set_name(&attribute->items.at[i], name);
}

void add_item(parser *in, mlir_attribute *list, mlir_attribute item) {
    PUSH(in->owner, list->items, item);
}

void add_entry(parser *in, mlir_attribute *dictionary, const char *name, mlir_attribute value) {
    set_name(&value, name);
    add_item(in, dictionary, value);
}

/* entry: (bare-id | string) ('=' attribute)? */
void parse_entries(parser *in, const char *closer, mlir_attribute *dictionary) {
    for (int i = 0; another(in, closer, i); i++) {
        const char *name = peek(in) == '"' ? parse_string(in) : parse_word(in);
        add_entry(in, dictionary, name,
                  consume(in, "=") ? parse_attribute(in) : (mlir_attribute){.kind = MLIR_IGNORED});
    }
}

void parse_optional_entries(parser *in, mlir_attribute *dictionary) {
    if (!looks_at(in, "{-#") && consume(in, "{"))
        parse_entries(in, "}", dictionary);
}

static mlir_attribute parse_items(parser *in, const char *closer) {
    mlir_attribute list = {.kind = MLIR_LIST};
    while (another(in, closer, list.items.count))
        add_item(in, &list, parse_attribute(in));
    return list;
}

/* array: 'array' '<' type (':' attribute (',' attribute)*)? '>' */
static mlir_attribute parse_array(parser *in) {
    expect(in, "<");
    parse_type(in);
    consume(in, ":");
    return parse_items(in, ">");
}

/* In custom syntax, the colon after a number may be the one that begins the op's types. */
static const mlir_type *parse_optional_scalar_type(parser *in) {
    cursor before = in->here;
    const mlir_type *type =
        consume(in, ":") && looks_at_word(in) && !looks_at(in, "tensor") ? parse_type(in) : NULL;
    if (!type)
        in->here = before;
    return type;
}

/* scalar: number (':' type)? */
static mlir_attribute parse_scalar(parser *in) {
    number read = parse_number(in);
    const mlir_type *type = parse_optional_scalar_type(in);
    bool is_real = type && type->kind == MLIR_SCALAR && dtype_is(type->tensor.dtype, REALS);
    tz_dtype dtype = is_real ? type->tensor.dtype : read.is_integer ? TZ_I64 : TZ_F64;
    scalar stored;
    number_store(in, &read, dtype, &stored);
    return dtype == TZ_I64 ? INTEGER_ATTRIBUTE(stored.integer)
                           : (mlir_attribute){MLIR_REAL, .real = scalar_load(dtype, &stored, 0).real};
}

static mlir_attribute *alias_named(parser *in, byte_span name) {
    int *position = map_slot(&in->alias_names, name.data, name.size);
    if (*position == ABSENT)
        *position = PUSH(in->work, in->aliases, NEW(in->owner, mlir_attribute, 1));
    return in->aliases.at[*position];
}

/* alias-use: '#' name
 * dialect-attribute: '#' name ('<' anything '>')? */
static mlir_attribute parse_hashed(parser *in) {
    cursor place = in->here;
    byte_span name = parse_name(in, '#');
    if (peek(in) != '<' && !memchr(name.data, '.', name.size)) {
        const mlir_attribute *alias = alias_named(in, name);
        if (alias->kind == MLIR_UNDEFINED)
            FAIL_AT(in, place, TZ_INVALID_ARGUMENT, "this alias is not defined");
        return *alias;
    }
    mlir_attribute attribute = {.kind = MLIR_IGNORED};
    const char *word = memcpy(NEW(in->work, char, name.size), place.at + 1, name.size - 1);
    bool is_read = in->dialect->parse_attribute && in->dialect->parse_attribute(in, word, &attribute);
    if (!is_read && peek(in) == '<')
        skip_brackets(in);
    return attribute;
}

/* location: 'loc' '(' (alias-use | string ('(' location ')')? | anything) ')' */
const mlir_attribute *parse_optional_location(parser *in) {
    static const mlir_attribute nameless = {.kind = MLIR_IGNORED};
    if (!consume(in, "loc"))
        return NULL;
    cursor opening = in->here;
    const mlir_attribute *location = &nameless;
    expect(in, "(");
    if (peek(in) == '#') {
        location = alias_named(in, parse_name(in, '#'));
    } else if (peek(in) == '"') {
        mlir_attribute name = STRING_ATTRIBUTE(parse_string(in));
        location = peek(in) == ':' ? location : arena_copy(in->owner, &name, sizeof name);
    }
    in->here = opening;
    skip_brackets(in);
    return location;
}

/* A word with no meaning of its own is an enumerator, or a type such as f32. */
static mlir_attribute parse_worded(parser *in) {
    if (looks_at(in, "true") || looks_at(in, "false"))
        return INTEGER_ATTRIBUTE(parse_word(in)[0] == 't');
    if (consume(in, "dense"))
        return parse_dense(in);
    if (consume(in, "dense_resource"))
        return parse_dense_resource(in);
    if (consume(in, "array"))
        return parse_array(in);
    if (looks_at(in, "loc"))
        return *parse_optional_location(in);
    if (looks_at(in, "tensor") || looks_at(in, "tuple"))
        return (mlir_attribute){MLIR_TYPE, .type = parse_type(in)};
    if (!looks_at_word(in))
        expected(in, "an attribute");
    mlir_attribute word = STRING_ATTRIBUTE(parse_word(in));
    if (peek(in) == '<')
        skip_brackets(in);
    return word;
}

/* attribute: scalar | string | symbol | '[' attributes ']' | '{' entries '}' | type | alias-use |
 *            dialect-attribute | '<' anything '>' | dense | dense-resource | array | location | bare-id */
mlir_attribute parse_attribute(parser *in) {
    mlir_attribute attribute = {.kind = MLIR_IGNORED};
    descend(in);
    if (looks_at_number(in)) {
        attribute = parse_scalar(in);
    } else if (peek(in) == '"' || peek(in) == '@') {
        attribute = STRING_ATTRIBUTE(peek(in) == '"' ? parse_string(in) : parse_symbol(in));
    } else if (consume(in, "[")) {
        attribute = parse_items(in, "]");
    } else if (consume(in, "{")) {
        attribute.kind = MLIR_DICTIONARY;
        parse_entries(in, "}", &attribute);
    } else if (peek(in) == '(' || peek(in) == '!') {
        attribute = (mlir_attribute){MLIR_TYPE, .type = parse_type(in)};
    } else if (peek(in) == '#') {
        attribute = parse_hashed(in);
    } else if (peek(in) == '<') {
        skip_brackets(in);
    } else {
        attribute = parse_worded(in);
    }
    ascend(in);
    return attribute;
}

/* attribute-alias: '#' name '=' attribute */
void parse_attribute_alias(parser *in) {
    mlir_attribute *alias = alias_named(in, parse_name(in, '#'));
    expect(in, "=");
    mlir_attribute value = parse_attribute(in);
    set_name(&value, "alias");
    *alias = value;
}
