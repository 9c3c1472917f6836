/* How a nest is run. Its box is cut into chunks, one for each task, and a chunk into tiles. A tile is some
 * vectors along one axis by some rows along another, and is what the registers hold.
 *
 * Only the chunks depend on the threads and the caches. They are whole tiles, so they change no result. */
#ifndef CPU_SCHEDULE_H
#define CPU_SCHEDULE_H

#include "cpu/nest.h"
#include "kir/target.h"

/* So many bytes of a factor stay in the nearest cache, beside all else that a tile reads. */
enum { STAYS_IN_CACHE = 16 << 10 };

/* See streaming.c. Sizes are in elements. A long row is a good stream by itself. */
enum { STREAMS = 8, SMALLEST_STREAMED = 1 << 17, SHORTEST_LONG_ROW = 4096, MOST_USES_AT_ONCE = 2 };

typedef struct machine {
    const kir_target *target;
    int threads;
    int64_t cache_bytes; /* the second level, of one core */
} machine;

typedef struct tiling {
    int lanes;
    int vector_axis; /* ABSENT if there is one lane */
    int vectors;
    int row_axis; /* ABSENT if there is one row */
    int rows;
    double cycles; /* an estimate for the whole nest */
} tiling;

/* A factor of a contraction that is copied before it is used. */
typedef struct copying {
    int load;         /* or NO_TERM */
    bool is_in_tasks; /* and not in a step of its own */
} copying;

typedef struct schedule {
    tiling tile;
    axis_list outer_axes; /* loops, outermost first; unused axes are left out */
    axis_list inner_axes; /* the reduced ones */
    axis_list task_axes;  /* those that tasks divide, slowest first */
    int64_t steps[MOST_AXES];
    /* For a reduced axis, a block: its partial totals wait in the workspace while the next is summed. */
    int64_t chunks[MOST_AXES];
    int chains; /* sets of totals, which take turns along the innermost reduced axis */
    int64_t tasks;
    bool is_shared; /* the tasks are worth sharing among threads */
    bool is_blocked;
    bool rolls_stores; /* the totals go through the workspace, so that one copy of the stores serves every row
                        */
    int64_t stash_steps[MOST_AXES]; /* of the totals in the workspace */
    int64_t stash_bytes;            /* for each accumulator */
    bool streams_matrix;
    /* Along it a whole tile's points are not neighbours: of n tiles, tile i has i, i + n, i + 2n and so on.
     * It may be ABSENT. */
    int spread_axis;
    bool prefetches_stores;
    copying panels;
    copying rows;
    bool is_unrolled; /* every point has its own code */
} schedule;

/* The cheapest tile for a nest whose terms are listed. It counts on the packing that packed_factor asks for.
 */
tiling choose_tiling(const nest *loops, const kir_target *target);
/* The tile for copying into such panels. */
tiling tiling_for_panels(const nest *copy, const tiling *consumer);
/* Whether the load is contiguous along the rows and not the lanes, so that it is best taken as a square. */
bool is_transposing(const term *load, const tiling *tile);

/* The load that is worth copying into panels first, one tile wide; or NO_TERM. */
int packed_factor(const nest *loops, const tiling *tile);
/* Whether the load is packed once for all runs. */
bool is_free_to_pack(const nest *loops, const term *load);
/* Whether cutting the axis divides the factor. */
bool is_cut_by(const nest *loops, const term *factor, int axis);
/* Whether each result has its own element here, and a tile's are side by side in each row. The tile has rows
 * and lanes. */
bool streams_through_tile(const nest *loops, const tiling *tile, const touch *use);
/* Sets `panels` and `rows`, for a schedule that has its loops but no tasks yet. */
void choose_copies(schedule *order, const nest *loops, int packed, const machine *host);

/* Whether both factors of a contraction vary along a parallel axis. */
bool is_batch_axis(const nest *loops, int axis);
/* Whether it multiplies a large matrix by so few vectors that one tile can serve them all. */
bool reads_matrix_once(const nest *loops);
/* Whether a few rows of the matrix are swept from end to end, while the totals wait in the stash. */
bool streams_matrix(const nest *loops, const tiling *tile, int packed);
/* For a schedule that has its loops and `streams_matrix`. */
int axis_to_spread(const schedule *order, const nest *loops);

/* Whether so much work repays waking the threads. */
bool is_worth_sharing(const machine *host, double cycles);
/* `packed` is what packed_factor gave. */
schedule *schedule_nest(arena *owner, const nest *loops, const tiling *tile, int packed, const machine *host);
schedule *schedule_unrolled(arena *owner, const nest *loops);

#endif
