/* Sums of words.
 *
 * An index is kept as ((outermost + ...) + innermost) + constant, however the client wrote it. Each loop
 * then adds only its own term, and the constant ends up in an addressing mode. */
#include "kir/ir.h"

kir_sum kir_split_sum(const kir_function *function, kir_value word) {
    kir_sum sum = {.inner = word};
    const kir_instruction *add = kir_at(function, word);
    if (add->opcode == KIR_CONSTANT)
        return (kir_sum){.constant = add->immediate};
    if (add->opcode == KIR_ADD && kir_is_any_splat(function, add->operand[1])) {
        sum = (kir_sum){.inner = add->operand[0], .constant = kir_at(function, add->operand[1])->immediate};
        add = kir_at(function, sum.inner);
    }
    if (add->opcode == KIR_ADD &&
        kir_depth(function, add->operand[0]) < kir_depth(function, add->operand[1])) {
        sum.outer = add->operand[0];
        sum.inner = add->operand[1];
    }
    return sum;
}

static kir_value add_terms(kir_function *function, kir_value a, kir_value b) {
    if (!a || !b)
        return a ? a : b;
    int deeper = kir_depth(function, a) - kir_depth(function, b);
    bool swap = deeper > 0 || (deeper == 0 && a > b);
    return kir_make(function, KIR_ADD, KIR_WORD, swap ? b : a, swap ? a : b);
}

static kir_value join_sum(kir_function *function, kir_sum sum) {
    kir_value terms = add_terms(function, sum.outer, sum.inner);
    if (terms && sum.constant == 0)
        return terms;
    kir_value constant = kir_word(function, sum.constant);
    return terms ? kir_make(function, KIR_ADD, KIR_WORD, terms, constant) : constant;
}

/* The recursion here and in scale_word goes one region further out at each level. */
static kir_value add_words(kir_function *function, kir_value a, kir_value b) {
    if (!a || !b)
        return a ? a : b;
    kir_sum x = kir_split_sum(function, a), y = kir_split_sum(function, b);
    kir_sum sum = {.constant = (int64_t)((uint64_t)x.constant + (uint64_t)y.constant)};
    int deeper = kir_depth(function, x.inner) - kir_depth(function, y.inner);
    if (deeper == 0) {
        sum.outer = add_words(function, x.outer, y.outer);
        sum.inner = add_terms(function, x.inner, y.inner);
    } else {
        kir_sum deep = deeper > 0 ? x : y, shallow = deeper > 0 ? y : x;
        sum.outer = add_words(function, deep.outer, add_terms(function, shallow.outer, shallow.inner));
        sum.inner = deep.inner;
    }
    return join_sum(function, sum);
}

static kir_value scale_term(kir_function *function, kir_value term, uint64_t factor) {
    const kir_instruction *product = kir_at(function, term);
    if (product->opcode == KIR_MUL && kir_is_any_splat(function, product->operand[1])) {
        factor *= (uint64_t)kir_at(function, product->operand[1])->immediate;
        term = product->operand[0];
    }
    if (!term || factor == 0)
        return KIR_NONE;
    return factor == 1 ? term
                       : kir_make(function, KIR_MUL, KIR_WORD, term, kir_word(function, (int64_t)factor));
}

static kir_value scale_word(kir_function *function, kir_value word, uint64_t factor) {
    kir_sum sum = kir_split_sum(function, word);
    kir_value outer = sum.outer ? scale_word(function, sum.outer, factor) : KIR_NONE;
    kir_sum rest = {.inner = scale_term(function, sum.inner, factor),
                    .constant = (int64_t)((uint64_t)sum.constant * factor)};
    return add_words(function, outer, join_sum(function, rest));
}

kir_value kir_fold_words(kir_function *function, kir_operator op, kir_value a, kir_value b) {
    uint64_t constant = (uint64_t)kir_at(function, b)->immediate;
    if (op == KIR_ADD)
        return add_words(function, a, b);
    if (op == KIR_SUB)
        return add_words(function, a, scale_word(function, b, UINT64_MAX));
    if (op == KIR_MUL && kir_is_any_splat(function, b))
        return scale_word(function, a, constant);
    if (op == KIR_SHIFT_LEFT)
        return scale_word(function, a, UINT64_C(1) << constant);
    return KIR_NONE;
}
