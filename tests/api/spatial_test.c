/* Convolution layers and pooling. */
#include "expect.h"
#include "suite.h"

#define OPTIONS(...)                                                                                         \
    &(tz_convolution_options) {                                                                              \
        sizeof(tz_convolution_options), __VA_ARGS__                                                          \
    }
#define NONE TZ_NO_DIMS
#define SAME TZ_PADDING_SAME
#define VALID TZ_PADDING_VALID

TEST(same_padding_puts_an_odd_element_at_the_end) {
    tz_tensor *x = literal("f32[1,4,1] 1 2 3 4");
    tz_tensor *kernel = literal("f32[2,1,1] 10 1");
    EXPECT(tz_convolution_layer(x, kernel, literal("f32[1] 100"), VALID, NULL), "f32[1,3,1] 112 123 134");
    EXPECT(tz_convolution_layer(x, kernel, NULL, SAME, NULL), "f32[1,4,1] 12 23 34 40");
    EXPECT(tz_convolution_layer(x, kernel, NULL, SAME, OPTIONS(.strides = TZ_DIMS(3))), "f32[1,2,1] 12 40");
    EXPECT(tz_convolution_layer(x, kernel, NULL, SAME, OPTIONS(.kernel_dilation = TZ_DIMS(2))),
           "f32[1,4,1] 2 13 24 30");
    EXPECT(tz_convolution_layer(literal("f32[1,1,1] 2"), literal("f32[3,1,1] 1 2 3"), NULL, SAME, NULL),
           "f32[1,1,1] 4");
    EXPECT(tz_convolution_layer(literal("f32[1,0,1]"), kernel, NULL, SAME, NULL), "f32[1,0,1]");
}

TEST(a_bias_follows_the_channels) {
    EXPECT(tz_convolution_layer(literal("f32[1,1,2] 1 2"), literal("f32[2,1,2] 1 1 1 0"),
                                literal("f32[2] 10 20"), SAME, OPTIONS(.channels_first = true)),
           "f32[1,2,2] 13 12 21 22");
}

TEST(a_convolution_layer_refuses_what_does_not_fit) {
    tz_tensor *x = literal("f32[1,4,2]");
    tz_tensor *kernel = literal("f32[3,2,5]");
    EXPECT_INVALID(tz_convolution_layer(NULL, kernel, NULL, SAME, NULL),
                   "convolution_layer: a tensor is NULL");
    EXPECT_INVALID(tz_convolution_layer(x, literal("f32[2,5]"), NULL, SAME, NULL), "need the same rank");
    EXPECT_INVALID(tz_convolution_layer(x, kernel, NULL, SAME, OPTIONS(.strides = TZ_DIMS(0))),
                   "convolution");
    EXPECT_INVALID(tz_convolution_layer(x, kernel, literal("f32[2]"), SAME, NULL),
                   "the bias is f32[2], but f32[3,2,5] needs one of shape [5]");
    EXPECT_INVALID(tz_convolution_layer(x, kernel, NULL, (tz_padding)2, NULL), "2 is not a padding");
    EXPECT_INVALID(tz_convolution_layer(x, kernel, NULL, SAME, OPTIONS(.padding_low = TZ_DIMS(1))),
                   "no other padding");
    EXPECT_INVALID(tz_convolution_layer(x, kernel, NULL, SAME, OPTIONS(.input_dilation = TZ_DIMS(2))),
                   "no input dilation");
}

TEST(pools_leave_their_padding_out) {
    tz_tensor *x = literal("i8[1,5,1] -1 -3 -8 -4 -6");
    EXPECT(tz_max_pool(x, TZ_DIMS(2), NONE, VALID), "i8[1,2,1] -1 -4");
    EXPECT(tz_max_pool(x, TZ_DIMS(2), NONE, SAME), "i8[1,3,1] -1 -4 -6");
    EXPECT(tz_average_pool(x, TZ_DIMS(2), NONE, VALID), "f32[1,2,1] -2 -6");
    EXPECT_NEAR(tz_average_pool(x, TZ_DIMS(3), TZ_DIMS(1), SAME), "f32[1,5,1] -2 -4 -5 -6 -5");
    EXPECT(tz_max_pool(x, TZ_DIMS(6), NONE, VALID), "i8[1,0,1]");
}

TEST(pools_keep_images_and_features_apart) {
    tz_tensor *x = counting(TZ_F16, TZ_DIMS(2, 2, 2, 2));
    EXPECT(tz_max_pool(x, TZ_DIMS(2, 2), NONE, VALID), "f16[2,1,1,2] 6 7 14 15");
    EXPECT(tz_average_pool(x, TZ_DIMS(2, 2), NONE, SAME), "f16[2,1,1,2] 3 4 11 12");
    EXPECT(tz_average_pool(literal("f16[1,2,1] 60000 60000"), TZ_DIMS(2), NONE, VALID), "f16[1,1,1] 60000");
}

TEST(pools_refuse_what_does_not_fit) {
    tz_tensor *x = literal("f32[1,4,4,2]");
    EXPECT_INVALID(
        tz_max_pool(x, TZ_DIMS(2), NONE, SAME),
        "max_pool: window [2] and strides [2] need a positive size for each axis of f32[1,4,4,2] but");
    EXPECT_INVALID(tz_average_pool(x, TZ_DIMS(2, 2), TZ_DIMS(1, 0), SAME),
                   "average_pool: window [2,2] and strides [1,0]");
    EXPECT_INVALID(tz_max_pool(x, TZ_DIMS(2, INT64_MAX), NONE, SAME), "a positive size");
    EXPECT_INVALID(tz_max_pool(literal("f32[4]"), NONE, NONE, SAME), "each axis of f32[4]");
    EXPECT_INVALID(tz_max_pool(x, TZ_DIMS(2, 2), NONE, (tz_padding)-1), "-1 is not a padding");
    EXPECT_INVALID(tz_average_pool(NULL, TZ_DIMS(2, 2), NONE, SAME), "a tensor is NULL");
}
