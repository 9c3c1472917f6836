/* The format is in the kernel's tools/perf/Documentation/jit-interface.txt. */
#include "kir/perf_map.h"

#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* One write at the end of the file keeps the lines whole, whoever else adds to it. Anyone can make a file in
 * /tmp, so a link is not followed and a pipe is not waited for. */
void perf_map_add(arena *work, const char *code, const symbol *symbols, int count) {
    text path = {.owner = work};
    text lines = {.owner = work};
    text_print(&path, "/tmp/perf-%d.map", (int)getpid());
    for (int i = 0; i < count; i++)
        text_print(&lines, "%" PRIxPTR " %zx %s\n", (uintptr_t)code + symbols[i].entry,
                   symbols[i].end - symbols[i].entry, symbols[i].label);
    const char *contents = text_string(&lines);
    int file =
        open(text_string(&path), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    ssize_t written = file < 0 ? -1 : write(file, contents, lines.length);
    if (file >= 0)
        close(file);
    if (written < 0)
        fail_on_file("write", path.chars);
}
