/* Safetensors and npz, which their contents tell apart. Mapping, and saving again, must give the same set. */
#include "exercise.h"

#include <string.h>

static void require_equal_sets(const tz_set *loaded, const tz_set *again) {
    if (!succeeds_within_limits(tz_set_status(again, &reported)))
        return;
    require(tz_set_count(loaded) == tz_set_count(again), "as many arrays");
    for (int i = 0; i < tz_set_count(loaded); i++) {
        require(strcmp(tz_set_name(loaded, i), tz_set_name(again, i)) == 0, "the same name");
        require_equal(tz_set_tensor(loaded, i), tz_set_tensor(again, i));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    begin_limited_scope("reference");
    const char *path = file_with(data, size);
    tz_set *loaded = tz_set_load(path);
    tz_set *mapped = tz_set_load_mapped(path);
    if (succeeds(tz_set_status(mapped, &reported)))
        require_equal_sets(mapped, loaded);
    tz_archive_format format = size % (TZ_ARCHIVE_SAFETENSORS + 1);
    if (succeeds(tz_set_status(loaded, &reported)) &&
        succeeds(tz_set_save(loaded, scratch_path(), format, &reported)))
        require_equal_sets(loaded, tz_set_load(scratch_path()));
    tz_scope_end();
    return 0;
}
