#include "built.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PORTS = 1024 };

typedef int entry_point(const void *const *in, void *const *out, void *scratch, const tz_host *host);

static void *build(const char *source, const char *compiler) {
    char path[] = "/tmp/aot_test_XXXXXX";
    char command[256];
    close(mkstemp(path));
    snprintf(command, sizeof command, "%s -Wall -Wextra -Werror -Wno-psabi -shared -fPIC -x c - -lm -o %s",
             compiler, path);
    FILE *pipe = popen(command, "w");
    assert_non_null(pipe);
    fputs(source, pipe);
    int status = pclose(pipe);
    void *library = dlopen(path, RTLD_NOW);
    unlink(path);
    assert_int_equal(status, 0);
    assert_non_null(library);
    return library;
}

static void backward_for(int parts, tz_work *work, void *job, void *user) {
    (void)user;
    while (parts-- > 0)
        work(job, parts);
}

static bool is_same_real(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static void assert_elements(const char *name, tz_tensor *expected, const void *got, const building *how) {
    const void *wanted = NULL;
    tz_error error;
    tz_dtype dtype = tz_tensor_dtype(expected);
    assert_ok(tz_data(expected, &wanted, &error), &error);
    for (int64_t i = 0; i < tz_tensor_elements(expected); i++) {
        scalar a = scalar_load(dtype, got, i);
        scalar b = scalar_load(dtype, wanted, i);
        if (dtype_is(dtype, INEXACT)
                ? !is_same_real(a.real, b.real) || !is_same_real(a.imaginary, b.imaginary)
                : a.bits != b.bits)
            fail_msg("for %s by %s, element %lld of \"%s\" has the bits %llx, not %llx", how->isa,
                     how->compiler, (long long)i, name, (unsigned long long)a.bits,
                     (unsigned long long)b.bits);
    }
}

void assert_built_gives(const tz_set *expected, tz_function *function, const tz_set *inputs, building how) {
    const char *source = NULL;
    const char *header = NULL;
    tz_error error;
    tz_ahead_options options = {sizeof options, how.isa, .baked = how.baked};
    assert_ok(tz_compile_ahead(function, inputs, "block", &options, &source, &header, &error), &error);
    void *library = build(source, how.compiler);
    const void *in[MOST_PORTS];
    void *out[MOST_PORTS];
    assert_in_range(tz_set_count(expected), 1, MOST_PORTS);
    for (int i = 0, count = 0; i < tz_set_count(inputs); i++)
        if (!how.baked || strcmp(how.baked, tz_set_name(inputs, i)) != 0)
            assert_ok(tz_data(tz_set_tensor(inputs, i), &in[count++], &error), &error);
    for (int i = 0; i < tz_set_count(expected); i++)
        out[i] = malloc(tz_tensor_bytes(tz_set_tensor(expected, i)) + 1);
    tz_host host = {sizeof host, backward_for, .threads = 5, system_allocator};
    assert_int_equal(((entry_point *)dlsym(library, "block"))(in, out, NULL, &host), TZ_OK);
    for (int i = 0; i < tz_set_count(expected); i++) {
        assert_elements(tz_set_name(expected, i), tz_set_tensor(expected, i), out[i], &how);
        free(out[i]);
    }
    dlclose(library);
}
