/* What the public functions that are made of other ops have in common. */
#ifndef OPS_COMPOSED_H
#define OPS_COMPOSED_H

#include "ops/operands.h"

/* `result`, but a refusal by one of the ops inside is put in the name of `op`, which is what the user called.
 * The operands must have been checked, since an error that they carry would be renamed too. */
tz_tensor *blamed_on(const char *op, tz_tensor *result);
/* The common dtype, which is f32 or i32 if all the operands are C scalars. */
tz_dtype settled_dtype(tz_tensor *const *operands, int count);
/* NumPy's truth: whether each element is other than zero. */
tz_tensor *truth_of(tz_tensor *x);

#endif
