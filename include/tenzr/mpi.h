/* Replicas as the processes of an MPI job. This is libtenzr_mpi, which tenzr.h leaves out. */
#ifndef TENZR_MPI_H
#define TENZR_MPI_H

#include "communicator.h"

typedef struct tz_mpi_options {
    size_t size; /* sizeof(tz_mpi_options) */
    /* An exchange that waits this long fails with TZ_IO_ERROR, as do all after it. 600 by default. */
    double timeout_seconds;
    const void *group; /* points to an MPI_Comm; MPI_COMM_WORLD by default */
} tz_mpi_options;

/* Every process of the group must call it. It starts MPI unless the program has, and works on a duplicate of
 * the group. One thread at a time may run collectives on the result. `options` may be NULL. */
TZ_API tz_status tz_mpi_open(const tz_mpi_options *options, tz_communicator **out_communicator,
                             tz_error *error);
/* Call it once nothing will run on the communicator. Closing the last one ends MPI, if tz_mpi_open started it
 * and no exchange failed. NULL is ignored. */
TZ_API void tz_mpi_close(tz_communicator *communicator);

#endif
