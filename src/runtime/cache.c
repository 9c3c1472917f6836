#include "runtime/cache.h"

#include "base/lock.h"
#include "base/map.h"

#include <string.h>

typedef struct cache_entry {
    struct cache_entry *next; /* in its bucket */
    struct cache_entry *newer;
    struct cache_entry *older;
    void *value;
    size_t bytes;
    uint64_t hash;
    uint64_t used_at;
    size_t key_bytes;
    char key[];
} cache_entry;

static cache *all_caches;
/* The clock by which the entries of different caches are compared. */
static _Atomic uint64_t additions;

void cache_initialize(cache *table, const tz_allocator *allocator, size_t bound) {
    *table = (cache){.allocator = allocator, .bound = bound};
}

/* Frees a list that is linked by `older`. Releasing may run a user's code, so the lock must not be held. */
static void free_entries(const tz_allocator *allocator, cache_entry *entry) {
    while (entry) {
        cache_entry *older = entry->older;
        object_release(entry->value);
        memory_free(allocator, entry);
        entry = older;
    }
}

static void join_list(cache *table) {
    lock_take(CACHE_LIST_LOCK);
    if (!table->link) {
        table->next = all_caches;
        table->link = &all_caches;
        if (all_caches)
            all_caches->link = &table->next;
        all_caches = table;
    }
    lock_give(CACHE_LIST_LOCK);
}

static void leave_list(const cache *table) {
    lock_take(CACHE_LIST_LOCK);
    *table->link = table->next;
    if (table->next)
        table->next->link = table->link;
    lock_give(CACHE_LIST_LOCK);
}

void cache_destroy(cache *table) {
    if (table->buckets)
        leave_list(table);
    free_entries(table->allocator, table->newest);
    memory_free(table->allocator, table->buckets);
}

/* The link that points to the key's entry, or else the end of its bucket. */
static cache_entry **locate(const cache *table, const void *key, size_t key_bytes, uint64_t hash) {
    cache_entry **link = &table->buckets[hash & (table->bucket_count - 1)];
    while (*link && ((*link)->hash != hash || (*link)->key_bytes != key_bytes ||
                     memcmp((*link)->key, key, key_bytes) != 0))
        link = &(*link)->next;
    return link;
}

static void leave_order(cache *table, const cache_entry *entry) {
    *(entry->newer ? &entry->newer->older : &table->newest) = entry->older;
    *(entry->older ? &entry->older->newer : &table->oldest) = entry->newer;
}

static void become_newest(cache *table, cache_entry *entry) {
    entry->used_at = atomic_load_explicit(&additions, memory_order_relaxed);
    entry->newer = NULL;
    entry->older = table->newest;
    *(table->newest ? &table->newest->newer : &table->oldest) = entry;
    table->newest = entry;
}

void *cache_find(arena *holder, cache *table, const text *key) {
    uint64_t hash = hash_bytes(key->chars, key->length);
    lock_take(lock_of(table));
    cache_entry *entry = table->buckets ? *locate(table, key->chars, key->length, hash) : NULL;
    void *value = entry ? object_retain(entry->value) : NULL;
    if (entry) {
        leave_order(table, entry);
        become_newest(table, entry);
    }
    lock_give(lock_of(table));
    if (value)
        arena_defer(holder, object_release, value);
    return value;
}

/* Returns the buckets to free: the old ones, or these if another thread made room first. */
static cache_entry **rehash_locked(cache *table, cache_entry **buckets, size_t count) {
    if (count <= table->bucket_count)
        return buckets;
    for (cache_entry *entry = table->newest; entry; entry = entry->older) {
        entry->next = buckets[entry->hash & (count - 1)];
        buckets[entry->hash & (count - 1)] = entry;
    }
    cache_entry **old = table->buckets;
    table->buckets = buckets;
    table->bucket_count = count;
    return old;
}

/* It allocates without the lock, because a context that is short of memory drops entries. */
static void make_room(cache *table) {
    lock_take(lock_of(table));
    bool has_room = table->entry_count < table->bucket_count;
    size_t count = table->bucket_count ? 4 * table->bucket_count : 8;
    lock_give(lock_of(table));
    if (has_room)
        return;
    cache_entry **buckets = memory_new(table->allocator, count * sizeof *buckets);
    if (!buckets)
        fail_out_of_memory();
    lock_take(lock_of(table));
    buckets = rehash_locked(table, buckets, count);
    lock_give(lock_of(table));
    memory_free(table->allocator, buckets);
    join_list(table);
}

/* Puts it before `evicted`, in a list to free. */
static cache_entry *evict_locked(cache *table, cache_entry *entry, cache_entry *evicted) {
    *locate(table, entry->key, entry->key_bytes, entry->hash) = entry->next;
    leave_order(table, entry);
    table->entry_count--;
    table->bytes -= entry->bytes;
    entry->older = evicted;
    return entry;
}

/* Returns the entries to free: those evicted, or `entry` itself if another thread added its key first. */
static cache_entry *insert_locked(cache *table, cache_entry *entry) {
    cache_entry **link = locate(table, entry->key, entry->key_bytes, entry->hash);
    if (*link)
        return entry;
    *link = entry;
    become_newest(table, entry);
    table->entry_count++;
    table->bytes += entry->bytes;
    cache_entry *evicted = NULL;
    while (table->bytes > table->bound && table->oldest != entry)
        evicted = evict_locked(table, table->oldest, evicted);
    return evicted;
}

void cache_add(cache *table, const text *key, void *value, size_t bytes) {
    make_room(table);
    atomic_fetch_add_explicit(&additions, 1, memory_order_relaxed);
    cache_entry *entry = memory_new(table->allocator, sizeof *entry + key->length);
    if (!entry)
        fail_out_of_memory();
    entry->value = object_retain(value);
    entry->bytes = bytes + sizeof *entry + key->length;
    entry->hash = hash_bytes(key->chars, key->length);
    entry->key_bytes = key->length;
    copy_bytes(entry->key, key->chars, key->length);

    lock_take(lock_of(table));
    cache_entry *unwanted = insert_locked(table, entry);
    lock_give(lock_of(table));
    free_entries(table->allocator, unwanted);
}

size_t cache_weight(const cache *table) {
    lock_take(lock_of(table));
    size_t bytes = table->bytes;
    lock_give(lock_of(table));
    return bytes;
}

static cache_entry *oldest_locked(const cache *table, const tz_context *context) {
    cache_entry *entry = table->oldest;
    while (entry && ((const object *)entry->value)->context != context)
        entry = entry->newer;
    return entry;
}

static cache *cache_with_oldest(const tz_context *context) {
    cache *found = NULL;
    uint64_t earliest = UINT64_MAX;
    for (cache *table = all_caches; table; table = table->next) {
        lock_take(lock_of(table));
        const cache_entry *entry = oldest_locked(table, context);
        if (entry && entry->used_at < earliest) {
            earliest = entry->used_at;
            found = table;
        }
        lock_give(lock_of(table));
    }
    return found;
}

/* Once it is off the list's lock, the cache itself may be destroyed. */
bool cache_drop_oldest(const tz_context *context) {
    lock_take(CACHE_LIST_LOCK);
    cache *table = cache_with_oldest(context);
    if (!table) {
        lock_give(CACHE_LIST_LOCK);
        return false;
    }
    tz_allocator allocator = *table->allocator;
    lock_take(lock_of(table));
    cache_entry *entry = oldest_locked(table, context);
    cache_entry *evicted = entry ? evict_locked(table, entry, NULL) : NULL;
    lock_give(lock_of(table));
    lock_give(CACHE_LIST_LOCK);
    free_entries(&allocator, evicted);
    return true;
}
