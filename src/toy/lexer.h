/* The tokens of Toy source. */
#ifndef TOY_LEXER_H
#define TOY_LEXER_H

#include "base/location.h"

/* Punctuation is its own character. */
enum {
    TOKEN_END = 256,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_DEF,
    TOKEN_STRUCT,
    TOKEN_VAR,
    TOKEN_RETURN,
    TOKEN_STRAY
};

typedef struct token {
    int kind;
    const char *first;
    const char *end;
    const char *line_start;
    int line;
} token;

typedef struct lexer {
    const char *end;
    token current;
    token previous;
} lexer;

/* Neither fails: what is no token is TOKEN_STRAY. */
lexer lexer_begin(byte_span source);
void lexer_advance(lexer *in);

#endif
