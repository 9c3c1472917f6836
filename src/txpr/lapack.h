/* The LAPACK routines that JAX calls and that are not primitives, with the operands, results and attributes
 * of their custom calls. */
#ifndef TXPR_LAPACK_H
#define TXPR_LAPACK_H

#include "ral/lapack.h"
#include "txpr/operation.h"

typedef enum lapack_mode_kind { MODE_LETTER, MODE_FLAG, MODE_NUMBER } lapack_mode_kind;

typedef struct lapack_mode {
    const char *name; /* NULL if the custom call shows it only by the shapes of its results */
    lapack_mode_kind kind;
    const char *letters; /* that it may be */
} lapack_mode;

/* A form is a letter for the dtype, and then one for each axis that is not batched.
 *
 *     T  the first operand's dtype     m, n, p, q, r  any size
 *     R  its real counterpart          k              min(m, n)
 *     C  its complex counterpart       l              n - 1
 *     I  i32                           u, v           m and n for a full SVD, or else k
 */
typedef struct lapack_signature {
    const char *real_name; /* either is NULL if the routine is not for such dtypes */
    const char *complex_name;
    const char *operands[MOST_LAPACK_OPERANDS + 1];
    const char *results[MOST_LAPACK_RESULTS + 1];
    const char *overwritten; /* for each of the first results, the digit of the operand that it replaces */
    int mode_count;
    lapack_mode modes[MOST_LAPACK_MODES];
} lapack_signature;

extern const lapack_signature lapack_signatures[LAPACK_ROUTINES];

int form_count(const char *const *forms);
/* The axes that are not batched: 0, 1 or 2. */
int form_rank(const char *form);
/* The operand that a result is computed over, or ABSENT. */
int lapack_overwritten(const lapack_signature *signature, int result);
/* Such as "dgeqrf"; empty if the routine does not take the dtype. */
short_text lapack_name(lapack_routine which, tz_dtype dtype);
/* s, d, c or z; 0 for a dtype that LAPACK lacks. */
char lapack_letter(tz_dtype dtype);

#endif
