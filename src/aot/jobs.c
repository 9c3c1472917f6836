/* The tables of a program as C initialisers: its constants, its actions, and the jobs of their routines. */
#include "aot/carried.h"
#include "aot/writer.h"
#include "ral/lapack.h"
#include "ral/numeric/numeric.h"
#include "ral/sort.h"

#include <inttypes.h>

/* Each job is a static object, after all that it points to. */
typedef struct job_writer {
    text *out;
    const aot_module *module;
    map functions; /* by the pointers that are to hold them */
    int count;     /* of the objects so far */
    text stages;   /* one list for all the actions, because GCC is slow to compare many equal ones */
    int stage_count;
} job_writer;

#define FIELD(out, object, name) text_print(out, "." #name " = %" PRId64 ", ", (int64_t)(object)->name)
#define BITS_FIELD(out, object, name) text_print(out, "." #name " = %#" PRIx64 ", ", (object)->name)

static const char *function_at(const job_writer *state, kernel_code *const *pointer) {
    int number = map_get(&state->functions, &pointer, sizeof pointer);
    return number == ABSENT ? "NULL" : state->module->tables.functions.at[number].name;
}

static int begin_object(job_writer *state, const char *type, const char *extent) {
    text_print(state->out, "static const %s object_%d%s = {", type, state->count, extent);
    return state->count++;
}

static void end_object(const job_writer *state) {
    text_print(state->out, "};\n");
}

static void point(const job_writer *state, const char *member, int number) {
    if (number != ABSENT)
        text_print(state->out, ".%s = (const void *)&object_%d, ", member, number);
}

static int begin_job(job_writer *state, const char *type, portion work) {
    int number = begin_object(state, type, "");
    text_print(state->out, ".work = {%" PRId64 ", %" PRId64 "}, ", work.items, work.items_for_task);
    return number;
}

static void write_ranking(text *out, const ranking *order) {
    text_print(out, ".order = {");
    FIELD(out, order, bytes);
    BITS_FIELD(out, order, sign);
    BITS_FIELD(out, order, flip);
    BITS_FIELD(out, order, negative_flip);
    text_print(out, "}, ");
}

static void write_sort(job_writer *state, const sort_job *job) {
    text *out = state->out;
    int columns = begin_object(state, "sort_column", "[]");
    for (int i = 0; i < job->count; i++) {
        text_print(out, "{");
        write_ranking(out, &job->columns[i].order);
        text_print(out, ".is_used = %d}, ", job->columns[i].is_used);
    }
    end_object(state);
    begin_job(state, "sort_job", job->work);
    FIELD(out, job, length);
    FIELD(out, job, stride);
    FIELD(out, job, key_count);
    FIELD(out, job, comparator_bytes);
    FIELD(out, job, count);
    point(state, "columns", columns);
    text_print(out, ".comparator = %s", function_at(state, &job->comparator));
}

static void write_top_k(job_writer *state, const top_k_job *job) {
    begin_job(state, "top_k_job", job->work);
    FIELD(state->out, job, length);
    FIELD(state->out, job, k);
    write_ranking(state->out, &job->order);
}

static void write_factor(job_writer *state, const factor_job *job) {
    begin_job(state, "factor_job", job->work);
    FIELD(state->out, job, rows);
    FIELD(state->out, job, columns);
}

static void write_solve(job_writer *state, const solve_job *job) {
    text *out = state->out;
    begin_job(state, "solve_job", job->work);
    FIELD(out, job, size);
    FIELD(out, job, sides);
    FIELD(out, job, chunks);
    FIELD(out, job, is_sideways);
    FIELD(out, job, is_transposed);
    FIELD(out, job, is_conjugated);
    FIELD(out, job, is_lower);
    FIELD(out, job, unit_diagonal);
}

static int write_table(job_writer *state, const void *table, int64_t count, tz_dtype dtype) {
    if (!table)
        return ABSENT;
    write_data(state->out, "object", state->count, (byte_span){table, (size_t)count * tz_dtype_size(dtype)});
    return state->count++;
}

static int write_dft(job_writer *state, const dft *lines, tz_dtype dtype) {
    if (!lines)
        return ABSENT;
    text *out = state->out;
    int columns = write_dft(state, lines->columns, dtype);
    int rows = lines->rows == lines->columns ? columns : write_dft(state, lines->rows, dtype);
    int padded = write_dft(state, lines->padded, dtype);
    int factors = write_table(state, lines->factors, lines->length, dtype);
    int filter = write_table(state, lines->filter, lines->padded ? lines->padded->length : 0, dtype);
    int number = begin_object(state, "dft", "");
    FIELD(out, lines, method);
    FIELD(out, lines, is_in_lanes);
    FIELD(out, lines, length);
    FIELD(out, lines, own_bytes);
    FIELD(out, lines, workspace_bytes);
    for (int i = 0; lines->radices[i]; i++)
        text_print(out, ".radices[%d] = %d, ", i, lines->radices[i]);
    point(state, "columns", columns);
    point(state, "rows", rows);
    point(state, "padded", padded);
    point(state, "factors", factors);
    point(state, "filter", filter);
    end_object(state);
    return number;
}

static void write_fft(job_writer *state, const fft_job *job, tz_dtype dtype) {
    text *out = state->out;
    int first = write_dft(state, job->leading[0], dtype);
    int second = write_dft(state, job->leading[1], dtype);
    int last = write_dft(state, job->last, dtype);
    int half_roots = write_table(state, job->half_roots, job->length / 2, dtype);
    begin_job(state, "fft_job", job->work);
    FIELD(out, job, is_inverse);
    FIELD(out, job, is_real);
    FIELD(out, job, leading_axes);
    FIELD(out, job, rows);
    FIELD(out, job, length);
    FIELD(out, job, width);
    FIELD(out, job, rows_at_once);
    FIELD(out, job, spectra_bytes);
    FIELD(out, job, rows_bytes);
    point(state, "leading[0]", first);
    point(state, "leading[1]", second);
    point(state, "last", last);
    point(state, "half_roots", half_roots);
}

static void write_lapack(job_writer *state, const lapack_job *job, const char *name) {
    text *out = state->out;
    const lapack_call *call = &job->model;
    text_print(out, "lapack_function %s_;\n", name);
    begin_job(state, "lapack_job", job->work);
    FIELD(out, job, operand_count);
    FIELD(out, job, slot_count);
    FIELD(out, job, model.which);
    FIELD(out, job, model.modes[0]);
    FIELD(out, job, model.modes[1]);
    for (int kind = 0; kind < WORK_KINDS; kind++)
        text_print(out, ".model.work_sizes[%d] = %d, .work_offsets[%d] = %" PRId64 ", ", kind,
                   call->work_sizes[kind], kind, job->work_offsets[kind]);
    for (int position = 0; position < job->slot_count; position++) {
        bool is_operand = position < job->operand_count;
        int index = is_operand ? position : position - job->operand_count;
        const lapack_array *array = &(is_operand ? call->operands : call->results)[index];
        text_print(out, ".offsets[%d] = %" PRId64 ", .model.%s[%d] = {NULL, %d, %d, %d, %d, %d}, ", position,
                   job->offsets[position], is_operand ? "operands" : "results", index, array->parts,
                   array->element_bytes, array->rows, array->columns, array->leading);
    }
    text_print(out, ".model.function = %s_", name);
}

/* The dtype that a routine of ral/numeric/ is compiled for. */
static tz_dtype numeric_dtype(const dispatch *use) {
    return use->kind == TZ_OP_FFT ? dtype_promote(use->dtype, TZ_C64) : use->dtype;
}

/* It is the last object. */
static void write_job(job_writer *state, const dispatch *use) {
    const void *job = use->routine->job;
    /* clang-format off */
    switch (use->kind) {
    case TZ_OP_SORT:             write_sort(state, job); break;
    case TZ_OP_TOP_K:            write_top_k(state, job); break;
    case TZ_OP_TRIANGULAR_SOLVE: write_solve(state, job); break;
    case TZ_OP_FFT:              write_fft(state, job, numeric_dtype(use)); break;
    case TZ_OP_LAPACK:           write_lapack(state, job, use->routine->name); break;
    default:                     write_factor(state, job);
    }
    /* clang-format on */
    end_object(state);
}

/* The function of each routine. Those that end in an underscore have a dtype after that. */
static const char *const routine_functions[OP_COUNT] = {
    [TZ_OP_SORT] = "sort_rows",
    [TZ_OP_TOP_K] = "select_rows",
    [TZ_OP_LAPACK] = "lapack_matrices",
    [TZ_OP_FFT] = "fft_task_",
    [TZ_OP_CHOLESKY] = "cholesky_task_",
    [TZ_OP_LU] = "lu_task_",
    [TZ_OP_TRIANGULAR_SOLVE] = "solve_task_",
};

static bool is_numeric(tz_op_kind kind) {
    return kind != TZ_OP_SORT && kind != TZ_OP_TOP_K && kind != TZ_OP_LAPACK;
}

static void write_action(job_writer *state, text *list, int number) {
    const action *next = &state->module->tables.actions.at[number];
    const dispatch *use = &state->module->tables.dispatches.at[number];
    text_print(list, "    {%" PRId64 ", %" PRId64 ", %d, ", next->tasks, next->workspace_bytes,
               next->is_shared);
    if (!use->routine) {
        for (int i = 0; i < next->stage_count; i++)
            text_print(&state->stages, "    {%s, %d},\n", function_at(state, &next->stages[i].kernel),
                       next->stages[i].first_buffer);
        text_print(list, "%d, action_stages + %d, NULL, NULL},\n", next->stage_count, state->stage_count);
        state->stage_count += next->stage_count;
    } else if (next->tasks == 0) {
        text_print(list, "0, NULL, NULL, NULL},\n");
    } else {
        write_job(state, use);
        text_print(list, "0, NULL, %s%s, &object_%d},\n", routine_functions[use->kind],
                   is_numeric(use->kind) ? tz_dtype_name(numeric_dtype(use)) : "", state->count - 1);
    }
}

/* C has no empty arrays, so each list ends with a zero. */
void write_links(text *out, const aot_module *module) {
    const linked *tables = &module->tables;
    job_writer state = {out, module, {.owner = out->owner}, .stages = {.owner = out->owner}};
    text actions = {.owner = out->owner};
    text constants = {.owner = out->owner};
    for (int i = 0; i < tables->uses.count; i++)
        *map_slot(&state.functions, &tables->uses.at[i].pointer, sizeof(void *)) =
            tables->uses.at[i].function;
    for (int i = 0; i < tables->constants.count; i++) {
        write_data(out, "constant", i, tables->constants.at[i]);
        text_print(&constants, "constant_%d, ", i);
    }
    write_data(out, "prepared", 0, module->prepared);
    for (int i = 0; i < tables->actions.count; i++)
        write_action(&state, &actions, i);
    text_print(out, "\nstatic const action_stage action_stages[] = {\n%s    {0},\n};\n",
               text_string(&state.stages));
    text_print(out, "\nstatic const action actions[] = {\n%s    {0},\n};\n", text_string(&actions));
    text_print(out, "static const void *const constants[] = {%sNULL};\n", text_string(&constants));
    text_print(out, "static const linkage links = {actions, constants, %d, %d};\n",
               module->whole->machine.threads, module->request->compiling.context->flushes_denormals);
}

static void carry_all(text *out, bool is_needed, const char *const *names) {
    for (; is_needed && *names; names++)
        carry(out, *names);
}

void write_routines(text *out, const aot_module *module) {
    bool has_kind[OP_COUNT] = {false};
    bool has_dtype[DTYPE_COUNT] = {false};
    bool has_numeric = false;
    for (int i = 0; i < module->tables.dispatches.count; i++) {
        const dispatch *use = &module->tables.dispatches.at[i];
        if (!use->routine)
            continue;
        has_kind[use->kind] = true;
        has_dtype[numeric_dtype(use)] |= is_numeric(use->kind);
        has_numeric |= is_numeric(use->kind);
    }
    carry_all(out, has_kind[TZ_OP_SORT] || has_kind[TZ_OP_TOP_K],
              (const char *[]){"ral/sort.h", "ral/sort.c", "ral/top_k.c", NULL});
    carry_all(out, has_kind[TZ_OP_LAPACK],
              (const char *[]){"ral/lapack.h", "ral/lapack_call.c", "ral/lapack.c", NULL});
    carry_all(out, has_numeric, (const char *[]){"ral/numeric/numeric.h", NULL});
    for (tz_dtype dtype = 0; (int)dtype < DTYPE_COUNT; dtype++)
        if (has_dtype[dtype])
            carry_numeric(out, dtype, module->whole->machine.target->vector_bytes,
                          has_kind[TZ_OP_FFT] && dtype_is(dtype, COMPLEXES));
}
