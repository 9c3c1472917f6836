/* The command line. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <tenzr/tenzr.h>

typedef struct options {
    int (*command)(const struct options *given); /* returns the exit status */
    char **files;                                /* the words after the command's name */
    int file_count;
    tz_context_options context;
    tz_context *engine; /* made from those */
    const char *function;
    const char *grad;
    const char **libraries; /* of custom ops; the caller frees the list */
    int library_count;
    const char *platforms;
    const char *output;
    const char *bake;
    const char *target_isa; /* of `compile`, which this CPU need not have */
    bool with_main;
    tz_stage stage;
    double seconds;
    bool json;
    bool profile;
} options;

/* Exits on bad usage, and after --help or --version. It reorders `words`. */
options options_parse(int count, char **words);

int command_run(const options *given);
int command_test(const options *given);
int command_bench(const options *given);
int command_emit(const options *given);
int command_compile(const options *given);
int command_ops(const options *given);
int command_devices(const options *given);

#endif
