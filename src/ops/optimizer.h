/* What optimisers share: the layout of their state, and the checks of an update. All of it needs an attempt.
 */
#ifndef OPS_OPTIMIZER_H
#define OPS_OPTIMIZER_H

#include "graph/set.h"
#include "ops/layer.h"

/* The arguments of a public init. */
typedef struct start_call {
    const tz_set *parameters;
    const void *options;
} start_call;

/* The first state, with zeros in each of the `count` groups of moments. */
void optimizer_start(arena *work, const char *op, const tz_set *parameters, const char *const *moments,
                     int count, tz_set *out_state);

/* The arguments of a public update. */
typedef struct update_call {
    const char *op;
    const tz_set *state;
    const tz_set *gradients;
    tz_tensor *learning_rate;
    const void *options;
} update_call;

typedef struct decay_rule {
    double rate;
    bool exempt_vectors;
    const char *exempt;
} decay_rule;

/* A parameter during an update. Its value and its gradient have the dtype of its moments. */
typedef struct trainee {
    const char *name;
    tz_dtype stored_dtype;
    tz_tensor *value;
    tz_tensor *gradient;
    double decay;
} trainee;

typedef struct state_update {
    arena *work;
    const update_call *call;
    tz_tensor *step; /* counting this one */
    trainee *trainees;
    int count;
    tz_set *next;
} state_update;

/* Checks the call. The optimiser then fills `next` in the order of the first state. */
state_update update_begin(arena *work, const update_call *call, decay_rule decay, tz_set *next);
/* Below this, a moment becomes zero. */
double negligible_moment(tz_dtype dtype, bool is_square);
/* keep * moment + sample, for the parameter's moment in `group`. */
tz_tensor *next_moment(const state_update *update, const trainee *parameter, const char *group, double keep,
                       tz_tensor *sample, bool is_square);
void put_parameter(const state_update *update, const trainee *parameter, tz_tensor *value);
void put_moment(const state_update *update, const trainee *parameter, const char *group, tz_tensor *moment);

#endif
