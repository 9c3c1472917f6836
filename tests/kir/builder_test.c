/* What the builder promises: sharing, hoisting, dropping, control flow, keys, and failure on misuse. */
#include "harness.h"

#include "kir/x86/x86.h"

#include <pthread.h>
#include <string.h>

static kir_value read_at(kir_function *function, int buffer, kir_value index) {
    kir_access access = at(function, buffer, TZ_F32, index, 0);
    access.read_only = true;
    return kir_load(function, access);
}

static kir_value count_to(kir_function *function, int64_t end, kir_value *carried, int count) {
    return kir_loop_begin(function, kir_word(function, 0), kir_word(function, end), 1, carried, count);
}

static void equal_values_are_one(fixture *test) {
    kir_function *function = kir_begin(test->work, test->target, 4);
    kir_value task = kir_task(function), a = read_at(function, 0, task), b = read_at(function, 1, task);
    assert_int_equal(read_at(function, 0, task), a);
    assert_int_equal(kir_binary(function, KIR_ADD, a, b), kir_binary(function, KIR_ADD, b, a));
    assert_int_equal(kir_immediate(function, KIR_MUL, a, 1), a);
    assert_int_not_equal(kir_immediate(function, KIR_ADD, a, 0), a);
    kir_value written = kir_load(function, at(function, 0, TZ_F32, task, 0));
    assert_int_not_equal(kir_load(function, at(function, 0, TZ_F32, task, 0)), written);

    kir_value scaled = kir_immediate(function, KIR_MUL, kir_immediate(function, KIR_ADD, task, 3), 4);
    assert_int_equal(kir_immediate(function, KIR_SUB, scaled, 12),
                     kir_immediate(function, KIR_SHIFT_LEFT, task, 2));
    int64_t number = -1;
    assert_false(kir_known_word(function, scaled, &number));
    assert_true(kir_known_word(function, kir_binary(function, KIR_SUB, scaled, scaled), &number));
    assert_int_equal(number, 0);
}

/* The listing has the addresses of one target. */
static void values_are_placed_as_far_out_as_they_can_be(fixture *test) {
    kir_function *function = kir_begin(test->work, &x86_avx2, 4);
    kir_value i = count_to(function, 3, NULL, 0), j = count_to(function, 5, NULL, 0);
    kir_value row = kir_unary(function, KIR_SQRT, read_at(function, 0, i));
    kir_unary(function, KIR_FLOOR, row);
    kir_if_begin(function, j, NULL, 0);
    kir_value index = kir_binary(function, KIR_ADD, kir_immediate(function, KIR_ADD, j, 2), i);
    kir_store(function, at(function, 0, TZ_F32, index, 1), kir_immediate(function, KIR_MUL, row, 3));
    kir_if_end(function, NULL);
    kir_loop_end(function, NULL);
    kir_loop_end(function, NULL);
    const char *printed = listing(test, function);
    assert_string_equal(strchr(printed, '\n') + 1, "  %6: word = argument buffers\n"

                                                   "  %7: word = load i64 %6\n"
                                                   "  loop\n"
                                                   "    %9: word = carry 0, %23\n"
                                                   "    %10: f32 = load f32 %7[%9]\n"
                                                   "    %11: f32 = sqrt %10\n"
                                                   "    loop\n"
                                                   "      %13: word = carry 0, %20\n"
                                                   "      test not_equal %13, 0\n"
                                                   "      if\n"
                                                   "        %16: word = add %9, %13\n"
                                                   "        %17: f32 = mul %11, 3\n"
                                                   "        store f32 %7[%16] + 12 bytes, %17\n"
                                                   "      end_if\n"
                                                   "      %20: word = add %13, 1\n"
                                                   "      test less %20, 5\n"
                                                   "    end_loop\n"
                                                   "    %23: word = add %9, 1\n"
                                                   "    test less %23, 3\n"
                                                   "  end_loop\n");
}

static void idle_regions_leave_nothing(fixture *test) {
    kir_function *function = kir_begin(test->work, test->target, 4);
    kir_value task = kir_task(function), x = read_at(function, 0, task), unused = x, before = x;
    assert_int_equal(kir_loop_begin(function, task, kir_immediate(function, KIR_ADD, task, 4), 4, &x, 1),
                     task);
    kir_if_begin(function, kir_word(function, 1), &x, 1);
    kir_if_begin(function, kir_word(function, 0), &x, 1);
    x = kir_unary(function, KIR_SQRT, x);
    kir_store(function, at(function, 2, TZ_F32, KIR_NONE, 0), x);
    kir_if_end(function, &x);
    kir_if_end(function, &x);
    kir_loop_end(function, &x);
    assert_int_equal(x, before);
    count_to(function, 100, &unused, 1);
    unused = kir_unary(function, KIR_SQRT, unused);
    kir_loop_end(function, &unused);
    kir_store(function, at(function, 1, TZ_F32, KIR_NONE, 0), x);
    const char *printed = listing(test, function);
    assert_int_equal(occurrences(printed, "store"), 1);
    assert_int_equal(
        occurrences(printed, "test") + occurrences(printed, "carry") + occurrences(printed, "sqrt"), 0);
}

/* The steps that the task's number takes to reach one by Collatz's rule, stored in the workspace. */
static void control_depends_on_data(fixture *test) {
    kir_function *function = kir_begin(test->work, test->target, 1);
    kir_value state[] = {kir_task(function), kir_word(function, 0)};
    kir_repeat_begin(function, state, 2);
    kir_value next = kir_immediate(function, KIR_DIV, state[0], 2);
    kir_if_begin(function, kir_immediate(function, KIR_REM, state[0], 2), &next, 1);
    next = kir_immediate(function, KIR_ADD, kir_immediate(function, KIR_MUL, state[0], 3), 1);
    kir_if_end(function, &next);
    state[0] = next;
    state[1] = kir_immediate(function, KIR_ADD, state[1], 1);
    kir_repeat_end(function, kir_immediate(function, KIR_NOT_EQUAL, next, 1), state);
    kir_store(function, (kir_access){.dtype = TZ_I64, .base = kir_workspace(function)},
              kir_convert(function, state[1], KIR_I64));
    kernel_code *kernel = compile(test, function);
    int64_t steps = 0;
    kernel(NULL, NULL, 27, &steps);
    assert_int_equal(steps, 111);
    kernel(NULL, NULL, 2, &steps);
    assert_int_equal(steps, 1);
}

static text key_of(fixture *test, int lanes, double factor, int first_lane, bool with_unused_values) {
    kir_function *function = kir_begin(test->work, test->target, lanes);
    kir_value x = read_at(function, 0, KIR_NONE);
    if (with_unused_values)
        kir_shuffle(function, x, kir_real(function, KIR_F32, 9), (int[MOST_LANES]){5, 1, 5});
    x = kir_shuffle(function, x, x, (int[MOST_LANES]){first_lane});
    kir_store(function, at(function, 1, TZ_F32, KIR_NONE, 0),
              kir_binary(function, KIR_MUL, x, kir_real(function, KIR_F32, factor)));
    kir_finish(function);
    text key = {.owner = test->work};
    kir_key(&key, function);
    return key;
}

static text key_of_request(fixture *test, int64_t number) {
    kir_function *function = kir_begin(test->work, test->target, 1);
    kir_request(function, RECEIVE_INPUT, (kir_callee){number, NULL}, KIR_NONE, KIR_NONE);
    kir_finish(function);
    text key = {.owner = test->work};
    kir_key(&key, function);
    return key;
}

static bool same_text(text a, text b) {
    return a.length == b.length && memcmp(a.chars, b.chars, a.length) == 0;
}

static void keys_tell_code_apart(fixture *test) {
    text key = key_of(test, 4, 0.0, 1, false);
    assert_true(same_text(key, key_of(test, 4, 0.0, 1, true)));
    assert_false(same_text(key, key_of(test, 2, 0.0, 1, false)));
    assert_false(same_text(key, key_of(test, 4, -0.0, 1, false)));
    assert_false(same_text(key, key_of(test, 4, 0.0, 2, false)));
    assert_false(same_text(key_of_request(test, 0), key_of_request(test, 1)));
}

typedef struct misuse {
    const kir_target *target;
    enum {
        MIXED_TYPES,
        TOO_WIDE,
        VARIABLE_DIVISOR,
        ESCAPE,
        WRONG_END,
        LEFT_OPEN,
        AFTER_FINISH,
        MISUSES
    } kind;
} misuse;

static void commit_misuse(arena *work, void *data) {
    const misuse *wrong = data;
    kir_function *function = kir_begin(work, wrong->target, wrong->target->vector_bytes / 4);
    kir_value i = count_to(function, 9, NULL, 0);
    if (wrong->kind == MIXED_TYPES)
        kir_binary(function, KIR_ADD, i, kir_real(function, KIR_F32, 1));
    if (wrong->kind == TOO_WIDE)
        kir_convert(function, i, KIR_I64);
    if (wrong->kind == VARIABLE_DIVISOR)
        kir_binary(function, KIR_DIV, i, kir_task(function));
    if (wrong->kind == WRONG_END)
        kir_if_end(function, NULL);
    if (wrong->kind != LEFT_OPEN)
        kir_loop_end(function, NULL);
    if (wrong->kind == ESCAPE)
        kir_immediate(function, KIR_ADD, i, 1);
    kir_finish(function);
    if (wrong->kind == AFTER_FINISH)
        kir_word(function, 1);
}

static void misuse_fails(fixture *test) {
    for (misuse wrong = {.target = test->target}; wrong.kind <= MISUSES; wrong.kind++)
        assert_int_equal(attempt(&system_allocator, commit_misuse, &wrong, NULL),
                         wrong.kind == MISUSES ? TZ_OK : TZ_INTERNAL);
}

enum { LIVE_VECTORS = 1500, NESTED_IFS = 500, CHAIN = 50000 };

typedef struct large_job {
    fixture test;
    int32_t *input, *output;
    tz_status status;
} large_job;

/* Reverses more vectors than a page holds, deep inside ifs, and adds CHAIN to the first in single steps. */
static void run_large_function(arena *work, void *data) {
    large_job *job = data;
    job->test.work = work;
    int lanes = most_lanes(&job->test, TZ_I32);
    kir_function *function = kir_begin(work, job->test.target, lanes);
    kir_value *vectors = NEW(work, kir_value, LIVE_VECTORS);
    for (int64_t i = 0; i < LIVE_VECTORS; i++)
        vectors[i] = kir_load(function, at(function, 0, TZ_I32, KIR_NONE, lanes * i));
    for (int i = 0; i < NESTED_IFS; i++)
        kir_if_begin(function, kir_immediate(function, KIR_LESS_EQUAL, kir_task(function), i), NULL, 0);
    for (int i = 0; i < CHAIN; i++)
        vectors[0] = kir_immediate(function, KIR_ADD, vectors[0], 1);
    for (int64_t i = 0; i < LIVE_VECTORS; i++)
        kir_store(function, at(function, 1, TZ_I32, KIR_NONE, lanes * i), vectors[LIVE_VECTORS - 1 - i]);
    for (int i = 0; i < NESTED_IFS; i++)
        kir_if_end(function, NULL);
    run(&job->test, function, (void *[]){job->input, job->output}, NULL);
}

static void *attempt_large_function(void *data) {
    large_job *job = data;
    job->status = attempt(&system_allocator, run_large_function, job, NULL);
    return NULL;
}

static void large_functions_need_little_stack(fixture *test) {
    int lanes = most_lanes(test, TZ_I32);
    large_job job = {*test, random_array(test, TZ_I32, lanes * LIVE_VECTORS),
                     NEW(test->work, int32_t, lanes * LIVE_VECTORS), TZ_INTERNAL};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)256 << 10);
    assert_int_equal(pthread_create(&thread, &attributes, attempt_large_function, &job), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(job.status, TZ_OK);
    for (int i = 0; i < lanes * LIVE_VECTORS; i++)
        assert_int_equal((uint32_t)job.output[(LIVE_VECTORS - 1 - i / lanes) * lanes + i % lanes],
                         (uint32_t)job.input[i] + (i < lanes ? CHAIN : 0));
}

int main(void) {
    static const target_test tests[] = {
        TARGET_TEST(equal_values_are_one),
        TARGET_TEST(values_are_placed_as_far_out_as_they_can_be),
        TARGET_TEST(idle_regions_leave_nothing),
        TARGET_TEST(control_depends_on_data),
        TARGET_TEST(keys_tell_code_apart),
        TARGET_TEST(misuse_fails),
        TARGET_TEST(large_functions_need_little_stack),
    };
    return run_on_targets(tests, COUNT_OF(tests));
}
