/* Reverse mode through a loop of known length. The forward loop stacks the residuals that vary and cannot
 * cheaply be had again, and a second loop takes the trips backward.
 *
 * A scan needs nothing of its own. Its sequences are carries that are read or written a row at a time, and so
 * are their cotangents. */
#include "passes/passes.h"
#include "transform/reverse.h"

/* A loop that would keep more is repeated instead. */
static const double MOST_STACKED_BYTES = 8.0 * (1 << 30);

/* How the backward loop comes by a variable of the forward step. */
typedef enum origin {
    LOST,
    FIXED,      /* the same in every trip, and computed outside */
    COUNTED,    /* a carry that follows from the trip's number */
    RECOMPUTED, /* cheaply, from others that are not lost */
    STACKED,
} origin;

typedef struct reversal {
    const jvp_site *site;
    tensor_array active;
    int64_t trips;
    const txpr *step;   /* from the carries to the next ones, and then the residuals */
    const txpr *linear; /* the body's */
    origin *origins;    /* for each variable of `step` */
    tensor_array fixed; /* the same */
    int_array stacked;
    tz_tensor **stacks;
} reversal;

static int64_t count_trips(const jvp_site *site) {
    int64_t end;
    int64_t trips;
    scalar first;
    int counter = loop_counter(site->op, &end);
    if (counter == ABSENT || !is_splat(site->operands[counter].primal, &first) ||
        __builtin_sub_overflow(end, first.integer, &trips) || trips > LARGEST_SIZE)
        return ABSENT;
    return max64(trips, 0);
}

static tensor_array linearize_body(arena *work, tz_tensor *const *carries, const void *data) {
    reversal *job = (reversal *)data;
    const bool *is_active = tensors_present(work, job->active);
    linearization found = linearize(work, job->site->op->regions[1], carries, is_active, is_active);
    job->linear = txpr_hold(job->site->work, found.linear);
    return tensors_join(work, found.outputs, found.residuals);
}

static bool is_cheap(tz_op_kind kind) {
    return op_is(kind, ELEMENTWISE) ? !op_is(kind, COSTLY)
                                    : op_table[kind].category == TZ_CATEGORY_VIEW ||
                                          op_table[kind].category == TZ_CATEGORY_CONSTANT;
}

/* The residuals. For one that is a view, it is enough to have what it views, if that is no larger. */
static bool *find_needed(arena *work, const reversal *job) {
    const txpr *step = job->step;
    bool *is_needed = NEW(work, bool, step->variables.count);
    for (int i = job->site->count; i < step->outputs.count; i++)
        is_needed[step->outputs.at[i]] = true;
    for (int number = step->instructions.count - 1; number >= 0; number--) {
        const instruction *view = &step->instructions.at[number];
        if (op_is(view->op.kind, REARRANGES) && is_needed[view->result] &&
            type_elements(operand_type(step, view, 0)) <= type_elements(txpr_type(step, view->result)))
            is_needed[view->operands[0]] = true;
    }
    return is_needed;
}

static void set_origin(reversal *job, int value, origin found, const bool *is_needed) {
    job->origins[value] = found == LOST && is_needed[value] ? STACKED : found;
    if (job->origins[value] == STACKED)
        PUSH(job->site->work, job->stacked, value);
}

/* A cheap op stays in the loops even if it is invariant, since it fuses there. An op that may fail or never
 * end is not run for a loop with no trips. */
static origin origin_of(const reversal *job, const instruction *next, bool *is_invariant) {
    bool are_available = true;
    bool are_invariant = job->trips > 0 && !operation_has_effects(&next->op);
    for (int i = 0; i < next->operand_count; i++) {
        are_available &= job->origins[next->operands[i]] != LOST;
        are_invariant &= is_invariant[next->operands[i]];
    }
    for (int i = 0; i < next->result_count; i++)
        is_invariant[next->result + i] = are_invariant;
    return are_available && is_cheap(next->op.kind) ? RECOMPUTED : are_invariant ? FIXED : LOST;
}

/* Returns which variables are invariant. */
static bool *choose_origins(arena *work, reversal *job) {
    const txpr *step = job->step;
    const txpr *body = job->site->op->regions[1];
    const bool *is_needed = find_needed(work, job);
    bool *is_invariant = NEW(work, bool, step->variables.count);
    job->origins = NEW(work, origin, step->variables.count);
    for (int i = 0; i < step->inputs.count; i++) {
        scalar increment;
        bool is_fixed = is_invariant[step->inputs.at[i]] =
            i >= job->site->count || txpr_passes_through(body, i);
        set_origin(job, step->inputs.at[i],
                   is_fixed                             ? FIXED
                   : loop_advances(body, i, &increment) ? COUNTED
                                                        : LOST,
                   is_needed);
    }
    for (int number = 0; number < step->instructions.count; number++) {
        const instruction *next = &step->instructions.at[number];
        origin found = origin_of(job, next, is_invariant);
        for (int i = 0; i < next->result_count; i++)
            set_origin(job, next->result + i, found, is_needed);
    }
    return is_invariant;
}

static double stacked_bytes(const reversal *job) {
    double bytes = 0;
    for (int i = 0; i < job->stacked.count; i++)
        bytes += (double)type_bytes(txpr_type(job->step, job->stacked.at[i]));
    return bytes * (double)job->trips;
}

static void build(arena *work, const instruction *next, tz_tensor **values) {
    tensor_array operands = tensors_absent(work, next->operand_count);
    for (int i = 0; i < operands.count; i++)
        operands.at[i] = values[next->operands[i]];
    tensor_array results = primitive_all(work, &next->op, operands.at, operands.count);
    for (int i = 0; i < results.count; i++)
        values[next->result + i] = results.at[i];
}

static void compute_fixed(arena *work, reversal *job, tensor_array inputs, const bool *is_invariant) {
    const txpr *step = job->step;
    job->fixed = tensors_absent(work, step->variables.count);
    for (int i = 0; i < inputs.count; i++)
        job->fixed.at[step->inputs.at[i]] = inputs.at[i];
    for (int number = 0; number < step->instructions.count; number++) {
        const instruction *next = &step->instructions.at[number];
        if (next->result_count > 0 && is_invariant[next->result])
            build(work, next, job->fixed.at);
    }
    for (int value = 0; value < step->variables.count; value++)
        job->fixed.at[value] = job->origins[value] == FIXED ? job->fixed.at[value] : NULL;
}

/* The variables that are fixed or counted. */
static tz_tensor **values_in_trip(arena *work, const reversal *job, tz_tensor *trip) {
    tz_tensor **values = tensor_array_of(work, job->fixed.at, job->fixed.count).at;
    for (int i = 0; i < job->site->count; i++) {
        int value = job->step->inputs.at[i];
        tz_tensor *first = job->site->operands[i].primal;
        scalar increment;
        if (job->origins[value] == COUNTED && loop_advances(job->site->op->regions[1], i, &increment))
            values[value] =
                tz_add(first, tz_mul(convert_to(trip, first->type.dtype), splat(&first->type, increment)));
    }
    return values;
}

/* The carries are the loop's own, and then the stacks. */
static tensor_array step_forward(arena *work, tz_tensor *const *carries, const void *data) {
    const reversal *job = data;
    const txpr *step = job->step;
    int count = job->site->count;
    tz_tensor *trip = carries[count + job->stacked.count];
    tz_tensor **values = values_in_trip(work, job, trip);
    for (int i = 0; i < count; i++)
        values[step->inputs.at[i]] = values[step->inputs.at[i]] ? values[step->inputs.at[i]] : carries[i];
    for (int number = 0; number < step->instructions.count; number++) {
        const instruction *next = &step->instructions.at[number];
        if (next->result_count == 0 || !values[next->result])
            build(work, next, values);
    }
    tensor_array next = {0};
    for (int i = 0; i < count; i++)
        PUSH(work, next,
             txpr_passes_through(job->site->op->regions[1], i) ? carries[i] : values[step->outputs.at[i]]);
    for (int i = 0; i < job->stacked.count; i++)
        PUSH(work, next, with_row(carries[count + i], trip, values[job->stacked.at[i]]));
    return next;
}

static void run_forward(arena *work, reversal *job) {
    const jvp_site *site = job->site;
    tensor_array carries = primals_of(work, site->operands, site->count);
    for (int i = 0; i < job->stacked.count; i++)
        PUSH(work, carries, rows_like(txpr_type(job->step, job->stacked.at[i]), job->trips));
    carries = loop_times(work, job->trips, carries, (region_recipe){step_forward, job});
    for (int i = 0; i < site->count; i++)
        site->results[i].primal = carries.at[i];
    job->stacks = carries.at + site->count;
}

/* The cotangent of a carry that passes through is the total that the trips add to. */
static tensor_array step_back(arena *work, tz_tensor *const *cotangents, const void *data) {
    const reversal *job = data;
    const txpr *step = job->step;
    tz_tensor *trip = tz_sub(tz_integer(job->trips - 1), cotangents[job->site->count]);
    tz_tensor **values = values_in_trip(work, job, trip);
    for (int i = 0; i < job->stacked.count; i++)
        values[job->stacked.at[i]] = row_at(job->stacks[i], trip);
    for (int number = 0; number < step->instructions.count; number++) {
        const instruction *next = &step->instructions.at[number];
        if (next->result_count > 0 && job->origins[next->result] == RECOMPUTED)
            build(work, next, values);
    }
    tensor_array residuals = {0};
    for (int i = job->site->count; i < step->outputs.count; i++)
        PUSH(work, residuals, values[step->outputs.at[i]]);
    return pull_back(work, job->linear, residuals, cotangents);
}

static tensor_array run_back(arena *work, tz_tensor *const *cotangents, const void *data) {
    const reversal *job = data;
    return loop_times(work, job->trips, tensors_filled(work, cotangents, job->active),
                      (region_recipe){step_back, job});
}

bool reverse_by_stacking(const jvp_site *site, tensor_array active) {
    arena *work = site->work;
    reversal job = {site, active, .trips = count_trips(site)};
    if (job.trips == ABSENT)
        return false;
    tensor_array first = primals_of(work, site->operands, site->count);
    lowered traced =
        region_trace_like(work, "while", first.at, first.count, (region_recipe){linearize_body, &job});
    job.step = optimize_for_transform(work, traced.program);
    const bool *is_invariant = choose_origins(work, &job);
    if (stacked_bytes(&job) > MOST_STACKED_BYTES)
        return false;
    compute_fixed(work, &job, region_operands(work, &traced, first.at, first.count), is_invariant);
    run_forward(work, &job);
    jvp_by_pullback(site, (region_recipe){run_back, &job});
    return true;
}
