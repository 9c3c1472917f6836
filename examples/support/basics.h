/* What every example needs: to stop at an error, to read a number, and a clock. */
#ifndef BASICS_H
#define BASICS_H

#include <tenzr/tenzr.h>

/* For the `error` parameter of a call inside `check`. */
extern tz_error last_error;

/* Prints an error as printf would, and exits. */
_Noreturn void quit(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Unless the status is TZ_OK, prints `last_error` and exits. */
void check(tz_status status);
/* The value of a tensor of one element, checked. */
double item(tz_tensor *tensor);
/* The positive integer in an argument of the command, checked. */
long count_from(const char *name, const char *argument);
double seconds(void);

#endif
