/* What the routines need of an ISA, for AVX2. */
#ifndef RAL_NUMERIC_AVX2_H
#define RAL_NUMERIC_AVX2_H

#include <immintrin.h>
#include <stdint.h>

#define ROUTINE static __attribute__((target("avx2,fma")))
#define INLINE ROUTINE inline __attribute__((always_inline))

enum { VECTOR_BYTES = 32, TILE_ROWS = 4 };

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t words __attribute__((vector_size(VECTOR_BYTES)));

INLINE words word_numbers(void) {
    return (words){0, 1, 2, 3, 4, 5, 6, 7};
}

INLINE vector multiply_add(vector a, vector b, vector c) {
    return sizeof(real) == 4 ? (vector)_mm256_fmadd_ps((__m256)a, (__m256)b, (__m256)c)
                             : (vector)_mm256_fmadd_pd((__m256d)a, (__m256d)b, (__m256d)c);
}

INLINE vector permute_words(vector a, words sources) {
    return (vector)_mm256_permutevar8x32_ps((__m256)a, (__m256i)sources);
}

INLINE vector load_words(const void *from, int count) {
    return (vector)_mm256_maskload_ps(from, (__m256i)(word_numbers() < count));
}

INLINE void store_words(void *to, int count, vector a) {
    _mm256_maskstore_ps(to, (__m256i)(word_numbers() < count), (__m256)a);
}

#endif
