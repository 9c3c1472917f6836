/* Splits a layer's weights over a 2x2 mesh of devices, and compares its result with that of the CPU.
 *
 * Usage: split_layer PLUGIN.so [OPTIONS]
 * OpenXLA's CPU plugin needs the option cpu_device_count=4.
 */
#include "support/basics.h"

#include <limits.h>
#include <stdio.h>

enum { BATCH = 32, WIDTH = 256 };

/* It says nothing of devices: XLA adds the sums across them that the split needs. */
static void layer(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_put(out, "y", tz_relu(tz_matmul(tz_get(in, "x"), tz_get(in, "weights"))));
}

static tz_tensor *apply_layer(const tz_set *inputs) {
    tz_set *outputs = tz_set_new();
    check(tz_function_call(tz_function_new("layer", layer, NULL, NULL), inputs, outputs, &last_error));
    return tz_get(outputs, "y");
}

int main(int argument_count, char **arguments) {
    if (argument_count < 2)
        quit("usage: split_layer PLUGIN.so [OPTIONS]");
    char backend[PATH_MAX];
    snprintf(backend, sizeof backend, "pjrt:%s", arguments[1]);
    tz_context_options options = {sizeof options, backend, .plugin_options = arguments[2],
                                  .mesh = "rows=2,columns=2"};
    tz_context *devices = NULL;
    check(tz_context_create(&options, &devices, &last_error));

    tz_scope_begin(NULL);
    tz_set *inputs = tz_set_new();
    tz_tensor *weights = tz_random_weights(tz_random_key(1), TZ_F32, TZ_DIMS(WIDTH, WIDTH), TZ_HE_NORMAL);
    tz_put(inputs, "weights", weights);
    tz_put(inputs, "x", tz_random_normal(tz_random_key(2), TZ_F32, TZ_DIMS(BATCH, WIDTH)));
    check(tz_tensor_set_sharding(weights, (const char *[]){"rows", "columns"}, 2, &last_error));
    tz_tensor *on_cpu = apply_layer(inputs);

    tz_scope_begin(devices);
    tz_device_statistics statistics = {.size = sizeof statistics};
    check(tz_tensor_to_device(weights, &last_error));
    check(tz_context_device_statistics(devices, &statistics, &last_error));
    printf("each device holds %lld of the %zu bytes of weights\n", (long long)statistics.bytes_on_each_device,
           tz_tensor_bytes(weights));
    tz_tensor *differences = tz_abs(tz_sub(apply_layer(inputs), on_cpu));
    printf("the largest difference from one device is %.2g\n", item(tz_max(differences, TZ_NO_DIMS, false)));
    tz_scope_end();

    tz_scope_end();
    tz_context_release(devices);
    return 0;
}
