/* Conversions: between types, and between lanes and the dtypes that they hold. */
#include "kir/ir.h"

#include <math.h>

kir_value kir_extract(kir_function *function, kir_value integers, int lane) {
    if (kir_is_constant(function, integers))
        return kir_word(function, kir_lane_bits(function, integers, lane));
    return kir_pure(
        function,
        (kir_instruction){.opcode = KIR_EXTRACT, .type = KIR_WORD, .operand = {integers}, .immediate = lane});
}

kir_value kir_mask_bits(kir_function *function, kir_value mask) {
    ENSURE(kir_is_mask(kir_type_of(function, mask)));
    if (!kir_is_constant(function, mask))
        return kir_make(function, KIR_MASK_BITS, KIR_WORD, mask, KIR_NONE);
    int64_t bits = 0;
    for (int lane = 0; lane < function->lanes; lane++)
        bits |= kir_lane_bits(function, mask, lane) & INT64_C(1) << lane;
    return kir_word(function, bits);
}

kir_value kir_any(kir_function *function, kir_value mask) {
    return kir_immediate(function, KIR_NOT_EQUAL, kir_mask_bits(function, mask), 0);
}

static kir_value first_bit(kir_function *function, kir_value mask) {
    kir_value bits = kir_mask_bits(function, mask);
    return function->lanes == 1 ? bits : kir_immediate(function, KIR_AND, bits, 1);
}

static kir_value convert_constant(kir_function *function, kir_value x, kir_type type) {
    kir_type from = kir_type_of(function, x);
    int64_t bits[KIR_MAX_LANES] = {kir_lane_bits(function, x, 0)};
    if (kir_is_float(from)) {
        double number = kir_real_of(function, x);
        return kir_is_float(type)
                   ? kir_real(function, type, number)
                   : kir_splat(function, type, fabs(number) < 0x1p63 ? (int64_t)number : INT64_MIN);
    }
    if (kir_is_any_splat(function, x))
        return kir_is_float(type)
                   ? kir_real(function, type, type == KIR_F32 ? (float)bits[0] : (double)bits[0])
                   : kir_splat(function, type, bits[0]);
    if (kir_is_float(type))
        return KIR_NONE;
    for (int lane = 1; lane < function->lanes; lane++)
        bits[lane] = kir_lane_bits(function, x, lane);
    return kir_integers(function, type, bits);
}

/* Whether x came from a value of this type by a conversion that loses nothing. */
static bool was_widened(const kir_function *function, kir_value x, kir_type type) {
    const kir_instruction *source = kir_at(function, x);
    return source->opcode == KIR_CONVERT && kir_at(function, source->operand[0])->type == type &&
           (kir_is_mask(type) || (type == KIR_I32 && source->type == KIR_I64) ||
            (type == KIR_F32 && source->type == KIR_F64));
}

static kir_value reinterpret(kir_function *function, kir_value x, kir_type type) {
    if (kir_at(function, x)->opcode == KIR_BITCAST)
        x = kir_at(function, x)->operand[0];
    return kir_at(function, x)->type == type ? x : kir_make(function, KIR_BITCAST, type, x, KIR_NONE);
}

kir_value kir_convert(kir_function *function, kir_value x, kir_type type) {
    kir_type from = kir_type_of(function, x);
    ENSURE(from != KIR_VOID && type != KIR_VOID);
    ENSURE(kir_is_mask(from) == kir_is_mask(type) || from == KIR_WORD || type == KIR_WORD);
    if (from == type)
        return x;
    if (type == KIR_WORD && !kir_is_float(from))
        return kir_is_mask(from) ? first_bit(function, x) : kir_extract(function, x, 0);
    if (was_widened(function, x, type))
        return kir_at(function, x)->operand[0];
    kir_value result = kir_is_constant(function, x) ? convert_constant(function, x, type) : KIR_NONE;
    if (result)
        return result;
    if (from == KIR_WORD && kir_is_mask(type)) {
        kir_value truth = kir_immediate(function, KIR_NOT_EQUAL, x, 0);
        return kir_immediate(function, KIR_EQUAL, kir_convert(function, truth, kir_integer_type(type)), 1);
    }
    if (kir_is_mask(from) && function->has->mask_registers)
        return reinterpret(function, x, type);
    result = kir_legalize_convert(function, x, type);
    return result ? result : kir_make(function, KIR_CONVERT, type, x, KIR_NONE);
}

kir_value kir_bitcast(kir_function *function, kir_value x, kir_type type) {
    kir_type from = kir_type_of(function, x);
    if (from == type)
        return x;
    ENSURE(from > KIR_WORD && type > KIR_WORD && !kir_is_mask(from) && !kir_is_mask(type));
    ENSURE(kir_lane_bytes(from) == kir_lane_bytes(type));
    if (kir_is_any_splat(function, x))
        return kir_splat(function, type, kir_at(function, x)->immediate);
    return reinterpret(function, x, type);
}

kir_type kir_lane_type(tz_dtype dtype) {
    if (dtype_is(dtype, REALS))
        return dtype == TZ_F64 ? KIR_F64 : KIR_F32;
    if (dtype_is(dtype, BOOLS | INTEGERS))
        return tz_dtype_size(dtype) == 8 ? KIR_I64 : KIR_I32;
    return KIR_VOID;
}

/* Rounds to nearest even. A NaN is replaced, because rounding could carry it into an infinity or a zero. */
static kir_value encode_bfloat(kir_function *function, kir_value x) {
    kir_value bits = kir_bitcast(function, x, KIR_I32);
    kir_value odd =
        kir_immediate(function, KIR_AND, kir_immediate(function, KIR_SHIFT_RIGHT_UNSIGNED, bits, 16), 1);
    kir_value rounded = kir_binary(function, KIR_ADD, kir_immediate(function, KIR_ADD, bits, 0x7FFF), odd);
    kir_value quiet = kir_immediate(function, KIR_OR, bits, 0x400000);
    bits = kir_select(function, kir_binary(function, KIR_EQUAL, x, x), rounded, quiet);
    return kir_immediate(function, KIR_SHIFT_RIGHT_UNSIGNED, bits, 16);
}

kir_value kir_encode(kir_function *function, kir_value x, tz_dtype dtype) {
    switch (dtype) {
    case TZ_BOOL:
        return kir_immediate(function, KIR_MIN_UNSIGNED, x, 1);
    case TZ_F16:
        return kir_make(function, KIR_TO_HALF, KIR_I32, x, KIR_NONE);
    case TZ_BF16:
        return encode_bfloat(function, x);
    default:
        return kir_bitcast(function, x, kir_integer_type(kir_lane_type(dtype)));
    }
}

kir_value kir_decode(kir_function *function, kir_value bits, tz_dtype dtype) {
    switch (dtype) {
    case TZ_BOOL:
        return kir_immediate(function, KIR_MIN_UNSIGNED, bits, 1);
    case TZ_F16:
        return kir_make(function, KIR_FROM_HALF, KIR_F32, bits, KIR_NONE);
    case TZ_BF16:
        return kir_bitcast(function, kir_immediate(function, KIR_SHIFT_LEFT, bits, 16), KIR_F32);
    default:
        return kir_bitcast(function, bits, kir_lane_type(dtype));
    }
}

kir_value kir_narrow(kir_function *function, kir_value x, tz_dtype dtype) {
    ENSURE(x != KIR_NONE && kir_type_of(function, x) == kir_lane_type(dtype));
    int unused = 32 - 8 * (int)tz_dtype_size(dtype);
    if (unused <= 0)
        return x;
    if (dtype_is(dtype, SIGNED))
        return kir_immediate(function, KIR_SHIFT_RIGHT, kir_immediate(function, KIR_SHIFT_LEFT, x, unused),
                             unused);
    if (dtype_is(dtype, UNSIGNED))
        return kir_immediate(function, KIR_AND, x, UINT32_MAX >> unused);
    kir_value bits = kir_encode(function, x, dtype);
    return dtype == TZ_BOOL ? bits : kir_decode(function, bits, dtype);
}
