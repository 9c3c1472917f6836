/* Compiling ahead of time: the plan of the CPU back end, linked into one C file instead of into memory. */
#ifndef AOT_AOT_H
#define AOT_AOT_H

#include "runtime/backend.h"

typedef struct aot_request {
    const char *name;
    const char *isa; /* or NULL for the best that this CPU has */
    bool with_main;
    bool may_run_code;         /* here and now, to pack what is baked */
    compile_request compiling; /* its bound inputs are baked */
    const byte_span *baked;    /* for each input */
    port_array inputs;         /* the others */
    port_array outputs;
} aot_request;

void aot_compile(arena *work, const aot_request *request, text *out_source, text *out_header);

/* Fails unless a C program can have a function of this name beside its libraries' own. */
void aot_require_name(arena *work, const char *name);

#endif
