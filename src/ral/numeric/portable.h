/* What the routines need of an ISA, for any that has vectors of VECTOR_BYTES, or none. It is NEON's. */
#ifndef RAL_NUMERIC_PORTABLE_H
#define RAL_NUMERIC_PORTABLE_H

#include <stdint.h>
#ifdef __aarch64__
#include <arm_neon.h>
#endif

#define ROUTINE static
#define INLINE static inline __attribute__((always_inline))

enum { TILE_ROWS = 8, WORD_COUNT = VECTOR_BYTES / 4 };

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t words __attribute__((vector_size(VECTOR_BYTES)));

INLINE words word_numbers(void) {
    words numbers = {0};
    _Pragma("GCC unroll 16") for (int i = 0; i < WORD_COUNT; i++) numbers[i] = i;
    return numbers;
}

INLINE vector multiply_add(vector a, vector b, vector c) {
#ifdef __aarch64__
    union {
        vector whole;
        float32x4_t singles[VECTOR_BYTES / 16];
        float64x2_t doubles[VECTOR_BYTES / 16];
    } x = {a}, y = {b}, sum = {c};
    _Pragma("GCC unroll 4") for (int i = 0; i < VECTOR_BYTES / 16; i++) {
        if (sizeof(real) == 4)
            sum.singles[i] = vfmaq_f32(sum.singles[i], x.singles[i], y.singles[i]);
        else
            sum.doubles[i] = vfmaq_f64(sum.doubles[i], x.doubles[i], y.doubles[i]);
    }
    return sum.whole;
#else
    return a * b + c;
#endif
}

INLINE vector permute_words(vector a, words sources) {
    words permuted = {0};
    _Pragma("GCC unroll 16") for (int i = 0; i < WORD_COUNT; i++) permuted[i] =
        ((words)a)[sources[i] & (WORD_COUNT - 1)];
    return (vector)permuted;
}

INLINE vector load_words(const void *from, int count) {
    words loaded = {0};
    for (int i = 0; i < count; i++) {
        int32_t word;
        __builtin_memcpy(&word, (const int32_t *)from + i, sizeof word);
        loaded[i] = word;
    }
    return (vector)loaded;
}

INLINE void store_words(void *to, int count, vector a) {
    for (int i = 0; i < count; i++) {
        int32_t word = ((words)a)[i];
        __builtin_memcpy((int32_t *)to + i, &word, sizeof word);
    }
}

#endif
