/* Collectives within groups of replicas. Each is an exchange or two, with ordinary ops between them, so the
 * arithmetic is generated code and the derivatives follow. These need an attempt, and axes in range. */
#ifndef OPS_COLLECTIVE_H
#define OPS_COLLECTIVE_H

#include "ops/operands.h"

/* Every replica once, a group after another. */
typedef struct replica_groups {
    const int *members;
    int group_size;
} replica_groups;

replica_groups one_group(arena *owner);
tz_tensor *all_reduce(tz_tensor *x, tz_op_kind combiner, replica_groups groups);
tz_tensor *all_gather(tz_tensor *x, int axis, replica_groups groups);
tz_tensor *reduce_scatter(tz_tensor *x, tz_op_kind combiner, int axis, replica_groups groups);
tz_tensor *all_to_all(tz_tensor *x, int split_axis, int join_axis, replica_groups groups);
/* `root` is a position in each group. */
tz_tensor *collective_broadcast(tz_tensor *x, int root, replica_groups groups);

#endif
