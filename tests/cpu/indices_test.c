/* No index of any dtype reaches outside its tensor, under guards, on every path that indexing takes. */
#include "base/memory.h"
#include "compare.h"

enum { MOST_INDICES = 512, ROWS = 7 };

/* Those around both ends of the axis, and those that wrap into it when they are narrowed or scaled. */
static tz_tensor *wild_indices(tz_dtype dtype, int64_t size) {
    int64_t data[MOST_INDICES];
    int count = 0;
    for (int64_t nearby = -1; nearby <= 1; nearby++) {
        for (int64_t end = -size; end <= size; end += size)
            scalar_store(dtype, data, count++, (scalar){.integer = end + nearby});
        for (int power = 5; power < dtype_bits(dtype); power++) {
            if (power % 8 > 0 && power % 8 < 5)
                continue;
            scalar_store(dtype, data, count++, (scalar){.bits = (UINT64_C(1) << power) + (uint64_t)nearby});
            scalar_store(dtype, data, count++, (scalar){.bits = (uint64_t)nearby - (UINT64_C(1) << power)});
        }
    }
    return tz_constant(dtype, TZ_DIMS(count), data);
}

static tz_tensor *ones_like(tz_tensor *x) {
    return tz_full(tz_tensor_dtype(x), tz_tensor_shape(x), 1);
}

/* Whole rows are loaded as vectors, and single elements are gathered into lanes. */
static void index_each_axis(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *x = tz_get(in, "x");
    tz_tensor *indices = tz_get(in, "indices");
    for (int axis = 0; axis < 2; axis++) {
        tz_set *results = tz_set_new();
        tz_tensor *gathered = tz_gather(x, indices, axis);
        tz_dims along = tz_tensor_shape(x);
        along.at[axis] = tz_tensor_elements(indices);
        tz_put(results, "gather", gathered);
        tz_put(results, "take", tz_take(x, indices, axis));
        tz_put(results, "along",
               tz_gather_along(x, tz_broadcast(tz_expand_dims(indices, !axis), along), axis));
        tz_put(results, "set", tz_scatter_set(x, indices, tz_neg(gathered), axis));
        tz_put(results, "add", tz_scatter_add(x, indices, ones_like(gathered), axis));
        tz_put_group(out, axis ? "columns" : "rows", results);
    }
}

/* These get the indices as they are, with no counting from the end. */
static void index_windows(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *x = tz_get(in, "x");
    tz_tensor *indices = tz_expand_dims(tz_get(in, "indices"), 1);
    tz_tensor *zeros = tz_zeros(tz_tensor_dtype(indices), tz_tensor_shape(indices));
    tz_tensor *first = tz_concatenate((tz_tensor *[]){indices, zeros, indices}, 3, 0);
    tz_tensor *second = tz_concatenate((tz_tensor *[]){zeros, indices, indices}, 3, 0);
    tz_tensor *pairs = tz_concatenate((tz_tensor *[]){first, second}, 2, 1);
    tz_indexing indexing = {sizeof indexing, .window_axes = TZ_DIMS(1, 2), .indexed_axes = TZ_DIMS(0, 1),
                            .index_vector_axis = 1};
    tz_tensor *windows = tz_gather_general(x, pairs, TZ_DIMS(2, tz_tensor_shape(x).at[1] / 2), &indexing);
    tz_put(out, "gather", windows);
    tz_put(out, "set", tz_scatter_general(x, pairs, tz_neg(windows), TZ_SCATTER_SET, &indexing));
    tz_put(out, "add", tz_scatter_general(x, pairs, ones_like(windows), TZ_SCATTER_ADD, &indexing));
}

static void move_box(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_tensor *x = tz_get(in, "x");
    tz_tensor *starts[] = {tz_get(in, "indices"), tz_get(in, "indices")};
    tz_tensor *box = tz_dynamic_slice(x, starts, 2, TZ_DIMS(2, tz_tensor_shape(x).at[1] / 2));
    tz_put(out, "x", tz_dynamic_update_slice(x, tz_neg(box), starts, 2));
    tz_put(out, "box", box);
}

/* A trip for each index: one function of scalars if the table is small, and kernels otherwise. */
static void move_boxes(const tz_set *in, tz_set *out, void *user) {
    (void)user;
    tz_set *carry = tz_set_new();
    tz_set *rows = tz_set_new();
    tz_put(carry, "x", tz_get(in, "x"));
    tz_put(rows, "indices", tz_get(in, "indices"));
    tz_put_group(out, NULL, tz_scan(tz_function_new("box", move_box, NULL, NULL), carry, rows, NULL));
}

static void check(tz_callback *body, tz_dtype index_dtype, tz_dtype dtype, tz_dims shape) {
    uint64_t seed = 1;
    tz_scope_begin(NULL);
    tz_set *inputs = tz_set_new();
    tz_put(inputs, "x", small_numbers(&seed, dtype, shape, 50));
    tz_put(inputs, "indices", wild_indices(index_dtype, shape.at[0]));
    assert_engines_agree(tz_function_new("indexing", body, NULL, NULL), inputs,
                         (comparison){.label = tz_dtype_name(index_dtype)});
    tz_scope_end();
}

/* With elements of each size. */
static void check_each_dtype(tz_callback *body, tz_dims shape) {
    static const tz_dtype dtypes[] = {TZ_I8, TZ_F16, TZ_F32, TZ_F64, TZ_C128};
    for (tz_dtype index_dtype = TZ_I8; index_dtype <= TZ_U64; index_dtype++)
        for (int i = 0; i < COUNT_OF(dtypes); i++)
            check(body, index_dtype, dtypes[i], shape);
}

static void gathers_and_scatters_stay_inside(void **state) {
    (void)state;
    check_each_dtype(index_each_axis, TZ_DIMS(19, 19));
}

static void windows_stay_inside(void **state) {
    (void)state;
    check_each_dtype(index_windows, TZ_DIMS(ROWS, 19));
}

static void dynamic_slices_stay_inside(void **state) {
    (void)state;
    check_each_dtype(move_boxes, TZ_DIMS(3, 3));
    check_each_dtype(move_boxes, TZ_DIMS(ROWS, 301));
}

/* Its rows are prefetched, and threads share a scatter. */
static void a_large_table_is_never_left(void **state) {
    (void)state;
    check(index_each_axis, TZ_I32, TZ_F32, TZ_DIMS(513, 513));
    check(index_each_axis, TZ_U64, TZ_F32, TZ_DIMS(513, 513));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gathers_and_scatters_stay_inside),
        cmocka_unit_test(windows_stay_inside),
        cmocka_unit_test(dynamic_slices_stay_inside),
        cmocka_unit_test(a_large_table_is_never_left),
    };
    return cmocka_run_group_tests(tests, engines_open, engines_close);
}
