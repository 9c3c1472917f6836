/* Stockham's mixed-radix FFT, with a line in each lane.
 *
 * A direction is a vector `turn`, such that swap_parts(a) * turn is -i a going forward and i a going back.
 * Tables hold the roots for going back, so one plan serves both. */
#ifndef RAL_NUMERIC_STAGES_H
#define RAL_NUMERIC_STAGES_H

#include "ral/numeric/vector.h"

INLINE vector rotate(vector a, vector cosines, vector sines, vector turn) {
    return multiply_add(swap_parts(a), sines * turn, a * cosines);
}

/* (a, b) = (a + b, a - b) */
INLINE void butterfly(vector *a, vector *b) {
    vector sum = *a + *b;
    *b = *a - *b;
    *a = sum;
}

/* The same, with b first given a quarter turn. */
INLINE void turned_butterfly(vector *a, vector *b, vector turn) {
    vector swapped = swap_parts(*b);
    *b = multiply_add(swapped, -turn, *a);
    *a = multiply_add(swapped, turn, *a);
}

INLINE void transform_four(vector *out, const vector *in, int64_t step, vector turn) {
    vector a = in[0], b = in[step], c = in[2 * step], d = in[3 * step];
    butterfly(&a, &c);
    butterfly(&b, &d);
    butterfly(&a, &b);
    turned_butterfly(&c, &d, turn);
    out[0] = a;
    out[1] = c;
    out[2] = b;
    out[3] = d;
}

INLINE void transform_eight(vector *out, const vector *in, int64_t step, vector turn) {
    real root_half = (real)0.70710678118654752440;
    transform_four(out, in, 2 * step, turn);
    transform_four(out + 4, in + step, 2 * step, turn);
    out[5] = multiply_add(swap_parts(out[5]), turn, out[5]) * root_half;
    out[7] = multiply_add(swap_parts(out[7]), turn, out[7]) * root_half;
    butterfly(&out[0], &out[4]);
    butterfly(&out[1], &out[5]);
    turned_butterfly(&out[2], &out[6], turn);
    turned_butterfly(&out[3], &out[7], turn);
}

/* Inputs j and radix - j share their cosines and sines, and so do outputs. */
INLINE void transform_odd(vector *out, const vector *in, int64_t step, int radix, const element *roots,
                          int64_t root_step, vector turn) {
    vector sums[LARGEST_RADIX / 2 + 1], differences[LARGEST_RADIX / 2 + 1];
    int half = radix / 2;
    out[0] = in[0];
    UNROLLED_FOR(int j = 1; j <= half; j++) {
        sums[j] = in[j * step] + in[(radix - j) * step];
        differences[j] = in[j * step] - in[(radix - j) * step];
        out[0] += sums[j];
    }
    UNROLLED_FOR(int k = 1; k <= half; k++) {
        vector even = in[0], odd = {0};
        int power = 0;
        UNROLLED_FOR(int j = 1; j <= half; j++) {
            power += power + k < radix ? k : k - radix;
            even = multiply_add(sums[j], spread(__real__ roots[power * root_step]), even);
            odd = multiply_add(differences[j], spread(__imag__ roots[power * root_step]), odd);
        }
        turned_butterfly(&even, &odd, turn);
        out[k] = even;
        out[radix - k] = odd;
    }
}

/* `done` is the product of the radices of the earlier stages. */
INLINE void run_stage(const dft *plan, int radix, int64_t done, const vector *restrict from,
                      vector *restrict to, vector turn) {
    const element *roots = plan->factors;
    int64_t step = plan->length / radix;
    for (int64_t first = 0; first < step; first += done)
        for (int64_t i = 0; i < done; i++) {
            const vector *in = from + first + i;
            vector out[LARGEST_RADIX];
            if (radix == 8) {
                transform_eight(out, in, step, turn);
            } else if (radix == 4) {
                transform_four(out, in, step, turn);
            } else if (radix == 2) {
                out[0] = in[0] + in[step];
                out[1] = in[0] - in[step];
            } else {
                transform_odd(out, in, step, radix, roots, step, turn);
            }
            UNROLLED_FOR(int k = 0; k < radix; k++) {
                element root = roots[k * first];
                to[first * radix + k * done + i] =
                    k && first ? rotate(out[k], spread(__real__ root), spread(__imag__ root), turn) : out[k];
            }
        }
}

/* Goes back and forth between the two buffers, and returns the one that has the result. */
ROUTINE vector *run_stages(const dft *plan, vector *from, vector *to, vector turn) {
    int64_t done = 1;
    for (const uint8_t *radix = plan->radices; *radix; done *= *radix++) {
        /* clang-format off */
        switch (*radix) {
        case 2:  run_stage(plan, 2, done, from, to, turn); break;
        case 3:  run_stage(plan, 3, done, from, to, turn); break;
        case 4:  run_stage(plan, 4, done, from, to, turn); break;
        case 5:  run_stage(plan, 5, done, from, to, turn); break;
        case 8:  run_stage(plan, 8, done, from, to, turn); break;
        default: run_stage(plan, *radix | 1, done, from, to, turn);
        }
        /* clang-format on */
        vector *result = to;
        to = from;
        from = result;
    }
    return from;
}

#endif
