/* What one call of a small function costs. Each call is timed by itself, so a time includes one reading of
 * the clock, which the first row shows. */
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>

enum { STATES = 8, CONTROLS = 4, CALLS = 1000001, WARMING_CALLS = 10000 };

typedef struct subject {
    tz_function *function;
    tz_executable *executable;
    tz_set *inputs;
    tz_set *outputs;
    void *scratch;
    float state[STATES];
    float control[CONTROLS];
} subject;

static int64_t allocations;

static void *allocate(size_t bytes, size_t alignment, void *user) {
    (void)user;
    void *memory = NULL;
    allocations++;
    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : NULL;
}

static void deallocate(void *memory, void *user) {
    (void)user;
    free(memory);
}

static void controller(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_put(out, "control", tz_tanh(tz_matmul(tz_get(in, "gains"), tz_get(in, "state"))));
}

static void do_nothing(subject *called) {
    (void)called;
}

static void run_executable(subject *called) {
    check(tz_executable_run(called->executable, (const void *[]){called->state}, (void *[]){called->control},
                            called->scratch, &reported));
}

static void call_function(subject *called) {
    check(tz_function_call(called->function, called->inputs, called->outputs, &reported));
}

static void measure(const char *name, void (*call)(subject *called), subject *called) {
    static double times[CALLS];
    for (int i = 0; i < WARMING_CALLS; i++)
        call(called);
    allocations = 0;
    for (int i = 0; i < CALLS; i++) {
        double start = seconds_now();
        call(called);
        times[i] = (seconds_now() - start) * 1e9;
    }
    double middle = median(times, CALLS);
    printf("%-18s median %5.0f ns, 99.9th percentile %6.0f ns, %g allocations a call\n", name, middle,
           times[CALLS - CALLS / 1000], (double)allocations / CALLS);
}

int main(void) {
    tz_context *context = NULL;
    check(tz_context_create(
        &(tz_context_options){sizeof(tz_context_options), .allocator = {allocate, deallocate, NULL}},
        &context, &reported));
    tz_scope_begin(context);
    subject called = {tz_function_new("controller", controller, NULL, NULL), .inputs = tz_set_new(),
                      .outputs = tz_set_new(), .state = {1, -2, 3, -4, 5, -6, 7, -8}};
    tz_tensor *gains = tz_linspace(TZ_F32, -0.1, 0.1, (int64_t)CONTROLS * STATES);
    tz_put(called.inputs, "gains", tz_reshape(gains, TZ_DIMS(CONTROLS, STATES)));
    tz_put(called.inputs, "state", tz_constant(TZ_F32, TZ_DIMS(STATES), called.state));
    check(tz_compile(called.function, called.inputs, "gains", &called.executable, &reported));
    called.scratch = aligned_alloc(TZ_SCRATCH_ALIGNMENT, tz_executable_scratch_bytes(called.executable));

    measure("the clock alone", do_nothing, &called);
    measure("tz_executable_run", run_executable, &called);
    measure("tz_function_call", call_function, &called);

    free(called.scratch);
    tz_executable_release(called.executable);
    tz_scope_end();
    tz_context_release(context);
    return EXIT_SUCCESS;
}
