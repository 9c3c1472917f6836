/* Calls both libtenzr_mpi and libtenzr. A refused call starts no MPI job. */
#include <tenzr/mpi.h>

int main(void) {
    return tz_mpi_open(NULL, NULL, NULL) == TZ_INVALID_ARGUMENT && tz_dtype_size(TZ_F32) == 4 ? 0 : 1;
}
