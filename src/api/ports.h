/* What a caller passes to a trace that is compiled to run on raw pointers. */
#ifndef API_PORTS_H
#define API_PORTS_H

#include "graph/function.h"
#include "runtime/backend.h"

typedef struct ports {
    port_array inputs; /* the function's that are not bound */
    port_array outputs;
    const int *numbers; /* for each of the program's inputs, its place among those, or ABSENT */
    const int *donors;  /* as in a compile_request */
} ports;

ports ports_of(arena *owner, const trace *traced, const tz_set *inputs, const bool *is_bound);

#endif
