/* A tensor's text. */
#include "expect.h"
#include "suite.h"

#include <locale.h>
#include <string.h>

#define OPTIONS(...) (&(tz_text_options){sizeof(tz_text_options), __VA_ARGS__})

static const char *text_of(tz_tensor *x, const tz_text_options *options) {
    const char *text = NULL;
    EXPECT_OK(tz_tensor_text(x, options, &text, &reported));
    return text;
}

#define EXPECT_PRINTED(x, expected) assert_string_equal(text_of(x, NULL), expected)

TEST(elements) {
    EXPECT_PRINTED(literal("bool[2] 1 0"), "[true, false]");
    EXPECT_PRINTED(literal("i8[2] -128 7"), "[-128, 7]");
    EXPECT_PRINTED(literal("u64[] 18446744073709551615"), "18446744073709551615");
    EXPECT_PRINTED(literal("f32[6] 0.1 -0 16777216 1e30 -inf -nan"), "[0.1, -0, 16777216, 1e+30, -inf, nan]");
    EXPECT_PRINTED(literal("f64[2] 0.1 0.30000000000000004"), "[0.1, 0.30000000000000004]");
    EXPECT_PRINTED(literal("bf16[] 1.5"), "1.5");
    EXPECT_PRINTED(literal("c64[2] 1-0.1i 0+2i"), "[1-0.1j, 0+2j]");
    assert_string_equal(text_of(literal("f64[2] 3.14159 1000.5"), OPTIONS(.digits = 3)), "[3.14, 1e+03]");
}

TEST(a_row_a_line) {
    EXPECT_PRINTED(counting(TZ_I32, TZ_DIMS(2, 2, 2)), "[[[0, 1],\n  [2, 3]],\n [[4, 5],\n  [6, 7]]]");
    EXPECT_PRINTED(literal("f32[1000000,0]"), "[]");
}

TEST(a_layout_changes_nothing) {
    tz_tensor *x = counting(TZ_I32, TZ_DIMS(2, 2));
    EXPECT_OK(tz_tensor_set_layout(x, TZ_DIMS(1, 2), &reported));
    EXPECT_PRINTED(x, "[[0, 1],\n [2, 3]]");
}

TEST(a_large_tensor_is_summarised) {
    tz_tensor *x = tz_iota(TZ_I32, TZ_DIMS(1001), 0);
    EXPECT_PRINTED(x, "[0, 1, 2, ..., 998, 999, 1000]");
    EXPECT_PRINTED(tz_reshape(x, TZ_DIMS(1001, 1)), "[[0],\n [1],\n [2],\n ...,\n [998],\n [999],\n [1000]]");
    EXPECT_TEXT(text_of(tz_iota(TZ_I32, TZ_DIMS(200, 6), 1), NULL), "[[0, 1, 2, 3, 4, 5],\n");
    EXPECT_TEXT(text_of(x, OPTIONS(.complete = true)), "499, 500, 501");
    assert_null(strstr(text_of(tz_iota(TZ_I32, TZ_DIMS(1000), 0), NULL), "..."));
}

TEST(the_threads_locale_is_left_as_it_was) {
    locale_t users = newlocale(LC_ALL_MASK, "C.UTF-8", (locale_t)0);
    assert_non_null(users);
    uselocale(users);
    EXPECT_PRINTED(tz_scalar(0.5), "0.5");
    assert_ptr_equal(uselocale(LC_GLOBAL_LOCALE), users);
    freelocale(users);
}

TEST(failures) {
    const char *text = NULL;
    tz_tensor *x = tz_scalar(1);
    EXPECT_FAILURE(tz_tensor_text(NULL, NULL, &text, &reported), TZ_INVALID_ARGUMENT,
                   "tensor_text: a tensor is NULL");
    EXPECT_FAILURE(tz_tensor_text(x, NULL, NULL, &reported), TZ_INVALID_ARGUMENT, "out_text is NULL");
    EXPECT_FAILURE(tz_tensor_text(x, &(tz_text_options){0}, &text, &reported), TZ_INVALID_ARGUMENT, "size");
    EXPECT_FAILURE(tz_tensor_text(x, OPTIONS(.digits = 18), &text, &reported), TZ_INVALID_ARGUMENT,
                   "up to 17 digits, not 18");
    EXPECT_FAILURE(tz_tensor_text(literal("f32[2]"), NULL, &text, &reported), TZ_INVALID_STATE,
                   "placeholder");
    assert_null(text);
}
