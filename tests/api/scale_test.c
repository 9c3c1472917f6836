/* Long runs and deep graphs. */
#include "expect.h"
#include "ledger.h"
#include "suite.h"

#include <math.h>
#include <pthread.h>

static void squared_error(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_tensor *guess = tz_matmul(tz_get(in, "x"), tz_get(in, "parameters.w"));
    tz_put(out, "loss", tz_square(tz_sub(guess, tz_get(in, "y"))));
}

static void train(const tz_set *in, tz_set *out, void *gradient) {
    tz_set *gradients = tz_get_group(tz_function_apply(gradient, in), "parameters");
    tz_put_group(out, NULL, tz_adam_update(in, gradients, tz_get(in, "rate"), NULL));
}

TEST(memory_is_flat_over_100000_steps) {
    enum { STEPS = 100000, WARM_STEPS = 10 };
    ledger book = {0};
    tz_context *context = ledger_begin(&book);
    tz_function *gradient = tz_grad(tz_function_new("error", squared_error, NULL, NULL), "parameters");
    tz_function *step = tz_function_donating(tz_function_new("train", train, gradient, NULL),
                                             "parameters, mean, variance, step");
    tz_set *state = tz_adam_init(SET("w", tz_zeros(TZ_F32, TZ_DIMS(2))), NULL);
    int64_t warm_bytes = 0;
    for (int i = 0; i < STEPS; i++) {
        float x[] = {1, (float)(i % 3)};
        tz_scope_begin(NULL);
        tz_put(state, "x", tz_constant(TZ_F32, TZ_DIMS(2), x));
        tz_put(state, "y", tz_full(TZ_F32, TZ_NO_DIMS, 3 * x[0] - 2 * x[1]));
        tz_put(state, "rate", tz_scalar(0.01 * (STEPS - i) / STEPS));
        assert_int_equal(tz_function_call(step, state, state, NULL), TZ_OK);
        tz_scope_end();
        warm_bytes = i > WARM_STEPS ? warm_bytes : book.bytes;
        assert_int_equal(book.bytes, warm_bytes);
    }
    assert_int_equal(tz_context_compilations(context), 1);
    number weights[2];
    read_numbers(tz_get(state, "parameters.w"), weights);
    assert_true(fabsl(weights[0].real - 3) < 1e-3 && fabsl(weights[1].real + 2) < 1e-3);
    ledger_end(&book);
}

static void increment(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "n", tz_add(tz_get(in, "n"), tz_integer(1)));
}

TEST(calls_in_one_scope_do_not_pile_up) {
    ledger book = {0};
    ledger_begin(&book);
    tz_set *state = SET("n", literal("i32[] 0"));
    tz_function *function =
        tz_function_with_inputs(tz_function_new("increment", increment, NULL, NULL), state);
    int64_t warm_bytes = 0;
    for (int i = 0; i < 100; i++) {
        EXPECT_OK(tz_function_call(function, state, state, &reported));
        warm_bytes = i > 2 ? warm_bytes : book.bytes;
    }
    assert_int_equal(book.bytes, warm_bytes);
    EXPECT(tz_get(state, "n"), "i32[] 100");
    ledger_end(&book);
}

/* What a thread found, since only the main one may assert. */
typedef struct chain {
    tz_context *context;
    int length;
    int instructions;
    double value;
    tz_error error;
} chain;

static void run_on_small_stack(void *(*body)(void *), chain *job) {
    ledger book = {0};
    pthread_attr_t attributes;
    pthread_t thread;
    job->context = ledger_begin(&book);
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 256 << 10), 0);
    assert_int_equal(pthread_create(&thread, &attributes, body, job), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_string_equal(job->error.message, "");
    ledger_end(&book);
}

static tz_tensor *add_repeatedly(tz_tensor *x, int count) {
    tz_tensor *sum = x;
    for (int i = 0; i < count; i++)
        sum = tz_add(sum, x);
    return sum;
}

static void *evaluate_chain(void *data) {
    chain *job = data;
    const tz_txpr *view = NULL;
    tz_scope_begin(job->context);
    tz_tensor *end = tz_retain(add_repeatedly(tz_constant(TZ_F32, TZ_NO_DIMS, &(float){1}), job->length));
    tz_lower(&end, 1, &view, &job->error);
    job->instructions = tz_txpr_instruction_count(view);
    tz_scope_end();
    /* Only `end` holds the chain now, so all of it goes at once when its edges are cut. */
    tz_item(end, &job->value, &job->error);
    tz_release(end);
    return NULL;
}

TEST(a_chain_of_a_million_nodes_needs_little_stack) {
    chain job = {.length = 1000000};
    run_on_small_stack(evaluate_chain, &job);
    assert_int_equal(job.instructions, job.length);
    assert_true(job.value == job.length + 1);
}

static void long_sum(const tz_set *in, tz_set *out, void *job) {
    tz_put(out, "sum", add_repeatedly(tz_get(in, "x"), ((chain *)job)->length));
}

static void *differentiate_chain(void *data) {
    chain *job = data;
    tz_scope_begin(job->context);
    tz_function *gradient = tz_grad(tz_function_new("long_sum", long_sum, job, NULL), "x");
    tz_item(tz_get(tz_function_apply(gradient, SET("x", tz_zeros(TZ_F32, TZ_NO_DIMS))), "x"), &job->value,
            &job->error);
    tz_scope_end();
    return NULL;
}

TEST(so_does_the_gradient_of_a_long_chain) {
    chain job = {.length = 20000};
    run_on_small_stack(differentiate_chain, &job);
    assert_true(job.value == job.length + 1);
}

static void call_inner(const tz_set *in, tz_set *out, void *inner) {
    tz_put_group(out, NULL, tz_function_apply(inner, in));
}

static void *nest_calls(void *data) {
    chain *job = data;
    tz_scope_begin(job->context);
    tz_function *function = tz_function_new("increment", increment, NULL, NULL);
    for (int depth = 1; depth < job->length; depth++)
        function = tz_function_new("nested", call_inner, function, NULL);
    tz_item(tz_get(tz_function_apply(function, SET("n", tz_integer(1))), "n"), &job->value, &job->error);
    tz_scope_end();
    return NULL;
}

TEST(so_do_calls_that_nest_as_deeply_as_they_may) {
    chain job = {.length = 64};
    run_on_small_stack(nest_calls, &job);
    assert_true(job.value == 2);
}
