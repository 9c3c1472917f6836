#include "runtime/routine_parts.h"

#include <math.h>

enum { CYCLES_FOR_TASK = 20000, CYCLES_FOR_CALL = 40 };

const numeric_routines *numeric_routines_for(tz_dtype dtype, int vector_bytes) {
    static const numeric_routines *const all[][DTYPE_COUNT] = {
        {[TZ_F32] = &portable_f32, &portable_f64, &portable_c64, &portable_c128},
#ifdef __x86_64__
        {[TZ_F32] = &avx2_f32, &avx2_f64, &avx2_c64, &avx2_c128},
        {[TZ_F32] = &avx512_f32, &avx512_f64, &avx512_c64, &avx512_c128},
#endif
    };
    const numeric_routines *found = all[min64(vector_bytes / 32, COUNT_OF(all) - 1)][dtype];
    ENSURE(found);
    return found;
}

portion share_items(int64_t items, double cycles_for_item, int64_t unit) {
    int64_t run = round_up(1 + (int64_t)(CYCLES_FOR_TASK / (cycles_for_item + CYCLES_FOR_CALL)), unit);
    return (portion){items, clamp64(items, 1, run)};
}

routine routine_sharing(const char *name, routine_code *run, const void *job, portion work,
                        double cycles_for_item, int64_t workspace_bytes) {
    double cycles = (double)work.items * (cycles_for_item + CYCLES_FOR_CALL);
    return (routine){name,
                     run,
                     job,
                     task_count(work),
                     work.items ? round_up(workspace_bytes, CACHE_LINE) : 0,
                     (int64_t)fmin(cycles, (double)LARGEST_SIZE)};
}

/* For `depth` updates of each of `elements`. */
static double matrix_cycles(tz_dtype dtype, int64_t elements, int64_t depth) {
    double weight = (double)tz_dtype_size(dtype) * (dtype_is(dtype, COMPLEXES) ? 2 : 1) / WIDEST_VECTOR;
    return (double)elements * (4 + (double)depth * weight / 2);
}

static routine factor_routine(arena *owner, tz_op_kind kind, const tensor_type *type, int vector_bytes) {
    const numeric_routines *routines = numeric_routines_for(type->dtype, vector_bytes);
    int64_t rows = type->shape.at[type->shape.count - 2];
    int64_t columns = type->shape.at[type->shape.count - 1];
    int64_t matrices = type_elements(type) ? type_elements(type) / (rows * columns) : 0;
    double cycles = matrices ? matrix_cycles(type->dtype, rows * columns, min64(rows, columns)) : 0;
    int64_t panel = kind == TZ_OP_LU ? rows * min64(columns, SMALL_BLOCK) : 0;
    factor_job *job = NEW(owner, factor_job, 1);
    *job = (factor_job){share_items(matrices, cycles, 1), rows, columns};
    return routine_sharing(op_table[kind].name, kind == TZ_OP_LU ? routines->lu : routines->cholesky, job,
                           job->work, cycles, STRIP_BYTES + panel * (int64_t)tz_dtype_size(type->dtype));
}

/* X op(A) = B is op(A)^T X^T = B^T. */
static routine solve_routine(arena *owner, const tensor_type *type, const solve_attributes *solve,
                             int vector_bytes) {
    solve_job *job = NEW(owner, solve_job, 1);
    job->is_sideways = !solve->left_side;
    job->size = type->shape.at[type->shape.count - 2 + job->is_sideways];
    job->sides = type->shape.at[type->shape.count - 1 - job->is_sideways];
    job->chunks = divide_up(job->sides, SOLVE_CHUNK);
    job->is_transposed = (solve->transposition != NOT_TRANSPOSED) != job->is_sideways;
    job->is_conjugated = solve->transposition == ADJOINT;
    job->is_lower = !solve->lower == job->is_transposed;
    job->unit_diagonal = solve->unit_diagonal;
    int64_t systems = type_elements(type) ? type_elements(type) / (job->size * job->sides) : 0;
    int64_t chunk = job->size * min64(job->sides, SOLVE_CHUNK);
    double cycles = matrix_cycles(type->dtype, chunk, job->size);
    job->work = share_items(systems * job->chunks, cycles, 1);
    return routine_sharing(
        "triangular_solve", numeric_routines_for(type->dtype, vector_bytes)->solve, job, job->work, cycles,
        STRIP_BYTES + (job->is_sideways ? chunk * (int64_t)tz_dtype_size(type->dtype) : 0));
}

const routine *routine_prepare(arena *owner, const txpr *source, const instruction *step, int vector_bytes) {
    routine ready;
    switch (step->op.kind) {
    case TZ_OP_FFT:
        ready = fft_routine(owner, operand_type(source, step, 0), step->op.fft, vector_bytes);
        break;
    case TZ_OP_CHOLESKY:
    case TZ_OP_LU:
        ready = factor_routine(owner, step->op.kind, operand_type(source, step, 0), vector_bytes);
        break;
    case TZ_OP_TRIANGULAR_SOLVE:
        ready = solve_routine(owner, operand_type(source, step, 1), step->op.solve, vector_bytes);
        break;
    case TZ_OP_LAPACK:
        ready = lapack_routine_for(owner, source, step);
        break;
    default:
        return NULL;
    }
    return arena_copy(owner, &ready, sizeof ready);
}
