/* The plain evaluator of every op and dtype. It is the oracle that generated code is tested against, the
 * constant folder, and what runs an op that has no lowering. */
#ifndef REFERENCE_REFERENCE_H
#define REFERENCE_REFERENCE_H

#include "runtime/backend.h"

extern const backend reference_backend;

/* One instruction, ready to run. It points into `source`, which must outlive it. */
typedef struct reference_step reference_step;

const reference_step *reference_prepare(arena *owner, const txpr *source, const instruction *step);
int64_t reference_scratch_bytes(const reference_step *step);
/* `data` has the operands and then the results, which overlap nothing. Only a check, a user's kernel or a
 * cancelled region can fail, and only those need `call`. */
tz_status reference_run(const reference_step *step, void *const *data, void *scratch, execution *call);

/* An elementwise op on one element of each operand. `dtype` is that of the last operand. */
scalar reference_element(const operation *op, tz_dtype dtype, const scalar *operands);

#endif
