/* From Txpr to terms: the formula for one element of a value, through all that is inlined into it. */
#ifndef CPU_EXPRESS_H
#define CPU_EXPRESS_H

#include "cpu/plan.h"

/* An element of a tensor, as a function of a nest's point. Where the term `guard` is false the indices may be
 * out of range, and the element is not used. */
typedef struct position {
    int64_t guard;
    int64_t rank;
    affine at[];
} position;

typedef struct expresser {
    plan *whole;
    arena *work; /* for what the nest does not keep */
    nest *loops;
    formula *terms;
    int group_number; /* members of this group are computed, and not loaded */
    map known;        /* terms, by value and position */
    map position_numbers;
    ARRAY(const position *) positions;
    int_array computed; /* instructions, as in a plan_step */
} expresser;

/* With a new nest. */
expresser *expresser_new(plan *whole, int group_number);
/* Adds the nest to the plan, as plan_kernel does, and frees the rest. */
void expresser_finish(expresser *state, const instruction *origin, const group *members);
/* At the origin. */
position *position_new(const expresser *state, int rank, int64_t guard);
/* Each axis of the shape becomes an axis of the nest. */
position *position_over(const expresser *state, const tz_dims *shape);

int express(expresser *state, int value, const position *where);
int express_scalar(expresser *state, int value);
/* Makes `result` the term of a value at this position. */
void express_as(expresser *state, int value, const position *where, int result);
location locate(expresser *state, int value, const position *where);
/* One part of a complex element, in a storage that is taken to hold reals. */
location locate_part(expresser *state, int value, const position *where, bool is_imaginary);
void express_store(expresser *state, int value, const position *where, int result);

/* Where an element of a gather's result, or of a scatter's updates, is in the operand, with its window
 * clamped to fit. Unless `fits` is NULL, that term gains the condition that clamping changed nothing. */
position *indexed_position(expresser *state, const instruction *step, const position *where, int *fits);
/* Where an element of a box is in the operand that its starts, the last operands, place it in. */
position *boxed_position(expresser *state, const instruction *step, const tz_dims *sizes,
                         const position *where);

typedef int express_rule(expresser *state, const instruction *step, const position *where);
/* For each view and leaf. */
extern express_rule *const view_rules[OP_COUNT];

/* The axes and accumulators of a reduction or contraction. Returns the position of its results. */
const position *express_accumulation(expresser *state, const instruction *step);
/* Sets all of `result` to `value`, which has its shape or is a scalar. A plain copy costs nothing if the two
 * come to share their memory. */
void plan_background(plan *whole, const instruction *step, int result, int value);
void plan_assembly(plan *whole, const instruction *step, const group *members);

#endif
