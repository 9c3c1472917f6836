/* The structs and enums as they were released, which programs have built into them. These numbers never
 * change.
 *
 * A program may leave garbage in a struct's padding, so a new field must not go there: it goes after the
 * released size. It must add no padding either, because an older library would take garbage there for a field
 * that it lacks. */
#include "expect.h"
#include "suite.h"
#include "tenzr/mpi.h"

#include <string.h>

/* Only GCC can tell padding from fields. */
#if __has_builtin(__builtin_clear_padding)
static size_t count_zeros(const void *bytes, size_t count) {
    size_t zeros = 0;
    for (size_t i = 0; i < count; i++)
        zeros += ((const char *)bytes)[i] == 0;
    return zeros;
}

#define EXPECT_PADDING(type, bytes, padding)                                                                 \
    do {                                                                                                     \
        type fields;                                                                                         \
        memset(&fields, 1, sizeof fields);                                                                   \
        __builtin_clear_padding(&fields);                                                                    \
        assert_int_equal(count_zeros(&fields, bytes), padding);                                              \
        assert_int_equal(count_zeros(&fields, sizeof fields), padding);                                      \
    } while (0)
#else
#define EXPECT_PADDING(type, bytes, padding) (void)0
#endif

#define GROWING(type, bytes, padding, last_field, its_offset)                                                \
    assert_true(sizeof(type) >= (bytes) && offsetof(type, last_field) == (its_offset));                      \
    EXPECT_PADDING(type, bytes, padding)

#define FIXED(type, bytes, last_field, its_offset)                                                           \
    assert_true(sizeof(type) == (bytes) && offsetof(type, last_field) == (its_offset))

/* Each begins with its size, or is only ever lent by the library, one at a time. */
TEST(structs_grow_only_past_their_released_size) {
    GROWING(tz_ahead_options, 32, 7, with_main, 24);
    GROWING(tz_exchange, 64, 4, cancel, 56);
    GROWING(tz_communicator, 32, 0, user, 24);
    GROWING(tz_context_options, 128, 16, mesh, 120);
    GROWING(tz_memory_statistics, 72, 0, buffer_reuses, 64);
    GROWING(tz_convolution_options, 704, 27, channels_first, 696);
    GROWING(tz_scan_options, 24, 7, backward, 16);
    GROWING(tz_device, 16, 0, kind, 8);
    GROWING(tz_device_statistics, 32, 0, bytes_on_each_device, 24);
    GROWING(tz_port, 168, 12, donor, 160);
    GROWING(tz_host, 72, 4, communicator, 64);
    GROWING(tz_indexing, 696, 20, index_vector_axis, 688);
    GROWING(tz_step_time, 56, 0, bytes, 48);
    GROWING(tz_triangular_options, 16, 3, right_side, 12);
    GROWING(tz_load_options, 40, 7, as_test, 32);
    GROWING(tz_mpi_options, 24, 0, group, 16);
    GROWING(tz_batch_norm_options, 32, 7, channels_first, 24);
    GROWING(tz_attention_options, 32, 7, scale, 24);
    GROWING(tz_sgd_options, 48, 14, exempt, 40);
    GROWING(tz_adam_options, 56, 7, exempt, 48);
    GROWING(tz_schedule, 48, 4, end, 40);
    GROWING(tz_window, 824, 24, window_dilation, 688);
    GROWING(tz_op_definition, 104, 4, batch, 96);
    GROWING(tz_text_options, 16, 3, digits, 12);
}

/* Each is passed by value, in an array or inside another, or is written whole. */
TEST(other_structs_never_grow) {
    FIXED(tz_allocator, 24, user, 16);
    FIXED(tz_top_k_result, 16, indices, 8);
    FIXED(tz_lu_result, 24, u, 16);
    FIXED(tz_qr_result, 16, r, 8);
    FIXED(tz_svd_result, 24, vh, 16);
    FIXED(tz_eigh_result, 16, vectors, 8);
    FIXED(tz_emit_value, 16, type, 8);
    FIXED(tz_array, 152, data, 144);
    FIXED(tz_error, 1024, column, 1020);
    FIXED(tz_dims, 136, at, 8);
}

TEST(enums_grow_only_at_their_ends) {
    assert_int_equal(TZ_SCATTER_ADD, 1);
    assert_int_equal(TZ_DESCENDING, 1);
    assert_int_equal(TZ_STAGE_TOY_OPTIMIZED, 8);
    assert_int_equal(TZ_ARCHIVE_SAFETENSORS, 2);
    assert_int_equal(TZ_OP_CUSTOM, 96);
    assert_int_equal(TZ_PADDING_SAME, 1);
    assert_int_equal(TZ_HE_UNIFORM, 5);
    assert_int_equal(TZ_DECAY_INVERSE_ROOT, 4);
    assert_int_equal(TZ_MIN, 3);
    assert_int_equal(TZ_CATEGORY_VIEW, 7);
    assert_int_equal(TZ_DEVICE_ERROR, 12);
    assert_int_equal(TZ_C128, 14);
}
