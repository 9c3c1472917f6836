#include "graph/loop.h"

#include "graph/primitive.h"

tensor_array tensors_absent(arena *owner, int count) {
    return (tensor_array){NEW(owner, tz_tensor *, count), count, count};
}

tensor_array tensors_join(arena *owner, tensor_array first, tensor_array second) {
    tensor_array both = tensors_absent(owner, first.count + second.count);
    for (int i = 0; i < both.count; i++)
        both.at[i] = i < first.count ? first.at[i] : second.at[i - first.count];
    return both;
}

tensor_array tensors_pack(arena *owner, tz_tensor *const *values, tensor_array pattern) {
    tensor_array packed = {0};
    for (int i = 0; i < pattern.count; i++)
        if (pattern.at[i])
            PUSH(owner, packed, values[i] ? values[i] : full_like(pattern.at[i], 0));
    return packed;
}

tensor_array tensors_unpack(arena *owner, tz_tensor *const *packed, tensor_array pattern) {
    tensor_array values = tensors_absent(owner, pattern.count);
    for (int i = 0; i < pattern.count; i++)
        values.at[i] = pattern.at[i] ? *packed++ : NULL;
    return values;
}

tensor_array tensors_filled(arena *owner, tz_tensor *const *values, tensor_array pattern) {
    return tensors_unpack(owner, tensors_pack(owner, values, pattern).at, pattern);
}

typedef struct sparse_loop {
    tensor_array pattern;
    region_recipe condition;
    region_recipe body;
} sparse_loop;

static tensor_array test_packed(arena *work, tz_tensor *const *packed, const void *data) {
    const sparse_loop *loop = data;
    return loop->condition.body(work, tensors_unpack(work, packed, loop->pattern).at, loop->condition.data);
}

static tensor_array step_packed(arena *work, tz_tensor *const *packed, const void *data) {
    const sparse_loop *loop = data;
    tensor_array next =
        loop->body.body(work, tensors_unpack(work, packed, loop->pattern).at, loop->body.data);
    ENSURE(next.count == loop->pattern.count);
    return tensors_pack(work, next.at, loop->pattern);
}

tensor_array loop_while(arena *work, tensor_array carries, region_recipe condition, region_recipe body) {
    sparse_loop loop = {carries, condition, body};
    tensor_array packed = tensors_pack(work, carries.at, carries);
    return tensors_unpack(work,
                          region_loop(work, packed.at, packed.count, (region_recipe){test_packed, &loop},
                                      (region_recipe){step_packed, &loop}),
                          carries);
}

typedef struct counted_loop {
    int index; /* its place among the carries */
    tz_tensor *end;
    region_recipe body;
} counted_loop;

static tensor_array has_more(arena *work, tz_tensor *const *carries, const void *data) {
    const counted_loop *loop = data;
    operation less = {TZ_OP_COMPARE, .compare = &(compare_attributes){COMPARE_LT, false}};
    return TENSOR_ARRAY(work, primitive(&less, TENSORS(carries[loop->index], loop->end)));
}

static tensor_array step_and_count(arena *work, tz_tensor *const *carries, const void *data) {
    const counted_loop *loop = data;
    tz_tensor *index = carries[loop->index];
    return tensors_join(work, loop->body.body(work, carries, loop->body.data),
                        TENSOR_ARRAY(work, PRIMITIVE(TZ_OP_ADD, index, full_like(index, 1))));
}

tensor_array loop_for(arena *work, tz_tensor *first, tz_tensor *end, tensor_array carries,
                      region_recipe body) {
    counted_loop loop = {carries.count, end, body};
    tensor_array last = loop_while(work, tensors_join(work, carries, TENSOR_ARRAY(work, first)),
                                   (region_recipe){has_more, &loop}, (region_recipe){step_and_count, &loop});
    last.count--;
    return last;
}

tensor_array loop_times(arena *work, int64_t count, tensor_array carries, region_recipe body) {
    tensor_type index = {count > INT32_MAX ? TZ_I64 : TZ_I32, {0}};
    return loop_for(work, splat(&index, (scalar){.integer = 0}), splat(&index, (scalar){.integer = count}),
                    carries, body);
}

tz_tensor *rows_like(const tensor_type *row, int64_t count) {
    if (row->shape.count == TZ_MAX_RANK)
        fail(TZ_LIMIT_EXCEEDED, "%s cannot be stacked, because a tensor has at most %d axes", TYPE_TEXT(row),
             TZ_MAX_RANK);
    return tz_zeros(row->dtype, dims_join(TZ_DIMS(count), row->shape));
}

/* The op on `operands`, and then on the starts of a row. */
static tz_tensor *at_row(const operation *op, tz_tensor *index, tz_tensor *const *operands, int count) {
    tz_tensor *all[2 + TZ_MAX_RANK];
    int total = count + rank_of(operands[0]);
    for (int i = 0; i < total; i++)
        all[i] = i < count ? operands[i] : i == count ? index : full_like(index, 0);
    return primitive(op, all, total);
}

static tz_dims row_shape(const tz_tensor *rows) {
    tensor_require("loop", rows);
    return dims_pick(&rows->type.shape, dims_range(1, rank_of(rows)));
}

tz_tensor *row_at(tz_tensor *rows, tz_tensor *index) {
    tz_dims shape = row_shape(rows);
    tz_dims sizes = dims_join(TZ_DIMS(1), shape);
    if (rows->type.shape.at[0] == 0)
        return tz_zeros(rows->type.dtype, shape);
    return reshape_to(at_row(&(operation){TZ_OP_DYNAMIC_SLICE, .shape = &sizes}, index, &rows, 1), shape);
}

tz_tensor *with_row(tz_tensor *rows, tz_tensor *index, tz_tensor *row) {
    tz_dims sizes = dims_join(TZ_DIMS(1), row_shape(rows));
    if (rows->type.shape.at[0] == 0)
        return rows;
    return at_row(&(operation){.kind = TZ_OP_DYNAMIC_UPDATE_SLICE}, index,
                  TENSORS(rows, reshape_to(row, sizes)));
}
