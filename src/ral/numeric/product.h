/* Parts of matrices, and the product that does nearly all the arithmetic of a large solve or factorisation.
 */
#ifndef RAL_NUMERIC_PRODUCT_H
#define RAL_NUMERIC_PRODUCT_H

#include "ral/numeric/vector.h"

enum { ROWS_IN_CACHE = 512, COPY_TILE = 8 };

/* Read an element at a time, so it may lie any way. */
typedef struct view {
    const element *at;
    int64_t row_step;
    int64_t column_step;
    bool is_conjugated;
} view;

/* Read and written a vector at a time, along its rows. */
typedef struct block {
    element *at;
    int64_t row_step;
    int64_t rows;
    int64_t columns;
} block;

INLINE view view_from(view whole, int64_t row, int64_t column) {
    whole.at += row * whole.row_step + column * whole.column_step;
    return whole;
}

INLINE element view_element(view whole, int64_t row, int64_t column) {
    element value = *view_from(whole, row, column).at;
    return whole.is_conjugated ? conjugate(value) : value;
}

INLINE element *row_of(block whole, int64_t row) {
    return whole.at + row * whole.row_step;
}

INLINE block block_part(block whole, int64_t row, int64_t column, int64_t rows, int64_t columns) {
    return (block){row_of(whole, row) + column, whole.row_step, rows, columns};
}

INLINE view view_of(block whole) {
    return (view){whole.at, whole.row_step, 1, false};
}

/* Where a recursion cuts `size`, so that the parts fill tiles and vectors. */
INLINE int64_t cut_of(int64_t size) {
    int64_t unit = size > 8 * (int64_t)SMALL_BLOCK   ? 4 * SMALL_BLOCK
                   : size > 2 * (int64_t)SMALL_BLOCK ? 2 * SMALL_BLOCK
                                                     : SMALL_BLOCK;
    return (size / 2 + unit - 1) / unit * unit;
}

INLINE void copy_rows(block to, const element *from, int64_t row_step) {
    for (int64_t row = 0; row < to.rows; row++)
        for (int64_t i = 0; i < to.columns; i += LANES)
            store(row_of(to, row) + i, to.columns - i, load(from + row * row_step + i, to.columns - i));
}

INLINE void copy_transposed(block to, const element *from, int64_t row_step) {
    int64_t first = 0;
    for (; first + COPY_TILE <= to.columns; first += COPY_TILE)
        for (int64_t row = 0; row < to.rows; row++)
            UNROLLED_FOR(int64_t i = 0; i < COPY_TILE; i++)
                row_of(to, row)[first + i] = from[(first + i) * row_step + row];
    for (; first < to.columns; first++)
        for (int64_t row = 0; row < to.rows; row++)
            row_of(to, row)[first] = from[first * row_step + row];
}

/* c -= a strip, in reals, for at most TILE_ROWS rows. Those that `c` lacks repeat its last. */
INLINE void subtract_tile(block c, view a, int part, const vector *strip, int64_t depth, int width) {
    const real *rows[TILE_ROWS];
    vector sums[TILE_ROWS][2];
    UNROLLED_FOR(int i = 0; i < TILE_ROWS; i++) {
        rows[i] = (const real *)view_from(a, least(i, c.rows - 1), 0).at + part;
        sums[i][0] = sums[i][1] = (vector){0};
    }
    for (int64_t k = 0; k < depth; k++)
        UNROLLED_FOR(int i = 0; i < TILE_ROWS; i++)
            UNROLLED_FOR(int j = 0; j < width; j++)
                sums[i][j] =
                    multiply_add(spread(rows[i][k * a.column_step * PARTS]), strip[2 * k + j], sums[i][j]);
    UNROLLED_FOR(int i = 0; i < TILE_ROWS; i++)
        UNROLLED_FOR(int64_t j = 0; j < width; j++)
            if (i < c.rows) {
                element *target = row_of(c, i) + j * LANES;
                int64_t count = c.columns - j * LANES;
                store(target, count, load(target, count) - sums[i][j]);
            }
}

/* For at most two vectors of columns. A complex product is two real ones: re(a) b + im(a) (i b). */
ROUTINE void subtract_strip(block c, view a, block b, vector *strip) {
    for (int part = 0; part < PARTS; part++) {
        for (int64_t k = 0; k < b.rows; k++)
            for (int64_t j = 0; j * LANES < c.columns; j++) {
                vector row = load(row_of(b, k) + j * LANES, c.columns - j * LANES);
                strip[2 * k + j] =
                    part ? swap_parts(row) * (a.is_conjugated ? -signs_of_i() : signs_of_i()) : row;
            }
        for (int64_t row = 0; row < c.rows; row += TILE_ROWS) {
            block tile = block_part(c, row, 0, c.rows - row, c.columns);
            if (c.columns > LANES)
                subtract_tile(tile, view_from(a, row, 0), part, strip, b.rows, 2);
            else
                subtract_tile(tile, view_from(a, row, 0), part, strip, b.rows, 1);
        }
    }
}

/* c -= a b. With `upper_only`, what lies below the diagonal of `c` may or may not be done. */
ROUTINE void subtract_product(block c, view a, block b, bool upper_only, vector *strip) {
    for (int64_t k = 0; k < b.rows; k += STRIP_DEPTH)
        for (int64_t row = 0; row < c.rows; row += ROWS_IN_CACHE)
            for (int64_t column = upper_only ? row : 0; column < c.columns; column += 2 * (int64_t)LANES) {
                int64_t columns = least(2 * (int64_t)LANES, c.columns - column);
                int64_t end = least(row + ROWS_IN_CACHE, upper_only ? column + columns : c.rows);
                subtract_strip(block_part(c, row, column, end - row, columns), view_from(a, row, k),
                               block_part(b, k, column, least(STRIP_DEPTH, b.rows - k), columns), strip);
            }
}

#endif
