/* The nodes of the lazy graph. */
#ifndef GRAPH_TENSOR_H
#define GRAPH_TENSOR_H

#include "graph/scope.h"
#include "tenzr/tensor.h"
#include "txpr/txpr.h"

/* A counted use of a tensor. */
typedef struct edge {
    tz_tensor *tensor;
    buffer *snapshot; /* a variable's data when the edge was made; NULL if it is to be read at each call */
} edge;

/* `data`, the edges and lowering's marks change only under the graph's lock. */
struct tz_tensor {
    object header;
    operation op;
    tensor_type type;
    uint64_t id;
    uint64_t trace; /* the innermost trace that it depends on, or 0 */
    buffer *data;   /* NULL until it is evaluated */
    edge *inputs;
    int input_count;
    /* A node with a source is not lowered itself, but stands for this result of it. That is how an op has
     * several results, and how a matmul reports its own kind while it is made of primitives. */
    int source_result;
    edge source;
    atomic_int consumers; /* the edges to it */
    bool is_weak;         /* a C scalar, which takes the dtype of what it meets */
    bool is_donated;
    bool is_made_in_trace;
    uint16_t open_axes; /* of a placeholder, a bit for each that has any size. In `type` they are empty */
    /* The last lowering that reached it, and its variable there. A mark is much cheaper than a map. */
    uint64_t lowered_by;
    int lowered_as;
    const tz_error *error;
    const char *name;
    tz_dims *layout;
    buffer *laid_out; /* the data in that layout */
    const char **sharding;
    struct view *strided; /* what the caller lent, if it is a view that is not row-major */
};

#define TENSORS(...)                                                                                         \
    (tz_tensor *const[]){__VA_ARGS__}, (int)(sizeof((tz_tensor *[]){__VA_ARGS__}) / sizeof(void *))

static inline int rank_of(const tz_tensor *x) {
    return x->type.shape.count;
}

/* A placeholder that leaves even its rank open has no axes in `type`, but a bit in `open_axes`. */
static inline bool is_unranked(const tz_tensor *x) {
    return x->open_axes && rank_of(x) == 0;
}

/* Its type, with TZ_ANY_SIZE on the open axes. */
tensor_type tensor_pattern(const tz_tensor *x);
/* "f32[?,3]", or "f32[*]" if it is unranked. */
short_text tensor_pattern_format(const tz_tensor *x);

/* Locks the edges and data of every tensor, until `holder` is destroyed. */
void graph_lock(arena *holder);

/* A variable's edge has a snapshot unless `is_live`. */
edge edge_to(tz_tensor *tensor, bool is_live);
void edge_release(edge *held);

/* A node in the innermost scope, with copies of `op` and edges to `inputs`. Nothing is checked. */
tz_tensor *node_new(const operation *op, const tensor_type *type, tz_tensor *const *inputs, int count);
/* Makes a node stand for a result of `source`. */
void node_set_source(tz_tensor *node, tz_tensor *source, int result);
/* A leaf that holds `data`, or is to be given it. */
tz_tensor *node_with_data(const tensor_type *type, buffer *data);
/* Gives a node its value unless another thread did, and cuts its edges. */
void node_set_data(tz_tensor *node, buffer *data);
/* A new reference to an input, or NULL if there is none at `index`. Another thread may be cutting the edges.
 */
tz_tensor *node_input(const tz_tensor *node, int index, int *out_count);
/* Its current data, held by `holder`; NULL if it has none. */
buffer *node_data(arena *holder, const tz_tensor *node);
/* The same, but the caller releases it. */
buffer *node_retain_data(const tz_tensor *node);
/* Copies a name or NULL for each axis. A NULL list changes nothing. */
void node_set_sharding(tz_tensor *node, const char *const *mesh_axes);
/* Replaces a variable's data. */
void node_replace_data(tz_tensor *node, buffer *data);
/* Makes further use of the node an error. Its data goes, unless an op that was built before needs it. */
void node_donate(tz_tensor *node);

/* Error tensors, which the innermost scope holds. None of these needs an attempt. */
tz_tensor *tensor_failure(const tz_error *error);
PRINTF_LIKE(2) tz_tensor *tensor_error(tz_status status, const char *format, ...);
#define INVALID(...) tensor_error(TZ_INVALID_ARGUMENT, __VA_ARGS__)
/* The tensor, now held by the innermost scope too; or an error tensor. */
tz_tensor *tensor_hold(tz_tensor *tensor);
/* Runs `build` in an attempt, and turns its failure into an error tensor. */
tz_tensor *tensor_attempt(tz_tensor *(*build)(arena *work, const void *data), const void *data);

/* Why `op` cannot use the tensor: it is NULL, an error, donated, or of an open size. */
tz_status tensor_check(const char *op, const tz_tensor *tensor, tz_error *error);
/* The same, but it fails. */
void tensor_require(const char *op, const tz_tensor *tensor);
/* What `op` should return if it cannot be built on these operands; NULL if it can. */
tz_tensor *check_operands(const char *op, tz_tensor *const *operands, int count);

#endif
