/* GPT-2's byte-level byte-pair encoding, from vocab.json and merges.txt. */
#ifndef GPT2_TOKENIZER_H
#define GPT2_TOKENIZER_H

#include <stdint.h>
#include <stdio.h>

typedef struct tokenizer tokenizer;

typedef struct token_list {
    int32_t *at;
    int count;
} token_list;

/* Fails unless every token's number is below `vocabulary`. */
tokenizer *tokenizer_read(const char *folder, int vocabulary);
void tokenizer_free(tokenizer *self);

/* Fails unless the text is UTF-8. The caller frees the list. */
token_list tokenizer_encode(const tokenizer *self, const char *text);
/* A token's bytes, which may be only part of a character. */
void tokenizer_write(const tokenizer *self, int32_t token, FILE *out);

#endif
