/* How replicas reach each other. libtenzr_mpi has one, and a host may bring its own. */
#ifndef TENZR_COMMUNICATOR_H
#define TENZR_COMMUNICATOR_H

#include "types.h"

/* Block i of `outgoing` goes to destinations[i], and block i of `incoming` comes from sources[i]. Where one
 * is -1 that block does not move. No replica is listed twice in a list, and none talks to itself. */
typedef struct tz_exchange {
    size_t size; /* sizeof(tz_exchange) */
    int blocks;
    size_t block_bytes;
    const int *destinations;
    const int *sources;
    const void *outgoing;
    void *incoming;
    const volatile int *cancel; /* the flag that the run watches, or NULL */
} tz_exchange;

typedef struct tz_communicator {
    size_t size; /* sizeof(tz_communicator) */
    int replica; /* this one, from 0 */
    int replicas;
    /* Returns once the blocks have arrived and `outgoing` is free. Blocks between two replicas keep their
     * order. A failure ends the run; `error` is never NULL. */
    tz_status (*exchange)(const tz_exchange *job, tz_error *error, void *user);
    void *user;
} tz_communicator;

#endif
