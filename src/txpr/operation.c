#include "txpr/operation.h"

#include "txpr/txpr.h"

#include <inttypes.h>

static size_t field_bytes(field_kind kind) {
    return kind == FIELD_DIMS ? sizeof(tz_dims) : kind == FIELD_BYTES ? sizeof(byte_span) : sizeof(int64_t);
}

/* Walks the fields of an operation's attributes. */
typedef struct field_cursor {
    const field *field;
    const void *value;
} field_cursor;

static field_cursor first_field(const operation *op) {
    static const field none = {NULL, FIELD_END};
    return (field_cursor){op->attributes ? op_table[op->kind].fields : &none, op->attributes};
}

static field_cursor next_field(field_cursor at) {
    return (field_cursor){at.field + 1, (const char *)at.value + field_bytes(at.field->kind)};
}

static size_t attribute_bytes(const operation *op) {
    size_t bytes = 0;
    for (field_cursor at = first_field(op); at.field->kind; at = next_field(at))
        bytes += field_bytes(at.field->kind);
    return bytes;
}

const char *operation_name(const operation *op) {
    return op->kind == TZ_OP_CUSTOM ? tz_op_at((int)op->custom->definition)->name : op_table[op->kind].name;
}

bool operation_has_effects(const operation *op) {
    bool has_effects = op_is(op->kind, EFFECT);
    for (int i = 0; i < op->region_count; i++)
        has_effects |= op->regions[i]->has_effects;
    return has_effects;
}

size_t operation_bytes(const operation *op) {
    size_t bytes = (size_t)op->region_count * sizeof *op->regions + attribute_bytes(op);
    for (field_cursor at = first_field(op); at.field->kind; at = next_field(at))
        if (at.field->kind == FIELD_BYTES)
            bytes += ((const byte_span *)at.value)->size;
    return bytes;
}

static void *place(char **storage, const void *source, size_t bytes) {
    if (!source)
        return NULL;
    copy_bytes(*storage, source, bytes);
    *storage += bytes;
    return *storage - bytes;
}

operation operation_copy(const operation *op, void *storage) {
    char *next = storage;
    operation copy = *op;
    copy.regions = place(&next, op->regions, (size_t)op->region_count * sizeof *op->regions);
    copy.attributes = place(&next, op->attributes, attribute_bytes(op));
    for (field_cursor at = first_field(&copy); at.field->kind; at = next_field(at)) {
        if (at.field->kind == FIELD_BYTES) {
            byte_span *span = (byte_span *)at.value;
            span->data = place(&next, span->data, span->size);
        }
    }
    return copy;
}

void operation_key(text *out, const operation *op) {
    text_number(out, op->kind);
    for (field_cursor at = first_field(op); at.field->kind; at = next_field(at)) {
        if (at.field->kind == FIELD_DIMS) {
            dims_key(out, at.value);
        } else if (at.field->kind == FIELD_BYTES) {
            const byte_span *span = at.value;
            text_number(out, (int64_t)span->size);
            text_append(out, span->data, span->size);
        } else {
            text_number(out, *(const int64_t *)at.value);
        }
    }
    text_number(out, op->region_count);
    for (int i = 0; i < op->region_count; i++)
        txpr_key(out, op->regions[i]);
}

void attributes_print(text *out, const operation *op) {
    for (field_cursor at = first_field(op); at.field->kind; at = next_field(at)) {
        if (!at.field->name)
            continue;
        if (at.field->kind == FIELD_INTEGER)
            text_print(out, " %s=%" PRId64, at.field->name, *(const int64_t *)at.value);
        else if (((const tz_dims *)at.value)->count > 0)
            text_print(out, " %s=%s", at.field->name, DIMS_TEXT(*(const tz_dims *)at.value));
    }
}

bool constant_is_splat(const constant_attributes *constant) {
    return constant->elements.size == tz_dtype_size((tz_dtype)constant->dtype);
}

scalar constant_element(const constant_attributes *constant, int64_t index) {
    return scalar_load((tz_dtype)constant->dtype, constant->elements.data,
                       constant_is_splat(constant) ? 0 : index);
}

int exchange_entry(const exchange_attributes *how, int position) {
    int replica = 0;
    copy_bytes(&replica, (const char *)how->replicas.data + (size_t)position * sizeof replica,
               sizeof replica);
    return replica;
}

tz_dims dot_free_axes(const dot_attributes *dot, int side, int rank) {
    return dims_others(rank, dims_join(dot->batch[side], dot->contracted[side]));
}

tz_dims indexing_spanned_axes(const indexing_attributes *indexing) {
    return dims_others(indexing->slice_sizes.count,
                       dims_join(indexing->collapsed_axes, indexing->operand_batch_axes));
}

tz_dims indexing_position_axes(const indexing_attributes *indexing, int index_rank) {
    return dims_others(index_rank, TZ_DIMS(indexing->index_vector_axis));
}
