#include "cpu/lanes.h"

#include "kir/elementary.h"

#include <math.h>

kir_value lanes_constant(kir_function *code, tz_dtype dtype, scalar value) {
    if (dtype_is(dtype, REALS))
        return kir_real(code, kir_lane_type(dtype), value.real);
    if (dtype == TZ_U32)
        value = scalar_round(TZ_I32, value);
    return kir_integer(code, dtype == TZ_BOOL ? KIR_M32 : kir_lane_type(dtype), value.integer);
}

kir_value lanes_load(kir_function *code, kir_access access) {
    kir_value loaded = kir_load(code, access);
    return access.dtype == TZ_BOOL ? lanes_convert(code, loaded, TZ_I32, TZ_BOOL) : loaded;
}

void lanes_store(kir_function *code, kir_access access, kir_value value) {
    kir_store(code, access, access.dtype == TZ_BOOL ? lanes_convert(code, value, TZ_BOOL, TZ_I32) : value);
}

kir_value lanes_carried(kir_function *code, kir_value value) {
    return kir_type_of(code, value) == KIR_M64 ? kir_convert(code, value, KIR_M32) : value;
}

kir_value lanes_shuffle(kir_function *code, tz_dtype dtype, kir_value x, const int *pattern) {
    if (dtype != TZ_BOOL)
        return kir_shuffle(code, x, x, pattern);
    return lanes_convert(code, lanes_shuffle(code, TZ_I32, lanes_convert(code, x, TZ_BOOL, TZ_I32), pattern),
                         TZ_I32, TZ_BOOL);
}

static kir_value call(kir_function *code, tz_op_kind kind, tz_dtype dtype, kir_value a, kir_value b) {
    return kir_call(code, routine_for(kind, dtype), kir_lane_type(dtype), a,
                    op_table[kind].operand_count == 2 ? b : KIR_NONE);
}

static kir_value elementary(kir_function *code, tz_op_kind kind, tz_dtype dtype, kir_value a, kir_value b) {
    /* clang-format off */
    switch (kind) {
    case TZ_OP_EXP:     return kir_exp(code, a);
    case TZ_OP_EXPM1:   return kir_expm1(code, a);
    case TZ_OP_LOG:     return kir_log(code, a);
    case TZ_OP_LOG1P:   return kir_log1p(code, a);
    case TZ_OP_TANH:    return kir_tanh(code, a);
    case TZ_OP_SIGMOID: return kir_logistic(code, a);
    case TZ_OP_ERF:     return kir_erf(code, a);
    case TZ_OP_ERFC:    return kir_erfc(code, a);
    case TZ_OP_SIN:     return kir_sin(code, a, routine_for(kind, dtype));
    case TZ_OP_COS:     return kir_cos(code, a, routine_for(kind, dtype));
    default:            return call(code, kind, dtype, a, b);
    }
    /* clang-format on */
}

static kir_value sign_of(kir_function *code, tz_dtype dtype, kir_value x) {
    kir_value zero = lanes_constant(code, dtype, scalar_of(dtype, 0));
    kir_value below = kir_select(code, kir_binary(code, KIR_LESS, x, zero),
                                 lanes_constant(code, dtype, scalar_of(dtype, -1)), x);
    return kir_select(code, kir_binary(code, KIR_LESS, zero, x),
                      lanes_constant(code, dtype, scalar_of(dtype, 1)), below);
}

static kir_value rounded_real(kir_function *code, tz_op_kind kind, tz_dtype dtype, kir_value a, kir_value b) {
    /* clang-format off */
    switch (kind) {
    case TZ_OP_ADD:   return kir_binary(code, KIR_ADD, a, b);
    case TZ_OP_SUB:   return kir_binary(code, KIR_SUB, a, b);
    case TZ_OP_MUL:   return kir_binary(code, KIR_MUL, a, b);
    case TZ_OP_DIV:   return kir_binary(code, KIR_DIV, a, b);
    case TZ_OP_SQRT:  return kir_unary(code, KIR_SQRT, a);
    case TZ_OP_RSQRT: return kir_binary(code, KIR_DIV, kir_real(code, kir_lane_type(dtype), 1),
                                        kir_unary(code, KIR_SQRT, a));
    default:          return elementary(code, kind, dtype, a, b);
    }
    /* clang-format on */
}

static kir_value real_op(kir_function *code, tz_op_kind kind, tz_dtype dtype, kir_value a, kir_value b) {
    kir_type type = kir_lane_type(dtype);
    kir_value zero = kir_real(code, type, 0);
    /* clang-format off */
    switch (kind) {
    case TZ_OP_NEG:       return kir_unary(code, KIR_NEG, a);
    case TZ_OP_ABS:       return kir_unary(code, KIR_ABS, a);
    case TZ_OP_SIGN:      return sign_of(code, dtype, a);
    case TZ_OP_FLOOR:     return kir_unary(code, KIR_FLOOR, a);
    case TZ_OP_CEIL:      return kir_unary(code, KIR_CEIL, a);
    case TZ_OP_ROUND:     return kir_unary(code, KIR_ROUND, a);
    case TZ_OP_RELU:      return kir_select(code, kir_binary(code, KIR_LESS_EQUAL, a, zero), zero, a);
    case TZ_OP_REAL:      return a;
    case TZ_OP_IMAG:      return zero;
    case TZ_OP_MAX:       return kir_binary(code, KIR_MAX, a, b);
    case TZ_OP_MIN:       return kir_binary(code, KIR_MIN, a, b);
    case TZ_OP_IS_FINITE: return kir_binary(code, KIR_LESS, kir_unary(code, KIR_ABS, a),
                                            kir_real(code, type, INFINITY));
    default:              return kir_narrow(code, rounded_real(code, kind, dtype, a, b), dtype);
    }
    /* clang-format on */
}

/* The op, not the dtype, says whether the bits are signed. */
static kir_value shift_right(kir_function *code, bool is_signed, tz_dtype dtype, kir_value x,
                             kir_value count) {
    x = kir_narrow(code, x, dtype_integer(is_signed ? SIGNED : UNSIGNED, dtype_bits(dtype)));
    return kir_binary(code, is_signed ? KIR_SHIFT_RIGHT : KIR_SHIFT_RIGHT_UNSIGNED, x, count);
}

static kir_value wrapping_integer(kir_function *code, tz_op_kind kind, tz_dtype dtype, kir_value a,
                                  kir_value b) {
    /* clang-format off */
    switch (kind) {
    case TZ_OP_NEG:                    return kir_unary(code, KIR_NEG, a);
    case TZ_OP_ABS:                    return kir_unary(code, KIR_ABS, a);
    case TZ_OP_NOT:                    return kir_unary(code, KIR_NOT, a);
    case TZ_OP_ADD:                    return kir_binary(code, KIR_ADD, a, b);
    case TZ_OP_SUB:                    return kir_binary(code, KIR_SUB, a, b);
    case TZ_OP_MUL:                    return kir_binary(code, KIR_MUL, a, b);
    case TZ_OP_DIV:
    case TZ_OP_REM:                    return lanes_divide(code, kind, dtype, a, b);
    case TZ_OP_SHIFT_LEFT:             return kir_binary(code, KIR_SHIFT_LEFT, a, b);
    case TZ_OP_SHIFT_RIGHT_ARITHMETIC: return shift_right(code, true, dtype, a, b);
    case TZ_OP_SHIFT_RIGHT_LOGICAL:    return shift_right(code, false, dtype, a, b);
    default:                           return call(code, kind, dtype, a, b);
    }
    /* clang-format on */
}

static kir_value integer_op(kir_function *code, tz_op_kind kind, tz_dtype dtype, kir_value a, kir_value b) {
    bool is_signed = dtype_is(dtype, SIGNED);
    /* clang-format off */
    switch (kind) {
    case TZ_OP_SIGN: return sign_of(code, dtype, a);
    case TZ_OP_RELU: return is_signed ? kir_immediate(code, KIR_MAX, a, 0) : a;
    case TZ_OP_MAX:  return kir_binary(code, is_signed ? KIR_MAX : KIR_MAX_UNSIGNED, a, b);
    case TZ_OP_MIN:  return kir_binary(code, is_signed ? KIR_MIN : KIR_MIN_UNSIGNED, a, b);
    case TZ_OP_AND:  return kir_binary(code, KIR_AND, a, b);
    case TZ_OP_OR:   return kir_binary(code, KIR_OR, a, b);
    case TZ_OP_XOR:  return kir_binary(code, KIR_XOR, a, b);
    default:         return kir_narrow(code, wrapping_integer(code, kind, dtype, a, b), dtype);
    }
    /* clang-format on */
}

static kir_value like(kir_function *code, kir_value model, kir_value mask) {
    return kir_convert(code, mask, kir_type_of(code, model));
}

static kir_value bool_op(kir_function *code, tz_op_kind kind, kir_value a, kir_value b) {
    if (kind == TZ_OP_NOT)
        return kir_unary(code, KIR_NOT, a);
    bool is_either = kind == TZ_OP_OR || kind == TZ_OP_ADD || kind == TZ_OP_MAX;
    return kir_binary(code, kind == TZ_OP_XOR ? KIR_XOR : is_either ? KIR_OR : KIR_AND, a, like(code, a, b));
}

/* An integer that orders reals as their sign and magnitude do. */
static kir_value total_order_key(kir_function *code, kir_value x) {
    bool is_wide = kir_type_of(code, x) == KIR_F64;
    kir_value bits = kir_bitcast(code, x, is_wide ? KIR_I64 : KIR_I32);
    kir_value signs = kir_immediate(code, KIR_SHIFT_RIGHT, bits, is_wide ? 63 : 31);
    return kir_binary(code, KIR_XOR, bits, kir_immediate(code, KIR_SHIFT_RIGHT_UNSIGNED, signs, 1));
}

static kir_value comparable(kir_function *code, const compare_attributes *how, tz_dtype dtype, kir_value x) {
    if (dtype == TZ_BOOL)
        return lanes_convert(code, x, TZ_BOOL, TZ_I32);
    return how->total_order && dtype_is(dtype, REALS) ? total_order_key(code, x) : x;
}

static kir_value compare(kir_function *code, const compare_attributes *how, tz_dtype dtype, kir_value a,
                         kir_value b) {
    static const kir_operator operators[][COMPARE_DIRECTIONS] = {
        {KIR_EQUAL, KIR_NOT_EQUAL, KIR_LESS, KIR_LESS_EQUAL, KIR_LESS, KIR_LESS_EQUAL},
        {KIR_EQUAL, KIR_NOT_EQUAL, KIR_LESS_UNSIGNED, KIR_LESS_EQUAL_UNSIGNED, KIR_LESS_UNSIGNED,
         KIR_LESS_EQUAL_UNSIGNED},
    };
    kir_value keys[] = {comparable(code, how, dtype, a), comparable(code, how, dtype, b)};
    bool is_swapped = how->direction >= COMPARE_GT;
    return kir_binary(code, operators[dtype == TZ_U32 || dtype == TZ_U64][how->direction], keys[is_swapped],
                      keys[!is_swapped]);
}

kir_value lanes_apply(kir_function *code, const operation *op, tz_dtype dtype, tz_dtype result,
                      const kir_value *operands) {
    kir_value a = operands[0];
    kir_value b = operands[op_table[op->kind].operand_count > 1];
    switch (op->kind) {
    case TZ_OP_STOP_GRADIENT:
        return a;
    case TZ_OP_CONVERT:
        return lanes_convert(code, a, dtype, result);
    case TZ_OP_BITCAST:
        return kir_narrow(code, kir_bitcast(code, a, kir_lane_type(result)), result);
    case TZ_OP_COMPARE:
        return compare(code, op->compare, dtype, a, b);
    case TZ_OP_SELECT:
        return kir_select(code, a, b, dtype == TZ_BOOL ? like(code, b, operands[2]) : operands[2]);
    default:
        if (dtype == TZ_BOOL)
            return bool_op(code, op->kind, a, b);
        return (dtype_is(dtype, REALS) ? real_op : integer_op)(code, op->kind, dtype, a, b);
    }
}

void lanes_region(kir_function *code, const txpr *region, kir_value *values) {
    for (int i = 0; i < region->instructions.count; i++) {
        const instruction *step = &region->instructions.at[i];
        tz_dtype result = txpr_type(region, step->result)->dtype;
        kir_value operands[3] = {KIR_NONE};
        for (int j = 0; j < step->operand_count; j++)
            operands[j] = values[step->operands[j]];
        values[step->result] =
            step->op.kind == TZ_OP_CONSTANT
                ? lanes_constant(code, result, constant_element(step->op.constant, 0))
                : lanes_apply(code, &step->op, operand_type(region, step, step->operand_count - 1)->dtype,
                              result, operands);
    }
}
