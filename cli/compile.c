/* tenzr compile */
#include "program.h"
#include "report.h"

#include <errno.h>
#include <string.h>

/* The library would take it for several names, or for all. */
static bool looks_like_a_list(const char *name) {
    size_t length = strlen(name);
    return length == 0 || strchr(name, ',') || strcmp(name, "*") == 0 || name[0] == ' ' ||
           name[length - 1] == ' ';
}

/* Positions become names. */
static char *baked_names(tz_function *function, const tz_set *inputs, const char *list) {
    const tz_set *baked = inputs_select(tz_function_inputs(function), "--bake", list);
    char *names = format_text("%s", "");
    for (int i = 0; i < tz_set_count(baked); i++) {
        const char *name = tz_set_name(baked, i);
        if (!inputs || tz_tensor_kind(tz_get(inputs, name)) == TZ_OP_PARAMETER)
            die("--bake: the input \"%s\" needs a file to take its values from", name);
        if (looks_like_a_list(name))
            die("--bake: the name of the input \"%s\" cannot stand in a list: rename it", name);
        char *longer = format_text("%s%s%s", names, i ? "," : "", name);
        free(names);
        names = longer;
    }
    return names;
}

static void save_text(const char *stem, const char *suffix, const char *text) {
    char *path = format_text("%s.%s", stem, suffix);
    make_folders(path);
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        die("cannot write %s: %s", path, strerror(errno));
    free(path);
}

int command_compile(const options *given) {
    tz_function *function = program_load(given);
    const tz_set *inputs = given->file_count > 1 ? inputs_bind(function, given) : NULL;
    const char *slash = strrchr(given->output, '/');
    char *baked = given->bake ? baked_names(function, inputs, given->bake) : NULL;
    tz_ahead_options how = {sizeof how, given->target_isa, baked, given->with_main};
    const char *source = NULL;
    const char *header = NULL;
    tz_status status = tz_compile_ahead(function, inputs, slash ? slash + 1 : given->output, &how, &source,
                                        &header, &reported);
    free(baked);
    check(status);
    save_text(given->output, "h", header);
    save_text(given->output, "c", source);
    return EXIT_SUCCESS;
}
