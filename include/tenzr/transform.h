/* Functions made from functions. */
#ifndef TENZR_TRANSFORM_H
#define TENZR_TRANSFORM_H

#include "types.h"

#endif
