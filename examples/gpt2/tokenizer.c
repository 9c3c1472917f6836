/* A pattern cuts the text into words. Each word starts as a token for each byte, and neighbours then merge,
 * in the order that merges.txt lists them. */
#include "tokenizer.h"

#include "input.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdbool.h>
#include <string.h>

/* Unicode's white space. PCRE2's \s would also take U+180E. */
#define SPACE "\\p{Z}\\t-\\r\\x85"

static const char WORD[] = "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^" SPACE "\\p{L}\\p{N}]+"
                           "|[" SPACE "]+(?![^" SPACE "])|[" SPACE "]+";
static const char END_OF_TEXT[] = "<|endoftext|>";

enum { BYTES = 256 };

typedef struct merge {
    int32_t left;
    int32_t right;
    int32_t result;
    int rank;
} merge;

/* What a token stands for: a byte, two other tokens, or else its own name. */
typedef struct meaning {
    enum { NAME, BYTE, PAIR } kind;
    const char *name; /* NULL for a number that is not used */
    unsigned char byte;
    int32_t left;
    int32_t right;
} meaning;

struct tokenizer {
    json_t *numbers; /* of the tokens, by name */
    meaning *meanings;
    int32_t byte_tokens[BYTES];
    merge *merges; /* sorted by their pairs */
    size_t merge_count;
    pcre2_code *word;
};

/* Reading. */

/* -1 if there is no such token. */
static int32_t token_named(const tokenizer *self, const char *name) {
    const json_t *number = json_object_get(self->numbers, name);
    return number ? (int32_t)json_integer_value(number) : -1;
}

/* A printable byte is named by its Latin-1 character, and the others by U+0100 and on. */
static void find_bytes(tokenizer *self, const char *path) {
    for (int byte = 0, spare = BYTES; byte < BYTES; byte++) {
        bool is_printable = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
        int code = is_printable ? byte : spare++;
        const char *name = code < 0x80 ? (char[]){(char)code, 0}
                                       : (char[]){(char)(0xC0 | code >> 6), (char)(0x80 | (code & 0x3F)), 0};
        int32_t token = self->byte_tokens[byte] = token_named(self, name);
        if (token < 0)
            fail("%s: it has no token \"%s\" for the byte %d, so it is not byte-level", path, name, byte);
        self->meanings[token].kind = BYTE;
        self->meanings[token].byte = (unsigned char)byte;
    }
}

static void read_vocabulary(tokenizer *self, const char *folder, int vocabulary) {
    char *path = path_in(folder, "vocab.json");
    self->numbers = read_object(path);
    self->meanings = allocate((size_t)vocabulary, sizeof *self->meanings);
    const char *name = NULL;
    json_t *number = NULL;
    json_object_foreach(self->numbers, name, number) {
        json_int_t token = json_is_integer(number) ? json_integer_value(number) : -1;
        if (token < 0 || token >= vocabulary || self->meanings[token].name)
            fail("%s: \"%s\" needs an integer of its own, below the model's vocab_size of %d", path, name,
                 vocabulary);
        self->meanings[token].name = name;
    }
    find_bytes(self, path);
    free(path);
}

/* line = [name " " name], or the header */
static bool add_merge(tokenizer *self, char *line) {
    char *left = strtok_r(line, " \t", &line);
    if (!left || strcmp(left, "#version:") == 0)
        return true;
    char *right = strtok_r(NULL, " \t", &line);
    if (!right || strtok_r(NULL, " \t", &line))
        return false;
    merge added = {token_named(self, left), token_named(self, right), .rank = (int)self->merge_count};
    memmove(left + strlen(left), right, strlen(right) + 1);
    added.result = token_named(self, left);
    if (added.left < 0 || added.right < 0 || added.result < 0)
        return false;
    self->merges[self->merge_count++] = added;
    self->meanings[added.result] = (meaning){PAIR, .left = added.left, .right = added.right};
    return true;
}

static int compare_pairs(const void *first, const void *second) {
    const merge *a = first;
    const merge *b = second;
    return a->left != b->left ? a->left - b->left : a->right - b->right;
}

/* Only a special token needs no merge, and none of those starts with the name of a space. */
static void require_all_merges(const tokenizer *self, const char *path, int vocabulary) {
    for (const meaning *it = self->meanings; it < self->meanings + vocabulary; it++)
        if (it->kind == NAME && it->name && strncmp(it->name, "Ġ", strlen("Ġ")) == 0)
            fail("%s: no line makes \"%s\", so it is cut short or belongs to another vocab.json", path,
                 it->name);
}

static void read_merges(tokenizer *self, const char *folder, int vocabulary) {
    char *path = path_in(folder, "merges.txt");
    char *text = read_text(path);
    self->merges = allocate(strlen(text) / strlen("a b"), sizeof *self->merges);
    char *rest = text;
    for (int number = 1; rest; number++) {
        if (!add_merge(self, cut_line(&rest)))
            fail("%s:%d: expected two tokens of vocab.json that together make a third", path, number);
    }
    require_all_merges(self, path, vocabulary);
    qsort(self->merges, self->merge_count, sizeof *self->merges, compare_pairs);
    free(text);
    free(path);
}

tokenizer *tokenizer_read(const char *folder, int vocabulary) {
    tokenizer *self = allocate(1, sizeof *self);
    read_vocabulary(self, folder, vocabulary);
    read_merges(self, folder, vocabulary);
    self->word =
        pcre2_compile((PCRE2_SPTR)WORD, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &(int){0}, &(size_t){0}, NULL);
    if (!self->word)
        fail("PCRE2 cannot compile the pattern for words");
    return self;
}

void tokenizer_free(tokenizer *self) {
    json_decref(self->numbers);
    pcre2_code_free(self->word);
    free(self->meanings);
    free(self->merges);
    free(self);
}

/* Encoding and decoding. */

static const merge *first_merge(const tokenizer *self, token_list word) {
    const merge *first = NULL;
    for (int i = 0; i + 1 < word.count; i++) {
        merge pair = {word.at[i], .right = word.at[i + 1]};
        const merge *found = bsearch(&pair, self->merges, self->merge_count, sizeof pair, compare_pairs);
        if (found && (!first || found->rank < first->rank))
            first = found;
    }
    return first;
}

static void apply_merge(const merge *rule, token_list *word) {
    int kept = 0;
    for (int i = 0; i < word->count; i++) {
        bool matches = i + 1 < word->count && word->at[i] == rule->left && word->at[i + 1] == rule->right;
        word->at[kept++] = matches ? rule->result : word->at[i];
        i += matches;
    }
    word->count = kept;
}

static void encode_word(const tokenizer *self, const char *bytes, size_t length, token_list *out) {
    token_list word = {out->at + out->count, (int)length};
    for (size_t i = 0; i < length; i++)
        word.at[i] = self->byte_tokens[(unsigned char)bytes[i]];
    for (const merge *rule; (rule = first_merge(self, word));)
        apply_merge(rule, &word);
    out->count += word.count;
}

/* Every character is in some word. The first match checks all of the UTF-8. */
static void encode_words(const tokenizer *self, const char *text, size_t length, token_list *out) {
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    for (size_t start = 0, end; start < length; start = end) {
        int status = pcre2_match(self->word, (PCRE2_SPTR)text, length, start, start ? PCRE2_NO_UTF_CHECK : 0,
                                 match, NULL);
        if (status < 0) {
            PCRE2_UCHAR reason[128];
            pcre2_get_error_message(status, reason, sizeof reason);
            fail("the prompt cannot be read as UTF-8 (%s)", (char *)reason);
        }
        end = pcre2_get_ovector_pointer(match)[1];
        encode_word(self, text + start, end - start, out);
    }
    pcre2_match_data_free(match);
}

token_list tokenizer_encode(const tokenizer *self, const char *text) {
    token_list tokens = {allocate(strlen(text), sizeof *tokens.at), 0};
    int32_t end_token = token_named(self, END_OF_TEXT);
    for (const char *end; end_token >= 0 && (end = strstr(text, END_OF_TEXT));
         text = end + strlen(END_OF_TEXT)) {
        encode_words(self, text, (size_t)(end - text), &tokens);
        tokens.at[tokens.count++] = end_token;
    }
    encode_words(self, text, strlen(text), &tokens);
    return tokens;
}

void tokenizer_write(const tokenizer *self, int32_t token, FILE *out) {
    const meaning *it = &self->meanings[token];
    if (it->kind == PAIR) {
        tokenizer_write(self, it->left, out);
        tokenizer_write(self, it->right, out);
    } else if (it->kind == BYTE) {
        fputc(it->byte, out);
    } else if (it->name) {
        fputs(it->name, out);
    }
}
