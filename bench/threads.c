/* What it costs to share a job: each thread gets one task of known length, and the rest of the time is the
 * pool's. */
#include "timing.h"

#include "runtime/context.h"

#include <stdio.h>
#include <stdlib.h>

enum { JOBS = 20001 };

static const double TASK_SECONDS = 5e-6;

static void wait_out(ROUTINE_PARAMETERS) {
    double deadline = seconds_now() + *(const double *)details;
    while (seconds_now() < deadline)
        continue;
}

static double median_job(const tz_host *host, int64_t tasks) {
    action waiting = {tasks, 0, true, .routine = wait_out, &TASK_SECONDS};
    execution context = {.host = host, .links = &(linkage){&waiting, .threads = host->threads}};
    static double times[JOBS];
    for (int job = 0; job < JOBS; job++) {
        double start = seconds_now();
        perform_action(&context, 0, NULL, times);
        times[job] = seconds_now() - start;
    }
    return median(times, JOBS);
}

int main(void) {
    const tz_host *host = &context_or_default(NULL)->host;
    context_start_threads(context_or_default(NULL));
    double alone = median_job(host, 1);
    printf("sharing a job among %d threads: %.2f microseconds more than one task of %.2f\n", host->threads,
           (median_job(host, host->threads) - alone) * 1e6, alone * 1e6);
    return EXIT_SUCCESS;
}
