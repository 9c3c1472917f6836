#ifdef __x86_64__

typedef double real;
typedef double element;

#include "ral/numeric/avx512.h"

#include "ral/numeric/factor.h"

const numeric_routines avx512_f64 = {cholesky_task, lu_task, solve_task, 0};

#endif
