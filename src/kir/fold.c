/* Constant folding and identities. Commutative operators arrive with any constant on the right. */
#include "kir/ir.h"

#include <math.h>

/* Constants */

static double evaluate_real_unary(kir_operator op, double x) {
    switch (op) {
    case KIR_NEG:
        return -x;
    case KIR_ABS:
        return fabs(x);
    case KIR_SQRT:
        return sqrt(x);
    case KIR_FLOOR:
        return floor(x);
    case KIR_CEIL:
        return ceil(x);
    case KIR_ROUND:
        return nearbyint(x);
    default:
        return trunc(x);
    }
}

/* A double has enough bits that rounding these results to a float does not round twice. */
static double evaluate_real(kir_operator op, double a, double b) {
    switch (op) {
    case KIR_ADD:
        return a + b;
    case KIR_SUB:
        return a - b;
    case KIR_MUL:
        return a * b;
    case KIR_DIV:
        return a / b;
    case KIR_MAX:
        return isnan(a) || a > b || (a == b && signbit(b)) ? a : b;
    case KIR_MIN:
        return isnan(a) || a < b || (a == b && signbit(a)) ? a : b;
    case KIR_PICK_GREATER:
        return a > b ? a : b;
    case KIR_PICK_LESS:
        return a < b ? a : b;
    case KIR_EQUAL:
        return a == b;
    case KIR_NOT_EQUAL:
        return a != b;
    case KIR_LESS:
        return a < b;
    default:
        return a <= b;
    }
}

/* Extending by the sign keeps the unsigned order, so only the shifts need the width. */
static uint64_t evaluate_integer(kir_operator op, uint64_t width, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (op) {
    case KIR_ADD:
        return x + y;
    case KIR_SUB:
        return x - y;
    case KIR_MUL:
        return x * y;
    case KIR_MAX:
        return a > b ? x : y;
    case KIR_MIN:
        return a < b ? x : y;
    case KIR_DIV:
        return x / y;
    case KIR_REM:
        return x % y;
    case KIR_MAX_UNSIGNED:
        return x > y ? x : y;
    case KIR_MIN_UNSIGNED:
        return x < y ? x : y;
    case KIR_AND:
        return x & y;
    case KIR_OR:
        return x | y;
    case KIR_XOR:
        return x ^ y;
    case KIR_SHIFT_LEFT:
        return y < width ? x << y : 0;
    case KIR_SHIFT_RIGHT:
        return (uint64_t)(a >> (y < width ? y : 63));
    case KIR_SHIFT_RIGHT_UNSIGNED:
        return y < width ? (width == 32 ? (uint32_t)x : x) >> y : 0;
    case KIR_EQUAL:
        return x == y;
    case KIR_NOT_EQUAL:
        return x != y;
    case KIR_LESS:
        return a < b;
    case KIR_LESS_EQUAL:
        return a <= b;
    case KIR_LESS_UNSIGNED:
        return x < y;
    default:
        return x <= y;
    }
}

static kir_value evaluate(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    kir_type type = kir_type_of(function, a), result_type = kir_result_type(op, type);
    if (kir_is_float(type)) {
        double result = evaluate_real(op, kir_real_of(function, a), kir_real_of(function, b));
        return result_type == type ? kir_real(function, type, result)
                                   : kir_splat(function, result_type, result != 0);
    }
    bool uniform = kir_is_any_splat(function, a) && kir_is_any_splat(function, b);
    int64_t bits[KIR_MAX_LANES] = {0};
    for (int lane = 0; lane < (uniform ? 1 : function->lanes); lane++)
        bits[lane] =
            (int64_t)evaluate_integer(op, 8 * (uint64_t)kir_lane_bytes(type),
                                      kir_lane_bits(function, a, lane), kir_lane_bits(function, b, lane));
    return uniform ? kir_splat(function, result_type, bits[0]) : kir_integers(function, result_type, bits);
}

/* Identities */

static kir_value fold_equal_operands(kir_function *function, kir_operator op, kir_value a) {
    kir_type type = kir_result_type(op, kir_type_of(function, a));
    switch (op) {
    case KIR_MAX:
    case KIR_MIN:
    case KIR_MAX_UNSIGNED:
    case KIR_MIN_UNSIGNED:
    case KIR_AND:
    case KIR_OR:
        return a;
    case KIR_SUB:
    case KIR_XOR:
    case KIR_NOT_EQUAL:
    case KIR_LESS:
    case KIR_LESS_UNSIGNED:
        return kir_splat(function, type, 0);
    case KIR_EQUAL:
    case KIR_LESS_EQUAL:
    case KIR_LESS_EQUAL_UNSIGNED:
        return kir_splat(function, type, 1);
    default:
        return KIR_NONE;
    }
}

/* Whether the value is a mask turned into ones and zeros, as a bool is. */
static bool is_widened_mask(const kir_function *function, kir_value value) {
    const kir_instruction *select = kir_at(function, value);
    return select->opcode == KIR_SELECT && select->type != KIR_WORD &&
           kir_is_splat(function, select->operand[1], 1) && kir_is_splat(function, select->operand[2], 0);
}

static kir_value fold_integer_constant(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    int64_t number = kir_at(function, b)->immediate;
    kir_type type = kir_type_of(function, a);
    switch (op) {
    case KIR_ADD:
    case KIR_SUB:
    case KIR_SHIFT_LEFT:
    case KIR_SHIFT_RIGHT:
    case KIR_SHIFT_RIGHT_UNSIGNED:
        return number == 0 ? a : KIR_NONE;
    case KIR_MUL:
        if (type != KIR_WORD && kir_is_power_of_two(number))
            return kir_immediate(function, KIR_SHIFT_LEFT, a, __builtin_ctzll((uint64_t)number));
        return number == 0 ? b : KIR_NONE;
    case KIR_AND:
        return number == 0 ? b : number == -1 ? a : KIR_NONE;
    case KIR_OR:
        return number == 0 ? a : number == -1 ? b : KIR_NONE;
    case KIR_XOR:
        return number == 0                        ? a
               : number == -1 && type != KIR_WORD ? kir_unary(function, KIR_NOT, a)
                                                  : KIR_NONE;
    case KIR_MIN_UNSIGNED:
        return number == 1 && is_widened_mask(function, a) ? a : KIR_NONE;
    case KIR_NOT_EQUAL:
        if (number == 0 && type == KIR_WORD && kir_is_comparison(kir_at(function, a)->opcode))
            return a;
        return number == 0 && is_widened_mask(function, a) ? kir_at(function, a)->operand[0] : KIR_NONE;
    default:
        return KIR_NONE;
    }
}

/* x << n | x >> (width - n) */
static kir_value fold_rotation(kir_function *function, kir_value a, kir_value b) {
    const kir_instruction *left = kir_at(function, a), *right = kir_at(function, b);
    if (left->opcode != KIR_SHIFT_LEFT || right->opcode != KIR_SHIFT_RIGHT_UNSIGNED ||
        left->operand[0] != right->operand[0] || !kir_is_any_splat(function, left->operand[1]))
        return KIR_NONE;
    int64_t count = kir_at(function, left->operand[1])->immediate;
    int width = 8 * kir_lane_bytes((kir_type)left->type);
    if (count <= 0 || count >= width || !kir_is_splat(function, right->operand[1], width - count))
        return KIR_NONE;
    return kir_pure(function, (kir_instruction){.opcode = KIR_ROTATE_LEFT,
                                                .type = left->type,
                                                .operand = {left->operand[0]},
                                                .immediate = count});
}

static kir_value fold_integers(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    kir_value result = a == b                          ? fold_equal_operands(function, op, a)
                       : kir_is_any_splat(function, b) ? fold_integer_constant(function, op, a, b)
                                                       : KIR_NONE;
    if (!result && kir_at(function, a)->type == KIR_WORD)
        return kir_fold_words(function, op, a, b);
    if (!result && op == KIR_OR && function->has->rotate) {
        result = fold_rotation(function, a, b);
        return result ? result : fold_rotation(function, b, a);
    }
    return result;
}

/* Only what holds for every input, signed zeros included. */
static kir_value fold_reals(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    if ((op == KIR_ADD || op == KIR_SUB) && kir_at(function, b)->opcode == KIR_NEG)
        return kir_binary(function, op == KIR_ADD ? KIR_SUB : KIR_ADD, a, kir_at(function, b)->operand[0]);
    if (!kir_is_any_splat(function, b))
        return KIR_NONE;
    double number = kir_real_of(function, b);
    if (number == 0 && op == (signbit(number) ? KIR_ADD : KIR_SUB))
        return a;
    if (number == 1 && op == KIR_MUL)
        return a;
    int exponent = 0;
    if (op == KIR_DIV && fabs(frexp(number, &exponent)) == 0.5 && exponent > -100 && exponent < 100)
        return kir_binary(function, KIR_MUL, a, kir_real(function, kir_type_of(function, a), 1 / number));
    return KIR_NONE;
}

kir_value kir_fold_binary(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    if (kir_is_constant(function, a) && kir_is_constant(function, b))
        return evaluate(function, op, a, b);
    return kir_is_float((kir_type)kir_at(function, a)->type) ? fold_reals(function, op, a, b)
                                                             : fold_integers(function, op, a, b);
}

kir_value kir_fold_unary(kir_function *function, kir_operator op, kir_value x) {
    kir_instruction source = *kir_at(function, x);
    kir_type type = (kir_type)source.type;
    if (source.opcode == op && op != KIR_SQRT)
        return op == KIR_NEG || op == KIR_NOT ? source.operand[0] : x;
    if (!kir_is_constant(function, x))
        return KIR_NONE;
    if (kir_is_float(type))
        return kir_real(function, type, evaluate_real_unary(op, kir_real_of(function, x)));
    if (op == KIR_NOT)
        return evaluate(function, KIR_XOR, x, kir_splat(function, type, -1));
    kir_value negated = evaluate(function, KIR_SUB, kir_splat(function, type, 0), x);
    return op == KIR_NEG ? negated : evaluate(function, KIR_MAX, x, negated);
}
