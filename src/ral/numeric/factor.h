/* Cholesky and LU, by recursion on halves, which blocks them for every cache at once. */
#ifndef RAL_NUMERIC_FACTOR_H
#define RAL_NUMERIC_FACTOR_H

#include "ral/numeric/solve.h"

INLINE real square_root(real value) {
    return sizeof(real) == 4 ? (real)__builtin_sqrtf((float)value) : (real)__builtin_sqrt(value);
}

INLINE bool factor_small(block a) {
    for (int64_t k = 0; k < a.rows; k++) {
        element *row = row_of(a, k);
        if (__real__ row[k] <= 0)
            return false;
        real root = square_root(__real__ row[k]);
        row[k] = root;
        for (int64_t j = k + 1; j < a.rows; j++)
            row[j] /= root;
        for (int64_t i = k + 1; i < a.rows; i++)
            for (int64_t j = i; j < a.rows; j++)
                row_of(a, i)[j] -= product(conjugate(row[i]), row[j]);
    }
    return true;
}

/* Replaces the upper triangle with U, where a = U^H U; false if there is none. */
ROUTINE bool factor_upper(const block *a, vector *strip) {
    if (a->rows <= SMALL_BLOCK)
        return factor_small(*a);
    int64_t cut = cut_of(a->rows);
    int64_t rest = a->rows - cut;
    block first = block_part(*a, 0, 0, cut, cut);
    block beside = block_part(*a, 0, cut, cut, rest);
    block corner = block_part(*a, cut, cut, rest, rest);
    view adjoint = {a->at, 1, a->row_step, true};
    if (!factor_upper(&first, strip))
        return false;
    solve_lower(&adjoint, &beside, false, strip);
    subtract_product(corner, view_from(adjoint, cut, 0), beside, true, strip);
    return factor_upper(&corner, strip);
}

/* Moves the upper triangle to the lower, a band at a time, and leaves zeros. */
INLINE void fold_down(block a) {
    for (int64_t first = 0; first < a.rows; first += COPY_TILE) {
        int64_t end = least(first + COPY_TILE, a.rows);
        if (end < a.rows)
            copy_transposed(block_part(a, end, first, a.rows - end, COPY_TILE), row_of(a, first) + end,
                            a.row_step);
        for (int64_t i = first; i < end; i++) {
            for (int64_t j = i + 1; j < end; j++) {
                row_of(a, j)[i] = row_of(a, i)[j];
                row_of(a, i)[j] = 0;
            }
            for (int64_t j = end; j < a.rows; j += LANES)
                store(row_of(a, i) + j, a.rows - j, (vector){0});
        }
    }
}

/* It factors the transpose, whose updates run along rows. */
ROUTINE void cholesky_task(ROUTINE_PARAMETERS) {
    const factor_job *job = details;
    int64_t size = job->rows;
    for (int64_t item = first_item(job->work, task); item < first_item(job->work, task + 1); item++) {
        block a = {(element *)data[1] + item * size * size, size, size, size};
        copy_transposed(a, (const element *)data[0] + item * size * size, size);
        if (!factor_upper(&a, workspace))
            for (int64_t i = 0; i < size * size; i++)
                a.at[i] = element_of(__builtin_nanf(""), __builtin_nanf(""));
        fold_down(a);
    }
}

/* LAPACK's measure, so that the pivots are the same. */
INLINE real pivot_size(element value) {
    return (real)__builtin_fabs(__real__ value) + (PARTS == 1 ? 0 : (real)__builtin_fabs(__imag__ value));
}

INLINE int64_t find_pivot(const element *column, int64_t first, int64_t end) {
    int64_t best = first;
    real largest = pivot_size(column[first]);
    for (int64_t i = first + 1; i < end; i++)
        if (__builtin_expect(pivot_size(column[i]) > largest, false)) {
            best = i;
            largest = pivot_size(column[i]);
        }
    return best;
}

INLINE void swap_runs(element *a, element *b, int64_t count, int64_t step) {
    int64_t i = 0;
    for (; step == 1 && i + LANES <= count; i += LANES) {
        vector held = load(a + i, LANES);
        store(a + i, LANES, load(b + i, LANES));
        store(b + i, LANES, held);
    }
    for (; i < count; i++) {
        element held = a[i * step];
        a[i * step] = b[i * step];
        b[i * step] = held;
    }
}

/* One step of elimination, on a panel whose rows are the matrix's columns. Short ends are done by elements,
 * since a load must wait for a masked store to finish. */
INLINE void eliminate(block panel, int64_t k) {
    element *multipliers = row_of(panel, k);
    element pivot = multipliers[k];
    int64_t i = k + 1;
    for (; i + LANES <= panel.columns; i += LANES) {
        vector some = pivot == 0 ? load(multipliers + i, LANES) : divide(load(multipliers + i, LANES), pivot);
        store(multipliers + i, LANES, some);
        for (int64_t j = k + 1; j < panel.rows; j++) {
            element *column = row_of(panel, j);
            store(column + i, LANES, add_multiple(load(column + i, LANES), some, -column[k]));
        }
    }
    for (; i < panel.columns; i++) {
        element one = multipliers[i] = pivot == 0 ? multipliers[i] : multipliers[i] / pivot;
        for (int64_t j = k + 1; j < panel.rows; j++)
            row_of(panel, j)[i] -= product(one, row_of(panel, j)[k]);
    }
}

typedef struct elimination {
    block a;
    int32_t *pivots;
    vector *strip;
    element *panel;
} elimination;

INLINE void factor_panel(const elimination *lu, int64_t first, int64_t count) {
    block a = lu->a;
    block columns = block_part(a, first, first, a.rows - first, count);
    block panel = {lu->panel, columns.rows, count, columns.rows};
    copy_transposed(panel, columns.at, a.row_step);
    for (int64_t k = 0; k < count; k++) {
        int64_t pivot = find_pivot(row_of(panel, k), k, panel.columns);
        lu->pivots[first + k] = (int32_t)(first + pivot);
        swap_runs(panel.at + k, panel.at + pivot, count, panel.row_step);
        if (count < a.columns)
            swap_runs(row_of(a, first + k), row_of(a, first + pivot), a.columns, 1);
        eliminate(panel, k);
    }
    copy_transposed(columns, panel.at, panel.row_step);
}

/* Applies the factored columns from `first` up to `cut` to those from there up to `end`. */
INLINE void update_columns(const elimination *lu, int64_t first, int64_t cut, int64_t end) {
    block beside = block_part(lu->a, first, cut, cut - first, end - cut);
    view triangle = view_from(view_of(lu->a), first, first);
    solve_lower(&triangle, &beside, true, lu->strip);
    if (cut < lu->a.rows)
        subtract_product(block_part(lu->a, cut, cut, lu->a.rows - cut, end - cut),
                         view_from(triangle, cut - first, 0), beside, false, lu->strip);
}

ROUTINE void factor_columns(const elimination *lu, int64_t first, int64_t end) {
    if (end - first <= SMALL_BLOCK) {
        factor_panel(lu, first, end - first);
        return;
    }
    int64_t cut = first + cut_of(end - first);
    factor_columns(lu, first, cut);
    update_columns(lu, first, cut, end);
    factor_columns(lu, cut, end);
}

ROUTINE void lu_task(ROUTINE_PARAMETERS) {
    const factor_job *job = details;
    int64_t steps = least(job->rows, job->columns);
    int64_t elements = job->rows * job->columns;
    for (int64_t item = first_item(job->work, task); item < first_item(job->work, task + 1); item++) {
        elimination lu = {{(element *)data[1] + item * elements, job->columns, job->rows, job->columns},
                          (int32_t *)data[2] + item * steps,
                          workspace,
                          (element *)((char *)workspace + STRIP_BYTES)};
        __builtin_memcpy(lu.a.at, (const element *)data[0] + item * elements, elements * sizeof(element));
        factor_columns(&lu, 0, steps);
        if (steps < job->columns)
            update_columns(&lu, 0, steps, job->columns);
    }
}

#endif
