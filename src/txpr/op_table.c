/* Every op, declared once. */
#include "txpr/operation.h"

/* clang-format off */
#define FIELDS(...) (const field[]){__VA_ARGS__, {NULL, FIELD_END}}
#define INTEGER(name) {name, FIELD_INTEGER}
#define DIMS(name) {name, FIELD_DIMS}
#define BYTES {NULL, FIELD_BYTES}
#define RESULT_DTYPE {NULL, FIELD_DTYPE}
#define RESULT_SHAPE DIMS(NULL)
#define WINDOW DIMS("window"), DIMS("strides"), DIMS("low"), DIMS("high"), DIMS("input_dilation"), \
               DIMS("window_dilation")
#define INDEXING DIMS("window_axes"), DIMS("collapsed_axes"), DIMS("operand_batch_axes"), \
                 DIMS("index_batch_axes"), DIMS("indexed_axes"), INTEGER("index_vector_axis"), DIMS("slice_sizes")

#define UNARY(name, spelling, dtypes, properties) \
    {name, spelling, TZ_CATEGORY_UNARY_ELEMENTWISE, 1, dtypes, ELEMENTWISE | (properties), NULL}
#define STEERING(name) {name, NULL, TZ_CATEGORY_CUSTOM, VARIADIC, ANY_DTYPE, OPAQUE | CALLS | STEERS, NULL}
#define BINARY(name, spelling, dtypes, properties) \
    {name, spelling, TZ_CATEGORY_BINARY_ELEMENTWISE, 2, dtypes, ELEMENTWISE | (properties), NULL}

const op_info op_table[OP_COUNT] = {
    [TZ_OP_ERROR]     = {"error", NULL, TZ_CATEGORY_CUSTOM, 0, 0, GRAPH_ONLY, NULL},
    [TZ_OP_VARIABLE]  = {"variable", NULL, TZ_CATEGORY_PARAMETER, 0, 0, GRAPH_ONLY, NULL},
    [TZ_OP_PARAMETER] = {"parameter", NULL, TZ_CATEGORY_PARAMETER, 0, 0, GRAPH_ONLY, NULL},
    [TZ_OP_CONSTANT]  = {"constant", "stablehlo.constant", TZ_CATEGORY_CONSTANT, 0, 0, 0,
                         FIELDS(RESULT_DTYPE, RESULT_SHAPE, BYTES)},
    [TZ_OP_IOTA]      = {"iota", "stablehlo.iota", TZ_CATEGORY_CONSTANT, 0, 0, 0,
                         FIELDS(RESULT_DTYPE, RESULT_SHAPE, INTEGER("axis"))},

    [TZ_OP_NEG]           = UNARY("neg", "stablehlo.negate", NUMBERS, 0),
    [TZ_OP_ABS]           = UNARY("abs", "stablehlo.abs", SIGNED | INEXACT, 0),
    [TZ_OP_SIGN]          = UNARY("sign", "stablehlo.sign", SIGNED | INEXACT, 0),
    [TZ_OP_FLOOR]         = UNARY("floor", "stablehlo.floor", REALS, FLAT),
    [TZ_OP_CEIL]          = UNARY("ceil", "stablehlo.ceil", REALS, FLAT),
    [TZ_OP_ROUND]         = UNARY("round", "stablehlo.round_nearest_even", REALS, FLAT),
    [TZ_OP_SQRT]          = UNARY("sqrt", "stablehlo.sqrt", INEXACT, COSTLY),
    [TZ_OP_RSQRT]         = UNARY("rsqrt", "stablehlo.rsqrt", INEXACT, COSTLY),
    [TZ_OP_EXP]           = UNARY("exp", "stablehlo.exponential", INEXACT, COSTLY),
    [TZ_OP_EXPM1]         = UNARY("expm1", "stablehlo.exponential_minus_one", INEXACT, COSTLY),
    [TZ_OP_LOG]           = UNARY("log", "stablehlo.log", INEXACT, COSTLY),
    [TZ_OP_LOG1P]         = UNARY("log1p", "stablehlo.log_plus_one", INEXACT, COSTLY),
    [TZ_OP_SIN]           = UNARY("sin", "stablehlo.sine", INEXACT, COSTLY),
    [TZ_OP_COS]           = UNARY("cos", "stablehlo.cosine", INEXACT, COSTLY),
    [TZ_OP_TAN]           = UNARY("tan", "stablehlo.tan", INEXACT, COSTLY),
    [TZ_OP_TANH]          = UNARY("tanh", "stablehlo.tanh", INEXACT, COSTLY),
    [TZ_OP_SIGMOID]       = UNARY("sigmoid", "stablehlo.logistic", INEXACT, COSTLY),
    [TZ_OP_ERF]           = UNARY("erf", "chlo.erf", REALS, COSTLY),
    [TZ_OP_ERFC]          = UNARY("erfc", "chlo.erfc", REALS, COSTLY),
    [TZ_OP_LGAMMA]        = UNARY("lgamma", "chlo.lgamma", REALS, COSTLY),
    [TZ_OP_CBRT]          = UNARY("cbrt", "stablehlo.cbrt", INEXACT, COSTLY),
    [TZ_OP_ASIN]          = UNARY("asin", "chlo.asin", INEXACT, COSTLY),
    [TZ_OP_ACOS]          = UNARY("acos", "chlo.acos", INEXACT, COSTLY),
    [TZ_OP_ATAN]          = UNARY("atan", "chlo.atan", INEXACT, COSTLY),
    [TZ_OP_SINH]          = UNARY("sinh", "chlo.sinh", INEXACT, COSTLY),
    [TZ_OP_COSH]          = UNARY("cosh", "chlo.cosh", INEXACT, COSTLY),
    [TZ_OP_ASINH]         = UNARY("asinh", "chlo.asinh", INEXACT, COSTLY),
    [TZ_OP_ACOSH]         = UNARY("acosh", "chlo.acosh", INEXACT, COSTLY),
    [TZ_OP_ATANH]         = UNARY("atanh", "chlo.atanh", INEXACT, COSTLY),
    [TZ_OP_RELU]          = UNARY("relu", NULL, INTEGERS | REALS, 0),
    [TZ_OP_NOT]           = UNARY("not", "stablehlo.not", BOOLS | INTEGERS, 0),
    [TZ_OP_IS_FINITE]     = UNARY("is_finite", "stablehlo.is_finite", REALS, PREDICATE),
    [TZ_OP_REAL]          = UNARY("real", "stablehlo.real", INEXACT, 0),
    [TZ_OP_IMAG]          = UNARY("imag", "stablehlo.imag", INEXACT, 0),
    [TZ_OP_STOP_GRADIENT] = UNARY("stop_gradient", NULL, ANY_DTYPE, FLAT | STEERS),
    [TZ_OP_CONVERT]       = {"convert", "stablehlo.convert", TZ_CATEGORY_UNARY_ELEMENTWISE, 1, ANY_DTYPE,
                             ELEMENTWISE, FIELDS(RESULT_DTYPE)},
    [TZ_OP_BITCAST]       = {"bitcast", "stablehlo.bitcast_convert", TZ_CATEGORY_UNARY_ELEMENTWISE, 1, NUMBERS,
                             ELEMENTWISE | FLAT, FIELDS(RESULT_DTYPE)},

    [TZ_OP_ADD]        = BINARY("add", "stablehlo.add", ANY_DTYPE, COMMUTATIVE),
    [TZ_OP_SUB]        = BINARY("sub", "stablehlo.subtract", NUMBERS, 0),
    [TZ_OP_MUL]        = BINARY("mul", "stablehlo.multiply", ANY_DTYPE, COMMUTATIVE),
    [TZ_OP_DIV]        = BINARY("div", "stablehlo.divide", NUMBERS, COSTLY),
    [TZ_OP_REM]        = BINARY("rem", "stablehlo.remainder", INTEGERS | REALS, COSTLY),
    [TZ_OP_POW]        = BINARY("pow", "stablehlo.power", NUMBERS, COSTLY),
    [TZ_OP_ATAN2]      = BINARY("atan2", "stablehlo.atan2", INEXACT, COSTLY),
    [TZ_OP_MAX]        = BINARY("maximum", "stablehlo.maximum", ANY_DTYPE, COMMUTATIVE),
    [TZ_OP_MIN]        = BINARY("minimum", "stablehlo.minimum", ANY_DTYPE, COMMUTATIVE),
    [TZ_OP_AND]        = BINARY("and", "stablehlo.and", BOOLS | INTEGERS, COMMUTATIVE),
    [TZ_OP_OR]         = BINARY("or", "stablehlo.or", BOOLS | INTEGERS, COMMUTATIVE),
    [TZ_OP_XOR]        = BINARY("xor", "stablehlo.xor", BOOLS | INTEGERS, COMMUTATIVE),
    [TZ_OP_SHIFT_LEFT] = BINARY("shift_left", "stablehlo.shift_left", INTEGERS, 0),
    [TZ_OP_SHIFT_RIGHT_ARITHMETIC] =
                         BINARY("shift_right_arithmetic", "stablehlo.shift_right_arithmetic", INTEGERS, 0),
    [TZ_OP_SHIFT_RIGHT_LOGICAL] =
                         BINARY("shift_right_logical", "stablehlo.shift_right_logical", INTEGERS, 0),
    [TZ_OP_COMPLEX]    = BINARY("complex", "stablehlo.complex", REALS, 0),
    [TZ_OP_COMPARE]    = {"compare", "stablehlo.compare", TZ_CATEGORY_BINARY_ELEMENTWISE, 2, ANY_DTYPE,
                          ELEMENTWISE | PREDICATE, FIELDS(INTEGER(NULL), INTEGER(NULL))},
    [TZ_OP_SELECT]     = {"select", "stablehlo.select", TZ_CATEGORY_CUSTOM, 3, BOOLS, ELEMENTWISE, NULL},

    [TZ_OP_MATMUL]      = {"matmul", "stablehlo.dot_general", TZ_CATEGORY_CONTRACTION, 2, ANY_DTYPE, GRAPH_ONLY,
                           NULL},
    [TZ_OP_DOT_GENERAL] = {"dot_general", "stablehlo.dot_general", TZ_CATEGORY_CONTRACTION, 2, ANY_DTYPE, 0,
                           FIELDS(DIMS("left_contracted"), DIMS("right_contracted"), DIMS("left_batch"),
                                  DIMS("right_batch"))},
    [TZ_OP_CONVOLUTION] = {"convolution", "stablehlo.convolution", TZ_CATEGORY_CONTRACTION, 2, ANY_DTYPE, 0,
                           FIELDS(DIMS("input_axes"), DIMS("kernel_axes"), DIMS("result_axes"), WINDOW,
                                  INTEGER("feature_groups"), INTEGER("batch_groups"))},

    [TZ_OP_RESHAPE]     = {"reshape", "stablehlo.reshape", TZ_CATEGORY_VIEW, 1, ANY_DTYPE, REARRANGES,
                           FIELDS(RESULT_SHAPE)},
    [TZ_OP_TRANSPOSE]   = {"transpose", "stablehlo.transpose", TZ_CATEGORY_VIEW, 1, ANY_DTYPE, REARRANGES,
                           FIELDS(DIMS("permutation"))},
    [TZ_OP_BROADCAST]   = {"broadcast", "stablehlo.broadcast_in_dim", TZ_CATEGORY_VIEW, 1, ANY_DTYPE, REARRANGES,
                           FIELDS(RESULT_SHAPE, DIMS("axes"))},
    [TZ_OP_SLICE]       = {"slice", "stablehlo.slice", TZ_CATEGORY_VIEW, 1, ANY_DTYPE, REARRANGES,
                           FIELDS(DIMS("starts"), DIMS("limits"), DIMS("steps"))},
    [TZ_OP_REVERSE]     = {"reverse", "stablehlo.reverse", TZ_CATEGORY_VIEW, 1, ANY_DTYPE, REARRANGES,
                           FIELDS(DIMS("axes"))},
    [TZ_OP_PAD]         = {"pad", "stablehlo.pad", TZ_CATEGORY_VIEW, 2, ANY_DTYPE, 0,
                           FIELDS(DIMS("low"), DIMS("high"), DIMS("interior"))},
    [TZ_OP_CONCATENATE] = {"concatenate", "stablehlo.concatenate", TZ_CATEGORY_VIEW, VARIADIC, ANY_DTYPE, 0,
                           FIELDS(INTEGER("axis"))},
    [TZ_OP_GATHER]      = {"gather", "stablehlo.gather", TZ_CATEGORY_VIEW, 2, ANY_DTYPE, 0, FIELDS(INDEXING)},
    [TZ_OP_SCATTER]     = {"scatter", "stablehlo.scatter", TZ_CATEGORY_CUSTOM, VARIADIC, ANY_DTYPE, 0,
                           FIELDS(INDEXING)},
    [TZ_OP_DYNAMIC_SLICE] =
                          {"dynamic_slice", "stablehlo.dynamic_slice", TZ_CATEGORY_VIEW, VARIADIC, ANY_DTYPE, 0,
                           FIELDS(RESULT_SHAPE)},
    [TZ_OP_DYNAMIC_UPDATE_SLICE] =
                          {"dynamic_update_slice", "stablehlo.dynamic_update_slice", TZ_CATEGORY_VIEW, VARIADIC,
                           ANY_DTYPE, 0, NULL},

    [TZ_OP_REDUCE]        = {"reduce", "stablehlo.reduce", TZ_CATEGORY_REDUCTION, VARIADIC, ANY_DTYPE, 0,
                             FIELDS(DIMS("axes"))},
    [TZ_OP_REDUCE_WINDOW] = {"reduce_window", "stablehlo.reduce_window", TZ_CATEGORY_REDUCTION, VARIADIC,
                             ANY_DTYPE, 0, FIELDS(WINDOW)},
    [TZ_OP_SORT]          = {"sort", "stablehlo.sort", TZ_CATEGORY_CUSTOM, VARIADIC, ANY_DTYPE, 0,
                             FIELDS(INTEGER("axis"))},
    [TZ_OP_ARGSORT]       = {"argsort", "stablehlo.sort", TZ_CATEGORY_CUSTOM, VARIADIC, ANY_DTYPE, GRAPH_ONLY,
                             NULL},

    [TZ_OP_CUMULATIVE] = {"cumulative", "stablehlo.reduce_window", TZ_CATEGORY_REDUCTION, 1, ANY_DTYPE, 0,
                          FIELDS(INTEGER("axis"), INTEGER("backward"))},
    [TZ_OP_TOP_K]      = {"top_k", "chlo.top_k", TZ_CATEGORY_CUSTOM, 1, BOOLS | INTEGERS | REALS, 0,
                          FIELDS(INTEGER("k"))},

    [TZ_OP_FFT]      = {"fft", "stablehlo.fft", TZ_CATEGORY_CUSTOM, 1, INEXACT, 0,
                        FIELDS(INTEGER("mode"), DIMS("lengths"))},
    [TZ_OP_CHOLESKY] = {"cholesky", "stablehlo.cholesky", TZ_CATEGORY_CUSTOM, 1, INEXACT, 0, NULL},
    [TZ_OP_LU]       = {"lu", NULL, TZ_CATEGORY_CUSTOM, 1, INEXACT, 0, NULL},
    [TZ_OP_TRIANGULAR_SOLVE] =
                       {"triangular_solve", "stablehlo.triangular_solve", TZ_CATEGORY_CUSTOM, 2, INEXACT, 0,
                        FIELDS(INTEGER("left_side"), INTEGER("lower"), INTEGER("unit_diagonal"),
                               INTEGER("transposition"))},
    [TZ_OP_LAPACK]   = {"lapack", "stablehlo.custom_call", TZ_CATEGORY_CUSTOM, VARIADIC, INEXACT, OPAQUE,
                        FIELDS(INTEGER("routine"), DIMS("modes"))},

    [TZ_OP_CHECK]  = {"check", NULL, TZ_CATEGORY_CUSTOM, 2, ANY_DTYPE, OPAQUE | EFFECT,
                      FIELDS(INTEGER("mode"), INTEGER(NULL), INTEGER(NULL), INTEGER(NULL), INTEGER("line"),
                             INTEGER(NULL), INTEGER(NULL), BYTES, BYTES)},
    [TZ_OP_EXCHANGE] = {"exchange", NULL, TZ_CATEGORY_CUSTOM, 1, ANY_DTYPE, OPAQUE | EFFECT,
                        FIELDS(INTEGER("is_permutation"), BYTES)},
    [TZ_OP_CALL]   = {"call", "func.call", TZ_CATEGORY_CUSTOM, VARIADIC, ANY_DTYPE, OPAQUE | CALLS, NULL},
    [TZ_OP_WHILE]  = {"while", "stablehlo.while", TZ_CATEGORY_CUSTOM, VARIADIC, ANY_DTYPE, OPAQUE, NULL},
    [TZ_OP_CASE]   = {"case", "stablehlo.case", TZ_CATEGORY_CUSTOM, VARIADIC, SIGNED, OPAQUE, NULL},
    [TZ_OP_CUSTOM] = {"custom", "stablehlo.custom_call", TZ_CATEGORY_CUSTOM, VARIADIC, ANY_DTYPE, OPAQUE,
                      FIELDS(RESULT_DTYPE, RESULT_SHAPE, INTEGER(NULL))},

    [TZ_OP_BARRIER]    = {"barrier", "stablehlo.optimization_barrier", TZ_CATEGORY_CUSTOM, VARIADIC, ANY_DTYPE,
                          OPAQUE, NULL},
    [TZ_OP_SHARDING]   = {"sharding", NULL, TZ_CATEGORY_CUSTOM, 1, ANY_DTYPE, OPAQUE, FIELDS(DIMS("placement"))},
    [TZ_OP_CHECKPOINT] = STEERING("checkpoint"),
    [TZ_OP_CUSTOM_JVP] = STEERING("custom_jvp"),
    [TZ_OP_CUSTOM_VJP] = STEERING("custom_vjp"),
    [TZ_OP_PULLBACK]   = {"pullback", NULL, TZ_CATEGORY_CUSTOM, VARIADIC, ANY_DTYPE, OPAQUE, NULL},
};
/* clang-format on */

const char *const check_names[CHECK_MODES] = {"expect_eq", "expect_almost_eq", "expect_close"};
