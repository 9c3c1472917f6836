/* What Tenzr adds to a call on a PJRT plugin: tz_function_call beside the plugin's own functions, which run
 * the same executable on the same buffer. Usage: bench_plugin_call PLUGIN.so [OPTIONS] */
#include "api/program.h"
#include "graph/function.h"
#include "pjrt/client.h"
#include "tenzr/tenzr.h"
#include "timing.h"

#include <stdio.h>

enum { TIMED_CALLS = 20001 };

static void squash(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_put(out, "y", tz_tanh(tz_get(in, "x")));
}

static void call_plugin(const loaded_program *loaded, pjrt_buffer *input) {
    pjrt_buffer *output = NULL;
    pjrt_event *done = NULL;
    pjrt_execute_options options = {.head = {sizeof options, NULL}};
    pjrt_execute job = {.executable = loaded->handle,
                        &options,
                        &(pjrt_buffer **){&input},
                        1,
                        1,
                        &(pjrt_buffer **){&output},
                        &done};
    PLUGIN_CALL(loaded->owner, SLOT_EXECUTE, &job, "running");
    plugin_await(loaded->owner, &done, 1, "running");
    plugin_destroy(loaded->owner, SLOT_BUFFER_DESTROY, output);
}

static void compare(arena *work, void *context) {
    static double whole[TIMED_CALLS];
    static double bare[TIMED_CALLS];
    tz_function *function = tz_function_new("squash", squash, NULL, NULL);
    tz_tensor *x = tz_iota(TZ_F32, TZ_DIMS(8), 0);
    tz_set *inputs = tz_set_new();
    tz_set *outputs = tz_set_new();
    tz_put(inputs, "x", x);
    check(tz_tensor_to_device(x, &reported));
    const program *compiled =
        program_cached(work, context, function_trace(work, function, inputs)->program, NULL, NULL);
    for (int i = 0; i < TIMED_CALLS; i++) {
        double start = seconds_now();
        check(tz_function_call(function, inputs, outputs, &reported));
        double middle = seconds_now();
        call_plugin(compiled->details, ((const sharded_array *)x->data->on_devices)->shards[0]);
        whole[i] = middle - start;
        bare[i] = seconds_now() - middle;
    }
    printf("a call on %s: %.1f us through Tenzr, %.1f us for the plugin alone\n",
           tz_context_device(context, 0)->kind, median(whole, TIMED_CALLS) * 1e6,
           median(bare, TIMED_CALLS) * 1e6);
}

int main(int count, char **words) {
    char name[4096];
    snprintf(name, sizeof name, "pjrt:%s", count > 1 ? words[1] : "");
    tz_context *context = NULL;
    check(tz_context_create(&(tz_context_options){sizeof(tz_context_options), name,
                                                  .plugin_options = count > 2 ? words[2] : NULL},
                            &context, &reported));
    tz_scope_begin(context);
    check(attempt_in_scope(compare, context, &reported));
    tz_scope_end();
    tz_context_release(context);
    return 0;
}
