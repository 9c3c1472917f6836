/* Vectors of elements. A complex number keeps its two parts side by side, as it does in memory. */
#ifndef RAL_NUMERIC_VECTOR_H
#define RAL_NUMERIC_VECTOR_H

#include "ral/numeric/numeric.h"

#define UNROLLED_FOR(...) _Pragma("GCC unroll 8") for (__VA_ARGS__)

enum {
    PARTS = sizeof(element) == sizeof(real) ? 1 : 2,
    LANES = VECTOR_BYTES / sizeof(element),
    PART_WORDS = sizeof(real) / sizeof(int32_t),
    ELEMENT_WORDS = PARTS * PART_WORDS,
};

typedef vector unaligned_vector __attribute__((aligned(sizeof(real)), may_alias));

INLINE element element_of(real real_part, real imaginary_part) {
    union {
        real parts[2];
        element whole;
    } both = {{real_part, imaginary_part}};
    return both.whole;
}

INLINE element conjugate(element a) {
    return element_of(__real__ a, -__imag__ a);
}

/* Without C's recovery of infinities, as the vectors multiply. */
INLINE element product(element a, element b) {
    return PARTS == 1 ? a * b
                      : element_of(__real__ a * __real__ b - __imag__ a * __imag__ b,
                                   __real__ a * __imag__ b + __imag__ a * __real__ b);
}

INLINE vector spread(real value) {
    return value - (vector){0};
}

/* These two touch no more than `count` elements, which may be more than a vector has. */
INLINE vector load(const element *from, int64_t count) {
    if (count >= LANES)
        return *(const unaligned_vector *)from;
    return load_words(from, (int)count * ELEMENT_WORDS);
}

INLINE void store(element *to, int64_t count, vector a) {
    if (count >= LANES)
        *(unaligned_vector *)to = a;
    else
        store_words(to, (int)count * ELEMENT_WORDS, a);
}

INLINE vector swap_parts(vector a) {
    return permute_words(a, word_numbers() ^ PART_WORDS);
}

/* swap_parts(a) * signs_of_i() is i a. */
INLINE vector signs_of_i(void) {
    static const real signs[] = {-1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1};
    return *(const unaligned_vector *)signs;
}

/* sum + a factor */
INLINE vector add_multiple(vector sum, vector a, element factor) {
    sum = multiply_add(a, spread(__real__ factor), sum);
    return PARTS == 1 ? sum : multiply_add(swap_parts(a), signs_of_i() * __imag__ factor, sum);
}

INLINE vector divide(vector a, element divisor) {
    return PARTS == 1 ? a / __real__ divisor : add_multiple((vector){0}, a, 1 / divisor);
}

#endif
