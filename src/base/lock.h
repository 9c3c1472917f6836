/* Every lock of the library. They are static, so that a fork can take them all and leave none held in the
 * child. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

enum { SHARED_LOCKS = 31 };

/* A thread that holds one may take only later ones. */
typedef enum lock_name {
    LAPACK_LOCK,
    REGISTRY_LOCK,
    GRAPH_LOCK,
    HIRING_LOCK,
    CACHE_OWNERS_LOCK,
    FIRST_SHARED_LOCK,
    LOCK_COUNT = FIRST_SHARED_LOCK + SHARED_LOCKS,
} lock_name;

/* The lock of a cache or a pool. Others share it, so its holder must not allocate or take another. */
lock_name lock_of(const void *owner);
void lock_take(lock_name name);
void lock_give(lock_name name);

/* How many forks led to this process. Threads that were started under another count do not exist. */
int fork_count(void);

#endif
