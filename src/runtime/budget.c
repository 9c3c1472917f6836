#include "runtime/budget.h"

/* It lies just before the memory that it describes, because a deallocator is told no size. */
typedef struct receipt {
    size_t bytes;
    size_t offset; /* of the memory in its block */
} receipt;

typedef struct charge {
    budget *funds;
    size_t bytes;
} charge;

/* Its own bytes are what keeps it until it is closed. */
void budget_initialize(budget *funds, const tz_allocator *source, size_t limit) {
    *funds = (budget){*source, limit, sizeof *funds, .peak = sizeof *funds};
}

budget *budget_new(const tz_allocator *source, size_t limit) {
    budget *funds = memory_new(source, sizeof *funds);
    if (funds)
        budget_initialize(funds, source, limit);
    return funds;
}

static bool fits(const budget *funds, size_t held, size_t bytes) {
    return bytes <= funds->limit && held <= funds->limit - bytes;
}

static bool try_take(budget *funds, size_t bytes) {
    size_t held = atomic_load(&funds->held);
    while (fits(funds, held, bytes))
        if (atomic_compare_exchange_weak(&funds->held, &held, held + bytes))
            return true;
    return false;
}

/* Nothing is given up for a request that could never fit. */
static bool take(budget *funds, size_t bytes) {
    while (!try_take(funds, bytes))
        if (bytes > funds->limit || !funds->reclaim || !funds->reclaim(funds->owner))
            return try_take(funds, bytes);
    return true;
}

static void note_peak(budget *funds) {
    size_t held = atomic_load(&funds->held);
    size_t peak = atomic_load(&funds->peak);
    while (peak < held && !atomic_compare_exchange_weak(&funds->peak, &peak, held))
        continue;
}

static void give_back(budget *funds, size_t bytes) {
    if (atomic_fetch_sub(&funds->held, bytes) > bytes)
        return;
    tz_allocator source = funds->source;
    memory_free(&source, funds);
}

void budget_close(budget *funds) {
    funds->reclaim = NULL;
    give_back(funds, sizeof *funds);
}

static void *allocate(size_t bytes, size_t alignment, void *user) {
    budget *funds = user;
    size_t offset = alignment > sizeof(receipt) ? alignment : sizeof(receipt);
    if (__builtin_add_overflow(bytes, offset, &bytes) || !take(funds, bytes))
        return NULL;
    char *block = funds->source.allocate(bytes, offset, funds->source.user);
    if (!block) {
        give_back(funds, bytes);
        return NULL;
    }
    note_peak(funds);
    ((receipt *)(block + offset))[-1] = (receipt){bytes, offset};
    return block + offset;
}

static void deallocate(void *memory, void *user) {
    budget *funds = user;
    receipt given = ((receipt *)memory)[-1];
    memory_free(&funds->source, (char *)memory - given.offset);
    give_back(funds, given.bytes);
}

tz_allocator budget_allocator(budget *funds) {
    return (tz_allocator){allocate, deallocate, funds};
}

static void refund(void *resource) {
    const charge *paid = resource;
    give_back(paid->funds, paid->bytes);
}

void budget_charge(arena *holder, budget *funds, const char *what, size_t bytes) {
    charge *paid = arena_copy(holder, &(charge){funds, bytes}, sizeof *paid);
    if (!take(funds, bytes))
        budget_fail(funds, what, bytes, bytes);
    note_peak(funds);
    arena_defer(holder, refund, paid);
}

void budget_fail(const budget *funds, const char *what, size_t bytes, size_t rounded_bytes) {
    size_t held = atomic_load(&funds->held);
    if (fits(funds, held, rounded_bytes))
        fail(TZ_OUT_OF_MEMORY, "out of memory for %s of %zu bytes", what, bytes);
    fail(TZ_OUT_OF_MEMORY, "out of memory for %s of %zu bytes: the context holds %zu, and its limit is %zu",
         what, bytes, held, funds->limit);
}
