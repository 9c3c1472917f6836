/* Ops across replicas: processes that run the same program, and whose hosts have a tz_communicator. With none
 * there is one replica.
 *
 * Every replica must run the same collectives in the same order, on tensors of the same types. In a function
 * each runs whether or not its result is used. Outside one it runs once, when something that needs it is
 * evaluated; the results of one loop or branch must be evaluated together.
 *
 * A derivative is that of the sum of all the replicas' results. Only the collectives that reach an output
 * have one, so every replica must use the same ones: to leave one out on some, multiply it by a mask. */
#ifndef TENZR_COLLECTIVE_H
#define TENZR_COLLECTIVE_H

#include "kind.h"
#include "types.h"

/* Of the innermost scope's context. Outside a scope it is 1, so ask the communicator. */
TZ_API int tz_replica_count(void);
/* An i32 scalar, from 0. */
TZ_API tz_tensor *tz_replica_id(void);

/* `combiner` is TZ_OP_ADD, MUL, MIN, MAX, AND, OR or XOR. Replicas that have one ISA get the same bits. */
TZ_API tz_tensor *tz_all_reduce(tz_tensor *x, tz_op_kind combiner);
/* Every replica's tensor, joined along `axis`. */
TZ_API tz_tensor *tz_all_gather(tz_tensor *x, int axis);
/* This replica's part of tz_all_reduce, cut evenly along `axis`. */
TZ_API tz_tensor *tz_reduce_scatter(tz_tensor *x, tz_op_kind combiner, int axis);
/* Sends each replica its part along `split_axis`, and joins what arrives along `join_axis`. */
TZ_API tz_tensor *tz_all_to_all(tz_tensor *x, int split_axis, int join_axis);
/* The tensor of the replica `root`. */
TZ_API tz_tensor *tz_collective_broadcast(tz_tensor *x, int root);
/* Replica i sends to destinations[i], or to none if that is -1. One that is sent nothing gets zeros. `count`
 * is that of the replicas. */
TZ_API tz_tensor *tz_collective_permute(tz_tensor *x, const int *destinations, int count);

#endif
