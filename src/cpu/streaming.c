/* A large matrix that is used too seldom to pack comes from memory. One core gets the most out of memory with
 * about 8 streams that are each long, so the rows that are read together are taken from far apart. */
#include "cpu/schedule.h"

static int64_t uses_of(const nest *loops, int factor) {
    return nest_volume_along(loops, ~term_at(loops->formula, factor)->axes);
}

bool is_batch_axis(const nest *loops, int axis) {
    const accumulator *sum = loops->accumulators.at;
    return varies_along(term_at(loops->formula, sum->input), axis) &&
           varies_along(term_at(loops->formula, sum->factor), axis) && loops->kinds[axis] == PARALLEL;
}

bool reads_matrix_once(const nest *loops) {
    if (!is_contraction(loops) || loops->is_guest || loops->input_overlaps)
        return false;
    int64_t a = uses_of(loops, loops->accumulators.at->input);
    int64_t b = uses_of(loops, loops->accumulators.at->factor);
    return min64(a, b) <= MOST_USES_AT_ONCE && max64(a, b) > MOST_USES_AT_ONCE &&
           max64(a, b) * nest_volume(loops, REDUCED) >= SMALLEST_STREAMED;
}

bool streams_matrix(const nest *loops, const tiling *tile, int packed) {
    enum { SMALLEST_REUSED = 1 << 19, MOST_USES = 24 };
    int axis = tile->vector_axis;
    if (!is_contraction(loops) || packed != NO_TERM || axis == ABSENT || loops->kinds[axis] != PARALLEL ||
        loops->is_guest)
        return false;
    int64_t uses = 1;
    for (int other = 0; other < loops->axis_count; other++)
        if (loops->kinds[other] == PARALLEL && other != axis && !is_batch_axis(loops, other))
            uses *= loops->sizes[other];
    return loops->sizes[axis] >= 4 * (int64_t)tile->lanes * tile->vectors && uses <= MOST_USES &&
           nest_volume(loops, REDUCED) * loops->sizes[axis] >=
               (uses <= tile->rows ? SMALLEST_STREAMED : SMALLEST_REUSED);
}

int axis_to_spread(const schedule *order, const nest *loops) {
    const tiling *tile = &order->tile;
    if (!reads_matrix_once(loops) || order->inner_axes.count != 1 || loops->keeps_order)
        return ABSENT;
    if (order->streams_matrix)
        return loops->sizes[tile->vector_axis] < SHORTEST_LONG_ROW ? order->inner_axes.at[0] : ABSENT;
    bool has_many_rows = tile->row_axis != ABSENT && loops->sizes[tile->row_axis] > MOST_USES_AT_ONCE;
    return tile->vector_axis == order->inner_axes.at[0] && has_many_rows ? tile->row_axis : ABSENT;
}
