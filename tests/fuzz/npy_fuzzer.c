/* An array that loads must print, and come back from a save unchanged. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    begin_limited_scope("reference");
    tz_tensor *loaded = tz_tensor_load(file_with(data, size));
    if (succeeds(tz_tensor_status(loaded, &reported))) {
        const char *text = NULL;
        succeeds_within_limits(tz_tensor_text(loaded, NULL, &text, &reported));
        if (succeeds_within_limits(tz_tensor_save(loaded, scratch_path(), &reported)))
            require_equal(loaded, tz_tensor_load(scratch_path()));
    }
    tz_scope_end();
    return 0;
}
