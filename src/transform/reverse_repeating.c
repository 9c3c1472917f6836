/* Reverse mode through a loop of unknown length, in static memory. The forward loop only counts its trips.
 * The backward loop needs the carries of each trip in turn, last first, and gets them by running the body
 * again from a stack of snapshots.
 *
 * The snapshots are placed as in Griewank's binomial schedule (1992): with s of them to spare, C(s + r, r)
 * trips are reversed with none run more than r times over. So 31 trips are run again once, 496 at most twice,
 * 5,456 three times and a million seven times. */
#include "transform/reverse.h"

enum { SNAPSHOTS = 32, MOST_REPEATS = 8 };

/* After the snapshots of each carry come these. */
enum {
    POSITIONS, /* for each snapshot, the trips that were run before it */
    TOP,       /* the newest snapshot */
    END,       /* the trips that are yet to be reversed */
    BOOKKEEPING
};

typedef struct reversal {
    const jvp_site *site;
    const txpr *body;
    int count;
    tensor_array active;
    tz_tensor *trips;
} reversal;

static tensor_array test(arena *work, tz_tensor *const *carries, const void *data) {
    return program_apply(work, ((const reversal *)data)->site->op->regions[0], carries);
}

static tensor_array step(arena *work, tz_tensor *const *carries, const void *data) {
    return program_apply(work, ((const reversal *)data)->body, carries);
}

static tensor_array step_and_count(arena *work, tz_tensor *const *carries, const void *data) {
    tensor_array next = step(work, carries, data);
    PUSH(work, next, tz_add(carries[next.count], tz_integer(1)));
    return next;
}

/* A carry that never changes has no snapshots. */
static tensor_array newest_carries(arena *work, const reversal *job, tz_tensor *const *stack) {
    tensor_array carries = primals_of(work, job->site->operands, job->count);
    for (int i = 0; i < job->count; i++)
        carries.at[i] = stack[i] ? row_at(stack[i], stack[job->count + TOP]) : carries.at[i];
    return carries;
}

/* The trips from the newest snapshot to the end. */
static tz_tensor *distance_of(tz_tensor *const *books) {
    return tz_sub(books[END], row_at(books[POSITIONS], books[TOP]));
}

/* How far on the next snapshot goes: distance * r / (s + r), for the least r that is enough. The last place
 * on the stack is not spare, because it is for the trip that is being reversed. */
static tz_tensor *stride_for(tz_tensor *const *books) {
    tz_tensor *distance = distance_of(books);
    tz_tensor *spare = convert_to(tz_sub(tz_integer(SNAPSHOTS - 2), books[TOP]), TZ_F64);
    tz_tensor *trips = convert_to(distance, TZ_F64);
    tz_tensor *reach = full_like(trips, 1);
    tz_tensor *repeats = reach;
    for (int r = 1; r < MOST_REPEATS; r++) {
        reach = tz_mul(reach, tz_mul(tz_add(spare, tz_scalar(r)), tz_scalar(1.0 / r)));
        repeats = tz_add(repeats, tz_less(reach, trips));
    }
    tz_tensor *stride = tz_ceil(tz_div(tz_mul(trips, repeats), tz_add(spare, repeats)));
    return tz_minimum(convert_to(stride, TZ_I64), tz_sub(distance, tz_integer(1)));
}

static tensor_array is_behind(arena *work, tz_tensor *const *stack, const void *data) {
    return TENSOR_ARRAY(work,
                        tz_greater(distance_of(stack + ((const reversal *)data)->count), tz_integer(1)));
}

static tensor_array push_snapshot(arena *work, tz_tensor *const *stack, const void *data) {
    const reversal *job = data;
    tz_tensor *const *books = stack + job->count;
    tz_tensor *from = row_at(books[POSITIONS], books[TOP]);
    tz_tensor *to = tz_add(from, stride_for(books));
    tz_tensor *top = tz_add(books[TOP], tz_integer(1));
    tensor_array next =
        loop_for(work, from, to, newest_carries(work, job, stack), (region_recipe){step, job});
    for (int i = 0; i < job->count; i++)
        next.at[i] = stack[i] ? with_row(stack[i], top, next.at[i]) : NULL;
    return tensors_join(work, next, TENSOR_ARRAY(work, with_row(books[POSITIONS], top, to), top, books[END]));
}

static tensor_array has_more(arena *work, tz_tensor *const *stack, const void *data) {
    return TENSOR_ARRAY(work, tz_greater(stack[((const reversal *)data)->count + END], tz_integer(0)));
}

/* The cotangents follow the stack. */
static tensor_array step_back(arena *work, tz_tensor *const *state, const void *data) {
    const reversal *job = data;
    tensor_array stack = tensor_array_of(work, state, job->count + BOOKKEEPING);
    stack = loop_while(work, stack, (region_recipe){is_behind, job}, (region_recipe){push_snapshot, job});
    tensor_array cotangents = vjp_program(work, job->body, newest_carries(work, job, stack.at).at,
                                          tensors_present(work, job->active), state + stack.count);
    tz_tensor **books = stack.at + job->count;
    books[TOP] = tz_sub(books[TOP], tz_integer(1));
    books[END] = tz_sub(books[END], tz_integer(1));
    return tensors_join(work, stack, cotangents);
}

static tensor_array run_back(arena *work, tz_tensor *const *cotangents, const void *data) {
    const reversal *job = data;
    tz_tensor *bottom = tz_zeros(TZ_I32, TZ_NO_DIMS);
    tensor_array stack = tensors_absent(work, job->count);
    for (int i = 0; i < job->count; i++) {
        tz_tensor *first = job->site->operands[i].primal;
        if (!txpr_passes_through(job->body, i))
            stack.at[i] = with_row(rows_like(&first->type, SNAPSHOTS), bottom, first);
    }
    stack = tensors_join(work, stack,
                         TENSOR_ARRAY(work, tz_zeros(TZ_I64, TZ_DIMS(SNAPSHOTS)), bottom, job->trips));
    tensor_array last =
        loop_while(work, tensors_join(work, stack, tensors_filled(work, cotangents, job->active)),
                   (region_recipe){has_more, job}, (region_recipe){step_back, job});
    return tensor_array_of(work, last.at + stack.count, job->count);
}

void reverse_by_repeating(const jvp_site *site, tensor_array active) {
    reversal job = {site, site->op->regions[1], site->count, active, NULL};
    tensor_array carries = primals_of(site->work, site->operands, site->count);
    PUSH(site->work, carries, tz_zeros(TZ_I64, TZ_NO_DIMS));
    carries =
        loop_while(site->work, carries, (region_recipe){test, &job}, (region_recipe){step_and_count, &job});
    for (int i = 0; i < site->count; i++)
        site->results[i].primal = carries.at[i];
    job.trips = carries.at[site->count];
    jvp_by_pullback(site, (region_recipe){run_back, &job});
}
