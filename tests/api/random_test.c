/* Random numbers. The expected values are those of jax.random. */
#include "expect.h"
#include "suite.h"

#include <math.h>

static tz_tensor *key(void) {
    return tz_random_key(42);
}

TEST(keys) {
    EXPECT(tz_random_key(0x123456789ABCDEF), "u32[2] 0x1234567 0x89ABCDEF");
    EXPECT(tz_random_split(key(), 3),
           "u32[3,2] 1832780943 270669613 64467757 2916123636 2465931498 255383827");
    EXPECT(tz_random_split(key(), 0), "u32[0,2]");
    EXPECT(tz_random_fold_in(key(), literal("i32[] 7")), "u32[2] 2547012911 1371500959");
    EXPECT(tz_random_fold_in(key(), tz_integer(0x500000007)), "u32[2] 2547012911 1371500959");
    EXPECT(tz_random_fold_in(key(), tz_integer(-1)), "u32[2] 2398536845 3890976714");
}

TEST(bits) {
    EXPECT(tz_random_bits(key(), TZ_U8, TZ_DIMS(4)), "u8[4] 162 217 249 215");
    EXPECT(tz_random_bits(key(), TZ_U16, TZ_NO_DIMS), "u16[] 5026");
    EXPECT(tz_random_bits(key(), TZ_U32, TZ_DIMS(2, 2)),
           "u32[2,2] 2098992034 2919706841 2646866425 2409546199");
    EXPECT(tz_random_bits(key(), TZ_U64, TZ_DIMS(3)),
           "u64[3] 7871734211187709741 276886910877598708 10591095138341673235");
}

TEST(uniform) {
    EXPECT(tz_random_uniform(key(), TZ_F16, TZ_DIMS(3)), "f16[3] 0.076171875 0.1904296875 0.9755859375");
    EXPECT(tz_random_uniform(key(), TZ_BF16, TZ_DIMS(3)), "bf16[3] 0.6328125 0.84375 0.96875");
    EXPECT(tz_random_uniform(key(), TZ_F32, TZ_DIMS(2)), "f32[2] 0.48870956897735596 0.6797971725463867");
    EXPECT(tz_random_uniform(key(), TZ_F64, TZ_DIMS(2)), "f64[2] 0.4267275666499091 0.015010069515314584");
}

TEST(normal) {
    EXPECT_NEAR(tz_random_normal(key(), TZ_F16, TZ_DIMS(3)), "f16[3] -1.4296875 -0.87548828125 1.974609375");
    EXPECT_NEAR(tz_random_normal(key(), TZ_BF16, TZ_DIMS(3)), "bf16[3] 0.34375 1.015625 1.890625");
    EXPECT_NEAR(tz_random_normal(key(), TZ_F32, TZ_DIMS(3)), "f32[3] -0.028304616 0.46713185 0.29570296");
    EXPECT_NEAR(tz_random_normal(key(), TZ_F64, TZ_DIMS(2)),
                "f64[2] -0.18471174528191162 -2.169824560397754");
}

/* This reaches the tails, which a few samples do not. */
TEST(a_normal_number_is_the_quantile_of_its_uniform_one) {
    static number uniforms[MOST_ELEMENTS];
    static number normals[MOST_ELEMENTS];
    for (tz_dtype dtype = TZ_F32; dtype <= TZ_F64; dtype++) {
        long double quarter_step = dtype == TZ_F32 ? 0x1p-25 : 0x1p-54;
        read_numbers(tz_random_uniform(key(), dtype, TZ_DIMS(MOST_ELEMENTS)), uniforms);
        read_numbers(tz_random_normal(key(), dtype, TZ_DIMS(MOST_ELEMENTS)), normals);
        for (int i = 0; i < MOST_ELEMENTS; i++) {
            long double probability = erfcl(-normals[i].real / sqrtl(2)) / 2;
            assert_true(fabsl(probability - uniforms[i].real - quarter_step) <= 8 * quarter_step);
        }
    }
}

/* A draw is the quantile of the uniform one with the same key. */
static void expect_quantiles(double low, double high) {
    enum { COUNT = 500 };
    double uniform[COUNT], drawn[COUNT];
    EXPECT_OK(tz_read(tz_random_uniform(key(), TZ_F64, TZ_DIMS(COUNT)), uniform, sizeof uniform, &reported));
    EXPECT_OK(tz_read(tz_random_truncated_normal(key(), TZ_F64, TZ_DIMS(COUNT), low, high), drawn,
                      sizeof drawn, &reported));
    double scale = low > 0 ? M_SQRT1_2 : -M_SQRT1_2;
    double first = erfc(low * scale), last = erfc(high * scale);
    for (int i = 0; i < COUNT; i++)
        assert_true(fabs((erfc(drawn[i] * scale) - first) / (last - first) - uniform[i]) < 1e-11);
}

TEST(truncated_normal_in_the_tails) {
    static const double bounds[][2] = {{1.9, 3}, {2, INFINITY}, {2, 2.1},
                                       {8, 9},   {9, INFINITY}, {35, INFINITY}};
    for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++) {
        expect_quantiles(bounds[i][0], bounds[i][1]);
        expect_quantiles(-bounds[i][1], -bounds[i][0]);
    }
    EXPECT_INVALID(tz_random_truncated_normal(key(), TZ_F64, TZ_NO_DIMS, 36, 37), "over 35 deviations");
}

/* So many draws of so few bits reach both ends of the uniform ones. */
TEST(truncated_normal_stays_away_from_an_infinite_bound) {
    static const double bounds[][2] = {{-INFINITY, 0}, {1, INFINITY}, {-INFINITY, -6}, {6, INFINITY}};
    for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++) {
        tz_tensor *drawn =
            tz_random_truncated_normal(key(), TZ_BF16, TZ_DIMS(4000), bounds[i][0], bounds[i][1]);
        EXPECT(tz_all(tz_less(tz_abs(drawn), tz_scalar(8)), TZ_NO_DIMS, false), "bool[] 1");
    }
}

TEST(truncated_normal) {
    EXPECT_NEAR(tz_random_truncated_normal(key(), TZ_F32, TZ_DIMS(3), -2, 2),
                "f32[3] -0.027016498 0.44438082 0.28187707");
    EXPECT_NEAR(tz_random_truncated_normal(key(), TZ_F32, TZ_DIMS(3), 1, INFINITY),
                "f32[3] 1.3975848 1.6371279 1.5474238");
    tz_tensor *coarse = tz_random_truncated_normal(key(), TZ_BF16, TZ_DIMS(4000), 1, 2);
    EXPECT(tz_min(coarse, TZ_NO_DIMS, false), "bf16[] 1.0078125");
    EXPECT(tz_less(tz_max(coarse, TZ_NO_DIMS, false), tz_scalar(2)), "bool[] 1");
    EXPECT_INVALID(tz_random_truncated_normal(key(), TZ_F32, TZ_DIMS(3), 1, 1), "not below");
    EXPECT_INVALID(tz_random_truncated_normal(key(), TZ_F32, TZ_DIMS(3), NAN, 1), "not below");
    EXPECT_INVALID(tz_random_truncated_normal(key(), TZ_I32, TZ_DIMS(3), 0, 1), "not defined for i32[3]");
}

TEST(bernoulli) {
    EXPECT(tz_random_bernoulli(key(), tz_scalar(0.6), TZ_DIMS(8)), "bool[8] 1 0 0 1 1 1 1 0");
    EXPECT(tz_random_bernoulli(key(), literal("f32[3] 0 0.5 1"), TZ_DIMS(2, 3)), "bool[2,3] 0 0 1 0 1 1");
    EXPECT(tz_random_bernoulli(key(), tz_integer(1), TZ_DIMS(2)), "bool[2] 1 1");
    EXPECT_INVALID(tz_random_bernoulli(key(), literal("i32[]"), TZ_DIMS(2)), "not defined for i32");
    EXPECT_INVALID(tz_random_bernoulli(key(), literal("f32[3]"), TZ_DIMS(2)), "random_bernoulli: shape [3]");
    EXPECT_INVALID(tz_random_bernoulli(key(), NULL, TZ_DIMS(2)), "random_bernoulli: a tensor is NULL");
}

TEST(integers) {
    EXPECT(tz_random_integers(key(), TZ_I32, TZ_DIMS(6), -5, 5), "i32[6] -1 -1 -4 4 4 4");
    EXPECT(tz_random_integers(key(), TZ_U8, TZ_DIMS(4), 0, 256), "u8[4] 196 18 183 193");
    EXPECT(tz_random_integers(key(), TZ_I64, TZ_NO_DIMS, -7, -6), "i64[] -7");
    EXPECT(tz_random_integers(key(), TZ_I32, TZ_DIMS(0), 0, 2), "i32[0]");
    EXPECT_INVALID(tz_random_integers(key(), TZ_I32, TZ_DIMS(1), 3, 3),
                   "random_integers: the range from 3 to 3");
    EXPECT_INVALID(tz_random_integers(key(), TZ_I8, TZ_DIMS(1), 0, 129), "does not fit in i8");
    EXPECT_INVALID(tz_random_integers(key(), TZ_U64, TZ_DIMS(1), -1, 1), "does not fit in u64");
    EXPECT_INVALID(tz_random_integers(key(), TZ_F32, TZ_DIMS(1), 0, 1), "not defined for f32[1]");
}

TEST(chances_of_16_bits_are_decided_in_32) {
    for (tz_dtype dtype = TZ_F16; dtype <= TZ_BF16; dtype++) {
        EXPECT_SAME(tz_random_categorical(key(), tz_zeros(dtype, TZ_DIMS(8, 5000)), 1),
                    tz_random_categorical(key(), tz_zeros(TZ_F32, TZ_DIMS(8, 5000)), 1));
        tz_tensor *rare = tz_random_bernoulli(key(), tz_full(dtype, TZ_NO_DIMS, 1e-7), TZ_DIMS(10000));
        EXPECT(tz_any(rare, TZ_NO_DIMS, false), "bool[] 0");
    }
}

TEST(categorical) {
    tz_tensor *logits = tz_broadcast(literal("f32[4] 0 1 -inf 0.5"), TZ_DIMS(8, 4));
    EXPECT(tz_random_categorical(key(), logits, -1), "i32[8] 1 3 1 1 3 3 1 1");
    EXPECT(tz_random_categorical(key(), literal("f32[0,2]"), 1), "i32[0]");
    EXPECT_INVALID(tz_random_categorical(key(), literal("f32[0,2]"), 0),
                   "random_categorical: axes [0] of shape [0,2] have no elements");
    EXPECT_INVALID(tz_random_categorical(key(), literal("i32[2]"), 0), "not defined for i32[2]");
    EXPECT_INVALID(tz_random_categorical(key(), logits, 2), "random_categorical: axis 2");
}

TEST(permutation) {
    EXPECT(tz_random_permutation(key(), 10), "i32[10] 7 4 2 5 3 6 8 9 0 1");
    EXPECT(tz_random_permutation(key(), 1), "i32[1] 0");
    EXPECT(tz_random_permutation(key(), 0), "i32[0]");
    tz_tensor *shuffled_twice = tz_random_permutation(key(), 2000);
    EXPECT_SAME(tz_sort(shuffled_twice, 0, TZ_ASCENDING), counting(TZ_I32, TZ_DIMS(2000)));
    EXPECT(tz_slice(shuffled_twice, TZ_DIMS(0), TZ_DIMS(6), TZ_NO_DIMS), "i32[6] 1474 815 539 874 1693 84");
}

TEST(a_bad_key_dtype_or_count_is_an_error) {
    EXPECT_INVALID(tz_random_bits(literal("i32[2]"), TZ_U32, TZ_DIMS(1)), "should be u32[2]");
    EXPECT_INVALID(tz_random_bits(key(), TZ_I32, TZ_DIMS(1)), "random_bits");
    EXPECT_INVALID(tz_random_uniform(key(), TZ_I32, TZ_DIMS(1)), "random_uniform");
    EXPECT_INVALID(tz_random_normal(key(), TZ_C64, TZ_DIMS(1)), "random_normal");
    EXPECT_INVALID(tz_random_fold_in(key(), tz_scalar(1)), "integer scalar");
    EXPECT_INVALID(tz_random_split(key(), -1), "negative");
    EXPECT_ERROR(tz_random_permutation(key(), INT64_C(1) << 31), TZ_LIMIT_EXCEEDED, "i32");
}
