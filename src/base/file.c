#include "base/file.h"

#include "base/c_locale.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void fail_on_file(const char *verb, const char *path) {
    int code = errno;
    fail(code == ENOENT ? TZ_NOT_FOUND : TZ_IO_ERROR, "cannot %s %s: %s", verb, path,
         strerror_l(code, c_locale()));
}

static void close_file(void *descriptor) {
    close(*(int *)descriptor);
}

static void require_within(const char *path, size_t bytes, size_t limit) {
    if (bytes > limit)
        fail(TZ_LIMIT_EXCEEDED, "%s is larger than the limit of %zu bytes", path, limit);
}

text file_read(arena *owner, const char *path, size_t limit) {
    enum { LEAST_READ = 1 << 12 };
    int *descriptor = NEW(owner, int, 1);
    *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (*descriptor < 0)
        fail_on_file("open", path);
    arena_defer(owner, close_file, descriptor);
    struct stat facts;
    if (fstat(*descriptor, &facts) != 0)
        fail_on_file("read", path);
    require_within(path, (size_t)facts.st_size, limit);
    text contents = {.owner = owner};
    text_reserve(&contents, (size_t)facts.st_size + LEAST_READ);
    for (ssize_t count = -1; count != 0;) {
        text_reserve(&contents, LEAST_READ);
        count = read(*descriptor, contents.chars + contents.length, contents.capacity - contents.length - 1);
        if (count < 0 && errno != EINTR)
            fail_on_file("read", path);
        contents.length += count > 0 ? (size_t)count : 0;
        require_within(path, contents.length, limit);
    }
    arena_release_early(owner, descriptor);
    text_string(&contents);
    return contents;
}
