/* Views as index arithmetic: each rule maps a position in the result to one in the operand. */
#include "cpu/express.h"

static const tz_dims *operand_shape(const expresser *state, const instruction *step, int index) {
    return &operand_type(state->whole->source, step, index)->shape;
}

static position *in_operand(const expresser *state, const instruction *step, const position *where) {
    return position_new(state, operand_shape(state, step, 0)->count, where->guard);
}

static int express_splat(expresser *state, const instruction *step, const position *where) {
    (void)where;
    return term_constant(state->terms, (tz_dtype)step->op.constant->dtype,
                         constant_element(step->op.constant, 0));
}

static int express_iota(expresser *state, const instruction *step, const position *where) {
    return term_convert(state->terms, term_index(state->terms, &where->at[step->op.iota->axis]),
                        (tz_dtype)step->op.iota->dtype);
}

static int express_reshape(expresser *state, const instruction *step, const position *where) {
    const tz_dims *from = operand_shape(state, step, 0);
    position *inner = in_operand(state, step, where);
    int next = 0;
    for (int axis = 0; axis < from->count; axis++) {
        for (int64_t stride = from->at[axis]; stride > 1; next++) {
            stride /= step->op.shape->at[next];
            affine_add(state->terms, &inner->at[axis], &where->at[next], stride);
        }
    }
    return express(state, step->operands[0], inner);
}

static int express_transpose(expresser *state, const instruction *step, const position *where) {
    position *inner = in_operand(state, step, where);
    for (int axis = 0; axis < where->rank; axis++)
        inner->at[step->op.axes->at[axis]] = where->at[axis];
    return express(state, step->operands[0], inner);
}

static int express_broadcast(expresser *state, const instruction *step, const position *where) {
    position *inner = in_operand(state, step, where);
    for (int axis = 0; axis < inner->rank; axis++)
        if (operand_shape(state, step, 0)->at[axis] > 1)
            inner->at[axis] = where->at[step->op.broadcast->axes.at[axis]];
    if (inner->rank == 0)
        inner->guard = NO_TERM;
    return express(state, step->operands[0], inner);
}

static int express_slice(expresser *state, const instruction *step, const position *where) {
    const tz_dims *shape = &txpr_type(state->whole->source, step->result)->shape;
    position *inner = in_operand(state, step, where);
    for (int axis = 0; axis < where->rank; axis++) {
        inner->at[axis].constant = step->op.slice->starts.at[axis];
        if (shape->at[axis] > 1)
            affine_add(state->terms, &inner->at[axis], &where->at[axis], step->op.slice->steps.at[axis]);
    }
    return express(state, step->operands[0], inner);
}

static int express_reverse(expresser *state, const instruction *step, const position *where) {
    position *inner = in_operand(state, step, where);
    for (int axis = 0; axis < where->rank; axis++) {
        bool is_reversed = dims_has(step->op.axes, axis);
        inner->at[axis].constant = is_reversed ? operand_shape(state, step, 0)->at[axis] - 1 : 0;
        affine_add(state->terms, &inner->at[axis], &where->at[axis], is_reversed ? -1 : 1);
    }
    return express(state, step->operands[0], inner);
}

/* There is no interior padding here. */
static int express_pad(expresser *state, const instruction *step, const position *where) {
    if (state->whole->fused->skips_padding[step->result])
        return express(state, step->operands[0], where);
    const pad_attributes *pad = step->op.pad;
    const tz_dims *from = operand_shape(state, step, 0);
    position *inner = in_operand(state, step, where);
    int is_inside = NO_TERM;
    for (int axis = 0; axis < where->rank; axis++) {
        if (min64(pad->low.at[axis], pad->high.at[axis]) <= -from->at[axis])
            return express_scalar(state, step->operands[1]);
        inner->at[axis] = where->at[axis];
        inner->at[axis].constant -= pad->low.at[axis];
        if (max64(pad->low.at[axis], pad->high.at[axis]) > 0)
            is_inside = term_binary(state->terms, TZ_OP_AND, is_inside,
                                    term_inside(state->terms, &inner->at[axis], from->at[axis]));
    }
    if (is_inside == NO_TERM)
        return express(state, step->operands[0], inner);
    inner->guard = term_binary(state->terms, TZ_OP_AND, (int)where->guard, is_inside);
    int element = express(state, step->operands[0], inner);
    int padding = express_scalar(state, step->operands[1]);
    return term_op(state->terms, (operation){.kind = TZ_OP_SELECT}, term_at(state->terms, element)->dtype,
                   is_inside, element, padding);
}

/* The index term, clamped to [0, highest]. `fits` is as for indexed_position. */
static affine clamp_index(expresser *state, int index, int64_t highest, int *fits) {
    static const compare_attributes equal = {COMPARE_EQ, false};
    formula *terms = state->terms;
    tz_dtype dtype = term_at(terms, index)->dtype;
    scalar limit = {.integer =
                        dtype_bits(dtype) == 64 ? highest : min64(highest, scalar_highest(dtype).integer)};
    int clamped = term_binary(terms, TZ_OP_MIN, index, term_constant(terms, dtype, limit));
    if (dtype_is(dtype, SIGNED))
        clamped = term_binary(terms, TZ_OP_MAX, clamped, term_constant(terms, dtype, (scalar){.integer = 0}));
    if (fits)
        *fits = term_binary(
            terms, TZ_OP_AND, *fits,
            term_op(terms, (operation){TZ_OP_COMPARE, .compare = &equal}, TZ_BOOL, index, clamped, NO_TERM));
    return (affine){.dynamic = highest > 0 ? term_convert(terms, clamped, terms->index_dtype) : NO_TERM};
}

position *boxed_position(expresser *state, const instruction *step, const tz_dims *sizes,
                         const position *where) {
    const int *starts = step->operands + step->operand_count - where->rank;
    position *inner = in_operand(state, step, where);
    for (int axis = 0; axis < where->rank; axis++) {
        int64_t room = operand_shape(state, step, 0)->at[axis] - sizes->at[axis];
        if (room > 0)
            inner->at[axis] = clamp_index(state, express_scalar(state, starts[axis]), room, NULL);
        affine_add(state->terms, &inner->at[axis], &where->at[axis], 1);
    }
    return inner;
}

static int express_dynamic_slice(expresser *state, const instruction *step, const position *where) {
    return express(state, step->operands[0], boxed_position(state, step, step->op.shape, where));
}

static int express_update(expresser *state, const instruction *step, const position *where) {
    const tz_dims *sizes = operand_shape(state, step, 1);
    const position *corner = boxed_position(state, step, sizes, in_operand(state, step, where));
    position *inner = in_operand(state, step, where);
    int is_inside = NO_TERM;
    for (int axis = 0; axis < where->rank; axis++) {
        inner->at[axis] = where->at[axis];
        affine_add(state->terms, &inner->at[axis], &corner->at[axis], -1);
        if (corner->at[axis].dynamic)
            is_inside = term_binary(state->terms, TZ_OP_AND, is_inside,
                                    term_inside(state->terms, &inner->at[axis], sizes->at[axis]));
        if (sizes->at[axis] == 1)
            inner->at[axis] = (affine){0};
    }
    inner->guard = term_binary(state->terms, TZ_OP_AND, (int)where->guard, is_inside);
    int update = express(state, step->operands[1], inner);
    return term_op(state->terms, (operation){.kind = TZ_OP_SELECT}, term_at(state->terms, update)->dtype,
                   is_inside, update, express(state, step->operands[0], where));
}

/* Where one component of the start of this element's window is in the indices. */
static position *in_indices(const expresser *state, const indexing_attributes *indexing, int rank,
                            const position *where, int component) {
    position *inner = position_new(state, rank, where->guard);
    int next = 0;
    for (int axis = 0; axis < where->rank; axis++) {
        if (dims_has(&indexing->window_axes, axis))
            continue;
        next += next == indexing->index_vector_axis;
        inner->at[next++] = where->at[axis];
    }
    if (indexing->index_vector_axis < rank)
        inner->at[indexing->index_vector_axis].constant = component;
    return inner;
}

position *indexed_position(expresser *state, const instruction *step, const position *where, int *fits) {
    const indexing_attributes *indexing = step->op.indexing;
    int indices = step->operand_count / 2;
    int rank = operand_shape(state, step, indices)->count;
    position *inner = in_operand(state, step, where);
    for (int i = 0; i < indexing->indexed_axes.count; i++) {
        int64_t axis = indexing->indexed_axes.at[i];
        int start = express(state, step->operands[indices], in_indices(state, indexing, rank, where, i));
        inner->at[axis] = clamp_index(
            state, start, operand_shape(state, step, 0)->at[axis] - indexing->slice_sizes.at[axis], fits);
    }
    const position *batch = in_indices(state, indexing, rank, where, 0);
    for (int i = 0; i < indexing->operand_batch_axes.count; i++)
        inner->at[indexing->operand_batch_axes.at[i]] = batch->at[indexing->index_batch_axes.at[i]];
    tz_dims spanned = indexing_spanned_axes(indexing);
    for (int i = 0; i < spanned.count; i++)
        affine_add(state->terms, &inner->at[spanned.at[i]], &where->at[indexing->window_axes.at[i]], 1);
    return inner;
}

static int express_gather(expresser *state, const instruction *step, const position *where) {
    return express(state, step->operands[0], indexed_position(state, step, where, NULL));
}

express_rule *const view_rules[OP_COUNT] = {
    [TZ_OP_CONSTANT] = express_splat,
    [TZ_OP_IOTA] = express_iota,
    [TZ_OP_RESHAPE] = express_reshape,
    [TZ_OP_TRANSPOSE] = express_transpose,
    [TZ_OP_BROADCAST] = express_broadcast,
    [TZ_OP_SLICE] = express_slice,
    [TZ_OP_REVERSE] = express_reverse,
    [TZ_OP_PAD] = express_pad,
    [TZ_OP_DYNAMIC_SLICE] = express_dynamic_slice,
    [TZ_OP_DYNAMIC_UPDATE_SLICE] = express_update,
    [TZ_OP_GATHER] = express_gather,
};
