/* The tenzr command. Like any other program, it sees only the library's public headers. */
#include "options.h"
#include "report.h"

#include <dlfcn.h>
#include <string.h>

/* The library's ops register themselves as it loads. A bare name is a file here, not one on the search path.
 */
static void load_ops(const char *given) {
    char *path = format_text("%s%s", strchr(given, '/') ? "" : "./", given);
    int known = tz_op_count();
    void *library = dlopen(path, RTLD_NOW);
    free(path);
    if (!library)
        die("--load: %s", dlerror());
    if (tz_op_load_status(&reported) != TZ_OK)
        die("--load: %s: %s", given, reported.message);
    if (tz_op_count() == known)
        die("--load: %s registers no new op: it should use TZ_REGISTER_OP, and not be linked with libtenzr.a",
            given);
}

int main(int count, char **words) {
    options given = options_parse(count, words);
    for (int i = 0; i < given.library_count; i++)
        load_ops(given.libraries[i]);
    free(given.libraries);
    tz_context *context = NULL;
    if (tz_context_create(&given.context, &context, &reported) != TZ_OK) {
        bool names_plugin =
            given.context.backend && strncmp(given.context.backend, "pjrt:", strlen("pjrt:")) == 0;
        if (names_plugin)
            die("%s", reported.message);
        misuse("%s", reported.message);
    }
    if (tz_context_slow_path(context))
        fprintf(stderr, "tenzr: warning: on the slow path, because %s\n", tz_context_slow_path(context));
    given.engine = context;
    tz_scope_begin(context);
    int status = given.command(&given);
    tz_scope_end();
    tz_context_release(context);
    return finish(status);
}
