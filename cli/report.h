/* Messages, and the ways in which the command ends. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <tenzr/tenzr.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* For the `error` parameter of a call inside `check`. */
extern tz_error reported;

/* Unless the status is TZ_OK, prints `reported` and exits with 1. */
void check(tz_status status);
/* These print an error, and a note under it. */
PRINTF_LIKE void complain(const char *format, ...);
PRINTF_LIKE void note(const char *format, ...);
/* These print an error, and exit with 1 and with 2. */
PRINTF_LIKE _Noreturn void die(const char *format, ...);
PRINTF_LIKE _Noreturn void misuse(const char *format, ...);
/* A name from a file must not command the terminal, so these write control characters as \XX. They add a
 * newline, and only a message keeps those that it has. */
__attribute__((format(printf, 2, 3))) void print_line(FILE *stream, const char *format, ...);
void print_message(const char *message);
/* Returns `status`, once all of the output has been written. */
int finish(int status);

/* These exit if memory is short. Free their results. */
void *allocate(size_t bytes); /* aligned for scratch */
PRINTF_LIKE char *format_text(const char *format, ...);

/* Makes each folder that the path of a file goes through, or exits. */
void make_folders(char *path);

/* Such as "f32[2,3]". */
typedef struct type_text {
    char chars[8 + 20 * TZ_MAX_RANK];
} type_text;

type_text describe_type(const tz_tensor *tensor);

#endif
