/* Calls of the system's LAPACK, on each matrix of a batch. */
#ifndef RAL_LAPACK_H
#define RAL_LAPACK_H

#include "ral/execution.h"

typedef enum lapack_routine {
    LAPACK_GEQRF,
    LAPACK_GEQP3,
    LAPACK_ORGQR,
    LAPACK_ORMQR,
    LAPACK_SYEVD,
    LAPACK_GESDD,
    LAPACK_GESVD,
    LAPACK_REAL_GEEV,
    LAPACK_COMPLEX_GEEV,
    LAPACK_REAL_GEES,
    LAPACK_COMPLEX_GEES,
    LAPACK_GEHRD,
    LAPACK_SYTRD,
    LAPACK_GTSV,
    LAPACK_ROUTINES,
} lapack_routine;

enum { MOST_LAPACK_OPERANDS = 4, MOST_LAPACK_RESULTS = 6, MOST_LAPACK_MODES = 2 };

/* Fortran takes every argument by address, and then the length of each string. A routine ignores the
 * arguments past its own. */
enum { MOST_LAPACK_ARGUMENTS = 18 };
typedef void lapack_function(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *,
                             void *, void *, void *, void *, void *, void *, void *, void *);

/* An operand or a result, in column-major order. A vector is one column. */
typedef struct lapack_array {
    void *at;
    int parts; /* of an element: 1 if it is real, 2 if it is complex, and 0 for an i32 */
    int element_bytes;
    int32_t rows;
    int32_t columns;
    int32_t leading; /* the rows, but at least 1 */
} lapack_array;

enum { ELEMENT_WORK, REAL_WORK, INTEGER_WORK, WORK_KINDS };

typedef struct lapack_call {
    lapack_function *function;
    lapack_routine which;
    int32_t modes[MOST_LAPACK_MODES];
    /* A result that the routine computes over an operand is the same memory. */
    lapack_array operands[MOST_LAPACK_OPERANDS];
    lapack_array results[MOST_LAPACK_RESULTS];
    void *work[WORK_KINDS];
    int32_t work_sizes[WORK_KINDS]; /* -1 asks for them, in the first element of each */
} lapack_call;

enum { MOST_LAPACK_SLOTS = MOST_LAPACK_OPERANDS + MOST_LAPACK_RESULTS };

/* An item is a matrix. */
typedef struct lapack_job {
    portion work;
    lapack_call model; /* with no addresses */
    int operand_count;
    int slot_count;
    int64_t offsets[MOST_LAPACK_SLOTS]; /* in the workspace, of the operands and then the results */
    int64_t work_offsets[WORK_KINDS];
} lapack_job;

/* The reals at `data`, which are as wide as the parts of `like`. */
static inline double load_part(const lapack_array *like, const void *data, int64_t index) {
    return like->element_bytes == 4 * like->parts ? ((const float *)data)[index]
                                                  : ((const double *)data)[index];
}

static inline void store_part(const lapack_array *like, void *data, int64_t index, double value) {
    if (like->element_bytes == 4 * like->parts)
        ((float *)data)[index] = (float)value;
    else
        ((double *)data)[index] = value;
}

static inline int64_t array_bytes(const lapack_array *array) {
    return (int64_t)array->rows * array->columns * array->element_bytes;
}

RAL_API void lapack_invoke(lapack_call *call);
RAL_API routine_code lapack_matrices;

#endif
