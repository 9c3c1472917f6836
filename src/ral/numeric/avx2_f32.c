#ifdef __x86_64__

typedef float real;
typedef float element;

#include "ral/numeric/avx2.h"

#include "ral/numeric/factor.h"

const numeric_routines avx2_f32 = {cholesky_task, lu_task, solve_task, 0};

#endif
