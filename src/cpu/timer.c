/* The timers of a profile. */
#include "base/clock.h"
#include "cpu/link.h"

/* The calling thread is busy from start to end, so its times stand for all. */
static _Thread_local bool is_calling;

void start_timer(ROUTINE_PARAMETERS) {
    is_calling = true;
    ((tz_step_time *)details)->seconds -= seconds_now();
}

void stop_timer(ROUTINE_PARAMETERS) {
    tz_step_time *timer = (tz_step_time *)details;
    timer->seconds += seconds_now();
    timer->calls++;
}

void run_timed_band(ROUTINE_PARAMETERS) {
    const band_timer *timers = details;
    for (int i = 0; i < timers->band.stage_count; i++) {
        const action_stage *next = &timers->band.stages[i];
        double start = seconds_now();
        next->kernel(context, data + next->first_buffer, task, workspace);
        if (is_calling)
            timers->stages[i]->seconds += seconds_now() - start;
        if (task == 0)
            timers->stages[i]->calls++;
    }
}
