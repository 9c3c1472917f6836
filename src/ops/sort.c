/* The public sorts. */
#include "ops/operands.h"

#include <math.h>

typedef struct sorting {
    tz_tensor *key;
    tz_tensor *carried;
    int64_t axis;
    tz_order order;
} sorting;

/* With one zero and one NaN, the total order of reals is the order that users expect. */
static tz_tensor *canonical_key(tz_tensor *x) {
    if (!dtype_is(x->type.dtype, REALS))
        return x;
    return tz_select(tz_equal(x, x), tz_select(tz_equal(x, tz_scalar(0)), tz_scalar(0), x), tz_scalar(NAN));
}

static int append_compare(txpr *region, int direction, int a, int b) {
    compare_attributes how = {direction, dtype_is(txpr_type(region, a)->dtype, REALS)};
    return txpr_append(region, &(operation){TZ_OP_COMPARE, .compare = &how}, (int[]){a, b}, 2);
}

/* Complex numbers have no total order to lean on: a < b if a is not NaN, and b is NaN or greater. */
static int append_complex_less(txpr *region, int a, int b) {
    int a_is_number = append_compare(region, COMPARE_EQ, a, a);
    int b_is_nan = append_compare(region, COMPARE_NE, b, b);
    int is_less = append_compare(region, COMPARE_LT, a, b);
    int b_is_greater = txpr_append(region, &(operation){.kind = TZ_OP_OR}, (int[]){b_is_nan, is_less}, 2);
    return txpr_append(region, &(operation){.kind = TZ_OP_AND}, (int[]){a_is_number, b_is_greater}, 2);
}

static txpr *comparator_new(arena *holder, tz_tensor *const *operands, int count, tz_order order) {
    txpr *region = txpr_new(holder, NULL);
    for (int i = 0; i < 2 * count; i++)
        txpr_input(region, &(tensor_type){operands[i / 2]->type.dtype, {0}});
    const int *keys = region->inputs.at;
    bool descends = order == TZ_DESCENDING;
    txpr_output(region, dtype_is(operands[0]->type.dtype, COMPLEXES)
                            ? append_complex_less(region, keys[descends], keys[!descends])
                            : append_compare(region, descends ? COMPARE_GT : COMPARE_LT, keys[0], keys[1]));
    return region;
}

static tz_tensor *sort_by_key(arena *work, const void *data) {
    const sorting *job = data;
    REQUIRE(job->order == TZ_ASCENDING || job->order == TZ_DESCENDING, "sort: %d is not an order",
            (int)job->order);
    tz_tensor *operands[] = {canonical_key(job->key), job->carried};
    tz_tensor *results[2];
    int count = operands[0] == operands[1] ? 1 : 2;
    txpr *comparator = comparator_new(work, operands, count, job->order);
    primitive_results(&(operation){TZ_OP_SORT, 1, &comparator, .axis = &job->axis}, operands, count, results,
                      count);
    return results[count - 1];
}

tz_tensor *tz_sort(tz_tensor *x, int axis, tz_order order) {
    tz_tensor *failure = check_axis("sort", x, &axis);
    return failure ? failure
                   : reported_as(TZ_OP_SORT, x, tensor_attempt(sort_by_key, &(sorting){x, x, axis, order}));
}

tz_tensor *tz_argsort(tz_tensor *x, tz_tensor *indices, int axis, tz_order order) {
    tz_tensor *failure = check_axis("argsort", x, &axis);
    if (!failure && indices)
        failure = check_operands("argsort", &indices, 1);
    if (failure)
        return failure;
    tz_dims shape = x->type.shape;
    tz_tensor *carried = indices ? stretch("argsort", settle("argsort", indices), shape)
                                 : tz_iota(position_dtype(shape.at[axis]), shape, axis);
    return composite(&(operation){.kind = TZ_OP_ARGSORT}, (tz_tensor *[]){x, indices}, indices ? 2 : 1,
                     tensor_attempt(sort_by_key, &(sorting){x, carried, axis, order}));
}

tz_top_k_result tz_top_k(tz_tensor *x, int64_t k, int axis) {
    tz_tensor *failure = check_axis("top_k", x, &axis);
    if (!failure && (k < 0 || k > x->type.shape.at[axis]))
        failure = INVALID("top_k: it cannot take %lld along axis %d of shape %s", (long long)k, axis,
                          DIMS_TEXT(x->type.shape));
    if (failure)
        return (tz_top_k_result){failure, failure};
    tz_dims order = dims_join(dims_others(rank_of(x), TZ_DIMS(axis)), TZ_DIMS(axis));
    tz_tensor *results[2];
    primitive_results(&(operation){TZ_OP_TOP_K, .k = &k}, TENSORS(permute(x, order)), results, 2);
    return (tz_top_k_result){permute(results[0], dims_invert(order)),
                             permute(results[1], dims_invert(order))};
}
