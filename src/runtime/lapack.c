/* Lays out the arrays of a call of LAPACK in its workspace. */
#include "txpr/lapack.h"

#include "runtime/routine_parts.h"

/* Within these, every work size fits LAPACK's 32-bit integers. */
enum { LONGEST_SIDE = 1 << 24, LARGEST_MATRIX = 1 << 28 };

/* An f32 answer may have been rounded down. */
static int64_t answer(const lapack_array *like, const void *work) {
    return (int64_t)(load_part(like, work, 0) * (1 + 0x1p-22));
}

/* Sets the work sizes to what the routine needs. */
static void size_work(lapack_call *call) {
    int64_t sizes[WORK_KINDS] = {0};
    if (call->which != LAPACK_GTSV) {
        scalar answers[WORK_KINDS] = {0};
        scalar unused = {0};
        lapack_call query = *call;
        for (int i = 0; i < MOST_LAPACK_RESULTS; i++)
            query.results[i].at = query.operands[i % MOST_LAPACK_OPERANDS].at = &unused;
        for (int kind = 0; kind < WORK_KINDS; kind++) {
            query.work[kind] = &answers[kind];
            query.work_sizes[kind] = -1;
        }
        lapack_invoke(&query);
        /* Some answer for empty matrices with less than they then insist on, and most do not answer for their
         * reals and integers, whose sizes are in their manuals. */
        const lapack_array *a = call->operands;
        int64_t small = min64(a->rows, a->columns);
        int64_t large = max64(a->rows, a->columns);
        sizes[ELEMENT_WORK] = max64(answer(a, &answers[ELEMENT_WORK]), max64(a->columns, 1));
        sizes[REAL_WORK] = max64(answer(a, &answers[REAL_WORK]), 7 * (int64_t)a->columns);
        sizes[INTEGER_WORK] = max64(scalar_load(TZ_I32, &answers[INTEGER_WORK], 0).integer, 8 * small);
        if (call->which == LAPACK_GESDD && a->parts == 2 && call->modes[0] != 'N')
            sizes[REAL_WORK] = small * max64(5 * small + 7, 2 * large + 2 * small + 1);
    }
    for (int kind = 0; kind < WORK_KINDS; kind++)
        call->work_sizes[kind] = (int32_t)sizes[kind];
}

static lapack_array describe(const char *name, const tensor_type *type, const char *form) {
    const int64_t *sizes = type->shape.at + type->shape.count - form_rank(form);
    int64_t rows = form_rank(form) > 0 ? sizes[0] : 1;
    int64_t columns = form_rank(form) > 1 ? sizes[1] : 1;
    if (max64(rows, columns) > LONGEST_SIDE || rows * columns > LARGEST_MATRIX)
        fail(TZ_UNSUPPORTED,
             "%s: %s is too large for LAPACK: a matrix may have 2^24 on a side, and 2^28 elements", name,
             TYPE_TEXT(type));
    int parts = dtype_is(type->dtype, INEXACT) + dtype_is(type->dtype, COMPLEXES);
    return (lapack_array){NULL,
                          parts,
                          (int)tz_dtype_size(type->dtype),
                          (int32_t)rows,
                          (int32_t)columns,
                          (int32_t)max64(rows, 1)};
}

/* Returns where the next thing goes. Even an empty array has room, since LAPACK may write its first element.
 */
static int64_t reserve(int64_t *used, int64_t bytes) {
    int64_t offset = *used;
    *used += round_up(bytes + 1, CACHE_LINE);
    return offset;
}

routine lapack_routine_for(arena *owner, const txpr *source, const instruction *step) {
    const lapack_attributes *given = step->op.lapack;
    const lapack_signature *signature = &lapack_signatures[given->routine];
    const tensor_type *first = operand_type(source, step, 0);
    short_text name = lapack_name((lapack_routine)given->routine, first->dtype);
    lapack_job *job = NEW(owner, lapack_job, 1);
    lapack_call *call = &job->model;
    job->operand_count = step->operand_count;
    job->slot_count = step->operand_count + step->result_count;
    call->which = (lapack_routine)given->routine;
    for (int i = 0; i < given->modes.count; i++)
        call->modes[i] =
            signature->modes[i].kind == MODE_FLAG ? given->modes.at[i] != 0 : (int32_t)given->modes.at[i];

    int64_t used = 0;
    for (int i = 0; i < step->operand_count; i++) {
        call->operands[i] = describe(name.chars, operand_type(source, step, i), signature->operands[i]);
        job->offsets[i] = reserve(&used, array_bytes(&call->operands[i]));
    }
    for (int i = 0; i < step->result_count; i++) {
        int operand = lapack_overwritten(signature, i);
        call->results[i] = describe(name.chars, txpr_type(source, step->result + i), signature->results[i]);
        job->offsets[step->operand_count + i] =
            operand == ABSENT ? reserve(&used, array_bytes(&call->results[i])) : job->offsets[operand];
    }
    call->function = lapack_find(name.chars);
    size_work(call);
    const tz_dtype work_dtypes[WORK_KINDS] = {first->dtype, dtype_part(first->dtype), TZ_I32};
    for (int kind = 0; kind < WORK_KINDS; kind++)
        job->work_offsets[kind] =
            reserve(&used, call->work_sizes[kind] * (int64_t)tz_dtype_size(work_dtypes[kind]));

    tz_dims batch = first->shape;
    batch.count -= form_rank(signature->operands[0]);
    const lapack_array *a = call->operands;
    double cycles = 1000 + (double)a->rows * (double)a->columns * (double)(20 + min64(a->rows, a->columns));
    job->work = share_items(dims_product(&batch), cycles, 1);
    return routine_sharing(arena_string(owner, name.chars), lapack_matrices_alone, job, job->work, cycles,
                           used);
}
