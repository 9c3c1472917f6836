/* The project's own sources that generated C carries a copy of. The build embeds them. */
#ifndef AOT_CARRIED_H
#define AOT_CARRIED_H

#include "base/text.h"

typedef struct carried_file {
    const char *name;
    const char *contents;
} carried_file;

extern const carried_file carried_files[];

/* Appends a file, such as "ral/sort.c". Its includes of the project's files are left out, so those go first.
 */
void carry(text *out, const char *name);
/* The routines of ral/numeric/ for one dtype, with "_DTYPE" after each name. */
void carry_numeric(text *out, tz_dtype dtype, int vector_bytes, bool with_fft);

#endif
