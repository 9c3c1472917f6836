/* A loop or a branch over tiny tensors, as one function in which each element is a scalar in a register. */
#ifndef CPU_NATIVE_H
#define CPU_NATIVE_H

#include "cpu/kernel.h"

/* In elements. A larger tensor stays in memory. */
enum { LARGEST_IN_REGISTERS = 256 };

/* About how many ops that function would have; 0 if there can be none, or if kernels would be faster. The
 * groups of the regions are planned, and no more. */
int64_t native_ops(const plan *whole, const plan_step *control);
/* An unfinished function. */
kir_function *native_build(arena *work, const kir_target *target, const plan *whole,
                           const plan_step *control);

/* Cholesky, LU or a triangular solve. `homes` are those of its operands and then its results. */
void native_matrix(arena *work, kir_function *code, const txpr *source, const instruction *step,
                   home *const *homes);

#endif
