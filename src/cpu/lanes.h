/* What elementwise ops mean in Kir. A bool is a mask of either width. Any other value is in its dtype's lane
 * type, exactly as a load would give it. */
#ifndef CPU_LANES_H
#define CPU_LANES_H

#include "kir/kir.h"
#include "txpr/txpr.h"

kir_value lanes_constant(kir_function *code, tz_dtype dtype, scalar value);
kir_value lanes_load(kir_function *code, kir_access access);
void lanes_store(kir_function *code, kir_access access, kir_value value);
/* A bool as the one type of mask that can be carried around a loop; any other value itself. */
kir_value lanes_carried(kir_function *code, kir_value value);
kir_value lanes_shuffle(kir_function *code, tz_dtype dtype, kir_value x, const int *pattern);

/* TZ_OP_DIV or TZ_OP_REM of integers. The result is not narrowed. */
kir_value lanes_divide(kir_function *code, tz_op_kind kind, tz_dtype dtype, kir_value a, kir_value b);
kir_value lanes_convert(kir_function *code, kir_value x, tz_dtype from, tz_dtype to);
/* `dtype` is that of the last operand. */
kir_value lanes_apply(kir_function *code, const operation *op, tz_dtype dtype, tz_dtype result,
                      const kir_value *operands);
/* `values` has room for each of the region's variables, and starts with its inputs in their places. */
void lanes_region(kir_function *code, const txpr *region, kir_value *values);

/* The routine for an op that is not written out in Kir, on the lanes of this dtype. */
kir_callee routine_for(tz_op_kind kind, tz_dtype dtype);
extern lane_code *const lane_routines[];

#endif
