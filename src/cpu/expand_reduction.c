/* Cuts long reductions and dots in two, and turns what reduces over nothing into arithmetic. */
#include "cpu/expand.h"
#include "cpu/schedule.h"

/* Into how many parts to cut a reduction: for threads to share when it has few results, and so that no sum is
 * very long. This depends on the shapes alone, as the order of arithmetic must. */
static int64_t parts_wanted(const operation *op, const tensor_type *input) {
    enum { FEW_RESULTS = 256, LEAST_WORK = 1 << 14, SHORTEST = 256, LONGEST = 1 << 16, ENOUGH = 64 };
    scalar identity;
    if (dtype_bits(input->dtype) < 32 || input->shape.count == TZ_MAX_RANK ||
        !combiner_identity(combiner_kind(op->regions[0]), input->dtype, &identity))
        return 1;
    tz_dims sizes = dims_pick(&input->shape, *op->axes);
    int64_t length = dims_product(&sizes);
    int64_t elements = type_elements(input);
    int64_t for_threads =
        elements / length > FEW_RESULTS ? 1 : min64(min64(elements / LEAST_WORK, length / SHORTEST), ENOUGH);
    return max64(for_threads, length / LONGEST);
}

/* The outermost reduced axis that is long enough, or else the longest. */
static int axis_to_cut(const tz_dims *shape, const tz_dims *axes, int64_t parts) {
    int best = (int)axes->at[0];
    for (int axis = shape->count - 1; axis >= 0; axis--)
        if (dims_has(axes, axis) && shape->at[axis] >= min64(parts, shape->at[best]))
            best = axis;
    return best;
}

/* A divisor of `size` near `parts`, if there is one. */
static int64_t even_parts(int64_t size, int64_t parts) {
    enum { FARTHEST = 256 };
    for (int64_t distance = 0; distance <= min64(parts / 2, FARTHEST); distance++) {
        if (size % (parts + distance) == 0)
            return parts + distance;
        if (parts - distance > 1 && size % (parts - distance) == 0)
            return parts - distance;
    }
    return parts;
}

/* It goes past the rules, because it must not be cut again. */
static int admit_reduce(rewriter *sweep, operation op, int x, int initial, tz_dims axes) {
    int result = ABSENT;
    op.axes = &axes;
    admit(sweep, &(proposal){&op, VALUES(x, initial), &result});
    return result;
}

static void split_reduction(rewriter *sweep, const proposal *next, int64_t parts) {
    int x = next->operands[0];
    const tensor_type *type = txpr_type(sweep->program, x);
    const tz_dims *axes = next->op->axes;
    int cut = axis_to_cut(&type->shape, axes, parts);
    int64_t size = type->shape.at[cut];
    parts = even_parts(size, min64(parts, size));
    int64_t length = size / parts;

    tz_dims shape = dims_replace(&type->shape, cut, TZ_DIMS(parts, length));
    tz_dims within = *axes;
    for (int i = 0; i < within.count; i++)
        within.at[i] += within.at[i] >= cut;
    tz_dims kept = dims_others(shape.count, within);
    tz_op_kind combiner = combiner_kind(next->op->regions[0]);
    scalar identity;
    combiner_identity(combiner, type->dtype, &identity);
    int neutral = emit_splat(sweep, &(tensor_type){type->dtype, {0}}, identity);
    int pieces = emit_reshape(sweep, emit_range(sweep, x, cut, 0, parts * length, 1), shape);
    int partials = admit_reduce(sweep, *next->op, pieces, neutral, within);
    int total = admit_reduce(sweep, *next->op, partials, next->operands[1], TZ_DIMS(dims_find(&kept, cut)));
    if (parts * length < size) {
        int rest = admit_reduce(sweep, *next->op, emit_range(sweep, x, cut, parts * length, size, 1), neutral,
                                *axes);
        total = emit_binary(sweep, combiner, total, rest);
    }
    next->results[0] = total;
}

static bool reduce_single_elements(rewriter *sweep, const proposal *next) {
    const tensor_type *type = txpr_type(sweep->program, next->operands[0]);
    tz_op_kind combiner = combiner_kind(next->op->regions[0]);
    tz_dims sizes = dims_pick(&type->shape, *next->op->axes);
    if (!dims_all(&sizes, 1) || !op_is(combiner, COMMUTATIVE))
        return false;
    tz_dims shape = dims_pick(&type->shape, dims_others(type->shape.count, *next->op->axes));
    int initial = emit_broadcast(sweep, next->operands[1], shape, TZ_NO_DIMS);
    next->results[0] = emit_binary(sweep, combiner, initial, emit_reshape(sweep, next->operands[0], shape));
    return true;
}

/* The factor without its contracted axes, which are 1 long, and with the result's shape. Its own axes start
 * at `first` there. */
static int spread_factor(rewriter *sweep, const proposal *next, int side, int first, const tz_dims *result) {
    const dot_attributes *dot = next->op->dot;
    const tz_dims *shape = &txpr_type(sweep->program, next->operands[side])->shape;
    tz_dims kept = dims_others(shape->count, dot->contracted[side]);
    tz_dims places = kept;
    for (int i = 0; i < kept.count; i++)
        places.at[i] =
            dims_has(&dot->batch[side], kept.at[i]) ? dims_find(&dot->batch[side], kept.at[i]) : first++;
    return emit_broadcast(sweep, emit_reshape(sweep, next->operands[side], dims_pick(shape, kept)), *result,
                          places);
}

/* A sum starts from +0, even if it has one term. */
static bool multiply_out(rewriter *sweep, const proposal *next) {
    const dot_attributes *dot = next->op->dot;
    const tz_dims *left = &txpr_type(sweep->program, next->operands[0])->shape;
    tz_dims lengths = dims_pick(left, dot->contracted[0]);
    tensor_type one;
    const tensor_type *type = proposed_types(sweep, next, &one);
    if (!dims_all(&lengths, 1) || (type->dtype != TZ_F32 && type->dtype != TZ_F64))
        return false;
    int a = spread_factor(sweep, next, 0, dot->batch[0].count, &type->shape);
    int b = spread_factor(sweep, next, 1, left->count - lengths.count, &type->shape);
    next->results[0] = emit_plus_zero(sweep, emit_binary(sweep, TZ_OP_MUL, a, b));
    return true;
}

/* Such a dot has too few tiles for the threads, which would each read all of a factor. */
static int64_t parts_of_dot(const tensor_type *result, int64_t length) {
    enum { FEW_RESULTS = 1 << 10, LEAST_WORK = 1 << 16, SHORTEST = 1 << 12, ENOUGH = 32 };
    int64_t results = type_elements(result);
    if (results > FEW_RESULTS)
        return 1;
    return min64(min64(length / SHORTEST, length / divide_up(LEAST_WORK, max64(1, results))), ENOUGH);
}

/* The axis of a matrix along which its rows in memory follow each other. */
static int slow_axis(const txpr *program, int matrix) {
    int axis = 0;
    for (int depth = 0; depth < 2; depth++) {
        const instruction *maker = txpr_producer(program, matrix);
        if (!maker || (maker->op.kind != TZ_OP_TRANSPOSE && maker->op.kind != TZ_OP_CONVERT))
            break;
        axis ^= maker->op.kind == TZ_OP_TRANSPOSE;
        matrix = maker->operands[0];
    }
    return axis;
}

/* A few vectors times the rows of a large matrix. Threads that shared it by columns would each read short
 * pieces of every row, which memory serves at little more than half its speed. */
static int64_t parts_of_matrix(const txpr *program, const proposal *next, int side,
                               const tensor_type *result) {
    enum { FEWEST_ROWS_FOR_USE = 64, ENOUGH = 16 };
    const dot_attributes *dot = next->op->dot;
    const tz_dims *shape = &txpr_type(program, next->operands[side])->shape;
    if (shape->count != 2 || dot->batch[side].count > 0 || dot->contracted[side].count != 1)
        return 1;
    int axis = slow_axis(program, next->operands[side]);
    int64_t columns = shape->at[1 - axis];
    int64_t uses = type_elements(result) / max64(1, columns);
    if (dot->contracted[side].at[0] != axis || uses > MOST_USES_AT_ONCE || columns >= SHORTEST_LONG_ROW)
        return 1;
    int64_t parts = 1;
    for (int64_t rows = shape->at[axis] / 2;
         parts < ENOUGH && rows >= FEWEST_ROWS_FOR_USE * uses && rows * columns >= SMALLEST_STREAMED;
         rows /= 2)
        parts *= 2;
    return parts;
}

/* The parts of the first contracted axis become the first batch axis, which is then summed. */
static int emit_dot_in_parts(rewriter *sweep, const proposal *next, int64_t parts, int64_t length) {
    dot_attributes dot = *next->op->dot;
    int factors[2];
    for (int side = 0; side < 2; side++) {
        int cut = (int)dot.contracted[side].at[0];
        tz_dims shape = dims_replace(&txpr_type(sweep->program, next->operands[side])->shape, cut,
                                     TZ_DIMS(parts, length));
        factors[side] =
            emit_reshape(sweep, emit_range(sweep, next->operands[side], cut, 0, parts * length, 1), shape);
        for (int i = 0; i < dot.contracted[side].count; i++)
            dot.contracted[side].at[i] += dot.contracted[side].at[i] >= cut;
        for (int i = 0; i < dot.batch[side].count; i++)
            dot.batch[side].at[i] += dot.batch[side].at[i] >= cut;
        dot.batch[side] = dims_join(TZ_DIMS(cut), dot.batch[side]);
    }
    int partials = ABSENT;
    admit(sweep, &(proposal){&(operation){TZ_OP_DOT_GENERAL, .dot = &dot}, factors, 2, &partials});
    tz_dtype dtype = txpr_type(sweep->program, partials)->dtype;
    txpr *addition = combiner_new(sweep->work, TZ_OP_ADD, dtype);
    return admit_reduce(sweep, (operation){TZ_OP_REDUCE, .regions = &addition, .region_count = 1}, partials,
                        emit_splat(sweep, &(tensor_type){dtype, {0}}, scalar_of(dtype, 0)), TZ_DIMS(0));
}

static bool split_dot(rewriter *sweep, const proposal *next) {
    const dot_attributes *dot = next->op->dot;
    const tz_dims *left = &txpr_type(sweep->program, next->operands[0])->shape;
    const tz_dims *right = &txpr_type(sweep->program, next->operands[1])->shape;
    tensor_type one;
    const tensor_type *type = proposed_types(sweep, next, &one);
    int64_t size = left->at[dot->contracted[0].at[0]];
    if ((type->dtype != TZ_F32 && type->dtype != TZ_F64) ||
        max64(max64(left->count, right->count), type->shape.count) == TZ_MAX_RANK)
        return false;
    int64_t parts = parts_of_dot(type, size);
    parts = parts > 1 ? even_parts(size, parts)
                      : max64(parts_of_matrix(sweep->program, next, 0, type),
                              parts_of_matrix(sweep->program, next, 1, type));
    if (parts == 1)
        return false;
    next->results[0] = emit_dot_in_parts(sweep, next, parts, size / parts);
    if (size % parts == 0)
        return true;
    int rests[2];
    for (int side = 0; side < 2; side++)
        rests[side] = emit_range(sweep, next->operands[side], (int)dot->contracted[side].at[0],
                                 size - size % parts, size, 1);
    next->results[0] = emit_binary(sweep, TZ_OP_ADD, next->results[0], emit(sweep, next->op, rests, 2));
    return true;
}

bool reduction_rule(rewriter *sweep, const proposal *next) {
    if (next->op->kind == TZ_OP_DOT_GENERAL)
        return multiply_out(sweep, next) ||
               (next->op->dot->contracted[0].count > 0 && split_dot(sweep, next));
    if (next->op->kind != TZ_OP_REDUCE)
        return false;
    int64_t parts = parts_wanted(next->op, txpr_type(sweep->program, next->operands[0]));
    if (parts > 1)
        split_reduction(sweep, next, parts);
    return parts > 1 || reduce_single_elements(sweep, next);
}
