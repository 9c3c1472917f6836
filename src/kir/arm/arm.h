/* The AArch64 target, for the AAPCS64 calling convention. */
#ifndef KIR_ARM_ARM_H
#define KIR_ARM_ARM_H

#include "kir/target.h"

/* Armv8.0 with its Advanced SIMD, which every AArch64 Linux machine has. */
extern const kir_target arm_neon;

#endif
