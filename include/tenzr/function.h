/* Functions: recipes that are traced once for each signature of their inputs, and compiled once for each
 * structure, in each context and for as long as its cache keeps them. Like a tensor, a function belongs to
 * the innermost scope, is never NULL, and may hold an error. Threads may call one function at the same time.
 */
#ifndef TENZR_FUNCTION_H
#define TENZR_FUNCTION_H

#include "types.h"

/* Builds outputs from inputs, in a scope that the library opens. Its inputs have no data, so it cannot read
 * them. C values are fixed when it is traced. Tensors made before it ran are captured as hidden operands, and
 * a captured variable is read at each call. */
typedef void tz_callback(const tz_set *in, tz_set *out, void *user);

/* `destroy` may be NULL. It is called on `user` when the function is freed, or at once if this fails. */
TZ_API tz_function *tz_function_new(const char *name, tz_callback *callback, void *user,
                                    void (*destroy)(void *user));
/* Keep a function beyond its scope. Both work from any thread, and ignore NULL. */
TZ_API tz_function *tz_function_retain(tz_function *function);
TZ_API void tz_function_release(tz_function *function);
/* The error from making or loading it. Mistakes in its body show when it is traced. */
TZ_API tz_status tz_function_status(const tz_function *function, tz_error *error);
/* What messages call it, such as "grad(loss)". The text lasts as long as the function. */
TZ_API const char *tz_function_name(const tz_function *function);

/* The outputs as lazy tensors: the call becomes part of the graph being built. */
TZ_API tz_set *tz_function_apply(tz_function *function, const tz_set *inputs);
/* Runs the function in the innermost scope's context, and puts its results in `outputs`, which may be
 * `inputs` itself. A failure leaves the entries of both sets as they were. Inside a trace it is inlined. */
TZ_API tz_status tz_function_call(tz_function *function, const tz_set *inputs, tz_set *outputs,
                                  tz_error *error);

/* The same function, but tz_function_call and executables may reuse the storage of some inputs for outputs of
 * the same dtype and shape. `names` lists inputs and groups, separated by commas; "*" means all. An output of
 * the same name has first claim. Shared storage is copied instead. Either way, using a donated tensor after
 * the call is an error. A variable cannot be donated. */
TZ_API tz_function *tz_function_donating(tz_function *function, const char *names);

/* The same function, but it takes only inputs with these names, dtypes and shapes. A placeholder may leave
 * an axis open with TZ_ANY_SIZE, unless the function has fixed it already. */
TZ_API tz_function *tz_function_with_inputs(tz_function *function, const tz_set *inputs);
/* Placeholders for the inputs that the function is declared to take, or an error if it declares none. A
 * symbolic size is TZ_ANY_SIZE. */
TZ_API tz_set *tz_function_inputs(tz_function *function);
/* Placeholders for its outputs on `inputs`. Here and in compiling, NULL means the declared inputs, and is an
 * error if they leave a size open. */
TZ_API tz_set *tz_function_outputs(tz_function *function, const tz_set *inputs);

#endif
