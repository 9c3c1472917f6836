/* A kernel's loops. Each axis is walked in pieces that have their own copy of the code: whole tiles, then the
 * ragged one, and before and after them the tiles that touch padding. */
#include "cpu/kernel.h"

typedef struct piece {
    int64_t first;
    int64_t end;
} piece;

int tile_rows(const builder *state) {
    int axis = state->order->tile.row_axis;
    return axis == ABSENT ? 1 : (int)state->cursors[axis].extent;
}

int tile_vectors(const builder *state) {
    return state->lane_axis == ABSENT
               ? 1
               : (int)divide_up(state->cursors[state->lane_axis].extent, state->order->tile.lanes);
}

void builder_move(builder *state, int row, int vector) {
    const tiling *tile = &state->order->tile;
    if (tile->row_axis != ABSENT)
        state->cursors[tile->row_axis].offset = row;
    state->vector = vector;
    state->values = state->vector_values + (ptrdiff_t)vector * state->loops->formula->terms.count;
    state->lane_count = 1;
    if (state->lane_axis != ABSENT) {
        cursor *along = &state->cursors[state->lane_axis];
        along->offset = (int64_t)vector * tile->lanes;
        state->lane_count = (int)min64(tile->lanes, along->extent - along->offset);
    }
}

/* Narrows `clear` to where the condition holds along the axis, wherever the other axes stand. */
static void exclude_padding(const nest *loops, const term *inside, int axis, piece *clear) {
    int64_t pace = inside->index->steps[axis];
    int64_t lowest = inside->index->constant;
    int64_t highest = lowest;
    for (int other = 0; other < loops->axis_count; other++) {
        int64_t reach = other == axis ? 0 : inside->index->steps[other] * (loops->sizes[other] - 1);
        *(reach < 0 ? &lowest : &highest) += reach;
    }
    int64_t room_below = pace > 0 ? lowest : inside->bound - 1 - highest;
    int64_t room_above = pace > 0 ? inside->bound - 1 - highest : lowest;
    pace = max64(pace, -pace);
    clear->first = max64(clear->first, divide_up(-room_below, pace));
    clear->end = min64(clear->end, divide_down(room_above, pace) + 1);
}

/* The whole tiles along the axis that need no mask for padding; all of them if those are too few. */
static piece clear_tiles(const builder *state, int axis, int64_t whole_end) {
    enum { FEWEST_TILES = 3 };
    const formula *terms = state->loops->formula;
    int64_t width = state->order->steps[axis];
    piece clear = {0, whole_end};
    for (int number = NO_TERM + 1; axis == state->order->tile.vector_axis && number < terms->terms.count;
         number++) {
        const term *inside = term_at(terms, number);
        if (inside->kind == TERM_INSIDE && inside->index->steps[axis] != 0 && !inside->index->dynamic)
            exclude_padding(state->loops, inside, axis, &clear);
    }
    clear = (piece){round_up(clear.first, width), divide_down(clear.end, width) * width};
    return clear.end - clear.first >= FEWEST_TILES * width ? clear : (piece){0, whole_end};
}

/* Rows that lie a round distance apart compete for the same sets of the caches, so one tile may stay out. */
static piece spread_tiles(const builder *state, int axis, int64_t whole_end) {
    enum { ROUND = 8 };
    int64_t width = state->order->steps[axis];
    return (piece){0, whole_end > 0 && whole_end / width % ROUND == 0 ? whole_end - width : whole_end};
}

typedef struct descent {
    const axis_list *axes;
    int depth;
    int count;
    tile_body *body;
} descent;

/* Moves from the tile where the loop stands to the spread one of the same number. */
static void spread_tile(builder *state, cursor *along) {
    along->origin = kir_immediate(state->code, KIR_DIV, along->origin, along->extent);
    along->highest /= along->extent;
    along->gap = along->highest;
}

static void emit_piece(builder *state, const descent *at, piece part) {
    kir_function *code = state->code;
    int axis = at->axes->at[at->depth];
    cursor *along = &state->cursors[axis];
    int64_t width = state->order->steps[axis];
    bool is_cut = along->chunk < state->loops->sizes[axis];
    bool is_whole = part.first == 0 && part.end == state->loops->sizes[axis];
    kir_value first = is_cut ? along->first : kir_word(code, part.first);
    kir_value end = is_cut ? along->end : kir_word(code, part.end);
    if (is_cut && !is_whole) {
        first = kir_immediate(code, KIR_MAX, first, part.first);
        end = kir_immediate(code, KIR_MIN, end, part.end);
        kir_if_begin(code, kir_binary(code, KIR_LESS, first, end), state->totals, at->count);
    }
    along->extent = min64(width, part.end - part.first);
    along->lowest = part.first;
    along->highest = part.end - along->extent;
    along->offset = along->gap = 0;
    bool repeats = along->highest > along->lowest && (!is_cut || along->chunk > width);
    if (repeats)
        along->origin = kir_loop_begin(code, first, end, width, state->totals, at->count);
    else
        along->origin = along->highest > along->lowest ? first : kir_word(code, part.first);
    if (axis == state->order->spread_axis && part.first == 0)
        spread_tile(state, along);
    emit_loops(state, at->axes, at->depth + 1, at->count, at->body);
    if (repeats)
        kir_loop_end(code, state->totals);
    if (is_cut && !is_whole)
        kir_if_end(code, state->totals);
    along->origin = KIR_NONE;
}

static void emit_each_point(builder *state, const descent *at) {
    int axis = at->axes->at[at->depth];
    for (int64_t point = 0; point < state->loops->sizes[axis]; point++) {
        state->cursors[axis] = (cursor){.origin = kir_word(state->code, 0), .extent = 1, .offset = point};
        emit_loops(state, at->axes, at->depth + 1, at->count, at->body);
    }
    state->cursors[axis].origin = KIR_NONE;
}

void emit_loops(builder *state, const axis_list *axes, int depth, int count, tile_body *body) {
    if (depth == axes->count) {
        body(state);
        return;
    }
    if (state->order->is_unrolled) {
        emit_each_point(state, &(descent){axes, depth, count, body});
        return;
    }
    int axis = axes->at[depth];
    int64_t size = state->loops->sizes[axis];
    int64_t whole_end = size - size % state->order->steps[axis];
    piece clear = axis == state->order->spread_axis ? spread_tiles(state, axis, whole_end)
                                                    : clear_tiles(state, axis, whole_end);
    int64_t cuts[] = {0, clear.first, clear.end, whole_end, size};
    for (int i = 1; i < COUNT_OF(cuts); i++)
        if (cuts[i - 1] < cuts[i])
            emit_piece(state, &(descent){axes, depth, count, body}, (piece){cuts[i - 1], cuts[i]});
}

/* The innermost loop that picks the rows, if they lie anywhere in more memory than a cache holds. */
static int axis_of_indices(const builder *state, const touch *use) {
    enum { SMALLEST_TABLE = 1 << 20, FEWEST_ROWS = 64 };
    const term *index = term_at(state->loops->formula, (int)use->element->index.dynamic);
    if (state->lane_axis == ABSENT || use->element->index.steps[state->lane_axis] != 1 ||
        varies_along(index, state->lane_axis) ||
        state->homes[slot_of(state, use->element)]->bytes < SMALLEST_TABLE)
        return ABSENT;
    for (int i = state->order->outer_axes.count - 1; i >= 0; i--) {
        int axis = state->order->outer_axes.at[i];
        if (varies_along(index, axis))
            return state->cursors[axis].chunk >= FEWEST_ROWS && state->order->steps[axis] == 1 ? axis
                                                                                               : ABSENT;
    }
    return ABSENT;
}

/* The hardware cannot guess which rows a gather or a scatter will need, but the indices tell. */
static void prefetch_indexed(builder *state, const touch *use, int axis) {
    enum { ROWS_AHEAD = 16 };
    cursor *along = &state->cursors[axis];
    cursor before = *along;
    along->origin =
        kir_binary(state->code, KIR_MIN, kir_immediate(state->code, KIR_ADD, along->origin, ROWS_AHEAD),
                   kir_immediate(state->code, KIR_SUB, along->end, 1));
    int_array terms = terms_behind(state->loops->formula, (int)use->element->index.dynamic);
    location element = *use->element;
    element.guard = NO_TERM;
    for (int vector = 0; vector < tile_vectors(state); vector++) {
        builder_move(state, 0, vector);
        emit_terms(state, &terms);
    }
    emit_prefetch(state, &element, use->dtype, 0);
    *along = before;
}

static void emit_map(builder *state) {
    for (int i = 0; i < state->loops->prefetches.count; i++) {
        const touch *later = &state->loops->prefetches.at[i];
        emit_prefetch(state, later->element, later->dtype, 0);
    }
    for (int i = 0; i < state->loops->touches.count; i++) {
        const touch *use = &state->loops->touches.at[i];
        int axis = use->is_store || state->order->is_unrolled ? ABSENT : axis_of_indices(state, use);
        if (axis != ABSENT)
            prefetch_indexed(state, use, axis);
    }
    int together = state->order->tile.row_axis == ABSENT ? tile_vectors(state) : 1;
    for (int vector = 0; vector < tile_vectors(state); vector += together)
        for (int row = 0; row < tile_rows(state); row++)
            emit_stores(state, row, vector, vector + together);
}

void builder_cut(builder *state, int axis, kir_value first, int64_t length) {
    cursor *along = &state->cursors[axis];
    int64_t size = state->loops->sizes[axis];
    along->first = first;
    along->chunk = length;
    along->end = kir_immediate(state->code, KIR_ADD, first, length);
    if (size % length != 0)
        along->end = kir_immediate(state->code, KIR_MIN, along->end, size);
}

static void find_chunks(builder *state) {
    const schedule *order = state->order;
    kir_value rest = kir_task(state->code);
    for (int axis = 0; axis < state->loops->axis_count; axis++)
        builder_cut(state, axis, kir_word(state->code, 0), order->chunks[axis]);
    for (int i = order->task_axes.count - 1; i >= 0; i--) {
        int axis = order->task_axes.at[i];
        int64_t count = divide_up(state->loops->sizes[axis], order->chunks[axis]);
        kir_value number = count == 1 ? kir_word(state->code, 0)
                           : i == 0   ? rest
                                      : kir_immediate(state->code, KIR_REM, rest, count);
        rest = kir_immediate(state->code, KIR_DIV, rest, count);
        builder_cut(state, axis, kir_immediate(state->code, KIR_MUL, number, order->chunks[axis]),
                    order->chunks[axis]);
    }
}

static builder *builder_new(builder model, const nest *loops, const schedule *order) {
    builder *state = arena_copy(model.work, &model, sizeof model);
    state->loops = loops;
    state->order = order;
    state->lane_axis = order->tile.vector_axis;
    state->vector_values = NEW(model.work, kir_value, order->tile.vectors * loops->formula->terms.count);
    state->squares = NEW(model.work, kir_value *, loops->formula->terms.count);
    state->totals = NEW(model.work, kir_value,
                        order->chains * order->tile.rows * order->tile.vectors * loops->accumulators.count);
    return state;
}

static void emit_nest(builder *state) {
    emit_loops(state, &state->order->outer_axes, 0, 0,
               state->loops->accumulators.count > 0 ? emit_accumulation : emit_map);
}

static void emit_packing(builder *state, const plan_step *packing) {
    emit_nest(builder_new(*state, packing->loops, packing->order));
    home *panels = state->homes[slot_of(state, &packing->loops->stores.at->element)];
    *panels = (home){kir_settle(state->code, panels->base), .read_only = true};
}

static home *const *find_homes(arena *work, kir_function *code, const plan *whole, const plan_step *kernel) {
    home **homes = NEW(work, home *, kernel->slots.count);
    for (int i = 0; i < kernel->slots.count; i++) {
        const place *where = &whole->storages.at[kernel->slots.at[i].storage].place;
        homes[i] = NEW(work, home, 1);
        homes[i]->base = where->area == WORKSPACE
                             ? kir_immediate(code, KIR_ADD, kir_workspace(code), where->offset)
                             : kir_buffer(code, i);
        homes[i]->read_only = !kernel->slots.at[i].may_change;
        homes[i]->bytes = whole->storages.at[kernel->slots.at[i].storage].bytes;
    }
    return homes;
}

kir_function *kernel_build(arena *work, const kir_target *target, const plan *whole,
                           const plan_step *kernel) {
    const schedule *order = kernel->order;
    kir_function *code = kir_begin(work, target, order->tile.lanes);
    builder *state = builder_new(
        (builder){work, code, kernel, .homes = find_homes(work, code, whole, kernel)}, kernel->loops, order);
    find_chunks(state);
    if (order->is_blocked) {
        int axis = order->inner_axes.at[0];
        builder_cut(state, axis,
                    kir_loop_begin(code, kir_word(code, 0), kir_word(code, kernel->loops->sizes[axis]),
                                   order->chunks[axis], NULL, 0),
                    order->chunks[axis]);
    }
    if (kernel->stages.count > 0)
        emit_packing(state, kernel->stages.at);
    emit_nest(state);
    if (order->is_blocked)
        kir_loop_end(code, NULL);
    return code;
}

void kernel_unroll(arena *work, kir_function *code, const plan_step *kernel, home *const *homes) {
    arena *own = arena_child(work);
    emit_nest(builder_new((builder){own, code, kernel, .homes = homes}, kernel->loops,
                          schedule_unrolled(own, kernel->loops)));
    arena_release_early(work, own);
}
