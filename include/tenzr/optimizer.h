/* Optimisers, clipping and schedules, over named sets. docs/training.md shows them at work.
 *
 * An optimiser's state is a set: "parameters.NAME" and the moments of each parameter, which must be real, and
 * "step", an i64 that counts the updates. A new state holds the parameters' own handles, so donating it
 * donates them. Moments have at least 32 bits. Those below 1e-30 (1e-280 in f64) become zero, because
 * denormals are slow; a variance does at a millionth of that.
 *
 * An update gives the next state, without any other entries that `state` had. `gradients` has an entry "NAME"
 * for each parameter, and `learning_rate` is a scalar. `options` may be NULL. */
#ifndef TENZR_OPTIMIZER_H
#define TENZR_OPTIMIZER_H

#include "types.h"

typedef struct tz_sgd_options {
    size_t size;         /* sizeof(tz_sgd_options) */
    double momentum;     /* velocity = momentum * velocity + gradient */
    bool nesterov;       /* step along momentum * velocity + gradient, instead of the velocity */
    double weight_decay; /* this times the parameter is added to its gradient */
    bool exempt_vectors; /* parameters of rank 0 and 1, such as biases, do not decay */
    const char *exempt;  /* nor do these parameters and groups, separated by commas */
} tz_sgd_options;

/* The moment is "velocity.NAME", which the state has only if there is momentum. */
TZ_API tz_set *tz_sgd_init(const tz_set *parameters, const tz_sgd_options *options);
TZ_API tz_set *tz_sgd_update(const tz_set *state, const tz_set *gradients, tz_tensor *learning_rate,
                             const tz_sgd_options *options);

/* Zero means the default, so ask for a beta or epsilon of nothing with DBL_MIN. Epsilon counts as at least
 * the gradient whose variance would become zero, which is 3e-17 in f32 with the default beta2. */
typedef struct tz_adam_options {
    size_t size;         /* sizeof(tz_adam_options) */
    double beta1;        /* 0.9 by default */
    double beta2;        /* 0.999 by default */
    double epsilon;      /* 1e-8 by default */
    double weight_decay; /* AdamW's: a parameter shrinks by this times the learning rate, past the moments */
    bool exempt_vectors; /* these two are as in tz_sgd_options */
    const char *exempt;
} tz_adam_options;

/* The moments are "mean.NAME" and "variance.NAME". */
TZ_API tz_set *tz_adam_init(const tz_set *parameters, const tz_adam_options *options);
TZ_API tz_set *tz_adam_update(const tz_set *state, const tz_set *gradients, tz_tensor *learning_rate,
                              const tz_adam_options *options);

/* The root of the sum of the squares of the entries, which must be real: f32, or f64 if one of them is. In
 * f32 a norm over 1.8e19 overflows to infinity, and clipping by that gives zeros. */
TZ_API tz_tensor *tz_global_norm(const tz_set *set);
/* The entries, scaled down alike if their global norm is over the positive `limit`. */
TZ_API tz_set *tz_clip_by_global_norm(const tz_set *set, double limit);

typedef enum tz_decay {
    TZ_DECAY_NONE,
    TZ_DECAY_LINEAR,
    TZ_DECAY_COSINE,       /* half a period */
    TZ_DECAY_EXPONENTIAL,  /* which needs a positive peak and end */
    TZ_DECAY_INVERSE_ROOT, /* peak * sqrt(warmup_steps / step), which needs a warm-up and has no end */
} tz_decay;

/* A line from 0 at step 0 to `peak` at `warmup_steps`, and then a decay that stays at `end` from
 * `total_steps` on. */
typedef struct tz_schedule {
    size_t size; /* sizeof(tz_schedule) */
    double peak;
    int64_t warmup_steps;
    tz_decay decay;
    int64_t total_steps; /* with the warm-up */
    double end;
} tz_schedule;

/* The f32 rate at each element of `step`. Given a state's "step" in a trace, one program serves all steps. */
TZ_API tz_tensor *tz_learning_rate(tz_tensor *step, const tz_schedule *schedule);

#endif
