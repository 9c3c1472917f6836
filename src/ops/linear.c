/* The layers that are a matrix: one multiplies by it, and one looks its rows up. */
#include "ops/layer.h"

#include <math.h>

tz_tensor *tz_linear(tz_tensor *x, tz_tensor *weights, tz_tensor *bias) {
    tz_tensor *failure = check_operands("linear", TENSORS(x, weights));
    if (failure)
        return failure;
    int last = rank_of(x) - 1;
    if (last < 0 || rank_of(weights) != 2 || x->type.shape.at[last] != weights->type.shape.at[0])
        return INVALID("linear: input %s and weights %s should be [..., inputs] and [inputs, features]",
                       TYPE_TEXT(&x->type), TYPE_TEXT(&weights->type));
    failure = check_features("linear", "bias", bias, weights, 1);
    return failure ? failure : with_bias(tz_matmul(x, weights), bias, last);
}

tz_tensor *tz_embedding(tz_tensor *table, tz_tensor *indices) {
    tz_tensor *failure = check_operands("embedding", TENSORS(table, indices));
    if (failure)
        return failure;
    if (rank_of(table) != 2 || !dtype_is(table->type.dtype, REALS) || table->type.shape.at[0] == 0)
        return INVALID("embedding: the table is %s, but should be a real matrix with rows",
                       TYPE_TEXT(&table->type));
    if (!dtype_is(indices->type.dtype, INTEGERS))
        return INVALID("embedding: the indices are %s, but should be integers", TYPE_TEXT(&indices->type));
    tz_tensor *is_row = is_position(indices, table->type.shape.at[0]);
    return tz_select(reshape_to(is_row, dims_join(indices->type.shape, TZ_DIMS(1))),
                     tz_gather(table, indices, 0), tz_scalar(NAN));
}
