#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2 };

tz_error reported;

/* Those from 0x80 to 0x9F take two bytes in UTF-8. */
static bool is_control(const unsigned char *next) {
    return *next < ' ' || *next == 0x7F || (next[0] == 0xC2 && next[1] >= 0x80 && next[1] <= 0x9F);
}

static void print_escaped(FILE *stream, const char *text, bool keeps_lines) {
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (!is_control(next) || (keeps_lines && *next == '\n')) {
            fputc(*next, stream);
            continue;
        }
        if (*next == 0xC2)
            fprintf(stream, "\\%02X", *next++);
        fprintf(stream, "\\%02X", *next);
    }
    fputc('\n', stream);
}

static char *format_list(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) >= 0)
        return text;
    fputs("tenzr: error: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void print_line(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    print_escaped(stream, text, false);
    free(text);
}

void print_message(const char *message) {
    print_escaped(stderr, message, true);
}

static void report(const char *kind, const char *format, va_list arguments) {
    char *text = format_list(format, arguments);
    fprintf(stderr, "tenzr: %s: ", kind);
    print_message(text);
    free(text);
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report("error", format, arguments);
    va_end(arguments);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report("note", format, arguments);
    va_end(arguments);
}

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report("error", format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void misuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report("error", format, arguments);
    va_end(arguments);
    note("tenzr --help lists the commands and options");
    exit(EXIT_USAGE);
}

void check(tz_status status) {
    if (status == TZ_OK)
        return;
    if (reported.line == 0)
        die("%s", reported.message);
    print_message(reported.message);
    exit(EXIT_FAILURE);
}

int finish(int status) {
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write the output: %s", strerror(errno));
    return status;
}

/* Large blocks get huge pages, as those of the library do. */
void *allocate(size_t bytes) {
    enum { HUGE_PAGE = 2 << 20 };
    void *memory = NULL;
    if (posix_memalign(&memory, bytes < HUGE_PAGE ? TZ_SCRATCH_ALIGNMENT : HUGE_PAGE, bytes ? bytes : 1) != 0)
        die("out of memory for %zu bytes", bytes);
    if (bytes >= HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

type_text describe_type(const tz_tensor *tensor) {
    type_text out;
    tz_dims shape = tz_tensor_shape(tensor);
    char *next = out.chars + sprintf(out.chars, "%s[", tz_dtype_name(tz_tensor_dtype(tensor)));
    for (int axis = 0; axis < shape.count; axis++)
        next += shape.at[axis] == TZ_ANY_SIZE ? sprintf(next, "%s?", axis ? "," : "")
                                              : sprintf(next, "%s%" PRId64, axis ? "," : "", shape.at[axis]);
    sprintf(next, tz_tensor_is_ranked(tensor) ? "]" : "*]");
    return out;
}

void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            die("cannot make the folder %s: %s", path, strerror(errno));
        *slash = '/';
    }
}
