/* Loading a program from a file or from text. */
#include "base/encoding.h"
#include "base/file.h"
#include "base/memory.h"
#include "graph/function.h"
#include "graph/scope.h"
#include "mlir/parser.h"
#include "stablehlo/entry.h"
#include "toy/entry.h"

#include <string.h>

/* StableHLO may hold a model's weights. The start of a file tells what it is. */
#define LONGEST_MLIR ((size_t)16 << 30)
enum { LONGEST_TOY_SOURCE = 64 << 20, START_BYTES = 1 << 20 };

typedef struct loading {
    bool is_file;
    byte_span source; /* or a path */
    const tz_load_options *options;
    tz_function *result;
} loading;

static size_t size_limit(const char *name, byte_span start) {
    return toy_is_source(name, start) ? LONGEST_TOY_SOURCE : LONGEST_MLIR;
}

/* Weights that are given as the program by mistake are refused without being read. */
static void require_text(const char *name, byte_span start) {
    mlir_refuse_bytecode(name, start);
    const char *zero = is_utf16(start) ? NULL : memchr(start.data, '\0', start.size);
    REQUIRE(!zero, "%s is not a program's text: its byte %td is zero", name, zero - (const char *)start.data);
}

static byte_span read_source(arena *work, const char *path, const char *name) {
    file_text file = file_read_start(work, path, START_BYTES);
    byte_span start = {file.contents.chars, file.contents.length};
    if (!file.is_whole) {
        require_text(name, start);
        file_read_rest(&file, size_limit(name, start));
    }
    return (byte_span){file.contents.chars, file.contents.length};
}

static void load(arena *work, void *data) {
    loading *job = data;
    tz_load_options options;
    byte_span source = job->source;
    REQUIRE(source.data, "load: the %s is NULL", job->is_file ? "path" : "text");
    REQUIRE(options_read(&options, sizeof options, job->options), OPTIONS_REFUSED, "load");
    if (!options.name)
        options.name = job->is_file ? source.data : "<text>";
    if (job->is_file)
        source = read_source(work, source.data, options.name);
    source = source_decode(work, options.name, source);
    require_size_within(options.name, source.size, size_limit(options.name, source));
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
