/* Branches and loops: their values, their errors, and the memory that reverse mode takes. */
#include "api/suite.h"
#include "transform/callback.h"

#include <math.h>
#include <string.h>

#define SCAN(...) (&(tz_scan_options){.size = sizeof(tz_scan_options), __VA_ARGS__})

CALLBACK(doubled) {
    OUT("x", tz_add(IN("x"), IN("x")));
}

CALLBACK(constant) {
    OUT("x", user);
}

TEST(a_branch_is_chosen_by_its_condition_or_its_clamped_index) {
    tz_set *inputs = SET("x", literal("f16[] 3"));
    tz_function *branches[] = {CLOSURE(constant, tz_scalar(1)), FUNCTION(doubled),
                               CLOSURE(constant, literal("f16[] 9"))};
    EXPECT(tz_get(tz_cond(literal("bool[] 1"), branches[0], branches[1], inputs), "x"), "f16[] 1");
    EXPECT(tz_get(tz_cond(literal("bool[] 0"), branches[0], branches[1], inputs), "x"), "f16[] 6");
    EXPECT(tz_get(tz_switch(literal("i8[] -5"), branches, 3, inputs), "x"), "f16[] 1");
    EXPECT(tz_get(tz_switch(tz_integer(1), branches, 3, inputs), "x"), "f16[] 6");
    EXPECT(tz_get(tz_switch(literal("u64[] 18446744069414584320"), branches, 3, inputs), "x"), "f16[] 9");
}

CALLBACK(renamed) {
    OUT("y", IN("x"));
}

TEST(branches_must_agree) {
    tz_set *inputs = SET("x", literal("f32[2]"));
    tz_tensor *yes = literal("bool[] 1");
    tz_function *twice = FUNCTION(doubled);
    EXPECT_SET_ERROR(tz_cond(yes, twice, CLOSURE(constant, literal("f32[] 1")), inputs), TZ_INVALID_ARGUMENT,
                     "cond: \"x\" is f32[2] from doubled, but f32[] from constant");
    EXPECT_SET_ERROR(tz_cond(yes, twice, FUNCTION(renamed), inputs), TZ_INVALID_ARGUMENT,
                     "doubled gives \"x\", but renamed does not");
    EXPECT_SET_ERROR(tz_cond(literal("bool[2]"), twice, twice, inputs), TZ_INVALID_ARGUMENT,
                     "should be a bool scalar");
    EXPECT_SET_ERROR(tz_switch(tz_scalar(1), &twice, 1, inputs), TZ_INVALID_ARGUMENT,
                     "should be an integer scalar");
    EXPECT_SET_ERROR(tz_switch(tz_integer(0), NULL, 0, inputs), TZ_INVALID_ARGUMENT, "at least one branch");
    EXPECT_SET_ERROR(tz_cond(yes, twice, NULL, inputs), TZ_INVALID_ARGUMENT, "NULL");
}

CALLBACK(add_index) {
    OUT("total", tz_add(IN("total"), tz_mul(IN("i"), IN("unit"))));
}

TEST(a_for_loop_counts_and_keeps_what_its_body_leaves_alone) {
    tz_set *state = SET("unit", literal("f64[] 0.5"), "total", tz_integer(0));
    tz_set *last = tz_for("i", tz_integer(-2), literal("i8[] 6"), FUNCTION(add_index), state);
    EXPECT_NAMES(last, "unit total");
    EXPECT(tz_get(last, "total"), "f64[] 6");
    EXPECT(tz_get(last, "unit"), "f64[] 0.5");
    EXPECT(tz_get(tz_for("i", tz_integer(3), tz_integer(1), FUNCTION(add_index), state), "total"), "f64[] 0");
}

CALLBACK(tick) {
    OUT("x", tz_add(IN("x"), IN("time")));
    OUT("time", tz_add(IN("time"), user));
}

CALLBACK(integrate_twice) {
    OUT("place", tz_add(IN("place"), IN("speed")));
    OUT("speed", tz_add(IN("speed"), IN("force")));
}

static tz_set *two_ticks(const char *x, tz_tensor *start, tz_tensor *step) {
    return tz_for("i", tz_integer(0), tz_integer(2), tz_function_new("tick", tick, step, NULL),
                  SET("x", literal(x), "time", start));
}

TEST(a_c_scalar_in_the_state_stays_one_until_it_meets_a_tensor) {
    EXPECT(tz_get(two_ticks("f64[] 0", tz_scalar(0), tz_scalar(0.1)), "x"), "f64[] 0.1");
    EXPECT(tz_get(two_ticks("f64[] 0", tz_integer(0), tz_scalar(0.1)), "time"), "f64[] 0.2");
    EXPECT(tz_get(two_ticks("i64[] 0", tz_integer(0), tz_integer(2000000000)), "time"), "i64[] 4000000000");
    tz_set *narrow = two_ticks("f16[] 1", tz_scalar(0), tz_scalar(0.5));
    EXPECT(tz_add(tz_get(narrow, "x"), tz_get(narrow, "time")), "f16[] 2.5");

    tz_set *last = tz_scan(FUNCTION(integrate_twice), SET("place", tz_scalar(0), "speed", tz_integer(0)),
                           SET("force", literal("f16[3] 1 1 1")), NULL);
    EXPECT(tz_get(last, "place"), "f16[] 3");
    EXPECT(tz_get(last, "speed"), "f16[] 3");
}

CALLBACK(running_sum) {
    OUT("before", IN("total"));
    OUT("total", tz_add(IN("total"), IN("x")));
}

TEST(a_scan_stacks_what_is_not_in_its_state) {
    tz_set *state = SET("total", tz_integer(0));
    tz_set *rows = SET("x", literal("i16[3] 1 2 4"));
    tz_set *last = tz_scan(FUNCTION(running_sum), state, rows, NULL);
    EXPECT_NAMES(last, "total before");
    EXPECT(tz_get(last, "total"), "i16[] 7");
    EXPECT(tz_get(last, "before"), "i16[3] 0 1 3");
    EXPECT(tz_get(tz_scan(FUNCTION(running_sum), state, rows, SCAN(.backward = true)), "before"),
           "i16[3] 6 4 0");
    EXPECT(tz_get(tz_scan(FUNCTION(doubled), NULL, rows, NULL), "x"), "i16[3] 2 4 8");
    EXPECT(tz_get(tz_scan(FUNCTION(doubled), rows, NULL, SCAN(.length = 3)), "x"), "i16[3] 8 16 32");
    EXPECT_TYPE(tz_get(tz_scan(FUNCTION(renamed), rows, NULL, SCAN(.length = 0)), "y"), "i16[0,3]");
}

CALLBACK(lengthened) {
    OUT("x", tz_concatenate(LIST(IN("x"), IN("x")), 0));
}

CALLBACK(halved) {
    OUT("x", tz_mul(IN("x"), tz_scalar(0.5)));
}

CALLBACK(is_positive) {
    OUT("more", tz_greater(IN("x"), tz_integer(0)));
}

TEST(a_carry_keeps_its_shape_and_dtype) {
    tz_set *state = SET("x", literal("i32[2]"));
    const char *message = "the state's \"x\" is i32[2], but lengthened changes it to i32[4]";
    EXPECT_SET_ERROR(tz_while(FUNCTION(is_positive), FUNCTION(lengthened), state), TZ_INVALID_ARGUMENT,
                     message);
    EXPECT_SET_ERROR(tz_scan(FUNCTION(lengthened), state, NULL, SCAN(.length = 2)), TZ_INVALID_ARGUMENT,
                     message);
    EXPECT_SET_ERROR(tz_for("i", tz_integer(0), tz_integer(2), FUNCTION(halved), state), TZ_INVALID_ARGUMENT,
                     "halved changes it to f32[2]");
}

TEST(other_mistakes_in_loops) {
    tz_set *state = SET("x", literal("i32[2]"));
    tz_function *twice = FUNCTION(doubled);
    EXPECT_SET_ERROR(tz_while(FUNCTION(is_positive), twice, state), TZ_INVALID_ARGUMENT,
                     "gives bool[2], but should give a bool scalar");
    EXPECT_SET_ERROR(tz_while(FUNCTION(is_positive), FUNCTION(renamed), state), TZ_INVALID_ARGUMENT,
                     "\"y\", which is not in the state");
    EXPECT_SET_ERROR(tz_for("x", tz_integer(0), tz_integer(2), twice, state), TZ_INVALID_ARGUMENT,
                     "\"x\" is in its state too");
    EXPECT_SET_ERROR(tz_for("i", tz_integer(0), tz_scalar(2), twice, state), TZ_INVALID_ARGUMENT,
                     "integer scalar");
    EXPECT_SET_ERROR(tz_scan(twice, state, NULL, NULL), TZ_INVALID_ARGUMENT, "a sequence or a length");
    EXPECT_SET_ERROR(tz_scan(twice, NULL, state, SCAN(.length = 3)), TZ_INVALID_ARGUMENT,
                     "is i32[2], but should have 3 rows");
    EXPECT_SET_ERROR(tz_scan(twice, NULL, SET("x", literal("f32[]")), NULL), TZ_INVALID_ARGUMENT,
                     "has no rows");
}

CALLBACK(leak) {
    tz_put(user, "x", tz_neg(IN("x")));
    OUT("x", IN("x"));
}

CALLBACK(use_leaked) {
    tz_for("i", tz_integer(0), tz_integer(2), CLOSURE(leak, out), in);
}

TEST(a_tensor_cannot_escape_from_a_body) {
    tz_set *state = SET("x", literal("f32[] 1"));
    EXPECT_SET_ERROR(tz_function_apply(tz_grad(FUNCTION(use_leaked), "x"), state), TZ_INVALID_STATE,
                     "escaped");
    tz_set *leaked = tz_set_new();
    EXPECT_OK(tz_set_eval(tz_scan(CLOSURE(leak, leaked), state, NULL, SCAN(.length = 2)), &reported));
    EXPECT_FAILURE(tz_eval(LIST(tz_exp(tz_get(leaked, "x"))), &reported), TZ_INVALID_STATE, "escaped");
}

CALLBACK(is_short) {
    OUT("more", tz_less(IN("x"), IN("goal")));
}

CALLBACK(grow) {
    OUT("x", tz_mul(IN("x"), tz_add(IN("rate"), tz_scalar(1))));
}

CALLBACK(grown) {
    OUT("x", tz_get(tz_while(FUNCTION(is_short), FUNCTION(grow), in), "x"));
}

/* Around each count at which a trip is run once more. */
TEST(reverse_mode_through_any_number_of_trips) {
    const int counts[] = {0, 1, 2, 30, 31, 32, 33, 495, 496, 497, 5456, 5457, 100000};
    const double rate = 0x1p-14;
    tz_function *gradient = tz_grad(FUNCTION(grown), "x, rate");
    for (int i = 0; i < COUNT_OF(counts); i++) {
        tz_set *out = CALL(gradient, SET("x", tz_full(TZ_F64, NONE, 1), "rate", tz_full(TZ_F64, NONE, rate),
                                         "goal", tz_full(TZ_F64, NONE, pow(1 + rate, counts[i] - 0.5))));
        double expected[] = {pow(1 + rate, counts[i]), counts[i] * pow(1 + rate, counts[i] - 1)};
        for (int j = 0; j < 2; j++) {
            double got = NAN;
            EXPECT_OK(tz_item(tz_set_tensor(out, j), &got, &reported));
            assert_true(fabs(got - expected[j]) <= 1e-11 * expected[j]);
        }
    }
}

enum { WIDTH = 4096, STRETCH = 16 };

static size_t rows_of_scratch(tz_function *loss) {
    tz_executable *executable = NULL;
    tz_set *inputs = SET("x", tz_placeholder(TZ_F32, TZ_DIMS(WIDTH)), "end", literal("i32[]"));
    EXPECT_OK(tz_compile(tz_grad(loss, "x"), inputs, NULL, &executable, &reported));
    size_t bytes = tz_executable_scratch_bytes(executable);
    tz_executable_release(executable);
    return bytes / (WIDTH * sizeof(float));
}

CALLBACK(bend) {
    OUT("x", tz_tanh(IN("x")));
}

CALLBACK(stretch_of) {
    OUT("x", tz_get(tz_scan(user, in, NULL, SCAN(.length = STRETCH)), "x"));
}

CALLBACK(total_after) {
    OUT("total", tz_sum(tz_get(tz_function_apply(user, in), "x"), NONE, false));
}

CALLBACK(bend_to_the_end) {
    OUT("x", tz_get(tz_for("i", tz_integer(0), IN("end"), FUNCTION(bend), in), "x"));
}

TEST(what_reverse_mode_keeps) {
    tz_function *stretch = CLOSURE(stretch_of, FUNCTION(bend));
    assert_in_range(rows_of_scratch(CLOSURE(total_after, CLOSURE(stretch_of, stretch))), STRETCH * STRETCH,
                    STRETCH * (STRETCH + 3));
    assert_in_range(rows_of_scratch(CLOSURE(total_after, CLOSURE(stretch_of, tz_checkpoint(stretch)))),
                    2 * STRETCH, 3 * STRETCH);
    assert_in_range(rows_of_scratch(CLOSURE(total_after, FUNCTION(bend_to_the_end))), 32, 40);
}

enum { COUNTED_TRIPS = 100 };

/* TZ_BOOL stands for a C scalar. */
typedef struct count_types {
    tz_dtype counter;
    tz_dtype bound;
} count_types;

static tz_tensor *integer_of(tz_dtype dtype, int value) {
    return dtype == TZ_BOOL ? tz_integer(value) : tz_full(dtype, NONE, value);
}

CALLBACK(is_below_bound) {
    const count_types *types = user;
    OUT("more", tz_less(IN("i"), integer_of(types->bound, COUNTED_TRIPS)));
}

CALLBACK(bend_and_count) {
    OUT("x", tz_tanh(IN("x")));
    OUT("i", tz_add(IN("i"), tz_integer(1)));
}

CALLBACK(bend_while_counting) {
    const count_types *types = user;
    tz_set *state = SET("x", IN("x"), "i", integer_of(types->counter, 0));
    OUT("x", tz_get(tz_while(CLOSURE(is_below_bound, user), FUNCTION(bend_and_count), state), "x"));
}

TEST(a_while_that_counts_keeps_each_trip) {
    count_types cases[] = {{TZ_I32, TZ_I32}, {TZ_I64, TZ_I64}, {TZ_I32, TZ_BOOL}, {TZ_BOOL, TZ_BOOL}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_in_range(rows_of_scratch(CLOSURE(total_after, CLOSURE(bend_while_counting, &cases[i]))),
                        COUNTED_TRIPS, COUNTED_TRIPS + 3);
}

CALLBACK(mix) {
    tz_tensor *x = IN("x");
    for (int i = 0; i < STRETCH / 2; i++)
        x = tz_tanh(tz_cumsum(x, 0));
    OUT("x", x);
}

CALLBACK(in_a_row) {
    tz_put_group(out, NULL, in);
    for (int i = 0; i < STRETCH / 2; i++)
        tz_put_group(out, NULL, tz_function_apply(user, SET("x", tz_get(out, "x"))));
}

TEST(a_checkpoint_outside_any_loop_is_not_merged_with_its_first_run) {
    size_t plain = rows_of_scratch(CLOSURE(total_after, CLOSURE(in_a_row, FUNCTION(mix))));
    size_t checkpointed =
        rows_of_scratch(CLOSURE(total_after, CLOSURE(in_a_row, tz_checkpoint(FUNCTION(mix)))));
    assert_in_range(checkpointed, 1, plain / 2);
}

/* How often the optimised program has an op that begins with this text. */
static int count_ops(tz_function *function, const tz_set *inputs, const char *op) {
    const char *text = NULL;
    EXPECT_OK(tz_function_emit(function, inputs, TZ_STAGE_OPTIMIZED, &text, &reported));
    int count = 0;
    for (; (text = strstr(text, op)); text++)
        count++;
    return count;
}

CALLBACK(unrolled_squares) {
    tz_tensor *sum = tz_scalar(0);
    for (int i = 0; i < 32; i++)
        sum = tz_add(sum, tz_square(tz_slice(IN("x"), TZ_DIMS(i / 2, 1), TZ_DIMS(i / 2 + 1, 3), NONE)));
    OUT("y", tz_sum(sum, NONE, false));
}

TEST(an_unrolled_loop_pays_only_for_the_rows_that_it_reads) {
    tz_function *gradient = tz_grad(FUNCTION(unrolled_squares), "x");
    tz_tensor *x = tz_iota(TZ_F32, TZ_DIMS(17, 3), 0);
    tz_tensor *slopes = APPLY(gradient, "x", "x", x);
    EXPECT(tz_sum(slopes, TZ_DIMS(0), false), "f32[3] 0 480 480");
    EXPECT(tz_sum(slopes, TZ_DIMS(1), false), "f32[17] 0 8 16 24 32 40 48 56 64 72 80 88 96 104 112 120 0");
    assert_in_range(count_ops(gradient, SET("x", x), "f32[17,3] = add"), 0, 1);
}

CALLBACK(write_then_read_the_old) {
    tz_tensor *i = IN("i");
    OUT("x", tz_dynamic_update_slice(IN("x"), IN("last"), &i, 1));
    OUT("last", tz_square(tz_dynamic_slice(IN("x"), &i, 1, TZ_DIMS(1))));
}

CALLBACK(shifted_squares) {
    tz_set *state = SET("x", IN("x"), "last", tz_zeros(TZ_F32, TZ_DIMS(1)));
    state = tz_for("i", tz_integer(0), tz_integer(5), FUNCTION(write_then_read_the_old), state);
    OUT("y", tz_sum(tz_get(state, "x"), NONE, false));
}

TEST(a_trip_back_touches_only_the_rows_of_a_carry_that_it_uses) {
    tz_function *gradient = tz_grad(FUNCTION(shifted_squares), "x");
    tz_tensor *x = literal("f32[7] 1 2 3 4 5 6 7");
    EXPECT(APPLY(gradient, "x", "x", x), "f32[7] 2 4 6 8 0 1 1");
    assert_int_equal(count_ops(gradient, SET("x", x), "f32[7] = add"), 0);
}
