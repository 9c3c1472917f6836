/* NumPy's npz: a zip archive with a member NAME.npy for each array. */
#include "base/c_locale.h"
#include "io/formats.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#define SUFFIX ".npy"

/* An archive may unpack to this many bytes, or to this many times its size. Weights hardly shrink at all. */
enum { FREE_EXPANSION = 1 << 30, LARGEST_RATIO = 100 };
/* libzip keeps about this much for each member. */
enum { MOST_MEMBERS = 1 << 20, MEMBER_BYTES = 384 };

static _Noreturn void fail_in_zip(const char *verb, const char *name, zip_error_t *cause) {
    int code = zip_error_code_zip(cause);
    if (code == ZIP_ER_MEMORY)
        fail_out_of_memory();
    tz_error error;
    locale_t hosts = uselocale(c_locale());
    error_set(&error, zip_error_system_type(cause) == ZIP_ET_SYS ? TZ_IO_ERROR : TZ_INVALID_ARGUMENT,
              "cannot %s %s: %s", verb, name,
              code == ZIP_ER_NOZIP ? "the zip archive is cut short or damaged" : zip_error_strerror(cause));
    uselocale(hosts);
    fail_with(&error);
}

typedef struct archive {
    const char *path;
    zip_t *zip;
    zip_error_t error; /* for when there is no `zip` to hold one */
    FILE *file;        /* that it is written to */
} archive;

static void archive_discard(void *self) {
    archive *held = self;
    zip_discard(held->zip);
    zip_error_fini(&held->error);
}

static archive *archive_new(arena *holder, const char *path) {
    archive *made = NEW(holder, archive, 1);
    made->path = path;
    zip_error_init(&made->error);
    arena_defer(holder, archive_discard, made);
    return made;
}

/* Takes `source`, which is NULL if making it failed. */
static void archive_open(archive *self, zip_source_t *source, int flags) {
    self->zip = source ? zip_open_from_source(source, flags, &self->error) : NULL;
    if (self->zip)
        return;
    zip_source_free(source);
    fail_in_zip("open", self->path, &self->error);
}

static size_t read_member(const reader *self, void *out_data, size_t bytes) {
    size_t done = 0;
    for (zip_int64_t count = 1; count > 0 && done < bytes; done += (size_t)count) {
        count = zip_fread(self->handle, (char *)out_data + done, bytes - done);
        if (count < 0)
            fail_in_zip("read", self->name, zip_file_get_error(self->handle));
    }
    return done;
}

static void close_member(void *member) {
    zip_fclose(member);
}

static void put_member(arena *work, const archive *from, const zip_stat_t *facts, tz_set *out) {
    char *name = arena_copy(work, facts->name, strlen(facts->name) + 1);
    char *dot = strrchr(name, '.');
    if (dot && strcmp(dot, SUFFIX) == 0)
        *dot = '\0';
    const char *label = member_label(work, from->path, name);
    REQUIRE(!tz_has(out, name), "%s: two arrays have this name", label);
    zip_file_t *member = zip_fopen_index(from->zip, facts->index, 0);
    if (!member)
        fail_in_zip("read", label, zip_get_error(from->zip));
    arena_defer(work, close_member, member);
    tz_put(out, name, npy_read(work, &(reader){label, facts->size, read_member, .handle = member}));
}

/* No member is read past its declared size, so this bounds the work too, even where members overlap. */
static void require_modest(const char *path, const zip_stat_t *members, int64_t count, uint64_t file_bytes) {
    uint64_t room = (uint64_t)max64(FREE_EXPANSION, LARGEST_RATIO * min64((int64_t)file_bytes, LARGEST_SIZE));
    for (int64_t i = 0; i < count; room -= members[i++].size)
        if (members[i].size > room)
            fail(TZ_LIMIT_EXCEEDED,
                 "%s: its %" PRIu64
                 " bytes unpack to over %d GiB and over %d times as many, which is the limit:"
                 " if you trust it, save it again without compression",
                 path, file_bytes, FREE_EXPANSION >> 30, LARGEST_RATIO);
}

static bool is_folder(const zip_stat_t *member) {
    const char *slash = strrchr(member->name, '/');
    return slash && !slash[1] && member->size == 0;
}

static bool read_at(const reader *in, void *out_data, size_t bytes, uint64_t offset) {
    return offset <= INT64_MAX && pread(fileno(in->handle), out_data, bytes, (off_t)offset) == (ssize_t)bytes;
}

/* libzip fills a table for all the members that a Zip64 record claims, before it reads one. The record's
 * locator comes before the archive's last comment. Without one, the count has only 16 bits. */
static uint64_t claimed_members(arena *work, const reader *in, uint64_t file_bytes) {
    enum {
        LOCATOR_BYTES = 20,
        PLACE_OFFSET = 8,
        COUNT_OFFSET = 32,
        TAIL_BYTES = LOCATOR_BYTES + 22 + (1 << 16)
    };
    size_t bytes = file_bytes < TAIL_BYTES ? file_bytes : TAIL_BYTES;
    char *tail = NEW(work, char, bytes);
    REQUIRE(read_at(in, tail, bytes, file_bytes - bytes), "%s: it is cut short", in->name);
    uint64_t most = 0;
    for (size_t i = 0; i + LOCATOR_BYTES <= bytes; i++) {
        char record[COUNT_OFFSET + sizeof most];
        if (memcmp(tail + i, "PK\6\7", 4) == 0 &&
            read_at(in, record, sizeof record, number_at(tail + i + PLACE_OFFSET, sizeof most)) &&
            memcmp(record, "PK\6\6", 4) == 0 && number_at(record + COUNT_OFFSET, sizeof most) > most)
            most = number_at(record + COUNT_OFFSET, sizeof most);
    }
    return most;
}

static void require_few_members(const char *path, uint64_t count) {
    if (count > MOST_MEMBERS)
        fail(TZ_LIMIT_EXCEEDED, "%s: its %" PRIu64 " arrays are more than the limit of %d", path, count,
             MOST_MEMBERS);
}

void npz_read(arena *work, const reader *in, uint64_t file_bytes, tz_set *out) {
    const char *path = in->name;
    REQUIRE(file_bytes != UNKNOWN_SIZE, "%s: an npz archive must be a file, not a pipe", path);
    uint64_t claimed = claimed_members(work, in, file_bytes);
    require_few_members(path, claimed);
    charge_for(work, in, "directory", claimed * MEMBER_BYTES);
    archive *from = archive_new(work, path);
    archive_open(from, zip_source_file_create(path, 0, -1, &from->error), ZIP_RDONLY);
    int64_t count = zip_get_num_entries(from->zip, 0);
    zip_stat_t *members = NEW(work, zip_stat_t, count);
    for (int64_t i = 0; i < count; i++)
        if (zip_stat_index(from->zip, (zip_uint64_t)i, 0, &members[i]) != 0)
            fail_in_zip("read", path, zip_get_error(from->zip));
    require_modest(path, members, count, file_bytes);
    for (int64_t i = 0; i < count; i++) {
        arena *step = arena_child(work);
        if (!is_folder(&members[i]))
            put_member(step, from, &members[i], out);
        arena_release_early(work, step);
    }
}

static zip_int64_t written(archive *to, bool succeeded, zip_int64_t result) {
    if (!succeeded)
        zip_error_set(&to->error, ZIP_ER_WRITE, errno);
    return succeeded ? result : -1;
}

/* Shows libzip the writer's file as an empty archive. Its own way to replace a file does not sync, and breaks
 * links. */
static zip_int64_t serve_file(void *user, void *data, zip_uint64_t bytes, zip_source_cmd_t command) {
    static const char no_members[22] = "PK\5\6";
    archive *to = user;
    const zip_source_args_seek_t *seek = data;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_WRITE:
        return written(to, fwrite(data, 1, bytes, to->file) == bytes, (zip_int64_t)bytes);
    case ZIP_SOURCE_SEEK_WRITE:
        return written(to, fseeko(to->file, seek->offset, seek->whence) == 0, 0);
    case ZIP_SOURCE_TELL_WRITE:
        return written(to, ftello(to->file) >= 0, ftello(to->file));
    case ZIP_SOURCE_REMOVE: /* what libzip does with an archive that has no members */
        return written(to, fwrite(no_members, sizeof no_members, 1, to->file) == 1, 0);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&to->error, data, bytes);
    default:
        return 0;
    }
}

static void add_member(arena *work, const archive *to, const named_array *array, bool compresses) {
    /* A fixed date makes equal sets give equal files. libzip's default level is the slowest. */
    enum { FIRST_OF_1980 = 1 << 5 | 1, ZLIB_DEFAULT_LEVEL = 6 };
    text name = {.owner = work};
    text_print(&name, "%s" SUFFIX, array->name);
    const char *label = member_label(work, to->path, array->name);
    REQUIRE(name.length <= UINT16_MAX, "%s: a name in a zip archive has at most 65535 bytes", to->path);
    text preamble = npy_preamble(work, array->type);
    zip_buffer_fragment_t parts[] = {{(zip_uint8_t *)preamble.chars, preamble.length},
                                     {(zip_uint8_t *)array->data, type_bytes(array->type)}};
    zip_source_t *source = zip_source_buffer_fragment(to->zip, parts, COUNT_OF(parts), false);
    zip_int64_t index = source ? zip_file_add(to->zip, name.chars, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0)
        zip_source_free(source);
    if (index < 0 || zip_file_set_dostime(to->zip, (zip_uint64_t)index, 0, FIRST_OF_1980, 0) != 0 ||
        zip_set_file_compression(to->zip, (zip_uint64_t)index, compresses ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                 ZLIB_DEFAULT_LEVEL) != 0)
        fail_in_zip("write the name", label, zip_get_error(to->zip));
}

void npz_write(arena *work, writer *out, const named_array *arrays, int count, bool compresses) {
    require_few_members(out->path, (uint64_t)count);
    archive *to = archive_new(work, out->path);
    to->file = out->file;
    archive_open(to, zip_source_function_create(serve_file, to, &to->error), ZIP_CREATE | ZIP_TRUNCATE);
    for (int i = 0; i < count; i++)
        add_member(work, to, &arrays[i], compresses);
    if (zip_close(to->zip) != 0)
        fail_in_zip("write", out->path, zip_get_error(to->zip));
    to->zip = NULL;
}
