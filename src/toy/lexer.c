#include "toy/lexer.h"

#include <string.h>

static char char_at(const lexer *in, const char *at) {
    return (char)(at < in->end ? *at : '\0');
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool continues_name(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}

static const char *skip_while(const lexer *in, const char *at, bool (*belongs)(char)) {
    while (belongs(char_at(in, at)))
        at++;
    return at;
}

/* comment: '#' anything, to the end of the line */
static void skip_blanks(const lexer *in, token *next) {
    bool in_comment = false;
    for (const char *at = next->first; at < in->end; next->first = ++at) {
        if (*at == '\n' || (*at == '\r' && char_at(in, at + 1) != '\n')) {
            next->line += next->line < INT32_MAX;
            next->line_start = at + 1;
            in_comment = false;
        } else if (*at == '#') {
            in_comment = true;
        } else if (!in_comment && *at != ' ' && (*at < '\t' || *at > '\r')) {
            return;
        }
    }
}

/* number: (digit+ ('.' digit*)? | '.' digit+) ([eE] [+-]? digit+)? */
static void scan_number(const lexer *in, token *next) {
    const char *at = skip_while(in, next->first, is_digit);
    if (char_at(in, at) == '.')
        at = skip_while(in, at + 1, is_digit);
    if (char_at(in, at) == 'e' || char_at(in, at) == 'E') {
        const char *digits = at + 1 + (char_at(in, at + 1) == '+' || char_at(in, at + 1) == '-');
        at = is_digit(char_at(in, digits)) ? skip_while(in, digits, is_digit) : at;
    }
    next->end = skip_while(in, at + (char_at(in, at) == '.'), continues_name);
    next->kind = next->end == at ? TOKEN_NUMBER : TOKEN_STRAY;
}

/* name: (letter | '_') (letter | digit | '_')* */
static void scan_name(const lexer *in, token *next) {
    static const char *const keywords[] = {"def", "struct", "var", "return"};
    next->end = skip_while(in, next->first, continues_name);
    next->kind = TOKEN_NAME;
    size_t length = (size_t)(next->end - next->first);
    for (int i = 0; i < COUNT_OF(keywords); i++)
        if (length == strlen(keywords[i]) && memcmp(next->first, keywords[i], length) == 0)
            next->kind = TOKEN_DEF + i;
}

void lexer_advance(lexer *in) {
    token *next = &in->current;
    in->previous = *next;
    next->first = next->end;
    skip_blanks(in, next);
    char first = char_at(in, next->first);
    if (is_digit(first) || (first == '.' && is_digit(char_at(in, next->first + 1)))) {
        scan_number(in, next);
    } else if (continues_name(first)) {
        scan_name(in, next);
    } else {
        next->kind = next->first == in->end ? TOKEN_END : first > ' ' && first <= '~' ? first : TOKEN_STRAY;
        next->end = next->first + (next->kind != TOKEN_END);
    }
}

lexer lexer_begin(byte_span source) {
    const char *first = source.data;
    lexer in = {first + source.size, .current = {TOKEN_END, first, first, first, 1}};
    lexer_advance(&in);
    return in;
}
