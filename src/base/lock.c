#include "base/lock.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdint.h>

/* glibc and musl both take zeros for an unlocked mutex, so the constructors of other files may use these. */
static struct { _Alignas(CACHE_LINE) pthread_mutex_t mutex; } locks[LOCK_COUNT];

static int forks;

lock_name lock_of(const void *owner) {
    return (lock_name)(FIRST_SHARED_LOCK + (uintptr_t)owner / sizeof owner % SHARED_LOCKS);
}

void lock_take(lock_name name) {
    pthread_mutex_lock(&locks[name].mutex);
}

void lock_give(lock_name name) {
    pthread_mutex_unlock(&locks[name].mutex);
}

int fork_count(void) {
    return forks;
}

static void take_all(void) {
    for (int name = 0; name < LOCK_COUNT; name++)
        lock_take((lock_name)name);
}

static void give_all(void) {
    for (int name = 0; name < LOCK_COUNT; name++)
        lock_give((lock_name)name);
}

static void begin_child(void) {
    forks++;
    give_all();
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(take_all, give_all, begin_child);
}
