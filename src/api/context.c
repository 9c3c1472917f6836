/* Making a context, which is where a back end is chosen. */
#include "api/program.h"
#include "cpu/cpu.h"
#include "kir/target.h"
#include "pjrt/pjrt.h"
#include "reference/reference.h"
#include "tenzr/communicator.h"

#include <string.h>

static const char PLUGIN_PREFIX[] = "pjrt:";

static const char NO_EMITTER[] = "Tenzr generates no code for this CPU";
static const char FORBIDDEN[] = "the context forbids asking for executable memory";
static const char DENIED[] = "the system denies executable memory";

void context_deny_code(tz_context *context) {
    atomic_store(&context->slow_path, DENIED);
}

static bool generates_code(const backend *chosen) {
    return chosen != &reference_backend && chosen != &pjrt_backend;
}

/* A sandbox may close later, so loading a program can find this out too. */
static const char *slow_path_of(tz_context *context) {
    if (generates_code(context->backend) && !atomic_load(&context->is_probed)) {
        if (!cpu_backend(NULL))
            atomic_store(&context->slow_path, NO_EMITTER);
        else if (kir_is_code_denied())
            context_deny_code(context);
        atomic_store(&context->is_probed, true);
    }
    return atomic_load(&context->slow_path);
}

const backend *context_backend(tz_context *context) {
    return slow_path_of(context) ? &reference_backend
           : context->backend    ? context->backend
                                 : cpu_backend(NULL);
}

static tz_status choose_backend(const tz_context_options *options, const backend **out_backend,
                                tz_error *error) {
    if (options->backend && strncmp(options->backend, PLUGIN_PREFIX, strlen(PLUGIN_PREFIX)) == 0) {
        *out_backend = &pjrt_backend;
        return TZ_OK;
    }
    if (options->plugin_options || options->mesh)
        return error_set(error, TZ_INVALID_ARGUMENT, "context: %s the back end \"pjrt:PLUGIN.so\"",
                         options->mesh ? "a mesh needs" : "plugin options need");
    if (options->backend && strcmp(options->backend, reference_backend.name) == 0) {
        *out_backend = &reference_backend;
        return TZ_OK;
    }
    if (options->backend && strcmp(options->backend, "cpu") != 0)
        return error_set(
            error, TZ_NOT_FOUND,
            "context: there is no back end \"%s\", only \"cpu\", \"reference\" and \"pjrt:PLUGIN.so\"",
            options->backend);
    *out_backend = cpu_backend(options->isa);
    if (!*out_backend && (options->isa || options->no_fallback))
        return error_set(error, TZ_UNSUPPORTED,
                         "context: no code can be generated for the ISA \"%s\" on this CPU",
                         options->isa ? options->isa : "native");
    return TZ_OK;
}

tz_status host_read(const char *op, const tz_host *given, tz_host *out_host, tz_error *error) {
    if (!options_read(out_host, sizeof *out_host, given))
        return error_set(error, TZ_INVALID_ARGUMENT,
                         "%s: the size of its host is not set, or that uses a field that this version lacks",
                         op);
    if (out_host->threads < 0 || (out_host->parallel_for && out_host->threads == 0))
        return error_set(error, TZ_INVALID_ARGUMENT,
                         "%s: its host has %d threads, but should have at least one", op, out_host->threads);
    const tz_communicator *link = out_host->communicator;
    if (link && (link->size < offsetof(tz_communicator, user) + sizeof link->user || !link->exchange ||
                 link->replica < 0 || link->replica >= link->replicas))
        return error_set(
            error, TZ_INVALID_ARGUMENT,
            "%s: its host's communicator lacks its size or its function, or is none of its replicas", op);
    return TZ_OK;
}

static tz_status adopt_host(tz_context_options *options, tz_host *out_host, tz_error *error) {
    tz_status status = host_read("context", options->host, out_host, error);
    options->host = out_host;
    if (out_host->threads)
        options->threads = out_host->threads;
    if (out_host->allocator.allocate || out_host->allocator.deallocate)
        options->allocator = out_host->allocator;
    return status;
}

tz_status tz_context_create(const tz_context_options *options, tz_context **out_context, tz_error *error) {
    tz_context_options read;
    if (!out_context)
        return error_set(error, TZ_INVALID_ARGUMENT, "context: out_context is NULL");
    *out_context = NULL;
    if (!options_read(&read, sizeof read, options))
        return error_set(error, TZ_INVALID_ARGUMENT, OPTIONS_REFUSED, "context");
    tz_host host;
    if (adopt_host(&read, &host, error) != TZ_OK)
        return TZ_INVALID_ARGUMENT;
    if (read.threads < 0 || read.threads > MOST_THREADS)
        return error_set(error, TZ_INVALID_ARGUMENT, "context: %d threads are not from 0 to %d", read.threads,
                         MOST_THREADS);
    if (!read.allocator.allocate != !read.allocator.deallocate)
        return error_set(error, TZ_INVALID_ARGUMENT, "context: an allocator needs both of its functions");
    const backend *chosen = NULL;
    tz_status status = choose_backend(&read, &chosen, error);
    if (status != TZ_OK)
        return status;
    *out_context = context_new(&read, chosen);
    if (!*out_context)
        return error_out_of_memory(error);
    if (read.no_executable_memory && generates_code(chosen)) {
        atomic_store(&(*out_context)->slow_path, FORBIDDEN);
        atomic_store(&(*out_context)->is_probed, true);
    }
    if (chosen == &pjrt_backend)
        status = pjrt_open(*out_context, read.backend + strlen(PLUGIN_PREFIX), read.plugin_options, read.mesh,
                           error);
    if (status != TZ_OK) {
        tz_context_release(*out_context);
        *out_context = NULL;
    }
    return status;
}

const char *tz_context_isa(tz_context *context) {
    return context_backend(context_or_default(context))->isa;
}

const char *tz_context_slow_path(tz_context *context) {
    return slow_path_of(context_or_default(context));
}
