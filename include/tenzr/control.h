/* Branches and loops, whose bodies are functions. Like tz_function_apply they add to the graph, and give a
 * set of lazy tensors or a set that has failed. All the transformations go through them. */
#ifndef TENZR_CONTROL_H
#define TENZR_CONTROL_H

#include "types.h"

/* Only the chosen function runs. All are applied to `inputs`, which may be NULL, and must give the same
 * names, dtypes and shapes. `condition` is a bool scalar. `index` is an integer scalar, and is clamped. */
TZ_API tz_set *tz_cond(tz_tensor *condition, tz_function *if_true, tz_function *if_false,
                       const tz_set *inputs);
TZ_API tz_set *tz_switch(tz_tensor *index, tz_function *const *branches, int count, const tz_set *inputs);

/* A loop gives its last state. The body gets the state, and each of its outputs replaces the entry of that
 * name, whose dtype and shape it must have. Other entries stay as they are, so weights may travel in the
 * state. An entry that starts as a C scalar takes the dtype that the body gives it, and stays a C scalar if
 * the body gives one.
 *
 * Reverse mode keeps what it needs of each trip if their number is known when the loop is traced, and all of
 * that fits in 8 GiB. Otherwise it keeps 32 copies of the state, and runs trips again from those. */

/* `condition` gets the state, and gives one bool scalar. */
TZ_API tz_set *tz_while(tz_function *condition, tz_function *body, const tz_set *state);
/* A trip for each integer from `first` up to `end`, which the body also gets, as `index_name`. */
TZ_API tz_set *tz_for(const char *index_name, tz_tensor *first, tz_tensor *end, tz_function *body,
                      const tz_set *state);

typedef struct tz_scan_options {
    size_t size;    /* sizeof(tz_scan_options) */
    int64_t length; /* by default that of the sequences */
    bool backward;  /* from the last row to the first; each stacked row is still in the place of its input */
} tz_scan_options;

/* A trip for each row of the sequences, which are as long as each other on their first axes. The body also
 * gets those rows, under the sequences' names. Its outputs that are not in the state are stacked, and follow
 * the last state in the result. `state`, `sequences` and `options` may be NULL. */
TZ_API tz_set *tz_scan(tz_function *body, const tz_set *state, const tz_set *sequences,
                       const tz_scan_options *options);

#endif
