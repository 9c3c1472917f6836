/* The table of the routines that generated code calls on its lanes. */
#include "cpu/lanes.h"

#include "ral/lanes.h"

enum { F32, F64, I32, U32, I64, U64, LANE_KINDS };

/* clang-format off */
#define ALL_ROUTINES(X) \
    BOTH(X, SIN, sin) BOTH(X, COS, cos) BOTH(X, TAN, tan) \
    BOTH(X, ASIN, asin) BOTH(X, ACOS, acos) BOTH(X, ATAN, atan) BOTH(X, ATAN2, atan2) \
    BOTH(X, SINH, sinh) BOTH(X, COSH, cosh) \
    BOTH(X, ASINH, asinh) BOTH(X, ACOSH, acosh) BOTH(X, ATANH, atanh) \
    BOTH(X, LGAMMA, lgamma) BOTH(X, CBRT, cbrt) BOTH(X, REM, rem) BOTH(X, POW, pow) \
    X(POW, I32, pow_i32) X(POW, U32, pow_u32) X(POW, I64, pow_i64) X(POW, U64, pow_u64)
/* clang-format on */
#define BOTH(X, op, name) X(op, F32, name##_f32) X(op, F64, name##_f64)

#define ADDRESS(op, lane_kind, name) [TZ_OP_##op * LANE_KINDS + (lane_kind)] = (name),
#define NAME(op, lane_kind, name) [TZ_OP_##op * LANE_KINDS + (lane_kind)] = #name,

lane_code *const lane_routines[OP_COUNT * LANE_KINDS] = {ALL_ROUTINES(ADDRESS)};
static const char *const names[OP_COUNT * LANE_KINDS] = {ALL_ROUTINES(NAME)};

kir_callee routine_for(tz_op_kind kind, tz_dtype dtype) {
    bool is_wide = dtype_bits(dtype) == 64;
    int lane_kind =
        dtype_is(dtype, REALS) ? F32 + is_wide : (is_wide ? I64 : I32) + dtype_is(dtype, UNSIGNED);
    int number = (int)kind * LANE_KINDS + lane_kind;
    ENSURE(names[number]);
    return (kir_callee){number, names[number]};
}
