/* What a back end is: something that turns Txpr into a program that runs on raw pointers. */
#ifndef RUNTIME_BACKEND_H
#define RUNTIME_BACKEND_H

#include "runtime/context.h"
#include "tenzr/executable.h"
#include "tenzr/inspect.h"
#include "txpr/txpr.h"

typedef ARRAY(tz_port) port_array;

typedef struct program program;

struct program {
    object header;
    arena memory;
    size_t scratch_bytes;
    size_t prepared_bytes;
    size_t preparing_bytes; /* the scratch that `prepare` needs */
    size_t outside_bytes;   /* what it keeps alive apart from `memory`: code pages and Txpr */
    bool can_fail;          /* it has checks, or calls a user's kernel */
    const void *details;    /* the back end's own */
    /* Neither allocates, and neither needs an attempt. `prepare` reads only bound inputs; it may be NULL. */
    tz_status (*prepare)(const program *self, execution *call);
    tz_status (*run)(const program *self, execution *call);
    /* A program for devices has these instead. Its outputs are each a buffer_for_devices, or a donor's
     * buffer. */
    void (*launch)(arena *work, tz_context *context, const program *self, buffer *const *inputs,
                   buffer *const *outputs);
    const port_placements *placed;
};

/* A back end adds its steps here, with the work of one call. The program adds calls and time as it runs. */
typedef struct profile {
    arena *owner;
    ARRAY(tz_step_time *) steps;
} profile;

typedef struct compile_request {
    tz_context *context;
    txpr *source; /* optimised */
    /* For each output, ABSENT or an input of its type that the caller may give the same pointer. NULL for
     * none. */
    const int *donors;
    /* For each input, whether it is the same in every run. NULL for none. */
    const bool *bound;
    /* Where to describe the result, or NULL. */
    text *plan_text;
    text *kernel_text;
    profile *profile;
} compile_request;

typedef struct backend {
    const char *name;
    const char *isa;
    const void *target;
    /* Fills in `out_program`, whose memory holds all that it needs. On the host it has no `run` if the system
     * denies executable memory. */
    void (*compile)(const struct backend *self, arena *work, const compile_request *request,
                    program *out_program);
} backend;

#endif
