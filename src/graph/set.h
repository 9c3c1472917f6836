#ifndef GRAPH_SET_H
#define GRAPH_SET_H

#include "graph/tensor.h"
#include "tenzr/set.h"

typedef struct entry {
    const char *name;
    tz_tensor *tensor;
} entry;

struct tz_set {
    object header;
    arena memory;
    ARRAY(entry) entries;
    map positions;
    tz_tensor *failure; /* an error tensor, or NULL */
};

/* Unless it has failed already. */
void set_fail(tz_set *set, tz_tensor *failure);
/* Runs `fill` on a new set in an attempt, whose failure becomes the set's. */
tz_set *set_attempt(void (*fill)(arena *work, tz_set *out, const void *data), const void *data);

/* Fails naming `op` if the set is NULL or has failed, or if tensor_require fails for an entry. */
void set_require(const char *op, const tz_set *set);
/* The same, but placeholders may leave sizes open. */
void set_require_patterns(const char *op, const tz_set *set);
/* The position of an entry, or ABSENT. */
int set_find(const tz_set *set, const char *name);
/* The entries' tensors, in order. */
tz_tensor **set_tensors(arena *owner, const tz_set *set);
/* A new set with the names of `like`, and these tensors. Where `like` has a C scalar, so has the result. */
tz_set *set_like(const tz_set *like, tz_tensor *const *tensors);
/* "GROUP.NAME" */
const char *name_in_group(arena *owner, const char *group, const char *name);
/* The NAME in "GROUP.NAME", or NULL if it is not in the group. */
const char *member_of_group(const char *name, const char *group);

/* Putting in two steps, of which the second cannot fail. The places that are reserved and never filled are
 * dropped when `holder` is destroyed. */
int *set_reserve(arena *holder, tz_set *set, const char *const *names, int count);
void set_fill(tz_set *set, int position, tz_tensor *tensor);

/* For each entry, whether the list `names` has it, as function.h describes. Fails naming `op` and `role`,
 * which is what the entries are to it, if an item of the list matches nothing. NULL matches nothing, and is
 * no failure. */
bool *set_select(arena *owner, const char *op, const char *role, const tz_set *set, const char *names);

#endif
