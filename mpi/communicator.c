/* libtenzr_mpi. It only moves bytes: the arithmetic of a collective is Tenzr's own generated code. */
#include <tenzr/mpi.h>

#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TIMEOUT = 600 };

typedef struct job_link {
    tz_communicator communicator;
    MPI_Comm group;
    double timeout;
    atomic_flag is_busy;
    /* MPI may touch the memory of an abandoned exchange at any time. So it only ever sees this copy, which is
     * then never freed. */
    char *staging;
    size_t staging_bytes;
    tz_error breakage;
    /* For each block, a receive and then a send. */
    MPI_Request requests[];
} job_link;

static atomic_int open_links;
static atomic_bool must_finalize;

__attribute__((format(printf, 3, 4))) static tz_status report(tz_error *error, tz_status status,
                                                              const char *format, ...) {
    if (!error)
        return status;
    *error = (tz_error){.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

static tz_status report_code(tz_error *error, int code) {
    char reason[MPI_MAX_ERROR_STRING] = "";
    MPI_Error_string(code, reason, &(int){0});
    return report(error, TZ_IO_ERROR, "mpi: %s", reason);
}

static tz_status report_mismatch(tz_error *error, int replica) {
    return report(error, TZ_INVALID_STATE,
                  "mpi: replica %d sent a tensor of another size, so it is not running the same program",
                  replica);
}

static char *staged(const job_link *link, const tz_exchange *job, int request) {
    return link->staging + (size_t)request * job->block_bytes;
}

static int peer_of(const tz_exchange *job, int request) {
    return (request % 2 ? job->destinations : job->sources)[request / 2];
}

static int start_request(job_link *link, const tz_exchange *job, int request) {
    int peer = peer_of(job, request);
    int bytes = (int)job->block_bytes;
    char *block = staged(link, job, request);
    link->requests[request] = MPI_REQUEST_NULL;
    if (peer < 0)
        return MPI_SUCCESS;
    if (request % 2 == 0)
        return MPI_Irecv(block, bytes, MPI_BYTE, peer, 0, link->group, &link->requests[request]);
    memcpy(block, (const char *)job->outgoing + (size_t)(request / 2) * job->block_bytes, job->block_bytes);
    return MPI_Isend(block, bytes, MPI_BYTE, peer, 0, link->group, &link->requests[request]);
}

/* It polls, because MPI's own wait has no end. Testing one request moves them all along. */
static tz_status finish_request(job_link *link, const tz_exchange *job, int request, double deadline,
                                tz_error *error) {
    int peer = peer_of(job, request);
    MPI_Status status;
    for (int is_done = 0;; sched_yield()) {
        int code = MPI_Test(&link->requests[request], &is_done, &status);
        if (code != MPI_SUCCESS)
            return code == MPI_ERR_TRUNCATE ? report_mismatch(error, peer) : report_code(error, code);
        if (is_done)
            break;
        if (job->cancel && __atomic_load_n(job->cancel, __ATOMIC_RELAXED))
            return report(error, TZ_CANCELLED, "mpi: an exchange was cancelled");
        if (MPI_Wtime() > deadline)
            return report(
                error, TZ_IO_ERROR,
                "mpi: replica %d has not answered in %g s: it has died, or is not running the same program",
                peer, link->timeout);
    }
    if (request % 2 == 1 || peer < 0)
        return TZ_OK;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    if ((size_t)bytes != job->block_bytes)
        return report_mismatch(error, peer);
    memcpy((char *)job->incoming + (size_t)(request / 2) * job->block_bytes, staged(link, job, request),
           job->block_bytes);
    return TZ_OK;
}

static tz_status move_blocks(job_link *link, const tz_exchange *job, tz_error *error) {
    int count = 2 * job->blocks;
    size_t bytes = (size_t)count * job->block_bytes;
    if (job->block_bytes > INT_MAX)
        return report(error, TZ_LIMIT_EXCEEDED, "mpi: a block of %zu bytes is over the limit of %d",
                      job->block_bytes, INT_MAX);
    if (link->staging_bytes < bytes) {
        free(link->staging);
        link->staging = malloc(bytes);
        link->staging_bytes = bytes;
        if (!link->staging)
            return report(error, TZ_OUT_OF_MEMORY, "mpi: out of memory for %zu bytes", bytes);
    }
    for (int request = 0; request < count; request++) {
        int code = start_request(link, job, request);
        if (code != MPI_SUCCESS)
            return report_code(error, code);
    }
    double deadline = MPI_Wtime() + link->timeout;
    tz_status status = TZ_OK;
    for (int request = 0; status == TZ_OK && request < count; request++)
        status = finish_request(link, job, request, deadline, error);
    return status;
}

/* After one failure the replicas are out of step, so the link stays broken. */
static tz_status exchange(const tz_exchange *job, tz_error *error, void *user) {
    job_link *link = user;
    if (atomic_flag_test_and_set(&link->is_busy))
        return report(error, TZ_INVALID_STATE, "mpi: another thread is running a collective");
    tz_status status =
        link->breakage.status ? link->breakage.status : move_blocks(link, job, &link->breakage);
    if (status != TZ_OK)
        *error = link->breakage;
    atomic_flag_clear(&link->is_busy);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test ends a request */
    return status;
}

static tz_status start_mpi(tz_error *error) {
    int has_started = 0;
    int has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (has_ended)
        return report(error, TZ_INVALID_STATE, "mpi: MPI has ended, and cannot start twice in one process");
    if (has_started)
        return TZ_OK;
    int code = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
    must_finalize = code == MPI_SUCCESS;
    return code == MPI_SUCCESS ? TZ_OK : report(error, TZ_IO_ERROR, "mpi: MPI could not start");
}

/* A later version's fields must be zero. */
static bool is_known_version(const tz_mpi_options *options) {
    enum { LARGEST_OPTIONS = 1 << 16 };
    bool is_known = options->size >= offsetof(tz_mpi_options, group) + sizeof options->group &&
                    options->size <= LARGEST_OPTIONS;
    for (size_t i = sizeof *options; is_known && i < options->size; i++)
        is_known = ((const char *)options)[i] == 0;
    return is_known;
}

static tz_status check_options(const tz_mpi_options *options, tz_error *error) {
    if (options && !is_known_version(options))
        return report(error, TZ_INVALID_ARGUMENT,
                      "mpi: the size of its options is not set, or they use a field that this version lacks");
    if (options && !(options->timeout_seconds >= 0))
        return report(error, TZ_INVALID_ARGUMENT, "mpi: the timeout should be 0 seconds or more");
    return TZ_OK;
}

tz_status tz_mpi_open(const tz_mpi_options *options, tz_communicator **out_communicator, tz_error *error) {
    if (!out_communicator)
        return report(error, TZ_INVALID_ARGUMENT, "mpi: out_communicator is NULL");
    *out_communicator = NULL;
    tz_status status = check_options(options, error);
    status = status ? status : start_mpi(error);
    if (status != TZ_OK)
        return status;
    MPI_Comm given = options && options->group ? *(const MPI_Comm *)options->group : MPI_COMM_WORLD;
    if (given == MPI_COMM_NULL)
        return report(error, TZ_INVALID_ARGUMENT, "mpi: the group is MPI_COMM_NULL");
    int replicas = 0;
    MPI_Comm_size(given, &replicas);
    job_link *link = calloc(1, sizeof *link + 2 * (size_t)replicas * sizeof(MPI_Request));
    if (!link)
        return report(error, TZ_OUT_OF_MEMORY, "mpi: out of memory");
    int code = MPI_Comm_dup(given, &link->group);
    if (code != MPI_SUCCESS) {
        free(link);
        return report_code(error, code);
    }
    MPI_Comm_set_errhandler(link->group, MPI_ERRORS_RETURN);
    link->communicator = (tz_communicator){sizeof(tz_communicator), 0, replicas, exchange, link};
    MPI_Comm_rank(link->group, &link->communicator.replica);
    link->timeout = options && options->timeout_seconds > 0 ? options->timeout_seconds : DEFAULT_TIMEOUT;
    open_links++;
    *out_communicator = &link->communicator;
    return TZ_OK;
}

/* Freeing the group and ending MPI both wait for the other processes, so a broken link does neither. */
void tz_mpi_close(tz_communicator *communicator) {
    if (!communicator)
        return;
    job_link *link = communicator->user;
    if (link->breakage.status == TZ_OK) {
        MPI_Comm_free(&link->group);
        free(link->staging);
    } else {
        must_finalize = false;
    }
    free(link);
    if (--open_links == 0 && must_finalize)
        MPI_Finalize();
}
