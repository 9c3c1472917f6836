/* Functions, and what tracing one for a signature gives. */
#ifndef GRAPH_FUNCTION_H
#define GRAPH_FUNCTION_H

#include "graph/set.h"
#include "tenzr/function.h"
#include "tenzr/inspect.h"

/* Prints a stage that comes before Txpr, from the function's `user`. */
typedef void source_printer(arena *work, text *out, tz_function *function, const tz_set *inputs,
                            tz_stage stage);

struct tz_function {
    object header;
    arena memory;
    const tz_error *error;
    const char *name;
    tz_callback *callback;
    void *user;
    void (*destroy)(void *user);
    source_printer *print_source; /* or NULL */
    const char *donated;          /* a list of names, or NULL */
    tz_set *declared;             /* placeholders for the only inputs that it takes, or NULL */
    cache_owner traces;           /* each is in the cache of the context that it was made in */
};

/* It never changes once it is shared, but for `compiled`. */
typedef struct trace {
    object header;
    arena memory;
    txpr *program; /* its inputs are the function's, and then the captures */
    ARRAY(edge) captures;
    const char **output_names;
    bool *weak_outputs;
    int *donors;         /* for each output, a donated input or ABSENT; NULL if nothing is donated */
    bool *donated;       /* for each of the function's inputs */
    cache_mark compiled; /* where its program was in its context's cache */
} trace;

/* A function that is this error. It needs no attempt. */
tz_function *function_failure(const tz_error *error);
/* Makes a function that nobody else has seen take only inputs like these. */
void function_declare(tz_function *fresh, tz_set *placeholders);
/* Fails naming `op` if the function is NULL or an error. */
void function_require(const char *op, const tz_function *function);
/* `inputs` in the order that the function declares, or else themselves. NULL means the declared placeholders.
 * Fails if a size is open. */
const tz_set *function_arrange(const tz_function *function, const tz_set *inputs);
/* The same, but sizes may stay open. */
const tz_set *function_arrange_patterns(const tz_function *function, const tz_set *inputs);
/* The function on inputs that are arranged, traced now unless the scope's context has that trace. `holder`
 * keeps it. */
trace *function_trace(arena *holder, tz_function *function, const tz_set *inputs);
/* The operands of the trace's program: `inputs`, and then its captures. */
tz_tensor **trace_operands(arena *owner, const trace *traced, const tz_set *inputs);
/* A placeholder that depends on the innermost trace. */
tz_tensor *trace_parameter(const tensor_type *type);

/* The trace's outputs on `inputs`, under their names. */
tz_set *trace_apply(const trace *traced, const tz_set *inputs);
/* Placeholders for them. */
tz_set *trace_placeholders(const trace *traced);
/* Puts tensors in place of the trace's outputs, as C scalars where those are. */
void trace_put_outputs(tz_set *out, const trace *traced, tz_tensor *const *outputs);

/* A function that is made from another. It fills `out` in an attempt. */
typedef struct derivation {
    void (*fill)(arena *work, tz_set *out, const struct derivation *from, const tz_set *in);
    tz_function *inner;
    const char *names;
    const char *detail; /* or NULL */
    tz_function *rule;  /* or NULL */
    bool has_other_inputs;
} derivation;

/* A function called "PREFIX(NAME)", or "NAME" if `prefix` is NULL. Unless it has other inputs, it takes what
 * `inner` is declared to take. */
tz_function *function_derive(const char *prefix, derivation from);

#endif
