/* A row is sorted as 64-bit entries that hold its elements' positions, and then every operand is permuted.
 * Where the comparator is a list of keys, each entry has 32 bits of a key above the position, and a radix
 * sort takes them from the least significant on. Any other comparator is called by a merge sort. */
#include "ral/sort.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, LONGEST_BY_INSERTION = 48 };

typedef struct sorted_row {
    const execution *context;
    const sort_job *job;
    void *const *data;
    int64_t first;
    char *scratch;
    const void **inputs;
    uint64_t *entries;
    uint64_t *spare;
} sorted_row;

/* Where the row starts in an operand, or in a result. */
static char *row_in(const sorted_row *line, int slot_number) {
    return (char *)line->data[slot_number] +
           line->first * line->job->columns[slot_number % line->job->count].order.bytes;
}

/* Replaces the key in each entry with 32 bits of a rank, from `shift` up. */
static void load_keys(const sorted_row *line, int key, int shift) {
    ranking order = line->job->columns[key].order;
    const char *elements = row_in(line, key);
    int64_t stride = line->job->stride;
    for (uint64_t *entry = line->entries, *end = entry + line->job->length; entry < end; entry++) {
        uint32_t position = (uint32_t)*entry;
        *entry = rank_at(&order, elements, position * stride) >> shift << 32 | position;
    }
}

static void insertion_sort(uint64_t *entries, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        uint64_t entry = entries[i];
        int64_t hole = i;
        for (; hole > 0 && entries[hole - 1] >> 32 > entry >> 32; hole--)
            entries[hole] = entries[hole - 1];
        entries[hole] = entry;
    }
}

/* The result is in `*entries`, which may have changed places with `*spare`. */
static void radix_sort(uint64_t **entries, uint64_t **spare, int64_t count) {
    enum { PASSES = 32 / DIGIT_BITS };
    uint32_t starts[PASSES][DIGITS] = {{0}};
    for (int64_t i = 0; i < count; i++)
        for (int pass = 0; pass < PASSES; pass++)
            starts[pass][(*entries)[i] >> (32 + pass * DIGIT_BITS) & (DIGITS - 1)]++;
    for (int pass = 0; pass < PASSES; pass++) {
        int shift = 32 + pass * DIGIT_BITS;
        uint64_t *from = *entries;
        uint64_t *to = *spare;
        uint32_t *next = starts[pass];
        if (next[from[0] >> shift & (DIGITS - 1)] == count)
            continue;
        for (uint32_t digit = 0, total = 0; digit < DIGITS; digit++) {
            total += next[digit];
            next[digit] = total - next[digit];
        }
        for (int64_t i = 0; i < count; i++)
            to[next[from[i] >> shift & (DIGITS - 1)]++] = from[i];
        *entries = to;
        *spare = from;
    }
}

static void sort_by_keys(sorted_row *line) {
    const sort_job *job = line->job;
    for (int key = job->key_count - 1; key >= 0; key--) {
        for (int shift = 0; shift < 8 * job->columns[key].order.bytes; shift += 32) {
            load_keys(line, key, shift);
            if (job->length <= LONGEST_BY_INSERTION)
                insertion_sort(line->entries, job->length);
            else
                radix_sort(&line->entries, &line->spare, job->length);
        }
    }
}

static bool precedes(const sorted_row *line, uint64_t a, uint64_t b) {
    const sort_job *job = line->job;
    for (ptrdiff_t i = 0; i < job->count; i++) {
        int64_t bytes = job->columns[i].order.bytes;
        line->inputs[2 * i] = (char *)line->data[i] + (line->first + (int64_t)a * job->stride) * bytes;
        line->inputs[2 * i + 1] = (char *)line->data[i] + (line->first + (int64_t)b * job->stride) * bytes;
    }
    bool answer = false;
    execution inner = *line->context;
    inner.inputs = line->inputs;
    inner.outputs = (void *[]){&answer};
    inner.scratch = line->scratch;
    job->comparator(&inner, NULL, 0, NULL);
    return answer;
}

static void merge(const sorted_row *line, int64_t first, int64_t middle, int64_t end) {
    const uint64_t *from = line->entries;
    for (int64_t left = first, right = middle, next = first; next < end; next++) {
        bool takes_right = left == middle || (right < end && precedes(line, from[right], from[left]));
        line->spare[next] = from[takes_right ? right++ : left++];
    }
}

static void sort_by_comparing(sorted_row *line) {
    int64_t length = line->job->length;
    for (int64_t width = 1; width < length; width *= 2) {
        for (int64_t first = 0; first < length; first += 2 * width)
            merge(line, first, least(first + width, length), least(first + 2 * width, length));
        uint64_t *merged = line->spare;
        line->spare = line->entries;
        line->entries = merged;
    }
}

static inline void permute_row(const sorted_row *line, int number, int64_t bytes) {
    const char *from = row_in(line, number);
    char *to = row_in(line, line->job->count + number);
    int64_t pitch = line->job->stride * bytes;
    for (const uint64_t *entry = line->entries, *end = entry + line->job->length; entry < end;
         entry++, to += pitch)
        __builtin_memcpy(to, from + (uint32_t)*entry * pitch, (size_t)bytes);
}

static void sort_row(sorted_row *line) {
    const sort_job *job = line->job;
    for (int64_t i = 0; i < job->length; i++)
        line->entries[i] = (uint64_t)i;
    (job->comparator ? sort_by_comparing : sort_by_keys)(line);
    for (int i = 0; i < job->count; i++) {
        int64_t bytes = job->columns[i].order.bytes;
        if (!job->columns[i].is_used)
            continue;
        if (bytes == 4)
            permute_row(line, i, 4);
        else if (bytes == 8)
            permute_row(line, i, 8);
        else
            permute_row(line, i, bytes);
    }
}

RAL_API void sort_rows(ROUTINE_PARAMETERS) {
    const sort_job *job = details;
    sorted_row line = {context, job, data, .scratch = workspace};
    line.inputs = (const void **)(line.scratch + job->comparator_bytes);
    line.entries = (uint64_t *)(line.inputs + 2 * (ptrdiff_t)job->count);
    line.spare = line.entries + job->length;
    for (int64_t number = first_item(job->work, task); number < first_item(job->work, task + 1); number++) {
        line.first = number / job->stride * job->stride * job->length + number % job->stride;
        sort_row(&line);
    }
}
