#ifndef API_EVAL_H
#define API_EVAL_H

#include "graph/tensor.h"

/* Computes the tensors that have no data, in one program. Returns the data of each, which `holder` keeps.
 * Fails naming `op`. */
buffer **evaluate(arena *holder, tz_context *context, const char *op, tz_tensor *const *tensors, int count);
/* The elements of one, in the host's memory. */
const char *evaluate_on_host(arena *holder, tz_context *context, const char *op, tz_tensor *tensor);

#endif
