/* A thread-safe map from keys to objects, which drops the least recently used to stay within a bound. */
#ifndef RUNTIME_CACHE_H
#define RUNTIME_CACHE_H

#include "base/text.h"
#include "runtime/object.h"

typedef struct cache {
    const tz_allocator *allocator;
    struct cache_entry **buckets;
    size_t bucket_count;
    size_t entry_count;
    struct cache_entry *newest;
    struct cache_entry *oldest;
    size_t bytes;
    size_t bound;
    /* Those that have had an entry are on one list. */
    struct cache *next;
    struct cache **link;
} cache;

void cache_initialize(cache *table, const tz_allocator *allocator, size_t bound);
void cache_destroy(cache *table);

/* The object, held by `holder`; or NULL. */
void *cache_find(arena *holder, cache *table, const text *key);
/* Retains `value`, which weighs `bytes`. The newest entry stays even if it alone is over the bound. */
void cache_add(cache *table, const text *key, void *value, size_t bytes);
size_t cache_weight(const cache *table);

/* Drops the least recently used object of `context` from whichever cache has it. False if none has any. */
bool cache_drop_oldest(const tz_context *context);

#endif
