/* Loops and branches: their results, what their plans leave out, and their effects. */
#include "graph/primitive.h" /* these two before cmocka */
#include "graph/region.h"

#include "compare.h"

#include <stdio.h>
#include <string.h>

/* More trips than are ever unrolled. Short rows make a loop a function of scalars, and long ones do not. */
enum { CARRIES = 4, TRIPS = 11, SHORT_ROWS = 36, LONG_ROWS = 500 };

static int64_t rows = SHORT_ROWS;

/* Changes the carries: a counter, and the matrices a, b and c. */
typedef void trip(tz_tensor **carries);

typedef struct loop {
    trip *body;
    int64_t trips;
} loop;

static tensor_array has_trips_left(arena *work, tz_tensor *const *inputs, const void *data) {
    return TENSOR_ARRAY(work, tz_less(inputs[0], tz_integer(((const loop *)data)->trips)));
}

static tensor_array take_trip(arena *work, tz_tensor *const *inputs, const void *data) {
    tensor_array carries = tensor_array_of(work, inputs, CARRIES);
    ((const loop *)data)->body(carries.at);
    carries.at[0] = tz_add(inputs[0], tz_integer(1));
    return carries;
}

typedef struct nested {
    loop how;
    tz_tensor **carries;
} nested;

static tensor_array take_branch(arena *work, tz_tensor *const *inputs, const void *data) {
    (void)inputs;
    const nested *job = data;
    return take_trip(work, job->carries, &job->how);
}

static tz_tensor *build_loop(arena *work, const void *data) {
    const nested *job = data;
    tz_tensor **results = region_loop(
        work, TENSORS(tz_zeros(TZ_I32, TZ_NO_DIMS), job->carries[1], job->carries[2], job->carries[3]),
        (region_recipe){has_trips_left, &job->how}, (region_recipe){take_trip, &job->how});
    memcpy(job->carries + 1, results + 1, (CARRIES - 1) * sizeof *results);
    return results[0];
}

static void repeat(tz_tensor **carries, trip *body, int64_t trips) {
    tz_error error;
    assert_ok(tz_tensor_status(tensor_attempt(build_loop, &(nested){{body, trips}, carries}), &error),
              &error);
}

static void looping(const tz_set *in, tz_set *out, void *user) {
    const loop *how = user;
    tz_tensor *carries[] = {NULL, tz_get(in, "a"), tz_get(in, "b"), tz_get(in, "c")};
    repeat(carries, how->body, how->trips);
    for (int i = 1; i < CARRIES; i++)
        tz_put(out, tz_set_name(in, i - 1), carries[i]);
}

static tz_set *matrices(void) {
    uint64_t seed = 1;
    tz_set *inputs = tz_set_new();
    for (char name[] = "a"; name[0] <= 'c'; name[0]++)
        tz_put(inputs, name, small_numbers(&seed, TZ_F32, TZ_DIMS(rows, rows), 3));
    return inputs;
}

/* Checks the results too, for a loop that runs and for one that does not. Every input is donated. */
static const char *plan_of(trip *body) {
    static loop how;
    tz_function *function = NULL;
    for (int64_t trips = 0; trips <= TRIPS; trips += TRIPS) {
        how = (loop){body, trips};
        function = tz_function_donating(tz_function_new("looping", looping, &how, NULL), "*");
        assert_engines_agree(function, matrices(), (comparison){.label = "loop"});
    }
    return listing_of(function, matrices(), TZ_STAGE_PLAN);
}

static tz_tensor *row_at(tz_tensor *x, tz_tensor *index) {
    return tz_dynamic_slice(x, TENSORS(index, tz_zeros(TZ_I32, TZ_NO_DIMS)), TZ_DIMS(1, rows));
}

static tz_tensor *with_row(tz_tensor *x, tz_tensor *index, tz_tensor *row) {
    return tz_dynamic_update_slice(x, row, TENSORS(index, tz_zeros(TZ_I32, TZ_NO_DIMS)));
}

static void scan(tz_tensor **carries) {
    carries[2] = with_row(carries[2], carries[0], tz_neg(row_at(carries[1], carries[0])));
}

static void swap_rows(tz_tensor **carries) {
    tz_tensor *mirror = tz_sub(tz_integer(rows - 1), carries[0]);
    tz_tensor *x = carries[1];
    carries[1] = with_row(with_row(x, carries[0], row_at(x, mirror)), mirror, row_at(x, carries[0]));
}

/* The old row is wanted only after the update is. */
static void keep_the_old_row(tz_tensor **carries) {
    tz_tensor *updated = tz_scatter_add(carries[1], carries[0], tz_full(TZ_F32, TZ_DIMS(rows), 1), 0);
    carries[2] =
        with_row(carries[2], carries[0], tz_mul(row_at(updated, carries[0]), row_at(carries[1], carries[0])));
    carries[1] = updated;
}

/* The index of the old row is also an operand of a sum that needs the update. */
static void read_at_a_shared_index(tz_tensor **carries) {
    tz_tensor *index = tz_mul(carries[0], carries[0]);
    tz_tensor *old = carries[1];
    carries[1] = with_row(old, carries[0], tz_neg(row_at(old, carries[0])));
    tz_tensor *total = tz_convert(tz_sum(row_at(carries[1], carries[0]), TZ_NO_DIMS, false), TZ_I32);
    tz_tensor *other = tz_add(tz_mul(total, total), index);
    carries[2] = with_row(carries[2], other, row_at(carries[2], tz_neg(other)));
    carries[3] = with_row(carries[3], index, row_at(old, index));
}

static void read_through_views(tz_tensor **carries) {
    tz_tensor *lower_half =
        tz_slice(tz_transpose(carries[1], TZ_NO_DIMS), TZ_DIMS(rows / 2), TZ_DIMS(rows), TZ_NO_DIMS);
    carries[1] = with_row(carries[1], carries[0], row_at(lower_half, carries[0]));
}

static void update_through_a_reshape(tz_tensor **carries) {
    tz_tensor *flat = tz_reshape(carries[1], TZ_DIMS(-1));
    tz_tensor *run = tz_dynamic_slice(flat, carries, 1, TZ_DIMS(rows));
    carries[1] = tz_reshape(tz_dynamic_update_slice(flat, tz_neg(run), carries, 1), TZ_DIMS(rows, rows));
}

static void loop_in_a_loop(tz_tensor **carries) {
    repeat(carries, swap_rows, 3);
    scan(carries);
}

static void rest(tz_tensor **carries) {
    (void)carries;
}

/* The index starts out of range. */
static tz_tensor *build_branches(arena *work, const void *data) {
    const nested *job = data;
    region_recipe branches[] = {{take_branch, &(nested){{.body = rest}, job->carries}},
                                {take_branch, &(nested){{.body = swap_rows}, job->carries}},
                                {take_branch, job}};
    tensor_array results = region_branch(work, tz_sub(job->carries[0], tz_integer(1)), branches, 3);
    memcpy(job->carries + 1, results.at + 1, (CARRIES - 1) * sizeof *results.at);
    return results.at[0];
}

static void branches_in_a_loop(tz_tensor **carries) {
    tensor_attempt(build_branches, &(nested){{.body = scan}, carries});
}

/* The steps of a region are indented. */
static int matrices_copied_in_regions(const char *listing) {
    char copy[32];
    size_t length =
        (size_t)snprintf(copy, sizeof copy, ": copy of %zu ", (size_t)(rows * rows) * sizeof(float));
    int count = 0;
    for (const char *line = strstr(listing, "\n "); line; line = strstr(line + 1, "\n "))
        count += strncmp(line + strspn(line, "\n 0123456789"), copy, length) == 0;
    return count;
}

static void assert_matrices_stay_in_place(const char *listing) {
    assert_int_not_equal(occurrences(listing, rows == LONG_ROWS ? "control while" : " while"), 0);
    if (matrices_copied_in_regions(listing) || strstr(listing, "background of dynamic") ||
        strstr(listing, "background of scatter"))
        fail_msg("a matrix is copied:\n%s", listing);
}

static void updated_carries_stay_in_place(void **state) {
    (void)state;
    trip *const bodies[] = {scan,
                            swap_rows,
                            keep_the_old_row,
                            read_at_a_shared_index,
                            read_through_views,
                            update_through_a_reshape,
                            loop_in_a_loop,
                            branches_in_a_loop};
    for (int i = 0; i < 2 * COUNT_OF(bodies); i++) {
        rows = i % 2 ? SHORT_ROWS : LONG_ROWS;
        assert_matrices_stay_in_place(plan_of(bodies[i / 2]));
    }
    assert_int_equal(occurrences(plan_of(scan), "native while"), 1);
}

static void rotate(tz_tensor **carries) {
    tz_tensor *first = carries[1];
    carries[1] = carries[2];
    carries[2] = carries[3];
    carries[3] = first;
}

static void duplicate(tz_tensor **carries) {
    carries[3] = carries[1];
    carries[1] = carries[2] = tz_sub(carries[2], tz_transpose(carries[1], TZ_NO_DIMS));
}

static void carries_may_be_rotated_and_duplicated(void **state) {
    (void)state;
    assert_int_equal(matrices_copied_in_regions(plan_of(rotate)), 4);
    assert_in_range(matrices_copied_in_regions(plan_of(duplicate)), 2, 3);
}

static void multiply_by_an_invariant(tz_tensor **carries) {
    tz_tensor *square = tz_matmul(carries[2], carries[2]);
    carries[1] = tz_sign(tz_matmul(carries[1], tz_transpose(square, TZ_DIMS(1, 0))));
    carries[3] = tz_sign(tz_matmul(carries[3], tz_transpose(carries[2], TZ_DIMS(1, 0))));
}

static void invariant_work_and_packing_are_done_once(void **state) {
    (void)state;
    const char *listing = plan_of(multiply_by_an_invariant);
    assert_int_equal(occurrences(listing, "once: kernel dot_general"), 1);
    assert_int_not_equal(occurrences(listing, "once: kernel packing"), 0);
    assert_int_equal(occurrences(listing, "once: kernel packing") +
                         occurrences(listing, "once: kernel dot_general; packing"),
                     occurrences(listing, "packing"));
}

static void expect_true(tz_tensor *condition, int64_t line) {
    check_attributes check = {CHECK_EQUAL, .line = line, .column = 1, .file = {"loop", sizeof "loop"},
                              .excerpt = {"", 1}};
    tz_tensor *failure = primitive_results(&(operation){TZ_OP_CHECK, .check = &check},
                                           TENSORS(condition, tz_full(TZ_BOOL, TZ_NO_DIMS, 1)), NULL, 0);
    assert_null(failure);
}

static void fail_on_the_third_trip(tz_tensor **carries) {
    expect_true(tz_less(carries[0], tz_integer(3)), 1);
    expect_true(tz_less(carries[0], tz_integer(2)), 2);
    expect_true(tz_not_equal(carries[0], tz_integer(2)), 3);
}

static void fail_in_a_branch(tz_tensor **carries) {
    tensor_attempt(build_branches, &(nested){{.body = fail_on_the_third_trip}, carries});
}

static void expect_failure(loop how, int line) {
    for (int i = 0; engine_at(i); i++) {
        tz_scope_begin(engine_at(i));
        tz_error error = {0};
        tz_status status = tz_set_eval(
            tz_function_apply(tz_function_new("checked", looping, &how, NULL), matrices()), &error);
        tz_scope_end();
        assert_int_equal(status != TZ_OK, line > 0);
        assert_int_equal(error.line, line);
    }
}

/* No result of these loops is used, and some would never end. */
static void the_first_check_that_fails_stops_the_run(void **state) {
    (void)state;
    expect_failure((loop){fail_on_the_third_trip, 2}, 0);
    expect_failure((loop){fail_on_the_third_trip, INT32_MAX}, 2);
    expect_failure((loop){fail_in_a_branch, 3}, 0);
    expect_failure((loop){fail_in_a_branch, INT32_MAX}, 1);
}

static int depth;

static void descend(tz_tensor **carries) {
    if (++depth < DEEPEST_NESTING / 2 - 1)
        repeat(carries, descend, 1);
    else
        scan(carries);
    depth--;
}

static void loops_nest_deeply(void **state) {
    (void)state;
    assert_matrices_stay_in_place(plan_of(descend));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updated_carries_stay_in_place),
        cmocka_unit_test(carries_may_be_rotated_and_duplicated),
        cmocka_unit_test(invariant_work_and_packing_are_done_once),
        cmocka_unit_test(the_first_check_that_fails_stops_the_run),
        cmocka_unit_test(loops_nest_deeply),
    };
    return cmocka_run_group_tests(tests, engines_open, engines_close);
}
