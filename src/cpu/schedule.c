/* The order of a nest's loops, and their cuts into blocks and tasks. */
#include "cpu/schedule.h"

#include <math.h>

/* Waking a thread's attention costs about a microsecond, and moves cache lines between cores. */
enum { LEAST_CYCLES_FOR_THREADS = 12000, LEAST_CYCLES_FOR_TASK = 4000, TASKS_FOR_THREAD = 8 };
/* A block of a sum, in bytes of one lane. It bounds both the rounding error and the panel that a tile reads.
 */
enum { BLOCK_BYTES = 4096 };
/* In elements. Cutting the rows to fit it would make tasks pack the same panels, so then it may be larger. */
enum { LARGEST_STASH = 1 << 14, LARGEST_STASH_BESIDE_PANELS = 1 << 16 };

static void append_kind(axis_list *list, const nest *loops, axis_kind kind, int except) {
    for (int axis = 0; axis < loops->axis_count; axis++)
        if (loops->kinds[axis] == kind && loops->sizes[axis] > 1 && axis != except)
            axis_list_add(list, axis);
}

static bool is_parallel(const nest *loops, int axis) {
    return axis != ABSENT && loops->kinds[axis] == PARALLEL;
}

static bool writes_panels(const nest *loops) {
    return loops->stores.at->element.panel_step != 0;
}

/* A contraction keeps a few rows of one factor in the nearest cache while the panels of the other pass by.
 * Tasks that are neighbours share those panels, and go to the thread that packed them. In a band all the rows
 * are few, so each panel is read only once. */
static void order_loops(schedule *order, const nest *loops) {
    int vector_axis = order->tile.vector_axis;
    bool is_by_panels = is_parallel(loops, vector_axis) && (is_contraction(loops) || writes_panels(loops));
    bool panels_lead = is_by_panels && is_contraction(loops) && loops->is_guest;
    append_kind(&order->outer_axes, loops, ORDERED, ABSENT);
    if (panels_lead)
        axis_list_add(&order->outer_axes, vector_axis);
    append_kind(&order->outer_axes, loops, PARALLEL, is_by_panels ? vector_axis : ABSENT);
    append_kind(&order->inner_axes, loops, REDUCED, ABSENT);
    if (is_by_panels && !panels_lead) {
        axis_list_add(&order->outer_axes, vector_axis);
        axis_list_add(&order->task_axes, vector_axis);
    }
    append_kind(&order->task_axes, loops, PARALLEL, is_by_panels ? vector_axis : ABSENT);
    if (loops->is_guest)
        order->task_axes = loops->given_axes;
}

/* It takes this many totals to keep the multiply-add units busy. */
static int chains_for(const nest *loops, const tiling *tile, int axis) {
    enum { TOTALS_IN_FLIGHT = 8, MOST_CHAINS = 4, SHORTEST = 32 };
    if (!is_contraction(loops) || loops->keeps_order || loops->sizes[axis] < SHORTEST)
        return 1;
    return (int)clamp64(TOTALS_IN_FLIGHT / (tile->rows * tile->vectors), 1, MOST_CHAINS);
}

static void unroll(schedule *order, const nest *loops) {
    enum { MOST_UNROLLED = 4, LARGEST_BODY = 320 };
    if (order->inner_axes.count == 0)
        return;
    int axis = order->inner_axes.at[order->inner_axes.count - 1];
    int64_t body = (int64_t)order->tile.rows * order->tile.vectors *
                   (loops->inner_terms.count + (loops->is_running ? loops->outer_terms.count : 0));
    int64_t most = clamp64(LARGEST_BODY / body, 1, MOST_UNROLLED);
    if (axis == order->tile.vector_axis)
        return;
    order->chains = chains_for(loops, &order->tile, axis);
    for (int64_t step = 2; step <= most; step++)
        if (loops->sizes[axis] % step == 0)
            order->steps[axis] = step;
    if (order->chains > 1)
        order->steps[axis] = order->chains;
}

/* Into `parts` chunks, or as near as whole tiles allow. */
static void cut(schedule *order, const nest *loops, int axis, int64_t parts) {
    order->chunks[axis] =
        min64(order->chunks[axis], round_up(divide_up(loops->sizes[axis], parts), order->steps[axis]));
}

static int64_t chunk_count(const schedule *order, const nest *loops, int axis) {
    return divide_up(loops->sizes[axis], order->chunks[axis]);
}

static int64_t block_length(const nest *loops) {
    return BLOCK_BYTES / max64(4, (int64_t)tz_dtype_size(loops->accumulators.at->dtype));
}

static void block_sum(schedule *order, const nest *loops) {
    int vector_axis = order->tile.vector_axis;
    if (order->inner_axes.count == 0 || loops->keeps_order)
        return;
    int axis = order->inner_axes.at[0];
    int64_t chain =
        nest_volume(loops, REDUCED) /
        (vector_axis == ABSENT || is_parallel(loops, vector_axis) ? 1 : order->steps[vector_axis]);
    if (2 * chain > 3 * block_length(loops))
        cut(order, loops, axis, divide_up(chain, block_length(loops)));
    if (order->streams_matrix)
        cut(order, loops, axis, divide_up(chain, STREAMS));
    /* Packing may transpose squares along it. */
    if (order->chunks[axis] > (int64_t)4 * MOST_LANES)
        order->chunks[axis] = round_up(order->chunks[axis], MOST_LANES * order->steps[axis]);
    order->is_blocked = chunk_count(order, loops, axis) > 1;
}

/* Half of the cache is for the panels, and the rest for all that streams past them. */
static void fit_panels(schedule *order, const nest *loops, const machine *host) {
    int axis = order->tile.vector_axis;
    if (!is_contraction(loops) || !is_parallel(loops, axis))
        return;
    int64_t depth = nest_volume(loops, REDUCED);
    if (order->is_blocked)
        depth /= chunk_count(order, loops, order->inner_axes.at[0]);
    int64_t width = host->cache_bytes / 2 / (depth * (int64_t)tz_dtype_size(loops->accumulators.at->dtype));
    width = max64(1, width / order->steps[axis]) * order->steps[axis];
    cut(order, loops, axis, divide_up(loops->sizes[axis], width));
}

static int64_t task_count(const schedule *order, const nest *loops) {
    int64_t tasks = 1;
    for (int i = 0; i < order->task_axes.count; i++)
        tasks *= chunk_count(order, loops, order->task_axes.at[i]);
    return tasks;
}

bool is_worth_sharing(const machine *host, double cycles) {
    return host->threads > 1 && cycles >= LEAST_CYCLES_FOR_THREADS;
}

static int64_t tasks_wanted(const schedule *order, const machine *host) {
    if (!is_worth_sharing(host, order->tile.cycles))
        return 1;
    double most = (double)host->threads * TASKS_FOR_THREAD;
    int64_t tasks = (int64_t)fmin(order->tile.cycles / LEAST_CYCLES_FOR_TASK, most);
    return tasks > host->threads ? tasks / host->threads * host->threads : tasks;
}

static int64_t chunk_volume(const schedule *order) {
    int64_t volume = 1;
    for (int i = 0; i < order->outer_axes.count; i++)
        volume *= order->chunks[order->outer_axes.at[i]];
    return volume;
}

/* So that no two tasks copy the same part of the factor. */
static void divide_by_factor(schedule *order, const nest *loops, int load, int except) {
    for (int axis = 0; axis < loops->axis_count; axis++)
        if (axis != except && is_cut_by(loops, term_at(loops->formula, load), axis))
            cut(order, loops, axis, loops->sizes[axis]);
}

static void divide_by_panels(schedule *order, const nest *loops, int64_t wanted) {
    int vector_axis = order->tile.vector_axis;
    divide_by_factor(order, loops, order->panels.load, vector_axis);
    int64_t more = max64(divide_up(wanted, task_count(order, loops)),
                         order->is_blocked ? divide_up(chunk_volume(order), LARGEST_STASH) : 1);
    cut(order, loops, vector_axis, more * chunk_count(order, loops, vector_axis));
}

/* A task's rows are whole tiles, and whole squares for the copy to transpose. */
static void divide_by_rows(schedule *order, const nest *loops) {
    enum { FEWEST_ROWS = 24 };
    const tiling *tile = &order->tile;
    divide_by_factor(order, loops, order->rows.load, tile->row_axis);
    int64_t rows = round_up(FEWEST_ROWS, tile->rows);
    while (rows % tile->lanes != 0)
        rows += tile->rows;
    order->chunks[tile->row_axis] = min64(order->chunks[tile->row_axis], rows);
}

/* Cuts the outermost loops first. */
static void divide_evenly(schedule *order, const nest *loops, int64_t wanted) {
    int64_t largest_stash = order->panels.is_in_tasks ? LARGEST_STASH_BESIDE_PANELS : LARGEST_STASH;
    for (int i = 0; i < order->outer_axes.count; i++) {
        int axis = order->outer_axes.at[i];
        if (loops->kinds[axis] != PARALLEL || loops->sliding_axes >> axis & 1 ||
            (order->rows.is_in_tasks && axis == order->tile.row_axis))
            continue;
        int64_t more = max64(divide_up(wanted, task_count(order, loops)),
                             order->is_blocked ? divide_up(chunk_volume(order), largest_stash) : 1);
        cut(order, loops, axis, more * chunk_count(order, loops, axis));
    }
}

/* Each task walks all of an ordered axis, and all of a long sum's other factor, so then there are few. */
static void divide_tasks(schedule *order, const nest *loops, const machine *host) {
    int64_t wanted = tasks_wanted(order, host);
    bool is_shared = wanted > 1;
    if (nest_volume(loops, ORDERED) > 1 || order->streams_matrix)
        wanted = min64(wanted, host->threads);
    if (order->is_blocked && is_contraction(loops))
        wanted = min64(wanted, 2 * (int64_t)host->threads);
    for (int axis = 0; order->streams_matrix && axis < loops->axis_count; axis++)
        if (is_batch_axis(loops, axis)) /* or a task would sweep several matrices in turns */
            cut(order, loops, axis, loops->sizes[axis]);
    if (order->panels.is_in_tasks)
        divide_by_panels(order, loops, wanted);
    if (order->rows.is_in_tasks)
        divide_by_rows(order, loops);
    if (writes_panels(loops))
        cut(order, loops, order->tile.vector_axis, loops->sizes[order->tile.vector_axis]);
    divide_evenly(order, loops, order->panels.is_in_tasks ? 1 : wanted);
    order->is_shared = is_shared && task_count(order, loops) > 1;
}

/* The stash holds a task's totals if the sum is blocked, and otherwise a tile's. Lanes are side by side. */
static void lay_out_stash(schedule *order, const nest *loops) {
    enum { LARGEST_UNROLLED_STORES = 200 };
    const tiling *tile = &order->tile;
    order->rolls_stores = order->is_blocked ||
                          (loops->accumulators.count > 0 && !loops->is_running && tile->rows > 1 &&
                           tile->rows * tile->vectors * loops->outer_terms.count > LARGEST_UNROLLED_STORES);
    if (!order->rolls_stores)
        return;
    const int64_t *extents = order->is_blocked ? order->chunks : order->steps;
    int64_t elements = 1;
    if (is_parallel(loops, tile->vector_axis)) {
        order->stash_steps[tile->vector_axis] = 1;
        elements = extents[tile->vector_axis];
    }
    for (int i = order->outer_axes.count - 1; i >= 0; i--) {
        int axis = order->outer_axes.at[i];
        if (axis == tile->vector_axis)
            continue;
        order->stash_steps[axis] = elements;
        elements *= extents[axis];
    }
    for (int i = 0; i < loops->accumulators.count; i++)
        order->stash_bytes =
            max64(order->stash_bytes, elements * (int64_t)tz_dtype_size(loops->accumulators.at[i].dtype));
    order->stash_bytes = round_up(order->stash_bytes, CACHE_LINE);
}

static bool prefetches_stores(const schedule *order, const nest *loops) {
    enum { FEWEST_RESULTS = 1 << 15, SHORTEST_SUM = 32 };
    return is_contraction(loops) && !loops->is_guest && !order->is_blocked && order->tile.rows > 1 &&
           is_parallel(loops, order->tile.vector_axis) && order->inner_axes.count == 1 &&
           nest_volume(loops, REDUCED) >= SHORTEST_SUM && nest_volume(loops, PARALLEL) >= FEWEST_RESULTS;
}

schedule *schedule_nest(arena *owner, const nest *loops, const tiling *tile, int packed,
                        const machine *host) {
    schedule *order = NEW(owner, schedule, 1);
    order->tile = *tile;
    order->chains = 1;
    for (int axis = 0; axis < loops->axis_count; axis++)
        order->steps[axis] = axis == tile->vector_axis ? tile->lanes * tile->vectors
                             : axis == tile->row_axis  ? tile->rows
                                                       : 1;
    order_loops(order, loops);
    unroll(order, loops);
    order->streams_matrix = streams_matrix(loops, tile, packed);
    order->spread_axis = axis_to_spread(order, loops);
    if (order->streams_matrix && order->spread_axis != ABSENT)
        order->steps[order->spread_axis] = STREAMS;
    for (int axis = 0; axis < loops->axis_count; axis++)
        order->chunks[axis] = round_up(task_extent(loops, axis), order->steps[axis]);
    block_sum(order, loops);
    choose_copies(order, loops, packed, host);
    if (!loops->is_guest) {
        fit_panels(order, loops, host);
        divide_tasks(order, loops, host);
    }
    order->prefetches_stores = prefetches_stores(order, loops);
    order->tasks = task_count(order, loops);
    lay_out_stash(order, loops);
    if (order->rolls_stores && order->spread_axis == tile->row_axis)
        order->spread_axis = ABSENT; /* the stash takes rows to be neighbours */
    return order;
}

schedule *schedule_unrolled(arena *owner, const nest *loops) {
    schedule *order = NEW(owner, schedule, 1);
    *order = (schedule){
        {1, ABSENT, 1, ABSENT, .rows = 1}, .chains = 1, .spread_axis = ABSENT, .is_unrolled = true};
    order_loops(order, loops);
    return order;
}
