/* One op of each kind. They register themselves, in a program or in a library for `tenzr --load`. */
#include <math.h>
#include <stdio.h>
#include <tenzr/tenzr.h>

/* A composition of other ops fuses, differentiates and vectorises by itself. */
static tz_tensor *compose_mish(tz_tensor *const *inputs, int count, void *user) {
    return tz_mul(inputs[0], tz_tanh(tz_softplus(inputs[0])));
}

TZ_REGISTER_OP(mish, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .compose = compose_mish)

/* So does a StableHLO or CHLO op that is given by its name. */
TZ_REGISTER_OP(digamma, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .stablehlo_name = "chlo.digamma")

/* A kernel is plain C. This one solves Kepler's equation, M = E - e sin E, for the anomaly E. */
static tz_status kepler_kernel(const tz_array *inputs, int count, const tz_array *result, tz_error *error,
                               void *user) {
    const double *mean = inputs[0].data;
    const double *eccentricity = inputs[1].data;
    double *anomaly = result->data;
    int64_t elements = 1;
    for (int axis = 0; axis < result->shape.count; axis++)
        elements *= result->shape.at[axis];
    for (int64_t i = 0; i < elements; i++) {
        double e = eccentricity[i];
        if (!(e >= 0 && e < 1)) {
            snprintf(error->message, sizeof error->message, "an eccentricity of %g is not an ellipse's", e);
            return TZ_INVALID_ARGUMENT;
        }
        /* Newton's method converges from the far end of the orbit, whatever the eccentricity. */
        double x = (2 * floor(mean[i] / (2 * M_PI)) + 1) * M_PI;
        for (int round = 0; round < 40; round++)
            x -= (x - e * sin(x) - mean[i]) / (1 - e * cos(x));
        anomaly[i] = x;
    }
    return TZ_OK;
}

static tz_status kepler_dtype(const tz_dtype *inputs, int count, tz_dtype *out_dtype, tz_error *error,
                              void *user) {
    *out_dtype = TZ_F64;
    if (inputs[0] == TZ_F64)
        return TZ_OK;
    snprintf(error->message, sizeof error->message, "it takes only f64");
    return TZ_UNSUPPORTED;
}

/* dE = (dM + de sin E) / (1 - e cos E). It serves both modes, and none of the rounds is differentiated. */
static tz_tensor *kepler_jvp(tz_tensor *const *inputs, int count, tz_tensor *anomaly,
                             tz_tensor *const *tangents, void *user) {
    return tz_div(tz_add(tangents[0], tz_mul(tangents[1], tz_sin(anomaly))),
                  tz_sub(tz_scalar(1), tz_mul(inputs[1], tz_cos(anomaly))));
}

static int kepler_emit(char *out_text, size_t capacity, tz_emit_value result, const tz_emit_value *inputs,
                       int count, void *user) {
    return snprintf(out_text, capacity, "%s = stablehlo.custom_call @kepler(%s, %s) : (%s, %s) -> %s",
                    result.name, inputs[0].name, inputs[1].name, inputs[0].type, inputs[1].type, result.type);
}

/* As an elementwise op it needs no shape callback, and no batching rule. */
TZ_REGISTER_OP(kepler, .category = TZ_CATEGORY_BINARY_ELEMENTWISE, .dtype = kepler_dtype,
               .kernel = kepler_kernel, .jvp = kepler_jvp, .emit = kepler_emit)
