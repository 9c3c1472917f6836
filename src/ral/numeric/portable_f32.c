typedef float real;
typedef float element;

enum { VECTOR_BYTES = 16 };

#include "ral/numeric/portable.h"

#include "ral/numeric/factor.h"

const numeric_routines portable_f32 = {cholesky_task, lu_task, solve_task, 0};
