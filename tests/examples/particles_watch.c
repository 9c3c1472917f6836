/* The linker sends the library's calls of the C allocator and of pthread_create here. The example's own go
 * through shared libraries, which it leaves alone. */
#include <stdio.h>
#include <stdlib.h>

void forbidden(void) {
    fputs("Tenzr went past its host for memory or a thread\n", stderr);
    abort();
}
