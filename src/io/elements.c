/* From a file's elements to a tensor's: in place if the file is mapped, or else in the tensor's own buffer.
 */
#include "io/reader.h"

#include <string.h>

static tz_dims reversed(tz_dims dims) {
    tz_dims result = {0};
    while (dims.count > 0)
        dims_push(&result, dims.at[--dims.count]);
    return result;
}

/* A column at a time, so that there is never a second copy of the whole. */
static void read_columns(arena *work, reader *in, const tensor_type *type, char *out_data) {
    size_t size = tz_dtype_size(type->dtype);
    size_t height = (size_t)type->shape.at[0];
    tz_dims columns = reversed(type->shape);
    tz_dims strides = reversed(dims_strides(&type->shape));
    size_t row_bytes = (size_t)strides.at[--columns.count] * size;
    const short_text what = type_format(type);
    char *column = buffer_new(work, scope_context(NULL), height * size)->data;
    FOR_EACH(index, &columns) {
        read_exactly(in, column, height * size, what.chars);
        char *top = out_data + (size_t)dims_dot(&index, &strides) * size;
        for (size_t row = 0; row < height; row++)
            memcpy(top + row * row_bytes, column + row * size, size);
    }
}

static void swap_bytes(char *data, size_t bytes, size_t word_bytes) {
    for (char *word = data; word < data + bytes; word += word_bytes) {
        for (char *low = word, *high = word + word_bytes - 1; low < high; low++, high--) {
            char kept = *low;
            *low = *high;
            *high = kept;
        }
    }
}

static bool needs_no_decoding(const encoding *stored) {
    return !stored->is_column_major && !stored->is_big_endian && stored->type.dtype != TZ_BOOL;
}

tz_tensor *read_tensor(arena *work, reader *in, const encoding *stored) {
    const tensor_type *type = &stored->type;
    size_t bytes = type_bytes(type);
    require_remaining(in, bytes, TYPE_TEXT(type));
    if (in->mapped && needs_no_decoding(stored) && bytes > 0)
        return node_with_data(type, reader_borrow(work, in, bytes, tz_dtype_size(dtype_part(type->dtype))));
    buffer *storage = buffer_new(work, scope_context(NULL), bytes);
    if (stored->is_column_major && type->shape.count > 1 && bytes > 0)
        read_columns(work, in, type, storage->data);
    else
        read_exactly(in, storage->data, bytes, TYPE_TEXT(type));
    if (stored->is_big_endian)
        swap_bytes(storage->data, bytes, tz_dtype_size(dtype_part(type->dtype)));
    /* NumPy takes any other byte for true, but generated code relies on 0 and 1. */
    for (size_t i = 0; type->dtype == TZ_BOOL && i < bytes; i++)
        storage->data[i] = (char)(storage->data[i] != 0);
    return node_with_data(type, storage);
}
