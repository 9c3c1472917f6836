/* What the routines need of an ISA, for AVX-512. */
#ifndef RAL_NUMERIC_AVX512_H
#define RAL_NUMERIC_AVX512_H

#include <immintrin.h>
#include <stdint.h>

#define ROUTINE static __attribute__((target("avx512f,fma")))
#define INLINE ROUTINE inline __attribute__((always_inline))

enum { VECTOR_BYTES = 64, TILE_ROWS = 8 };

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t words __attribute__((vector_size(VECTOR_BYTES)));

INLINE words word_numbers(void) {
    return (words){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

INLINE vector multiply_add(vector a, vector b, vector c) {
    return sizeof(real) == 4 ? (vector)_mm512_fmadd_ps((__m512)a, (__m512)b, (__m512)c)
                             : (vector)_mm512_fmadd_pd((__m512d)a, (__m512d)b, (__m512d)c);
}

INLINE vector permute_words(vector a, words sources) {
    return (vector)_mm512_permutexvar_ps((__m512i)sources, (__m512)a);
}

INLINE vector load_words(const void *from, int count) {
    return (vector)_mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

INLINE void store_words(void *to, int count, vector a) {
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), (__m512)a);
}

#endif
