/* Runs a program on each replica, which saves its results. Usage: replica PROGRAM INPUTS.npz PREFIX [GRAD] */
#include "tenzr/mpi.h"
#include "tenzr/tenzr.h"

#include <limits.h>
#include <stdio.h>

static tz_status run(char **words, int replica, tz_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%d.npz", words[3], replica);
    tz_function *function = tz_function_load(words[1], NULL);
    tz_set *results = tz_set_new();
    tz_status status = tz_function_call(words[4] ? tz_grad(function, words[4]) : function,
                                        tz_set_load(words[2]), results, error);
    return status ? status : tz_set_save(results, path, TZ_ARCHIVE_NPZ, error);
}

int main(int count, char **words) {
    tz_error error = {.message = "usage: replica PROGRAM INPUTS.npz PREFIX [GRAD]"};
    tz_communicator *world = NULL;
    tz_context *context = NULL;
    tz_status status = count < 4 ? TZ_INVALID_ARGUMENT : tz_mpi_open(NULL, &world, &error);
    tz_host host = {sizeof host, .threads = 1, .communicator = world};
    status = status ? status
                    : tz_context_create(&(tz_context_options){sizeof(tz_context_options), .host = &host},
                                        &context, &error);
    tz_scope_begin(context);
    status = status ? status : run(words, world->replica, &error);
    if (status != TZ_OK)
        fprintf(stderr, "%s\n", error.message);
    tz_scope_end();
    tz_context_release(context);
    tz_mpi_close(world);
    return status != TZ_OK;
}
