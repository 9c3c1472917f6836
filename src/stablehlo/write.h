/* From Txpr to StableHLO text. A rule writes one instruction. */
#ifndef STABLEHLO_WRITE_H
#define STABLEHLO_WRITE_H

#include "graph/region.h"
#include "mlir/module.h"
#include "txpr/mesh.h"

/* A module whose "main" is the program. `captures` has the elements of each input from `input_count` on,
 * which become constants. */
typedef struct write_request {
    const txpr *source;
    int input_count;
    const byte_span *captures;
    const char *const *output_names;
    /* The rest may be NULL. With no mesh, shardings are left out. */
    const mesh *grid;
    const port_placements *placed;
    const int *donors; /* for each output, ABSENT or the input whose memory it may take */
} write_request;

/* Needs a scope. */
void stablehlo_write(arena *work, text *out, const write_request *request);

typedef struct writer writer;

/* A value in the text. */
typedef struct written {
    const char *name;
    const tensor_type *type;
} written;

/* The results have their types, and a rule gives them names. */
typedef struct write_site {
    arena *work;
    writer *out;
    const operation *op;
    const written *operands;
    int count;
    written *results;
    int result_count;
} write_site;

typedef void write_rule(const write_site *site);
/* For FFT, Cholesky, LU, triangular solves and LAPACK's calls. */
write_rule write_matrix;
write_rule write_sharding;
/* For any op. */
write_rule write_instruction;
/* What builds the site from other ops, if it cannot be written as it is; otherwise NULL. Its data is the
 * site. */
region_body *substitute_for(const write_site *site);

/* The site as one op in generic syntax, with its regions. The format gives the attributes, with no braces. */
PRINTF_LIKE(3) void write_op(const write_site *site, const char *name, const char *format, ...);
void write_plain(const write_site *site, const char *name);
/* The site as the op at a position in the registry, on its first `count` operands. */
void write_registered(const write_site *site, int position, int count);
void write_inline(const write_site *site, const txpr *source);
written write_constant(writer *out, const tensor_type *type, byte_span elements);
/* The site as what the recipe builds from its operands. If `composite` is not NULL that goes in a function,
 * as the decomposition of a composite with this name. */
void write_expansion(const write_site *site, const char *composite, region_recipe recipe);

/* NULL if there is none. */
const mesh *writer_mesh(const writer *out);
void write_mesh(text *out, const mesh *grid);
const char *sharding_text(arena *owner, const mesh *grid, const tz_dims *placement);

PRINTF_LIKE(2) const char *format_text(arena *owner, const char *format, ...);
/* "array<i64: 1, 2>" and "[1, 2]". */
const char *array_text(arena *owner, tz_dims dims);
const char *list_text(arena *owner, tz_dims dims);

#endif
