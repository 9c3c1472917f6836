/* Programs from outside: StableHLO text, as JAX exports it, and Toy. */
#ifndef TENZR_LOAD_H
#define TENZR_LOAD_H

#include "types.h"

typedef struct tz_load_options {
    size_t size;          /* sizeof(tz_load_options) */
    const char *function; /* the entry; by default "main", or StableHLO's only function */
    const char *name;     /* what messages call the program; by default its path, or "<text>" */
    /* Of an export for several platforms, JAX's list of them, as "cuda,cpu". The text does not have it, so by
     * default the platform is the one that calls LAPACK, or else the first that can run. */
    const char *platforms;
    /* The result takes and gives nothing, and runs the program's checks: those of the entry or, with no
     * "main", of every function that has checks and no arguments. Tensor constants are hidden from the
     * optimiser, so that the ops under test really run. */
    bool as_test;
} tz_load_options;

/* A function with declared inputs, or an error with the line and column of its cause. Inputs and outputs have
 * the names that the program's debug information gives them, with JAX's params['a'][0] as "params.a.0".
 * Without it, they are "arg0", "arg1"... and "result0", "result1"... A tuple's members are each their own
 * input or output. `options` may be NULL.
 *
 * A program with symbolic sizes is specialised for the inputs of each call. A size that breaks one of its
 * constraints is an error then, with that constraint's message, and so is any error in its ops.
 *
 * A program is Toy if its name ends in ".toy", it begins with `def` or `struct`, or it is MLIR in Toy's
 * dialect. Its inputs are f64 of any shape, and a struct is a group. Its outputs are "result", and then what
 * it prints, as "print.0", "print.1"... */
TZ_API tz_function *tz_function_load(const char *path, const tz_load_options *options);
/* The same for `length` bytes of text, which are not kept. */
TZ_API tz_function *tz_function_parse(const char *source, size_t length, const tz_load_options *options);

#endif
