/* A forked child keeps working. */
#include "expect.h"
#include "process.h"
#include "suite.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { SIDE = 128, THREADS = 3 };

static bool ends_context(void *context) {
    tz_context_release(context);
    return workers_settle_at(0);
}

static bool has_workers_again(void *context) {
    int before = take_census().workers;
    if (!multiplies(context, SIDE) || !workers_settle_at(THREADS - 1))
        return false;
    long switches = take_census().switches;
    return before == 0 && multiplies(context, SIDE) && workers_settle_at(THREADS - 1) &&
           take_census().switches > switches;
}

static bool has_workers_and_so_has_its_child(void *context) {
    return has_workers_again(context) && holds_in_child(has_workers_again, context) && ends_context(context);
}

TEST(a_child_starts_the_workers_again) {
    if (tz_context_slow_path(NULL))
        skip();
    tz_context *context = CONTEXT(.threads = THREADS);
    assert_true(multiplies(context, SIDE) && workers_settle_at(THREADS - 1));
    assert_true(holds_in_child(has_workers_and_so_has_its_child, context));
    assert_true(holds_in_child(ends_context, context));
    assert_true(multiplies(context, SIDE) && workers_settle_at(THREADS - 1));
    tz_context_release(context);
}

typedef struct bustle {
    tz_context *context;
    tz_function *function;
    atomic_bool is_over;
    atomic_int mistakes;
} bustle;

static void add_up(const tz_set *in, tz_set *out, UNUSED void *user) {
    tz_put(out, "y", tz_sum(tz_get(in, "x"), TZ_NO_DIMS, false));
}

/* The graph's, the registry's, the pool's, both caches' and the workers'. */
static bool uses_every_lock(void *data) {
    const bustle *shared = data;
    double sum = 0;
    tz_scope_begin(shared->context);
    tz_set *set = SET("x", tz_neg(tz_iota(TZ_I32, TZ_DIMS(4), 0)));
    bool is_right = tz_op_exists("add") && tz_function_call(shared->function, set, set, NULL) == TZ_OK &&
                    tz_item(tz_get(set, "y"), &sum, NULL) == TZ_OK && sum == -6;
    tz_scope_end();
    tz_context_trim(shared->context);
    return is_right && multiplies(shared->context, tz_context_slow_path(NULL) ? 4 : SIDE);
}

static void *keep_busy(void *data) {
    bustle *shared = data;
    while (!shared->is_over)
        shared->mistakes += !uses_every_lock(shared);
    return NULL;
}

/* A sanitizer's own malloc may be left locked by a fork. */
TEST(a_child_works_whatever_other_threads_were_doing) {
    enum { FORKS = 150 };
    if (IS_SANITIZED)
        skip();
    bustle shared = {CONTEXT(.threads = THREADS), .function = tz_function_new("add_up", add_up, NULL, NULL)};
    pthread_t others[2];
    for (int i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(pthread_create(&others[i], NULL, keep_busy, &shared), 0);
    int survivors = 0;
    while (survivors < FORKS && holds_in_child(uses_every_lock, &shared))
        survivors++;
    shared.is_over = true;
    for (int i = 0; i < COUNT_OF(others); i++)
        pthread_join(others[i], NULL);
    tz_context_release(shared.context);
    assert_int_equal(survivors, FORKS);
    assert_int_equal(shared.mistakes, 0);
}
