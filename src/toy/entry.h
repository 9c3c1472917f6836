/* A Toy program as a tz_function. Its module is kept, and specialised for each signature. */
#ifndef TOY_ENTRY_H
#define TOY_ENTRY_H

#include "base/arena.h"
#include "tenzr/load.h"

typedef enum toy_form { NOT_TOY, TOY_SOURCE, TOY_DIALECT } toy_form;

/* By the file's name, or else by how its text begins: form.c. */
bool toy_is_source(const char *file, byte_span start);
toy_form toy_form_of(const char *file, byte_span source);
/* Needs a scope, which holds the result. The options have a name. */
tz_function *toy_function_load(arena *work, byte_span source, toy_form form, const tz_load_options *options);

#endif
