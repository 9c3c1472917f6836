/* The derivatives of elementwise ops. In each, `y` is the result and `t` an operand's tangent. */
#include "transform/jvp.h"

#include "ops/special.h"

#include <math.h>

static tz_tensor *one_plus(tz_tensor *x) {
    return tz_add(tz_scalar(1), x);
}

static tz_tensor *one_minus(tz_tensor *x) {
    return tz_sub(tz_scalar(1), x);
}

static tz_tensor *one_minus_square(tz_tensor *x) {
    return tz_mul(one_plus(x), one_minus(x));
}

static tz_tensor *times(tz_tensor *x, double factor) {
    return tz_mul(x, tz_scalar(factor));
}

tz_tensor *one_for_zero(tz_tensor *x) {
    return tz_select(tz_equal(x, tz_scalar(0)), tz_scalar(1), x);
}

/* The part of `t` along the complex number `x`: Re(t conj(x)) / |x|. */
static tz_tensor *along(tz_tensor *t, tz_tensor *x) {
    tz_tensor *direction = tz_sign(x);
    return tz_add(tz_mul(tz_real(t), tz_real(direction)), tz_mul(tz_imag(t), tz_imag(direction)));
}

static tz_tensor *unary_tangent(tz_op_kind kind, tz_tensor *x, tz_tensor *y, tz_tensor *t) {
    bool is_complex = dtype_is(x->type.dtype, COMPLEXES);
    /* clang-format off */
    switch (kind) {
    case TZ_OP_ABS:     return is_complex ? along(t, x) : tz_select(tz_less(x, tz_scalar(0)), tz_neg(t), t);
    case TZ_OP_SIGN:    return is_complex ? tz_div(tz_sub(t, tz_mul(along(t, x), y)), one_for_zero(tz_abs(x)))
                                          : NULL;
    case TZ_OP_SQRT:    return tz_mul(t, tz_div(tz_scalar(0.5), y));
    case TZ_OP_RSQRT:   return tz_mul(t, times(tz_div(y, x), -0.5));
    case TZ_OP_EXP:     return tz_mul(t, y);
    case TZ_OP_EXPM1:   return tz_mul(t, one_plus(y));
    case TZ_OP_LOG:     return tz_div(t, x);
    case TZ_OP_LOG1P:   return tz_div(t, one_plus(x));
    case TZ_OP_SIN:     return tz_mul(t, tz_cos(x));
    case TZ_OP_COS:     return tz_mul(t, tz_neg(tz_sin(x)));
    case TZ_OP_TAN:     return tz_mul(t, one_plus(tz_square(y)));
    case TZ_OP_TANH:    return tz_mul(t, one_minus_square(y));
    case TZ_OP_SIGMOID: return tz_mul(t, tz_mul(y, one_minus(y)));
    case TZ_OP_ERF:     return tz_mul(t, times(tz_exp(tz_neg(tz_square(x))), M_2_SQRTPI));
    case TZ_OP_ERFC:    return tz_mul(t, times(tz_exp(tz_neg(tz_square(x))), -M_2_SQRTPI));
    case TZ_OP_LGAMMA:  return tz_mul(t, digamma(x));
    case TZ_OP_CBRT:    return tz_div(t, times(tz_square(y), 3));
    case TZ_OP_ASIN:    return tz_mul(t, tz_rsqrt(one_minus_square(x)));
    case TZ_OP_ACOS:    return tz_mul(t, tz_neg(tz_rsqrt(one_minus_square(x))));
    case TZ_OP_ATAN:    return tz_div(t, one_plus(tz_square(x)));
    case TZ_OP_SINH:    return tz_mul(t, tz_cosh(x));
    case TZ_OP_COSH:    return tz_mul(t, tz_sinh(x));
    case TZ_OP_ASINH:   return tz_mul(t, tz_rsqrt(one_plus(tz_square(x))));
    /* One root of the product would have the wrong sign left of the imaginary axis. */
    case TZ_OP_ACOSH:   return tz_mul(t, tz_mul(tz_rsqrt(tz_sub(x, tz_scalar(1))), tz_rsqrt(one_plus(x))));
    case TZ_OP_ATANH:   return tz_div(t, one_minus_square(x));
    /* Asking the result lets the operand die where it is made. */
    case TZ_OP_RELU:    return tz_select(tz_greater(y, tz_scalar(0)), t, tz_scalar(0));
    default:            break;
    }
    /* clang-format on */
    ENSURE(op_is(kind, FLAT));
    return NULL;
}

/* The share of a maximum or minimum that comes from `x`: all, none, or half at a tie. */
static tz_tensor *share(tz_tensor *x, tz_tensor *other, tz_tensor *y, tz_tensor *t) {
    tz_tensor *weight = tz_select(tz_equal(other, y), full_like(y, 0.5), full_like(y, 1));
    return tz_select(tz_equal(x, y), tz_mul(t, weight), tz_scalar(0));
}

static tz_tensor *radius_squared(tz_tensor *a, tz_tensor *b) {
    return tz_add(tz_square(a), tz_square(b));
}

/* b - 1, but 0 where one of the first four derivatives would be 0 times an infinite a^-n. Doing that for any
 * zero b would spoil the derivative of this slope by b. */
static tz_tensor *lowered_exponent(tz_tensor *a, tz_tensor *b) {
    tz_tensor *has_inverse = tz_is_finite(tz_div(tz_scalar(1), tz_square(tz_square(tz_abs(a)))));
    tz_tensor *is_singular = tz_and(tz_equal(b, tz_scalar(0)), tz_not(has_inverse));
    return tz_select(is_singular, tz_scalar(0), tz_sub(b, tz_scalar(1)));
}

static tz_tensor *left_tangent(tz_op_kind kind, tz_tensor *a, tz_tensor *b, tz_tensor *y, tz_tensor *t) {
    /* clang-format off */
    switch (kind) {
    case TZ_OP_ADD:
    case TZ_OP_SUB:
    case TZ_OP_REM:   return t;
    case TZ_OP_DIV:   return tz_div(t, b);
    case TZ_OP_POW:   return tz_mul(t, tz_mul(b, tz_pow(a, lowered_exponent(a, b))));
    case TZ_OP_ATAN2: return tz_mul(t, tz_div(b, radius_squared(a, b)));
    default:          break;
    }
    /* clang-format on */
    ENSURE(kind == TZ_OP_MAX || kind == TZ_OP_MIN);
    return share(a, b, y, t);
}

static tz_tensor *right_tangent(tz_op_kind kind, tz_tensor *a, tz_tensor *b, tz_tensor *y, tz_tensor *t) {
    /* clang-format off */
    switch (kind) {
    case TZ_OP_SUB:   return tz_neg(t);
    case TZ_OP_REM:   return tz_mul(t, tz_round(tz_div(tz_sub(y, a), b)));
    case TZ_OP_DIV:   return tz_mul(t, tz_neg(tz_div(y, b)));
    case TZ_OP_POW:   return tz_mul(t, tz_mul(y, tz_log(one_for_zero(a))));
    case TZ_OP_ATAN2: return tz_mul(t, tz_neg(tz_div(a, radius_squared(a, b))));
    default:          break;
    }
    /* clang-format on */
    ENSURE(op_is(kind, COMMUTATIVE));
    return left_tangent(kind, b, a, y, t);
}

void jvp_elementwise(const jvp_site *site) {
    tz_op_kind kind = site->op->kind;
    dual a = site->operands[0];
    dual b = site->operands[site->count - 1];
    tz_tensor *y = site->results[0].primal;
    site->results[0].tangent =
        site->count == 1
            ? unary_tangent(kind, a.primal, y, a.tangent)
            : add_tangents(a.tangent ? left_tangent(kind, a.primal, b.primal, y, a.tangent) : NULL,
                           b.tangent ? right_tangent(kind, a.primal, b.primal, y, b.tangent) : NULL);
}
