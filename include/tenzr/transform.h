/* Functions made from functions. They compose in any order, on traced and on loaded functions alike.
 *
 * `names` is a list of inputs and groups of inputs, separated by commas; "*" means all inputs. Mistakes in
 * it, and in the inputs, are reported when the new function is called. Derivatives are taken by real and
 * complex inputs, and outputs of other dtypes have none. */
#ifndef TENZR_TRANSFORM_H
#define TENZR_TRANSFORM_H

#include "types.h"

/* Gives the gradients of the first output, a real scalar, under the names of the inputs. For a complex input
 * x + iy it is d/dx - i d/dy, as in JAX. */
TZ_API tz_function *tz_grad(tz_function *function, const char *names);
/* Gives all the outputs, and then those gradients as the group "grad". The outputs after the first are not
 * differentiated. It is an error for one to have the name of a gradient. */
TZ_API tz_function *tz_value_and_grad(tz_function *function, const char *names);

/* In these two, `group` keeps the derivatives apart from the function's own inputs and outputs. NULL means
 * "tangent" and "cotangent". Give another where they are nested. */

/* Forward mode. It also takes "GROUP.INPUT" for the inputs that vary, and also gives "GROUP.OUTPUT". */
TZ_API tz_function *tz_jvp(tz_function *function, const char *group);
/* Reverse mode. It also takes "GROUP.OUTPUT" for the outputs that count, and also gives "GROUP.INPUT" for the
 * named inputs. */
TZ_API tz_function *tz_vjp(tz_function *function, const char *names, const char *group);

/* These give "OUTPUT.INPUT", with the output's axes and then the input's. Forward mode costs a pass for each
 * element of the inputs, and reverse mode one for each of the outputs. A complex input in the first, and a
 * complex output in the second, count by their real parts, which is right for a holomorphic function. It is
 * an error for two blocks to have one name. */
TZ_API tz_function *tz_jacobian_forward(tz_function *function, const char *names);
TZ_API tz_function *tz_jacobian_reverse(tz_function *function, const char *names);
/* Gives "OUTPUT.INPUT.INPUT", by forward mode over reverse. */
TZ_API tz_function *tz_hessian(tz_function *function, const char *names);

/* The function on each element of a batch, all at once. Both are lists of names, in which an item may end
 * with the batch's axis, or with "none": "x, y=-1" or "*, weights=none". The axis is 0 unless given, and a
 * later item overrides an earlier one. An input that is not listed is shared by the whole batch. An output
 * that is not listed has the batch on axis 0, and `out_axes` may be NULL. */
TZ_API tz_function *tz_vmap(tz_function *function, const char *in_axes, const char *out_axes);

/* The same function, but reverse mode keeps only its inputs, and runs it again to differentiate it. */
TZ_API tz_function *tz_checkpoint(tz_function *function);

/* The same function, with `rule` for its derivative in both modes. The rule gets the groups "input" and
 * "output", and must use its third group only through ops that have derivatives. What it leaves out is zero.
 * Tensors that `function` captures are differentiated as usual. */

/* The third group is "tangent", with an entry for each input. The rule gives the outputs' tangents under
 * their names, and must be linear in its own. */
TZ_API tz_function *tz_custom_jvp(tz_function *function, tz_function *rule);
/* It is "cotangent", with an entry for each output. The rule gives the inputs' cotangents under their names.
 * Reverse mode uses it as it is, so it may clip them. Cotangents of zero must give zeros. */
TZ_API tz_function *tz_custom_vjp(tz_function *function, tz_function *rule);

#endif
