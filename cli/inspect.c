/* tenzr emit, tenzr ops and tenzr devices */
#include "program.h"
#include "report.h"

int command_emit(const options *given) {
    tz_function *function = program_load(given);
    const tz_set *inputs = given->file_count > 1 ? inputs_bind(function, given) : NULL;
    const char *text = NULL;
    check(tz_function_emit(function, inputs, given->stage, &text, &reported));
    fputs(text, stdout);
    return EXIT_SUCCESS;
}

int command_ops(const options *given) {
    static const char *const categories[] = {
        [TZ_CATEGORY_CUSTOM] = "other",
        [TZ_CATEGORY_PARAMETER] = "parameter",
        [TZ_CATEGORY_CONSTANT] = "constant",
        [TZ_CATEGORY_UNARY_ELEMENTWISE] = "unary",
        [TZ_CATEGORY_BINARY_ELEMENTWISE] = "binary",
        [TZ_CATEGORY_CONTRACTION] = "contraction",
        [TZ_CATEGORY_REDUCTION] = "reduction",
        [TZ_CATEGORY_VIEW] = "view",
    };
    (void)given;
    for (int i = 0; i < tz_op_count(); i++) {
        const tz_op_definition *op = tz_op_at(i);
        printf("%-24s %-12s %s\n", op->name, categories[op->category],
               op->stablehlo_name ? op->stablehlo_name : "-");
    }
    return EXIT_SUCCESS;
}

int command_devices(const options *given) {
    int count = tz_context_device_count(given->engine);
    for (int i = 0; i < count; i++) {
        const tz_device *device = tz_context_device(given->engine, i);
        printf("%-4d %-8s %s\n", i, device->platform, device->kind);
    }
    if (count > 0)
        return EXIT_SUCCESS;
    printf("cpu             %s, %d threads\n", tz_context_isa(given->context.isa ? given->engine : NULL),
           tz_context_threads(given->engine));
    printf("reference       the plain evaluator\n");
    printf("pjrt:PLUGIN.so  the devices that `tenzr devices --backend pjrt:PLUGIN.so` lists\n");
    return EXIT_SUCCESS;
}
