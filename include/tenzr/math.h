/* Elementwise ops. Operands broadcast as in NumPy, and their dtypes are promoted as in JAX. */
#ifndef TENZR_MATH_H
#define TENZR_MATH_H

#include "types.h"

/* Integers wrap around. */
TZ_API tz_tensor *tz_add(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_sub(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_mul(tz_tensor *a, tz_tensor *b);
/* As in C, integers divide toward zero and a remainder has the sign of `a`. Dividing an integer by zero
 * gives all bits set, and a remainder of `a`. */
TZ_API tz_tensor *tz_div(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_rem(tz_tensor *a, tz_tensor *b);
/* C's pow or cpow. Integers wrap around, and a negative exponent gives 0 unless the base is 1 or -1. */
TZ_API tz_tensor *tz_pow(tz_tensor *base, tz_tensor *exponent);
/* NaN wins, and -0 is below +0. At a tie each operand gets half of the gradient. */
TZ_API tz_tensor *tz_maximum(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_minimum(tz_tensor *a, tz_tensor *b);
/* min(max(x, low), high) */
TZ_API tz_tensor *tz_clip(tz_tensor *x, tz_tensor *low, tz_tensor *high);
/* -x, |x|, the sign of x as -1, 0 or 1, and x * x. For complex numbers |x| is real, and the sign is x / |x|.
 */
TZ_API tz_tensor *tz_neg(tz_tensor *x);
TZ_API tz_tensor *tz_abs(tz_tensor *x);
TZ_API tz_tensor *tz_sign(tz_tensor *x);
TZ_API tz_tensor *tz_square(tz_tensor *x);
/* max(x, 0), with slope 0 at 0. */
TZ_API tz_tensor *tz_relu(tz_tensor *x);

/* These leave integers as they are. tz_round takes a half to the even neighbour. */
TZ_API tz_tensor *tz_floor(tz_tensor *x);
TZ_API tz_tensor *tz_ceil(tz_tensor *x);
TZ_API tz_tensor *tz_round(tz_tensor *x);

/* These turn integers into f32 first, or into f64 if they have 64 bits. */
TZ_API tz_tensor *tz_sqrt(tz_tensor *x);
TZ_API tz_tensor *tz_rsqrt(tz_tensor *x);
TZ_API tz_tensor *tz_cbrt(tz_tensor *x);
TZ_API tz_tensor *tz_exp(tz_tensor *x);
TZ_API tz_tensor *tz_expm1(tz_tensor *x);
TZ_API tz_tensor *tz_log(tz_tensor *x);
TZ_API tz_tensor *tz_log1p(tz_tensor *x);
TZ_API tz_tensor *tz_sin(tz_tensor *x);
TZ_API tz_tensor *tz_cos(tz_tensor *x);
TZ_API tz_tensor *tz_tan(tz_tensor *x);
TZ_API tz_tensor *tz_asin(tz_tensor *x);
TZ_API tz_tensor *tz_acos(tz_tensor *x);
TZ_API tz_tensor *tz_atan(tz_tensor *x);
TZ_API tz_tensor *tz_sinh(tz_tensor *x);
TZ_API tz_tensor *tz_cosh(tz_tensor *x);
TZ_API tz_tensor *tz_tanh(tz_tensor *x);
TZ_API tz_tensor *tz_asinh(tz_tensor *x);
TZ_API tz_tensor *tz_acosh(tz_tensor *x);
TZ_API tz_tensor *tz_atanh(tz_tensor *x);
TZ_API tz_tensor *tz_sigmoid(tz_tensor *x);
TZ_API tz_tensor *tz_erf(tz_tensor *x);
TZ_API tz_tensor *tz_erfc(tz_tensor *x);
/* The logarithm of the gamma function's magnitude. */
TZ_API tz_tensor *tz_lgamma(tz_tensor *x);
/* The angle of the point (x, y), from -pi to pi. */
TZ_API tz_tensor *tz_atan2(tz_tensor *y, tz_tensor *x);
/* Bools, false for NaN and the infinities. It takes no complex numbers. */
TZ_API tz_tensor *tz_is_finite(tz_tensor *x);

/* Logical on bools and bitwise on integers. */
TZ_API tz_tensor *tz_and(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_or(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_xor(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_not(tz_tensor *x);
/* A negative or oversized count shifts every bit out. A right shift extends the sign of a signed dtype. */
TZ_API tz_tensor *tz_shift_left(tz_tensor *x, tz_tensor *count);
TZ_API tz_tensor *tz_shift_right(tz_tensor *x, tz_tensor *count);

/* NaN is unequal to everything. Complex numbers are ordered by real part, then imaginary part. */
TZ_API tz_tensor *tz_equal(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_not_equal(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_less(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_less_equal(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_greater(tz_tensor *a, tz_tensor *b);
TZ_API tz_tensor *tz_greater_equal(tz_tensor *a, tz_tensor *b);
/* `condition` must be bool. */
TZ_API tz_tensor *tz_select(tz_tensor *condition, tz_tensor *if_true, tz_tensor *if_false);
/* The same with a condition of any dtype, which is true where it is not zero. */
TZ_API tz_tensor *tz_where(tz_tensor *condition, tz_tensor *if_true, tz_tensor *if_false);

/* A complex number from two reals of 32 or 64 bits, its parts, and its conjugate. The last three take reals
 * too. */
TZ_API tz_tensor *tz_complex(tz_tensor *real, tz_tensor *imaginary);
TZ_API tz_tensor *tz_real(tz_tensor *x);
TZ_API tz_tensor *tz_imag(tz_tensor *x);
TZ_API tz_tensor *tz_conj(tz_tensor *x);

/* Reals become integers by truncating and saturating, with NaN as 0. Complex numbers keep their real part. */
TZ_API tz_tensor *tz_convert(tz_tensor *x, tz_dtype dtype);
/* The same bits as another dtype of the same size. Neither may be bool. */
TZ_API tz_tensor *tz_bitcast(tz_tensor *x, tz_dtype dtype);
/* The value of `x`, with a derivative of zero. */
TZ_API tz_tensor *tz_stop_gradient(tz_tensor *x);

#endif
