/* Seeded random numbers, and tensors of them. */
#ifndef TESTS_CPU_NUMBERS_H
#define TESTS_CPU_NUMBERS_H

#include "tenzr/tenzr.h"

uint64_t random_next(uint64_t *seed);
int64_t random_between(uint64_t *seed, int64_t lowest, int64_t highest);
/* Whole numbers from -bound to bound, or from 0 if the dtype has no others. Sums of them are exact. */
tz_tensor *small_numbers(uint64_t *seed, tz_dtype dtype, tz_dims shape, int bound);
/* The same, but one in `rarity` is awkward, or none if that is 0. An awkward real is NaN, infinite, a signed
 * zero, a denormal, huge or a fraction. An awkward integer is near a power of two where a narrower dtype or a
 * scaled index would wrap. */
tz_tensor *mixed_numbers(uint64_t *seed, tz_dtype dtype, tz_dims shape, int bound, int rarity);
/* A function captures a tensor that has data, as a hidden input. This makes it a constant of the program. */
tz_tensor *as_literal(tz_tensor *numbers);

#endif
