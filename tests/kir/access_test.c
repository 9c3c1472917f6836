/* Loads and stores of every dtype and kind. The lanes that are on lie right against a guard page, and those
 * that are off may lie beyond it. */
#include "harness.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROUNDS = 3 };

typedef enum mask_kind { NO_MASK, NARROW_MASK, WIDE_MASK, CONSTANT_MASK, UNIFORM_MASK, MASK_KINDS } mask_kind;
typedef enum index_kind { NO_INDICES, NARROW_INDICES, WIDE_INDICES, INDEX_KINDS } index_kind;
enum { DATA, LANES, MASK, INDICES, INDEX };

typedef struct access_case {
    tz_dtype dtype;
    int lanes, count;
    int64_t stride, index, offset;
    mask_kind mask;
    index_kind indexing;
    int64_t on[MOST_LANES], indices[MOST_LANES];
} access_case;

typedef struct guarded_page {
    char *start;
    size_t bytes;
} guarded_page;

static void unmap(void *resource) {
    guarded_page *page = resource;
    munmap(page->start - page->bytes, 3 * page->bytes);
}

static guarded_page *map_guarded_page(fixture *test) {
    guarded_page *page = NEW(test->work, guarded_page, 1);
    page->bytes = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page->bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    page->start = pages + page->bytes;
    arena_defer(test->work, unmap, page);
    assert_int_equal(mprotect(page->start, page->bytes, PROT_READ | PROT_WRITE), 0);
    return page;
}

static bool is_on(const access_case *c, int lane) {
    return lane < c->count && c->on[lane];
}

static int64_t element_of(const access_case *c, int lane) {
    return c->index + c->offset + lane * c->stride + c->indices[lane];
}

/* A base that puts the lowest element at the start of the page, or the highest at its end. */
static char *base_against_guard(const access_case *c, const guarded_page *page, bool at_end) {
    int64_t size = (int64_t)tz_dtype_size(c->dtype), extreme = 0;
    bool any = false;
    for (int lane = 0; lane < c->lanes; lane++) {
        if (is_on(c, lane) && (!any || (element_of(c, lane) > extreme) == at_end))
            extreme = element_of(c, lane);
        any |= is_on(c, lane);
    }
    if (!any)
        return NULL;
    return page->start + ((at_end ? (int64_t)page->bytes - size : 0) - extreme * size);
}

static kir_access build_access(kir_function *function, const access_case *c) {
    kir_value index = c->index ? kir_load_word(function, at(function, INDEX, TZ_I64, KIR_NONE, 0)) : KIR_NONE;
    kir_access access = at(function, DATA, c->dtype, index, c->offset);
    access.stride = c->stride;
    access.count = c->count == c->lanes ? 0 : c->count;
    if (c->mask == CONSTANT_MASK) {
        access.mask = kir_integers(function, KIR_M32, c->on);
    } else if (c->mask != NO_MASK) {
        kir_access flags = at(function, MASK, TZ_I32, KIR_NONE, 0);
        flags.stride = c->mask != UNIFORM_MASK;
        kir_value on = kir_load(function, flags);
        /* This sets whatever lies in the register past the function's lanes. */
        on = kir_immediate(function, KIR_EQUAL, on, 0);
        access.mask = kir_convert(function, on, c->mask == WIDE_MASK ? KIR_M64 : KIR_M32);
    }
    if (c->indexing != NO_INDICES) {
        kir_value indices = kir_load(function, at(function, INDICES, TZ_I32, KIR_NONE, 0));
        access.indices = kir_convert(function, indices, c->indexing == WIDE_INDICES ? KIR_I64 : KIR_I32);
    }
    return access;
}

static void check_access(fixture *test, access_case *c, const guarded_page *page, bool storing) {
    size_t size = tz_dtype_size(c->dtype);
    char *base = base_against_guard(c, page, random_below(test, 2));
    int32_t off[MOST_LANES], indices[MOST_LANES];
    void *values = random_array(test, c->dtype, MOST_LANES);
    memset(page->start, 0x5A, page->bytes);
    for (int lane = 0; lane < c->lanes; lane++) {
        off[lane] = !c->on[lane];
        indices[lane] = (int32_t)c->indices[lane];
        if (is_on(c, lane))
            scalar_store(c->dtype, base + element_of(c, lane) * (int64_t)size, 0,
                         random_scalar(test, c->dtype));
    }
    char *expected = arena_copy(test->work, page->start, page->bytes);

    kir_function *function = kir_begin(test->work, test->target, c->lanes);
    kir_access access = build_access(function, c), plain = at(function, LANES, c->dtype, KIR_NONE, 0);
    access.read_only = !storing && random_below(test, 2);
    kir_store(function, storing ? access : plain, kir_load(function, storing ? plain : access));
    run(test, function, (void *[]){base, values, off, indices, &c->index}, NULL);

    bool correct = true;
    for (int lane = 0; lane < c->lanes; lane++) {
        if (!is_on(c, lane))
            continue;
        char *element = expected + (base + element_of(c, lane) * (int64_t)size - page->start);
        if (storing)
            scalar_store(c->dtype, element, 0, scalar_load(c->dtype, values, lane));
        correct &=
            same_scalar(c->dtype, scalar_load(c->dtype, element, 0), scalar_load(c->dtype, values, lane));
    }
    if (!correct || memcmp(expected, page->start, page->bytes) != 0)
        fail_msg("%s of %s: %d of %d lanes, stride %d, mask %d, indices %d", storing ? "store" : "load",
                 tz_dtype_name(c->dtype), c->count, c->lanes, (int)c->stride, c->mask, c->indexing);
}

static void randomize(fixture *test, access_case *c) {
    static const int64_t offsets[] = {0, 3, -5, 16, 1024, -2048, INT64_C(1) << 33};
    c->index = random_below(test, 3) - 1;
    c->offset = offsets[random_below(test, COUNT_OF(offsets))];
    int density = c->mask == UNIFORM_MASK ? 4 * random_below(test, 2) : random_below(test, 5);
    for (int lane = 0; lane < c->lanes; lane++) {
        c->on[lane] = c->mask == NO_MASK || random_below(test, 4) < density;
        c->indices[lane] = c->indexing == NO_INDICES ? 0
                           : is_on(c, lane)          ? random_below(test, 9) - 4
                                                     : INT32_MAX / 2;
    }
}

static void check_strides(fixture *test, access_case c, const guarded_page *page, bool storing) {
    static const int64_t strides[] = {1, 0, -1, 2, 3, -2, 4, 5, -17};
    fixture inner = *test;
    inner.work = arena_child(test->work);
    for (int s = 0; s < (c.indexing == NO_INDICES ? COUNT_OF(strides) : 3); s++) {
        c.stride = strides[s];
        for (int round = 0; round < (c.stride == 1 ? c.lanes : ROUNDS); round++) {
            c.count = c.stride == 1 || round == 0 ? c.lanes - round : 1 + random_below(&inner, c.lanes);
            randomize(&inner, &c);
            check_access(&inner, &c, page, storing);
        }
    }
    test->random_state = inner.random_state;
    arena_release_early(test->work, inner.work);
}

static void check_every_kind(fixture *test, bool storing) {
    const guarded_page *page = map_guarded_page(test);
    for (tz_dtype dtype = TZ_BOOL; dtype <= TZ_F64; dtype++) {
        for (int lanes = 1; lanes <= most_lanes(test, dtype); lanes *= 2) {
            for (int kind = 0; kind < MASK_KINDS * INDEX_KINDS; kind++) {
                access_case c = {
                    .dtype = dtype, .lanes = lanes, .mask = kind % MASK_KINDS, .indexing = kind / MASK_KINDS};
                if (lanes <= most_lanes(test, TZ_I64) || (c.mask != WIDE_MASK && c.indexing != WIDE_INDICES))
                    check_strides(test, c, page, storing);
            }
        }
    }
}

static void loads(fixture *test) {
    check_every_kind(test, false);
}

static void stores(fixture *test) {
    check_every_kind(test, true);
}

static void integers_are_extended(fixture *test) {
    const guarded_page *page = map_guarded_page(test);
    for (tz_dtype dtype = TZ_BOOL; dtype <= TZ_U64; dtype++) {
        char *last = page->start + page->bytes - tz_dtype_size(dtype);
        memset(last, 0x92, tz_dtype_size(dtype));
        int64_t results[3] = {0};
        kir_function *function = kir_begin(test->work, test->target, most_lanes(test, TZ_I64));
        kir_access source = at(function, 0, dtype, KIR_NONE, 0),
                   result = at(function, 1, TZ_I64, KIR_NONE, 0);
        source.count = result.count = 1;
        kir_store(function, result, kir_convert(function, kir_load_word(function, source), KIR_I64));
        result.offset = 1;
        kir_store(function, result, kir_convert(function, kir_load(function, source), KIR_I64));
        run(test, function, (void *[]){last, results}, NULL);
        int64_t expected = scalar_load(dtype, last, 0).integer;
        assert_int_equal(results[0], expected);
        assert_int_equal(results[1], dtype == TZ_U32 ? (int32_t)expected : expected);
        assert_int_equal(results[2], 0);
    }
}

static void strides_beyond_32_bits(fixture *test) {
    enum { FAR = 1 << 30 };
    size_t bytes = (size_t)3 * FAR * sizeof(int32_t) + sizeof(int32_t);
    int32_t *data =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        skip();
    int32_t given[4] = {5, 6, 7, 8}, loaded[4] = {0};
    kir_function *function = kir_begin(test->work, test->target, 4);
    kir_access far = at(function, 0, TZ_I32, KIR_NONE, 0);
    far.stride = FAR;
    kir_store(function, far, kir_load(function, at(function, 1, TZ_I32, KIR_NONE, 0)));
    kir_store(function, at(function, 2, TZ_I32, KIR_NONE, 0), kir_load(function, far));
    run(test, function, (void *[]){data, given, loaded}, NULL);
    assert_int_equal(data[(int64_t)3 * FAR], 8);
    assert_memory_equal(loaded, given, sizeof given);
    munmap(data, bytes);
}

static void prefetching_does_not_fault(fixture *test) {
    kir_function *function = kir_begin(test->work, test->target, 4);
    kir_prefetch(function, at(function, 0, TZ_F32, kir_task(function), 16));
    run(test, function, (void *[]){NULL}, NULL);
    text out = {.owner = test->work};
    kir_print(&out, function);
    assert_int_equal(occurrences(text_string(&out), "prefetch"), 1);
}

int main(void) {
    static const target_test tests[] = {
        TARGET_TEST(loads),
        TARGET_TEST(stores),
        TARGET_TEST(integers_are_extended),
        TARGET_TEST(strides_beyond_32_bits),
        TARGET_TEST(prefetching_does_not_fault),
    };
    return run_on_targets(tests, COUNT_OF(tests));
}
