/* Decides which values are kept in memory, and which instructions run together as one loop nest. */
#ifndef CPU_FUSION_H
#define CPU_FUSION_H

#include "txpr/txpr.h"

typedef enum role {
    INLINED,     /* computed where it is used */
    GIVEN,       /* a constant whose elements are in memory already */
    ALIAS,       /* its operand's storage, read in another way */
    MAPPED,      /* computed for each element by a group */
    EXTRACTED,   /* mapped by itself, to run before an update: a small part of the old value, or its index */
    ACCUMULATED, /* a reduction or contraction, whose group applies its consumers before it stores */
    ASSEMBLED,   /* written part by part: concatenate, scatter and their like */
    CALLED,      /* a library routine, or the reference evaluator */
    NESTED,      /* a loop or a branch, whose regions have plans of their own */
} role;

/* Instructions, in order. All but the first of a group that has several are MAPPED, with one shape. */
typedef int_array group;

typedef struct fusion {
    const txpr *source;
    role *roles;                /* for each instruction */
    int *group_numbers;         /* for each instruction; ABSENT if it is in none */
    const int **heirs;          /* for each instruction; see find_heirs */
    bool *is_stored;            /* for each variable: whether anything outside its group needs it */
    const bool *is_fixed;       /* for each variable: whether it depends on bound inputs and no others */
    const bool *is_untouchable; /* for each variable: whether it is an input that is not donated */
    bool *skips_padding; /* for each variable: whether it is an inlined pad whose padding nothing reads */
    int *use_counts;     /* for each variable */
    ARRAY(group) groups; /* in an order in which they can run */
} fusion;

/* The program is optimised and expanded. `donors` and `bound` are as in a compile_request. */
fusion *fuse(arena *work, const txpr *source, const int *donors, const bool *bound);

/* The variable whose storage this one reads. */
int fusion_home(const fusion *fused, int value);

/* The role that the op has whatever its uses are, or else INLINED. */
role fixed_role(const txpr *source, const instruction *step);
/* Whether it takes the real or the imaginary part of complex numbers, which are always in memory. */
bool unpacks_pairs(const txpr *source, const instruction *step);
/* Whether it stores complex numbers, both parts at once. */
bool writes_pairs(const txpr *source, const instruction *step);

/* For each operand, the result that starts as a copy of it, or ABSENT. NULL for an op that has no such thing.
 */
const int *find_heirs(arena *owner, const instruction *step);

/* The two halves of fusing. */
void choose_roles(arena *work, fusion *fused);
void form_groups(arena *work, fusion *fused);

/* Bounds the size of a kernel, and so the cost of all that is not linear in it. */
enum { LARGEST_GROUP = 512 };

#endif
