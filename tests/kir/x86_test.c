/* The x86-64 emitter's output, as objdump reads it: the encodings, and the quality of the loops that matter.
 */
#include "harness.h"

#include "kir/elementary.h"
#include "kir/x86/encode.h"

#include <inttypes.h>
#include <string.h>

static bool is_avx512(const fixture *test) {
    return strcmp(test->target->name, "avx512") == 0;
}

/* Encodings */

static const char *const word_names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                         "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};

static x86_operand random_address(fixture *test, int bytes) {
    static const int32_t displacements[] = {0,    1,   4,   -4,   64,   127,   128,   -128,
                                            -129, 508, 512, 8128, 8192, -8192, -8256, INT32_MAX};
    x86_operand address =
        x86_memory(random_below(test, 16), displacements[random_below(test, COUNT_OF(displacements))], bytes);
    int index = random_below(test, 20);
    if (index < 16 && index != X86_RSP) {
        address.index = (int8_t)index;
        address.scale = (uint8_t)(1 << random_below(test, 4));
    }
    return address;
}

static void print_address(text *out, x86_operand address) {
    text_print(out, "[%s", word_names[address.base]);
    if (address.index >= X86_XMM0)
        text_print(out, "+%cmm%d*%d", 'z', address.index - X86_XMM0, address.scale);
    else if (address.index != X86_NONE)
        text_print(out, "+%s*%d", word_names[address.index], address.scale);
    if (address.displacement != 0 || address.base % 8 == X86_RBP)
        text_print(out, "%c0x%" PRIx32, address.displacement < 0 ? '-' : '+',
                   (uint32_t)(address.displacement < 0 ? -address.displacement : address.displacement));
    text_print(out, "]");
}

static void add_legacy_sample(fixture *test, text *code, text *expected) {
    int reg = random_below(test, 16), other = random_below(test, 16);
    x86_operand address = random_address(test, 8);
    x86_legacy(code, X86_W | X86_0F | 0xAF, reg, x86_register(other));
    x86_legacy(code, X86_W | 0x8D, reg, address);
    x86_short_form(code, 0x50, reg);
    text_print(expected, "imul %s,%s\nlea %s,", word_names[reg], word_names[other], word_names[reg]);
    print_address(expected, address);
    text_print(expected, "\npush %s\n", word_names[reg]);
}

/* The EVEX forms are masked, which sets them apart from VEX in the disassembly. */
static void add_vector_sample(fixture *test, text *code, text *expected) {
    bool evex = is_avx512(test), in_memory = random_below(test, 2), broadcast = evex && random_below(test, 2);
    int size = random_below(test, evex ? 3 : 2), width = 16 << size, registers = evex ? 32 : 16;
    int reg = random_below(test, registers), source = random_below(test, registers),
        other = random_below(test, registers);
    int mask = 1 + random_below(test, 7), zeroing = random_below(test, 2), fused = random_below(test, 2);
    x86_operand rm = in_memory ? random_address(test, broadcast ? 8 : width) : x86_register(X86_XMM0 + other);
    rm.broadcast = in_memory && broadcast;
    x86_opcode opcode = fused ? X86_66 | X86_0F38 | X86_W | 0xB8 : X86_66 | X86_0F | X86_EVEX_W | 0x58;
    if (evex)
        opcode = x86_masked(opcode | (zeroing ? X86_ZEROING : 0), X86_K0 + mask);
    (evex ? x86_evex : x86_vex)(code, opcode, width, X86_XMM0 + reg, X86_XMM0 + source, rm);

    text_print(expected, "%s %cmm%d", fused ? "vfmadd231pd" : "vaddpd", 'x' + size, reg);
    if (evex)
        text_print(expected, "{k%d}%s", mask, zeroing ? "{z}" : "");
    text_print(expected, ",%cmm%d,", 'x' + size, source);
    if (in_memory) {
        text_print(expected, broadcast ? "QWORD BCST " : "%cMMWORD PTR ", 'X' + size);
        print_address(expected, rm);
    } else {
        text_print(expected, "%cmm%d", 'x' + size, other);
    }
    text_print(expected, "\n");
}

static void add_gather_sample(fixture *test, text *code, text *expected) {
    x86_operand address = random_address(test, 4);
    int reg = random_below(test, 32);
    address.index = (int8_t)(X86_XMM0 + (reg + 1 + random_below(test, 31)) % 32);
    x86_evex(code, x86_masked(X86_66 | X86_0F38 | 0x92, X86_K0 + 1), 64, X86_XMM0 + reg, X86_NONE, address);
    text_print(expected, "vgatherdps zmm%d{k1},DWORD PTR ", reg);
    print_address(expected, address);
    text_print(expected, "\n");
}

static void encodings_match_objdump(fixture *test) {
    text code = {.owner = test->work}, expected = {.owner = test->work};
    for (int i = 0; i < 3000; i++) {
        add_legacy_sample(test, &code, &expected);
        add_vector_sample(test, &code, &expected);
        if (is_avx512(test))
            add_gather_sample(test, &code, &expected);
    }
    const char *actual = disassemble(test, code.chars, code.length), *wanted = text_string(&expected);
    for (size_t length = 0; *wanted; wanted += length, actual += length) {
        length = strcspn(wanted, "\n") + 1;
        if (strncmp(actual, wanted, length) != 0)
            fail_msg("wanted %.*sbut got %.80s", (int)length, wanted, actual);
    }
}

static void padding_is_nops(fixture *test) {
    for (int start = 1; start < 16; start++) {
        text code = {.owner = test->work};
        for (int i = 0; i < start; i++)
            x86_bytes(&code, 0xC3, 1);
        x86_pad_with_nops(&code, 16);
        assert_int_equal(code.length, 16);
        const char *lines = disassemble(test, code.chars, code.length);
        assert_int_equal(occurrences(lines, "nop") + occurrences(lines, "xchg ax,ax") + start,
                         occurrences(lines, "\n"));
    }
}

/* Loops */

/* The lines from the first that has `marker`, to the next backward branch. */
static const char *loop_from(fixture *test, kir_function *function, const char *marker) {
    const char *lines = disassemble_function(test, function), *first = strstr(lines, marker);
    assert_int_equal(occurrences(lines, "bad"), 0);
    assert_non_null(first);
    const char *last = strstr(first, "\njl ");
    assert_non_null(last);
    text body = {.owner = test->work};
    text_append(&body, first, (size_t)(last + 1 - first));
    return text_string(&body);
}

enum { ROWS = 6, MOST_COLUMNS = 4, UNROLL = 4, DEPTH = 64 };

/* Two tiles of c = a b, one below the other. */
static kir_function *build_matmul(fixture *test, int64_t columns) {
    int64_t lanes = most_lanes(test, TZ_F32), width = columns * lanes;
    kir_function *function = kir_begin(test->work, test->target, (int)lanes);
    kir_value zero = kir_word(function, 0), sums[ROWS * MOST_COLUMNS];
    kir_value top = kir_loop_begin(function, zero, kir_word(function, (int64_t)2 * ROWS), ROWS, NULL, 0);
    for (int i = 0; i < ROWS * columns; i++)
        sums[i] = kir_real(function, KIR_F32, 0);
    kir_value k =
        kir_loop_begin(function, zero, kir_word(function, DEPTH), UNROLL, sums, ROWS * (int)columns);
    kir_value a_index = kir_binary(function, KIR_ADD, kir_immediate(function, KIR_MUL, top, DEPTH), k);
    kir_value b_index = kir_immediate(function, KIR_MUL, k, width);
    for (int64_t step = 0; step < UNROLL; step++) {
        for (int64_t i = 0; i < ROWS * columns; i++) {
            kir_value b = read_only(function, 1, b_index, step * width + i % columns * lanes, 1);
            sums[i] =
                kir_fma(function, read_only(function, 0, a_index, i / columns * DEPTH + step, 0), b, sums[i]);
        }
    }
    kir_loop_end(function, sums);
    for (int i = 0; i < ROWS * columns; i++)
        kir_store(function, at(function, 2, TZ_F32, kir_immediate(function, KIR_MUL, top, width), i * lanes),
                  sums[i]);
    kir_loop_end(function, NULL);
    return function;
}

static void matmul_loop_has_only_loads_and_multiplies(fixture *test) {
    int columns = is_avx512(test) ? 4 : 2, width = columns * most_lanes(test, TZ_F32);
    float *a = NEW(test->work, float, 2 * ROWS * DEPTH), *b = NEW(test->work, float, DEPTH *width);
    float *c = NEW(test->work, float, 2 * ROWS * width);
    for (int i = 0; i < 2 * ROWS * DEPTH; i++)
        a[i] = (float)random_below(test, 9);
    for (int i = 0; i < DEPTH * width; i++)
        b[i] = (float)random_below(test, 9);
    run(test, build_matmul(test, columns), (void *[]){a, b, c}, NULL);
    for (int i = 0; i < 2 * ROWS * width; i++) {
        float sum = 0;
        for (int k = 0; k < DEPTH; k++)
            sum += a[i / width * DEPTH + k] * b[k * width + i % width];
        assert_true(c[i] == sum);
    }

    const char *loop = loop_from(test, build_matmul(test, columns), "vmovups");
    assert_int_equal(occurrences(loop, "vfmadd231ps"), UNROLL * ROWS * columns);
    assert_int_equal(occurrences(loop, "vbroadcastss"), UNROLL * ROWS);
    assert_int_equal(occurrences(loop, "vmovups"), UNROLL * columns);
    /* The rest is the counter's add and cmp. */
    assert_int_equal(occurrences(loop, "\n"), UNROLL * (ROWS * columns + ROWS + columns) + 2);
}

static kir_value begin_loop(kir_function *function) {
    return kir_loop_begin(function, kir_word(function, 0), kir_task(function), kir_lanes(function), NULL, 0);
}

static void loads_and_negations_fold_into_arithmetic(fixture *test) {
    kir_function *function = kir_begin(test->work, test->target, 8);
    kir_value i = begin_loop(function), x = read_only(function, 0, i, 0, 1);
    x = kir_binary(function, KIR_ADD, kir_unary(function, KIR_SQRT, x), read_only(function, 0, i, 8, 1));
    x = kir_fma(function, kir_unary(function, KIR_NEG, x), read_only(function, 1, i, 0, 0),
                kir_unary(function, KIR_NEG, x));
    kir_store(function, at(function, 2, TZ_F32, i, 0), x);
    kir_loop_end(function, NULL);
    const char *loop = loop_from(test, function, "vsqrtps");
    assert_int_equal(occurrences(loop, "vfnmsub"), 1);
    assert_int_equal(occurrences(loop, "*4+0x20]"), 1);
    assert_int_equal(occurrences(loop, "\n"), test->target->memory_broadcast ? 6 : 7);
}

static void hoisted_values_yield_to_pressure(fixture *test) {
    enum { TERMS = 50 };
    kir_function *function = kir_begin(test->work, test->target, 8);
    kir_value i = begin_loop(function), x = kir_unary(function, KIR_SQRT, read_only(function, 0, i, 0, 1)),
              sum = x;
    for (int term = 0; term < TERMS; term++)
        sum =
            kir_fma(function, sum, x,
                    term % 2 ? read_only(function, 1, KIR_NONE, term, 0) : kir_real(function, KIR_F32, term));
    kir_store(function, at(function, 2, TZ_F32, i, 0), sum);
    kir_loop_end(function, NULL);
    const char *loop = loop_from(test, function, "vsqrtps");
    /* What does not fit is a memory operand. One copy of x, the store and the counter make up the rest. */
    assert_int_equal(occurrences(loop, "\n"), 1 + TERMS + 4);
    assert_in_range(occurrences(loop, "[rsp") + occurrences(loop, "[rip"), 1,
                    TERMS + 4 - test->target->vector_registers);
}

static void a_rare_call_costs_the_loop_no_stores(fixture *test) {
    kir_function *function = kir_begin(test->work, test->target, 8);
    kir_value i = begin_loop(function), x = kir_unary(function, KIR_SQRT, read_only(function, 0, i, 0, 1));
    kir_store(function, at(function, 1, TZ_F32, i, 0), kir_sin(function, x, (kir_callee){0, "sin"}));
    kir_loop_end(function, NULL);
    const char *loop = loop_from(test, function, "vsqrtps"), *branch = strstr(loop, "\nje ");
    assert_non_null(branch);
    assert_int_equal(occurrences(branch, "vzeroupper\ncall"), 1);
    assert_int_equal(occurrences(loop, "[rsp"), occurrences(branch, "[rsp"));
}

int main(void) {
    static const target_test tests[] = {
        TARGET_TEST(encodings_match_objdump),
        TARGET_TEST(padding_is_nops),
        TARGET_TEST(matmul_loop_has_only_loads_and_multiplies),
        TARGET_TEST(loads_and_negations_fold_into_arithmetic),
        TARGET_TEST(hoisted_values_yield_to_pressure),
        TARGET_TEST(a_rare_call_costs_the_loop_no_stores),
    };
    return run_on_family("avx", tests, COUNT_OF(tests));
}
