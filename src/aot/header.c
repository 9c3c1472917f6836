/* NAME.h: the entry point, and its contract as constants. */
#include "aot/carried.h"
#include "aot/writer.h"

#include <inttypes.h>

static const char contract[] =
    "/* Runs the function, and returns TZ_OK (0) or another tz_status.\n"
    " *\n"
    " * `in` and `out` list the inputs and the outputs above, each row-major and aligned as stated. Inputs "
    "may\n"
    " * overlap each other. An output overlaps nothing, but may be the very memory of the input that is its\n"
    " * donor, if that is not -1. `scratch` overlaps nothing either, and calls may be concurrent if each has "
    "its\n"
    " * own. It may be NULL if the host has an allocator. With a NULL `host`, all runs on the calling "
    "thread. */\n";

void write_prototype(text *out, const char *name) {
    text_print(out, "int %s(const void *const *in, void *const *out, void *scratch, const tz_host *host)",
               name);
}

static const char *in_capitals(arena *owner, const char *name) {
    char *capitals = (char *)arena_string(owner, name);
    for (char *letter = capitals; *letter; letter++)
        *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    return capitals;
}

static void write_ports(text *out, const char *prefix, const char *kind, const port_array *ports) {
    text_print(out, "\n#define %s_%sS %d\n", prefix, kind, ports->count);
    for (int i = 0; i < ports->count; i++) {
        const tz_port *port = &ports->at[i];
        text_print(out, "/* ");
        write_string(out, port->name);
        text_print(out, ": %s */\n", TYPE_TEXT((&(tensor_type){port->dtype, port->shape})));
        text_print(out, "#define %s_%s_%d_BYTES %zu\n", prefix, kind, i, port->bytes);
        text_print(out, "#define %s_%s_%d_ALIGNMENT %zu\n", prefix, kind, i,
                   tz_dtype_size(dtype_part(port->dtype)));
        if (kind[0] == 'O')
            text_print(out, "#define %s_%s_%d_DONOR (%d)\n", prefix, kind, i, port->donor);
    }
}

void write_header(text *out, const aot_module *module) {
    const aot_request *request = module->request;
    const char *prefix = in_capitals(out->owner, request->name);
    text_print(out, "/* Written by Tenzr, and tuned for %s. */\n", module->whole->machine.target->name);
    text_print(out, "#ifndef TENZR_COMPILED_%s\n#define TENZR_COMPILED_%s\n", request->name, request->name);
    carry(out, "tenzr/status.h");
    carry(out, "tenzr/host.h");
    text_print(out, "\n/* ---- %s ---- */\n", request->name);
    write_ports(out, prefix, "INPUT", &request->inputs);
    write_ports(out, prefix, "OUTPUT", &request->outputs);
    text_print(out, "\n#define %s_SCRATCH_BYTES %" PRId64 "\n", prefix,
               max64(module->whole->scratch_bytes, CACHE_LINE));
    text_print(out, "#define %s_SCRATCH_ALIGNMENT %d\n", prefix, TZ_SCRATCH_ALIGNMENT);
    text_print(out, "/* The most of a host's threads that a call can use. */\n#define %s_THREADS %d\n",
               prefix, module->whole->machine.threads);
    text_print(out, "\n%s#ifdef __cplusplus\nextern \"C\"\n#endif\n", contract);
    write_prototype(out, request->name);
    text_print(out, ";\n\n#endif\n");
}
