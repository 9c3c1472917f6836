/* Binding files to a program's inputs: first all that have names, and then the rest in order. */
#include "program.h"
#include "report.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#define KEEP_UNUSED                                                                                          \
    "JAX drops the arguments that a function does not use, unless it is jitted with keep_unused=True"

/* One word of the command line: [NAME=]FILE. */
typedef struct argument {
    const char *name; /* or NULL */
    const char *path;
    bool is_archive;
} argument;

typedef struct binding {
    const tz_set *declared;
    tz_set *bound;
    bool is_from_jax;
    bool has_archive;
} binding;

static bool has_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, suffix) == 0;
}

/* Splits `word` in place, unless it is the path of a file such as runs/rate=0.1/x.npy. */
static argument argument_parse(char *word) {
    argument parsed = {.path = word,
                       .is_archive = has_suffix(word, ".npz") || has_suffix(word, ".safetensors")};
    char *equals = strchr(word, '=');
    if (equals && access(word, F_OK) != 0) {
        *equals = '\0';
        parsed.name = word;
        parsed.path = equals + 1;
    }
    return parsed;
}

static void note_entries(const char *heading, const tz_set *set) {
    enum { MOST_LISTED = 12 };
    int count = tz_set_count(set);
    note("%s%s", heading, count ? ":" : " nothing");
    for (int i = 0; i < count && i < MOST_LISTED; i++)
        print_line(stderr, "  %d: %s, %s", i, tz_set_name(set, i),
                   describe_type(tz_set_tensor(set, i)).chars);
    if (count > MOST_LISTED)
        fprintf(stderr, "  and %d more\n", count - MOST_LISTED);
}

void inputs_note(const tz_set *declared) {
    note_entries("the program takes", declared);
}

static _Noreturn void fail_on_name(const binding *state) {
    inputs_note(state->declared);
    if (state->is_from_jax)
        note(tz_has(state->declared, "arg0")
                 ? "as_text() leaves the arguments' names out: use as_text(debug_info=True), or jax.export"
                 : KEEP_UNUSED);
    exit(EXIT_FAILURE);
}

/* What JAX makes of an argument without jax_enable_x64. */
static tz_dtype narrowed(tz_dtype dtype) {
    return dtype == TZ_F64    ? TZ_F32
           : dtype == TZ_I64  ? TZ_I32
           : dtype == TZ_U64  ? TZ_U32
           : dtype == TZ_C128 ? TZ_C64
                              : dtype;
}

static void note_dtype_remedy(const binding *state, tz_dtype given, tz_dtype wanted) {
    static const char *const numpy_names[] = {
        [TZ_BOOL] = "bool",   [TZ_I8] = "int8",       [TZ_I16] = "int16",      [TZ_I32] = "int32",
        [TZ_I64] = "int64",   [TZ_U8] = "uint8",      [TZ_U16] = "uint16",     [TZ_U32] = "uint32",
        [TZ_U64] = "uint64",  [TZ_F16] = "float16",   [TZ_BF16] = "bfloat16",  [TZ_F32] = "float32",
        [TZ_F64] = "float64", [TZ_C64] = "complex64", [TZ_C128] = "complex128"};
    note("save the array with .astype(\"%s\")%s%s", numpy_names[wanted],
         state->is_from_jax ? ", or export the program for " : "",
         state->is_from_jax ? numpy_names[given] : "");
    if (narrowed(given) == wanted)
        note("JAX narrows %s to %s unless jax_enable_x64 is set", numpy_names[given], numpy_names[wanted]);
}

static bool has_shape_for(const tz_tensor *array, const tz_tensor *input) {
    tz_dims given = tz_tensor_shape(array);
    tz_dims wanted = tz_tensor_shape(input);
    if (!tz_tensor_is_ranked(input))
        return true;
    bool fits = given.count == wanted.count;
    for (int axis = 0; fits && axis < given.count; axis++)
        fits = wanted.at[axis] == TZ_ANY_SIZE || wanted.at[axis] == given.at[axis];
    return fits;
}

static void bind(binding *state, const argument *from, const char *name, tz_tensor *array) {
    if (tz_has(state->bound, name))
        die("%s: the input \"%s\" has already been given", from->path, name);
    tz_put(state->bound, name, array);
    const tz_tensor *wanted = tz_get(state->declared, name);
    bool has_shape = has_shape_for(array, wanted);
    if (has_shape && tz_tensor_dtype(array) == tz_tensor_dtype(wanted))
        return;
    complain("%s: the input \"%s\" has the wrong %s: it is %s, but should be %s", from->path, name,
             has_shape ? "dtype" : "shape", describe_type(array).chars, describe_type(wanted).chars);
    if (has_shape)
        note_dtype_remedy(state, tz_tensor_dtype(array), tz_tensor_dtype(wanted));
    else if (state->is_from_jax)
        note("reshape the array, or export the program again, for this shape or with symbolic sizes");
    if (state->is_from_jax && !from->name && !from->is_archive && tz_set_count(state->declared) > 1)
        note_entries("files without names bind in order, and JAX sorts a dict's keys. The program takes",
                     state->declared);
    exit(EXIT_FAILURE);
}

static void bind_array(binding *state, const argument *from, const char *name) {
    tz_tensor *array = tz_tensor_load(from->path);
    check(tz_tensor_status(array, &reported));
    if (!tz_has(state->declared, name)) {
        complain("%s: the program has no input \"%s\"", from->path, name);
        fail_on_name(state);
    }
    bind(state, from, name, array);
}

/* An archive may hold more than is needed: an optimiser's state, or weights that JAX dropped as unused. */
static void bind_archive(binding *state, const argument *from) {
    tz_set *arrays = tz_set_new();
    tz_put_group(arrays, from->name, tz_set_load(from->path));
    check(tz_set_status(arrays, &reported));
    int earlier = tz_set_count(state->bound);
    for (int i = 0; i < tz_set_count(arrays); i++)
        if (tz_has(state->declared, tz_set_name(arrays, i)))
            bind(state, from, tz_set_name(arrays, i), tz_set_tensor(arrays, i));
    state->has_archive = true;
    if (tz_set_count(state->bound) > earlier)
        return;
    complain("%s: an archive binds by name, but none of its arrays is named like an input", from->path);
    note_entries("the archive gives", arrays);
    if (!from->name)
        note("params['a'][0] is named params.a.0; params=%s puts \"params.\" before each name", from->path);
    fail_on_name(state);
}

static tz_set *still_unbound(const binding *state) {
    tz_set *unbound = tz_set_new();
    for (int i = 0; i < tz_set_count(state->declared); i++)
        if (!tz_has(state->bound, tz_set_name(state->declared, i)))
            tz_put(unbound, tz_set_name(state->declared, i), tz_set_tensor(state->declared, i));
    return unbound;
}

/* The count comes before the types: with one file too few or too many, the others meet the wrong inputs. */
static void require_count(const binding *state, const tz_set *unbound, int file_count) {
    int wanted = tz_set_count(unbound);
    int named = tz_set_count(state->bound);
    if (file_count == wanted)
        return;
    if (file_count == 0)
        complain("the input \"%s\" is missing", tz_set_name(unbound, 0));
    else
        complain("too %s inputs: the program takes %d, but got %d", file_count < wanted ? "few" : "many",
                 named + wanted, named + file_count);
    note_entries(named ? "besides those given by name, it takes" : "it takes", unbound);
    if (file_count > wanted && state->is_from_jax)
        note(KEEP_UNUSED);
    else if (file_count < wanted && state->has_archive)
        note("an archive binds by name alone, and params['a'][0] is named params.a.0");
    exit(EXIT_FAILURE);
}

tz_set *inputs_bind(tz_function *function, const options *given) {
    binding state = {tz_function_inputs(function), tz_set_new(),
                     .is_from_jax = !has_suffix(given->files[0], ".toy")};
    check(tz_set_status(state.declared, &reported));
    char **unnamed = given->files + 1;
    int unnamed_count = 0;
    for (int i = 1; i < given->file_count; i++) {
        argument next = argument_parse(given->files[i]);
        if (next.is_archive)
            bind_archive(&state, &next);
        else if (next.name)
            bind_array(&state, &next, next.name);
        else
            unnamed[unnamed_count++] = given->files[i];
    }
    tz_set *unbound = still_unbound(&state);
    /* Compiling needs only the types of the inputs that it does not bake. */
    if (unnamed_count > 0 || given->command != command_compile)
        require_count(&state, unbound, unnamed_count);
    for (int i = 0; i < unnamed_count; i++)
        bind_array(&state, &(argument){.path = unnamed[i]}, tz_set_name(unbound, i));
    tz_set *inputs = tz_function_inputs(function);
    tz_put_group(inputs, NULL, state.bound);
    check(tz_set_status(inputs, &reported));
    return inputs;
}
