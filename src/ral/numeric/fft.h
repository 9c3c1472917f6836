/* Fourier transforms of lines in memory, and of real and many-axis signals by means of those. */
#ifndef RAL_NUMERIC_FFT_H
#define RAL_NUMERIC_FFT_H

#include "ral/numeric/stages.h"

/* Element j of line i is at[i * spacing + j * step]. */
typedef struct lines {
    element *at;
    int64_t step;
    int64_t spacing;
} lines;

INLINE lines lines_from(lines all, int64_t first) {
    all.at += first * all.spacing;
    return all;
}

/* Moves at most LANES lines into the lanes of a buffer, or out of them. */
INLINE void move_lanes(vector *buffer, lines some, int64_t count, int64_t length, bool is_inward) {
    for (int64_t j = 0; j < length; j++) {
        element *outer = some.at + j * some.step;
        element *inner = (element *)&buffer[j];
        if (some.spacing == 1 && is_inward) {
            buffer[j] = load(outer, count);
        } else if (some.spacing == 1) {
            store(outer, count, buffer[j]);
        } else {
            if (is_inward && count < LANES)
                buffer[j] = (vector){0};
            UNROLLED_FOR(int64_t i = 0; i < LANES; i++)
                if (i < count)
                    __builtin_memcpy(is_inward ? inner + i : outer + i * some.spacing,
                                     is_inward ? outer + i * some.spacing : inner + i, sizeof(element));
        }
    }
}

INLINE void rotate_lanes(vector *values, const element *factors, int64_t count, vector turn) {
    for (int64_t j = 0; j < count; j++)
        values[j] = rotate(values[j], spread(__real__ factors[j]), spread(__imag__ factors[j]), turn);
}

/* With 2 j k = j^2 + k^2 - (k - j)^2, the transform is a convolution between two chirps. */
ROUTINE vector *convolve_lanes(const dft *plan, vector *buffer, vector turn) {
    int64_t padded = plan->padded->length;
    rotate_lanes(buffer, plan->factors, plan->length, turn);
    __builtin_memset(buffer + plan->length, 0, (padded - plan->length) * sizeof(vector));
    vector *spectrum = run_stages(plan->padded, buffer, buffer + padded, turn);
    rotate_lanes(spectrum, plan->filter, padded, turn);
    vector *result = run_stages(plan->padded, spectrum, spectrum == buffer ? buffer + padded : buffer, -turn);
    rotate_lanes(result, plan->factors, plan->length, turn);
    return result;
}

INLINE void transform_lanes(const dft *plan, lines from, lines to, int64_t count, vector turn,
                            vector *buffer) {
    move_lanes(buffer, from, count, plan->length, true);
    vector *result = plan->method == STAGED ? run_stages(plan, buffer, buffer + plan->length, turn)
                                            : convolve_lanes(plan, buffer, turn);
    move_lanes(result, to, count, plan->length, false);
}

INLINE vector rotate_each(vector a, vector factors, vector turn) {
    return rotate(a, permute_words(factors, word_numbers() & ~PART_WORDS),
                  permute_words(factors, word_numbers() | PART_WORDS), turn);
}

ROUTINE void rotate_all(element *values, const element *factors, int64_t count, vector turn) {
    for (int64_t i = 0; i < count; i += LANES)
        store(values + i, count - i,
              rotate_each(load(values + i, count - i), load(factors + i, count - i), turn));
}

ROUTINE void transform(const dft *plan, lines from, lines to, int64_t count, vector turn, char *workspace);

ROUTINE void transform_split(const dft *plan, lines from, lines to, vector turn, char *workspace) {
    int64_t height = plan->columns->length;
    int64_t width = plan->rows->length;
    element *matrix = (element *)workspace;
    workspace += plan->own_bytes;
    transform(plan->columns, (lines){from.at, width * from.step, from.step}, (lines){matrix, width, 1}, width,
              turn, workspace);
    for (int64_t row = 0; row < height; row += LANES) {
        int64_t count = least(LANES, height - row);
        rotate_all(matrix + row * width, (const element *)plan->factors + row * width, count * width, turn);
        transform(plan->rows, (lines){matrix + row * width, 1, width},
                  (lines){to.at + row * to.step, height * to.step, to.step}, count, turn, workspace);
    }
}

/* As convolve_lanes, for one long line. */
ROUTINE void convolve_line(const dft *plan, lines from, lines to, vector turn, char *workspace) {
    lines padded = {(element *)workspace, 1, 0};
    workspace += plan->own_bytes;
    for (int64_t j = 0; j < plan->length; j++)
        padded.at[j] = from.at[j * from.step];
    __builtin_memset(padded.at + plan->length, 0, (plan->padded->length - plan->length) * sizeof(element));
    rotate_all(padded.at, plan->factors, plan->length, turn);
    transform(plan->padded, padded, padded, 1, turn, workspace);
    rotate_all(padded.at, plan->filter, plan->padded->length, turn);
    transform(plan->padded, padded, padded, 1, -turn, workspace);
    rotate_all(padded.at, plan->factors, plan->length, turn);
    for (int64_t j = 0; j < plan->length; j++)
        to.at[j * to.step] = padded.at[j];
}

/* Without scaling. `to` may be the same as `from`. */
ROUTINE void transform(const dft *plan, lines from, lines to, int64_t count, vector turn, char *workspace) {
    for (int64_t first = 0; first < count; first += plan->is_in_lanes ? LANES : 1) {
        lines source = lines_from(from, first);
        lines target = lines_from(to, first);
        if (plan->is_in_lanes && count - first >= LANES)
            transform_lanes(plan, source, target, LANES, turn, (vector *)workspace);
        else if (plan->is_in_lanes)
            transform_lanes(plan, source, target, count - first, turn, (vector *)workspace);
        else if (plan->method == SPLIT)
            transform_split(plan, source, target, turn, workspace);
        else
            convolve_line(plan, source, target, turn, workspace);
    }
}

/* The conjugates of the first `count` elements from `last` down. */
INLINE vector load_mirrored(const element *last, int64_t count) {
    int32_t back = (int32_t)least(count, LANES) - 1;
    words sources = back * ELEMENT_WORDS - word_numbers() + 2 * (word_numbers() & (ELEMENT_WORDS - 1));
    return permute_words(load(last - back, count), sources) * -signs_of_i();
}

/* Between the spectrum of 2 `half` reals and that of the same numbers taken in pairs, either way. */
ROUTINE void untangle(const fft_job *job, const element *from, element *to, vector turn) {
    int64_t half = job->length / 2;
    real scale = job->is_inverse ? 1 : (real)0.5;
    for (int64_t k = 1; k < half; k += LANES) {
        vector even = load(from + k, half - k);
        vector odd = load_mirrored(from + half - k, half - k);
        butterfly(&even, &odd);
        odd = rotate_each(odd, load((const element *)job->half_roots + k, half - k), turn);
        store(to + k, half - k, multiply_add(swap_parts(odd), turn, even) * scale);
    }
    real a = __real__ from[0];
    real b = job->is_inverse ? __real__ from[half] : __imag__ from[0];
    to[0] = element_of(a + b, job->is_inverse ? a - b : 0);
    if (!job->is_inverse)
        to[half] = a - b;
}

INLINE void forward_real_rows(const fft_job *job, real *signal, element *spectrum, int64_t count, vector turn,
                              char *workspace) {
    int64_t length = job->last->length;
    bool is_paired = length != job->length;
    lines rows = {(element *)workspace, 1, length};
    for (int64_t i = 0; !is_paired && i < count * length; i++)
        rows.at[i] = signal[i];
    transform(job->last, is_paired ? (lines){(element *)signal, 1, length} : rows, rows, count, turn,
              workspace + job->rows_bytes);
    for (int64_t i = 0; i < count; i++, spectrum += job->width) {
        if (is_paired)
            untangle(job, lines_from(rows, i).at, spectrum, turn);
        else
            __builtin_memcpy(spectrum, lines_from(rows, i).at, job->width * sizeof(element));
        __imag__ spectrum[0] = 0;
    }
}

INLINE void inverse_real_rows(const fft_job *job, real *signal, const element *spectrum, int64_t count,
                              vector turn, char *workspace) {
    int64_t length = job->last->length;
    bool is_paired = length != job->length;
    lines rows = {(element *)workspace, 1, length};
    for (int64_t i = 0; i < count; i++, spectrum += job->width) {
        element *row = lines_from(rows, i).at;
        if (is_paired) {
            untangle(job, spectrum, row, turn);
            continue;
        }
        row[0] = __real__ spectrum[0];
        for (int64_t k = 1; k < job->width; k++) {
            row[k] = spectrum[k];
            row[length - k] = conjugate(spectrum[k]);
        }
    }
    transform(job->last, rows, is_paired ? (lines){(element *)signal, 1, length} : rows, count, turn,
              workspace + job->rows_bytes);
    for (int64_t i = 0; !is_paired && i < count * length; i++)
        signal[i] = __real__ rows.at[i];
}

ROUTINE void transform_real_rows(const fft_job *job, real *signal, element *spectrum, int64_t rows,
                                 vector turn, char *workspace) {
    for (int64_t row = 0; row < rows; row += job->rows_at_once) {
        int64_t count = least(job->rows_at_once, rows - row);
        if (job->is_inverse)
            inverse_real_rows(job, signal + row * job->length, spectrum + row * job->width, count, turn,
                              workspace);
        else
            forward_real_rows(job, signal + row * job->length, spectrum + row * job->width, count, turn,
                              workspace);
    }
}

/* Returns where the result is, which is `from` if there are no such axes. */
ROUTINE element *transform_leading_axes(const fft_job *job, element *from, element *to, int64_t rows,
                                        vector turn, char *workspace) {
    int64_t step = job->width;
    for (int axis = job->leading_axes - 1; axis >= 0; axis--, from = to) {
        const dft *plan = job->leading[axis];
        for (int64_t first = 0; first < rows * job->width; first += step * plan->length)
            transform(plan, (lines){from + first, step, 1}, (lines){to + first, step, 1}, step, turn,
                      workspace);
        step *= plan->length;
    }
    return from;
}

ROUTINE void scale_all(real *values, int64_t count, real scale) {
    for (int64_t i = 0; i + 1 < count; i += 2 * (int64_t)LANES)
        store((element *)(values + i), (count - i) / 2,
              load((element *)(values + i), (count - i) / 2) * scale);
    if (count % 2)
        values[count - 1] *= scale;
}

ROUTINE void fft_task(ROUTINE_PARAMETERS) {
    const fft_job *job = details;
    int64_t first = first_item(job->work, task) * job->rows;
    int64_t rows = first_item(job->work, task + 1) * job->rows - first;
    int64_t row_reals = job->length * (job->is_real ? 1 : 2);
    real *signal = (real *)data[job->is_inverse] + first * row_reals;
    element *spectrum = (element *)data[!job->is_inverse] + first * job->width;
    vector turn = job->is_inverse ? signs_of_i() : -signs_of_i();
    char *rest = (char *)workspace + job->spectra_bytes;
    if (job->is_inverse)
        spectrum = transform_leading_axes(job, spectrum, job->is_real ? workspace : signal, rows, turn, rest);
    lines ends[2] = {{(element *)signal, 1, job->length}, {spectrum, 1, job->length}};
    if (job->is_real)
        transform_real_rows(job, signal, spectrum, rows, turn, rest);
    else
        transform(job->last, ends[job->is_inverse], ends[!job->is_inverse], rows, turn, rest);
    if (job->is_inverse)
        scale_all(signal, rows * row_reals, (real)(1 / (double)(job->rows * job->length)));
    else
        transform_leading_axes(job, spectrum, spectrum, rows, turn, rest);
}

#endif
