/* Inlining, folding, CSE and DCE. */
#include "passes/passes.h"
#include "support.h"

#include "../api/suite.h"

#include <string.h>

/* (x) -> kind(x) on f32[2]. */
static txpr *unary_program(arena *work, tz_op_kind kind) {
    txpr *body = txpr_new(work, NULL);
    int x = txpr_input(body, TYPE(TZ_F32, 2));
    txpr_output(body, APPEND(body, kind, x));
    return body;
}

static txpr *calling_twice(arena *work, txpr *callee) {
    txpr *caller = txpr_new(work, "caller");
    int x = txpr_input(caller, TYPE(TZ_F32, 2));
    for (int i = 0; i < 2; i++)
        x = txpr_append(caller, &(operation){.kind = TZ_OP_CALL, 1, &callee}, &x, 1);
    txpr_output(caller, x);
    return caller;
}

TEST_IN_ATTEMPT(inlining_reaches_nested_calls) {
    txpr *nested = calling_twice(work, calling_twice(work, unary_program(work, TZ_OP_ABS)));
    assert_string_equal(op_names(work, pass_inline(work, nested)), "abs abs abs abs");
    assert_string_equal(op_names(work, pass_dce(work, nested)), "call call");
}

static void double_without_end(arena *work, UNUSED void *data) {
    for (txpr *source = unary_program(work, TZ_OP_ABS);;)
        source = calling_twice(work, source);
}

TEST(a_program_that_would_be_too_large_once_inlined_is_refused) {
    expect_attempt(double_without_end, NULL, TZ_LIMIT_EXCEEDED, "more ops than the limit");
}

TEST_IN_ATTEMPT(a_case_with_a_known_index_becomes_its_branch) {
    txpr *branches[] = {unary_program(work, TZ_OP_SIN), unary_program(work, TZ_OP_COS),
                        unary_program(work, TZ_OP_TAN)};
    static const char *const taken[] = {"tan", "sin", "cos", "tan", "tan"};
    for (int index = -1; index <= 3; index++) {
        txpr *source = txpr_new(work, NULL);
        int x = txpr_input(source, TYPE(TZ_F32, 2));
        int which = append_number(source, SCALAR(TZ_I32), index);
        txpr_output(source,
                    txpr_append(source, &(operation){.kind = TZ_OP_CASE, 3, branches}, OPERANDS(which, x)));
        assert_string_equal(op_names(work, optimize(work, source)), taken[index + 1]);
    }
}

TEST_IN_ATTEMPT(splats_fold_at_any_size_and_round_at_each_op) {
    txpr *source = txpr_new(work, NULL);
    int large = append_number(source, TYPE(TZ_F16, 1 << 30, 2), 2048);
    int one = append_number(source, TYPE(TZ_F16, 1 << 30, 2), 1);
    int sum = APPEND(source, TZ_OP_ADD, large, one);
    sum = APPEND(source, TZ_OP_ADD, sum, one);
    txpr_output(source, txpr_append(source, &(operation){TZ_OP_TRANSPOSE, .axes = &TZ_DIMS(1, 0)}, &sum, 1));
    assert_string_equal(printed(work, pass_dce(work, rewritten_by(work, fold_rule, source))),
                        "txpr () {\n  %0: f16[2,1073741824] = constant 2048\n  return %0\n}\n");
}

static txpr *folded_padding(arena *work, int64_t low) {
    txpr *source = txpr_new(work, NULL);
    int x = append_number(source, TYPE(TZ_I8, 2), 5);
    int value = append_number(source, SCALAR(TZ_I8), -1);
    pad_attributes pad = {TZ_DIMS(low), TZ_DIMS(0), TZ_DIMS(1)};
    txpr_output(source, txpr_append(source, &(operation){TZ_OP_PAD, .pad = &pad}, OPERANDS(x, value)));
    return pass_dce(work, rewritten_by(work, fold_rule, source));
}

TEST_IN_ATTEMPT(other_constants_fold_only_while_they_are_small) {
    assert_non_null(strstr(printed(work, folded_padding(work, 1)), "%0: i8[4] = constant [-1, 5, -1, 5]"));
    assert_string_equal(op_names(work, folded_padding(work, 1000)), "constant constant pad");
}

TEST_IN_ATTEMPT(folding_a_bitcast_keeps_a_signalling_nan) {
    txpr *source = txpr_new(work, NULL);
    int bits = append_number(source, TYPE(TZ_U32, 1), 0x7F800001);
    int real = txpr_append(source, &(operation){TZ_OP_BITCAST, .dtype = &(int64_t){TZ_F32}}, &bits, 1);
    int moved = txpr_append(source, &(operation){TZ_OP_RESHAPE, .shape = &TZ_NO_DIMS}, &real, 1);
    txpr_output(source, moved);
    txpr *folded = optimize(work, source);
    assert_string_equal(op_names(work, folded), "constant");
    assert_int_equal(*(uint32_t *)run_reference(work, folded, NULL)[0], 0x7F800001);
}

TEST_IN_ATTEMPT(a_loop_is_never_run_at_compile_time) {
    txpr *regions[] = {txpr_new(work, NULL), txpr_new(work, NULL)};
    txpr_output(regions[0], txpr_input(regions[0], SCALAR(TZ_BOOL)));
    int carried = txpr_input(regions[1], SCALAR(TZ_BOOL));
    int flipped = APPEND(regions[1], TZ_OP_NOT, carried);
    txpr_output(regions[1],
                APPEND(regions[1], TZ_OP_OR, APPEND(regions[1], TZ_OP_AND, carried, carried), flipped));
    txpr *source = txpr_new(work, NULL);
    int forever = append_number(source, SCALAR(TZ_BOOL), 1);
    txpr_output(source, txpr_append(source, &(operation){.kind = TZ_OP_WHILE, 2, regions}, &forever, 1));
    txpr *optimized = optimize(work, source);
    assert_string_equal(op_names(work, optimized), "constant while");
    assert_string_equal(op_names(work, optimized->instructions.at[1].op.regions[1]), "not or");
}

TEST_IN_ATTEMPT(cse_swaps_only_commutative_operands) {
    txpr *source = txpr_new(work, NULL);
    int a = txpr_input(source, TYPE(TZ_F32, 2));
    int b = txpr_input(source, TYPE(TZ_F32, 2));
    for (tz_op_kind kind = TZ_OP_ADD; kind <= TZ_OP_SUB; kind++) {
        txpr_output(source, APPEND(source, kind, a, b));
        txpr_output(source, APPEND(source, kind, b, a));
    }
    txpr *shared = rewritten_by(work, cse_rule, source);
    assert_string_equal(op_names(work, shared), "add sub sub");
    assert_memory_equal(shared->outputs.at, ((int[]){2, 2, 3, 4}), 4 * sizeof(int));
}

TEST_IN_ATTEMPT(cse_tells_attributes_and_regions_apart) {
    static const tz_op_kind combiners[] = {TZ_OP_ADD, TZ_OP_MAX, TZ_OP_ADD};
    txpr *source = txpr_new(work, NULL);
    int x = txpr_input(source, TYPE(TZ_F32, 2, 2));
    append_number(source, SCALAR(TZ_F32), -0.0);
    for (int i = 0; i < 2 * COUNT_OF(combiners); i++) {
        txpr *region = combiner_new(work, combiners[i / 2], TZ_F32);
        int zero = append_number(source, SCALAR(TZ_F32), 0);
        txpr_append(source, &(operation){TZ_OP_REDUCE, 1, &region, .axes = &TZ_DIMS(i % 2)},
                    OPERANDS(x, zero));
    }
    assert_string_equal(op_names(work, rewritten_by(work, cse_rule, source)),
                        "constant constant reduce reduce reduce reduce");
}

TEST_IN_ATTEMPT(dce_keeps_the_inputs_and_the_annotations) {
    txpr *source = txpr_new(work, "kept");
    int unused = txpr_input(source, TYPE(TZ_F32, 2));
    int x = txpr_input(source, TYPE(TZ_F32, 2));
    int dead = APPEND(source, TZ_OP_EXP, unused);
    APPEND(source, TZ_OP_ADD, dead, x);
    int y = APPEND(source, TZ_OP_NEG, x);
    txpr_annotate(source, unused, "unused", NULL);
    txpr_annotate(source, y, "y", (const char *[]){"data"});
    txpr_output(source, y);
    assert_string_equal(printed(work, pass_dce(work, source)),
                        "txpr \"kept\"(%0 \"unused\": f32[2], %1: f32[2]) {\n"
                        "  %2 \"y\": f32[2]{\"data\"} = neg %1\n"
                        "  return %2\n"
                        "}\n");
}
