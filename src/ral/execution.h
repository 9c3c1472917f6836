/* The runtime abstraction layer. Generated code holds no address: it gets one execution context, and reaches
 * everything through that.
 *
 * This folder is freestanding C, because code that is compiled ahead of time carries a copy of it. There,
 * RAL_API makes its functions static. */
#ifndef RAL_EXECUTION_H
#define RAL_EXECUTION_H

#include "tenzr/host.h"
#include "tenzr/status.h"

#include <stdbool.h>
#include <stdint.h>

#ifndef RAL_API
#define RAL_API
#endif

enum { LINE_BYTES = 64 }; /* of a cache */

typedef struct execution execution;

/* Generated code. A kernel does one task, and `workspace` belongs to its thread. An entry takes only the
 * context, and asks it for everything else. */
typedef void kernel_code(execution *context, void *const *buffers, int64_t task, void *workspace);

/* A library routine, such as a sort, doing one task. `data` has its operands and then its results. */
typedef void routine_code(execution *context, const void *details, void *const *data, int64_t task,
                          void *workspace);

/* A routine's parameters, of which it may leave any unused. */
#define ROUTINE_PARAMETERS                                                                                   \
    __attribute__((unused)) execution *context, const void *details,                                         \
        __attribute__((unused)) void *const *data, __attribute__((unused)) int64_t task,                     \
        __attribute__((unused)) void *workspace

/* Computes `lanes` results from as many elements of `a` and `b`. The three arrays do not overlap. */
typedef void lane_code(void *out_results, const void *a, const void *b, int64_t lanes);

typedef struct action_stage {
    kernel_code *kernel;
    int first_buffer;
} action_stage;

/* What an entry launches or dispatches. Its tasks may run in any order, and at the same time. */
typedef struct action {
    int64_t tasks;
    int64_t workspace_bytes; /* for each thread */
    bool is_shared;          /* among threads */
    int stage_count;
    const action_stage *stages; /* each task runs all of these, */
    routine_code *routine;      /* or else this */
    const void *job;
} action;

/* What an entry's numbers stand for. */
typedef struct linkage {
    const action *actions;
    const void *const *constants;
    int threads; /* the most that the scratch has workspaces for */
    bool flushes_denormals;
} linkage;

/* The calls that an entry makes. Each takes a number and two addresses, and gives a word. */
typedef enum service {
    RECEIVE_INPUT,    /* gives the address of input `number` */
    RECEIVE_CONSTANT, /* the same for a constant */
    RECEIVE_PREPARED, /* the same for what was made of the bound inputs */
    SEND_OUTPUT,      /* gives the address at which the host wants output `number` */
    ALLOCATE,         /* gives `number` bytes of scratch, or 0 */
    LAUNCH,           /* does action `number`, whose buffers and workspaces are at the addresses */
    DISPATCH,         /* the same, where the action is a routine */
    COPY,             /* `number` bytes, to the first address from the second */
    GOES_ON,          /* gives 0 once the run has failed or is cancelled; the three above then do nothing */
    SERVICE_COUNT,
} service;

typedef uintptr_t service_code(execution *context, int64_t number, void *a, void *b);

/* One run of a program. Runs share nothing that changes, so they may be concurrent. */
struct execution {
    const void *const *inputs;
    void *const *outputs;
    char *scratch;  /* or NULL, for the host to allocate it */
    char *prepared; /* what was made of the bound inputs */
    const tz_host *host;
    const volatile int *cancel; /* the host's, unless it is set */
    struct tz_error *error;     /* where a routine of the library explains its failure, or NULL */

    const linkage *links;
    /* These two are resolved when machine code is loaded. C calls the functions by their names. */
    service_code *const *services;
    lane_code *const *lane_routines;

    tz_status status;
    void *allocated;
};

/* The items of a job are shared among its tasks in equal runs. */
typedef struct portion {
    int64_t items;
    int64_t items_for_task;
} portion;

static inline int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t first_item(portion work, int64_t task) {
    return least(task * work.items_for_task, work.items);
}

static inline bool is_cancelled(const execution *context) {
    return context->cancel && __atomic_load_n(context->cancel, __ATOMIC_RELAXED) != 0;
}

/* Runs an entry in a known floating-point mode, and leaves the thread as it found it. */
RAL_API tz_status execute(kernel_code *entry, execution *context);

RAL_API service_code receive_input, receive_constant, receive_prepared, send_output, allocate_scratch,
    perform_action, copy_buffer, run_goes_on;

#endif
