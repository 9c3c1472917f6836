/* The table of expressions that every transformation is tried on. The files in rows/ add to it. */
#ifndef TESTS_ROW_H
#define TESTS_ROW_H

#include "transform/callback.h"

enum { MOST_INPUTS = 3, MOST_ROWS = 300 };

/* An input is a literal, or a type alone to be sampled from the domain. */
typedef struct row {
    const char *name;
    tz_tensor *(*build)(tz_tensor *a, tz_tensor *b, tz_tensor *c);
    struct domain {
        double low;
        double high;
    } domain;
    const char *inputs[MOST_INPUTS];
} row;

extern row rows[MOST_ROWS];
extern int row_count;

#define ROW(name, expression, domain, ...)                                                                   \
    static tz_tensor *build_##name(tz_tensor *a, UNUSED tz_tensor *b, UNUSED tz_tensor *c) {                 \
        return expression;                                                                                   \
    }                                                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                              \
        rows[row_count++] = (row){#name, build_##name, domain, {__VA_ARGS__}};                               \
    }

#define ANY ((struct domain){-2, 2})
#define POSITIVE ((struct domain){0.3, 2})
#define SMALL ((struct domain){-1, 1})
#define LARGE ((struct domain){1.2, 9})

#endif
