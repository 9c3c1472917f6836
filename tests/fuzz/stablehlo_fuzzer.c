#include "exercise.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* A test hides its constants, so some must be loaded as they are for the optimiser to see them. */
    bool as_test = size % 3 && memmem(data, size, "check.", strlen("check."));
    begin_limited_scope(backend_for(size));
    exercise_program(data, size, &(tz_load_options){sizeof(tz_load_options), .as_test = as_test});
    tz_scope_end();
    return 0;
}
