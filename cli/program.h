/* A program and its inputs, as the command line gives them. These exit on failure. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

#include "options.h"

/* The first file, after --function and --grad. */
tz_function *program_load(const options *given);
/* The other files, under the names of the function's inputs and in their order. */
tz_set *inputs_bind(tz_function *function, const options *given);
/* The inputs that an option lists by position, name or group. */
tz_set *inputs_select(const tz_set *declared, const char *option, const char *list);
/* Whether an output is what a `print` in Toy gave. */
bool is_printed(const tz_set *outputs, int index);
/* Adds a note that lists a function's declared inputs. */
void inputs_note(const tz_set *declared);

#endif
