/* Linking: the kernels of a plan and its regions, the entries that launch them, and the tables between. */
#ifndef CPU_LINK_H
#define CPU_LINK_H

#include "cpu/plan.h"
#include "kir/c/c.h"
#include "kir/perf_map.h"
#include "runtime/routine.h"

/* A pointer to a function, which is filled in when the code has an address. */
typedef struct code_use {
    kernel_code **pointer;
    int function;
} code_use;

/* What to link, and into what. */
typedef struct linking {
    const kir_target *target; /* its vectors are at least as wide as those that were planned for */
    bool links_prepare;
    bool links_run;
    c_unit *c; /* where to print the code, or NULL for machine code */
    /* For each input, the data that takes its place, or NULL; the others are numbered without those. NULL for
     * none. */
    const byte_span *baked;
} linking;

/* An action's routine, if it has one, and the op that this computes. */
typedef struct dispatch {
    const routine *routine;
    tz_op_kind kind;
    tz_dtype dtype; /* of the first operand */
} dispatch;

typedef struct linked {
    linking how;
    text code; /* as the target's emitter writes it */
    ARRAY(symbol) functions;
    ARRAY(code_use) uses;
    ARRAY(action) actions;
    ARRAY(dispatch) dispatches; /* for each action */
    ARRAY(byte_span) constants;
    map constant_numbers;
    bool is_any_shared;
} linked;

/* What a program of machine code keeps. */
typedef struct loaded {
    linkage links;
    kernel_code *prepare; /* or NULL */
    kernel_code *run;
} loaded;

/* The entries of `out_program` are among the uses. */
linked plan_link(const plan *whole, linking how, loaded *out_program);
/* Makes the code executable, and resolves what it names. Returns what was linked. */
linked plan_load(const plan *whole, linking how, program *out_program);

/* entry.c: an unfinished function that runs the steps that are prepared, or the others. */
kir_function *entry_build(arena *work, linked *tables, const plan *whole, bool prepares);

/* timer.c: in a profile, routines that time a step from before it to after it, and one that runs the stages
 * of a band and times each. */
typedef struct band_timer {
    action band;
    tz_step_time *stages[];
} band_timer;

routine_code start_timer, stop_timer, run_timed_band;

#endif
