/* The formula of each operation. printer.h explains their spelling. */
#include "kir/c/printer.h"

#define PLAIN(formula)                                                                                       \
    { .lane = (formula), (formula) }
/* A comparison of vectors sets every bit, and one of scalars only the lowest. */
#define COMPARISON(formula)                                                                                  \
    { .lane = "-($T)(" formula ")", "($T)(" formula ")" }
#define CHOICE(mask) "($T)((($U)(" mask ") & ($U)$a) | (~($U)(" mask ") & ($U)$b))"
#define ROUNDING(name, function, mode, neon)                                                                 \
    {                                                                                                        \
        name, "__builtin_" function "$f($a)", NULL, "$m_round_$s($x, " mode ")",                             \
            "$m_roundscale_$s($x, " mode ")", neon "_$s($x)"                                                 \
    }
#define EXTREME(name, test, x86, neon)                                                                       \
    { name, test " ? $a : $b", CHOICE(test), x86, x86, neon }

/* clang-format off */
static const c_formula on_floats[KIR_OPCODE_COUNT] = {
    [KIR_ABS]      = {.lane = "__builtin_fabs$f($a)", "($T)(($U)$a & (~($U){0} >> 1))"},
    [KIR_SQRT]     = {"sqrt", "__builtin_sqrt$f($a)", NULL, "$m_sqrt_$s($x)", "$m_sqrt_$s($x)", "vsqrtq_$s($x)"},
    [KIR_ROUND]    = ROUNDING("round", "rint", "8", "vrndnq"),
    [KIR_FLOOR]    = ROUNDING("floor", "floor", "9", "vrndmq"),
    [KIR_CEIL]     = ROUNDING("ceil", "ceil", "10", "vrndpq"),
    [KIR_TRUNCATE] = ROUNDING("truncate", "trunc", "11", "vrndq"),
    [KIR_DIV]      = PLAIN("$a / $b"),
    [KIR_MAX]      = {"max", "$a != $a || $a > $b || ($a == $b && __builtin_signbit($b)) ? $a : $b",
                      .neon = "vmaxq_$s($x, $y)"},
    [KIR_MIN]      = {"min", "$a != $a || $a < $b || ($a == $b && __builtin_signbit($a)) ? $a : $b",
                      .neon = "vminq_$s($x, $y)"},
    [KIR_PICK_GREATER] = EXTREME("pick_greater", "$a > $b", "$m_max_$s($x, $y)", NULL),
    [KIR_PICK_LESS]    = EXTREME("pick_less", "$a < $b", "$m_min_$s($x, $y)", NULL),
    [KIR_LESS]         = COMPARISON("$a < $b"),
    [KIR_LESS_EQUAL]   = COMPARISON("$a <= $b"),
    [KIR_SCALE]    = {"scale", "__builtin_ldexp$f($a, $b > 4096 ? 4096 : $b > -4096 ? (int)$b : -4096)",
                      .avx512 = "$m_scalef_$s($x, $y)"},
    [KIR_FMA]      = {"fma", "__builtin_fma$f($a, $b, $c)", NULL, "$m_fmadd_$s($x, $y, $z)",
                      "$m_fmadd_$s($x, $y, $z)", "vfmaq_$s($z, $x, $y)"},
    [KIR_SELECT]   = {.name = "select", "$a ? $b : $c", "($a & ($U)$b) | (~$a & ($U)$c)", "$m_blendv_$s($z, $y, $x)"},
};

static const c_formula on_words[KIR_OPCODE_COUNT] = {
    [KIR_SHIFT_RIGHT]          = PLAIN("(u64)((i64)$a >> $b)"),
    [KIR_SHIFT_RIGHT_UNSIGNED] = PLAIN("$a >> $b"),
    [KIR_MUL_HIGH]             = PLAIN("(u64)((__uint128_t)$a * $n >> 64)"),
    [KIR_EQUAL]                = PLAIN("$a == $b"),
    [KIR_NOT_EQUAL]            = PLAIN("$a != $b"),
    [KIR_LESS]                 = PLAIN("(i64)$a < (i64)$b"),
    [KIR_LESS_EQUAL]           = PLAIN("(i64)$a <= (i64)$b"),
    [KIR_LESS_UNSIGNED]        = PLAIN("$a < $b"),
    [KIR_LESS_EQUAL_UNSIGNED]  = PLAIN("$a <= $b"),
};

/* AVX2 has these for 32-bit lanes only. */
static const c_formula on_narrow_integers[KIR_OPCODE_COUNT] = {
    [KIR_MAX]          = EXTREME("max", "($S)$a > ($S)$b", "$m_max_epi32($x, $y)", "vmaxq_s32($x, $y)"),
    [KIR_MIN]          = EXTREME("min", "($S)$a < ($S)$b", "$m_min_epi32($x, $y)", "vminq_s32($x, $y)"),
    [KIR_MAX_UNSIGNED] = EXTREME("max_unsigned", "$a > $b", "$m_max_epu32($x, $y)", NULL),
    [KIR_MIN_UNSIGNED] = EXTREME("min_unsigned", "$a < $b", "$m_min_epu32($x, $y)", NULL),
};

static const c_formula otherwise[KIR_OPCODE_COUNT] = {
    [KIR_COPY] = PLAIN("$a"),
    [KIR_NEG]  = PLAIN("-$a"),
    [KIR_NOT]  = PLAIN("~$a"),
    [KIR_ADD]  = PLAIN("$a + $b"),
    [KIR_SUB]  = PLAIN("$a - $b"),
    [KIR_MUL]  = PLAIN("$a * $b"),
    [KIR_AND]  = PLAIN("$a & $b"),
    [KIR_OR]   = PLAIN("$a | $b"),
    [KIR_XOR]  = PLAIN("$a ^ $b"),
    [KIR_ABS]  = PLAIN("($a ^ ($T)(($S)$a >> ($w - 1))) + ($a >> ($w - 1))"),
    [KIR_MAX]          = EXTREME("max", "($S)$a > ($S)$b", NULL, NULL),
    [KIR_MIN]          = EXTREME("min", "($S)$a < ($S)$b", NULL, NULL),
    [KIR_MAX_UNSIGNED] = EXTREME("max_unsigned", "$a > $b", NULL, NULL),
    [KIR_MIN_UNSIGNED] = EXTREME("min_unsigned", "$a < $b", NULL, NULL),
    [KIR_SHIFT_LEFT]           = {.lane = "$b < $w ? $a << ($b & ($w - 1)) : 0", "($a << ($b & ($w - 1))) & ($T)($b < $w)"},
    [KIR_SHIFT_RIGHT_UNSIGNED] = {.lane = "$b < $w ? $a >> ($b & ($w - 1)) : 0", "($a >> ($b & ($w - 1))) & ($T)($b < $w)"},
    [KIR_SHIFT_RIGHT]          = {.lane = "($T)(($S)$a >> ($b < $w ? $b : $w - 1))",
                                  "($T)(($S)$a >> ((($S)$b | ($S)($b >= $w)) & ($w - 1)))"},
    [KIR_ROTATE_LEFT] = PLAIN("$a << $n | $a >> ($w - $n)"),
    [KIR_MUL_HALVES]  = {.name = "mul_halves", "(u64)(u32)$a * (u32)$b", "($a & 0xFFFFFFFF) * ($b & 0xFFFFFFFF)",
                         "$m_mul_epu32($x, $y)", "$m_mul_epu32($x, $y)"},
    [KIR_EQUAL]               = COMPARISON("$a == $b"),
    [KIR_NOT_EQUAL]           = COMPARISON("$a != $b"),
    [KIR_LESS]                = COMPARISON("($S)$a < ($S)$b"),
    [KIR_LESS_EQUAL]          = COMPARISON("($S)$a <= ($S)$b"),
    [KIR_LESS_UNSIGNED]       = COMPARISON("$a < $b"),
    [KIR_LESS_EQUAL_UNSIGNED] = COMPARISON("$a <= $b"),
    [KIR_SELECT]    = {.lane = "$a ? $b : $c", "($a & $b) | (~$a & $c)"},
    [KIR_BITCAST]   = {.lane = "BITS($A, $T, $a)", "($T)$a"},
    [KIR_EXTRACT]   = {.lane = "(u64)($S)$a", "(u64)(($S)$a)[$n]"},
};

static const c_formula mask_bits[] = {
    {.name = "mask_bits", "(u64)($a & 1)", NULL, "$m_movemask_ps((__typeof__($m_setzero_ps()))$a)", "$m_movepi32_mask($x)"},
    {.name = "mask_bits", "(u64)($a & 1)", NULL, "$m_movemask_pd((__typeof__($m_setzero_pd()))$a)", "$m_movepi64_mask($x)"},
};

/* By whether the operand is a float, and then the result. */
static const c_formula conversions[2][2] = {
    {{.lane = "($T)($S)$a", "($T)__builtin_convertvector(($S)$a, $R)"},
     {.lane = "($T)($S)$a", "__builtin_convertvector(($S)$a, $T)"}},
    {{.lane = "($T)($R)$a", "($T)__builtin_convertvector($a, $R)"},
     {.lane = "($T)$a", "__builtin_convertvector($a, $T)"}},
};

static const c_formula float_to_word = {.lane = "(u64)(i64)$a", "(u64)(i64)$a[0]"};

/* These suit 32 bytes and more, whose halves fill a register. */
static const c_formula wide_halves[] = {
    {.name = "from_half", "from_half($a)", NULL, "$m_cvtph_ps((__m128i)__builtin_convertvector($a, $H))",
     "$m_cvtph_ps((__m256i)__builtin_convertvector($a, $H))"},
    {.name = "to_half", "to_half($a)", NULL, "$m_cvtepu16_epi32($m_cvtps_ph($x, 0))", "$m_cvtepu16_epi32($m_cvtps_ph($x, 0))"},
};

static const c_formula narrow_halves[] = {
    {"from_half", "from_half($a)", .neon = "vcvt_f32_f16(vreinterpret_f16_s16(vmovn_s32($x)))"},
    {"to_half", "to_half($a)", .neon = "vmovl_u16(vreinterpret_u16_f16(vcvt_f16_f32($x)))"},
};
/* clang-format on */

const c_formula *c_half_formula(const kir_function *function, int opcode) {
    return &(function->lanes >= 8 ? wide_halves : narrow_halves)[opcode == KIR_TO_HALF];
}

const c_formula *c_formula_for(const kir_function *function, const kir_instruction *instruction) {
    int opcode = instruction->opcode;
    kir_type result = (kir_type)instruction->type;
    kir_type type = (kir_type)kir_at(function, instruction->operand[opcode == KIR_SELECT])->type;
    if (opcode == KIR_FROM_HALF || opcode == KIR_TO_HALF)
        return c_half_formula(function, opcode);
    if (opcode == KIR_MASK_BITS)
        return &mask_bits[type == KIR_M64];
    /* In mask registers, a bitcast may change a mask's width. */
    if (opcode == KIR_CONVERT || (opcode == KIR_BITCAST && kir_lane_bytes(type) != kir_lane_bytes(result)))
        return result == KIR_WORD ? &float_to_word : &conversions[kir_is_float(type)][kir_is_float(result)];
    const c_formula *special = kir_is_float(type) ? on_floats
                               : type == KIR_WORD ? on_words
                               : type == KIR_I32  ? on_narrow_integers
                                                  : otherwise;
    const c_formula *found = special[opcode].lane ? &special[opcode] : &otherwise[opcode];
    ENSURE(found->lane);
    return found;
}
