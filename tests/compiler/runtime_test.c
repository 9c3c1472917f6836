/* The cache, the buffer pool, the layout of scratch, the thread pool and the locks. */
#include "base/lock.h"
#include "runtime/context.h"
#include "runtime/scratch.h"
#include "support.h"

#include "../api/suite.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const text *key_for(arena *work, int number) {
    text *key = NEW(work, text, 1);
    key->owner = work;
    text_number(key, number);
    return key;
}

static void *add_object(arena *work, cache *table, int number, size_t bytes) {
    void *value = object_new(work, context_or_default(NULL), sizeof(object), NULL);
    cache_add(table, NULL, key_for(work, number), value, bytes);
    return value;
}

static bool is_shared(object *value) {
    return atomic_load(&value->references) > 1;
}

TEST_IN_ATTEMPT(the_cache_drops_the_least_recently_used) {
    enum { HEAVY = 1000000, ROOM = 100 };
    cache table;
    cache_initialize(&table, &system_allocator, (size_t)ROOM * HEAVY + HEAVY / 2);
    void *first = add_object(work, &table, 0, HEAVY);
    void *second = add_object(work, &table, 1, HEAVY);
    for (int i = 2; i < 3 * ROOM; i++) {
        add_object(work, &table, i, HEAVY);
        assert_ptr_equal(cache_find(work, &table, key_for(work, 0)), first);
    }
    assert_false(is_shared(second));
    for (int i = 1; i < 3 * ROOM; i++)
        assert_int_equal(cache_find(work, &table, key_for(work, i)) != NULL, i > 2 * ROOM);

    assert_false(is_shared(add_object(work, &table, 0, HEAVY)));
    void *oversized = add_object(work, &table, -1, (size_t)2 * ROOM * HEAVY);
    assert_null(cache_find(work, &table, key_for(work, 0)));
    assert_true(is_shared(oversized));
    cache_destroy(&table);
    assert_false(is_shared(oversized));
}

TEST_IN_ATTEMPT(a_buffer_has_room_for_its_bytes_and_is_used_again) {
    tz_context *context = context_or_default(NULL);
    for (size_t bytes = 0; bytes < 1 << 20; bytes += 1 + bytes / 50) {
        buffer *first = buffer_new(work, context, bytes);
        assert_int_equal((uintptr_t)first->data % CACHE_LINE, 0);
        memset(first->data, 1, bytes);
        arena_release_early(work, first);
        assert_ptr_equal(buffer_new(work, context, bytes), first);
        arena_release_early(work, first);
    }
    assert_int_equal(context->buffers.busy_bytes, 0);
    assert_in_range(context->buffers.idle_bytes, 0, 32 << 20);
}

TEST_IN_ATTEMPT(scratch_reuses_the_tightest_gap_and_joins_neighbours) {
    scratch_layout layout = {.owner = work};
    for (int64_t i = 0; i < 6; i++)
        assert_int_equal(scratch_take(&layout, 1), i * CACHE_LINE);
    scratch_give_back(&layout, 0, 1);
    scratch_give_back(&layout, 256, 1);
    scratch_give_back(&layout, 128, 1);
    scratch_give_back(&layout, 64, 1);
    assert_int_equal(scratch_take(&layout, 64), 256);
    assert_int_equal(scratch_take(&layout, 192), 0);
    scratch_give_back(&layout, 320, 1);
    assert_int_equal(scratch_take(&layout, 128), 320);
    assert_int_equal(layout.bytes, 448);
}

TEST_IN_ATTEMPT(live_scratch_never_overlaps) {
    enum { LIVE = 200 };
    scratch_layout layout = {.owner = work};
    scratch_gap taken[LIVE] = {0};
    for (int64_t round = 1; round < 5000; round++) {
        scratch_gap *slot = &taken[round * round / 7 % LIVE];
        int64_t bytes = round * 7919 % 1000;
        scratch_give_back(&layout, slot->start, slot->end - slot->start);
        slot->start = scratch_take(&layout, bytes);
        slot->end = slot->start + bytes;
        assert_in_range(slot->end, 0, layout.bytes);
        for (const scratch_gap *other = taken; other < taken + LIVE; other++)
            assert_true(other == slot || max64(other->start, slot->start) >= min64(other->end, slot->end));
    }
    assert_in_range(layout.bytes, 0, LIVE * 1024);
}

enum { THREADS = 4, MOST_TASKS = 300 };

/* `done` is not atomic, so that a race detector sees whether a run really waits for its tasks. */
typedef struct tally {
    thread_pool *pool;
    int done[MOST_TASKS];
    atomic_bool is_busy[THREADS];
    atomic_int mistakes;
} tally;

/* A thread's workspace is its flag. */
static void count_task(ROUTINE_PARAMETERS) {
    tally *job = (tally *)details;
    job->mistakes += atomic_exchange((atomic_bool *)workspace, true);
    job->done[task]++;
    atomic_store((atomic_bool *)workspace, false);
}

static void *run_every_size(void *data) {
    tally *job = data;
    tz_host host = {sizeof host, threads_run, job->pool, .threads = THREADS};
    for (int tasks = 0; tasks < MOST_TASKS; tasks++) {
        action counting = {tasks, sizeof(atomic_bool), true, .routine = count_task, job};
        memset(job->done, 0, sizeof job->done);
        perform_action(&(execution){.host = &host, .links = &(linkage){&counting, .threads = THREADS}}, 0,
                       NULL, job->is_busy);
        for (int task = 0; task < MOST_TASKS; task++)
            job->mistakes += job->done[task] != (task < tasks);
    }
    return NULL;
}

TEST(each_task_runs_once_with_or_without_workers_and_with_two_callers) {
    thread_pool pool;
    tally jobs[] = {{.pool = &pool}, {.pool = &pool}};
    pthread_t other;
    threads_initialize(&pool, &system_allocator, THREADS);
    run_every_size(&jobs[0]);
    threads_start(&pool);
    threads_start(&pool);
    assert_int_equal(pthread_create(&other, NULL, run_every_size, &jobs[1]), 0);
    run_every_size(&jobs[0]);
    pthread_join(other, NULL);
    threads_destroy(&pool);
    assert_int_equal(jobs[0].mistakes + jobs[1].mistakes, 0);
}

/* It returns only if every thread has come. */
static void meet(void *arrived, int thread) {
    atomic_fetch_or((atomic_int *)arrived, 1 << thread);
    while (atomic_load((atomic_int *)arrived) != (1 << THREADS) - 1)
        sched_yield();
}

TEST(sleeping_workers_wake_for_a_job) {
    thread_pool pool;
    threads_initialize(&pool, &system_allocator, THREADS);
    threads_start(&pool);
    for (int round = 0; round < 10; round++) {
        atomic_int arrived = 0;
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
        threads_run(THREADS, meet, &arrived, &pool);
        assert_int_equal(arrived, (1 << THREADS) - 1);
    }
    threads_destroy(&pool);
}

static atomic_int faults_handled;

static void count_fault(int number) {
    (void)number;
    faults_handled++;
}

static void meet_and_fault(void *arrived, int thread) {
    meet(arrived, thread);
    raise(SIGBUS);
}

/* That is what reading a mapped file gives once the file has been cut short. */
TEST(a_fault_on_a_worker_reaches_the_handler_of_the_host) {
    thread_pool pool;
    atomic_int arrived = 0;
    struct sigaction before;
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = count_fault}, &before);
    threads_initialize(&pool, &system_allocator, THREADS);
    threads_start(&pool);
    threads_run(THREADS, meet_and_fault, &arrived, &pool);
    threads_destroy(&pool);
    sigaction(SIGBUS, &before, NULL);
    assert_int_equal(faults_handled, THREADS);
}

typedef struct hold {
    lock_name name;
    pthread_barrier_t meeting;
} hold;

static void *hold_briefly(void *data) {
    hold *held = data;
    lock_take(held->name);
    pthread_barrier_wait(&held->meeting);
    usleep(5000);
    lock_give(held->name);
    pthread_barrier_wait(&held->meeting);
    return NULL;
}

TEST(a_fork_leaves_no_lock_held_in_the_child) {
    for (int name = 0; name < LOCK_COUNT; name++) {
        hold held = {.name = (lock_name)name};
        pthread_t other;
        pthread_barrier_init(&held.meeting, NULL, 2);
        assert_int_equal(pthread_create(&other, NULL, hold_briefly, &held), 0);
        pthread_barrier_wait(&held.meeting);
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            lock_take(held.name);
            _exit(fork_count() != 1);
        }
        int status = -1;
        waitpid(child, &status, 0);
        pthread_barrier_wait(&held.meeting);
        pthread_join(other, NULL);
        pthread_barrier_destroy(&held.meeting);
        assert_int_equal(status, 0);
    }
}
