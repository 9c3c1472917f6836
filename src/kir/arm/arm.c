#include "kir/arm/arm.h"

#include "kir/arm/emitter.h"

static bool has_neon(void) {
#if defined(__aarch64__) && defined(__AARCH64EL__)
    return true;
#else
    return false;
#endif
}

/* One vector register is the emitter's own. It also makes up the 64-bit multiply, max and min that NEON
 * lacks. */
const kir_target arm_neon = {
    .name = "neon",
    .vector_bytes = ARM_VECTOR_BYTES,
    .vector_registers = 31,
    .runs_here = has_neon,
    .emit = arm_emit,
    .details = &(const kir_target_details){.wide_integers = true,
                                           .all_comparisons = true,
                                           .float_extremes = true,
                                           .rotate = true,
                                           .narrow_access = true},
};
