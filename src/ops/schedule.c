/* Learning rates as functions of the step. They are worked out in f64, which counts steps exactly. */
#include "ops/layer.h"

#include <math.h>

/* What is wrong with the schedule, or NULL. */
static const char *flaw(const tz_schedule *schedule) {
    if ((unsigned)schedule->decay > TZ_DECAY_INVERSE_ROOT)
        return "its decay is unknown";
    if (!isfinite(schedule->peak) || !isfinite(schedule->end) || schedule->warmup_steps < 0)
        return "its rates should be finite, and its warm-up 0 steps or more";
    if (schedule->decay == TZ_DECAY_INVERSE_ROOT)
        return schedule->warmup_steps > 0 ? NULL : "an inverse root needs a warm-up";
    if (schedule->decay != TZ_DECAY_NONE && schedule->total_steps <= schedule->warmup_steps)
        return "a decay needs more steps than the warm-up has";
    if (schedule->decay == TZ_DECAY_EXPONENTIAL && !(schedule->peak > 0 && schedule->end > 0))
        return "an exponential decay needs a positive peak and end";
    return NULL;
}

/* From 0 at the end of the warm-up to 1 at the end of the decay. */
static tz_tensor *progress(tz_tensor *step, const tz_schedule *schedule) {
    tz_tensor *decayed_steps = tz_sub(step, tz_integer(schedule->warmup_steps));
    return tz_minimum(tz_div(decayed_steps, tz_integer(schedule->total_steps - schedule->warmup_steps)),
                      tz_scalar(1));
}

/* The end, and `share` of the way from there to the peak. */
static tz_tensor *toward_peak(tz_tensor *share, const tz_schedule *schedule) {
    return tz_add(tz_mul(share, tz_scalar(schedule->peak - schedule->end)), tz_scalar(schedule->end));
}

static tz_tensor *after_warmup(tz_tensor *step, const tz_schedule *schedule) {
    tz_tensor *peak = tz_scalar(schedule->peak);
    switch (schedule->decay) {
    case TZ_DECAY_LINEAR:
        return toward_peak(tz_sub(tz_scalar(1), progress(step, schedule)), schedule);
    case TZ_DECAY_COSINE: {
        tz_tensor *cosine = tz_cos(tz_mul(progress(step, schedule), tz_scalar(M_PI)));
        return toward_peak(tz_mul(tz_add(cosine, tz_scalar(1)), tz_scalar(0.5)), schedule);
    }
    case TZ_DECAY_EXPONENTIAL:
        return tz_mul(
            peak, tz_exp(tz_mul(progress(step, schedule), tz_scalar(log(schedule->end / schedule->peak)))));
    case TZ_DECAY_INVERSE_ROOT:
        return tz_mul(peak, tz_sqrt(tz_div(tz_integer(schedule->warmup_steps), step)));
    default:
        return peak;
    }
}

tz_tensor *tz_learning_rate(tz_tensor *step, const tz_schedule *schedule) {
    const char *op = "learning_rate";
    tz_schedule read;
    tz_tensor *failure = check_not_complex(op, &step, 1);
    failure = failure ? failure : check_options(op, &read, sizeof read, schedule);
    if (failure)
        return failure;
    if (!schedule)
        return INVALID("%s: its schedule is NULL", op);
    if (flaw(&read))
        return INVALID("%s: the schedule goes to %g in %lld steps and to %g by step %lld, but %s", op,
                       read.peak, (long long)read.warmup_steps, read.end, (long long)read.total_steps,
                       flaw(&read));
    step = tz_maximum(convert_to(step, TZ_F64), tz_scalar(0));
    tz_tensor *warming = tz_mul(step, tz_scalar(read.peak / (double)max64(read.warmup_steps, 1)));
    tz_tensor *is_warming = tz_less(step, tz_integer(read.warmup_steps));
    return convert_to(tz_select(is_warming, warming, after_warmup(step, &read)), TZ_F32);
}
