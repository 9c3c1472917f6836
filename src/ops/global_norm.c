/* The norm of a whole set, and clipping by it (Pascanu, Mikolov and Bengio, 2013). */
#include "graph/set.h"
#include "ops/layer.h"

static tz_tensor *widened(tz_tensor *x) {
    return widened_for(x, layer_dtype(&x, 1));
}

static tz_tensor *norm_of(const char *op, const tz_set *set) {
    set_require(op, set);
    tz_tensor *squares = tz_zeros(TZ_F32, TZ_NO_DIMS);
    for (int i = 0; i < set->entries.count; i++) {
        const entry *member = &set->entries.at[i];
        REQUIRE(dtype_is(member->tensor->type.dtype, REALS), "%s: \"%s\" is %s, but should be real", op,
                member->name, TYPE_TEXT(&member->tensor->type));
        squares = tz_add(squares, tz_sum(tz_square(widened(member->tensor)), TZ_NO_DIMS, false));
    }
    return tz_sqrt(squares);
}

static tz_tensor *measure(arena *work, const void *set) {
    (void)work;
    return norm_of("global_norm", set);
}

tz_tensor *tz_global_norm(const tz_set *set) {
    return tensor_attempt(measure, set);
}

typedef struct clipping {
    const tz_set *set;
    double limit;
} clipping;

static void put_clipped(arena *work, tz_set *clipped, const void *data) {
    (void)work;
    const clipping *job = data;
    const char *op = "clip_by_global_norm";
    REQUIRE(job->limit > 0, "%s: the limit is %g, but should be positive", op, job->limit);
    tz_tensor *factor = tz_minimum(tz_div(tz_scalar(job->limit), norm_of(op, job->set)), tz_scalar(1));
    for (int i = 0; i < job->set->entries.count; i++) {
        const entry *member = &job->set->entries.at[i];
        tz_tensor *wide = widened(member->tensor);
        tz_tensor *scaled = tz_mul(wide, convert_to(factor, wide->type.dtype));
        tz_put(clipped, member->name, convert_to(scaled, layer_dtype(&member->tensor, 1)));
    }
}

tz_set *tz_clip_by_global_norm(const tz_set *set, double limit) {
    return set_attempt(put_clipped, &(clipping){set, limit});
}
