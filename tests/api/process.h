/* This process's threads, as /proc shows them, and its children. */
#ifndef TESTS_PROCESS_H
#define TESTS_PROCESS_H

#include "tenzr/tenzr.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED true
#elif defined(__has_feature)
#define IS_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define IS_SANITIZED false
#endif

#define CONTEXT(...) context_of((tz_context_options){.size = sizeof(tz_context_options), __VA_ARGS__})

typedef struct census {
    int threads;
    int workers; /* Tenzr's */
    int sleeping_workers;
    long switches; /* how often the workers have left a CPU */
} census;

census take_census(void);
/* Waits until there are this many workers, and all are asleep. False if a minute is not enough. */
bool workers_settle_at(int count);
/* Whether `body` returns true in a forked child, which is ended if it hangs. */
bool holds_in_child(bool (*body)(void *data), void *data);

/* NULL on failure. Neither of these asserts, so they serve other threads and children too. */
tz_context *context_of(tz_context_options options);
/* Whether a matrix product, of about 128 on a side so that threads share it, comes out right. */
bool multiplies(tz_context *context, int64_t side);

#endif
