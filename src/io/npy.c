/* NumPy's npy: a magic string, a version, the header's length, the header, and then the elements. */
#include "io/formats.h"

#include <inttypes.h>
#include <string.h>

enum { MAGIC_BYTES = sizeof NPY_MAGIC - 1, LARGEST_HEADER = 1 << 20 };

static uint64_t read_header_length(reader *in) {
    char magic[MAGIC_BYTES] = {0};
    size_t count = read_start(in, magic, sizeof magic);
    REQUIRE(memcmp(magic, "PK", 2) != 0, "%s: it is a zip archive such as npz, not one array in npy format",
            in->name);
    REQUIRE(memcmp(magic, NPY_MAGIC, count) == 0, "%s: it is not in npy format, as numpy.save writes",
            in->name);
    unsigned char version[2];
    read_exactly(in, version, sizeof version, "the header");
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        fail(TZ_UNSUPPORTED, "%s: its npy version is %d.%d, but only 1.0, 2.0 and 3.0 are known", in->name,
             version[0], version[1]);
    char length[4] = {0};
    read_exactly(in, length, version[0] == 1 ? 2 : 4, "the header");
    return number_at(length, sizeof length);
}

tz_tensor *npy_read(arena *work, reader *in) {
    uint64_t length = read_header_length(in);
    if (length > LARGEST_HEADER)
        fail(TZ_LIMIT_EXCEEDED, "%s: its header of %" PRIu64 " bytes is over the limit of %d", in->name,
             length, LARGEST_HEADER);
    require_remaining(in, length, "the header");
    char *header = NEW(work, char, length + 1);
    read_exactly(in, header, length, "the header");
    encoding stored = npy_parse_header(in->name, header);
    tz_tensor *tensor = read_tensor(work, in, &stored);
    /* Reaching the end is also what makes libzip compare a member's checksum. */
    REQUIRE(read_up_to(in, &(char){0}, 1) == 0, "%s: it has more data than the %s in its header", in->name,
            TYPE_TEXT(&stored.type));
    return tensor;
}
