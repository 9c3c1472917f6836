/* tenzr run */
#include "program.h"
#include "report.h"

#include <math.h>

static void save_result(tz_tensor *result, const char *folder, int position) {
    char *path = format_text("%s/%d.npy", folder, position);
    make_folders(path);
    tz_status status = tz_tensor_save(result, path, &reported);
    free(path);
    check(status);
}

static void print_result(tz_tensor *result, const char *name) {
    const char *text = NULL;
    tz_scope_begin(NULL);
    check(tz_tensor_text(result, &(tz_text_options){sizeof(tz_text_options), .complete = true}, &text,
                         &reported));
    print_line(stdout, "%s: %s", name, describe_type(result).chars);
    puts(text);
    tz_scope_end();
}

/* As Toy's tutorial does. A NaN's sign depends on the CPU, and means nothing. */
static void print_rows(tz_tensor *printed) {
    const void *data = NULL;
    check(tz_data(printed, &data, &reported));
    tz_dims shape = tz_tensor_shape(printed);
    int64_t width = shape.count ? shape.at[shape.count - 1] : 1;
    for (int64_t i = 0, count = tz_tensor_elements(printed); i < count; i++) {
        double value = ((const double *)data)[i];
        printf("%f %s", isnan(value) ? fabs(value) : value, (i + 1) % width ? "" : "\n");
    }
}

int command_run(const options *given) {
    tz_function *function = program_load(given);
    tz_set *results = tz_set_new();
    check(tz_function_call(function, inputs_bind(function, given), results, &reported));
    for (int i = 0; i < tz_set_count(results); i++)
        if (is_printed(results, i))
            print_rows(tz_set_tensor(results, i));
    for (int i = 0; i < tz_set_count(results); i++) {
        tz_tensor *result = tz_set_tensor(results, i);
        if (given->output)
            save_result(result, given->output, i);
        else if (!is_printed(results, i))
            print_result(result, tz_set_name(results, i));
    }
    return EXIT_SUCCESS;
}
