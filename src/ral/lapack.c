/* Runs LAPACK over a batch, on column-major copies in the workspace. */
#include "ral/lapack.h"

enum { TRANSPOSE_TILE = 16 };

static lapack_array *slot_array(lapack_call *call, int operand_count, int slot) {
    return slot < operand_count ? &call->operands[slot] : &call->results[slot - operand_count];
}

static inline void transpose_sized(char *to, const char *from, int64_t rows, int64_t columns, int64_t size) {
    for (int64_t first = 0; first < rows; first += TRANSPOSE_TILE)
        for (int64_t column = 0; column < columns; column++)
            for (int64_t row = first; row < least(first + TRANSPOSE_TILE, rows); row++)
                __builtin_memcpy(to + (column * rows + row) * size, from + (row * columns + column) * size,
                                 (size_t)size);
}

static void transpose_array(char *to, const char *from, int64_t rows, int64_t columns, int size) {
    if (size == 4)
        transpose_sized(to, from, rows, columns, 4);
    else if (size == 8)
        transpose_sized(to, from, rows, columns, 8);
    else
        transpose_sized(to, from, rows, columns, 16);
}

/* On NaN or infinity the routines that iterate may never end, or may end the process. */
static bool is_safe(const lapack_call *call) {
    const lapack_array *a = call->operands;
    if (call->which < LAPACK_SYEVD || call->which > LAPACK_COMPLEX_GEES)
        return true;
    int triangle = call->which == LAPACK_SYEVD ? call->modes[1] : 0;
    for (int64_t column = 0; column < a->columns; column++) {
        int64_t first = column * a->rows + (triangle == 'L' ? column : 0);
        int64_t end = column * a->rows + (triangle == 'U' ? column + 1 : a->rows);
        for (int64_t i = first * a->parts; i < end * a->parts; i++)
            if (!__builtin_isfinite(load_part(a, a->at, i)))
                return false;
    }
    return true;
}

/* As if it did not converge: the numbers are NaN, and the last result, the status, is 1. */
static void give_up(const lapack_call *call, int result_count) {
    for (const lapack_array *out = call->results; out < call->results + result_count; out++)
        for (int64_t i = 0; i < (int64_t)out->rows * out->columns * out->parts; i++)
            store_part(out, out->at, i, __builtin_nan(""));
    *(int32_t *)call->results[result_count - 1].at = 1;
}

static void run_item(const lapack_job *job, void *const *data, int64_t item, char *workspace) {
    lapack_call call = job->model;
    for (int kind = 0; kind < WORK_KINDS; kind++)
        call.work[kind] = workspace + job->work_offsets[kind];
    /* From the last, so that an operand is copied over the zeros of the result that shares its memory. */
    for (int slot = job->slot_count - 1; slot >= 0; slot--) {
        lapack_array *array = slot_array(&call, job->operand_count, slot);
        array->at = workspace + job->offsets[slot];
        if (slot >= job->operand_count)
            __builtin_memset(array->at, 0, (size_t)array_bytes(array));
        else if (array_bytes(array))
            transpose_array(array->at, (char *)data[slot] + item * array_bytes(array), array->rows,
                            array->columns, array->element_bytes);
    }
    if (is_safe(&call))
        lapack_invoke(&call);
    else
        give_up(&call, job->slot_count - job->operand_count);
    for (int slot = job->operand_count; slot < job->slot_count; slot++) {
        const lapack_array *array = slot_array(&call, job->operand_count, slot);
        if (array_bytes(array))
            transpose_array((char *)data[slot] + item * array_bytes(array), array->at, array->columns,
                            array->rows, array->element_bytes);
    }
}

RAL_API void lapack_matrices(ROUTINE_PARAMETERS) {
    const lapack_job *job = details;
    for (int64_t item = first_item(job->work, task); item < first_item(job->work, task + 1); item++)
        run_item(job, data, item, workspace);
}
