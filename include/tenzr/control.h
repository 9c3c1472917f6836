/* Branches and loops. */
#ifndef TENZR_CONTROL_H
#define TENZR_CONTROL_H

#include "types.h"

#endif
