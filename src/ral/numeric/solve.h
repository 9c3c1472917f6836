/* Triangular solves. Every side, triangle and transposition is a lower triangle on the left, by its steps. */
#ifndef RAL_NUMERIC_SOLVE_H
#define RAL_NUMERIC_SOLVE_H

#include "ral/numeric/product.h"

INLINE void substitute(view triangle, block x, bool unit_diagonal) {
    for (int64_t column = 0; column < x.columns; column += LANES) {
        vector solved[SMALL_BLOCK];
        for (int64_t i = 0; i < x.rows; i++) {
            vector rest = load(row_of(x, i) + column, x.columns - column);
            for (int64_t j = 0; j < i; j++)
                rest = add_multiple(rest, solved[j], -view_element(triangle, i, j));
            solved[i] = unit_diagonal ? rest : divide(rest, view_element(triangle, i, i));
        }
        for (int64_t i = 0; i < x.rows; i++)
            store(row_of(x, i) + column, x.columns - column, solved[i]);
    }
}

/* x = triangle^-1 x */
ROUTINE void solve_lower(const view *triangle, const block *x, bool unit_diagonal, vector *strip) {
    if (x->rows <= SMALL_BLOCK) {
        substitute(*triangle, *x, unit_diagonal);
        return;
    }
    int64_t cut = cut_of(x->rows);
    block top = block_part(*x, 0, 0, cut, x->columns);
    block bottom = block_part(*x, cut, 0, x->rows - cut, x->columns);
    view corner = view_from(*triangle, cut, cut);
    solve_lower(triangle, &top, unit_diagonal, strip);
    subtract_product(bottom, view_from(*triangle, cut, 0), top, false, strip);
    solve_lower(&corner, &bottom, unit_diagonal, strip);
}

INLINE void solve_chunk(const solve_job *job, const element *a, block x, vector *strip) {
    int64_t last = job->size - 1;
    view triangle = {a, job->is_transposed ? 1 : job->size, job->is_transposed ? job->size : 1,
                     job->is_conjugated};
    if (!job->is_lower) {
        triangle = (view){view_from(triangle, last, last).at, -triangle.row_step, -triangle.column_step,
                          job->is_conjugated};
        x = (block){row_of(x, last), -x.row_step, x.rows, x.columns};
    }
    solve_lower(&triangle, &x, job->unit_diagonal, strip);
}

ROUTINE void solve_task(ROUTINE_PARAMETERS) {
    const solve_job *job = details;
    int64_t size = job->size;
    for (int64_t item = first_item(job->work, task); item < first_item(job->work, task + 1); item++) {
        int64_t system = job->chunks == 1 ? item : item / job->chunks;
        int64_t side = (item - system * job->chunks) * SOLVE_CHUNK;
        int64_t count = least(SOLVE_CHUNK, job->sides - side);
        int64_t offset = system * size * job->sides + side * (job->is_sideways ? size : 1);
        const element *given = (const element *)data[1] + offset;
        element *result = (element *)data[2] + offset;
        block x = {result, job->sides, size, count};
        if (job->is_sideways) {
            x = (block){(element *)((char *)workspace + STRIP_BYTES), count, size, count};
            copy_transposed(x, given, size);
        } else {
            copy_rows(x, given, job->sides);
        }
        solve_chunk(job, (const element *)data[0] + system * size * size, x, workspace);
        if (job->is_sideways)
            copy_transposed((block){result, size, count, size}, x.at, count);
    }
}

#endif
