/* A thread-safe map from keys to objects, which drops the least recently used to stay within a bound. A
 * context has one, for all its traces and programs. */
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
    uint64_t additions;
    size_t bytes;
    size_t bound;
} cache;

/* Entries, in any caches, that go when their owner does. Their values must keep those caches alive. Zero is
 * empty. */
typedef struct cache_owner {
    struct cache_entry *first;
} cache_owner;

/* Finds an entry of one cache again without its key, and does not keep it. Zero finds nothing. */
typedef struct cache_mark {
    uint64_t hash;
    uint64_t serial;
} cache_mark;

void cache_initialize(cache *table, const tz_allocator *allocator, size_t bound);
void cache_destroy(cache *table);

/* The object, held by `holder`; or NULL. */
void *cache_find(arena *holder, cache *table, const text *key);
/* Retains `value`, which weighs `bytes`. `owner` may be NULL. The newest entry stays even if it alone is over
 * the bound, and if it has no owner so does an owned one just before it: a call needs a trace and a program.
 */
void cache_add(cache *table, cache_owner *owner, const text *key, void *value, size_t bytes);

/* Threads may share a mark. It stays as it was if the key has no entry. */
void cache_set_mark(cache *table, const text *key, cache_mark *out_mark);
void *cache_find_marked(arena *holder, cache *table, const cache_mark *mark);

void cache_drop_owned(cache_owner *owner);
void cache_drop_all_owned(cache *table);
/* False if the cache is empty. */
bool cache_drop_oldest(cache *table);
size_t cache_weight(const cache *table);

#endif
