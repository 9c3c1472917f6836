/* Chooses how each axis of an FFT is transformed, and makes its tables. */
#include "runtime/routine_parts.h"

#include <math.h>

/* From these lengths on, a line is quicker spread over the lanes than with one to itself. */
enum { SPLIT_ALONE = 64, SPLIT_AMONG_OTHERS = 512, SPLIT_PADDED = 2048 };

typedef struct planner {
    arena *owner;
    tz_dtype dtype; /* complex */
    int64_t element_bytes;
    int vector_bytes;
} planner;

scalar root_of_unity(int64_t power, int64_t order) {
    int64_t quarters = (8 * power + order) / (2 * order);
    double angle = M_PI_2 * (double)(4 * power - quarters * order) / (double)order;
    double cosine = cos(angle);
    double sine = sin(angle);
    double turning[5] = {sine, cosine, 0 - sine, -cosine, sine};
    return (scalar){.real = turning[quarters % 4 + 1], .imaginary = turning[quarters % 4]};
}

static void *new_table(const planner *self, int64_t count) {
    return arena_allocate(self->owner, (size_t)count, (size_t)self->element_bytes);
}

static const void *roots_table(const planner *self, int64_t count, int64_t order) {
    void *table = new_table(self, count);
    for (int64_t j = 0; j < count; j++)
        scalar_store(self->dtype, table, j, root_of_unity(j, order));
    return table;
}

static int64_t buffer_bytes(const planner *self, int64_t elements) {
    return round_up(elements * self->element_bytes, CACHE_LINE);
}

/* What is left of `length` without its prime factors up to `largest`. */
static int64_t rough_part(int64_t length, int largest) {
    for (int factor = 2; factor <= largest && length > 1; factor++)
        while (length % factor == 0)
            length /= factor;
    return length;
}

static void plan_stages(const planner *self, dft *plan) {
    uint8_t *next = plan->radices;
    for (int64_t rest = plan->length; rest > 1; rest /= *next++) {
        /* Two fours beat an eight and a two. */
        *next = rest % 8 == 0 && rest % 32 != 16 ? 8 : rest % 4 == 0 ? 4 : 2;
        while (rest % *next)
            ++*next;
    }
    plan->method = STAGED;
    plan->is_in_lanes = true;
    plan->factors = roots_table(self, plan->length, plan->length);
    plan->workspace_bytes = 2 * plan->length * self->vector_bytes;
}

static const dft *plan_lines(const planner *self, int64_t length, int64_t split_from);

/* The height of the matrix nearest to a square; 1 for a prime. */
static int64_t split_height(int64_t length) {
    int64_t height = (int64_t)sqrt((double)length);
    while (length % height)
        height--;
    return height;
}

/* w(n)^(row * column), as products from two short tables, which is much quicker than a sine for each. */
static const void *twiddles_table(const planner *self, int64_t height, int64_t width) {
    void *table = new_table(self, height * width);
    arena *work = arena_child(self->owner);
    scalar *coarse = NEW(work, scalar, height);
    scalar *fine = NEW(work, scalar, width);
    for (int64_t j = 0; j < height; j++)
        coarse[j] = root_of_unity(j, height);
    for (int64_t j = 0; j < width; j++)
        fine[j] = root_of_unity(j, height * width);
    for (int64_t row = 0; row < height; row++)
        for (int64_t column = 0; column < width; column++) {
            scalar a = coarse[row * column / width];
            scalar b = fine[row * column % width];
            scalar root = {.real = a.real * b.real - a.imaginary * b.imaginary,
                           .imaginary = a.real * b.imaginary + a.imaginary * b.real};
            scalar_store(self->dtype, table, row * width + column, root);
        }
    arena_release_early(self->owner, work);
    return table;
}

static void plan_split(const planner *self, dft *plan) {
    int64_t height = split_height(plan->length);
    int64_t width = plan->length / height;
    plan->method = SPLIT;
    plan->factors = twiddles_table(self, height, width);
    plan->columns = plan_lines(self, height, LONGEST_STAGED);
    plan->rows = width == height ? plan->columns : plan_lines(self, width, LONGEST_STAGED);
    plan->own_bytes = buffer_bytes(self, plan->length);
    plan->workspace_bytes =
        plan->own_bytes + max64(plan->columns->workspace_bytes, plan->rows->workspace_bytes);
}

/* The least length from `least` on that splits into whole vectors of small radices. */
static int64_t quick_length(int64_t least) {
    int64_t best = INT64_MAX;
    for (int odd = 1; odd <= 15; odd += 2) {
        int64_t length = 64 * (int64_t)odd;
        while (length < least)
            length *= 2;
        if (rough_part(odd, 5) == 1)
            best = min64(best, length);
    }
    return best;
}

/* With the narrowest vectors, because the plan may be for another CPU. */
static void transform_in_place(const planner *self, int64_t length, void *line) {
    arena *work = arena_child(self->owner);
    planner here = {work, self->dtype, self->element_bytes, NARROWEST_VECTOR};
    const dft *plan = plan_lines(&here, length, SPLIT_ALONE);
    char *memory = NEW(work, char, plan->workspace_bytes + CACHE_LINE);
    fft_job job = {{1, 1}, .last = plan, .rows = 1, .length = length, .width = length};
    numeric_routines_for(self->dtype, NARROWEST_VECTOR)
        ->fft(NULL, &job, (void *[]){line, line}, 0, memory + -(uintptr_t)memory % CACHE_LINE);
    arena_release_early(self->owner, work);
}

static void plan_chirps(const planner *self, dft *plan, int64_t split_from) {
    int64_t length = plan->length;
    int64_t padded = quick_length(2 * length - 1);
    void *chirp = new_table(self, length);
    void *filter = new_table(self, padded);
    for (int64_t j = 0, square = 0; j < length; square = (square + 2 * j + 1) % (2 * length), j++) {
        scalar root = root_of_unity(square, 2 * length);
        scalar tap = {.real = root.real / (double)padded, .imaginary = -root.imaginary / (double)padded};
        scalar_store(self->dtype, chirp, j, root);
        scalar_store(self->dtype, filter, j, tap);
        scalar_store(self->dtype, filter, (padded - j) % padded, tap);
    }
    plan->method = CHIRPED;
    plan->factors = chirp;
    plan->filter = filter;
    plan->padded = plan_lines(self, padded, split_from == SPLIT_ALONE ? SPLIT_ALONE : SPLIT_PADDED);
    plan->is_in_lanes = plan->padded->is_in_lanes;
    plan->own_bytes = plan->is_in_lanes ? 0 : buffer_bytes(self, padded);
    plan->workspace_bytes = plan->own_bytes + plan->padded->workspace_bytes;
    transform_in_place(self, padded, filter);
}

static const dft *plan_lines(const planner *self, int64_t length, int64_t split_from) {
    dft *plan = NEW(self->owner, dft, 1);
    plan->length = length;
    if (rough_part(length, LARGEST_RADIX) > 1)
        plan_chirps(self, plan, split_from);
    else if (length >= split_from && split_height(length) > 1)
        plan_split(self, plan);
    else
        plan_stages(self, plan);
    return plan;
}

routine fft_routine(arena *owner, const tensor_type *operand, const fft_attributes *fft, int vector_bytes) {
    tz_dtype dtype = dtype_promote(operand->dtype, TZ_C64);
    routine_code *run = numeric_routines_for(dtype, vector_bytes)->fft;
    if (type_elements(operand) == 0)
        return (routine){"fft", .run = run};
    planner self = {owner, dtype, (int64_t)tz_dtype_size(dtype), vector_bytes};
    fft_job *job = NEW(owner, fft_job, 1);
    job->is_inverse = fft->mode == FFT_INVERSE || fft->mode == FFT_REAL_INVERSE;
    job->is_real = fft->mode >= FFT_REAL_FORWARD;
    job->leading_axes = fft->lengths.count - 1;
    job->length = fft->lengths.at[job->leading_axes];
    job->width = job->is_real ? job->length / 2 + 1 : job->length;
    job->rows = dims_product(&fft->lengths) / job->length;

    int64_t lanes = vector_bytes / self.element_bytes;
    int64_t all_rows = type_elements(operand) / operand->shape.at[operand->shape.count - 1];
    bool is_paired = job->is_real && job->length % 2 == 0;
    job->last =
        plan_lines(&self, job->length >> is_paired, 2 * all_rows > lanes ? SPLIT_AMONG_OTHERS : SPLIT_ALONE);
    job->half_roots = is_paired ? roots_table(&self, job->length / 2, job->length) : NULL;
    job->rows_at_once = job->last->is_in_lanes ? lanes : 1;
    job->rows_bytes = job->is_real ? buffer_bytes(&self, job->rows_at_once * job->last->length) : 0;
    int64_t workspace_bytes = job->rows_bytes + job->last->workspace_bytes;
    for (int axis = 0; axis < job->leading_axes; axis++) {
        job->leading[axis] = plan_lines(&self, fft->lengths.at[axis], LONGEST_STAGED);
        workspace_bytes = max64(workspace_bytes, job->leading[axis]->workspace_bytes);
    }

    double elements = (double)(job->rows * job->width);
    double cycles = elements * (2 + log2(elements) * (job->last->method == CHIRPED ? 8 : 2) / (double)lanes);
    job->work = share_items(all_rows / job->rows, cycles, divide_up(job->rows_at_once, job->rows));
    if (fft->mode == FFT_REAL_INVERSE && job->leading_axes > 0)
        job->spectra_bytes = buffer_bytes(&self, job->work.items_for_task * job->rows * job->width);
    return routine_sharing("fft", run, job, job->work, cycles, job->spectra_bytes + workspace_bytes);
}
