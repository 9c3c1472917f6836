/* Arithmetic that a target lacks, in terms of what it has. */
#include "kir/ir.h"

#include <math.h>

/* Words */

/* With s = ceil(log2 d) and m = floor(2^(63 + s) / d) + 1, n / d = n * m >> (63 + s) for n below 2^63
 * (Granlund and Montgomery). */
static kir_value divide_word(kir_function *function, kir_value x, int64_t divisor) {
    if (kir_is_power_of_two(divisor))
        return kir_immediate(function, KIR_SHIFT_RIGHT_UNSIGNED, x, __builtin_ctzll((uint64_t)divisor));
    int shift = 64 - __builtin_clzll((uint64_t)divisor);
    uint64_t multiplier = (uint64_t)(((__uint128_t)1 << (63 + shift)) / (uint64_t)divisor) + 1;
    kir_value high = kir_pure(function, (kir_instruction){.opcode = KIR_MUL_HIGH,
                                                          .type = KIR_WORD,
                                                          .operand = {x},
                                                          .immediate = (int64_t)multiplier});
    return kir_immediate(function, KIR_SHIFT_RIGHT_UNSIGNED, high, shift - 1);
}

static kir_value word_remainder(kir_function *function, kir_value x, int64_t divisor) {
    if (kir_is_power_of_two(divisor))
        return kir_immediate(function, KIR_AND, x, divisor - 1);
    kir_value quotient = divide_word(function, x, divisor);
    return kir_binary(function, KIR_SUB, x, kir_immediate(function, KIR_MUL, quotient, divisor));
}

/* Integer vectors */

static kir_value extreme_by_select(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    kir_value less =
        kir_binary(function, op == KIR_MAX || op == KIR_MIN ? KIR_LESS : KIR_LESS_UNSIGNED, a, b);
    return op == KIR_MAX || op == KIR_MAX_UNSIGNED ? kir_select(function, less, b, a)
                                                   : kir_select(function, less, a, b);
}

static kir_value high_half(kir_function *function, kir_value x) {
    return kir_immediate(function, KIR_SHIFT_RIGHT_UNSIGNED, x, 32);
}

static kir_value multiply_halves(kir_function *function, kir_value a, kir_value b) {
    return kir_is_splat(function, b, 0) ? b : kir_make(function, KIR_MUL_HALVES, KIR_I64, a, b);
}

static kir_value multiply_wide(kir_function *function, kir_value a, kir_value b) {
    kir_value first = multiply_halves(function, high_half(function, a), b);
    kir_value second = multiply_halves(function, a, high_half(function, b));
    kir_value cross =
        kir_immediate(function, KIR_SHIFT_LEFT, kir_binary(function, KIR_ADD, first, second), 32);
    return kir_binary(function, KIR_ADD, cross, multiply_halves(function, a, b));
}

/* A negative number is complemented before and after, so the zeros that come in become ones. */
static kir_value shift_right_wide(kir_function *function, kir_value x, kir_value count) {
    ENSURE(!function->has->mask_registers);
    kir_value negative = kir_immediate(function, KIR_LESS, x, 0);
    kir_value sign = kir_make(function, KIR_BITCAST, KIR_I64, negative, KIR_NONE);
    kir_value shifted =
        kir_binary(function, KIR_SHIFT_RIGHT_UNSIGNED, kir_binary(function, KIR_XOR, x, sign), count);
    return kir_binary(function, KIR_XOR, shifted, sign);
}

static kir_value flip_sign_bit(kir_function *function, kir_value x) {
    return kir_immediate(function, KIR_XOR, x, kir_type_of(function, x) == KIR_I32 ? INT32_MIN : INT64_MIN);
}

static kir_value compare_by_less(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    switch (op) {
    case KIR_NOT_EQUAL:
        return kir_unary(function, KIR_NOT, kir_binary(function, KIR_EQUAL, a, b));
    case KIR_LESS_EQUAL:
        return kir_unary(function, KIR_NOT, kir_binary(function, KIR_LESS, b, a));
    case KIR_LESS_EQUAL_UNSIGNED:
        return kir_unary(function, KIR_NOT, kir_binary(function, KIR_LESS_UNSIGNED, b, a));
    case KIR_LESS_UNSIGNED:
        a = flip_sign_bit(function, a);
        return kir_binary(function, KIR_LESS, a, flip_sign_bit(function, b));
    default:
        return KIR_NONE;
    }
}

/* Floats */

static kir_value bitwise(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    kir_type type = kir_type_of(function, a);
    a = kir_bitcast(function, a, kir_integer_type(type));
    b = kir_bitcast(function, b, kir_integer_type(type));
    return kir_bitcast(function, kir_binary(function, op, a, b), type);
}

/* A pick gives its second operand for a NaN or two zeros, so the two orders differ only then. Their union
 * keeps a NaN, and is -0 for mixed zeros; subtracting their difference, also -0, makes that +0. */
static kir_value float_extreme(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    kir_operator pick = op == KIR_MAX ? KIR_PICK_GREATER : KIR_PICK_LESS;
    kir_value backward = kir_binary(function, pick, b, a);
    if (kir_is_constant(function, b)) {
        double bound = kir_real_of(function, b);
        if (isnan(bound))
            return b;
        if (bound != 0 || (signbit(bound) != 0) == (op == KIR_MAX))
            return backward;
        if (op == KIR_MAX)
            return kir_binary(function, KIR_ADD, backward, b);
    }
    kir_value forward = kir_binary(function, pick, a, b);
    kir_value both = bitwise(function, KIR_OR, forward, backward);
    return op == KIR_MIN ? both
                         : kir_binary(function, KIR_SUB, both, bitwise(function, KIR_XOR, forward, backward));
}

/* Against such a first operand, a pick gives the same as the true extreme. */
static bool is_plain_bound(const kir_function *function, kir_value a) {
    return kir_is_constant(function, a) && fabs(kir_real_of(function, a)) > 0;
}

kir_value kir_legalize_binary(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    kir_type type = (kir_type)kir_at(function, a)->type;
    bool lacks_wide = type == KIR_I64 && !function->has->wide_integers;
    switch (op) {
    case KIR_DIV:
        return type == KIR_WORD ? divide_word(function, a, kir_at(function, b)->immediate) : KIR_NONE;
    case KIR_REM:
        return word_remainder(function, a, kir_at(function, b)->immediate);
    case KIR_MUL:
        return lacks_wide ? multiply_wide(function, a, b) : KIR_NONE;
    case KIR_SHIFT_RIGHT:
        return lacks_wide ? shift_right_wide(function, a, b) : KIR_NONE;
    case KIR_PICK_GREATER:
    case KIR_PICK_LESS:
        return function->has->float_extremes && is_plain_bound(function, a)
                   ? kir_binary(function, op == KIR_PICK_GREATER ? KIR_MAX : KIR_MIN, a, b)
                   : KIR_NONE;
    case KIR_MAX:
    case KIR_MIN:
    case KIR_MAX_UNSIGNED:
    case KIR_MIN_UNSIGNED:
        if (kir_is_float(type) && !function->has->float_extremes)
            return float_extreme(function, op, a, b);
        return lacks_wide || type == KIR_WORD ? extreme_by_select(function, op, a, b) : KIR_NONE;
    default:
        return kir_is_integer_vector(type) && !function->has->all_comparisons
                   ? compare_by_less(function, op, a, b)
                   : KIR_NONE;
    }
}

kir_value kir_legalize_unary(kir_function *function, kir_operator op, kir_value x) {
    kir_type type = (kir_type)kir_at(function, x)->type;
    if (op == KIR_NEG && !kir_is_float(type))
        return kir_binary(function, KIR_SUB, kir_splat(function, type, 0), x);
    if (op == KIR_ABS && (type == KIR_WORD || (type == KIR_I64 && !function->has->wide_integers)))
        return kir_binary(function, KIR_MAX, x, kir_unary(function, KIR_NEG, x));
    return KIR_NONE;
}

/* Conversions of 64-bit integers. The fraction of 2^52 + n is n, which moves 32 bits at a time exactly. */

static kir_value with_fraction(kir_function *function, double power_of_two, kir_value fraction) {
    kir_value bits = kir_immediate(function, KIR_XOR, fraction, kir_real_to_bits(KIR_F64, power_of_two));
    return kir_bitcast(function, bits, KIR_F64);
}

static kir_value add_real(kir_function *function, kir_value x, double number) {
    return kir_binary(function, KIR_ADD, x, kir_real(function, KIR_F64, number));
}

static kir_value wide_to_double(kir_function *function, kir_value x) {
    /* The 2^63 flips the sign bit, so that the high half is unsigned. Only the last addition rounds. */
    kir_value high = with_fraction(function, 0x1p84 + 0x1p63, high_half(function, x));
    kir_value low = with_fraction(function, 0x1p52, kir_immediate(function, KIR_AND, x, UINT32_MAX));
    return kir_binary(function, KIR_ADD, add_real(function, high, -(0x1p84 + 0x1p63 + 0x1p52)), low);
}

/* What a double would round off is first gathered into one sticky bit, or the result would round twice. */
static kir_value wide_to_float(kir_function *function, kir_value x) {
    enum { LOST = 0x7FF };
    kir_value sticky = kir_immediate(function, KIR_ADD, kir_immediate(function, KIR_AND, x, LOST), LOST);
    kir_value odd = kir_immediate(function, KIR_AND, kir_binary(function, KIR_OR, x, sticky), ~LOST);
    kir_value biased = kir_immediate(function, KIR_ADD, x, INT64_C(1) << 53);
    kir_value exact = kir_immediate(function, KIR_LESS_UNSIGNED, biased, INT64_C(1) << 54);
    return kir_convert(function, wide_to_double(function, kir_select(function, exact, x, odd)), KIR_F32);
}

static kir_value double_to_wide(kir_function *function, kir_value x) {
    kir_value whole = kir_unary(function, KIR_TRUNCATE, x);
    kir_value scaled = kir_binary(function, KIR_MUL, whole, kir_real(function, KIR_F64, 0x1p-32));
    kir_value high = kir_unary(function, KIR_FLOOR, scaled);
    kir_value low = kir_fma(function, high, kir_real(function, KIR_F64, -0x1p32), whole);
    high = kir_bitcast(function, add_real(function, high, 0x1.8p52), KIR_I64);
    high = kir_immediate(function, KIR_SHIFT_LEFT, high, 32);
    low = kir_bitcast(function, add_real(function, low, 0x1p52), KIR_I64);
    return kir_binary(function, KIR_OR, high, kir_immediate(function, KIR_AND, low, UINT32_MAX));
}

kir_value kir_legalize_convert(kir_function *function, kir_value x, kir_type type) {
    kir_type from = kir_type_of(function, x);
    if (function->has->wide_integers)
        return KIR_NONE;
    if (from == KIR_I64 && kir_is_float(type))
        return type == KIR_F64 ? wide_to_double(function, x) : wide_to_float(function, x);
    if (kir_is_float(from) && type == KIR_I64)
        return double_to_wide(function, kir_convert(function, x, KIR_F64));
    return KIR_NONE;
}
