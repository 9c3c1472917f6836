/* Plans a program for any target, packs what is baked, and puts NAME.c together. */
#include "aot/carried.h"
#include "aot/writer.h"
#include "cpu/cpu.h"
#include "io/formats.h"

#include <inttypes.h>
#include <string.h>

/* A compiler needs several times as much memory, and beyond 2 GiB code cannot reach its data. */
#define MOST_BAKED_BYTES ((size_t)1 << 30)

/* Kir rounds each product and each sum, and leaves unused what only machine code needs. */
static const char preamble[] =
    "#if __FINITE_MATH_ONLY__ || defined(__FAST_MATH__) || defined(__RECIPROCAL_MATH__) || "
    "defined(__NO_SIGNED_ZEROS__)\n"
    "#error \"-ffast-math, or a part of it, would change the results: build without it\"\n"
    "#endif\n"
    "#ifdef __clang__\n"
    "#pragma clang fp contract(off)\n"
    "#pragma clang diagnostic ignored \"-Wunknown-warning-option\"\n"
    "#else\n"
    "#pragma GCC optimize(\"fp-contract=off\")\n"
    "#endif\n"
    "#pragma GCC diagnostic ignored \"-Wpsabi\"\n"
    "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-function\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-variable\"\n"
    "#define RAL_API static\n";

static const kir_target *target_named(const char *isa) {
    const backend *best = cpu_backend(NULL);
    if (!isa && !best)
        fail(TZ_UNSUPPORTED, "compile: Tenzr generates no code for this CPU, so it needs the name of an ISA");
    for (int i = 0; kir_target_at(i); i++)
        if (strcmp(kir_target_at(i)->name, isa ? isa : best->isa) == 0)
            return kir_target_at(i);
    fail(TZ_NOT_FOUND, "compile: there is no ISA \"%s\", only \"avx512\", \"avx2\" and \"neon\"", isa);
}

static void refuse_what_needs_tenzr(const plan *whole) {
    for (int number = 0; number < whole->steps.count; number++) {
        const plan_step *next = &whole->steps.at[number];
        const instruction *origin = next->origin;
        if (next->kind == STEP_REFERENCE)
            fail(TZ_UNSUPPORTED, "%s: it cannot be compiled ahead of time%s%s, because %s",
                 operation_name(&origin->op), origin->operand_count ? " on " : "",
                 origin->operand_count ? TYPE_TEXT(operand_type(whole->source, origin, 0)) : "",
                 origin->op.kind == TZ_OP_CUSTOM     ? "its kernel is in this process"
                 : origin->op.kind == TZ_OP_EXCHANGE ? "collectives need the library"
                                                     : "only the reference evaluator runs it");
        for (int i = 0; i < next->regions.count; i++)
            refuse_what_needs_tenzr(next->regions.at[i]);
    }
}

/* Kernels of any target can be generated for a CPU whose vectors are at least as wide. */
static const kir_target *packer_for(const aot_request *request, const kir_target *target) {
    const kir_target *best = request->may_run_code ? cpu_backend(NULL)->target : NULL;
    return best && best->vector_bytes >= target->vector_bytes ? best : NULL;
}

/* Runs the steps that depend only on what is baked. */
static byte_span prepare_now(arena *work, const aot_module *module, const kir_target *packer) {
    tz_context *context = module->request->compiling.context;
    program packing = {0};
    plan_load(module->whole, (linking){packer, .links_prepare = true, .baked = module->request->baked},
              &packing);
    if (!packing.prepare)
        fail(TZ_UNSUPPORTED,
             "compile: the system denies the executable memory in which to pack what is baked");
    char *prepared =
        memset(buffer_new(work, context, packing.prepared_bytes)->data, 0, packing.prepared_bytes);
    execution call = {
        .scratch = buffer_new(work, context, packing.preparing_bytes)->data, prepared, &context->host};
    if (packing.prepare(&packing, &call) != TZ_OK)
        fail(TZ_CANCELLED, "compile: it was cancelled");
    return (byte_span){prepared, packing.prepared_bytes};
}

static void require_room(const aot_module *module) {
    size_t bytes = module->prepared.size;
    for (int i = 0; i < module->tables.constants.count; i++)
        bytes += module->tables.constants.at[i].size;
    if (bytes > MOST_BAKED_BYTES)
        fail(TZ_LIMIT_EXCEEDED,
             "compile: %zu bytes of constants are more than the limit of %zu: leave some as inputs", bytes,
             MOST_BAKED_BYTES);
}

static void write_port_table(text *out, const char *name, const port_array *ports) {
    text_print(out, "static const array_port %s[] = {\n", name);
    for (int i = 0; i < ports->count; i++) {
        const tz_port *port = &ports->at[i];
        text_print(out, "    {");
        write_string(out, port->name);
        text_print(out, ", \"%s\", \"%s\", %zu, %zu, %d, {",
                   TYPE_TEXT((&(tensor_type){port->dtype, port->shape})), npy_code(port->dtype),
                   tz_dtype_size(port->dtype), port->bytes, port->shape.count);
        for (int axis = 0; axis < port->shape.count; axis++)
            text_print(out, "%" PRId64 ", ", port->shape.at[axis]);
        text_print(out, "%s}},\n", port->shape.count ? "" : "0");
    }
    text_print(out, "    {0},\n};\n");
}

static void write_main(text *out, const aot_module *module) {
    carry(out, "aot/main/command.h");
    write_port_table(out, "input_ports", &module->request->inputs);
    write_port_table(out, "output_ports", &module->request->outputs);
    text_print(out,
               "\nint main(int count, char **words) {\n"
               "    return run_command(&(command){tz_enter, input_ports, output_ports, %d}, count, "
               "words);\n}\n",
               module->whole->machine.threads);
}

static const char entry_point[] =
    "\nstatic int tz_enter(const void *const *in, void *const *out, void "
    "*scratch, const tz_host *host) {\n"
    "    if ((%d && !in) || (%d && !out) || (uintptr_t)scratch %% LINE_BYTES "
    "||\n        (host && host->size < offsetof(tz_host, cancel) + sizeof host->cancel))\n"
    "        return TZ_INVALID_ARGUMENT;\n"
    "    execution context = {.inputs = in, .outputs = out, .scratch = "
    "scratch, .prepared = (char *)prepared_0,\n"
    "                         .host = host, .links = &links};\n"
    "    return (int)execute(run, &context);\n"
    "}\n";

/* Until the end, the entry's name is a macro, so that nothing else in the file can have it. */
static void hide_name(text *out, const char *name) {
    text_print(out, "\n#undef %s\n#define %s %s_inside\n", name, name, name);
}

static void write_source(text *out, const aot_module *module) {
    const char *name = module->request->name;
    c_unit *code = module->tables.how.c;
    text_print(out, "/* Written by Tenzr, and tuned for %s. %s.h describes it. */\n%s",
               module->whole->machine.target->name, name, preamble);
    hide_name(out, name);
    carry(out, "tenzr/status.h");
    carry(out, "tenzr/host.h");
    carry(out, "ral/vectors.h");
    carry(out, "ral/lanes.h");
    carry(out, "ral/float_mode.h");
    carry(out, "ral/execution.h");
    carry(out, "ral/execution.c");
    write_routines(out, module);
    hide_name(out, name); /* the routines have macros of their own, which may have taken its place */
    text_print(out, "\n/* ---- The program ---- */\n\n%s%s", text_string(&code->definitions),
               text_string(&code->functions));
    write_links(out, module);
    text_print(out, entry_point, module->request->inputs.count > 0, module->request->outputs.count > 0);
    if (module->request->with_main)
        write_main(out, module);
    text_print(out, "\n#undef %s\n", name);
    write_prototype(out, name);
    text_print(out, ";\n");
    write_prototype(out, name);
    text_print(out, " {\n    return tz_enter(in, out, scratch, host);\n}\n");
}

void aot_compile(arena *work, const aot_request *request, text *out_source, text *out_header) {
    const kir_target *target = target_named(request->isa);
    const kir_target *packer = packer_for(request, target);
    compile_request compiling = request->compiling;
    compiling.bound = packer ? compiling.bound : NULL;
    aot_module module = {request, .whole = cpu_plan(work, work, target, &compiling)};
    refuse_what_needs_tenzr(module.whole);
    if (plan_prepares(module.whole))
        module.prepared = prepare_now(work, &module, packer);
    c_unit code = {{.owner = work}, {.owner = work}, {.owner = work}};
    module.tables = plan_link(module.whole, (linking){target, .links_run = true, &code, request->baked},
                              NEW(work, loaded, 1));
    require_room(&module);
    write_source(out_source, &module);
    write_header(out_header, &module);
}
