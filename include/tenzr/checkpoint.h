/* Saving and resuming training. */
#ifndef TENZR_CHECKPOINT_H
#define TENZR_CHECKPOINT_H

#include "types.h"

#endif
