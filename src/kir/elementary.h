/* Elementary functions of f32 and f64 lanes, written out in Kir. Each is within 3 ULP (erfc, 3.25 in f32 and
 * 4 in f64), denormals included, and treats zeros, infinities and NaN as C does. */
#ifndef KIR_ELEMENTARY_H
#define KIR_ELEMENTARY_H

#include "kir/kir.h"

kir_value kir_exp(kir_function *function, kir_value x);
kir_value kir_expm1(kir_function *function, kir_value x);
kir_value kir_log(kir_function *function, kir_value x);
kir_value kir_log1p(kir_function *function, kir_value x);
kir_value kir_tanh(kir_function *function, kir_value x);
kir_value kir_logistic(kir_function *function, kir_value x);
kir_value kir_erf(kir_function *function, kir_value x);
kir_value kir_erfc(kir_function *function, kir_value x);
/* Lanes too large for the inline range reduction take their result from the routine `exact`. */
kir_value kir_sin(kir_function *function, kir_value x, kir_callee exact);
kir_value kir_cos(kir_function *function, kir_value x, kir_callee exact);

#endif
