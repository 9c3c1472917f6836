#include "exercise.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bool has_checks = memmem(data, size, "check.", strlen("check."));
    begin_limited_scope(backend_for(size));
    exercise_program(data, size, &(tz_load_options){sizeof(tz_load_options), .as_test = has_checks});
    tz_scope_end();
    return 0;
}
