/* Loading linked machine code into this process, and running it. */
#include "cpu/lanes.h"
#include "cpu/link.h"

#include <string.h>

enum { PAGE_BYTES = 4096 };

static service_code *const services[SERVICE_COUNT] = {
    [RECEIVE_INPUT] = receive_input,
    [RECEIVE_CONSTANT] = receive_constant,
    [RECEIVE_PREPARED] = receive_prepared,
    [SEND_OUTPUT] = send_output,
    [ALLOCATE] = allocate_scratch,
    [LAUNCH] = perform_action,
    [DISPATCH] = perform_action,
    [COPY] = copy_buffer,
    [GOES_ON] = run_goes_on,
};

static tz_status enter(const loaded *code, kernel_code *entry, execution *call) {
    call->links = &code->links;
    call->services = services;
    call->lane_routines = lane_routines;
    return execute(entry, call);
}

static tz_status prepare(const program *self, execution *call) {
    const loaded *code = self->details;
    return enter(code, code->prepare, call);
}

static tz_status run(const program *self, execution *call) {
    const loaded *code = self->details;
    return enter(code, code->run, call);
}

static void resolve(const plan *whole, const linked *tables, const char *code, linkage *out_links) {
    if (whole->request->context->perf_map)
        perf_map_add(whole->work, code, tables->functions.at, tables->functions.count);
    for (int i = 0; i < tables->uses.count; i++) {
        const char *entry = code + tables->functions.at[tables->uses.at[i].function].entry;
        memcpy(tables->uses.at[i].pointer, &entry, sizeof entry);
    }
    const void **constants = NEW(whole->lasting, const void *, tables->constants.count);
    for (int i = 0; i < tables->constants.count; i++)
        constants[i] = tables->constants.at[i].data;
    out_links->constants = constants;
    out_links->actions =
        arena_copy(whole->lasting, tables->actions.at, (size_t)tables->actions.count * sizeof(action));
}

linked plan_load(const plan *whole, linking how, program *out_program) {
    loaded *code = NEW(whole->lasting, loaded, 1);
    linked tables = plan_link(whole, how, code);
    out_program->details = code;
    out_program->scratch_bytes = (size_t)whole->scratch_bytes;
    out_program->prepared_bytes = (size_t)whole->prepared_bytes;
    out_program->preparing_bytes = (size_t)whole->preparing_bytes;
    size_t page_bytes = (size_t)round_up((int64_t)tables.code.length, PAGE_BYTES);
    budget_charge(whole->lasting, whole->request->context->funds, "code", page_bytes);
    const char *pages = kir_map_code(whole->lasting, &tables.code);
    if (!pages)
        return tables;
    resolve(whole, &tables, pages, &code->links);
    if (tables.is_any_shared)
        context_start_threads(whole->request->context);
    out_program->outside_bytes = page_bytes + txpr_weight(whole->work, whole->source);
    out_program->prepare = code->prepare ? prepare : NULL;
    out_program->run = run;
    return tables;
}
