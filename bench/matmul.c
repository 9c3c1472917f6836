/* An f32 matmul beside the machine's multiply-add peak. The two take turns, so that they see the same clock.
 *
 * Usage: bench_matmul [SIZE [THREADS]]
 */
#include "peak.h"
#include "timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TURNS = 41, CALLS = 5 };

static void multiply(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_put(out, "product", tz_matmul(tz_get(in, "a"), tz_get(in, "b")));
}

static double median_call(tz_function *function, const tz_set *inputs, tz_set *outputs) {
    double times[CALLS];
    for (int call = 0; call < CALLS; call++) {
        double start = seconds_now();
        check(tz_function_call(function, inputs, outputs, &reported));
        times[call] = seconds_now() - start;
    }
    return median(times, CALLS);
}

static void measure(tz_context *context, int64_t size) {
    tz_set *inputs = tz_set_new();
    tz_set *outputs = tz_set_new();
    tz_put(inputs, "a", tz_random_normal(tz_random_key(1), TZ_F32, TZ_DIMS(size, size)));
    tz_put(inputs, "b", tz_random_normal(tz_random_key(2), TZ_F32, TZ_DIMS(size, size)));
    tz_function *function = tz_function_new("matmul", multiply, NULL, NULL);
    double peak = 0;
    double rates[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        peak = fmax(peak, measure_peak(tz_context_isa(context), tz_context_threads(context)));
        rates[turn] = 2.0 * (double)(size * size * size) / median_call(function, inputs, outputs);
    }
    double typical = median(rates, TURNS);
    printf("matmul %lld, %s, %d threads: peak %.0f GFLOP/s; best turn %.0f (%.0f%%), median turn %.0f "
           "(%.0f%%)\n",
           (long long)size, tz_context_isa(context), tz_context_threads(context), peak * 1e-9,
           rates[TURNS - 1] * 1e-9, 100 * rates[TURNS - 1] / peak, typical * 1e-9, 100 * typical / peak);
}

int main(int argument_count, char **arguments) {
    static const char *const isas[] = {"avx512", "avx2", "neon"};
    for (size_t i = 0; i < sizeof isas / sizeof *isas; i++) {
        tz_context_options options = {sizeof options, .isa = isas[i],
                                      .threads = argument_count > 2 ? atoi(arguments[2]) : 0};
        tz_context *context = NULL;
        if (tz_context_create(&options, &context, &reported) != TZ_OK) {
            printf("%s\n", reported.message);
            continue;
        }
        tz_scope_begin(context);
        measure(context, argument_count > 1 ? atoi(arguments[1]) : 1024);
        tz_scope_end();
        tz_context_release(context);
    }
    return EXIT_SUCCESS;
}
