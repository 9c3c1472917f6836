/* Tenzr: lazy tensors, differentiated and compiled to machine code. This header includes all but mpi.h.
 *
 * These hold wherever a header says nothing else:
 * - tz_add is an op, and tz_set_count is a method, whose object comes first. Results ("out_") and `error`
 *   follow the other arguments. A callback gets its `user` last. A list is a pointer and then its count.
 * - A call borrows its arguments, and copies the strings and options that it keeps. NULL, a value outside its
 *   enum and an impossible size are errors.
 * - A tensor, set, function or text that a call makes belongs to the innermost scope, so one must be open.
 *   The first three are never NULL: a failure is carried inside them, and passed on. Whatever else a call
 *   makes, the caller releases.
 * - A call that returns a status writes `error` only on failure. It then sets a result that the caller would
 *   release to NULL, and leaves any other as it was.
 * - A struct that begins with `size` may grow. Set that to its sizeof, and leave zero what you do not need.
 *   Its padding may hold anything. An older library refuses options that set a field it lacks.
 * - Enums may gain values at their ends. */
#ifndef TENZR_TENZR_H
#define TENZR_TENZR_H

#include "ahead.h"
#include "collective.h"
#include "communicator.h"
#include "context.h"
#include "contract.h"
#include "control.h"
#include "device.h"
#include "executable.h"
#include "function.h"
#include "host.h"
#include "indexing.h"
#include "inspect.h"
#include "io.h"
#include "kind.h"
#include "linalg.h"
#include "load.h"
#include "math.h"
#include "nn.h"
#include "optimizer.h"
#include "random.h"
#include "reduce.h"
#include "registry.h"
#include "set.h"
#include "shape.h"
#include "status.h"
#include "tensor.h"
#include "transform.h"
#include "types.h"
#include "version.h"
#include "view.h"

#endif
