/* tenzr bench. No input is bound at compile time, so each timed call does all of the work, packing included.
 */
#include "program.h"
#include "report.h"

#include <string.h>
#include <time.h>

enum { FEWEST_RUNS = 3, MOST_RUNS = 1 << 20 };

#define WARM_UP_SHARE 0.1

typedef struct call {
    tz_executable *executable;
    const void **inputs;
    void **outputs;
    void *scratch;
    /* On devices these are called instead, so that the data stays there. */
    tz_function *function;
    const tz_set *arguments;
    tz_set *results;
} call;

typedef struct timing {
    double compile_seconds;
    double run_seconds;
    int runs;
    size_t scratch_bytes;
    const tz_step_time *const *steps; /* for --profile */
    int step_count;
} timing;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The outputs and the scratch are the command's own memory, so the context does not count them. */
static void require_room(tz_context *context, const tz_executable *executable) {
    tz_memory_statistics memory = {.size = sizeof memory};
    check(tz_context_memory_statistics(context, &memory, &reported));
    double bytes = (double)tz_executable_scratch_bytes(executable);
    for (int i = 0; i < tz_executable_output_count(executable); i++)
        bytes += (double)tz_executable_output(executable, i)->bytes;
    size_t held = memory.held_bytes - memory.idle_bytes;
    if (bytes > (double)(memory.limit - held))
        die("out of memory for outputs and scratch of %.0f bytes: the context holds %zu, and its limit is "
            "%zu",
            bytes, held, memory.limit);
}

/* Takes `executable`. */
static call call_new(tz_executable *executable, const tz_set *inputs) {
    int input_count = tz_executable_input_count(executable);
    int output_count = tz_executable_output_count(executable);
    call made = {executable, allocate(input_count * sizeof(void *)), allocate(output_count * sizeof(void *)),
                 .scratch = allocate(tz_executable_scratch_bytes(executable))};
    for (int i = 0; i < input_count; i++)
        check(tz_data(tz_get(inputs, tz_executable_input(executable, i)->name), &made.inputs[i], &reported));
    for (int i = 0; i < output_count; i++)
        made.outputs[i] = allocate(tz_executable_output(executable, i)->bytes);
    return made;
}

static void call_free(call *made) {
    for (int i = 0; i < tz_executable_output_count(made->executable); i++)
        free(made->outputs[i]);
    free(made->inputs);
    free(made->outputs);
    free(made->scratch);
    tz_executable_release(made->executable);
}

/* Returns the number of runs. */
static int time_runs(const call *job, double seconds, int fewest, double *out_times) {
    int runs = 0;
    double now = seconds_now();
    for (double end = now + seconds; runs < fewest || (now < end && runs < MOST_RUNS); runs++) {
        double start = now;
        check(job->executable
                  ? tz_executable_run(job->executable, job->inputs, job->outputs, job->scratch, &reported)
                  : tz_function_call(job->function, job->arguments, job->results, &reported));
        now = seconds_now();
        out_times[runs] = now - start;
    }
    return runs;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void find_median(const call *job, double seconds, timing *out_result) {
    double *times = allocate(MOST_RUNS * sizeof *times);
    time_runs(job, seconds * WARM_UP_SHARE, 1, times);
    int runs = out_result->runs = time_runs(job, seconds, FEWEST_RUNS, times);
    qsort(times, (size_t)runs, sizeof *times, compare_times);
    out_result->run_seconds = (times[(runs - 1) / 2] + times[runs / 2]) / 2;
    free(times);
}

static timing measure(tz_function *function, const tz_set *inputs, const options *given) {
    tz_executable *executable = NULL;
    double start = seconds_now();
    check(tz_compile(function, inputs, NULL, &executable, &reported));
    timing result = {seconds_now() - start, .scratch_bytes = tz_executable_scratch_bytes(executable)};
    if (tz_context_device_count(given->engine) > 0) {
        tz_executable_release(executable);
        find_median(&(call){.function = function, inputs, tz_set_new()}, given->seconds, &result);
        return result;
    }
    require_room(given->engine, executable);
    call job = call_new(executable, inputs);
    find_median(&job, given->seconds, &result);
    call_free(&job);
    return result;
}

/* The texts of a step hold nothing that JSON escapes. */
static void print_json(const timing *result, bool has_profile) {
    printf("{\"compile_seconds\": %.6g, \"run_seconds\": %.6g, \"runs\": %d, \"scratch_bytes\": %zu%s",
           result->compile_seconds, result->run_seconds, result->runs, result->scratch_bytes,
           has_profile ? ", \"profile\": [" : "");
    for (int i = 0; i < result->step_count; i++) {
        const tz_step_time *step = result->steps[i];
        printf("%s\n  {\"name\": \"%s\", \"description\": \"%s\", \"ops\": \"%s\", ", i ? "," : "",
               step->name, step->description, step->ops);
        printf("\"flops\": %.9g, \"bytes\": %.9g, \"calls\": %.9g, \"seconds\": %.6g}", step->flops,
               step->bytes, step->calls, step->seconds);
    }
    printf("%s}\n", has_profile ? "]" : "");
}

/* Such as step_2, but not step_2_1_0, whose time is part of the other's. */
static bool is_outermost(const tz_step_time *step) {
    return strchr(step->name, '_') == strrchr(step->name, '_');
}

static void print_rate(double amount, double seconds) {
    if (amount > 0 && seconds > 0)
        printf(" %8.1f", amount / seconds * 1e-9);
    else
        printf(" %8s", "-");
}

static void print_steps(const tz_step_time *const *steps, int count) {
    double total = 0;
    for (int i = 0; i < count; i++)
        total += is_outermost(steps[i]) ? steps[i]->seconds : 0;
    printf("\n%10s %6s %8s %8s %8s  step\n", "ms", "share", "calls", "GFLOP/s", "GB/s");
    for (int i = 0; i < count; i++) {
        const tz_step_time *step = steps[i];
        printf("%10.4f %5.1f%% %8.0f", step->seconds * 1e3, total > 0 ? 100 * step->seconds / total : 0,
               step->calls);
        print_rate(step->flops, step->seconds);
        print_rate(step->bytes, step->seconds);
        printf("  %s: %s [%s]\n", step->name, step->description, step->ops);
    }
}

static void print_table(const timing *result, bool has_profile) {
    printf("compile  %.4g ms\n", result->compile_seconds * 1e3);
    printf("run      %.4g ms, the median of %d\n", result->run_seconds * 1e3, result->runs);
    printf("scratch  %zu bytes\n", result->scratch_bytes);
    if (has_profile)
        print_steps(result->steps, result->step_count);
}

int command_bench(const options *given) {
    double start = seconds_now();
    tz_function *function = program_load(given);
    double load_seconds = seconds_now() - start;
    tz_set *inputs = inputs_bind(function, given);
    timing result = measure(function, inputs, given);
    result.compile_seconds += load_seconds;
    if (given->profile)
        check(
            tz_function_profile(function, inputs, result.runs, &result.steps, &result.step_count, &reported));
    (given->json ? print_json : print_table)(&result, given->profile);
    return EXIT_SUCCESS;
}
