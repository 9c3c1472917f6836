/* What Txpr allows and StableHLO or XLA does not, in terms of what they do. */
#include "base/dtype.h"
#include "graph/primitive.h"
#include "stablehlo/write.h"
#include "tenzr/math.h"

#include <math.h>

static tz_tensor *compare(int direction, tz_tensor *a, tz_tensor *b) {
    return primitive(&(operation){TZ_OP_COMPARE, .compare = &(compare_attributes){direction, false}},
                     TENSORS(a, b));
}

static tz_tensor *compare_by_parts(int direction, tz_tensor *a, tz_tensor *b) {
    return tz_select(tz_equal(tz_real(a), tz_real(b)), compare(direction, tz_imag(a), tz_imag(b)),
                     compare(direction, tz_real(a), tz_real(b)));
}

static tensor_array order_complex(arena *work, tz_tensor *const *x, const void *data) {
    const write_site *site = data;
    return TENSOR_ARRAY(work, compare_by_parts((int)site->op->compare->direction, x[0], x[1]));
}

/* NaN wins. */
static tensor_array extreme_complex(arena *work, tz_tensor *const *x, const void *data) {
    const write_site *site = data;
    tz_tensor *is_beyond =
        compare_by_parts(site->op->kind == TZ_OP_MAX ? COMPARE_GT : COMPARE_LT, x[0], x[1]);
    return TENSOR_ARRAY(work, tz_select(tz_or(is_beyond, tz_not_equal(x[0], x[0])), x[0], x[1]));
}

static tensor_array bits_of_complex(arena *work, tz_tensor *const *x, const void *data) {
    const write_site *site = data;
    tz_tensor *low = convert_to(tz_bitcast(tz_real(x[0]), TZ_U32), TZ_U64);
    tz_tensor *high = convert_to(tz_bitcast(tz_imag(x[0]), TZ_U32), TZ_U64);
    return TENSOR_ARRAY(
        work, tz_bitcast(tz_or(low, tz_shift_left(high, tz_integer(32))), site->results[0].type->dtype));
}

static tensor_array complex_of_bits(arena *work, tz_tensor *const *x, const void *data) {
    (void)data;
    tz_tensor *bits = tz_bitcast(x[0], TZ_U64);
    return TENSOR_ARRAY(
        work, tz_complex(tz_bitcast(convert_to(bits, TZ_U32), TZ_F32),
                         tz_bitcast(convert_to(tz_shift_right(bits, tz_integer(32)), TZ_U32), TZ_F32)));
}

static tensor_array count_in_bools(arena *work, tz_tensor *const *x, const void *data) {
    (void)x;
    const iota_attributes *iota = ((const write_site *)data)->op->iota;
    return TENSOR_ARRAY(work, convert_to(tz_iota(TZ_I64, iota->shape, (int)iota->axis), TZ_BOOL));
}

static int first_start(const write_site *site) {
    return site->op->kind == TZ_OP_DYNAMIC_SLICE ? 1 : 2;
}

static bool has_mixed_starts(const write_site *site) {
    for (int i = first_start(site) + 1; i < site->count; i++)
        if (site->operands[i].type->dtype != site->operands[i - 1].type->dtype)
            return true;
    return false;
}

static tensor_array unify_starts(arena *work, tz_tensor *const *x, const void *data) {
    const write_site *site = data;
    tensor_array operands = tensor_array_of(work, x, site->count);
    for (int i = first_start(site); i < site->count; i++)
        operands.at[i] =
            convert_to(x[i]->type.dtype == TZ_U64 ? tz_minimum(x[i], tz_integer(INT64_MAX)) : x[i], TZ_I64);
    return TENSOR_ARRAY(work, primitive(site->op, operands.at, operands.count));
}

/* As JAX has it: a window as wide as the axis. */
static tensor_array accumulate_by_window(arena *work, tz_tensor *const *x, const void *data) {
    const operation *op = ((const write_site *)data)->op;
    int64_t axis = op->cumulative->axis;
    scalar identity = {.real = -INFINITY};
    if (!is_logaddexp(op->regions[0]) &&
        !combiner_identity(combiner_kind(op->regions[0]), x[0]->type.dtype, &identity))
        fail(TZ_UNSUPPORTED, "cumulative: StableHLO has only those of one op with an identity");
    tz_dims ones = dims_filled(rank_of(x[0]), 1);
    window_attributes window = {ones, ones, dims_filled(ones.count, 0), dims_filled(ones.count, 0),
                                ones, ones};
    window.shape.at[axis] = max64(1, x[0]->type.shape.at[axis]);
    (op->cumulative->backward ? &window.high : &window.low)->at[axis] = window.shape.at[axis] - 1;
    return TENSOR_ARRAY(work,
                        primitive(&(operation){TZ_OP_REDUCE_WINDOW, 1, op->regions, .window = &window},
                                  TENSORS(x[0], splat(&(tensor_type){x[0]->type.dtype, {0}}, identity))));
}

region_body *substitute_for(const write_site *site) {
    bool takes_complex = site->count > 0 && dtype_is(site->operands[0].type->dtype, COMPLEXES);
    tz_dtype result = site->result_count > 0 ? site->results[0].type->dtype : TZ_BOOL;
    switch (site->op->kind) {
    case TZ_OP_COMPARE:
        return takes_complex && site->op->compare->direction >= COMPARE_LT ? order_complex : NULL;
    case TZ_OP_MAX:
    case TZ_OP_MIN:
        return takes_complex ? extreme_complex : NULL;
    case TZ_OP_BITCAST:
        return takes_complex == dtype_is(result, COMPLEXES) ? NULL
               : takes_complex                              ? bits_of_complex
                                                            : complex_of_bits;
    case TZ_OP_IOTA:
        return result == TZ_BOOL ? count_in_bools : NULL;
    case TZ_OP_DYNAMIC_SLICE:
    case TZ_OP_DYNAMIC_UPDATE_SLICE:
        return has_mixed_starts(site) ? unify_starts : NULL;
    case TZ_OP_CUMULATIVE:
        return accumulate_by_window;
    default:
        return NULL;
    }
}
