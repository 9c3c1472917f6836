typedef float real;
typedef float _Complex element;

enum { VECTOR_BYTES = 16 };

#include "ral/numeric/portable.h"

#include "ral/numeric/factor.h"
#include "ral/numeric/fft.h"

const numeric_routines portable_c64 = {cholesky_task, lu_task, solve_task, fft_task};
