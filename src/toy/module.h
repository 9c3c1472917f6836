/* The functions of a file, from source or from the dialect's text. */
#ifndef TOY_MODULE_H
#define TOY_MODULE_H

#include "toy/dialect.h"

typedef struct toy_module {
    source_location start; /* where to say that a function is missing */
    ARRAY(toy_function *) functions;
    map positions;
} toy_module;

/* Both verify every op, and need a scope. `work` holds what is not kept. */
const toy_module *toy_generate(arena *owner, arena *work, const toy_syntax *syntax);
const toy_module *toy_read(arena *owner, arena *work, const char *file, byte_span source);

/* NULL if there is none. */
toy_function *toy_find(const toy_module *module, const char *name);

/* Builds a module with callees first, whatever the order of the text, since a call has its callee's type. */
typedef struct toy_builder {
    arena *owner;
    arena *work;
    toy_module *module;
    /* Fills in the function that was declared at this position, up to its return. */
    void (*define)(struct toy_builder *builder, toy_function *function, int position);
    void *data;
    int depth;
    ARRAY(bool) is_begun;
} toy_builder;

toy_module *toy_module_new(arena *owner, source_location start);
toy_function *toy_declare(toy_builder *builder, const char *name, const source_location *where);
/* The whole function, or NULL if none has the name. Fails at `call` on recursion. */
const toy_function *toy_callee(toy_builder *builder, const char *name, const source_location *call);
void toy_define_all(toy_builder *builder);

#endif
