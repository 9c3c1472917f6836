/* How large this machine's caches are. That decides the size of tasks, and never a result. */
#ifndef CPU_CACHE_SIZE_H
#define CPU_CACHE_SIZE_H

#include <stdint.h>

/* The second level, of one core; or a guess, where the system does not say. */
int64_t second_cache_bytes(void);

#endif
