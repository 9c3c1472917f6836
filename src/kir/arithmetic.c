/* The operators: what each accepts, and the way from a request to an instruction. */
#include "kir/ir.h"

#include <math.h>

enum {
    WORDS = 1 << KIR_WORD,
    FLOATS = 1 << KIR_F32 | 1 << KIR_F64,
    INTEGER_VECTORS = 1 << KIR_I32 | 1 << KIR_I64,
    MASKS = 1 << KIR_M32 | 1 << KIR_M64,
    WHOLE = WORDS | INTEGER_VECTORS,
};

static const struct {
    uint16_t types;
    bool commutes;
} operators[KIR_OPERATOR_COUNT] = {
    [KIR_NEG] = {WHOLE | FLOATS, false},
    [KIR_ABS] = {WHOLE | FLOATS, false},
    [KIR_SQRT] = {FLOATS, false},
    [KIR_FLOOR] = {FLOATS, false},
    [KIR_CEIL] = {FLOATS, false},
    [KIR_ROUND] = {FLOATS, false},
    [KIR_TRUNCATE] = {FLOATS, false},
    [KIR_NOT] = {INTEGER_VECTORS | MASKS, false},
    [KIR_ADD] = {WHOLE | FLOATS, true},
    [KIR_SUB] = {WHOLE | FLOATS, false},
    [KIR_MUL] = {WHOLE | FLOATS, true},
    [KIR_MAX] = {WHOLE | FLOATS, true},
    [KIR_MIN] = {WHOLE | FLOATS, true},
    [KIR_DIV] = {WORDS | FLOATS, false},
    [KIR_REM] = {WORDS, false},
    [KIR_PICK_GREATER] = {FLOATS, false},
    [KIR_PICK_LESS] = {FLOATS, false},
    [KIR_MAX_UNSIGNED] = {INTEGER_VECTORS, true},
    [KIR_MIN_UNSIGNED] = {INTEGER_VECTORS, true},
    [KIR_AND] = {WHOLE | MASKS, true},
    [KIR_OR] = {WHOLE | MASKS, true},
    [KIR_XOR] = {WHOLE | MASKS, true},
    [KIR_SHIFT_LEFT] = {WHOLE, false},
    [KIR_SHIFT_RIGHT] = {WHOLE, false},
    [KIR_SHIFT_RIGHT_UNSIGNED] = {WHOLE, false},
    [KIR_EQUAL] = {WHOLE | FLOATS, true},
    [KIR_NOT_EQUAL] = {WHOLE | FLOATS, true},
    [KIR_LESS] = {WHOLE | FLOATS, false},
    [KIR_LESS_EQUAL] = {WHOLE | FLOATS, false},
    [KIR_LESS_UNSIGNED] = {WHOLE, false},
    [KIR_LESS_EQUAL_UNSIGNED] = {WHOLE, false},
};

bool kir_commutes(int opcode) {
    return opcode < KIR_OPERATOR_COUNT && operators[opcode].commutes;
}

static bool accepts(kir_operator op, kir_type type) {
    return (unsigned)op < KIR_OPERATOR_COUNT && operators[op].types >> type & 1;
}

kir_value kir_unary(kir_function *function, kir_operator op, kir_value x) {
    kir_type type = kir_type_of(function, x);
    ENSURE(op <= KIR_NOT && accepts(op, type));
    kir_value result = kir_fold_unary(function, op, x);
    if (!result)
        result = kir_legalize_unary(function, op, x);
    return result ? result : kir_make(function, op, type, x, KIR_NONE);
}

/* Constants go last, and otherwise the older value goes first. */
static bool out_of_order(const kir_function *function, kir_value a, kir_value b) {
    if (kir_is_constant(function, a) != kir_is_constant(function, b))
        return kir_is_constant(function, a);
    return a > b;
}

static void check_constant_operand(const kir_function *function, kir_operator op, kir_value b) {
    int64_t number = 0;
    if (op == KIR_DIV || op == KIR_REM)
        ENSURE(kir_known_word(function, b, &number) && number > 0);
    if (kir_is_shift(op))
        ENSURE(kir_known_word(function, b, &number) && number >= 0 && number < 64);
}

kir_value kir_binary(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    kir_type type = kir_type_of(function, a);
    ENSURE(op > KIR_NOT && accepts(op, type) && kir_type_of(function, b) == type);
    if (type == KIR_WORD)
        check_constant_operand(function, op, b);
    if (operators[op].commutes && out_of_order(function, a, b)) {
        kir_value first = b;
        b = a;
        a = first;
    }
    kir_value result = kir_fold_binary(function, op, a, b);
    if (!result)
        result = kir_legalize_binary(function, op, a, b);
    return result ? result : kir_make(function, op, kir_result_type(op, type), a, b);
}

kir_value kir_immediate(kir_function *function, kir_operator op, kir_value a, int64_t b) {
    return kir_binary(function, op, a, kir_integer(function, kir_type_of(function, a), b));
}

/* Replaces -x by x, and says whether it did. */
static bool strip_negation(const kir_function *function, kir_value *value) {
    if (kir_at(function, *value)->opcode != KIR_NEG)
        return false;
    *value = kir_at(function, *value)->operand[0];
    return true;
}

kir_value kir_fma(kir_function *function, kir_value a, kir_value b, kir_value c) {
    kir_type type = kir_type_of(function, a);
    ENSURE(kir_is_float(type) && kir_type_of(function, b) == type && kir_type_of(function, c) == type);
    if (kir_is_constant(function, a) && kir_is_constant(function, b) && kir_is_constant(function, c)) {
        double x = kir_real_of(function, a), y = kir_real_of(function, b), z = kir_real_of(function, c);
        return kir_real(function, type, type == KIR_F32 ? fmaf((float)x, (float)y, (float)z) : fma(x, y, z));
    }
    int negated = strip_negation(function, &a) ? KIR_NEGATE_PRODUCT : 0;
    negated ^= strip_negation(function, &b) ? KIR_NEGATE_PRODUCT : 0;
    negated ^= strip_negation(function, &c) ? KIR_NEGATE_ADDEND : 0;
    bool swap = out_of_order(function, a, b);
    return kir_pure(function, (kir_instruction){.opcode = KIR_FMA,
                                                .type = type,
                                                .detail = negated,
                                                .operand = {swap ? b : a, swap ? a : b, c}});
}

kir_value kir_select(kir_function *function, kir_value condition, kir_value if_true, kir_value if_false) {
    kir_type type = kir_type_of(function, if_true), condition_type = kir_type_of(function, condition);
    ENSURE(type != KIR_VOID && kir_type_of(function, if_false) == type);
    ENSURE(condition_type == KIR_WORD || (kir_is_mask(condition_type) && type != KIR_WORD));
    if (if_true == if_false)
        return if_true;
    if (kir_is_any_splat(function, condition))
        return kir_at(function, condition)->immediate ? if_true : if_false;
    if (kir_at(function, condition)->opcode == KIR_NOT)
        return kir_select(function, kir_at(function, condition)->operand[0], if_false, if_true);
    if (type != KIR_WORD)
        condition = kir_convert(function, condition, kir_mask_type(type));
    if (kir_is_mask(type)) {
        kir_value difference = kir_binary(function, KIR_XOR, if_true, if_false);
        return kir_binary(function, KIR_XOR, if_false, kir_binary(function, KIR_AND, condition, difference));
    }
    return kir_pure(
        function,
        (kir_instruction){.opcode = KIR_SELECT, .type = type, .operand = {condition, if_true, if_false}});
}
