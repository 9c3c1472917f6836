/* Linked into tests with --wrap, this copies what they load into TEST_FOLDER, as NAME.FORMAT. */
#include <tenzr/tenzr.h>

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

enum { LARGEST_SEED = 8192 };

tz_function *real_parse(const char *, size_t, const tz_load_options *) __asm__("__real_tz_function_parse");
tz_function *record_parse(const char *, size_t, const tz_load_options *) __asm__("__wrap_tz_function_parse");
tz_tensor *real_tensor_load(const char *path) __asm__("__real_tz_tensor_load");
tz_tensor *record_tensor_load(const char *path) __asm__("__wrap_tz_tensor_load");
tz_set *real_set_load(const char *path) __asm__("__real_tz_set_load");
tz_set *record_set_load(const char *path) __asm__("__wrap_tz_set_load");

/* Those tests would give thousands of copies of one input, and damaging it is the fuzzer's work. */
__attribute__((constructor)) static void skip_damage(void) {
    cmocka_set_skip_filter("*damaged*");
}

/* Of an input that is cut at each byte in turn, only the first is kept. */
static void record(const char *format, const void *data, size_t bytes) {
    static size_t previous_bytes;
    static int count;
    bool is_next_cut = bytes == previous_bytes + 1;
    previous_bytes = bytes;
    if (is_next_cut || bytes > LARGEST_SEED)
        return;
    char path[4096];
    snprintf(path, sizeof path, TEST_FOLDER "/%s_%d.%s", program_invocation_short_name, count++, format);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, bytes, file), bytes);
    fclose(file);
}

static void record_file(const char *format, const char *path) {
    struct stat facts;
    if (!path || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return;
    char data[LARGEST_SEED + 1];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    record(format, data, fread(data, 1, sizeof data, file));
    fclose(file);
}

tz_function *record_parse(const char *source, size_t length, const tz_load_options *options) {
    if (source && length <= LARGEST_SEED) {
        bool is_toy = memmem(source, length, "def ", 4) || memmem(source, length, "toy.", 4);
        record(is_toy ? "toy" : "stablehlo", source, length);
    }
    return real_parse(source, length, options);
}

tz_tensor *record_tensor_load(const char *path) {
    record_file("npy", path);
    return real_tensor_load(path);
}

tz_set *record_set_load(const char *path) {
    record_file("safetensors", path);
    return real_set_load(path);
}
