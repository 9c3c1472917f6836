/* Loading and saving, and the choice of a format. */
#include "tenzr/io.h"

#include "io/formats.h"

#include <string.h>

static const char *required_path(const char *path) {
    REQUIRE(path, "load: the path is NULL");
    return path;
}

static tz_tensor *load_tensor(arena *work, const void *path) {
    reader in = reader_open(work, required_path(path));
    return npy_read(work, &in);
}

tz_tensor *tz_tensor_load(const char *path) {
    return tensor_attempt(load_tensor, path);
}

static void read_archive(arena *work, reader in, tz_set *out) {
    uint64_t file_bytes = in.remaining;
    char start[SAFETENSORS_START_BYTES] = {0};
    size_t count = read_start(&in, start, sizeof start);
    REQUIRE(count == sizeof start, "%s: it is cut short, or not an archive", in.name);
    REQUIRE(memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) != 0,
            "%s: it is one array in npy format, not an archive", in.name);
    /* The set then holds the only references, so replacing an entry frees it. */
    scope_open(work);
    /* The brace decides, because a header's length may begin with the letters that a zip archive does. */
    if (start[sizeof start - 1] == '{')
        safetensors_read(work, &in, start, out);
    else if (memcmp(start, "PK", 2) != 0)
        fail(TZ_INVALID_ARGUMENT, "%s: it is neither an npz nor a safetensors archive", in.name);
    else if (in.mapped)
        fail(TZ_UNSUPPORTED, "%s: it is a zip archive such as npz, but only safetensors can be mapped",
             in.name);
    else
        npz_read(work, &in, file_bytes, out);
}

static void load_set(arena *work, tz_set *out, const void *path) {
    read_archive(work, reader_open(work, required_path(path)), out);
}

tz_set *tz_set_load(const char *path) {
    return set_attempt(load_set, path);
}

static void map_set(arena *work, tz_set *out, const void *path) {
    read_archive(work, reader_map(work, required_path(path)), out);
}

tz_set *tz_set_load_mapped(const char *path) {
    return set_attempt(map_set, path);
}

typedef struct saving {
    const char *path;
    tz_tensor *tensor;
    const tz_set *set;
    tz_archive_format format;
} saving;

/* With no scope open, a save takes its memory from where `saved` was made. */
static tz_status attempt_save(void (*body)(arena *work, void *data), const object *saved, saving job,
                              tz_error *error) {
    if (!job.path)
        return error_set(error, TZ_INVALID_ARGUMENT, "save: the path is NULL");
    return attempt(&scope_context(saved->context)->allocator, body, &job, error);
}

static void save_tensor(arena *work, void *data) {
    const saving *job = data;
    const tensor_type *type = &job->tensor->type;
    text preamble = npy_preamble(work, type);
    writer *out = writer_open(work, job->path);
    write_bytes(out, preamble.chars, preamble.length);
    write_bytes(out, buffer_on_host(work, node_data(work, job->tensor)), type_bytes(type));
    writer_commit(work, out);
}

tz_status tz_tensor_save(tz_tensor *tensor, const char *path, tz_error *error) {
    tz_status status = tz_eval(&tensor, 1, error);
    return status != TZ_OK
               ? status
               : attempt_save(save_tensor, &tensor->header, (saving){path, .tensor = tensor}, error);
}

static void save_set(arena *work, void *data) {
    const saving *job = data;
    REQUIRE((unsigned)job->format <= TZ_ARCHIVE_SAFETENSORS, "save: %d is not an archive format",
            (int)job->format);
    int count = job->set->entries.count;
    named_array *arrays = NEW(work, named_array, count);
    for (int i = 0; i < count; i++) {
        const entry *saved = &job->set->entries.at[i];
        arrays[i] = (named_array){saved->name, &saved->tensor->type,
                                  buffer_on_host(work, node_data(work, saved->tensor))};
    }
    writer *out = writer_open(work, job->path);
    if (job->format == TZ_ARCHIVE_SAFETENSORS)
        safetensors_write(work, out, arrays, count);
    else
        npz_write(work, out, arrays, count, job->format == TZ_ARCHIVE_NPZ_COMPRESSED);
    writer_commit(work, out);
}

tz_status tz_set_save(const tz_set *set, const char *path, tz_archive_format format, tz_error *error) {
    tz_status status = tz_set_eval(set, error);
    return status != TZ_OK
               ? status
               : attempt_save(save_set, &set->header, (saving){path, .set = set, .format = format}, error);
}
