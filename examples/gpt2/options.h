/* The command line. */
#ifndef GPT2_OPTIONS_H
#define GPT2_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct options {
    const char *folder;
    const char *prompt;
    int tokens;
    double temperature; /* 0 takes the likeliest token */
    uint64_t seed;
    int threads;
    bool prints_numbers;
    bool is_verbose;
} options;

/* Exits with status 2 on bad usage. */
options options_parse(int count, char **arguments);

#endif
