#ifdef __x86_64__

typedef float real;
typedef float _Complex element;

#include "ral/numeric/avx2.h"

#include "ral/numeric/factor.h"
#include "ral/numeric/fft.h"

const numeric_routines avx2_c64 = {cholesky_task, lu_task, solve_task, fft_task};

#endif
