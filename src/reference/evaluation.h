/* What the files of the reference evaluator share. */
#ifndef REFERENCE_EVALUATION_H
#define REFERENCE_EVALUATION_H

#include "reference/reference.h"

/* A whole program, ready to run. */
typedef struct reference_block reference_block;

struct reference_step {
    const txpr *source;
    const instruction *instruction;
    const reference_block **regions;    /* of a call, while or case */
    const tz_op_definition *definition; /* of a user's op */
    const struct routine *library;      /* of a call of LAPACK */
    int64_t scratch_bytes;
};

/* An instruction that is being run. Slots number its operands and then its results. */
typedef struct evaluation {
    const reference_step *step;
    const operation *op;
    int count; /* of operands, and so the slot of the first result */
    void *const *data;
    char *scratch;
    execution *call;
} evaluation;

const tensor_type *slot_type(const evaluation *site, int slot);
scalar slot_load(const evaluation *site, int slot, int64_t index);
void slot_store(const evaluation *site, int slot, int64_t index, scalar value);
/* Copies bytes, so that even a NaN keeps its payload. */
void slot_move(const evaluation *site, int to, int64_t to_index, int from, int64_t from_index);
void slot_copy(const evaluation *site, int to, int from);
/* An element of an integer operand, with a u64 beyond the signed range taken as the largest i64. */
int64_t slot_index(const evaluation *site, int slot, int64_t index);

/* The scratch of an op with a scalar region starts with one scalar for each of the region's variables, and
 * one for each of its outputs. */
int64_t region_scratch_bytes(const txpr *region);
scalar *region_input(const evaluation *site, int index);
/* Returns the outputs, which last until the next run. */
const scalar *region_run(const evaluation *site);

const reference_block *block_prepare(arena *owner, const txpr *source);
int64_t block_scratch_bytes(const reference_block *block);
/* An output may be the same memory as any input. */
tz_status block_run(const reference_block *block, const void *const *inputs, void *const *outputs,
                    char *scratch, execution *call);

void evaluate_view(const evaluation *site);
void evaluate_gather(const evaluation *site);
void evaluate_scatter(const evaluation *site);
void evaluate_sort(const evaluation *site);
void evaluate_dot(const evaluation *site);
void evaluate_convolution(const evaluation *site);
void evaluate_reduction(const evaluation *site);
void evaluate_cumulative(const evaluation *site);
void evaluate_top_k(const evaluation *site);
void evaluate_fft(const evaluation *site);
int64_t fft_scratch_bytes(const tensor_type *operand, const fft_attributes *fft);
/* Cholesky, LU and triangular solves. */
void evaluate_matrix(const evaluation *site);
int64_t matrix_scratch_bytes(const tensor_type *result);
tz_status evaluate_check(const evaluation *site);
/* Its scratch has two ints for each replica. */
tz_status evaluate_exchange(const evaluation *site);
/* Calls, loops, branches and users' kernels. */
void opaque_prepare(arena *owner, reference_step *step);
tz_status evaluate_opaque(const evaluation *site);

#endif
