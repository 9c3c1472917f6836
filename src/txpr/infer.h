/* Type inference, which is also every op's check of its operands and attributes. */
#ifndef TXPR_INFER_H
#define TXPR_INFER_H

#include "txpr/operation.h"

int infer_result_count(const operation *op, int operand_count);
/* Fails with a message that names the op and the actual types. */
void infer(const operation *op, const tensor_type *const *operands, int count, tensor_type *out_results);

/* NumPy's rule for two shapes. Fails naming `op`. */
tz_dims infer_broadcast_shape(const char *op, const tz_dims *a, const tz_dims *b);
/* The shape of a matmul, and in `out_batch` its leading axes. */
tz_dims infer_matmul_shape(const tz_dims *a, const tz_dims *b, tz_dims *out_batch);

#endif
