/* An allocator over another, which counts what it holds and refuses to go past a limit. */
#ifndef RUNTIME_BUDGET_H
#define RUNTIME_BUDGET_H

#include "base/arena.h"

#include <stdatomic.h>

typedef struct budget {
    tz_allocator source;
    size_t limit;
    _Atomic size_t held;
    _Atomic size_t peak;
    /* Frees something that can be done without, or returns false. It may be NULL. */
    bool (*reclaim)(void *owner);
    void *owner;
} budget;

/* NULL if memory is short. Txpr can outlive its context, so a budget lasts until it has been closed and all
 * that it gave has come back. */
budget *budget_new(const tz_allocator *source, size_t limit);
void budget_initialize(budget *funds, const tz_allocator *source, size_t limit);
void budget_close(budget *funds);

tz_allocator budget_allocator(budget *funds);
/* Counts memory that comes from elsewhere, until `holder` is destroyed; or fails. */
void budget_charge(arena *holder, budget *funds, const char *what, size_t bytes);
/* Fails for want of `bytes` for `what`, and names the limit if `rounded_bytes` do not fit in it. */
_Noreturn void budget_fail(const budget *funds, const char *what, size_t bytes, size_t rounded_bytes);

#endif
