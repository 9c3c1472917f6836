/* Each function reduces its argument and evaluates a polynomial. */
#include "kir/elementary.h"

#include "kir/ir.h"
#include "kir/precision.h"

#include <math.h>

static bool is_double(const kir_function *function, kir_value x) {
    return kir_lane_bytes(kir_type_of(function, x)) == 8;
}

static const precision *precision_of(const kir_function *function, kir_value x) {
    return is_double(function, x) ? &kir_double_precision : &kir_single_precision;
}

static kir_value like(kir_function *function, kir_value x, double number) {
    return kir_real(function, kir_type_of(function, x), number);
}

static kir_value with(kir_function *function, kir_operator op, kir_value x, double number) {
    return kir_binary(function, op, x, like(function, x, number));
}

/* x * factor + addend */
static kir_value scale_onto(kir_function *function, kir_value x, double factor, kir_value addend) {
    return kir_fma(function, x, like(function, x, factor), addend);
}

static kir_value bits_of(kir_function *function, kir_value x) {
    return kir_bitcast(function, x, kir_integer_type(kir_type_of(function, x)));
}

static kir_value from_bits(kir_function *function, kir_value bits) {
    return kir_bitcast(function, bits, is_double(function, bits) ? KIR_F64 : KIR_F32);
}

/* Adding this to a small number rounds it to a whole one, and leaves that plus `bias` in the low bits. */
static double rounder(const precision *numbers, int bias) {
    return ldexp(1.5, numbers->fraction_bits) + bias;
}

static kir_value polynomial(kir_function *function, kir_value x, series terms) {
    kir_value sum = like(function, x, terms.at[terms.count - 1]);
    for (int i = terms.count - 2; i >= 0; i--)
        sum = kir_fma(function, sum, x, like(function, x, terms.at[i]));
    return sum;
}

/* These two let a NaN through. */
static kir_value at_most(kir_function *function, kir_value x, double bound) {
    return kir_binary(function, KIR_PICK_LESS, like(function, x, bound), x);
}

static kir_value at_least(kir_function *function, kir_value x, double bound) {
    return kir_binary(function, KIR_PICK_GREATER, like(function, x, bound), x);
}

/* `x`, negated where the top bit of `signs` is set and its other bits are clear. */
static kir_value flip_sign(kir_function *function, kir_value x, kir_value signs) {
    return from_bits(function, kir_binary(function, KIR_XOR, bits_of(function, x), signs));
}

static kir_value with_sign_bit(kir_function *function, kir_operator op, kir_value x) {
    return kir_immediate(function, op, bits_of(function, x), is_double(function, x) ? INT64_MIN : INT32_MIN);
}

static kir_value sign_of(kir_function *function, kir_value x) {
    return with_sign_bit(function, KIR_AND, x);
}

/* The power of two whose biased exponent is in the low bits. */
static kir_value power_of_two(kir_function *function, kir_value biased) {
    return from_bits(function, kir_immediate(function, KIR_SHIFT_LEFT, biased,
                                             precision_of(function, biased)->fraction_bits));
}

/* x = n log 2 + rest, with |rest| a little over (log 2) / 2 at most. */
typedef struct reduced {
    kir_value n, rest;
    kir_value biased; /* n + bias, in the low bits of an integer */
    kir_value tail;   /* (exp rest - 1 - rest) / rest^2 */
} reduced;

static reduced reduce_by_log_2(kir_function *function, kir_value x, int bias) {
    const precision *numbers = precision_of(function, x);
    kir_value rounded = scale_onto(function, x, M_LOG2E, like(function, x, rounder(numbers, bias)));
    kir_value n = with(function, KIR_SUB, rounded, rounder(numbers, bias));
    kir_value rest =
        scale_onto(function, n, -numbers->log_2[1], scale_onto(function, n, -numbers->log_2[0], x));
    return (reduced){n, rest, bits_of(function, rounded), polynomial(function, rest, numbers->expm1)};
}

/* For x up to where exp overflows. Masked softmaxes give this many a -inf, so those must not take the slow
 * path that hardware has for underflow. Scaling takes it for any result that underflows, and multiplying only
 * near the edge. */
static kir_value exp_in_range(kir_function *function, kir_value x) {
    const precision *numbers = precision_of(function, x);
    kir_value bounded = function->has->scale ? x : at_least(function, x, numbers->exp_vanishes - 16);
    reduced parts = reduce_by_log_2(function, bounded, 2 * numbers->exponent_bias);
    kir_value one = like(function, x, 1);
    kir_value result = kir_fma(function, kir_fma(function, parts.tail, parts.rest, one), parts.rest, one);
    if (function->has->scale) {
        kir_value vanishes = with(function, KIR_LESS, x, numbers->exp_vanishes);
        return kir_make(function, KIR_SCALE, kir_type_of(function, x),
                        kir_select(function, vanishes, like(function, x, 0), result), parts.n);
    }
    /* 2^n itself may not be a normal number, but its two halves are. */
    kir_value half = kir_immediate(function, KIR_SHIFT_RIGHT_UNSIGNED, parts.biased, 1);
    result = kir_binary(function, KIR_MUL, result, power_of_two(function, half));
    return kir_binary(function, KIR_MUL, result,
                      power_of_two(function, kir_binary(function, KIR_SUB, parts.biased, half)));
}

kir_value kir_exp(kir_function *function, kir_value x) {
    return exp_in_range(function, at_most(function, x, precision_of(function, x)->exp_overflows));
}

/* With e = exp -|x|, which cannot overflow, this is e / (1 + e) below zero and 1 / (1 + e) above. */
kir_value kir_logistic(kir_function *function, kir_value x) {
    kir_value e = exp_in_range(function, from_bits(function, with_sign_bit(function, KIR_OR, x)));
    kir_value numerator = kir_select(function, with(function, KIR_LESS, x, 0), e, like(function, x, 1));
    return kir_binary(function, KIR_DIV, numerator, with(function, KIR_ADD, e, 1));
}

/* 2^-shift (exp x - 1), as 2^n (exp rest - 1) + (2^n - 1), which does not cancel near zero. */
static kir_value scaled_expm1(kir_function *function, kir_value x, int shift) {
    reduced parts = reduce_by_log_2(function, x, precision_of(function, x)->exponent_bias - shift);
    kir_value power = power_of_two(function, parts.biased);
    kir_value of_rest =
        kir_fma(function, kir_binary(function, KIR_MUL, parts.rest, parts.rest), parts.tail, parts.rest);
    return kir_fma(function, power, of_rest, with(function, KIR_SUB, power, ldexp(1, -shift)));
}

/* At half scale, because 2^n may overflow where the result does not. Halving would cost a denormal a bit. */
kir_value kir_expm1(kir_function *function, kir_value x) {
    const precision *numbers = precision_of(function, x);
    kir_value bounded =
        at_least(function, at_most(function, x, numbers->expm1_overflows), -2 * numbers->tanh_saturates);
    kir_value half = scaled_expm1(function, bounded, 1);
    kir_value is_tiny =
        with(function, KIR_LESS, kir_unary(function, KIR_ABS, x), ldexp(0.25, -numbers->fraction_bits));
    return kir_select(function, is_tiny, x, kir_binary(function, KIR_ADD, half, half));
}

/* m / (m + 2), where m = exp 2|x| - 1. */
kir_value kir_tanh(kir_function *function, kir_value x) {
    kir_value magnitude =
        at_most(function, kir_unary(function, KIR_ABS, x), precision_of(function, x)->tanh_saturates);
    kir_value m = scaled_expm1(function, kir_binary(function, KIR_ADD, magnitude, magnitude), 0);
    return flip_sign(function, kir_binary(function, KIR_DIV, m, with(function, KIR_ADD, m, 2)),
                     sign_of(function, x));
}

/* log(1 + r). A series in r would be too long for f64, which takes 2 atanh s = r - s r + s^3 series. */
static kir_value log_near_one(kir_function *function, kir_value r) {
    series terms = precision_of(function, r)->log;
    if (!is_double(function, r))
        return kir_fma(function, kir_binary(function, KIR_MUL, r, r), polynomial(function, r, terms), r);
    kir_value s = kir_binary(function, KIR_DIV, r, with(function, KIR_ADD, r, 2));
    kir_value square = kir_binary(function, KIR_MUL, s, s);
    return kir_fma(
        function, s,
        kir_fma(function, square, polynomial(function, square, terms), kir_unary(function, KIR_NEG, r)), r);
}

/* x = 2^n (1 + r), with 1 + r between the square roots of a half and of two. */
kir_value kir_log(kir_function *function, kir_value x) {
    kir_type type = kir_type_of(function, x);
    const precision *numbers = precision_of(function, x);
    int shift = numbers->fraction_bits;
    kir_value denormal = with(function, KIR_LESS, x, ldexp(2, -numbers->exponent_bias));
    kir_value bits =
        bits_of(function, kir_select(function, denormal, with(function, KIR_MUL, x, ldexp(1, shift)), x));
    kir_value shifted = kir_immediate(function, KIR_SUB, bits, kir_real_to_bits(type, M_SQRT1_2));
    kir_value exponent = kir_immediate(function, KIR_SHIFT_RIGHT, shifted, shift);
    bits = kir_binary(function, KIR_SUB, bits, kir_immediate(function, KIR_SHIFT_LEFT, exponent, shift));
    kir_value n = kir_binary(function, KIR_SUB, kir_convert(function, exponent, type),
                             kir_select(function, denormal, like(function, x, shift), like(function, x, 0)));

    kir_value result = scale_onto(
        function, n, M_LN2, log_near_one(function, with(function, KIR_SUB, from_bits(function, bits), 1)));
    result = kir_select(function, with(function, KIR_LESS, x, INFINITY), result, x);
    result = kir_select(function, with(function, KIR_LESS, x, 0), like(function, x, NAN), result);
    return kir_select(function, with(function, KIR_EQUAL, x, 0), like(function, x, -INFINITY), result);
}

/* log u + (what rounding u = 1 + x lost) / u. Where u is 0 or infinite that quotient is NaN, and is dropped.
 */
kir_value kir_log1p(kir_function *function, kir_value x) {
    kir_value u = with(function, KIR_ADD, x, 1);
    kir_value lost = kir_binary(function, KIR_SUB, x, with(function, KIR_SUB, u, 1));
    kir_value correction =
        kir_binary(function, KIR_PICK_GREATER, kir_binary(function, KIR_DIV, lost, u), like(function, x, -1));
    kir_value result = kir_binary(function, KIR_ADD, kir_log(function, u), correction);
    return kir_select(function, with(function, KIR_EQUAL, u, 1), x, result);
}

/* e (1 + excess) / (1 + 2a), with what the rounded quotient leaves over added back. */
static kir_value scale_by_quotient(kir_function *function, kir_value e, kir_value excess, kir_value a) {
    kir_value one = like(function, a, 1);
    kir_value twice = with(function, KIR_MUL, a, -2);
    kir_value inverse = kir_binary(function, KIR_DIV, one, kir_binary(function, KIR_SUB, one, twice));
    kir_value quotient = kir_fma(function, excess, inverse, inverse);
    kir_value left = kir_binary(function, KIR_SUB, kir_fma(function, twice, quotient, one), quotient);
    left = kir_binary(function, KIR_MUL, kir_binary(function, KIR_ADD, left, excess), inverse);
    return kir_fma(function, e, quotient, kir_binary(function, KIR_MUL, e, left));
}

/* exp(-a^2) (1 + excess) / (1 + 2a), where the excess also makes up for the rounding of a^2. */
static kir_value erfc_of_magnitude(kir_function *function, kir_value x) {
    const precision *numbers = precision_of(function, x);
    kir_value a = at_most(function, kir_unary(function, KIR_ABS, x), numbers->erfc_vanishes);
    kir_value below = with(function, KIR_SUB, a, numbers->erfc_pole);
    kir_value t = kir_binary(function, KIR_DIV, below, with(function, KIR_ADD, a, numbers->erfc_pole));
    kir_value excess = polynomial(function, t, numbers->erfc);
    kir_value negated = kir_unary(function, KIR_NEG, a);
    kir_value exponent = kir_binary(function, KIR_MUL, negated, a);
    kir_value lost = kir_fma(function, negated, a, kir_binary(function, KIR_MUL, a, a));
    excess = kir_fma(function, lost, with(function, KIR_ADD, excess, 1), excess);
    return scale_by_quotient(function, exp_in_range(function, exponent), excess, a);
}

kir_value kir_erfc(kir_function *function, kir_value x) {
    kir_value y = erfc_of_magnitude(function, x);
    return kir_select(function, with(function, KIR_LESS, x, 0),
                      kir_binary(function, KIR_SUB, like(function, x, 2), y), y);
}

/* 1 - erfc x, for x of 1 or more. Few of erfc's digits survive, so f32 has a short cut. */
static kir_value erf_of_large(kir_function *function, kir_value x) {
    kir_value one = like(function, x, 1);
    if (is_double(function, x))
        return kir_binary(function, KIR_SUB, one, erfc_of_magnitude(function, x));
    double offset = rounder(&kir_single_precision, kir_single_precision.exponent_bias);
    kir_value y =
        polynomial(function, with(function, KIR_SUB, at_most(function, x, 4), 1), kir_erfc_logarithm);
    kir_value rounded = with(function, KIR_ADD, y, offset);
    kir_value rest = kir_binary(function, KIR_SUB, y, with(function, KIR_SUB, rounded, offset));
    kir_value scale = kir_unary(function, KIR_NEG, power_of_two(function, bits_of(function, rounded)));
    return kir_fma(function, scale, polynomial(function, rest, kir_power_of_two), one);
}

kir_value kir_erf(kir_function *function, kir_value x) {
    kir_value magnitude = kir_unary(function, KIR_ABS, x);
    kir_value excess =
        polynomial(function, kir_binary(function, KIR_MUL, x, x), precision_of(function, x)->erf);
    kir_value small = kir_fma(function, x, excess, x);
    kir_value large = flip_sign(function, erf_of_large(function, magnitude), sign_of(function, x));
    return kir_select(function, with(function, KIR_LESS, magnitude, 1), small, large);
}

/* sin(x - n pi), where the difference is a little over pi / 2 at most. */
static kir_value reduced_sine(kir_function *function, kir_value x, kir_value n) {
    const precision *numbers = precision_of(function, x);
    kir_value r = x;
    for (int i = 0; i < COUNT_OF(numbers->pi); i++)
        r = scale_onto(function, n, -numbers->pi[i], r);
    kir_value square = kir_binary(function, KIR_MUL, r, r);
    kir_value excess = kir_binary(function, KIR_MUL, square, polynomial(function, square, numbers->sine));
    /* Rounding can take a peak just past one. */
    return at_least(function, at_most(function, kir_fma(function, r, excess, r), 1), -1);
}

static kir_value correct_large_lanes(kir_function *function, kir_value x, kir_value result,
                                     kir_callee exact) {
    kir_value bound = like(function, x, precision_of(function, x)->longest_reduced);
    kir_value large = kir_binary(function, KIR_LESS, bound, kir_unary(function, KIR_ABS, x));
    kir_if_begin(function, kir_any(function, large), &result, 1);
    result =
        kir_select(function, large, kir_call(function, exact, kir_type_of(function, x), x, KIR_NONE), result);
    kir_if_end(function, &result);
    return result;
}

static kir_value sign_if_odd(kir_function *function, kir_value rounded) {
    return kir_immediate(function, KIR_SHIFT_LEFT, bits_of(function, rounded),
                         is_double(function, rounded) ? 63 : 31);
}

/* sin x = (-1)^n sin(x - n pi) */
kir_value kir_sin(kir_function *function, kir_value x, kir_callee exact) {
    double offset = rounder(precision_of(function, x), 0);
    kir_value magnitude = kir_unary(function, KIR_ABS, x);
    kir_value rounded = scale_onto(function, magnitude, M_1_PI, like(function, x, offset));
    kir_value sine = reduced_sine(function, magnitude, with(function, KIR_SUB, rounded, offset));
    kir_value signs = kir_binary(function, KIR_XOR, sign_of(function, x), sign_if_odd(function, rounded));
    return correct_large_lanes(function, x, flip_sign(function, sine, signs), exact);
}

/* cos x = (-1)^n sin(x - (n - 1/2) pi) */
kir_value kir_cos(kir_function *function, kir_value x, kir_callee exact) {
    double offset = rounder(precision_of(function, x), 0);
    kir_value magnitude = kir_unary(function, KIR_ABS, x);
    kir_value turns = scale_onto(function, magnitude, M_1_PI, like(function, x, 0.5));
    kir_value rounded = with(function, KIR_ADD, turns, offset);
    kir_value n = with(function, KIR_SUB, with(function, KIR_SUB, rounded, offset), 0.5);
    kir_value sine = reduced_sine(function, magnitude, n);
    return correct_large_lanes(function, x, flip_sign(function, sine, sign_if_odd(function, rounded)), exact);
}
