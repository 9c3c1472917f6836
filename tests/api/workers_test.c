/* The threads that a context starts, and what it leaves of the host's signals. */
#include "expect.h"
#include "process.h"
#include "suite.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIDE = 128 };

static void need_generated_code(void) {
    if (tz_context_slow_path(NULL))
        skip();
}

TEST(one_thread_starts_none) {
    int before = take_census().threads;
    tz_context *context = CONTEXT(.threads = 1);
    assert_true(multiplies(context, SIDE));
    assert_int_equal(take_census().threads, before);
    tz_context_release(context);
}

/* A sanitizer may start a thread of its own along with the first. */
TEST(the_count_is_exact_and_the_workers_end_with_their_context) {
    need_generated_code();
    int others = 0;
    for (int threads = 2; threads < 10; threads += 3) {
        tz_context *context = CONTEXT(.threads = threads);
        assert_true(multiplies(context, SIDE) && multiplies(context, SIDE + 1));
        assert_true(workers_settle_at(threads - 1));
        others = others ? others : take_census().threads - (threads - 1);
        assert_int_equal(take_census().threads, others + threads - 1);
        tz_context_release(context);
        assert_true(workers_settle_at(0));
    }
}

TEST(idle_workers_sleep_until_there_is_a_job) {
    need_generated_code();
    tz_context *context = CONTEXT(.threads = 3);
    assert_true(multiplies(context, SIDE) && workers_settle_at(2));
    long switches = take_census().switches;
    usleep(100000);
    assert_int_equal(take_census().switches, switches);
    assert_true(multiplies(context, SIDE) && workers_settle_at(2));
    assert_true(take_census().switches > switches);
    tz_context_release(context);
}

enum { MANY_CPUS = 4096 };

static int first_cpu = -1;

/* Once `first_cpu` is set, it answers as Linux does for two CPUs of MANY_CPUS. */
__attribute__((visibility("default"))) int sched_getaffinity(pid_t pid, size_t cpusetsize,
                                                             cpu_set_t *cpuset) {
    memset(cpuset, 0, cpusetsize);
    if (first_cpu < 0)
        return syscall(SYS_sched_getaffinity, pid, cpusetsize, cpuset) < 0 ? -1 : 0;
    if (cpusetsize * 8 < MANY_CPUS) {
        errno = EINVAL;
        return -1;
    }
    CPU_SET_S((size_t)first_cpu, cpusetsize, cpuset);
    CPU_SET_S((size_t)first_cpu + 1, cpusetsize, cpuset);
    return 0;
}

static int default_threads(void) {
    tz_context *context = CONTEXT(.threads = 0);
    int threads = tz_context_threads(context);
    tz_context_release(context);
    return threads;
}

TEST(the_default_count_follows_the_affinity_mask) {
    cpu_set_t all;
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    if (sched_getaffinity(0, sizeof all, &all) != 0)
        skip();
    assert_in_range(default_threads(), 1, CPU_COUNT(&all));
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    int narrowed = default_threads();
    sched_setaffinity(0, sizeof all, &all);
    assert_int_equal(narrowed, 1);
}

TEST(a_mask_may_have_over_1024_cpus) {
    if (default_threads() < 2)
        skip();
    first_cpu = MANY_CPUS - 2;
    int threads = default_threads();
    first_cpu = -1;
    assert_int_equal(threads, 2);
}

typedef struct signals {
    void (*handlers[NSIG])(int);
    int is_blocked[NSIG];
} signals;

static signals signals_now(void) {
    signals now = {0};
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (int code = 1; code < NSIG; code++) {
        struct sigaction handling;
        if (sigaction(code, NULL, &handling) == 0) {
            now.handlers[code] = handling.sa_handler;
            now.is_blocked[code] = sigismember(&mask, code);
        }
    }
    return now;
}

/* A worker that took the signal would end the process. */
TEST(signals_stay_the_hosts) {
    signals before = signals_now();
    tz_context *context = CONTEXT(.threads = 3);
    assert_true(multiplies(context, SIDE));
    signals after = signals_now();
    assert_memory_equal(before.handlers, after.handlers, sizeof before.handlers);
    assert_memory_equal(before.is_blocked, after.is_blocked, sizeof before.is_blocked);

    sigset_t awaited;
    int received = 0;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    kill(getpid(), SIGUSR1);
    sigwait(&awaited, &received);
    pthread_sigmask(SIG_UNBLOCK, &awaited, NULL);
    assert_int_equal(received, SIGUSR1);
    tz_context_release(context);
}
