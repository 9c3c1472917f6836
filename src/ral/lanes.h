/* The elementwise ops that generated code calls out for, a vector at a time. */
#ifndef RAL_LANES_H
#define RAL_LANES_H

#include <math.h>
#include <stdint.h>

/* Defines a routine that gives `result` for each pair of lanes `a` and `b`. */
#define LANE_ROUTINE(name, type, result)                                                                     \
    static inline void name(void *out_results, const void *left, const void *right, int64_t lanes) {         \
        for (int64_t i = 0; i < lanes; i++) {                                                                \
            type a = ((const type *)left)[i];                                                                \
            (void)right;                                                                                     \
            ((type *)out_results)[i] = (type)(result);                                                       \
        }                                                                                                    \
    }
#define WIDE_LANE_ROUTINES(name, function)                                                                   \
    LANE_ROUTINE(name##_f32, float, function((double)a)) LANE_ROUTINE(name##_f64, double, function(a))
#define SECOND(type) (((const type *)right)[i])

static inline uint64_t integer_power(uint64_t base, uint64_t exponent) {
    uint64_t power = 1;
    for (; exponent; exponent >>= 1, base *= base)
        power *= exponent & 1 ? base : 1;
    return power;
}

static inline uint64_t signed_power(int64_t base, int64_t exponent) {
    return exponent < 0 && base != 1 && base != -1 ? 0 : integer_power((uint64_t)base, (uint64_t)exponent);
}

/* lgamma itself writes the sign to a global. */
static inline double log_gamma(double x) {
    double lgamma_r(double, int *); /* NOLINT(readability-redundant-declaration): ISO C lacks it */
    return lgamma_r(x, &(int){0});
}

/* clang-format off */
LANE_ROUTINE(sin_f32, float, sinf(a))
LANE_ROUTINE(cos_f32, float, cosf(a))
LANE_ROUTINE(tan_f32, float, tanf(a))
LANE_ROUTINE(rem_f32, float, fmodf(a, SECOND(float)))
LANE_ROUTINE(pow_f32, float, powf(a, SECOND(float)))
LANE_ROUTINE(atan2_f32, float, atan2f(a, SECOND(float)))

LANE_ROUTINE(sin_f64, double, sin(a))
LANE_ROUTINE(cos_f64, double, cos(a))
LANE_ROUTINE(tan_f64, double, tan(a))
LANE_ROUTINE(rem_f64, double, fmod(a, SECOND(double)))
LANE_ROUTINE(pow_f64, double, pow(a, SECOND(double)))
LANE_ROUTINE(atan2_f64, double, atan2(a, SECOND(double)))

/* libm's f32 forms of these lose several last places, so both widths compute in f64. */
WIDE_LANE_ROUTINES(lgamma, log_gamma)
WIDE_LANE_ROUTINES(cbrt, cbrt)
WIDE_LANE_ROUTINES(asin, asin)
WIDE_LANE_ROUTINES(acos, acos)
WIDE_LANE_ROUTINES(atan, atan)
WIDE_LANE_ROUTINES(sinh, sinh)
WIDE_LANE_ROUTINES(cosh, cosh)
WIDE_LANE_ROUTINES(asinh, asinh)
WIDE_LANE_ROUTINES(acosh, acosh)
WIDE_LANE_ROUTINES(atanh, atanh)

LANE_ROUTINE(pow_i32, int32_t, signed_power(a, SECOND(int32_t)))
LANE_ROUTINE(pow_u32, uint32_t, integer_power(a, SECOND(uint32_t)))
LANE_ROUTINE(pow_i64, int64_t, signed_power(a, SECOND(int64_t)))
LANE_ROUTINE(pow_u64, uint64_t, integer_power(a, SECOND(uint64_t)))
/* clang-format on */

#endif
