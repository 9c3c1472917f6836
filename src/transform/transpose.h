/* Transposing a linear program: it is replayed backward into the graph, from cotangents of its outputs to
 * cotangents of its inputs. Complex numbers are not conjugated, as in JAX. */
#ifndef TRANSFORM_TRANSPOSE_H
#define TRANSFORM_TRANSPOSE_H

#include "transform/jvp.h"

/* `known` has a tensor for each input that the program is not linear in, and NULL for the others. Every
 * instruction depends on one of those others. A NULL cotangent is zero. Returns one for each input. */
tz_tensor **transpose_program(arena *work, const txpr *linear, tz_tensor *const *known,
                              tz_tensor *const *cotangents);

typedef struct transpose_site {
    arena *work;
    const operation *op;
    tz_tensor *const *operands; /* NULL where they are linear */
    int count;
    tz_tensor *cotangent;
    tz_tensor *total;        /* what the operand has had so far, or NULL */
    int index;               /* the linear operand whose cotangent is wanted */
    const tensor_type *type; /* of that operand, which is not empty */
    int64_t offset;          /* in a concatenation, where it begins */
    const tensor_type *first_type;
    const tensor_type *second_type; /* if there is a second operand */
} transpose_site;

/* Gives what the op adds to the total; or, for one that reads a part of their operand, the new total. */
typedef tz_tensor *transpose_rule(const transpose_site *site);

transpose_rule transpose_dot, transpose_convolution, transpose_reduce_window, transpose_gather,
    transpose_scatter, transpose_fft, transpose_solve, transpose_tridiagonal;

#endif
