/* The AArch64 emitter's output, as objdump reads it: the encodings, and the quality of the loops that matter.
 */
#include "harness.h"

#include "kir/arm/encode.h"
#include "kir/elementary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Encodings */

typedef struct sample {
    arm_code code;
    text expected;
} sample;

static sample new_sample(fixture *test) {
    return (sample){{.bytes = {.owner = test->work}}, {.owner = test->work}};
}

static void assert_reads_as_expected(fixture *test, sample *written) {
    const char *actual = disassemble(test, written->code.bytes.chars, written->code.bytes.length);
    const char *wanted = text_string(&written->expected);
    for (size_t length = 0; *wanted; wanted += length, actual += length) {
        length = strcspn(wanted, "\n") + 1;
        if (strncmp(actual, wanted, length) != 0)
            fail_msg("wanted %.*sbut got %.80s", (int)length, wanted, actual);
    }
    assert_string_equal(actual, "");
}

static int vector_register(int number) {
    return number < 16 ? ARM_V0 + number : ARM_V16 + number - 16;
}

static void add_access_sample(fixture *test, sample *out) {
    bool is_vector = random_below(test, 2), storing = random_below(test, 2);
    int power = random_below(test, is_vector ? 5 : 4), size = 1 << power, way = random_below(test, 3);
    int reg = random_below(test, is_vector ? 32 : 31), base = random_below(test, 31);
    bool extends = !is_vector && !storing && size < 8 && random_below(test, 2);
    arm_address address =
        arm_memory(base, way == 0 ? size * (1 + random_below(test, 4095)) : -1 - random_below(test, 256));
    if (way == 2)
        address = (arm_address){base, random_below(test, 31), size, 0};
    arm_label(&out->code);
    arm_access(&out->code,
               storing   ? ARM_STORE
               : extends ? ARM_LOAD_SIGNED
                         : ARM_LOAD,
               size, is_vector ? vector_register(reg) : reg, address);

    const char *suffix = is_vector ? "" : (const char *[]){"b", "h", extends ? "w" : "", ""}[power];
    text_print(&out->expected, "%s%s%s%s %c%d, [x%d, ", storing ? "st" : "ld", way == 1 ? "ur" : "r",
               extends ? "s" : "", suffix,
               is_vector              ? "bhsdq"[power]
               : extends || size == 8 ? 'x'
                                      : 'w',
               reg, base);
    if (way == 2)
        text_print(&out->expected, power ? "x%d, lsl #%d]\n" : "x%d]\n", address.index, power);
    else
        text_print(&out->expected, "#%" PRId64 "]\n", address.displacement);
}

static void add_pair_sample(fixture *test, sample *out) {
    int bank = random_below(test, 3), size = bank == 2 ? 16 : 8, storing = random_below(test, 2);
    int first = random_below(test, 30), offset = size * (1 + random_below(test, 63));
    arm_label(&out->code);
    for (int i = 0; i < 2; i++)
        arm_access(&out->code, storing ? ARM_STORE : ARM_LOAD, size,
                   bank ? vector_register(first + i) : first + i, arm_memory(ARM_SP, offset + i * size));
    text_print(&out->expected, "%s %c%d, %c%d, [sp, #%d]\n", storing ? "stp" : "ldp", "xdq"[bank], first,
               "xdq"[bank], first + 1, offset);
}

static void add_logical_sample(fixture *test, sample *out) {
    enum { AND_IMMEDIATE = 0x12000000 };
    uint64_t run = UINT64_MAX >> (1 + random_below(test, 63));
    int turn = random_below(test, 64);
    uint64_t bits = run << turn | run >> (-turn & 63);
    arm_word(&out->code, AND_IMMEDIATE | (arm_opcode)arm_logical_immediate(bits), ARM_X1, ARM_X2, ARM_NONE);
    text_print(&out->expected, "and x1, x2, #0x%" PRIx64 "\n", bits);
}

static void encodings_match_objdump(fixture *test) {
    sample written = new_sample(test);
    for (int i = 0; i < 3000; i++) {
        add_access_sample(test, &written);
        add_pair_sample(test, &written);
        add_logical_sample(test, &written);
    }
    assert_reads_as_expected(test, &written);
    assert_true(arm_logical_immediate(0) < 0 && arm_logical_immediate(UINT64_MAX) < 0 &&
                arm_logical_immediate(5) < 0);
}

static void large_numbers_take_several_instructions(fixture *test) {
    sample written = new_sample(test);
    arm_code *code = &written.code;
    arm_move_number(code, ARM_X1, 0);
    arm_move_number(code, ARM_X1, -1);
    arm_move_number(code, ARM_X1, -0x12345);
    arm_move_number(code, ARM_X1, INT64_C(0x1234000056780000));
    arm_add_number(code, ARM_SP, ARM_SP, -0x123450);
    arm_add_number(code, ARM_SP, ARM_SP, 0x1000000);
    arm_access(code, ARM_STORE, 8, ARM_X16, (arm_address){ARM_SP, ARM_X2, 8, 0x8000});
    text_print(&written.expected, "mov x1, #0x0\n"
                                  "mov x1, #0xffffffffffffffff\n"
                                  "mov x1, #0xffffffffffffdcbb\n"
                                  "movk x1, #0xfffe, lsl #16\n"
                                  "mov x1, #0x56780000\n"
                                  "movk x1, #0x1234, lsl #48\n"
                                  "sub sp, sp, #0x123, lsl #12\n"
                                  "sub sp, sp, #0x450\n"
                                  "mov x17, #0x1000000\n"
                                  "add sp, sp, x17\n"
                                  "add x17, sp, #0x8, lsl #12\n"
                                  "add x17, x17, x2, uxtx #3\n"
                                  "str x16, [x17]\n");
    assert_reads_as_expected(test, &written);
}

static void pairs_keep_their_meaning(fixture *test) {
    sample written = new_sample(test);
    arm_code *code = &written.code;
    arm_access(code, ARM_LOAD, 8, ARM_X0, arm_memory(ARM_X0, 8));
    arm_access(code, ARM_LOAD, 8, ARM_X1, arm_memory(ARM_X0, 16));
    arm_access(code, ARM_LOAD, 8, ARM_X1, arm_memory(ARM_X0, 24));
    arm_label(code);
    arm_access(code, ARM_LOAD, 8, ARM_X2, arm_memory(ARM_X0, 32));
    arm_access(code, ARM_LOAD, 8, ARM_V0, arm_memory(ARM_X0, 40));
    text_print(
        &written.expected,
        "ldr x0, [x0, #8]\nldr x1, [x0, #16]\nldr x1, [x0, #24]\nldr x2, [x0, #32]\nldr d0, [x0, #40]\n");
    assert_reads_as_expected(test, &written);
}

/* Selection */

static void assert_contains(const char *lines, const char *part) {
    if (!strstr(lines, part) || strstr(lines, "undefined"))
        fail_msg("wanted \"%s\" in\n%s", part, lines);
}

/* The operands are in v17 and v18, and the result replaces the first. */
static void check_operator(fixture *test, kir_operator op, const char *name, tz_dtype dtype, int lanes) {
    bool is_float = dtype_is(dtype, REALS), is_comparison = op >= KIR_EQUAL;
    char letter = tz_dtype_size(dtype) == 8 ? 'd' : 's';
    kir_function *function = kir_begin(test->work, test->target, lanes);
    kir_value a = kir_load(function, at(function, 0, dtype, KIR_NONE, 0));
    kir_value result =
        op <= KIR_NOT ? kir_unary(function, op, a)
                      : kir_binary(function, op, a, kir_load(function, at(function, 1, dtype, KIR_NONE, 0)));
    if (is_comparison)
        result = kir_select(function, result, a, kir_integer(function, kir_lane_type(dtype), 0));
    kir_store(function, at(function, 2, dtype, KIR_NONE, 0), result);
    text wanted = {.owner = test->work};
    if (is_float && lanes == 1)
        text_print(&wanted, "\n%s %c%d, ", name, letter, 17 + is_comparison);
    else
        text_print(&wanted, "\n%s v%d.%d%c, ", name, 17 + is_comparison, lanes == 1 ? 2 : lanes, letter);
    assert_contains(disassemble_function(test, function), text_string(&wanted));
}

static void operators_are_one_instruction(fixture *test) {
    static const struct {
        kir_operator op;
        const char *floats, *integers;
    } names[] = {
        {KIR_NEG, "fneg", NULL},           {KIR_ABS, "fabs", "abs"},
        {KIR_SQRT, "fsqrt", NULL},         {KIR_FLOOR, "frintm", NULL},
        {KIR_CEIL, "frintp", NULL},        {KIR_ROUND, "frintn", NULL},
        {KIR_TRUNCATE, "frintz", NULL},    {KIR_ADD, "fadd", "add"},
        {KIR_SUB, "fsub", "sub"},          {KIR_MUL, "fmul", "mul"},
        {KIR_DIV, "fdiv", NULL},           {KIR_MAX, "fmax", "smax"},
        {KIR_MIN, "fmin", "smin"},         {KIR_MAX_UNSIGNED, NULL, "umax"},
        {KIR_MIN_UNSIGNED, NULL, "umin"},  {KIR_EQUAL, "fcmeq", "cmeq"},
        {KIR_LESS, "fcmgt", "cmgt"},       {KIR_LESS_EQUAL, "fcmge", "cmge"},
        {KIR_LESS_UNSIGNED, NULL, "cmhi"}, {KIR_LESS_EQUAL_UNSIGNED, NULL, "cmhs"},
    };
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (names[i].integers)
            check_operator(test, names[i].op, names[i].integers, TZ_I32, 4);
        for (int lanes = 1; names[i].floats && lanes <= 4; lanes *= 2)
            check_operator(test, names[i].op, names[i].floats, lanes == 2 ? TZ_F64 : TZ_F32, lanes);
    }
}

static void common_shuffles_need_no_table(fixture *test) {
    static const struct {
        int pattern[MOST_LANES];
        const char *instruction;
    } shuffles[] = {
        {{2, 2, 2, 2}, "dup v17.4s, v17.s[2]"},
        {{1, 0, 3, 2}, "rev64 v17.4s, v17.4s"},
        {{2, 3, 0, 1}, "ext v17.16b, v17.16b, v17.16b, #8"},
        {{1, 3, 5, 7}, "uzp2 v17.4s, v17.4s, v18.4s"},
        {{4, 0, 5, 1}, "zip1 v17.4s, v18.4s, v17.4s"},
        {{0, 4, 2, 6}, "trn1 v17.4s, v17.4s, v18.4s"},
        {{7, 0, 0, 5}, "tbx v19.16b, {v18.16b}, v16.16b"},
    };
    for (int i = 0; i < COUNT_OF(shuffles); i++) {
        kir_function *function = kir_begin(test->work, test->target, 4);
        kir_value a = read_only(function, 0, KIR_NONE, 0, 1), b = read_only(function, 0, KIR_NONE, 4, 1);
        kir_store(function, at(function, 1, TZ_F32, KIR_NONE, 0),
                  kir_shuffle(function, a, b, shuffles[i].pattern));
        assert_contains(disassemble_function(test, function), shuffles[i].instruction);
    }
}

/* Loops */

/* The lines of the first loop that ends, without its branch. */
static const char *first_loop(fixture *test, kir_function *function) {
    const char *lines = disassemble_function(test, function), *last = strstr(lines, "\nb.lt 0x"),
               *first = lines;
    assert_non_null(last);
    for (long address = strtol(last + strlen("\nb.lt "), NULL, 16); address > 0; address -= 4)
        first = strchr(first, '\n') + 1;
    text body = {.owner = test->work};
    text_append(&body, first, (size_t)(last + 1 - first));
    return text_string(&body);
}

enum { ROWS = 6, COLUMNS = 4, LANES = 4, UNROLL = 4, DEPTH = 64 };

static void matmul_loop_has_only_loads_and_multiplies(fixture *test) {
    kir_function *function = kir_begin(test->work, test->target, LANES);
    kir_value sums[ROWS * COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        sums[i] = kir_real(function, KIR_F32, 0);
    kir_value k = kir_loop_begin(function, kir_word(function, 0), kir_word(function, DEPTH), UNROLL, sums,
                                 ROWS * COLUMNS);
    kir_value b_index = kir_immediate(function, KIR_MUL, k, (int64_t)COLUMNS * LANES);
    for (int64_t step = 0; step < UNROLL; step++) {
        for (int64_t i = 0; i < COUNT_OF(sums); i++) {
            kir_value b = read_only(function, 1, b_index, (step * COLUMNS + i % COLUMNS) * LANES, 1);
            sums[i] = kir_fma(function, read_only(function, 0, k, i / COLUMNS * DEPTH + step, 0), b, sums[i]);
        }
    }
    kir_loop_end(function, sums);
    for (int64_t i = 0; i < COUNT_OF(sums); i++)
        kir_store(function, at(function, 2, TZ_F32, KIR_NONE, i * LANES), sums[i]);

    const char *loop = first_loop(test, function);
    assert_int_equal(occurrences(loop, "fmla"), UNROLL * ROWS * COLUMNS);
    assert_int_equal(occurrences(loop, ".s[0]"), UNROLL * ROWS * COLUMNS);
    assert_int_equal(occurrences(loop, "ldr s"), UNROLL * ROWS);
    assert_int_equal(occurrences(loop, "ldr q"), UNROLL * COLUMNS);
    /* The rest is an address in each factor, and the counter's add and cmp. */
    assert_int_equal(occurrences(loop, "\n"), UNROLL * (ROWS * COLUMNS + ROWS + COLUMNS) + 4);
}

static kir_value begin_loop(kir_function *function, int64_t step) {
    return kir_loop_begin(function, kir_word(function, 0), kir_task(function), step, NULL, 0);
}

static void exp_needs_no_copies_or_stack(fixture *test) {
    kir_function *function = kir_begin(test->work, test->target, LANES);
    kir_value i = begin_loop(function, LANES);
    kir_store(function, at(function, 1, TZ_F32, i, 0), kir_exp(function, read_only(function, 0, i, 0, 1)));
    kir_loop_end(function, NULL);
    const char *loop = first_loop(test, function);
    assert_int_equal(occurrences(loop, "fmin") + occurrences(loop, "fmax"), 2);
    assert_int_equal(occurrences(loop, "mov v") + occurrences(loop, "[sp"), 0);
}

static void a_uniform_mask_is_one_branch(fixture *test) {
    kir_function *function = kir_begin(test->work, test->target, LANES);
    kir_access padded = at(function, 0, TZ_F32, begin_loop(function, LANES), 0);
    padded.mask = kir_immediate(function, KIR_LESS, kir_convert(function, kir_task(function), KIR_I32), 9);
    kir_store(function, at(function, 1, TZ_F32, padded.index, 0), kir_load(function, padded));
    kir_loop_end(function, NULL);
    const char *loop = first_loop(test, function);
    assert_int_equal(occurrences(loop, "b.eq"), 1);
    assert_int_equal(occurrences(loop, "ldr q"), 1);
    assert_int_equal(occurrences(loop, "ld"), 1);
}

/* Large functions */

/* A loop around an `if`, each longer than a conditional branch reaches, with constants at the far end, and
 * more live vectors than a displacement reaches. */
static void far_branches_constants_and_slots(fixture *test) {
    enum { CHAIN = ARM_NEAR_BYTES / 4, LIVE = 5000, TRIPS = 3, ODD = 0x12345678 };
    kir_function *function = kir_begin(test->work, test->target, LANES);
    kir_value *live = NEW(test->work, kir_value, LIVE), sum = kir_integer(function, KIR_I32, 0);
    for (int64_t i = 0; i < LIVE; i++)
        live[i] = kir_load(function, at(function, 0, TZ_I32, KIR_NONE, LANES * i));
    kir_value trip = kir_loop_begin(function, kir_word(function, 0), kir_word(function, TRIPS), 1, &sum, 1);
    kir_if_begin(function, kir_immediate(function, KIR_NOT_EQUAL, trip, 1), &sum, 1);
    for (int i = 0; i < CHAIN; i++)
        sum = kir_immediate(function, KIR_ADD, sum, 1);
    kir_if_end(function, &sum);
    kir_loop_end(function, &sum);
    for (int i = 0; i < LIVE; i++)
        sum = kir_binary(function, KIR_ADD, sum, live[i]);
    kir_store(function, at(function, 1, TZ_I32, KIR_NONE, 0), kir_immediate(function, KIR_XOR, sum, ODD));

    uint32_t *given = random_array(test, TZ_U32, LANES * LIVE), results[LANES] = {0};
    run(test, function, (void *[]){given, results}, NULL);
    for (int lane = 0; lane < LANES; lane++) {
        uint32_t expected = (TRIPS - 1) * CHAIN;
        for (int i = 0; i < LIVE; i++)
            expected += given[LANES * i + lane];
        assert_int_equal(results[lane], expected ^ ODD);
    }
}

/* The calling convention */

/* Each is stored once and loaded once, and the platform's register is never named. */
static void the_callers_registers_are_kept(fixture *test) {
    enum { LIVE = 40 };
    kir_function *function = kir_begin(test->work, test->target, LANES);
    kir_value words[LIVE], vectors[LIVE];
    for (int64_t i = 0; i < LIVE; i++) {
        words[i] = kir_load_word(function, at(function, 0, TZ_I64, KIR_NONE, i));
        vectors[i] = kir_load(function, at(function, 1, TZ_F32, KIR_NONE, LANES * i));
    }
    kir_request(function, GOES_ON, (kir_callee){0, NULL}, KIR_NONE, KIR_NONE);
    for (int64_t i = 0; i < LIVE; i++) {
        kir_store_word(function, at(function, 2, TZ_I64, KIR_NONE, i), words[i]);
        kir_store(function, at(function, 3, TZ_F32, KIR_NONE, LANES * i), vectors[i]);
    }
    const char *lines = disassemble_function(test, function);
    static const char *const pairs[] = {"p x19, x20, [sp]", "p x27, x28, [sp, #64]", "p x29, x30, [sp, #80]",
                                        "p d8, d9, [sp, #96]", "p d14, d15, [sp, #144]"};
    for (int i = 0; i < COUNT_OF(pairs); i++)
        assert_int_equal(occurrences(lines, pairs[i]), 2);
    assert_contains(lines, "add x29, sp, #0x50");
    assert_int_equal(occurrences(lines, " x18"), 0);
}

int main(void) {
    static const target_test tests[] = {
        READING_TEST(encodings_match_objdump),        READING_TEST(large_numbers_take_several_instructions),
        READING_TEST(pairs_keep_their_meaning),       READING_TEST(operators_are_one_instruction),
        READING_TEST(common_shuffles_need_no_table),  READING_TEST(matmul_loop_has_only_loads_and_multiplies),
        READING_TEST(exp_needs_no_copies_or_stack),   READING_TEST(a_uniform_mask_is_one_branch),
        READING_TEST(the_callers_registers_are_kept), TARGET_TEST(far_branches_constants_and_slots),
    };
    return run_on_family("neon", tests, COUNT_OF(tests));
}
