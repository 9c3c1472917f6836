#include "base/file.h"

#include "base/c_locale.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_READ = 1 << 12 };

void fail_on_file(const char *verb, const char *path) {
    int code = errno;
    fail(code == ENOENT ? TZ_NOT_FOUND : TZ_IO_ERROR, "cannot %s %s: %s", verb, path,
         strerror_l(code, c_locale()));
}

static void close_file(void *descriptor) {
    close(*(int *)descriptor);
}

void require_size_within(const char *path, size_t bytes, size_t limit) {
    if (bytes > limit)
        fail(TZ_LIMIT_EXCEEDED, "%s is larger than the limit of %zu bytes", path, limit);
}

static void read_until(file_text *file, size_t bytes) {
    text *contents = &file->contents;
    while (!file->is_whole && contents->length < bytes) {
        char *end = text_reserve(contents, LEAST_READ);
        ssize_t count = read(*file->descriptor, end, contents->capacity - contents->length - 1);
        if (count < 0 && errno != EINTR)
            fail_on_file("read", file->path);
        contents->length += count > 0 ? (size_t)count : 0;
        file->is_whole = count == 0;
    }
    if (file->is_whole)
        arena_release_early(contents->owner, file->descriptor);
}

file_text file_read_start(arena *owner, const char *path, size_t bytes) {
    file_text file = {path, NEW(owner, int, 1), .contents = {.owner = owner}};
    *file.descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (*file.descriptor < 0)
        fail_on_file("open", path);
    arena_defer(owner, close_file, file.descriptor);
    struct stat facts;
    if (fstat(*file.descriptor, &facts) != 0)
        fail_on_file("read", path);
    file.size = (size_t)facts.st_size;
    text_reserve(&file.contents, (file.size < bytes ? file.size : bytes) + LEAST_READ);
    read_until(&file, bytes);
    return file;
}

static void reserve_rest(arena *work, void *data) {
    (void)work;
    file_text *file = data;
    text_reserve(&file->contents, file->size - file->contents.length + LEAST_READ);
}

void file_read_rest(file_text *file, size_t limit) {
    require_size_within(file->path, file->size, limit);
    if (file->size > file->contents.length &&
        attempt(&file->contents.owner->allocator, reserve_rest, file, NULL) != TZ_OK)
        fail(TZ_OUT_OF_MEMORY, "out of memory for the %zu bytes of %s", file->size, file->path);
    read_until(file, limit + 1);
    require_size_within(file->path, file->contents.length, limit);
}
