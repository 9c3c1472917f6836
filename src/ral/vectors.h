/* What Kir needs once it is printed as C. Only such code includes this. */
#ifndef RAL_VECTORS_H
#define RAL_VECTORS_H

#include <stdint.h>

/* Each operation has a portable form, so these say only which quicker ones can be used. */
#if defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#define HAS_AVX2
#include <immintrin.h>
#endif
#if defined(HAS_AVX2) && defined(__AVX512VL__) && defined(__AVX512BW__) && defined(__AVX512DQ__)
#define HAS_AVX512
#endif
#ifdef __aarch64__
#define HAS_NEON
#include <arm_neon.h>
#endif

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef float f32;
typedef double f64;

#define OPERATION static inline __attribute__((always_inline))
#define EACH_LANE(count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)
/* The value at an address, whatever its alignment and whatever was stored there. */
#define AT(type, address) (((struct __attribute__((packed, may_alias)) { type value; } *)(address))->value)
#define BITS(source, result, x)                                                                              \
    (((union {                                                                                               \
         source from;                                                                                        \
         result to;                                                                                          \
     }){x})                                                                                                  \
         .to)

/* GCC would read a vector from memory again for each of its uses, and so starve the multiply-adds. These take
 * vectors of 32 and 64 bytes. */
#ifdef HAS_AVX2
#define HOLD_32(x) __asm__("" : "+v"(x))
#else
#define HOLD_32(x)
#endif
#ifdef HAS_AVX512
#define HOLD_64(x) __asm__("" : "+v"(x))
#else
#define HOLD_64(x)
#endif

OPERATION f32 from_half(u32 half) {
    u32 magnitude = (half & 0x7FFF) << 13;
    u32 bits = (half & 0x7C00) == 0x7C00 ? magnitude | 0x7F800000 | (half & 0x3FF ? 0x400000 : 0)
               : half & 0x7C00           ? magnitude + (112 << 23)
                                         : BITS(f32, u32, (f32)(half & 0x3FF) * 0x1p-24f);
    return BITS(u32, f32, bits | (half & 0x8000) << 16);
}

OPERATION u32 to_half(f32 x) {
    u32 sign = BITS(f32, u32, x) >> 16 & 0x8000;
    u32 magnitude = BITS(f32, u32, x) & 0x7FFFFFFF;
    if (magnitude > 0x7F800000)
        return sign | 0x7E00 | (magnitude >> 13 & 0x3FF);
    if (magnitude >= 143 << 23)
        return sign | 0x7C00;
    /* Beside a half, the last place of a float is that of a denormal f16. */
    if (magnitude < 113 << 23)
        return sign | (BITS(f32, u32, BITS(u32, f32, magnitude) + 0.5f) & 0x7FF);
    return sign | (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
}

#endif
