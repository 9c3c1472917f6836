#include "numbers.h"

#include "base/memory.h"
#include "base/scalar.h"
#include "graph/primitive.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

uint64_t random_next(uint64_t *seed) {
    uint64_t mixed = *seed += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ mixed >> 31;
}

int64_t random_between(uint64_t *seed, int64_t lowest, int64_t highest) {
    return lowest + (int64_t)(random_next(seed) % (uint64_t)(highest - lowest + 1));
}

static scalar awkward_real(uint64_t *seed, tz_dtype dtype) {
    static const double smallest[] = {
        [TZ_F16] = 0x1p-24, [TZ_BF16] = 0x1p-133, [TZ_F32] = FLT_TRUE_MIN, [TZ_F64] = DBL_TRUE_MIN};
    static const double largest[] = {
        [TZ_F16] = 65504, [TZ_BF16] = 0x1.FEp127, [TZ_F32] = FLT_MAX, [TZ_F64] = DBL_MAX};
    double sizes[] = {NAN, INFINITY, 0,   0,      smallest[dtype], 101 * smallest[dtype], largest[dtype],
                      0.5, 2.5,      0.1, 0x1p31, 0x1p63};
    double size = sizes[random_between(seed, 0, COUNT_OF(sizes) - 1)];
    return (scalar){.real = random_next(seed) % 2 ? size : -size};
}

static scalar awkward_integer(uint64_t *seed, tz_dtype dtype) {
    static const int powers[] = {7, 8, 15, 16, 29, 30, 31, 32, 61, 62, 63};
    int power = powers[random_between(seed, 0, COUNT_OF(powers) - 1)];
    uint64_t mark = UINT64_C(1) << min64(power, dtype_bits(dtype) - 1);
    const uint64_t marks[] = {mark, mark, -mark, 0, random_next(seed)};
    mark = marks[random_between(seed, 0, COUNT_OF(marks) - 1)];
    return (scalar){.bits = mark + (uint64_t)random_between(seed, -1, 1)};
}

tz_tensor *mixed_numbers(uint64_t *seed, tz_dtype dtype, tz_dims shape, int bound, int rarity) {
    int64_t count = dims_product(&shape);
    void *data = calloc((size_t)count + 1, tz_dtype_size(dtype));
    int lowest = dtype_is(dtype, BOOLS | UNSIGNED) ? 0 : -bound;
    for (int64_t i = 0; i < count; i++) {
        scalar value = scalar_of(dtype, (double)random_between(seed, lowest, dtype == TZ_BOOL ? 1 : bound));
        if (rarity > 0 && dtype_is(dtype, INTEGERS | REALS) && random_between(seed, 1, rarity) == 1)
            value = (dtype_is(dtype, REALS) ? awkward_real : awkward_integer)(seed, dtype);
        scalar_store(dtype, data, i, value);
    }
    tz_tensor *numbers = tz_constant(dtype, shape, data);
    free(data);
    return numbers;
}

tz_tensor *small_numbers(uint64_t *seed, tz_dtype dtype, tz_dims shape, int bound) {
    return mixed_numbers(seed, dtype, shape, bound, 0);
}

tz_tensor *as_literal(tz_tensor *numbers) {
    constant_attributes literal = {
        numbers->type.dtype, numbers->type.shape, {numbers->data->data, tz_tensor_bytes(numbers)}};
    return primitive(&(operation){TZ_OP_CONSTANT, .constant = &literal}, NULL, 0);
}
