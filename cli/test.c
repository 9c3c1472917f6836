/* tenzr test */
#include "options.h"
#include "report.h"

#include <string.h>

/* One line for the list of failures. An error with a place also goes to standard error, with its excerpt. */
static void print_failure(const char *path, const tz_error *error) {
    const char *const marker = ": error: ";
    const char *cause = error->line > 0 ? strstr(error->message, marker) : NULL;
    if (!cause) {
        print_line(stdout, "FAIL %s: %s", path, error->message);
        fflush(stdout);
        return;
    }
    cause += strlen(marker);
    print_line(stdout, "FAIL %s: line %d: %.*s", path, error->line, (int)strcspn(cause, "\n"), cause);
    fflush(stdout);
    print_message(error->message);
}

int command_test(const options *given) {
    tz_load_options how = {sizeof how, .function = given->function, .as_test = true};
    int failed = 0;
    for (int i = 0; i < given->file_count; i++) {
        tz_scope_begin(NULL);
        tz_function *checks = tz_function_load(given->files[i], &how);
        if (tz_function_call(checks, tz_set_new(), tz_set_new(), &reported) != TZ_OK) {
            print_failure(given->files[i], &reported);
            failed++;
        }
        tz_scope_end();
    }
    printf("%d passed, %d failed\n", given->file_count - failed, failed);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
