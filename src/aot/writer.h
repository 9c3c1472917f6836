/* What the parts of src/aot/ share. */
#ifndef AOT_WRITER_H
#define AOT_WRITER_H

#include "aot/aot.h"
#include "cpu/link.h"

/* A program that is linked as C. */
typedef struct aot_module {
    const aot_request *request;
    const plan *whole;
    linked tables;
    byte_span prepared;
} aot_module;

/* literal.c */

/* A string literal that holds any bytes, and can also stand in a comment. */
void write_string(text *out, const char *string);
/* A constant array, aligned to a cache line. */
void write_data(text *out, const char *name, int number, byte_span data);

/* header.c */

void write_header(text *out, const aot_module *module);
void write_prototype(text *out, const char *name);

/* jobs.c */

/* The sources of the routines that the program dispatches. */
void write_routines(text *out, const aot_module *module);
/* The `linkage` called links, and all that it points to. */
void write_links(text *out, const aot_module *module);

#endif
