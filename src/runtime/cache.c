/* Finding takes only the cache's own lock. Adding and dropping take CACHE_OWNERS_LOCK first. */
#include "runtime/cache.h"

#include "base/lock.h"
#include "base/map.h"

#include <string.h>

enum { FEWEST_BUCKETS = 8, BUCKET_GROWTH = 4 };

typedef struct cache_entry {
    cache *table;
    struct cache_entry *next; /* in its bucket */
    struct cache_entry *newer;
    struct cache_entry *older;
    struct cache_entry *next_owned;
    struct cache_entry **owned_link; /* what points to it in its owner's list, or NULL */
    void *value;
    size_t bytes;
    cache_mark mark;
    size_t key_bytes;
    char key[];
} cache_entry;

void cache_initialize(cache *table, const tz_allocator *allocator, size_t bound) {
    *table = (cache){.allocator = allocator, .bound = bound};
}

/* Frees a list that is linked by `older`. Releasing may run a user's code, so no lock must be held. It may
 * also destroy the entry's cache, so it comes last. */
static void free_entries(cache_entry *entry) {
    while (entry) {
        cache_entry *older = entry->older;
        void *value = entry->value;
        memory_free(entry->table->allocator, entry);
        object_release(value);
        entry = older;
    }
}

void cache_destroy(cache *table) {
    free_entries(table->newest);
    memory_free(table->allocator, table->buckets);
}

static cache_entry **bucket_of(const cache *table, uint64_t hash) {
    return &table->buckets[hash & (table->bucket_count - 1)];
}

/* The link that points to the key's entry, or else the end of its bucket. */
static cache_entry **locate(const cache *table, const void *key, size_t key_bytes, uint64_t hash) {
    cache_entry **link = bucket_of(table, hash);
    while (*link && ((*link)->mark.hash != hash || (*link)->key_bytes != key_bytes ||
                     memcmp((*link)->key, key, key_bytes) != 0))
        link = &(*link)->next;
    return link;
}

static void leave_order(cache *table, const cache_entry *entry) {
    *(entry->newer ? &entry->newer->older : &table->newest) = entry->older;
    *(entry->older ? &entry->older->newer : &table->oldest) = entry->newer;
}

static void become_newest(cache *table, cache_entry *entry) {
    entry->newer = NULL;
    entry->older = table->newest;
    *(table->newest ? &table->newest->newer : &table->oldest) = entry;
    table->newest = entry;
}

static void *use_and_unlock(arena *holder, cache *table, cache_entry *entry) {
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

static cache_entry *lock_and_find(const cache *table, const text *key) {
    uint64_t hash = hash_bytes(key->chars, key->length);
    lock_take(lock_of(table));
    return table->buckets ? *locate(table, key->chars, key->length, hash) : NULL;
}

void *cache_find(arena *holder, cache *table, const text *key) {
    return use_and_unlock(holder, table, lock_and_find(table, key));
}

void cache_set_mark(cache *table, const text *key, cache_mark *out_mark) {
    const cache_entry *entry = lock_and_find(table, key);
    if (entry)
        *out_mark = entry->mark;
    lock_give(lock_of(table));
}

void *cache_find_marked(arena *holder, cache *table, const cache_mark *mark) {
    lock_take(lock_of(table));
    cache_entry *entry = table->buckets ? *bucket_of(table, mark->hash) : NULL;
    while (entry && entry->mark.serial != mark->serial)
        entry = entry->next;
    return use_and_unlock(holder, table, entry);
}

/* Returns the buckets to free: the old ones, or these if another thread made room first. */
static cache_entry **rehash_locked(cache *table, cache_entry **buckets, size_t count) {
    if (count <= table->bucket_count)
        return buckets;
    cache_entry **old = table->buckets;
    table->bytes += (count - table->bucket_count) * sizeof *buckets;
    table->buckets = buckets;
    table->bucket_count = count;
    for (cache_entry *entry = table->newest; entry; entry = entry->older) {
        entry->next = *bucket_of(table, entry->mark.hash);
        *bucket_of(table, entry->mark.hash) = entry;
    }
    return old;
}

/* It allocates without the lock, because a context that is short of memory drops entries. */
static void make_room(cache *table) {
    lock_take(lock_of(table));
    bool has_room = table->entry_count < table->bucket_count;
    size_t count = table->bucket_count ? BUCKET_GROWTH * table->bucket_count : FEWEST_BUCKETS;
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
}

/* Puts it before `dropped`, in a list to free. */
static cache_entry *drop_locked(cache *table, cache_entry *entry, cache_entry *dropped) {
    *locate(table, entry->key, entry->key_bytes, entry->mark.hash) = entry->next;
    leave_order(table, entry);
    if (entry->owned_link)
        *entry->owned_link = entry->next_owned;
    if (entry->next_owned)
        entry->next_owned->owned_link = entry->owned_link;
    table->entry_count--;
    table->bytes -= entry->bytes;
    entry->older = dropped;
    return entry;
}

static void join_owner(cache_owner *owner, cache_entry *entry) {
    entry->owned_link = &owner->first;
    entry->next_owned = owner->first;
    if (owner->first)
        owner->first->owned_link = &entry->next_owned;
    owner->first = entry;
}

/* Returns the entries to free: those dropped, or `entry` itself if another thread added its key first. */
static cache_entry *insert_locked(cache *table, cache_owner *owner, cache_entry *entry) {
    cache_entry **link = locate(table, entry->key, entry->key_bytes, entry->mark.hash);
    if (*link)
        return entry;
    *link = entry;
    const cache_entry *spared = !owner && table->newest && table->newest->owned_link ? table->newest : entry;
    become_newest(table, entry);
    if (owner)
        join_owner(owner, entry);
    entry->mark.serial = ++table->additions;
    table->entry_count++;
    table->bytes += entry->bytes;
    cache_entry *dropped = NULL;
    while (table->bytes > table->bound && table->oldest != spared)
        dropped = drop_locked(table, table->oldest, dropped);
    return dropped;
}

void cache_add(cache *table, cache_owner *owner, const text *key, void *value, size_t bytes) {
    make_room(table);
    cache_entry *entry = memory_new(table->allocator, sizeof *entry + key->length);
    if (!entry)
        fail_out_of_memory();
    entry->table = table;
    entry->value = object_retain(value);
    entry->bytes = bytes + block_weight(sizeof *entry + key->length);
    entry->mark.hash = hash_bytes(key->chars, key->length);
    entry->key_bytes = key->length;
    copy_bytes(entry->key, key->chars, key->length);

    lock_take(CACHE_OWNERS_LOCK);
    lock_take(lock_of(table));
    cache_entry *unwanted = insert_locked(table, owner, entry);
    lock_give(lock_of(table));
    lock_give(CACHE_OWNERS_LOCK);
    free_entries(unwanted);
}

void cache_drop_owned(cache_owner *owner) {
    cache_entry *dropped = NULL;
    lock_take(CACHE_OWNERS_LOCK);
    while (owner->first) {
        cache *table = owner->first->table;
        lock_take(lock_of(table));
        dropped = drop_locked(table, owner->first, dropped);
        lock_give(lock_of(table));
    }
    lock_give(CACHE_OWNERS_LOCK);
    free_entries(dropped);
}

void cache_drop_all_owned(cache *table) {
    cache_entry *dropped = NULL;
    lock_take(CACHE_OWNERS_LOCK);
    lock_take(lock_of(table));
    for (cache_entry *entry = table->oldest; entry;) {
        cache_entry *newer = entry->newer;
        dropped = entry->owned_link ? drop_locked(table, entry, dropped) : dropped;
        entry = newer;
    }
    lock_give(lock_of(table));
    lock_give(CACHE_OWNERS_LOCK);
    free_entries(dropped);
}

bool cache_drop_oldest(cache *table) {
    lock_take(CACHE_OWNERS_LOCK);
    lock_take(lock_of(table));
    cache_entry *dropped = table->oldest ? drop_locked(table, table->oldest, NULL) : NULL;
    lock_give(lock_of(table));
    lock_give(CACHE_OWNERS_LOCK);
    bool has_dropped = dropped != NULL;
    free_entries(dropped);
    return has_dropped;
}

size_t cache_weight(const cache *table) {
    lock_take(lock_of(table));
    size_t bytes = table->bytes;
    lock_give(lock_of(table));
    return bytes;
}
