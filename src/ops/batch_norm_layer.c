/* Batch norm as a layer, with running statistics. */
#include "graph/set.h"
#include "ops/batch_norm.h"
#include "ops/layer.h"

static void put_first_statistics(arena *work, tz_set *statistics, const void *type) {
    (void)work;
    const tensor_type *vector = type;
    type_check("batch_norm_init", vector);
    tz_put(statistics, "mean", tz_zeros(vector->dtype, vector->shape));
    tz_put(statistics, "variance", tz_full(vector->dtype, vector->shape, 1));
}

tz_set *tz_batch_norm_init(int64_t features) {
    return set_attempt(put_first_statistics, &(tensor_type){TZ_F32, TZ_DIMS(features)});
}

typedef struct request {
    const char *op;
    tz_tensor *x;
    tz_tensor *scale;
    tz_tensor *bias;
    const tz_set *statistics;
    const tz_batch_norm_options *options;
    tz_set *updated; /* the statistics again, in training */
} request;

static tz_batch_norm_options read_options(const request *job) {
    tz_batch_norm_options options;
    require_passed(check_options(job->op, &options, sizeof options, job->options));
    options.momentum = options.momentum == 0 ? 0.9 : options.momentum;
    options.epsilon = options.epsilon == 0 ? 1e-5 : options.epsilon;
    REQUIRE(options.momentum > 0 && options.momentum <= 1 && options.epsilon > 0,
            "%s: the momentum, %g, should be from 0 to 1, and epsilon, %g, positive", job->op,
            options.momentum, options.epsilon);
    return options;
}

static tz_tensor *feature_vector(const request *job, const batch_norm *layer, const char *what,
                                 tz_tensor *vector) {
    require_passed(check_norm_features(job->op, what, vector, job->x, layer->feature_axis));
    return convert_to(vector, layer->x->type.dtype);
}

static tz_tensor *statistic(const request *job, const batch_norm *layer, const char *name) {
    if (!tz_has(job->statistics, name))
        fail(TZ_NOT_FOUND, "%s: the statistics have no \"%s\"", job->op, name);
    tz_tensor *running = tz_get(job->statistics, name);
    REQUIRE(dtype_is(running->type.dtype, REALS), "%s: the %s is %s, but should be real", job->op, name,
            TYPE_TEXT(&running->type));
    return feature_vector(job, layer, name, running);
}

static void put_moving_average(tz_set *statistics, const char *name, tz_tensor *measured, double momentum) {
    tz_tensor *running = tz_get(statistics, name);
    tz_tensor *moved =
        tz_add(tz_mul(running, tz_scalar(momentum)), tz_mul(measured, tz_scalar(1 - momentum)));
    tz_put(statistics, name, tz_stop_gradient(convert_to(moved, running->type.dtype)));
}

static tz_tensor *normalise(arena *work, const void *data) {
    (void)work;
    const request *job = data;
    tz_batch_norm_options options = read_options(job);
    batch_norm layer = {.feature_axis = options.channels_first ? 1 : -1, .epsilon = options.epsilon};
    require_passed(check_not_complex(job->op, &job->x, 1));
    require_passed(check_axis(job->op, job->x, &layer.feature_axis));
    set_require(job->op, job->statistics);

    tz_dtype dtype = layer_dtype(TENSORS(job->x, job->scale, job->bias));
    tz_dims features = TZ_DIMS(job->x->type.shape.at[layer.feature_axis]);
    layer.x = widened_for(job->x, dtype);
    tensor_require(job->op, layer.x);
    layer.scale = feature_vector(job, &layer, "scale", job->scale ? job->scale : tz_full(dtype, features, 1));
    tz_tensor *bias = feature_vector(job, &layer, "bias", job->bias ? job->bias : tz_zeros(dtype, features));
    layer.mean = statistic(job, &layer, "mean");
    layer.variance = statistic(job, &layer, "variance");
    if (job->updated) {
        REQUIRE(type_elements(&layer.x->type) > 0, "%s: %s has no elements to measure", job->op,
                TYPE_TEXT(&job->x->type));
        batch_norm_measure(&layer);
        put_moving_average(job->updated, "mean", layer.mean, options.momentum);
        put_moving_average(job->updated, "variance", layer.variance, options.momentum);
    }
    return convert_to(batch_norm_apply(&layer, bias), dtype);
}

tz_tensor *tz_batch_norm(tz_tensor *x, tz_tensor *scale, tz_tensor *bias, const tz_set *statistics,
                         const tz_batch_norm_options *options) {
    return tensor_attempt(normalise, &(request){"batch_norm", x, scale, bias, statistics, options, NULL});
}

tz_tensor *tz_batch_norm_training(tz_tensor *x, tz_tensor *scale, tz_tensor *bias, tz_set *statistics,
                                  const tz_batch_norm_options *options) {
    return tensor_attempt(normalise,
                          &(request){"batch_norm_training", x, scale, bias, statistics, options, statistics});
}
