#include "cpu/cache_size.h"

#include "base/shape.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Arm's server cores have 1 MiB or more, but others have less or share it, and too large a guess costs most.
 */
enum { SMALLEST_CACHE = 256 << 10, GUESSED_CACHE = 512 << 10, LARGEST_LISTED_CACHE = 2 << 20 };

/* On AArch64 only the kernel knows. It lists the two first-level caches first, and sizes as in "1024K". A
 * very large one serves a whole cluster of cores. */
static int64_t listed_bytes(void) {
    char size[16] = {0};
    int file = open("/sys/devices/system/cpu/cpu0/cache/index2/size", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    bool is_read = read(file, size, sizeof size - 1) > 0;
    close(file);
    return is_read ? min64(strtoll(size, NULL, 10) * 1024, LARGEST_LISTED_CACHE) : 0;
}

int64_t second_cache_bytes(void) {
    int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    if (bytes <= 0)
        bytes = listed_bytes();
    return bytes <= 0 ? GUESSED_CACHE : max64(bytes, SMALLEST_CACHE);
}
