/* The ops that Toy calls by name: users' own, then functions such as `sum`, then the built-in ones. */
#ifndef TOY_LIBRARY_H
#define TOY_LIBRARY_H

#include "toy/type.h"

/* "NAME takes 2 arguments, but got 3" */
void toy_require_count(const char *name, int wanted, int given);

bool toy_library_has(const char *name);
/* The result is f64, whatever the op gives. These need a scope, and fail on an error. */
tz_tensor *toy_library_apply(const char *name, tz_tensor *const *inputs, int count);
const toy_type *toy_library_infer(arena *work, arena *owner, const char *name, toy_types inputs);

#endif
