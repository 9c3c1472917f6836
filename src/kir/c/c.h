/* Kir as C with the vector extensions of GCC and Clang. It needs ral/execution.h, ral/lanes.h and
 * ral/vectors.h before it, and runs on any CPU, whichever target the Kir was built for. */
#ifndef KIR_C_C_H
#define KIR_C_C_H

#include "base/map.h"
#include "kir/kir.h"

/* Start one with an owner for each part. */
typedef struct c_unit {
    text definitions; /* of the types and operations that the functions use, so it goes first */
    text functions;
    map defined;
} c_unit;

/* A finished function that has a name, as a static kernel_code. */
void kir_print_c(c_unit *unit, const kir_function *function);

#endif
