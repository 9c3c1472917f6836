/* The elementary functions against the C library's in a higher precision. With --exhaustive, on every f32. */
#include "harness.h"

#include "base/shape.h"
#include "kir/elementary.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BATCH = 4096, SAMPLE_STEP = 4099, MOST_ULPS = 3 };

typedef enum which { EXP, EXPM1, LOG, LOG1P, ERFC, TANH, LOGISTIC, ERF, SIN, COS, FUNCTIONS } which;

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

static long double long_logistic(long double x) {
    return 1 / (1 + expl(-x));
}

static const struct {
    const char *name;
    double (*for_f32)(double x);
    long double (*for_f64)(long double x);
    kir_value (*build)(kir_function *function, kir_value x);
} functions[FUNCTIONS] = {
    {"exp", exp, expl, kir_exp},
    {"expm1", expm1, expm1l, kir_expm1},
    {"log", log, logl, kir_log},
    {"log1p", log1p, log1pl, kir_log1p},
    {"erfc", erfc, erfcl, kir_erfc},
    {"tanh", tanh, tanhl, kir_tanh},
    {"logistic", logistic, long_logistic, kir_logistic},
    {"erf", erf, erfl, kir_erf},
    {"sin", sin, sinl, NULL},
    {"cos", cos, cosl, NULL},
};

#define ROUTINE(name, type, function)                                                                        \
    static void name(void *out_results, const void *a, const void *b, int64_t lanes) {                       \
        (void)b;                                                                                             \
        for (int64_t i = 0; i < lanes; i++)                                                                  \
            ((type *)out_results)[i] = function(((const type *)a)[i]);                                       \
    }
ROUTINE(sines, float, sinf)
ROUTINE(cosines, float, cosf)
ROUTINE(long_sines, double, sin)
ROUTINE(long_cosines, double, cos)

typedef struct subject {
    which f;
    bool is_double;
    kernel_code *kernel;
} subject;

static subject build(fixture *test, which f, tz_dtype dtype, int lanes) {
    kir_function *function = kir_begin(test->work, test->target, lanes);
    kir_value i = kir_loop_begin(function, kir_word(function, 0), kir_word(function, BATCH), lanes, NULL, 0);
    kir_value x = kir_load(function, at(function, 0, dtype, i, 0));
    int first_routine = dtype == TZ_F64 ? 2 : 0;
    kir_value y = f == SIN   ? kir_sin(function, x, (kir_callee){first_routine, "sin"})
                  : f == COS ? kir_cos(function, x, (kir_callee){first_routine + 1, "cos"})
                             : functions[f].build(function, x);
    kir_store(function, at(function, 1, dtype, i, 0), y);
    kir_loop_end(function, NULL);
    return (subject){f, dtype == TZ_F64, compile(test, function)};
}

/* Zeros, infinities and NaN must be exact, and what is bounded by one must stay so. */
static double error_in_ulps(subject tried, double x, double actual) {
    long double exact = tried.is_double ? functions[tried.f].for_f64(x) : functions[tried.f].for_f32(x);
    double rounded = tried.is_double ? (double)exact : (float)exact;
    if (x == 0 || !isfinite(x) || !isfinite(rounded) || exact == 0)
        return same_scalar(TZ_F64, (scalar){.real = actual}, (scalar){.real = rounded}) ? 0 : INFINITY;
    if (actual == rounded)
        return 0;
    if (isnan(actual) || (tried.f >= TANH && fabs(actual) > 1))
        return INFINITY;
    int exponent = (int)max64(ilogbl(exact), (tried.is_double ? DBL_MIN_EXP : FLT_MIN_EXP) - 1);
    return (double)(fabsl(actual - exact) / ldexpl(tried.is_double ? DBL_EPSILON : FLT_EPSILON, exponent));
}

typedef union batch {
    float narrow[BATCH];
    double wide[BATCH];
} batch;

static double check_batch(subject tried, batch *inputs) {
    static batch results;
    tried.kernel(&(execution){.lane_routines = (lane_code *[]){sines, cosines, long_sines, long_cosines}},
                 (void *[]){inputs, &results}, 0, NULL);
    double worst = 0;
    for (int i = 0; i < BATCH; i++) {
        double x = tried.is_double ? inputs->wide[i] : inputs->narrow[i];
        double y = tried.is_double ? results.wide[i] : results.narrow[i];
        double error = error_in_ulps(tried, x, y);
        if (error > (tried.f != ERFC ? MOST_ULPS : tried.is_double ? 4 : 3.25))
            fail_msg("%s(%a) gave %a, which is %.2f ULP out", functions[tried.f].name, x, y, error);
        worst = error > worst ? error : worst;
    }
    return worst;
}

static void sweep(fixture *test, uint32_t step) {
    static batch inputs;
    for (which f = 0; f < FUNCTIONS; f++) {
        subject tried = build(test, f, TZ_F32, most_lanes(test, TZ_F32));
        double worst = 0;
        for (uint64_t next = 0; next <= UINT32_MAX;) {
            for (int i = 0; i < BATCH; i++, next += step)
                memcpy(&inputs.narrow[i], &(uint32_t){(uint32_t)next}, sizeof(float));
            worst = fmax(worst, check_batch(tried, &inputs));
        }
        print_message("%s: %.2f ULP\n", functions[f].name, worst);
    }
}

/* Every fourth is any bit pattern, and the others have the exponents at which the functions do something. */
static void sampled_doubles(fixture *test) {
    enum { BATCHES = 64 };
    static batch inputs;
    for (which f = 0; f < FUNCTIONS; f++) {
        subject tried = build(test, f, TZ_F64, most_lanes(test, TZ_F64));
        double worst = 0;
        for (uint64_t bits = 1, round = 0; round < BATCHES; round++) {
            for (int i = 0; i < BATCH; i++) {
                bits = bits * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
                double x = (scalar){.bits = bits}.real;
                inputs.wide[i] = i % 4 == 0
                                     ? x
                                     : ldexp(frexp(x, &(int){0}), (int)(bits >> 20 & (i % 4 == 1 ? 63 : 15)) -
                                                                      (i % 4 == 1 ? 30 : 5));
            }
            worst = fmax(worst, check_batch(tried, &inputs));
        }
        print_message("%s in f64: %.2f ULP\n", functions[f].name, worst);
    }
}

static void sampled_inputs(fixture *test) {
    sweep(test, SAMPLE_STEP);
}

static void every_input(fixture *test) {
    sweep(test, 1);
}

/* The neighbours of the edges and of multiples of pi / 2, with both signs. */
static void try_hard_inputs(fixture *test, tz_dtype dtype, const double *edges, int edge_count) {
    static batch inputs;
    for (int i = 0; i < BATCH; i++) {
        int point = i / 6;
        double x = point < edge_count ? edges[point] : M_PI_2 * (point % 2 ? point : 120 * point);
        double toward = i % 3 == 0 ? x : i % 3 == 1 ? 0 : INFINITY;
        double sign = i % 2 ? -1 : 1;
        if (dtype == TZ_F64)
            inputs.wide[i] = sign * nextafter(x, toward);
        else
            inputs.narrow[i] = (float)sign * nextafterf((float)x, (float)toward);
    }
    for (which f = 0; f < FUNCTIONS; f++)
        for (int lanes = 1; lanes <= most_lanes(test, dtype); lanes *= 2)
            check_batch(build(test, f, dtype, lanes), &inputs);
}

static void hard_inputs_at_every_lane_count(fixture *test) {
    static const double narrow[] = {0, INFINITY, NAN,    FLT_TRUE_MIN, FLT_MIN,  FLT_MAX,  1,
                                    4, 10,       0x1p17, 87.33654,     88.72284, 103.97208};
    static const double wide[] = {
        0,  INFINITY, NAN,    DBL_TRUE_MIN,      DBL_MIN,          DBL_MAX,          1,
        20, 27.2,     0x1p30, 708.3964185322641, 709.782712893384, 745.1332191019411};
    try_hard_inputs(test, TZ_F32, narrow, COUNT_OF(narrow));
    try_hard_inputs(test, TZ_F64, wide, COUNT_OF(wide));
}

int main(int argument_count, char **arguments) {
    static const target_test quick[] = {TARGET_TEST(sampled_inputs), TARGET_TEST(sampled_doubles),
                                        TARGET_TEST(hard_inputs_at_every_lane_count)};
    static const target_test exhaustive[] = {TARGET_TEST(every_input)};
    if (argument_count > 1 && strcmp(arguments[1], "--exhaustive") == 0)
        return run_on_targets(exhaustive, COUNT_OF(exhaustive));
    return run_on_targets(quick, COUNT_OF(quick));
}
