#include "basics.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

tz_error last_error;

void quit(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    exit(EXIT_FAILURE);
}

void check(tz_status status) {
    if (status != TZ_OK)
        quit("%s", last_error.message);
}

double item(tz_tensor *tensor) {
    double value = 0;
    check(tz_item(tensor, &value, &last_error));
    return value;
}

long count_from(const char *name, const char *argument) {
    char *end = NULL;
    long count = strtol(argument, &end, 10);
    if (*end || count < 1 || count > INT32_MAX)
        quit("%s is \"%s\", but should be an integer from 1 to %d", name, argument, INT32_MAX);
    return count;
}

double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
