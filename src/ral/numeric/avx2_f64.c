#ifdef __x86_64__

typedef double real;
typedef double element;

#include "ral/numeric/avx2.h"

#include "ral/numeric/factor.h"

const numeric_routines avx2_f64 = {cholesky_task, lu_task, solve_task, 0};

#endif
