/* Linear algebra and Fourier transforms. */
#ifndef TENZR_LINALG_H
#define TENZR_LINALG_H

#include "types.h"

#endif
