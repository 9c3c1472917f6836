/* Tensors over the caller's memory, and exchange with other libraries by DLPack. */
#ifndef TENZR_VIEW_H
#define TENZR_VIEW_H

#include "types.h"

/* The elements at `data`, which is the one whose indices are all 0, with no copy. `strides` count elements,
 * and may be negative, zero or overlapping; TZ_NO_DIMS means row-major.
 *
 * Tenzr never writes the memory, even if the tensor is donated. It may read any of it between the lowest and
 * the highest element until it calls release(user), and until then the elements must not change. For new
 * values, make a new view.
 *
 * `release` may be NULL. It is called once, on the thread that drops the last use of the memory, or before
 * this returns an error. */
TZ_API tz_tensor *tz_view(tz_dtype dtype, tz_dims shape, tz_dims strides, const void *data, void *user,
                          void (*release)(void *user));

/* dlpack.h defines these. The first is DLPack 1.x, and the second is the older form that JAX exchanges. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* A view of a tensor in the CPU's memory. It takes `managed` over, and its deleter is the view's `release`.
 */
TZ_API tz_tensor *tz_from_dlpack(struct DLManagedTensorVersioned *managed);
TZ_API tz_tensor *tz_from_dlpack_unversioned(struct DLManagedTensor *managed);

/* Evaluates, then shares the elements until the result's deleter is called, from any thread. They are
 * row-major, but a view gives its own memory and strides. They keep their values whatever becomes of the
 * tensor, and must not be written, which only the versioned form has a flag to say. */
TZ_API tz_status tz_to_dlpack(tz_tensor *tensor, struct DLManagedTensorVersioned **out_managed,
                              tz_error *error);
TZ_API tz_status tz_to_dlpack_unversioned(tz_tensor *tensor, struct DLManagedTensor **out_managed,
                                          tz_error *error);

#endif
