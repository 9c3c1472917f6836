/* A job waits only for the workers that joined it: one that is asleep or descheduled costs nothing. */
#include "runtime/threads.h"

#include "base/clock.h"
#include "base/lock.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

enum { SPIN_MICROSECONDS = 100, SPINS_PER_CLOCK_READ = 64, WORKER_STACK = 1 << 20 };

/* A crew's state is the job's number, whether it can still be joined, and how many workers are in it. */
enum { MEMBERS = MOST_THREADS - 1, OPEN = MOST_THREADS, NEXT_JOB = 2 * MOST_THREADS };

typedef struct member {
    struct crew *crew;
    pthread_t thread;
} member;

typedef struct crew {
    _Atomic uint64_t state;
    tz_work *work;
    void *job;
    int parts;
    int count;
    atomic_bool is_stopping;
    atomic_int forks; /* when it was hired */

    _Alignas(CACHE_LINE) atomic_bool is_taken;
    atomic_int sleepers;
    pthread_mutex_t sleep_lock;
    pthread_cond_t wake;
    member members[];
} crew;

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool has_news(crew *team, uint64_t last_job) {
    return atomic_load(&team->state) / NEXT_JOB != last_job;
}

static void await_news(crew *team, uint64_t last_job) {
    for (double deadline = seconds_now() + SPIN_MICROSECONDS * 1e-6; seconds_now() < deadline;) {
        for (int spin = 0; spin < SPINS_PER_CLOCK_READ; spin++) {
            if (has_news(team, last_job))
                return;
            relax();
        }
    }
    pthread_mutex_lock(&team->sleep_lock);
    atomic_fetch_add(&team->sleepers, 1);
    while (!has_news(team, last_job))
        pthread_cond_wait(&team->wake, &team->sleep_lock);
    atomic_fetch_sub(&team->sleepers, 1);
    pthread_mutex_unlock(&team->sleep_lock);
}

static void *worker(void *argument) {
    member *own = argument;
    crew *team = own->crew;
    pthread_setname_np(pthread_self(), "tenzr-worker");
    for (uint64_t job = 0; !atomic_load(&team->is_stopping);) {
        await_news(team, job);
        uint64_t state = atomic_load(&team->state);
        while ((state & OPEN) && !atomic_compare_exchange_weak(&team->state, &state, state + 1))
            relax();
        job = state / NEXT_JOB;
        if (state & OPEN) {
            if (own - team->members < team->parts)
                team->work(team->job, (int)(own - team->members));
            atomic_fetch_sub(&team->state, 1);
        }
    }
    return NULL;
}

static void announce(crew *team, uint64_t change) {
    atomic_fetch_add(&team->state, change);
    if (atomic_load(&team->sleepers) > 0) {
        pthread_mutex_lock(&team->sleep_lock);
        pthread_cond_broadcast(&team->wake);
        pthread_mutex_unlock(&team->sleep_lock);
    }
}

void threads_initialize(thread_pool *pool, const tz_allocator *allocator, int count) {
    pool->count = count;
    pool->allocator = allocator;
    atomic_init(&pool->crew, NULL);
}

/* Workers block signals, so that the host's handlers run on the host's threads. A fault cannot go elsewhere:
 * if it were blocked, it would end the process behind the back of the host's handler. */
static sigset_t blocked_signals(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigfillset(&blocked);
    for (int i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    return blocked;
}

static void hire(crew *team, int count) {
    sigset_t blocked = blocked_signals();
    sigset_t previous;
    pthread_attr_t attributes;
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK);
    for (team->count = 1; team->count < count; team->count++) {
        member *own = &team->members[team->count];
        own->crew = team;
        if (pthread_create(&own->thread, &attributes, worker, own) != 0)
            break;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

/* A forked child has the crew's memory, in whatever state it was, but none of its threads. */
static bool has_members(crew *team) {
    return atomic_load(&team->forks) == fork_count();
}

static void muster(crew *team, int count) {
    atomic_init(&team->state, 0);
    atomic_init(&team->is_stopping, false);
    atomic_init(&team->is_taken, false);
    atomic_init(&team->sleepers, 0);
    pthread_mutex_init(&team->sleep_lock, NULL);
    pthread_cond_init(&team->wake, NULL);
    hire(team, count);
    atomic_store(&team->forks, fork_count());
}

void threads_start(thread_pool *pool) {
    crew *team = atomic_load(&pool->crew);
    if (pool->count == 1 || (team && has_members(team)))
        return;
    crew *fresh =
        team ? NULL : memory_aligned(pool->allocator, sizeof(crew) + (size_t)pool->count * sizeof(member));
    lock_take(HIRING_LOCK);
    team = atomic_load(&pool->crew);
    if (team && !has_members(team)) {
        muster(team, pool->count);
    } else if (!team && fresh) {
        muster(fresh, pool->count);
        atomic_store(&pool->crew, fresh);
    }
    lock_give(HIRING_LOCK);
    if (team)
        memory_free(pool->allocator, fresh);
}

void threads_run(int parts, tz_work *work, void *job, void *user) {
    thread_pool *pool = user;
    enum { SPINS_BEFORE_YIELDING = 4096 };
    crew *team = atomic_load_explicit(&pool->crew, memory_order_acquire);
    if (team && !has_members(team))
        threads_start(pool);
    if (!team || atomic_exchange(&team->is_taken, true)) {
        work(job, 0);
        return;
    }
    team->work = work;
    team->job = job;
    team->parts = parts;
    announce(team, NEXT_JOB + OPEN);
    work(job, 0);
    atomic_fetch_sub(&team->state, OPEN);
    for (int64_t spin = 0; atomic_load(&team->state) & MEMBERS; spin++) {
        if (spin < SPINS_BEFORE_YIELDING)
            relax();
        else
            sched_yield();
    }
    atomic_store_explicit(&team->is_taken, false, memory_order_release);
}

static void dismiss(crew *team) {
    atomic_store(&team->is_stopping, true);
    announce(team, NEXT_JOB);
    for (int i = 1; i < team->count; i++)
        pthread_join(team->members[i].thread, NULL);
    pthread_mutex_destroy(&team->sleep_lock);
    pthread_cond_destroy(&team->wake);
}

void threads_destroy(thread_pool *pool) {
    crew *team = atomic_load(&pool->crew);
    if (team && has_members(team))
        dismiss(team);
    memory_free(pool->allocator, team);
}
