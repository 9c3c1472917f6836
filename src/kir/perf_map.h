/* Names generated code for Linux's perf. */
#ifndef KIR_PERF_MAP_H
#define KIR_PERF_MAP_H

#include "base/arena.h"

/* A function, as offsets into its code. */
typedef struct symbol {
    size_t entry;
    size_t end;
    const char *name;
    const char *label; /* for perf, on one line */
} symbol;

void perf_map_add(arena *work, const char *code, const symbol *symbols, int count);

#endif
