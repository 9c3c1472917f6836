#include "kir/arm/arm.h"

#include "kir/ir.h"

static bool has_neon(void) {
    return false;
}

/* One vector register is the emitter's own. */
const kir_target arm_neon = {
    .name = "neon",
    .vector_bytes = 16,
    .vector_registers = 31,
    .runs_here = has_neon,
    .details = &(const kir_target_details){.wide_integers = true,
                                           .all_comparisons = true,
                                           .float_extremes = true,
                                           .rotate = true,
                                           .narrow_access = true},
};
