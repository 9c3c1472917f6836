/* Loading a program from a file or from text. */
#include "base/encoding.h"
#include "base/file.h"
#include "base/memory.h"
#include "graph/function.h"
#include "graph/scope.h"
#include "stablehlo/entry.h"
#include "toy/entry.h"

#define LONGEST_SOURCE ((size_t)16 << 30)

typedef struct loading {
    bool is_file;
    byte_span source; /* or a path */
    const tz_load_options *options;
    tz_function *result;
} loading;

static void load(arena *work, void *data) {
    loading *job = data;
    tz_load_options options;
    byte_span source = job->source;
    REQUIRE(source.data, "load: the %s is NULL", job->is_file ? "path" : "text");
    REQUIRE(options_read(&options, sizeof options, job->options),
            "load: the size of its options is not set, or they use a field that this version lacks");
    if (!options.name)
        options.name = job->is_file ? source.data : "<text>";
    if (job->is_file) {
        text contents = file_read(work, source.data, LONGEST_SOURCE);
        source = (byte_span){contents.chars, contents.length};
    } else if (source.size > LONGEST_SOURCE) {
        fail(TZ_LIMIT_EXCEEDED, "%s is larger than the limit of %zu bytes", options.name, LONGEST_SOURCE);
    }
    source = source_decode(work, options.name, source);
    toy_form form = toy_form_of(options.name, source);
    job->result = form == NOT_TOY ? stablehlo_function(work, source, &options)
                                  : toy_function_load(work, source, form, &options);
}

static tz_function *attempt_load(loading job) {
    tz_error error;
    return attempt_in_scope(load, &job, &error) == TZ_OK ? job.result : function_failure(&error);
}

tz_function *tz_function_load(const char *path, const tz_load_options *options) {
    return attempt_load((loading){true, {path, 0}, options, NULL});
}

tz_function *tz_function_parse(const char *source, size_t length, const tz_load_options *options) {
    return attempt_load((loading){false, {source, length}, options, NULL});
}
