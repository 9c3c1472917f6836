/* Toy's source and its dialect, which their contents tell apart. */
#include "exercise.h"

#include <string.h>

/* What is printed in the dialect must be read back. Its shapes may still be wrong, which only running shows.
 */
static void print_stages(tz_function *function) {
    const char *text = NULL;
    succeeds(tz_function_emit(function, NULL, TZ_STAGE_AST, &text, &reported));
    for (tz_stage stage = TZ_STAGE_TOY; stage <= TZ_STAGE_TOY_OPTIMIZED; stage++)
        if (succeeds(tz_function_emit(function, NULL, stage, &text, &reported)) && strstr(text, "toy.func"))
            succeeds_within_limits(tz_function_emit(tz_function_parse(text, strlen(text), NULL), NULL,
                                                    TZ_STAGE_TOY, &text, &reported));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    begin_limited_scope(backend_for(size));
    print_stages(exercise_program(data, size, NULL));
    tz_scope_end();
    return 0;
}
