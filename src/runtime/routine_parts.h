/* What the files that prepare routines share. */
#ifndef RUNTIME_ROUTINE_PARTS_H
#define RUNTIME_ROUTINE_PARTS_H

#include "ral/lapack.h"
#include "ral/numeric/numeric.h"
#include "runtime/routine.h"

const numeric_routines *numeric_routines_for(tz_dtype dtype, int vector_bytes);
/* Runs of items that are each worth a task, and a multiple of `unit` long. */
portion share_items(int64_t items, double cycles_for_item, int64_t unit);
/* Its cost and tasks follow from the share. */
routine routine_sharing(const char *name, routine_code *run, const void *job, portion work,
                        double cycles_for_item, int64_t workspace_bytes);

routine fft_routine(arena *owner, const tensor_type *operand, const fft_attributes *fft, int vector_bytes);
routine lapack_routine_for(arena *owner, const txpr *source, const instruction *step);
/* Fails if it cannot be loaded. */
lapack_function *lapack_find(const char *name);
/* lapack_matrices, with the library kept from using threads of its own. */
routine_code lapack_matrices_alone;

#endif
