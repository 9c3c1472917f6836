#include "fashion_data.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MOST_EXAMPLES = 1000000, UNSIGNED_BYTES = 0x800 };

typedef struct idx_file {
    char path[PATH_MAX];
    gzFile stream;
} idx_file;

static bool complain(const idx_file *file, const char *problem) {
    fprintf(stderr, "error: %s: %s\n", file->path, problem);
    return false;
}

/* zlib reads a file that is not compressed as it is. */
static bool open_idx(idx_file *file, const char *folder, const char *part, const char *name) {
    for (int is_compressed = 0; is_compressed < 2; is_compressed++) {
        snprintf(file->path, sizeof file->path, "%s/%s-%s-ubyte%s", folder, part, name,
                 is_compressed ? ".gz" : "");
        file->stream = gzopen(file->path, "rb");
        if (file->stream || errno != ENOENT)
            break;
    }
    if (!file->stream)
        fprintf(stderr,
                "error: cannot open %s: %s\nInstall Debian's dataset-fashion-mnist, or name a folder with "
                "its four files.\n",
                file->path, strerror(errno));
    return file->stream;
}

/* A big-endian number of the header, or 0 if the file has ended. */
static uint32_t read_number(const idx_file *file) {
    uint8_t bytes[4];
    if (gzread(file->stream, bytes, sizeof bytes) != sizeof bytes)
        return 0;
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static bool read_elements(const idx_file *file, uint8_t *elements, size_t count, int limit) {
    int problem = Z_OK;
    /* Reading past the end is what makes zlib compare the checksum. */
    bool is_whole = gzfread(elements, 1, count, file->stream) == count && gzgetc(file->stream) == -1;
    gzerror(file->stream, &problem);
    if (!is_whole || problem != Z_OK)
        return complain(file, "it is damaged, or not as long as its header says");
    for (size_t i = 0; i < count; i++)
        if (elements[i] >= limit)
            return complain(file, "a label is not one of the ten classes");
    return true;
}

static bool read_array(const idx_file *file, bool has_images, tz_set *out) {
    bool is_idx = read_number(file) == UNSIGNED_BYTES + (has_images ? 3U : 1U);
    uint32_t examples = read_number(file);
    for (int side = 0; has_images && side < 2; side++)
        is_idx &= read_number(file) == SIDE;
    if (!is_idx)
        return complain(file, has_images ? "it is not an IDX file of 28x28 images"
                                         : "it is not an IDX file of labels");
    if (examples == 0 || examples > MOST_EXAMPLES)
        return complain(file, "it should hold from 1 to 1,000,000 examples");
    size_t count = (size_t)examples * (has_images ? PIXELS : 1);
    uint8_t *elements = malloc(count);
    bool is_read = elements ? read_elements(file, elements, count, has_images ? UINT8_MAX + 1 : CLASSES)
                            : complain(file, "there is no memory for it");
    if (is_read)
        tz_put(out, has_images ? "images" : "labels",
               tz_constant(TZ_U8, has_images ? TZ_DIMS(examples, PIXELS) : TZ_DIMS(examples), elements));
    free(elements);
    return is_read;
}

bool fashion_read(const char *folder, const char *part, tz_set *out) {
    idx_file file;
    for (int has_images = 1; has_images >= 0; has_images--) {
        if (!open_idx(&file, folder, part, has_images ? "images-idx3" : "labels-idx1"))
            return false;
        bool is_read = read_array(&file, has_images, out);
        gzclose(file.stream);
        if (!is_read)
            return false;
    }
    if (tz_tensor_shape(tz_get(out, "images")).at[0] != tz_tensor_shape(tz_get(out, "labels")).at[0])
        return complain(&file, "it does not have one label for each image");
    return true;
}
