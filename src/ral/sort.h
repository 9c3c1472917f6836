/* Sorts and top-k. All are stable. */
#ifndef RAL_SORT_H
#define RAL_SORT_H

#include "ral/execution.h"

/* Reads elements as unsigned numbers that are in the same total order, or in the opposite. */
typedef struct ranking {
    int64_t bytes;
    uint64_t sign;
    uint64_t flip;
    uint64_t negative_flip;
} ranking;

static inline uint64_t rank_at(const ranking *how, const char *elements, int64_t index) {
    uint64_t bits = 0;
    /* With a constant size, each copy is one instruction. */
    if (how->bytes == 4)
        __builtin_memcpy(&bits, elements + 4 * index, 4);
    else if (how->bytes == 8)
        __builtin_memcpy(&bits, elements + 8 * index, 8);
    else
        for (int64_t i = 0; i < how->bytes; i++)
            bits |= (uint64_t)(uint8_t)elements[how->bytes * index + i] << 8 * i;
    return bits ^ how->flip ^ (bits & how->sign ? how->negative_flip : 0);
}

typedef struct sort_column {
    ranking order;
    bool is_used; /* its result */
} sort_column;

/* An item is a row. The workspace has the comparator's scratch and inputs, and then two entries for each
 * element. */
typedef struct sort_job {
    portion work;
    int64_t length;
    int64_t stride; /* between the elements of a row */
    int key_count;
    kernel_code *comparator; /* an entry, if there are no keys */
    int64_t comparator_bytes;
    int count;
    const sort_column *columns;
} sort_job;

/* An item is a row. The workspace has k candidates. */
typedef struct top_k_job {
    portion work;
    int64_t length;
    int64_t k;
    ranking order;
} top_k_job;

typedef struct candidate {
    uint64_t rank;
    int64_t position;
} candidate;

RAL_API routine_code sort_rows, select_rows;

#endif
