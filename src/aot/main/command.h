/* The `main` of a program that is compiled ahead of time: PROGRAM [INPUT...] -o DIR, on npy files. It needs
 * no DIR for what Toy prints. Built with OpenMP, it runs on OpenMP's threads. Only such a program includes
 * this. */
#include "ral/execution.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_AXES = 16, LONGEST_HEADER = 1 << 16, SHAPE_CHARS = 22 * MOST_AXES };

/* A list of them ends with one that has no name. */
typedef struct array_port {
    const char *name;
    const char *type; /* as "f32[2,3]" */
    const char *code; /* NumPy's, as "f4" */
    size_t element_bytes;
    size_t bytes;
    int rank;
    size_t shape[MOST_AXES];
} array_port;

typedef struct command {
    int (*enter)(const void *const *in, void *const *out, void *scratch, const tz_host *host);
    const array_port *inputs;
    const array_port *outputs;
    int threads;
} command;

__attribute__((noreturn, format(printf, 2, 3))) static void stop(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(status);
}

static void *take_memory(size_t bytes, size_t alignment, void *user) {
    (void)user;
    void *memory = aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
    if (!memory)
        stop(1, "out of memory for %zu bytes", bytes);
    return memory;
}

static void give_memory(void *memory, void *user) {
    (void)user;
    free(memory);
}

static void run_parts(int parts, tz_work *work, void *job, void *user) {
    (void)user;
#ifdef _OPENMP
#pragma omp parallel for
#endif
    for (int part = 0; part < parts; part++)
        work(job, part);
}

/* As Python prints a tuple, without the spaces. */
static void spell_shape(char *out_text, const array_port *port) {
    *out_text++ = '(';
    for (int axis = 0; axis < port->rank; axis++)
        out_text += sprintf(out_text, "%s%zu", axis ? "," : "", port->shape[axis]);
    sprintf(out_text, "%s)", port->rank == 1 ? "," : "");
}

/* Without spaces or the L of Python 2's integers, and with one kind of quote. */
static void read_npy_header(char *out_header, FILE *file, const char *path) {
    unsigned char start[12] = {0};
    if (fread(start, 1, 10, file) != 10 || memcmp(start, "\223NUMPY", 6) != 0)
        stop(1, "%s is not an npy file. This program reads no archives: give each array, or bake them in",
             path);
    size_t length = start[6] > 1 && fread(start + 10, 1, 2, file) != 2 ? 0 : start[8] | (size_t)start[9] << 8;
    for (size_t i = 0; i < length; i++) {
        int letter = fgetc(file);
        if (letter != EOF && !strchr(" \t\r\nL", letter))
            *out_header++ = (char)(letter == '"' ? '\'' : letter);
    }
    *out_header = '\0';
}

/* Its place in row-major order, for the element that is `index` in column-major order. */
static size_t row_major_place(const array_port *port, size_t index) {
    size_t place = 0;
    for (int axis = 0; axis < port->rank; index /= port->shape[axis++])
        place = place * port->shape[axis] + index % port->shape[axis];
    return place;
}

static char *in_native_order(const array_port *port, char *stored, bool is_column_major, bool is_big_endian) {
    size_t size = port->element_bytes;
    size_t flip = is_big_endian ? size / (port->code[0] == 'c' ? 2 : 1) - 1 : 0;
    char *data = take_memory(port->bytes, LINE_BYTES, NULL);
    for (size_t index = 0; index < port->bytes / size; index++) {
        char *element = data + (is_column_major ? row_major_place(port, index) : index) * size;
        for (size_t byte = 0; byte < size; byte++)
            element[byte ^ flip] = stored[index * size + byte];
    }
    free(stored);
    return data;
}

static void *read_npy(const array_port *port, const char *path) {
    static char header[LONGEST_HEADER];
    char shape[SHAPE_CHARS];
    FILE *file = fopen(path, "rb");
    if (!file)
        stop(1, "cannot open %s: %s", path, strerror(errno));
    read_npy_header(header, file, path);
    spell_shape(shape, port);
    const char *descr = strstr(header, "'descr':'");
    const char *code = descr ? descr + strlen("'descr':'") : "";
    bool is_big_endian = *code == '>';
    code += strspn(code, "<>|=");
    if (strncmp(code, port->code, strlen(port->code)) != 0 || code[strlen(port->code)] != '\'' ||
        !strstr(header, shape))
        stop(1, "%s: the input \"%s\" should be %s, but the file has %s", path, port->name, port->type,
             header);
    char *stored = take_memory(port->bytes, LINE_BYTES, NULL);
    if (fread(stored, 1, port->bytes, file) != port->bytes)
        stop(1, "%s is cut short", path);
    fclose(file);
    /* NumPy takes any other byte for true, but generated code relies on 0 and 1. */
    for (size_t i = 0; port->code[0] == 'b' && i < port->bytes; i++)
        stored[i] = (char)(stored[i] != 0);
    bool is_column_major = strstr(header, "'fortran_order':True") != NULL;
    return is_column_major || is_big_endian ? in_native_order(port, stored, is_column_major, is_big_endian)
                                            : stored;
}

static void write_npy(const array_port *port, const void *data, const char *folder, int position) {
    char shape[SHAPE_CHARS];
    char header[SHAPE_CHARS + 64];
    char *path = take_memory(strlen(folder) + sizeof "/2147483647.npy", LINE_BYTES, NULL);
    sprintf(path, "%s/%d.npy", folder, position);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777); /* opening the file tells of any failure */
        *slash = '/';
    }
    spell_shape(shape, port);
    int length = sprintf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': %s}",
                         port->element_bytes == 1 ? '|' : '<', port->code, shape);
    length = (length + 10) / 64 * 64 + 54;
    FILE *file = fopen(path, "wb");
    if (!file ||
        fprintf(file, "\223NUMPY\1%c%c%c%-*s\n", 0, length & 255, length >> 8, length - 1, header) < 0 ||
        fwrite(data, 1, port->bytes, file) != port->bytes || fclose(file) != 0)
        stop(1, "cannot write %s: %s", path, strerror(errno));
    free(path);
}

static int is_printed(const array_port *port) {
    return strncmp(port->name, "print.", strlen("print.")) == 0 && strcmp(port->code, "f8") == 0;
}

/* As `tenzr run` does. */
static void print_rows(const array_port *port, const double *data) {
    size_t width = port->rank ? port->shape[port->rank - 1] : 1;
    for (size_t i = 0; i < port->bytes / sizeof *data; i++)
        printf("%f %s", data[i] != data[i] ? __builtin_fabs(data[i]) : data[i], (i + 1) % width ? "" : "\n");
    if (fflush(stdout) != 0)
        stop(1, "cannot write the output: %s", strerror(errno));
}

static int count_ports(const array_port *ports) {
    int count = 0;
    while (ports[count].name)
        count++;
    return count;
}

/* The input that a word such as "x=x.npy" names, or else the end of the list. */
static int port_named_by(const array_port *ports, const char *word) {
    int index = 0;
    while (ports[index].name && (strncmp(word, ports[index].name, strlen(ports[index].name)) != 0 ||
                                 word[strlen(ports[index].name)] != '='))
        index++;
    return index;
}

/* First the files that have names, and then the rest in order. Returns the folder for the results, or NULL.
 * Prints are the last outputs. */
static const char *read_inputs(const command *program, void **out_data, int count, char **words) {
    const array_port *ports = program->inputs;
    const char *folder = NULL;
    int unnamed = 1;
    for (int i = 1; i < count; i++) {
        int index = port_named_by(ports, words[i]);
        if (strcmp(words[i], "-o") == 0 || strcmp(words[i], "--output") == 0)
            folder = ++i < count ? words[i] : "";
        else if (ports[index].name && out_data[index])
            stop(1, "the input \"%s\" has already been given", ports[index].name);
        else if (ports[index].name)
            out_data[index] = read_npy(&ports[index], words[i] + strlen(ports[index].name) + 1);
        else
            words[unnamed++] = words[i];
    }
    if (folder ? !*folder : program->outputs->name && !is_printed(program->outputs))
        stop(2, "usage: %s [[NAME=]FILE.npy...] -o DIR", words[0]);
    int next = 1;
    for (int index = 0; ports[index].name; index++) {
        if (!out_data[index] && next == unnamed)
            stop(1, "the input \"%s\", %s, is missing", ports[index].name, ports[index].type);
        out_data[index] = out_data[index] ? out_data[index] : read_npy(&ports[index], words[next++]);
    }
    if (next < unnamed)
        stop(1, "too many inputs: the program takes %d, and %s is left over", count_ports(ports),
             words[next]);
    return folder;
}

static int run_command(const command *program, int count, char **words) {
    int input_count = count_ports(program->inputs);
    int total = input_count + count_ports(program->outputs);
    size_t bytes = (size_t)total * sizeof(void *);
    void **data = memset(take_memory(bytes, LINE_BYTES, NULL), 0, bytes);
    const char *folder = read_inputs(program, data, count, words);
    for (int i = input_count; i < total; i++)
        data[i] = take_memory(program->outputs[i - input_count].bytes, LINE_BYTES, NULL);
    tz_host host = {sizeof host, run_parts, NULL, program->threads,
                    .allocator = {take_memory, give_memory, NULL}};
    int status = program->enter((const void *const *)data, data + input_count, NULL, &host);
    if (status != TZ_OK)
        stop(1, "the run failed with the status %d", status);
    for (int i = 0; i < total; i++) {
        const array_port *output = i < input_count ? NULL : &program->outputs[i - input_count];
        if (output && is_printed(output))
            print_rows(output, data[i]);
        if (output && folder)
            write_npy(output, data[i], folder, i - input_count);
        free(data[i]);
    }
    free(data);
    return 0;
}
