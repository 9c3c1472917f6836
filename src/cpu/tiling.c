/* Choosing a nest's tile by a model of a core that starts two arithmetic ops and two loads in each cycle. */
#include "cpu/schedule.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_VECTORS = 4, MOST_ROWS = 12, LATENCY = 4 };
/* Up to this long, the processor overlaps one trip of a loop with the next by itself. */
enum { OVERLAPPED_OPS = 12 };
/* A square has a row for each lane, so only a short formula can afford the code. */
enum { LONGEST_TRANSPOSED = 24 };

/* Code takes time to generate. This many cycles for each op make small nests get small tiles. */
static const double CYCLES_FOR_CODE = 4;

typedef struct effort {
    double arithmetic;
    double memory;
    double terms;
} effort;

/* Split by whether it is repeated for each vector of a tile, and for each row. */
typedef struct workload {
    effort by[2][2];
} workload;

bool is_transposing(const term *load, const tiling *tile) {
    if (load->kind != TERM_LOAD || tile->row_axis == ABSENT || tile->vector_axis == ABSENT)
        return false;
    const location *element = load->element;
    return tile->rows == tile->lanes && !element->guard && !element->index.dynamic && !element->panel_step &&
           element->index.steps[tile->row_axis] == 1 && llabs(element->index.steps[tile->vector_axis]) > 1;
}

static double access_cost(const formula *terms, const location *element, int axis, int lanes) {
    enum { SHORT_STRIDE = 4 };
    int64_t stride = axis == ABSENT ? 0 : llabs(element->index.steps[axis]);
    if (varies_along(term_at(terms, (int)element->index.dynamic), axis) || stride > SHORT_STRIDE)
        return 2.0 * lanes;
    return stride <= 1 ? 1 : 3.0 * (double)stride;
}

static double arithmetic_cost(const term *value, int lanes) {
    if (value->kind != TERM_OP)
        return value->kind == TERM_CONSTANT || value->kind == TERM_TOTAL ? 0 : 1;
    tz_op_kind kind = value->op.kind;
    if (!op_is(kind, COSTLY))
        return dtype_is(value->dtype, REALS) && (kind == TZ_OP_MAX || kind == TZ_OP_MIN) ? 4 : 1;
    bool is_division = kind == TZ_OP_DIV || kind == TZ_OP_SQRT || kind == TZ_OP_RSQRT;
    return is_division ? 4 + 1.5 * lanes : value->dtype == TZ_F64 ? 32 : 24;
}

static workload measure(const nest *loops, const int_array *list, const tiling *tile, int packed) {
    workload total = {0};
    for (int i = 0; i < list->count; i++) {
        const term *value = term_at(loops->formula, list->at[i]);
        effort *part = &total.by[varies_along(value, tile->vector_axis)][varies_along(value, tile->row_axis)];
        if (value->axes == 0)
            continue;
        part->terms++;
        if (value->kind != TERM_LOAD)
            part->arithmetic += arithmetic_cost(value, tile->lanes);
        else if (loops->accumulators.count == 0 && is_transposing(value, tile))
            part->arithmetic += 2 * log2(tile->lanes);
        else
            part->memory += list->at[i] == packed
                                ? 1
                                : access_cost(loops->formula, value->element, tile->vector_axis, tile->lanes);
    }
    return total;
}

static effort for_tile(const workload *load, double vectors, double rows) {
    effort sum = {0};
    for (int i = 0; i < 4; i++) {
        const effort *part = &load->by[i / 2][i % 2];
        double times = (i / 2 ? vectors : 1) * (i % 2 ? rows : 1);
        sum = (effort){sum.arithmetic + times * part->arithmetic, sum.memory + times * part->memory,
                       sum.terms + times * part->terms};
    }
    return sum;
}

/* The small terms settle ties in favour of fewer loads and fewer trips. */
static double cycles_for(effort work, double at_least) {
    return fmax(fmax(work.arithmetic, work.memory) / 2, at_least) + work.memory / 8 + 0.5;
}

typedef struct model {
    const nest *loops;
    workload inner;
    workload outer;
    double waiting;       /* the least time for the stores of a tile: a long formula is mostly one chain */
    bool is_across_lanes; /* the vector axis is reduced */
} model;

static int64_t size_of(const nest *loops, int axis) {
    return axis == ABSENT ? 1 : loops->sizes[axis];
}

static void move_work(workload *from, workload *to) {
    for (int i = 0; i < 4; i++) {
        effort *part = &from->by[i / 2][i % 2];
        effort *sum = &to->by[i / 2][i % 2];
        *sum = (effort){sum->arithmetic + part->arithmetic, sum->memory + part->memory,
                        sum->terms + part->terms};
        *part = (effort){0};
    }
}

static model model_of(const nest *loops, const tiling *tile, int packed) {
    model made = {loops, .inner = measure(loops, &loops->inner_terms, tile, packed)};
    made.is_across_lanes = tile->vector_axis != ABSENT && loops->kinds[tile->vector_axis] == REDUCED;
    tiling outside = *tile;
    outside.vector_axis = made.is_across_lanes ? ABSENT : tile->vector_axis;
    made.outer = measure(loops, &loops->outer_terms, &outside, NO_TERM);
    effort *each = &made.outer.by[!made.is_across_lanes][1];
    for (int i = 0; i < loops->stores.count; i++)
        each->memory +=
            2 * access_cost(loops->formula, &loops->stores.at[i].element, outside.vector_axis, tile->lanes);
    each->arithmetic += made.is_across_lanes ? 4 * log2(tile->lanes) * loops->accumulators.count : 0;
    made.inner.by[1][1].arithmetic += loops->accumulators.count;
    made.inner.by[1][1].terms += loops->accumulators.count;
    double chain = for_tile(&made.outer, 1, 1).arithmetic;
    made.waiting = loops->accumulators.count == 0 && chain > OVERLAPPED_OPS ? 1.5 * chain : 0;
    if (loops->is_running)
        move_work(&made.outer, &made.inner);
    return made;
}

static double nest_cycles(const model *cost, const tiling *tile) {
    const nest *loops = cost->loops;
    int64_t width = (int64_t)tile->lanes * tile->vectors;
    int64_t length = size_of(loops, tile->vector_axis);
    int64_t height = size_of(loops, tile->row_axis);
    /* Whole tiles, and then the ragged one. */
    int64_t column_counts[] = {length / width, length % width > 0};
    int64_t column_vectors[] = {tile->vectors, divide_up(length % width, tile->lanes)};
    int64_t row_counts[] = {height / tile->rows, height % tile->rows > 0};
    int64_t row_heights[] = {tile->rows, height % tile->rows};
    int64_t others = nest_volume(loops, PARALLEL) * nest_volume(loops, ORDERED) / height /
                     (cost->is_across_lanes ? 1 : length);
    int64_t trips = nest_volume(loops, REDUCED) / (cost->is_across_lanes ? length : 1);
    double cycles = 0;
    for (int i = 0; i < 4; i++) {
        int column = i / 2;
        int row = i % 2;
        double tiles = (double)column_counts[column] * (double)row_counts[row] * (double)others;
        if (tiles == 0)
            continue;
        effort inner = for_tile(&cost->inner, (double)column_vectors[column], (double)row_heights[row]);
        effort outer = for_tile(&cost->outer, (double)column_vectors[column], (double)row_heights[row]);
        if (loops->accumulators.count > 0)
            cycles += tiles * (double)trips * cycles_for(inner, LATENCY);
        cycles += tiles / (double)(cost->is_across_lanes ? divide_up(length, width) : 1) *
                  cycles_for(outer, cost->waiting);
        cycles += CYCLES_FOR_CODE * (inner.terms + fmax(outer.terms, outer.arithmetic / 2));
    }
    return cycles;
}

static double packing_cycles(const nest *loops, const tiling *tile, int packed) {
    if (packed == NO_TERM)
        return 0;
    const term *load = term_at(loops->formula, packed);
    if (is_free_to_pack(loops, load))
        return 0;
    return (double)nest_volume_along(loops, load->axes) / tile->lanes *
           (load->element->index.steps[tile->vector_axis] == 1 ? 3 : 8);
}

static bool divides_chunk(const nest *loops, int axis, int64_t step) {
    return axis == ABSENT || task_extent(loops, axis) >= loops->sizes[axis] ||
           task_extent(loops, axis) % step == 0;
}

static bool fits_chunks(const nest *loops, const tiling *tile) {
    return divides_chunk(loops, tile->vector_axis, (int64_t)tile->lanes * tile->vectors) &&
           divides_chunk(loops, tile->row_axis, tile->rows);
}

/* Beside the totals live the values that rows share, and what a formula needs while it is worked out. */
static bool fits_registers(const model *cost, const tiling *tile, const kir_target *target) {
    const workload *inner = &cost->inner;
    int totals = cost->loops->accumulators.count * tile->rows * tile->vectors;
    double shared = tile->rows > 1 ? fmin(inner->by[1][0].terms, 2) * tile->vectors : 0;
    double working = fmin(inner->by[1][1].terms + inner->by[0][1].terms - 1, 8);
    return tile->rows * tile->vectors == 1 || totals + shared + fmax(working, 1) <= target->vector_registers;
}

/* Rows from memory are a stream each. Those that are a multiple of a page apart compete for one set of the
 * nearest cache. */
static int most_rows(const nest *loops, int axis) {
    enum { PAGE = 4096, WAYS = 8 };
    if (reads_matrix_once(loops))
        return is_batch_axis(loops, axis) ? 1 : STREAMS;
    for (int i = 0; axis != ABSENT && i < loops->inner_terms.count; i++) {
        const term *load = term_at(loops->formula, loops->inner_terms.at[i]);
        int64_t pitch = load->kind == TERM_LOAD
                            ? load->element->index.steps[axis] * (int64_t)tz_dtype_size(load->dtype)
                            : 0;
        if (pitch != 0 && pitch % PAGE == 0)
            return WAYS;
    }
    return MOST_ROWS;
}

static void consider_accumulation(const nest *loops, const kir_target *target, tiling tile, tiling *best) {
    enum { LARGEST_BODY = 160 };
    int64_t vectors = min64(MOST_VECTORS, divide_up(size_of(loops, tile.vector_axis), tile.lanes));
    /* Running rows each stream in and out, so more than hide the latency only compete for the cache. */
    int64_t rows =
        min64(loops->is_running ? LATENCY : most_rows(loops, tile.row_axis), size_of(loops, tile.row_axis));
    tile.vectors = tile.rows = 1;
    int packed = packed_factor(loops, &tile);
    model cost = model_of(loops, &tile, packed);
    for (tile.vectors = 1; tile.vectors <= vectors; tile.vectors++) {
        for (tile.rows = tile.row_axis == ABSENT ? 1 : 2;
             tile.rows <= rows && fits_registers(&cost, &tile, target); tile.rows++) {
            tile.cycles = nest_cycles(&cost, &tile) + packing_cycles(loops, &tile, packed);
            bool is_small = tile.rows * tile.vectors == 1 ||
                            for_tile(&cost.inner, tile.vectors, tile.rows).arithmetic <= LARGEST_BODY;
            if (is_small && tile.cycles < best->cycles && fits_chunks(loops, &tile))
                *best = tile;
        }
    }
}

static bool has_transposing_load(const nest *loops, const tiling *tile) {
    for (int i = 0; i < loops->outer_terms.count; i++)
        if (is_transposing(term_at(loops->formula, loops->outer_terms.at[i]), tile))
            return loops->outer_terms.count <= LONGEST_TRANSPOSED && tile->lanes >= 4;
    return false;
}

static void consider_map(const nest *loops, tiling tile, tiling *best) {
    tile.rows = tile.row_axis == ABSENT ? 1 : tile.lanes;
    if (tile.row_axis != ABSENT && !has_transposing_load(loops, &tile))
        return;
    model cost = model_of(loops, &tile, NO_TERM);
    bool unrolls = tile.row_axis == ABSENT && tile.vector_axis != ABSENT;
    /* Threads can share a scatter only by its columns. */
    int most = !unrolls ? 1 : nest_volume(loops, ORDERED) > 1 ? 2 : MOST_VECTORS;
    for (tile.vectors = 1; tile.vectors <= most; tile.vectors *= 2) {
        tile.cycles = nest_cycles(&cost, &tile);
        if (tile.cycles < best->cycles && fits_chunks(loops, &tile))
            *best = tile;
    }
}

static int widest_lane(const nest *loops) {
    int bytes = 4;
    for (int number = NO_TERM + 1; number < loops->formula->terms.count; number++)
        bytes = (int)max64(bytes, (int64_t)tz_dtype_size(term_at(loops->formula, number)->dtype));
    return bytes;
}

static bool can_be_vector_axis(const nest *loops, int axis) {
    return axis == ABSENT ||
           (task_extent(loops, axis) > 1 &&
            (loops->kinds[axis] == PARALLEL || (loops->kinds[axis] == REDUCED && !loops->keeps_order)));
}

static bool can_be_row_axis(const nest *loops, int axis, int vector_axis) {
    return axis == ABSENT ||
           (axis != vector_axis && task_extent(loops, axis) > 1 && loops->kinds[axis] == PARALLEL);
}

/* A short axis takes a narrower vector, but not one too narrow for masks. */
static int lanes_for(int64_t size, int most) {
    int lanes = most;
    while (lanes / 2 >= size && (lanes > 4 || lanes / 2 == size))
        lanes /= 2;
    return lanes;
}

tiling choose_tiling(const nest *loops, const kir_target *target) {
    int most_lanes = target->vector_bytes / widest_lane(loops);
    tiling best = {.cycles = INFINITY};
    for (int vector_axis = loops->axis_count - 1; vector_axis >= ABSENT; vector_axis--) {
        for (int row_axis = loops->axis_count - 1; row_axis >= ABSENT; row_axis--) {
            if (!can_be_vector_axis(loops, vector_axis) || !can_be_row_axis(loops, row_axis, vector_axis))
                continue;
            tiling tile = {
                .lanes = vector_axis == ABSENT ? 1 : lanes_for(task_extent(loops, vector_axis), most_lanes),
                vector_axis,
                .row_axis = row_axis};
            if (loops->accumulators.count > 0)
                consider_accumulation(loops, target, tile, &best);
            else
                consider_map(loops, tile, &best);
        }
    }
    return best;
}

tiling tiling_for_panels(const nest *copy, const tiling *consumer) {
    tiling tile = *consumer;
    tile.rows = tile.lanes;
    for (tile.row_axis = copy->axis_count - 1; tile.row_axis != ABSENT; tile.row_axis--)
        if (can_be_row_axis(copy, tile.row_axis, tile.vector_axis) && has_transposing_load(copy, &tile) &&
            fits_chunks(copy, &tile))
            break;
    tile.rows = tile.row_axis == ABSENT ? 1 : tile.lanes;
    model cost = model_of(copy, &tile, NO_TERM);
    tile.cycles = nest_cycles(&cost, &tile);
    return tile;
}
