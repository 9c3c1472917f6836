#include "grower.h"

int64_t pick(grower *state, int64_t lowest, int64_t highest) {
    return random_between(&state->seed, lowest, highest);
}

bool sometimes(grower *state, int one_in) {
    return pick(state, 1, one_in) == 1;
}

static int64_t largest_tensor(const grower *state) {
    return state->recipe->has_rows ? LARGEST_IN_ROWS : LARGEST_TENSOR;
}

/* Sizes around the widths of vectors and tiles. */
int64_t random_size(grower *state) {
    static const int64_t sizes[] = {1,  1,  2,  2,  3,  3,  4,  5,  6,  7,  8,  9,
                                    12, 15, 16, 17, 24, 31, 33, 48, 64, 67, 130};
    return sometimes(state, state->recipe->is_awkward ? 40 : 80) ? 0 : PICK_FROM(state, sizes);
}

tz_dims random_shape(grower *state, int rank) {
    tz_dims shape;
    do {
        shape = TZ_NO_DIMS;
        while (shape.count < rank)
            dims_push(&shape, random_size(state));
    } while (dims_product(&shape) > LARGEST_TENSOR / 4);
    return shape;
}

tz_dtype random_dtype(grower *state) {
    if (state->recipe->is_for_gradients)
        return TZ_F64;
    /* A carry may grow on every trip. Reals stay exact then only if each sum limits its own terms. */
    if (state->recipe->has_control_flow && !state->recipe->is_awkward)
        return sometimes(state, 2) ? TZ_I32 : (tz_dtype)pick(state, TZ_BOOL, TZ_U64);
    return sometimes(state, 2) ? TZ_F32 : (tz_dtype)pick(state, TZ_BOOL, TZ_F64);
}

tz_dims random_list(grower *state, int count, int64_t lowest, int64_t highest) {
    tz_dims list = {0};
    while (list.count < count)
        dims_push(&list, sometimes(state, 3) ? clamp64(0, lowest, highest) : pick(state, lowest, highest));
    return list;
}

tz_dims random_permutation(grower *state, int count) {
    tz_dims order = dims_range(0, count);
    for (int i = 1; i < count; i++) {
        int64_t other = pick(state, 0, i);
        order.at[i] = order.at[other];
        order.at[other] = i;
    }
    return order;
}

tz_dims random_axes(grower *state, int rank, int most) {
    tz_dims axes = random_permutation(state, rank);
    axes.count = (int)pick(state, 0, min64(rank, most));
    return axes;
}

int random_axis(grower *state, const tz_tensor *x) {
    return (int)pick(state, 0, max64(0, rank_of(x) - 1));
}

/* Only while the graph grows: its inputs must have data. */
static tz_tensor *sometimes_literal(grower *state, tz_tensor *numbers) {
    return state->count > 0 && tz_tensor_elements(numbers) > 0 && sometimes(state, 4) ? as_literal(numbers)
                                                                                      : numbers;
}

/* A few NaNs leave the other sums worth comparing. */
static int random_rarity(grower *state) {
    static const int rarities[] = {1, 4, 16, 64, 512};
    return PICK_FROM(state, rarities);
}

tz_tensor *random_numbers(grower *state, tz_dtype dtype, tz_dims shape, int bound) {
    int rarity = state->recipe->is_awkward ? random_rarity(state) : 0;
    return sometimes_literal(state, mixed_numbers(&state->seed, dtype, shape, bound, rarity));
}

tz_tensor *random_indices(grower *state, tz_dims shape, int64_t size) {
    tz_dtype dtype = sometimes(state, 4) ? TZ_I32 : (tz_dtype)pick(state, TZ_I8, TZ_U64);
    if (sometimes(state, 8))
        return operand(state, dtype, shape);
    int rarity = sometimes(state, 2) ? (int)pick(state, 1, 4) : 0;
    tz_tensor *indices =
        sometimes_literal(state, mixed_numbers(&state->seed, dtype, shape, (int)size + 1, rarity));
    if (state->counter && sometimes(state, 2))
        return tz_add(indices, tz_convert(state->counter, dtype));
    return sometimes(state, 4) ? tz_add(indices, tz_integer(1)) : indices;
}

tz_tensor *any_node(grower *state) {
    return state->nodes[sometimes(state, 2) ? state->count - 1 : pick(state, 0, state->count - 1)];
}

tz_tensor *operand(grower *state, tz_dtype dtype, tz_dims shape) {
    for (int tries = 0; tries < 6; tries++) {
        tz_tensor *node = any_node(state);
        tz_dims own = tz_tensor_shape(node);
        if (dims_equal(&own, &shape))
            return tz_convert(node, dtype);
    }
    if (!dims_valid(&shape) || dims_product(&shape) > largest_tensor(state))
        return NULL;
    return random_numbers(state, dtype, shape, 3);
}

tz_tensor *partner(grower *state, tz_tensor *x) {
    tz_dims shape = tz_tensor_shape(x);
    bool broadcasts = sometimes(state, 3);
    for (int axis = 0; broadcasts && axis < shape.count; axis++)
        shape.at[axis] = sometimes(state, 2) ? 1 : shape.at[axis];
    return sometimes(state, 8) ? tz_integer(pick(state, 0, 3)) : operand(state, tz_tensor_dtype(x), shape);
}

/* An empty tensor counts as large as its sums along the empty axes would be. */
bool is_usable(const grower *state, tz_tensor *x) {
    tz_dims shape = tz_tensor_shape(x);
    double elements = 1;
    for (int axis = 0; axis < shape.count; axis++)
        elements *= (double)max64(1, shape.at[axis]);
    return tz_tensor_status(x, NULL) == TZ_OK && elements <= (double)largest_tensor(state) &&
           shape.count <= 6;
}
