/* Tenzr: lazy tensors, differentiated and compiled to machine code. This header includes all the others. */
#ifndef TENZR_TENZR_H
#define TENZR_TENZR_H

#include "ahead.h"
#include "checkpoint.h"
#include "context.h"
#include "contract.h"
#include "control.h"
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
