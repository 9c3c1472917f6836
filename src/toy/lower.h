/* From the dialect to the lazy graph, and so to Txpr. */
#ifndef TOY_LOWER_H
#define TOY_LOWER_H

#include "toy/dialect.h"

/* "NAME.MEMBER", or "NAME.0" for a struct without names. A struct is a group in a set. */
const char *toy_member_name(arena *owner, const char *name, const toy_type *whole, int member);

/* Builds a specialised function on inputs named after its arguments. The outputs are "result", if it has one,
 * and then "print.0", "print.1"... in the order of printing. */
void toy_lower(arena *work, const toy_function *function, const tz_set *in, tz_set *out);

#endif
