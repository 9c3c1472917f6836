/* Exchanging blocks with other replicas, through the host's communicator. */
#include "reference/evaluation.h"
#include "tenzr/communicator.h"

#include <string.h>

static int position_of(const exchange_attributes *how, int replica) {
    for (int position = 0; position < exchange_replicas(how); position++)
        if (exchange_entry(how, position) == replica)
            return position;
    return ABSENT;
}

static void find_peers(const exchange_attributes *how, int self, int blocks, int *out_destinations,
                       int *out_sources) {
    int position = position_of(how, self);
    for (int i = 0; i < blocks; i++) {
        out_destinations[i] =
            exchange_entry(how, how->is_permutation ? self : position - position % blocks + i);
        out_sources[i] = how->is_permutation ? position : out_destinations[i];
    }
}

tz_status evaluate_exchange(const evaluation *site) {
    const exchange_attributes *how = site->op->exchange;
    const tz_communicator *link = site->call->host ? site->call->host->communicator : NULL;
    if (!link || link->replicas != exchange_replicas(how))
        return error_set(site->call->error, TZ_INVALID_STATE,
                         "exchange: it was built for %d replicas, but its host has %d",
                         exchange_replicas(how), link ? link->replicas : 1);
    int blocks = how->is_permutation ? 1 : (int)slot_type(site, 0)->shape.at[0];
    int *destinations = (int *)site->scratch;
    int *sources = destinations + blocks;
    tz_exchange job = {sizeof job,
                       blocks,
                       type_bytes(slot_type(site, 0)) / (size_t)blocks,
                       destinations,
                       sources,
                       site->data[0],
                       site->data[1],
                       site->call->cancel};
    find_peers(how, link->replica, blocks, destinations, sources);
    for (int i = 0; i < blocks; i++) {
        size_t offset = (size_t)i * job.block_bytes;
        if (sources[i] == ABSENT)
            memset((char *)job.incoming + offset, 0, job.block_bytes);
        if (sources[i] == link->replica) {
            memcpy((char *)job.incoming + offset, (const char *)job.outgoing + offset, job.block_bytes);
            sources[i] = destinations[i] = ABSENT;
        }
    }
    tz_error reported = {.message = "exchange: the communicator failed"};
    reported.status = link->exchange(&job, &reported, link->user);
    return reported.status == TZ_OK ? TZ_OK : error_copy(site->call->error, &reported);
}
