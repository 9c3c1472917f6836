#include "io/reader.h"

#include "base/file.h"
#include "graph/scope.h"
#include "runtime/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "little-endian files are read and written as they are");

static size_t read_file(const reader *self, void *out_data, size_t bytes) {
    size_t count = fread(out_data, 1, bytes, self->handle);
    if (ferror(self->handle))
        fail_on_file("read", self->name);
    return count;
}

static void close_file(void *file) {
    fclose(file);
}

reader reader_open(arena *holder, const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        fail_on_file("open", path);
    arena_defer(holder, close_file, file);
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0)
        fail_on_file("read", path);
    uint64_t size = S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : UNKNOWN_SIZE;
    return (reader){path, size, read_file, .handle = file};
}

size_t read_up_to(reader *in, void *out_data, size_t bytes) {
    size_t count = in->read(in, out_data, bytes);
    if (in->remaining != UNKNOWN_SIZE)
        in->remaining -= count < in->remaining ? count : in->remaining;
    return count;
}

size_t read_start(reader *in, char *out_start, size_t bytes) {
    size_t count = read_up_to(in, out_start, bytes);
    REQUIRE(count > 0, "%s: it is empty", in->name);
    REQUIRE(count < bytes || strncmp(out_start, "version https://git-lfs", bytes) != 0,
            "%s: it seems to be a Git LFS pointer, not the data: run git lfs pull", in->name);
    return count;
}

void require_remaining(const reader *in, uint64_t bytes, const char *what) {
    REQUIRE(bytes <= in->remaining,
            "%s: it is cut short: %s takes %" PRIu64 " bytes, but only %" PRIu64 " remain", in->name, what,
            bytes, in->remaining);
}

void read_exactly(reader *in, void *out_data, size_t bytes, const char *what) {
    REQUIRE(read_up_to(in, out_data, bytes) == bytes, "%s: it is cut short in %s", in->name, what);
}

void charge_for(arena *holder, const reader *in, const char *part, uint64_t bytes) {
    text what = {.owner = holder};
    text_print(&what, "reading the %s of %s into a table", part, in->name);
    budget_charge(holder, scope_context(NULL)->funds, text_string(&what), bytes);
}

uint64_t number_at(const void *bytes, size_t count) {
    uint64_t number = 0;
    memcpy(&number, bytes, count);
    return number;
}

const char *member_label(arena *owner, const char *path, const char *name) {
    text label = {.owner = owner};
    text_print(&label, "%s: ", path);
    text_quoted(&label, name);
    return text_string(&label);
}
