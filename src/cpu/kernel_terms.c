/* A formula at one point of a tile. Kir's builder shares what points have in common, and hoists it. */
#include "cpu/kernel.h"

static const term *term_of(const builder *state, int64_t number) {
    return term_at(state->loops->formula, (int)number);
}

static int64_t lane_step(const builder *state, const affine *index) {
    return state->lane_axis == ABSENT ? 0 : index->steps[state->lane_axis];
}

static int64_t constant_part(const builder *state, const affine *index) {
    int64_t sum = index->constant;
    for (int axis = 0; axis < state->loops->axis_count; axis++) {
        const cursor *along = &state->cursors[axis];
        sum += along->origin ? index->steps[axis] * along->offset * (along->gap + 1) : 0;
    }
    return sum;
}

/* How a storage is laid out beyond what its indices say. */
typedef struct layout {
    int64_t panel_step;
    uint32_t chunked_axes;
} layout;

static kir_value add_origins(builder *state, kir_value sum, const axis_list *axes, const affine *index,
                             layout held) {
    for (int i = 0; i < axes->count; i++) {
        int axis = axes->at[i];
        const cursor *along = &state->cursors[axis];
        int64_t pace =
            held.panel_step && axis == state->order->tile.vector_axis ? held.panel_step : index->steps[axis];
        bool is_relative =
            held.chunked_axes >> axis & 1 && state->order->chunks[axis] < state->loops->sizes[axis];
        if (pace == 0 || !along->origin || (is_relative && along->origin == along->first))
            continue;
        if (is_relative)
            sum = kir_binary(state->code, KIR_ADD, sum,
                             kir_immediate(state->code, KIR_MUL, along->first, -pace));
        sum = kir_binary(state->code, KIR_ADD, sum, kir_immediate(state->code, KIR_MUL, along->origin, pace));
    }
    return sum;
}

/* Summed from the outermost loop inward, so that each partial sum can be hoisted. */
static kir_value origin_part(builder *state, const affine *index, layout held) {
    kir_value outer = add_origins(state, kir_word(state->code, 0), &state->order->outer_axes, index, held);
    return add_origins(state, outer, &state->order->inner_axes, index, held);
}

int slot_of(const builder *state, const location *element) {
    int number = 0;
    while (state->kernel->slots.at[number].storage != element->storage)
        number++;
    return number;
}

static kir_access access_to(builder *state, const location *element, tz_dtype dtype) {
    int number = slot_of(state, element);
    kir_access access = {
        .dtype = dtype,
        .base = state->homes[number]->base,
        .index = origin_part(state, &element->index,
                             (layout){element->panel_step, state->kernel->slots.at[number].chunked_axes}),
        .offset = constant_part(state, &element->index),
        .stride = lane_step(state, &element->index),
        .count = state->lane_count,
        .mask = state->values[element->guard],
        .read_only = state->homes[number]->read_only,
    };
    kir_value dynamic = state->values[element->index.dynamic];
    if (varies_along(term_of(state, element->index.dynamic), state->lane_axis))
        access.indices = dynamic;
    else if (dynamic)
        access.index =
            kir_binary(state->code, KIR_ADD, access.index, kir_convert(state->code, dynamic, KIR_WORD));
    return access;
}

static kir_value index_lanes(builder *state, const affine *index) {
    kir_function *code = state->code;
    kir_type type = kir_lane_type(state->loops->formula->index_dtype);
    int64_t numbers[MOST_LANES];
    for (int lane = 0; lane < kir_lanes(code); lane++)
        numbers[lane] = constant_part(state, index) + lane * lane_step(state, index);
    kir_value sum = kir_binary(code, KIR_ADD, kir_convert(code, origin_part(state, index, (layout){0}), type),
                               kir_integers(code, type, numbers));
    return index->dynamic ? kir_binary(code, KIR_ADD, sum, state->values[index->dynamic]) : sum;
}

/* In most tiles the ranges of the loops already give the answer. */
static kir_value is_inside(builder *state, const term *inside) {
    const affine *index = inside->index;
    int64_t lowest = constant_part(state, index);
    int64_t highest = lowest;
    for (int axis = 0; axis < state->loops->axis_count; axis++) {
        const cursor *along = &state->cursors[axis];
        if (!along->origin)
            continue;
        int64_t at_start = index->steps[axis] * along->lowest;
        int64_t at_end =
            index->steps[axis] * (along->highest + (axis == state->lane_axis ? state->lane_count - 1 : 0));
        lowest += min64(at_start, at_end);
        highest += max64(at_start, at_end);
    }
    bool is_always = lowest >= 0 && highest < inside->bound;
    if (!index->dynamic && (is_always || highest < 0 || lowest >= inside->bound))
        return kir_integer(state->code, KIR_M32, is_always);
    return kir_immediate(state->code, KIR_LESS_UNSIGNED, index_lanes(state, index), inside->bound);
}

/* The first row loads the square by its columns, which are contiguous. */
static kir_value load_by_transposing(builder *state, int number) {
    const term *load = term_of(state, number);
    int lanes = kir_lanes(state->code);
    int64_t row = state->cursors[state->order->tile.row_axis].offset;
    if (row == 0) {
        kir_value *square = state->squares[number] = NEW(state->work, kir_value, lanes);
        kir_access column = access_to(state, load->element, load->dtype);
        int64_t pitch = column.stride;
        column.stride = 1;
        column.count = tile_rows(state);
        for (int lane = 0; lane < lanes; lane++, column.offset += pitch)
            square[lane] = lane < state->lane_count ? kir_load(state->code, column) : square[0];
        kir_transpose(state->code, square);
    }
    kir_value loaded = state->squares[number][row];
    return load->dtype == TZ_BOOL ? lanes_convert(state->code, loaded, TZ_I32, TZ_BOOL) : loaded;
}

kir_value home_load(kir_function *code, const home *from, tz_dtype dtype, int64_t element) {
    if (!from->elements)
        return lanes_load(code,
                          (kir_access){dtype, from->base, .offset = element, .read_only = from->read_only});
    /* Padding asks for elements that do not exist, and then drops them. */
    return element >= 0 && element < from->count ? from->elements[element]
                                                 : lanes_constant(code, dtype, scalar_of(dtype, 0));
}

void home_store(kir_function *code, home *to, tz_dtype dtype, int64_t element, kir_value value) {
    if (to->elements)
        to->elements[element] = lanes_carried(code, value);
    else
        lanes_store(code, (kir_access){dtype, to->base, .offset = element}, value);
}

/* Where all lanes have the same point, all must hold the element: a total starts from it. */
static kir_value load_lanes(builder *state, const term *load) {
    const home *from = state->homes[slot_of(state, load->element)];
    if (from->elements)
        return home_load(state->code, from, load->dtype, constant_part(state, &load->element->index));
    kir_access access = access_to(state, load->element, load->dtype);
    if (state->lane_axis == ABSENT)
        access.count = kir_lanes(state->code);
    return lanes_load(state->code, access);
}

static kir_value emit_term(builder *state, int number) {
    const term *value = term_of(state, number);
    kir_value operands[3];
    for (int i = 0; i < COUNT_OF(operands); i++)
        operands[i] = state->values[value->operands[i]];
    switch (value->kind) {
    case TERM_CONSTANT:
        return lanes_constant(state->code, value->dtype, value->constant);
    case TERM_INDEX:
        return index_lanes(state, value->index);
    case TERM_INSIDE:
        return is_inside(state, value);
    case TERM_LOAD:
        if (state->loops->accumulators.count == 0 && is_transposing(value, &state->order->tile))
            return load_by_transposing(state, number);
        return load_lanes(state, value);
    case TERM_FMA:
        return kir_fma(state->code, operands[0], operands[1], operands[2]);
    case TERM_TOTAL:
        return state->row_totals[state->vector * state->loops->accumulators.count + value->accumulator];
    default: {
        int last = value->operands[op_table[value->op.kind].operand_count - 1];
        return lanes_apply(state->code, &value->op, term_of(state, last)->dtype, value->dtype, operands);
    }
    }
}

void emit_terms(builder *state, const int_array *terms) {
    for (int i = 0; i < terms->count; i++)
        state->values[terms->at[i]] = emit_term(state, terms->at[i]);
}

void emit_prefetch(builder *state, const location *element, tz_dtype dtype, int64_t ahead) {
    int64_t vector_bytes = kir_lanes(state->code) * (int64_t)tz_dtype_size(dtype);
    for (int vector = 0; vector < tile_vectors(state); vector++) {
        builder_move(state, 0, vector);
        kir_access access = access_to(state, element, dtype);
        access.offset += ahead;
        if (vector * vector_bytes % CACHE_LINE == 0)
            kir_prefetch(state->code, access);
    }
}

static void store_results(builder *state) {
    for (int i = 0; i < state->loops->stores.count; i++) {
        const store *write = &state->loops->stores.at[i];
        home *to = state->homes[slot_of(state, &write->element)];
        tz_dtype dtype = term_of(state, write->value)->dtype;
        if (to->elements)
            home_store(state->code, to, dtype, constant_part(state, &write->element.index),
                       state->values[write->value]);
        else
            lanes_store(state->code, access_to(state, &write->element, dtype), state->values[write->value]);
    }
}

/* The vectors take turns, term by term, so that the processor always sees several chains to work on. */
void emit_stores(builder *state, int row, int first_vector, int end_vector) {
    const int_array *terms = &state->loops->outer_terms;
    for (int i = 0; i < terms->count; i++) {
        for (int vector = first_vector; vector < end_vector; vector++) {
            builder_move(state, row, vector);
            state->values[terms->at[i]] = emit_term(state, terms->at[i]);
        }
    }
    for (int vector = first_vector; vector < end_vector; vector++) {
        builder_move(state, row, vector);
        store_results(state);
    }
}
