/* Grows a graph from random ops, loops and branches. */
#include "grower.h"

enum { MOST_CARRIES = 4, DEEPEST = 3 };

static void grow(grower *state);

/* A region continues its parent's graph, and gives a value of the type of each model. */
typedef struct nursery {
    grower *parent;
    tz_tensor *models[1 + MOST_CARRIES]; /* the first is a loop's counter */
    int count;
    int64_t trips;
    bool is_loop;
} nursery;

/* The next value of a carry: itself, another, a new one, or a series of updates. */
static tz_tensor *successor(grower *state, tz_tensor *x) {
    tz_dims shape = tz_tensor_shape(x);
    if (sometimes(state, 3))
        return operand(state, tz_tensor_dtype(x), shape);
    for (int64_t updates = pick(state, 0, 3); updates > 0; updates--) {
        tz_tensor *grown = grow_update(state, x);
        if (!is_usable(state, grown))
            continue;
        tz_dims own = tz_tensor_shape(grown);
        state->nodes[state->count - 1] = grown;
        x = dims_equal(&own, &shape) ? grown : x;
    }
    return x;
}

static tensor_array grow_region(arena *work, tz_tensor *const *inputs, const void *data) {
    const nursery *job = data;
    tz_tensor *const *carries = job->is_loop ? inputs : job->models;
    grower state = *job->parent;
    state.depth--;
    state.counter = job->is_loop ? inputs[0] : state.counter;
    for (int i = 1; i < job->count; i++)
        state.nodes[state.count++] = carries[i];
    for (int64_t wanted = state.count + pick(&state, 0, 5); state.count < wanted;)
        grow(&state);
    tensor_array outputs = TENSOR_ARRAY(work, tz_add(carries[0], tz_integer(1)));
    for (int i = 1; i < job->count; i++)
        PUSH(work, outputs, successor(&state, carries[i]));
    job->parent->seed = state.seed;
    return outputs;
}

static tensor_array has_trips_left(arena *work, tz_tensor *const *inputs, const void *data) {
    return TENSOR_ARRAY(work, tz_less(inputs[0], tz_integer(((const nursery *)data)->trips)));
}

static tz_tensor *grow_control(arena *work, const void *data) {
    nursery job = *(const nursery *)data;
    grower *state = job.parent;
    job.is_loop = !sometimes(state, 3);
    job.trips = pick(state, 0, 3);
    job.models[0] = tz_full(TZ_I32, TZ_NO_DIMS, 0);
    job.count = 1 + (int)pick(state, 1, MOST_CARRIES);
    for (int i = 1; i < job.count; i++)
        job.models[i] = any_node(state);
    region_recipe body = {grow_region, &job};
    tz_tensor *index = tz_convert(random_indices(state, TZ_NO_DIMS, 1), TZ_I32);
    tz_tensor **results =
        job.is_loop
            ? region_loop(work, job.models, job.count, (region_recipe){has_trips_left, &job}, body)
            : region_branch(work, index, (region_recipe[]){body, body, body}, (int)pick(state, 1, 3)).at;
    for (int i = 1; i < job.count; i++)
        state->nodes[state->count++] = results[i];
    return results[0];
}

static void grow(grower *state) {
    if (state->depth > 0 && sometimes(state, 4)) {
        tz_error error;
        assert_ok(tz_tensor_status(tensor_attempt(grow_control, &(nursery){.parent = state}), &error),
                  &error);
        return;
    }
    tz_tensor *grown = grow_any_op(state, any_node(state));
    if (is_usable(state, grown))
        state->nodes[state->count++] = grown;
}

static tz_dims shape_with_rows(grower *state) {
    tz_dims shape = random_shape(state, (int)pick(state, 2, 4));
    int64_t most = LARGEST_IN_ROWS / 2 / max64(1, dims_product(&shape));
    int64_t axis = pick(state, 0, shape.count - 1);
    shape.at[axis] *= pick(state, most / 3, most);
    return shape;
}

tz_set *random_inputs(const graph_recipe *recipe) {
    grower state = {~recipe->seed, .recipe = recipe};
    tz_set *inputs = tz_set_new();
    tz_dims shape = {0};
    tz_dtype dtype = TZ_F32;
    for (char name[] = "a"; name[0] <= 'c'; name[0]++) {
        if (name[0] == 'a' || sometimes(&state, 3)) {
            shape =
                recipe->has_rows ? shape_with_rows(&state) : random_shape(&state, (int)pick(&state, 1, 4));
            dtype = random_dtype(&state);
        }
        tz_put(inputs, name, random_numbers(&state, dtype, shape, LARGEST_VALUE));
    }
    return inputs;
}

void random_graph(const tz_set *in, tz_set *out, void *user) {
    const graph_recipe *recipe = user;
    grower state = {recipe->seed, recipe, .depth = recipe->has_control_flow ? DEEPEST : 0};
    for (; state.count < tz_set_count(in); state.count++)
        state.nodes[state.count] = tz_set_tensor(in, state.count);
    for (int64_t wanted = pick(&state, 4, recipe->is_for_gradients || recipe->has_rows ? 12 : 24);
         state.count < wanted;)
        grow(&state);
    tz_tensor *total = tz_zeros(TZ_F64, TZ_NO_DIMS);
    for (int i = 0; i < 4; i++) {
        tz_tensor *result = i == 0 ? state.nodes[state.count - 1] : any_node(&state);
        char name[] = {(char)('a' + i), '\0'};
        if (recipe->is_for_gradients)
            total = tz_add(
                total, tz_sum(tz_mul(result, small_numbers(&state.seed, TZ_F64, tz_tensor_shape(result), 2)),
                              TZ_NO_DIMS, false));
        else
            tz_put(out, name, result);
    }
    if (recipe->is_for_gradients)
        tz_put(out, "total", total);
}
