/* A call does the striding of a view inside its own program, where it fuses, and so makes no dense copy. */
#ifndef API_STRIDING_H
#define API_STRIDING_H

#include "graph/function.h"

typedef struct striding {
    txpr *program; /* the trace's own, if no operand is a strided view */
    const int *donors;
    tz_tensor **operands; /* with the flat memory of each view in its place */
} striding;

striding striding_for(arena *holder, const trace *traced, tz_tensor **operands);

#endif
