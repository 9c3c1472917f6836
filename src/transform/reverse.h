/* Reverse mode: differentiate forward, split off the part that is linear in the tangents, and transpose it.
 */
#ifndef TRANSFORM_REVERSE_H
#define TRANSFORM_REVERSE_H

#include "transform/jvp.h"

typedef struct linearization {
    tensor_array outputs;
    /* From a tangent for each input, and then the residuals, to a tangent for each output. */
    txpr *linear;
    tensor_array residuals;
} linearization;

/* `varies` marks inputs, and `is_wanted` outputs. `holder` keeps the result. */
linearization linearize(arena *holder, const txpr *source, tz_tensor *const *inputs, const bool *varies,
                        const bool *is_wanted);

/* The cotangents of the inputs, for those of the outputs. NULL is zero in both. */
tensor_array pull_back(arena *work, const txpr *linear, tensor_array residuals, tz_tensor *const *cotangents);

/* Both steps. */
tensor_array vjp_program(arena *work, const txpr *source, tz_tensor *const *inputs, const bool *varies,
                         tz_tensor *const *cotangents);

/* The rule of an op that is known by its transpose. `back` gets a cotangent for each result, NULL unless it
 * is wanted, and gives one or NULL for each operand. It may use any primal. */
void jvp_by_pullback(const jvp_site *site, region_recipe back);

/* The two ways through a loop. `active` has the operands whose carries need a derivative. The first keeps
 * what each trip needs, and returns false if it cannot. The second computes it again. */
bool reverse_by_stacking(const jvp_site *site, tensor_array active);
void reverse_by_repeating(const jvp_site *site, tensor_array active);

#endif
