/* A plan: the steps that run a program, and the storage that they pass values through. */
#ifndef CPU_PLAN_H
#define CPU_PLAN_H

#include "cpu/fusion.h"
#include "cpu/schedule.h"
#include "runtime/backend.h"

/* What is in a WORKSPACE belongs to one thread, and holds only the part that a task needs. */
typedef enum area { UNPLACED, SCRATCH, PREPARED, WORKSPACE, INPUT, OUTPUT, CONSTANT } area;

typedef struct place {
    area area;
    union {
        int64_t offset; /* in scratch, in what is prepared, or in a workspace */
        int64_t index;  /* of an input or output */
        const void *data;
    };
} place;

typedef struct storage {
    int64_t bytes;
    place place;
    int value;           /* the variable that it holds, or ABSENT */
    const char *purpose; /* if it holds none */
} storage;

typedef enum step_kind {
    STEP_KERNEL,
    STEP_BAND,
    STEP_COPY,
    STEP_ROUTINE,
    STEP_REFERENCE,
    STEP_LOOP,
    STEP_BRANCH
} step_kind;

typedef struct slot {
    int storage;
    bool is_read; /* a slot that is only prefetched is neither read nor written */
    bool is_written;
    bool may_change;       /* it is written, or may share memory with a slot that is */
    uint32_t chunked_axes; /* along these, the storage starts where the task's chunk does */
} slot;

typedef struct plan_step plan_step;
typedef ARRAY(plan_step) step_array;

struct plan_step {
    step_kind kind;
    const instruction *origin; /* NULL for a band, and for a copy that places an output */
    const group *members;      /* NULL if it only helps its origin along */
    int_array computed;        /* in a profile, the instructions that a kernel's formula is made from */
    /* For a band, those of its stages in turn. But for that and a kernel, the operands and then the results.
     */
    ARRAY(slot) slots;
    nest *loops;
    schedule *order;
    step_array stages; /* the kernels that each task of a band runs, or the one packing that a kernel's may
                          start with */
    ARRAY(struct plan *) regions;
    const struct routine *routine; /* of a routine or a reference step, in the program's memory */
    int64_t tasks;
    bool is_shared;          /* among threads */
    int64_t workspace_bytes; /* for each thread */
    int64_t workspace_offset;
    bool is_packing;    /* it copies a factor for its origin */
    bool is_prepared;   /* it runs once, when inputs are bound */
    int64_t scalar_ops; /* above 0 for a loop or a branch that is one function of scalars */

    /* Linking sets these. The two numbers are those of actions, or ABSENT. */
    const char *name;
    int action;
    int timer; /* that starts it; the next stops it */
};

static inline bool has_nests(const plan_step *next) {
    return next->kind == STEP_KERNEL || next->kind == STEP_BAND;
}

static inline bool is_native(const plan_step *next) {
    return next->scalar_ops > 0;
}

typedef struct plan {
    arena *work;
    arena *lasting; /* the program's memory */
    const compile_request *request;
    const txpr *source;
    const int *donors; /* these two are as in a compile_request */
    const bool *bound;
    bool is_region; /* so each output is certain to have its donor's memory */
    bool may_swap;  /* an output that cannot have it may go to a spare, which then changes places with it */
    const fusion *fused;
    machine machine;
    tz_dtype index_dtype;
    int *storage_numbers; /* for each variable, its storage plus one, or 0 */
    ARRAY(storage) storages;
    step_array steps;
    int_array swapped;     /* the outputs that go to spares; spare i is at OUTPUT i */
    int64_t scratch_bytes; /* it begins with the pointers of every slot */
    int64_t prepared_bytes;
    int64_t preparing_bytes; /* the scratch of the steps that run once */
    int64_t scratch_offset;  /* these two are in the workspace of a region's step */
    int64_t prepared_offset;
    kernel_code **entry; /* for a region that a routine calls, where that keeps it */
} plan;

static inline storage *storage_in(const plan *whole, const slot *use) {
    return &whole->storages.at[use->storage];
}

/* A finished plan, for a target that need not run here. */
const plan *cpu_plan(arena *work, arena *lasting, const kir_target *target, const compile_request *request);
/* The plan for a region of one of `outer`'s instructions, with its groups planned. */
plan *plan_region(const plan *outer, const txpr *region, const int *donors, const bool *bound);

int plan_storage(plan *whole, int value);
int plan_temporary(plan *whole, int64_t bytes, const char *purpose);
void plan_kernel(plan *whole, plan_step kernel);
void plan_copy(plan *whole, int from, int to);
void plan_call(plan *whole, const instruction *origin);
void plan_control(plan *whole, const instruction *step);

/* Gives a kernel the slots that its nest and its packing use. */
void list_slots(plan *whole, plan_step *kernel);
/* Chooses how a kernel runs. Packing that its tasks share becomes the plan's next step. */
void plan_schedule(plan *whole, plan_step *kernel);
/* Whether the step reads or writes the storage. */
bool step_touches(const plan_step *next, int storage_number);
/* Whether the step that first writes `written`, and last reads `read`, may find them in the same memory. If
 * so it is told. */
bool try_sharing(const plan *whole, plan_step *both, int read, int written);
/* `outputs` has a storage or ABSENT for each output. `wanted` has, for each storage, ABSENT or the storage
 * whose memory it is meant to take. */
void plan_order(plan *whole, const int *outputs, const int *wanted);
/* For a plan with bound inputs, once its inputs and outputs have their places. */
void plan_prepare(plan *whole);
/* Whether that found any step to run once. */
bool plan_prepares(const plan *whole);

/* What a step computes and how, on one line. */
void plan_describe(text *out, const plan *whole, const plan_step *next);
/* A step's entry in a profile, without its name and its times. */
tz_step_time plan_account(arena *owner, const plan *whole, const plan_step *next);

/* The stages, in order. */
void plan_group(plan *whole, const group *members);
void plan_bands(plan *whole);
void plan_memory(plan *whole);
void plan_print(text *out, const plan *whole);

#endif
