/* Short spellings for the many small functions that these tests need. */
#ifndef TESTS_CALLBACK_H
#define TESTS_CALLBACK_H

#include "api/expect.h"

#define UNUSED __attribute__((unused))
#define NONE TZ_NO_DIMS

#define CALLBACK(name) static void name(UNUSED const tz_set *in, UNUSED tz_set *out, UNUSED void *user)
#define IN(name) tz_get(in, name)
#define OUT(name, tensor) tz_put(out, name, tensor)

#define FUNCTION(name) tz_function_new(#name, name, NULL, NULL)
#define CLOSURE(name, user) tz_function_new(#name, name, user, NULL)
/* One output of a function on these names and tensors. */
#define APPLY(function, output, ...) tz_get(tz_function_apply(function, SET(__VA_ARGS__)), output)

#endif
