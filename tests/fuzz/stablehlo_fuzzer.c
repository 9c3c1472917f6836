/* A test hides its constants from the optimiser, so one is also loaded as an ordinary program. */
#include "exercise.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    begin_limited_scope(backend_for(size));
    exercise_program(data, size, NULL);
    if (memmem(data, size, "check.", strlen("check.")))
        exercise_program(data, size, &(tz_load_options){sizeof(tz_load_options), .as_test = true});
    tz_scope_end();
    return 0;
}
