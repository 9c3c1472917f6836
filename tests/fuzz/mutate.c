/* Nearly every change of bytes makes a program a syntax error. Changing a whole token, in one place or in
 * all, often gives one that still parses, and so reaches inference and the back ends. */
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static const char numbers[] = "0 0 1 1 2 3 4 5 7 16 17 33 -1 -2 257 65536 2147483647 2147483648 4294967296 "
                              "281474976710656 9223372036854775807 -9223372036854775808";
static const char dtypes[] =
    "i1 i8 i16 i32 i64 ui8 ui16 ui32 ui64 f16 bf16 f32 f64 complex<f32> complex<f64>";

typedef struct span {
    const char *first;
    size_t length;
} span;

static int is_in_name(int letter) {
    return isalnum(letter) || letter == '_';
}

static span run_around(span text, size_t at, int (*belongs)(int)) {
    size_t end = at;
    while (end < text.length && belongs((unsigned char)text.first[end]))
        end++;
    while (at < end && at > 0 && belongs((unsigned char)text.first[at - 1]))
        at--;
    return (span){text.first + at, end - at};
}

/* It is empty if the text has no such characters, or by bad luck. */
static span random_run(span text, int (*belongs)(int), unsigned *seed) {
    span found = {text.first, 0};
    for (int tries = 0; tries < 64 && found.length == 0; tries++)
        found = run_around(text, (size_t)rand_r(seed) % text.length, belongs);
    return found;
}

static span random_item(const char *list, unsigned *seed) {
    return random_run((span){list, strlen(list)}, isgraph, seed);
}

/* A number stands alone or beside an x, and is no part of %0 or f32. */
static bool is_whole(span text, span part) {
    const char *end = part.first + part.length;
    bool is_number = isdigit((unsigned char)*part.first);
    int before = part.first > text.first ? (unsigned char)part.first[-1] : ' ';
    int after = end < text.first + text.length ? (unsigned char)*end : ' ';
    return (before == 'x' || !(is_in_name(before) || (is_number && before == '%'))) &&
           (!is_in_name(after) || (is_number && after == 'x'));
}

/* Returns the new size, or 0 if it does not fit. */
static size_t replace(span text, span old, span fresh, bool everywhere, char *out, size_t capacity) {
    size_t size = 0;
    for (const char *next = text.first, *end = next + text.length; next < end;) {
        bool matches = everywhere ? (size_t)(end - next) >= old.length && *next == *old.first &&
                                        memcmp(next, old.first, old.length) == 0 &&
                                        is_whole(text, (span){next, old.length})
                                  : next == old.first;
        span piece = matches ? fresh : (span){next, 1};
        if (piece.length > capacity - size)
            return 0;
        memcpy(out + size, piece.first, piece.length);
        size += piece.length;
        next += matches ? old.length : 1;
    }
    return size;
}

static size_t change_token(span text, char *out, size_t capacity, unsigned seed) {
    int choice = rand_r(&seed) % 4;
    span old = choice < 2    ? random_run(text, isdigit, &seed)
               : choice == 2 ? random_run(text, is_in_name, &seed)
                             : random_item(dtypes, &seed);
    span fresh =
        choice == 2 ? random_run(text, is_in_name, &seed) : random_item(choice < 2 ? numbers : dtypes, &seed);
    bool everywhere = choice == 3 || rand_r(&seed) % 2;
    return old.length ? replace(text, old, fresh, everywhere, out, capacity) : 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    char *changed = size > 0 && seed % 3 ? malloc(capacity) : NULL;
    size_t length = changed ? change_token((span){(const char *)data, size}, changed, capacity, seed) : 0;
    bool differs = length > 0 && (length != size || memcmp(changed, data, size) != 0);
    if (differs)
        memcpy(data, changed, length);
    free(changed);
    return differs ? length : LLVMFuzzerMutate(data, size, capacity);
}
