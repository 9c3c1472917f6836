/* Batching gathers, scatters and dynamic slices. With shared indices the batch is one more axis of each
 * window. With indices of its own, each element is one more index. */
#include "transform/batch.h"

static indexing_attributes with_room(const indexing_attributes *given, bool in_operand, bool in_indices,
                                     int64_t size) {
    indexing_attributes indexing = *given;
    indexing.window_axes = (in_indices ? axes_shifted : axes_with_batch)(given->window_axes);
    if (in_operand) {
        indexing.collapsed_axes = axes_shifted(given->collapsed_axes);
        indexing.indexed_axes = axes_shifted(given->indexed_axes);
        indexing.operand_batch_axes =
            (in_indices ? axes_with_batch : axes_shifted)(given->operand_batch_axes);
        indexing.slice_sizes = dims_join(TZ_DIMS(in_indices ? 1 : size), given->slice_sizes);
    }
    if (in_indices) {
        indexing.index_batch_axes = (in_operand ? axes_with_batch : axes_shifted)(given->index_batch_axes);
        indexing.index_vector_axis++;
    }
    return indexing;
}

static tensor_array gather(const batch_site *site, const indexing_attributes *given, batched indices) {
    batched x = site->operands[0];
    indexing_attributes indexing = with_room(given, x.has_batch, indices.has_batch, site->size);
    return primitive_all(site->work, &(operation){TZ_OP_GATHER, .indexing = &indexing},
                         TENSORS(x.tensor, indices.tensor));
}

tensor_array batch_gather(const batch_site *site) {
    return gather(site, site->op->indexing, site->operands[1]);
}

tensor_array batch_scatter(const batch_site *site) {
    int indices = site->count / 2;
    indexing_attributes indexing =
        with_room(site->op->indexing, true, site->operands[indices].has_batch, site->size);
    tensor_array operands = operand_tensors(site);
    for (int i = 0; i < site->count; i++)
        operands.at[i] = i == indices ? operands.at[i] : with_batch(site->operands[i], site->size);
    operation op = *site->op;
    op.indexing = &indexing;
    return primitive_all(site->work, &op, operands.at, operands.count);
}

/* A dynamic slice, or its update, as one window. */
typedef struct box {
    indexing_attributes indexing;
    batched starts; /* clamped; its tensor is NULL if the whole batch shares them */
} box;

static tz_tensor *clamped_start(tz_tensor *start, int64_t room) {
    tz_dtype wide =
        dtype_integer(dtype_class(start->type.dtype),
                      (int)max64(dtype_bits(start->type.dtype), dtype_bits(position_dtype(room))));
    return tz_clip(convert_to(start, wide), tz_integer(0), tz_integer(room));
}

static box box_of(const batch_site *site, int first_start, const tz_dims *sizes) {
    const tz_dims *whole = &operand_type(site->source, site->step, 0)->shape;
    box found = {{.window_axes = dims_range(0, sizes->count), .slice_sizes = *sizes}, {NULL, true}};
    tensor_array columns = {0};
    bool is_any_batched = false;
    for (int axis = 0; axis < sizes->count; axis++) {
        batched start = site->operands[first_start + axis];
        int64_t room = whole->at[axis] - sizes->at[axis];
        if (room == 0)
            continue;
        is_any_batched |= start.has_batch;
        dims_push(&found.indexing.indexed_axes, axis);
        PUSH(site->work, columns,
             convert_to(clamped_start(with_batch(start, site->size), room),
                        position_dtype(dims_product(whole))));
    }
    found.starts.tensor = is_any_batched ? tz_stack(columns.at, columns.count, 1) : NULL;
    return found;
}

/* The op on whole batches, at starts that they share. A start that does not count may have the batch. */
static tensor_array at_shared_starts(const batch_site *site, const operation *op, int first_start) {
    tz_tensor *zero = tz_zeros(TZ_I32, TZ_NO_DIMS);
    tensor_array operands = {0};
    for (int i = 0; i < first_start; i++)
        PUSH(site->work, operands, with_batch(site->operands[i], site->size));
    PUSH(site->work, operands, zero);
    for (int i = first_start; i < site->count; i++)
        PUSH(site->work, operands, site->operands[i].has_batch ? zero : site->operands[i].tensor);
    return primitive_all(site->work, op, operands.at, operands.count);
}

tensor_array batch_dynamic_slice(const batch_site *site) {
    box window = box_of(site, 1, site->op->shape);
    tz_dims sizes = dims_join(TZ_DIMS(site->size), *site->op->shape);
    return window.starts.tensor
               ? gather(site, &window.indexing, window.starts)
               : at_shared_starts(site, &(operation){TZ_OP_DYNAMIC_SLICE, .shape = &sizes}, 1);
}

tensor_array batch_dynamic_update_slice(const batch_site *site) {
    box window = box_of(site, 2, &operand_type(site->source, site->step, 1)->shape);
    if (!window.starts.tensor)
        return at_shared_starts(site, site->op, 2);
    indexing_attributes indexing = with_room(&window.indexing, true, true, site->size);
    return TENSOR_ARRAY(
        site->work,
        primitive_combining((operation){TZ_OP_SCATTER, .indexing = &indexing}, TZ_OP_PARAMETER,
                            TENSORS(with_batch(site->operands[0], site->size), window.starts.tensor,
                                    with_batch(site->operands[1], site->size))));
}
