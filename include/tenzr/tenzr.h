/* Tenzr: lazy tensors, differentiated and compiled to machine code. This header includes all but mpi.h.
 *
 * These hold wherever a header says nothing else:
 * - tz_add is an op, and tz_set_count is a method, whose object comes first. Results ("out_") and `error`
 * come last, and so does a callback's `user`. A list is a pointer and then its count.
 * - A call borrows its arguments, and copies the strings and options that it keeps.
 * - A tensor, set, function or text that a call returns belongs to the innermost scope. The first three are
 *   never NULL: a failure is carried inside them, and passed on. Whatever else a call makes, the caller
 * releases.
 * - A call that returns a status writes its results only on success, and `error` only on failure.
 * - A struct that begins with `size` may grow. Set that to its sizeof, and leave zero what you do not need.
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
