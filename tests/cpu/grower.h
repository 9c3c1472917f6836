/* The state of a growing graph, and its random choices of shapes, values and operands. */
#ifndef TESTS_CPU_GROWER_H
#define TESTS_CPU_GROWER_H

#include "graph/region.h" /* before cmocka */

#include "random_graph.h"

enum { MOST_NODES = 80, LARGEST_VALUE = 8, LARGEST_TERM = LARGEST_VALUE * LARGEST_VALUE };
enum { LARGEST_TENSOR = 40000, LARGEST_IN_ROWS = 200000 };

typedef struct grower {
    uint64_t seed;
    const graph_recipe *recipe;
    int depth;          /* of loops and branches that may still be opened */
    tz_tensor *counter; /* of the innermost loop, or NULL */
    tz_tensor *nodes[MOST_NODES];
    int count;
} grower;

int64_t pick(grower *state, int64_t lowest, int64_t highest);
bool sometimes(grower *state, int one_in);
#define PICK_FROM(state, array) (array)[pick(state, 0, COUNT_OF(array) - 1)]

int64_t random_size(grower *state);
tz_dims random_shape(grower *state, int rank);
tz_dtype random_dtype(grower *state);
tz_dims random_list(grower *state, int count, int64_t lowest, int64_t highest);
tz_dims random_permutation(grower *state, int count);
tz_dims random_axes(grower *state, int rank, int most);
int random_axis(grower *state, const tz_tensor *x);

/* Whole numbers up to `bound`, with awkward ones among them if the recipe asks for those. */
tz_tensor *random_numbers(grower *state, tz_dtype dtype, tz_dims shape, int bound);
/* Of any integer dtype, around an axis of this size and sometimes far outside it. */
tz_tensor *random_indices(grower *state, tz_dims shape, int64_t size);
tz_tensor *any_node(grower *state);
/* An earlier node of this shape if one turns up, which makes the graph share values; otherwise new numbers.
 */
tz_tensor *operand(grower *state, tz_dtype dtype, tz_dims shape);
/* A second operand for an elementwise op on `x`. */
tz_tensor *partner(grower *state, tz_tensor *x);
/* Whether it is no error, and small enough. */
bool is_usable(const grower *state, tz_tensor *x);

/* random_ops.c: each gives a new node made from `x`, or one that is not usable. */
tz_tensor *grow_any_op(grower *state, tz_tensor *x);
/* Often a result of the shape of `x`, with a part replaced. */
tz_tensor *grow_update(grower *state, tz_tensor *x);

#endif
