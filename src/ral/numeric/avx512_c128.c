#ifdef __x86_64__

typedef double real;
typedef double _Complex element;

#include "ral/numeric/avx512.h"

#include "ral/numeric/factor.h"
#include "ral/numeric/fft.h"

const numeric_routines avx512_c128 = {cholesky_task, lu_task, solve_task, fft_task};

#endif
