/* Optimisers over named sets. */
#ifndef TENZR_OPTIMIZER_H
#define TENZR_OPTIMIZER_H

#include "types.h"

#endif
