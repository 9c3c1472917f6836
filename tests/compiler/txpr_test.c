/* The op table, the verifier, the printer and structural keys. */
#include "support.h"

#include "../api/suite.h"

#include <string.h>

TEST(every_kind_has_a_row_with_a_name_of_its_own) {
    for (int kind = 0; kind < OP_COUNT; kind++) {
        assert_non_null(op_table[kind].name);
        for (int other = 0; other < kind; other++)
            assert_string_not_equal(op_table[kind].name, op_table[other].name);
    }
}

/* Copying, keys and printing all go by the fields, so a struct must hold just what its row lists. */
TEST(the_fields_of_each_op_fill_its_attribute_struct) {
    static const size_t sizes[OP_COUNT] = {
        [TZ_OP_CONSTANT] = sizeof(constant_attributes),
        [TZ_OP_IOTA] = sizeof(iota_attributes),
        [TZ_OP_CONVERT] = sizeof(int64_t),
        [TZ_OP_BITCAST] = sizeof(int64_t),
        [TZ_OP_COMPARE] = sizeof(compare_attributes),
        [TZ_OP_DOT_GENERAL] = sizeof(dot_attributes),
        [TZ_OP_CONVOLUTION] = sizeof(convolution_attributes),
        [TZ_OP_RESHAPE] = sizeof(tz_dims),
        [TZ_OP_TRANSPOSE] = sizeof(tz_dims),
        [TZ_OP_BROADCAST] = sizeof(broadcast_attributes),
        [TZ_OP_SLICE] = sizeof(slice_attributes),
        [TZ_OP_REVERSE] = sizeof(tz_dims),
        [TZ_OP_PAD] = sizeof(pad_attributes),
        [TZ_OP_CONCATENATE] = sizeof(int64_t),
        [TZ_OP_GATHER] = sizeof(indexing_attributes),
        [TZ_OP_SCATTER] = sizeof(indexing_attributes),
        [TZ_OP_DYNAMIC_SLICE] = sizeof(tz_dims),
        [TZ_OP_REDUCE] = sizeof(tz_dims),
        [TZ_OP_REDUCE_WINDOW] = sizeof(window_attributes),
        [TZ_OP_SORT] = sizeof(int64_t),
        [TZ_OP_CUMULATIVE] = sizeof(cumulative_attributes),
        [TZ_OP_TOP_K] = sizeof(int64_t),
        [TZ_OP_FFT] = sizeof(fft_attributes),
        [TZ_OP_TRIANGULAR_SOLVE] = sizeof(solve_attributes),
        [TZ_OP_LAPACK] = sizeof(lapack_attributes),
        [TZ_OP_SHARDING] = sizeof(tz_dims),
        [TZ_OP_EXCHANGE] = sizeof(exchange_attributes),
        [TZ_OP_CHECK] = sizeof(check_attributes),
        [TZ_OP_CUSTOM] = sizeof(custom_attributes),
    };
    static const convolution_attributes zeros;
    for (int kind = 0; kind < OP_COUNT; kind++)
        assert_int_equal(operation_bytes(&(operation){(tz_op_kind)kind,
                                                      .attributes = op_table[kind].fields ? &zeros : NULL}),
                         sizes[kind]);
}

/* %2 = neg %0; %3 = constant; %4 = reduce %2, %3. The input %1 is spare. */
static txpr *sound_program(arena *work) {
    txpr *source = txpr_new(work, NULL);
    txpr *region = combiner_new(work, TZ_OP_ADD, TZ_F32);
    int x = txpr_input(source, TYPE(TZ_F32, 3));
    txpr_input(source, TYPE(TZ_I32, 3));
    x = APPEND(source, TZ_OP_NEG, x);
    int zero = append_number(source, SCALAR(TZ_F32), 0);
    txpr_output(source, txpr_append(source, &(operation){TZ_OP_REDUCE, 1, &region, .axes = &TZ_DIMS(0)},
                                    OPERANDS(x, zero)));
    return source;
}

static const char *const complaints[] = {
    "neg: %2 is not defined yet",        "neg: %99 is not defined yet",
    "return: %-1 is not defined yet",    "%0 is defined twice",
    "%2 names the wrong producer",       "neg: %2 is f32[3], but should be i32[3]",
    "neg: it cannot have 2 results",     "add: it cannot take 1 operands",
    "not: it is not defined for f32[3]", "axes [1] are not distinct axes",
    "reduce: it needs one region",       "return: %7 is not defined yet",
};

static void break_and_verify(arena *work, void *complaint) {
    txpr *source = sound_program(work);
    instruction *negation = &source->instructions.at[0];
    operation *reduction = &source->instructions.at[2].op;
    txpr_verify(work, source);
    /* clang-format off */
    switch (*(int *)complaint) {
    case 0:  negation->operands = arena_copy(work, &(int){2}, sizeof(int)); break;
    case 1:  negation->operands = arena_copy(work, &(int){99}, sizeof(int)); break;
    case 2:  source->outputs.at[0] = -1; break;
    case 3:  source->inputs.at[1] = 0; break;
    case 4:  source->variables.at[2].producer = 1; break;
    case 5:  negation->operands = &source->inputs.at[1]; break;
    case 6:  negation->result_count = 2; break;
    case 7:  negation->op.kind = TZ_OP_ADD; break;
    case 8:  negation->op.kind = TZ_OP_NOT; break;
    case 9:  reduction->axes = arena_copy(work, &TZ_DIMS(1), sizeof(tz_dims)); break;
    case 10: reduction->region_count = 0; break;
    default: reduction->regions[0]->outputs.at[0] = 7;
    }
    /* clang-format on */
    txpr_verify(work, source);
}

TEST(the_verifier_rejects_each_kind_of_damage) {
    for (int i = 0; i < COUNT_OF(complaints); i++)
        expect_attempt(break_and_verify, &i, TZ_INVALID_ARGUMENT, complaints[i]);
}

/* An op whose regions are each (f32, f32) -> f32, on scalars of these dtypes. */
typedef struct misfit {
    const char *complaint;
    tz_op_kind kind;
    int region_count;
    int count;
    tz_dtype dtypes[3];
} misfit;

static void append_misfit(arena *work, void *data) {
    const misfit *row = data;
    txpr *source = txpr_new(work, NULL);
    txpr *region = combiner_new(work, TZ_OP_ADD, TZ_F32);
    for (int i = 0; i < row->count; i++)
        txpr_input(source, SCALAR(row->dtypes[i]));
    const tz_dims *axes = row->kind == TZ_OP_REDUCE ? &TZ_NO_DIMS : NULL;
    txpr_append(source, &(operation){row->kind, row->region_count, (txpr *[]){region, region}, .axes = axes},
                source->inputs.at, row->count);
}

TEST(a_region_must_fit_its_op) {
    static misfit rows[] = {
        {"call: it needs a region", TZ_OP_CALL, 0, 2, {TZ_F32, TZ_F32}},
        {"call: its region takes 2 operands, not 1", TZ_OP_CALL, 1, 1, {TZ_F32}},
        {"call: an operand is f64[], but should be f32[]", TZ_OP_CALL, 1, 2, {TZ_F32, TZ_F64}},
        {"case: its index is i64[], but should be i32[]", TZ_OP_CASE, 2, 3, {TZ_I64, TZ_F32, TZ_F32}},
        {"while: it needs a condition and a body", TZ_OP_WHILE, 1, 2, {TZ_F32, TZ_F32}},
        {"while: its condition should give 1 result and its body 2", TZ_OP_WHILE, 2, 2, {TZ_F32, TZ_F32}},
        {"reduce: each input needs an initial value", TZ_OP_REDUCE, 1, 1, {TZ_F32}},
        {"reduce: an input of its region is f32[], but should be i8[]", TZ_OP_REDUCE, 1, 2, {TZ_I8, TZ_I8}},
    };
    for (int i = 0; i < COUNT_OF(rows); i++)
        expect_attempt(append_misfit, &rows[i], TZ_INVALID_ARGUMENT, rows[i].complaint);
}

TEST_IN_ATTEMPT(the_printer_shows_attributes_regions_and_names) {
    txpr *comparator = txpr_new(work, NULL);
    for (int i = 0; i < 4; i++)
        txpr_input(comparator, SCALAR(i < 2 ? TZ_F32 : TZ_U8));
    txpr_output(comparator, append_less(comparator, 0, 1));
    txpr *source = sound_program(work);
    txpr_annotate(source, 0, "a \"b\"\n", NULL);
    int positions = txpr_append(
        source, &(operation){TZ_OP_IOTA, .iota = &(iota_attributes){TZ_U8, TZ_DIMS(3), 0}}, NULL, 0);
    txpr_output(source,
                1 + txpr_append(source, &(operation){TZ_OP_SORT, 1, &comparator, .axis = &(int64_t){0}},
                                OPERANDS(0, positions)));
    append_splat(source, SCALAR(TZ_C64), (scalar){.real = 0.1, .imaginary = -2});
    txpr_append(
        source,
        &(operation){TZ_OP_CONSTANT, .constant = &(constant_attributes){TZ_U8, TZ_DIMS(9), {"abcdefghi", 9}}},
        NULL, 0);
    assert_string_equal(
        printed(work, source),
        "txpr (%0 \"a \\22b\\22\\0A\": f32[3], %1: i32[3]) {\n"
        "  %2: f32[3] = neg %0\n"
        "  %3: f32[] = constant 0\n"
        "  %4: f32[] = reduce %2, %3 axes=[0] {add}\n"
        "  %5: u8[3] = iota axis=0\n"
        "  %6: f32[3], %7: u8[3] = sort %0, %5 axis=0 (%0: f32[], %1: f32[], %2: u8[], %3: u8[]) {\n"
        "    %4: bool[] = compare < %0, %1\n"
        "    return %4\n"
        "  }\n"
        "  %8: c64[] = constant 0.100000001-2i\n"
        "  %9: u8[9] = constant [97, 98, 99, 100, 101, 102, 103, 104, ...]\n"
        "  return %4, %7\n"
        "}\n");
}

static bool have_one_key(arena *work, const txpr *a, const txpr *b) {
    text keys[] = {{.owner = work}, {.owner = work}};
    txpr_key(&keys[0], a);
    txpr_key(&keys[1], b);
    return keys[0].length == keys[1].length && memcmp(keys[0].chars, keys[1].chars, keys[0].length) == 0;
}

TEST_IN_ATTEMPT(a_key_sees_everything_but_names) {
    txpr *variants[5];
    for (int i = 0; i < COUNT_OF(variants); i++)
        variants[i] = sound_program(work);
    txpr_annotate(variants[0], 0, "named", NULL);
    txpr_annotate(variants[1], 0, NULL, (const char *[]){"data"});
    txpr_output(variants[2], 0);
    txpr_input(variants[3], SCALAR(TZ_F32));
    variants[4]->instructions.at[2].op.regions[0]->instructions.at[0].op.kind = TZ_OP_MUL;
    for (int i = 0; i < COUNT_OF(variants); i++)
        assert_int_equal(have_one_key(work, variants[i], sound_program(work)), i == 0);
}
