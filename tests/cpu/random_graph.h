/* Seeded random graphs for which every order of arithmetic gives the same result. */
#ifndef TESTS_CPU_RANDOM_GRAPH_H
#define TESTS_CPU_RANDOM_GRAPH_H

#include "compare.h"

typedef struct graph_recipe {
    uint64_t seed;
    bool is_for_gradients; /* it stays in f64, and its first output is a scalar that depends on the others */
    bool has_control_flow;
    bool has_rows;   /* its tensors are larger, and its ops mostly keep their rows apart, as in a band */
    bool is_awkward; /* it has NaN, infinities, signed zeros, denormals and the ends of each range */
} graph_recipe;

/* The inputs "a", "b" and "c". */
tz_set *random_inputs(const graph_recipe *recipe);
/* Its `user` is a graph_recipe. */
tz_callback random_graph;

#endif
