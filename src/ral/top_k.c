/* Top-k by a heap of the best so far, whose root is the worst of them. Most elements lose to it at once. */
#include "ral/sort.h"

static bool loses(candidate a, candidate b) {
    return (a.rank < b.rank) | ((a.rank == b.rank) & (a.position > b.position));
}

/* Puts `added` at `hole`, or below it. */
static void sift_down(candidate *heap, int64_t count, int64_t hole, candidate added) {
    for (int64_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && loses(heap[child + 1], heap[child]);
        if (loses(added, heap[child]))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = added;
}

static void find_best(const top_k_job *job, const char *row, candidate *heap) {
    ranking order = job->order;
    for (int64_t i = job->k - 1; i >= 0; i--)
        sift_down(heap, job->k, i, (candidate){rank_at(&order, row, i), i});
    for (int64_t i = job->k; i < job->length; i++) {
        uint64_t rank = rank_at(&order, row, i);
        if (rank > heap->rank)
            sift_down(heap, job->k, 0, (candidate){rank, i});
    }
}

RAL_API void select_rows(ROUTINE_PARAMETERS) {
    const top_k_job *job = details;
    candidate *heap = workspace;
    int64_t bytes = job->order.bytes;
    for (int64_t row = first_item(job->work, task); row < first_item(job->work, task + 1); row++) {
        const char *elements = (const char *)data[0] + row * job->length * bytes;
        find_best(job, elements, heap);
        for (int64_t last = job->k - 1; last >= 0; last--) {
            int64_t index = row * job->k + last;
            __builtin_memcpy((char *)data[1] + index * bytes, elements + heap->position * bytes,
                             (size_t)bytes);
            ((int32_t *)data[2])[index] = (int32_t)heap->position;
            sift_down(heap, last, 0, heap[last]);
        }
    }
}
