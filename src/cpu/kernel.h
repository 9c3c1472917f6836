/* From a scheduled nest to Kir. */
#ifndef CPU_KERNEL_H
#define CPU_KERNEL_H

#include "cpu/lanes.h"
#include "cpu/plan.h"

/* Where a storage is, as generated code sees it: in memory, or as one value for each element. */
typedef struct home {
    kir_value base;
    bool read_only;
    kir_value *elements;
    int64_t count;
    int64_t bytes;
} home;

kir_value home_load(kir_function *code, const home *from, tz_dtype dtype, int64_t element);
void home_store(kir_function *code, home *to, tz_dtype dtype, int64_t element, kir_value value);

/* An unfinished function for a scheduled kernel. */
kir_function *kernel_build(arena *work, const kir_target *target, const plan *whole, const plan_step *kernel);
/* Adds every point of an unscheduled kernel to a function of one lane. `homes` are those of its slots. */
void kernel_unroll(arena *work, kir_function *code, const plan_step *kernel, home *const *homes);

/* Where the loops stand along one axis. A point is at origin + offset * (gap + 1). */
typedef struct cursor {
    kir_value first; /* of the task's chunk, or of the block */
    kir_value end;
    int64_t chunk;    /* its length, but for the last */
    kir_value origin; /* of the tile; KIR_NONE outside the axis's loop */
    int64_t lowest;   /* the least and the greatest that the origin can be */
    int64_t highest;
    int64_t extent; /* of the tile */
    int64_t offset;
    int64_t gap; /* between the points of a spread tile */
} cursor;

typedef struct builder {
    arena *work;
    kir_function *code;
    const plan_step *kernel;
    home *const *homes; /* of its slots */
    const nest *loops;
    const schedule *order;
    cursor cursors[MOST_AXES];
    int lane_axis;               /* the vector axis, or ABSENT where every lane has the same point */
    int lane_count;              /* of the lanes that hold points */
    kir_value *vector_values;    /* for each vector of a row, of each term */
    kir_value *values;           /* of each term, at the point */
    kir_value **squares;         /* of each term that is loaded by transposing, a vector for each row */
    kir_value *totals;           /* for each row, vector and accumulator */
    const kir_value *row_totals; /* what TERM_TOTAL gives, for each vector and accumulator */
    int vector;
} builder;

/* Makes the loop along an axis run over `length` points from `first`, or as many as there are. */
void builder_cut(builder *state, int axis, kir_value first, int64_t length);
/* Moves to a row and a vector of the tile. */
void builder_move(builder *state, int row, int vector);
int tile_rows(const builder *state);
int tile_vectors(const builder *state);

int slot_of(const builder *state, const location *element);
/* Computes the terms at the point. */
void emit_terms(builder *state, const int_array *terms);
/* Computes the outer terms for some vectors of a row, and does the stores. */
void emit_stores(builder *state, int row, int first_vector, int end_vector);
/* Asks for the cache lines that are `ahead` elements past a location, along the tile's first row. */
void emit_prefetch(builder *state, const location *element, tz_dtype dtype, int64_t ahead);

/* Runs `body` in the loops over `axes`, from the one at `depth` inward. They carry `count` of the totals. */
typedef void tile_body(builder *state);
void emit_loops(builder *state, const axis_list *axes, int depth, int count, tile_body *body);

/* The whole of one tile of a reduction or contraction. */
tile_body emit_accumulation;

#endif
