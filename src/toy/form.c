/* Telling Toy from StableHLO. */
#include "base/encoding.h"
#include "toy/dialect.h"
#include "toy/entry.h"
#include "toy/lexer.h"

#include <strings.h>

static bool is_in_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           (c && strchr("_.$@%#", c));
}

static const char *line_end(const char *at, const char *end) {
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    return at;
}

static const char *closing_quote(const char *at, const char *end) {
    while (at < end && *at != '"')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

static const char *skip_spaces(const char *at, const char *end) {
    while (at < end && (*at == ' ' || (*at >= '\t' && *at <= '\r')))
        at++;
    return at;
}

/* These follow the name of a generic op, and no other string. */
static bool looks_at_operands(const char *at, const char *end) {
    at = skip_spaces(at, end);
    if (at == end || *at != '(')
        return false;
    at = skip_spaces(at + 1, end);
    return at < end && (*at == '%' || *at == ')');
}

/* Moves past one token or comment, and gives what in it could be the name of an op. */
static byte_span take_name(const char **next, const char *end) {
    const char *first = (*next)++;
    if (*first == '"') {
        const char *quote = closing_quote(*next, end);
        *next = quote + (quote < end);
        return (byte_span){first + 1, looks_at_operands(*next, end) ? (size_t)(quote - first - 1) : 0};
    }
    if (*first == '/' && *next < end && **next == '/')
        *next = line_end(*next, end);
    while (is_in_word(*first) && *next < end && is_in_word(**next))
        ++*next;
    return (byte_span){first, is_in_word(*first) ? (size_t)(*next - first) : 0};
}

/* The first op of either dialect decides. */
static bool is_in_dialect(const char *next, const char *end) {
    while (next < end) {
        byte_span name = take_name(&next, end);
        if (begins_with(name, "stablehlo."))
            return false;
        if (begins_with(name, "toy.") &&
            (begins_with(name, "toy.func") || toy_op_named(name.data, name.size) != ABSENT))
            return true;
    }
    return false;
}

bool toy_is_source(const char *file, byte_span start) {
    const char *suffix = strrchr(file, '.');
    int first = lexer_begin(start).current.kind;
    return (suffix && strcasecmp(suffix, ".toy") == 0) || first == TOKEN_DEF || first == TOKEN_STRUCT;
}

toy_form toy_form_of(const char *file, byte_span source) {
    if (toy_is_source(file, source))
        return TOY_SOURCE;
    return is_in_dialect(source.data, (const char *)source.data + source.size) ? TOY_DIALECT : NOT_TOY;
}
