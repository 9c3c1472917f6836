/* What the parts of the C printer share. */
#ifndef KIR_C_PRINTER_H
#define KIR_C_PRINTER_H

#include "base/shape.h"
#include "kir/c/c.h"
#include "kir/ir.h"

typedef struct c_printer {
    c_unit *unit;
    const kir_function *function;
    text *out;
    int depth;
    const int *uses; /* of each value */
    const kir_value *last_uses;
} c_printer;

/* parts.c */

const kir_value *c_last_uses(const kir_function *function);
/* The end of a straight run from `first` whose values nothing later needs, or KIR_NONE if none is worth
 * having. */
kir_value c_part_end(const c_printer *printer, kir_value first);

/* How to compute an operation, as formulas in which these stand for names:
 *
 *     $a $b $c  the operands               $n  the instruction's immediate
 *     $T $A     the types of the result    $w  the bits in the first operand's lanes
 *               and of the first operand   $f  "f" if those are floats of 32 bits
 *     $S $U     signed and unsigned types as wide as the first operand's, and $R signed as wide as the
 * result's $H        u16 lanes
 *
 * and in intrinsics:
 *
 *     $x $y $z  the operands as the ISA's own type   $m  x86's prefix, such as _mm256
 *     $i        x86's integer register               $s  the ISA's suffix for the lanes, such as ps or f32
 */
typedef struct c_formula {
    const char *name;   /* of its helper; or NULL, if it needs none */
    const char *lane;   /* for one lane */
    const char *vector; /* for all at once; or NULL, for a loop */
    const char *avx2;   /* these three are quicker, where they are not NULL. AVX2's is for 16 and 32 bytes, */
    const char *avx512; /* and this for 64, or for any size if there is none for AVX2 */
    const char *neon;
} c_formula;

/* types.c */

/* Such as "u16x8", or "u16" for one lane. It is defined on first use. */
short_text c_vector(const c_printer *printer, tz_dtype dtype, int lanes);
/* Integers and masks are unsigned, so that they wrap around. */
tz_dtype c_dtype(kir_type type);
short_text c_type(const c_printer *printer, kir_type type);
/* Whether this is the first time that the unit is asked about the name. */
bool c_is_new(const c_printer *printer, const char *name);
/* The value's name; or, with more lanes than one, that of the lane that `lane` spells. */
short_text c_lane(const c_printer *printer, kir_value value, const char *lane);
PRINTF_LIKE(2) void c_line(const c_printer *printer, const char *format, ...);

/* formula.c */

/* An operation on named operands. */
typedef struct c_use {
    kir_type result;
    kir_type types[3];
    short_text operands[3];
    int64_t immediate;
} c_use;

void c_apply(const c_printer *printer, text *out, const c_formula *formula, const c_use *use);

/* operations.c */

const c_formula *c_formula_for(const kir_function *function, const kir_instruction *instruction);
/* That of KIR_FROM_HALF or KIR_TO_HALF. */
const c_formula *c_half_formula(const kir_function *function, int opcode);

/* access.c */

void c_print_access(const c_printer *printer, kir_value value);

#endif
