/* Replica 1 lets replica 0 down, and that one prints its two errors. Usage: deserter dies|differs */
#include "tenzr/mpi.h"
#include "tenzr/tenzr.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static tz_status add_up(int64_t length, tz_error *error) {
    return tz_tensor_to_host(tz_all_reduce(tz_iota(TZ_F32, TZ_DIMS(length), 0), TZ_OP_ADD), error);
}

int main(int count, char **words) {
    tz_error error = {0};
    tz_communicator *world = NULL;
    tz_context *context = NULL;
    if (count != 2 ||
        tz_mpi_open(&(tz_mpi_options){sizeof(tz_mpi_options), .timeout_seconds = 2}, &world, NULL) != TZ_OK)
        return 1;
    tz_host host = {sizeof host, .communicator = world};
    if (tz_context_create(&(tz_context_options){sizeof(tz_context_options), .host = &host}, &context, NULL) !=
        TZ_OK)
        return 1;
    tz_scope_begin(context);
    bool deserts = world->replica == 1;
    if (add_up(8, NULL) == TZ_OK && deserts && strcmp(words[1], "dies") == 0)
        raise(SIGKILL);
    for (int attempt = 0; attempt < 2; attempt++)
        if (add_up(deserts ? 4 : 8, &error) != TZ_OK && !deserts)
            printf("%s\n", error.message);
    tz_scope_end();
    tz_context_release(context);
    tz_mpi_close(world);
    return 0;
}
