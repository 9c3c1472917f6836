/* Compiling: Txpr goes to the plugin as StableHLO text, with its options as a protocol buffer. */
#include "graph/scope.h"
#include "pjrt/client.h"
#include "stablehlo/write.h"
#include "txpr/lapack.h"

#include <string.h>

/* A plugin does not say what an executable costs, and the cache must still be bounded. */
enum { PRESUMED_BYTES = 256 << 10, PRESUMED_BYTES_AN_OP = 4 << 10 };

/* Field numbers, from XLA's compile_options.proto and xla_data.proto. */
enum { BUILD_OPTIONS = 3, OVERRIDES = 7 };
enum { OVERRIDE_NAME = 1, OVERRIDE_VALUE = 2, BOOL_FIELD = 2 };
enum { ORDINAL = 1, REPLICAS = 4, PARTITIONS = 5, USES_SPMD = 6, ASSIGNMENT = 9, USES_SHARDY = 19 };
enum { REPLICA_COUNT = 1, COMPUTATION_COUNT = 2, COMPUTATION_DEVICES = 3 };
enum { REPLICA_DEVICE_IDS = 1 };

static void put_varint(text *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        text_append(out, &(uint8_t){(uint8_t)(value | 0x80)}, 1);
    text_append(out, &(uint8_t){(uint8_t)value}, 1);
}

static void put_integer(text *out, int number, int64_t value) {
    put_varint(out, (uint64_t)number << 3);
    put_varint(out, (uint64_t)value);
}

static void put_message(text *out, int number, const text *message) {
    put_varint(out, (uint64_t)number << 3 | 2);
    put_varint(out, message->length);
    text_append(out, message->chars, message->length);
}

static void turn_off(text *options, const char *flag) {
    text name = {.owner = options->owner};
    text value = {.owner = options->owner};
    text entry = {.owner = options->owner};
    text_print(&name, "%s", flag);
    put_integer(&value, BOOL_FIELD, false);
    put_message(&entry, OVERRIDE_NAME, &name);
    put_message(&entry, OVERRIDE_VALUE, &value);
    put_message(options, OVERRIDES, &entry);
}

/* Two defaults of OpenXLA's CPU plugin give wrong results. On XNNPACK it packs the right operand of a product
 * once for each address, and so goes on using weights that have since changed. Its fast minimum and maximum
 * lose NaN. */
static void correct_cpu_plugin(text *options) {
    turn_off(options, "xla_cpu_use_xnnpack");
    turn_off(options, "xla_cpu_enable_fast_min_max");
}

/* One replica, with a partition for each device. */
static text compile_options(arena *work, const client *self, int devices) {
    text assignment = {.owner = work};
    put_integer(&assignment, REPLICA_COUNT, 1);
    put_integer(&assignment, COMPUTATION_COUNT, devices);
    for (int device = 0; device < devices; device++) {
        text partition = {.owner = work};
        put_integer(&partition, REPLICA_DEVICE_IDS, self->device_ids[device]);
        put_message(&assignment, COMPUTATION_DEVICES, &partition);
    }
    text build = {.owner = work};
    put_integer(&build, ORDINAL, -1);
    put_integer(&build, REPLICAS, 1);
    put_integer(&build, PARTITIONS, devices);
    put_integer(&build, USES_SPMD, devices > 1);
    put_integer(&build, USES_SHARDY, devices > 1);
    put_message(&build, ASSIGNMENT, &assignment);
    text options = {.owner = work};
    put_message(&options, BUILD_OPTIONS, &build);
    if (strcmp(self->devices.all->platform, "cpu") == 0)
        correct_cpu_plugin(&options);
    return options;
}

static void require_portable(const txpr *source) {
    for (int i = 0; i < source->instructions.count; i++) {
        const instruction *step = &source->instructions.at[i];
        if (step->op.kind == TZ_OP_CHECK)
            fail(TZ_UNSUPPORTED, "pjrt: a plugin cannot run the op check.%s",
                 check_names[step->op.check->mode]);
        if (step->op.kind == TZ_OP_LAPACK)
            fail(TZ_UNSUPPORTED, "pjrt: a plugin cannot run LAPACK's %s: call it in a context on the CPU",
                 lapack_name((lapack_routine)step->op.lapack->routine, operand_type(source, step, 0)->dtype)
                     .chars);
        for (int j = 0; j < step->op.region_count; j++)
            require_portable(step->op.regions[j]);
    }
}

static void unload(void *details) {
    const loaded_program *loaded = details;
    plugin_destroy(loaded->owner, SLOT_EXECUTABLE_DESTROY, loaded->handle);
}

static loaded_program *describe(arena *owner, const compile_request *request) {
    const txpr *source = request->source;
    loaded_program *loaded = NEW(owner, loaded_program, 1);
    *loaded = (loaded_program){client_of(request->context),
                               NULL,
                               source->inputs.count,
                               source->outputs.count,
                               NEW(owner, tensor_type, source->inputs.count),
                               NEW(owner, tensor_type, source->outputs.count),
                               place_ports(owner, &request->context->grid, source, request->donors),
                               NEW(owner, int, source->outputs.count)};
    for (int i = 0; i < loaded->input_count; i++)
        loaded->input_types[i] = *input_type(source, i);
    for (int i = 0; i < loaded->output_count; i++) {
        int donor = request->donors ? request->donors[i] : ABSENT;
        bool fits = donor != ABSENT && dims_equal(&loaded->placed.inputs[donor], &loaded->placed.outputs[i]);
        loaded->output_types[i] = *output_type(source, i);
        loaded->donors[i] = fits ? donor : ABSENT;
    }
    arena_defer(owner, unload, loaded);
    return loaded;
}

static void compile(const backend *self, arena *work, const compile_request *request, program *out_program) {
    (void)self;
    if (request->plan_text || request->kernel_text || request->profile)
        fail(TZ_UNSUPPORTED, "pjrt: a plugin shows no plan, kernels or profile");
    tz_context *context = request->context;
    const txpr *source = request->source;
    require_portable(source);
    loaded_program *loaded = describe(&out_program->memory, request);
    text module = {.owner = work};
    scope_open_in(work, context);
    stablehlo_write(work, &module,
                    &(write_request){source, source->inputs.count, .grid = &context->grid,
                                     .placed = &loaded->placed, .donors = loaded->donors});
    text options = compile_options(work, loaded->owner, mesh_devices(&context->grid));
    pjrt_program code = {{sizeof code, NULL}, module.chars, module.length, "mlir", sizeof "mlir" - 1};
    pjrt_compile job = {.client = loaded->owner->handle, &code, options.chars, options.length};
    PLUGIN_CALL(loaded->owner, SLOT_COMPILE, &job, "compiling");
    loaded->handle = job.executable;
    out_program->details = loaded;
    out_program->launch = launch_program;
    out_program->placed = &loaded->placed;
    out_program->outside_bytes =
        PRESUMED_BYTES + module.length + (size_t)source->inlined_size * PRESUMED_BYTES_AN_OP;
}

const backend pjrt_backend = {"pjrt", "none", NULL, compile};
