/* Sorts and top-k, which are routines. All are stable. */
#ifndef CPU_SORT_H
#define CPU_SORT_H

#include "cpu/plan.h"
#include "runtime/routine.h"

/* Two variables of a comparator, one for each element, that it compares. */
typedef struct sort_key {
    int first;
    int second;
    bool descends;
    bool zeros_tie; /* reals, not in total order. A NaN then leaves the result open, and goes to the end of
                       its sign. */
} sort_key;

typedef ARRAY(sort_key) key_list;

/* The most significant first; none if the comparator has another form. The two variables of a key need not be
 * the same function of their elements. */
key_list comparator_keys(arena *owner, const txpr *region);
/* Whether there are keys, and they are the sort's first operands as they stand. */
bool keys_are_operands(const txpr *region, key_list keys);
/* The comparator for which that holds, with the directions of `keys`. */
txpr *comparator_of_operands(arena *holder, const txpr *source, const int_array *operands, key_list keys);

/* Any comparator but such a one becomes a region of `call`. NULL if the rows are too long. */
const routine *sort_prepare(plan *whole, plan_step *call);
const routine *top_k_prepare(plan *whole, plan_step *call);

#endif
