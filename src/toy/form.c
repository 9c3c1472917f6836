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

/* The first op of either dialect decides. The string in loc("toy.add") is no op. */
static bool is_in_dialect(const char *first, const char *end) {
    bool in_comment = false;
    for (const char *at = first; at < end; at++) {
        in_comment =
            *at != '\n' && *at != '\r' && (in_comment || (*at == '/' && at > first && at[-1] == '/'));
        if (in_comment || !is_in_word(*at))
            continue;
        bool is_location = at - first >= 2 && at[-2] == '(' && at[-1] == '"';
        byte_span word = {at, 1};
        for (; at + 1 < end && is_in_word(at[1]); at++)
            word.size++;
        if (begins_with(word, "stablehlo."))
            return false;
        if (!is_location && (begins_with(word, "toy.func") || toy_op_named(word.data, word.size) != ABSENT))
            return true;
    }
    return false;
}

toy_form toy_form_of(const char *file, byte_span source) {
    const char *suffix = strrchr(file, '.');
    int first = lexer_begin(source).current.kind;
    if ((suffix && strcasecmp(suffix, ".toy") == 0) || first == TOKEN_DEF || first == TOKEN_STRUCT)
        return TOY_SOURCE;
    return is_in_dialect(source.data, (const char *)source.data + source.size) ? TOY_DIALECT : NOT_TOY;
}
