/* Linear algebra and Fourier transforms. tests/jax/library_test.py compares larger cases with JAX. */
#include "expect.h"
#include "suite.h"

#define NONE TZ_NO_DIMS
#define TRIANGULAR(...) (&(tz_triangular_options){sizeof(tz_triangular_options), __VA_ARGS__})

static const tz_dtype dtypes[] = {TZ_F32, TZ_F64, TZ_C64, TZ_C128};

static tz_tensor *noise(tz_dtype dtype, tz_dims shape, int seed) {
    tz_tensor *parts[2];
    for (int i = 0; i < 2; i++)
        parts[i] = tz_random_normal(tz_random_key((uint64_t)seed * 2 + (uint64_t)i), TZ_F64, shape);
    return tz_convert(tz_complex(parts[0], parts[1]), dtype);
}

static tz_tensor *adjoint(tz_tensor *a) {
    return tz_conj(tz_einsum("...ji", &a, 1));
}

static tz_tensor *scaled_columns(tz_tensor *a, tz_tensor *scales) {
    return tz_mul(a, tz_expand_dims(scales, -2));
}

/* For results of about 1, whose small elements are as far off as the large ones. */
static tz_tensor *agree(tz_tensor *a, tz_tensor *b) {
    tz_tensor *distance = tz_abs(tz_sub(a, b));
    return tz_all(tz_less(distance, tz_scalar(tz_tensor_dtype(distance) == TZ_F32 ? 1e-4 : 1e-12)), NONE,
                  false);
}

#define EXPECT_AGREE(a, b) EXPECT(agree(a, b), "bool[] 1")

TEST(solve) {
    tz_tensor *a = literal("i32[3,3] 0 0 2 4 0 0 0 1 1");
    EXPECT(tz_solve(a, literal("i32[3] 6 4 5")), "f32[3] 1 2 3");
    EXPECT(tz_solve(a, literal("f64[2,3,1] 6 4 5 2 4 2")), "f64[2,3,1] 1 2 3 1 1 1");
    EXPECT(tz_solve(literal("f16[2,1,1] 2 0"), literal("f16[1] 1")), "f32[2,1] 0.5 inf");
    EXPECT(tz_solve(literal("f32[0,0]"), literal("f32[0]")), "f32[0]");
    EXPECT(tz_solve(a, literal("f32[3,0]")), "f32[3,0]");
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        a = noise(dtypes[i], TZ_DIMS(2, 9, 9), 1);
        tz_tensor *b = noise(dtypes[i], TZ_DIMS(3, 1, 9, 2), 2);
        EXPECT_AGREE(tz_matmul(a, tz_solve(a, b)), b);
    }
}

TEST(triangular_solve) {
    tz_tensor *a = literal("f32[2,2] 2 1 3 4");
    tz_tensor *b = literal("f32[2] 4 8");
    EXPECT(tz_triangular_solve(a, b, NULL), "f32[2] 1 2");
    EXPECT(tz_triangular_solve(a, b, TRIANGULAR(.lower = true)), "f32[2] 2 0.5");
    EXPECT(tz_triangular_solve(a, b, TRIANGULAR(.unit_diagonal = true)), "f32[2] -4 8");
    EXPECT(tz_triangular_solve(a, b, TRIANGULAR(.transpose = true)), "f32[2] 2 1.5");
    EXPECT(tz_triangular_solve(a, b, TRIANGULAR(.right_side = true)), "f32[2] 2 1.5");
    EXPECT_NEAR(
        tz_triangular_solve(literal("c64[1,1] 1+1i"), literal("f32[1] 2"), TRIANGULAR(.conjugate = true)),
        "c64[1] 1+1i");
}

TEST(systems_that_do_not_fit) {
    tz_tensor *a = literal("f32[2,3,3]");
    EXPECT_INVALID(tz_solve(literal("f32[3]"), a), "solve: f32[3] has fewer than 2 axes");
    EXPECT_INVALID(tz_solve(literal("f32[3,2]"), a), "solve: the matrices of shape [3,2] are not square");
    EXPECT_INVALID(tz_solve(a, literal("f32[2,3]")),
                   "solve: with shape [2,3,3] on the left, shape [2,3] should have 3 rows");
    EXPECT_INVALID(tz_solve(a, tz_scalar(1)), "shape [] should have 3 rows");
    EXPECT_INVALID(tz_solve(a, literal("f32[4,3,1]")), "solve: shapes [2] and [4]");
    EXPECT_INVALID(tz_triangular_solve(a, literal("f32[3,2]"), TRIANGULAR(.right_side = true)),
                   "triangular_solve: with shape [2,3,3] on the right, shape [3,2] should have 3 columns");
    EXPECT_INVALID(tz_triangular_solve(a, a, &(tz_triangular_options){0}), "the size of its options");
}

TEST(cholesky) {
    EXPECT(tz_cholesky(literal("i32[2,2,2] 4 0 4 10 1 2 2 1")), "f32[2,2,2] 2 0 1 3 nan 0 nan nan");
    EXPECT_AGREE(tz_cholesky(literal("c128[2,2] 4 0-2i 0+2i 10")), literal("c128[2,2] 2 0 0+1i 3"));
    EXPECT(tz_cholesky(literal("f32[0,0]")), "f32[0,0]");
    EXPECT_INVALID(tz_cholesky(literal("f32[2,3]")), "cholesky: the matrices of shape [2,3] are not square");
}

TEST(lu) {
    tz_lu_result lu = tz_lu(literal("f32[3,2] 1 5 4 4 2 3"));
    EXPECT(lu.permutation, "i32[3] 1 0 2");
    EXPECT(lu.l, "f32[3,2] 1 0 0.25 1 0.5 0.25");
    EXPECT(lu.u, "f32[2,2] 4 4 0 4");
    EXPECT(tz_lu(literal("f32[2,3,3] 0 0 1 1 0 0 0 1 0 0 1 0 0 0 1 1 0 0")).permutation,
           "i32[2,3] 1 2 0 2 0 1");
    EXPECT(tz_lu(literal("f32[2,0]")).permutation, "i32[2] 0 1");
    EXPECT(tz_lu(literal("f32[0,2,2]")).permutation, "i32[0,2]");
    EXPECT_INVALID(tz_lu(literal("f32[2]")).u, "lu: f32[2] has fewer than 2 axes");
}

TEST(qr_and_svd_multiply_out) {
    for (int i = 0; i < 2 * COUNT_OF(dtypes); i++) {
        tz_tensor *a = noise(dtypes[i / 2], i % 2 ? TZ_DIMS(2, 3, 5) : TZ_DIMS(2, 5, 3), i);
        for (int full = 0; full < 2; full++) {
            tz_qr_result qr = tz_qr(a, full);
            int64_t inner = full && i % 2 == 0 ? 5 : 3;
            EXPECT_AGREE(tz_matmul(qr.q, tz_triu(qr.r, 0)), a);
            EXPECT_AGREE(tz_matmul(adjoint(qr.q), qr.q), tz_eye(TZ_I32, inner, inner));
        }
        tz_svd_result svd = tz_svd(a, false);
        EXPECT_AGREE(tz_matmul(scaled_columns(svd.u, svd.s), svd.vh), a);
        EXPECT_AGREE(tz_singular_values(a), svd.s);
    }
    EXPECT_NEAR(tz_singular_values(literal("i32[2,2] 0 -2 3 0")), "f32[2] 3 2");
    EXPECT_TYPE(tz_svd(literal("c64[5,3]"), true).u, "c64[5,5]");
    EXPECT_INVALID(tz_qr(literal("f32[2]"), false).r, "qr: f32[2] has fewer than 2 axes");
    EXPECT_INVALID(tz_svd(literal("f32[2]"), false).vh, "svd: f32[2] has fewer than 2 axes");
}

TEST(eigh) {
    EXPECT_NEAR(tz_eigh(literal("f32[2,2] 2 0 2 2")).values, "f32[2] 1 3");
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        tz_tensor *a = noise(dtypes[i], TZ_DIMS(2, 4, 4), i);
        a = tz_add(a, adjoint(a));
        tz_eigh_result eigh = tz_eigh(a);
        EXPECT_AGREE(tz_matmul(scaled_columns(eigh.vectors, eigh.values), adjoint(eigh.vectors)), a);
    }
    EXPECT_INVALID(tz_eigh(literal("f32[2,3]")).vectors, "eigh: the matrices of shape [2,3] are not square");
}

TEST(a_failure_spoils_only_its_own_matrix) {
    tz_tensor *a = literal("f32[2,2,2] nan 1 1 1 2 0 0 1");
    EXPECT(tz_svd(a, false).s, "f32[2,2] nan nan 2 1");
    EXPECT(tz_abs(tz_svd(a, true).u), "f32[2,2,2] nan nan nan nan 1 0 0 1");
    EXPECT(tz_eigh(a).values, "f32[2,2] nan nan 1 2");
}

TEST(empty_matrices) {
    tz_tensor *a = literal("f32[1,2,0]");
    EXPECT(tz_qr(a, false).r, "f32[1,0,0]");
    EXPECT(tz_qr(a, true).q, "f32[1,2,2] 1 0 0 1");
    EXPECT(tz_svd(a, true).u, "f32[1,2,2] 1 0 0 1");
    EXPECT(tz_singular_values(literal("c64[0,2]")), "f32[0]");
    EXPECT(tz_svd(literal("f32[0,3,2]"), false).u, "f32[0,3,2]");
    EXPECT(tz_eigh(literal("f32[2,0,0]")).values, "f32[2,0]");
}

TEST(fourier_transforms) {
    tz_tensor *x = literal("i32[4] 1 2 3 4");
    EXPECT_NEAR(tz_fft(x, NONE), "c64[4] 10 -2+2i -2 -2-2i");
    EXPECT_NEAR(tz_ifft(tz_fft(x, NONE), NONE), "c64[4] 1 2 3 4");
    EXPECT_NEAR(tz_rfft(x, NONE), "c64[3] 10 -2+2i -2");
    EXPECT_NEAR(tz_irfft(tz_rfft(x, NONE), NONE, 0), "f32[4] 1 2 3 4");
    EXPECT_NEAR(tz_irfft(literal("f64[1] 6"), NONE, 3), "f64[3] 2 2 2");
    EXPECT_NEAR(tz_fft(literal("f64[2,2] 1 2 3 5"), TZ_DIMS(0)), "c128[2,2] 4 7 -2 -3");
    EXPECT(tz_rfft(literal("f32[0,4]"), TZ_DIMS(-1)), "c64[0,3]");
    x = noise(TZ_F64, TZ_DIMS(5, 2, 3, 2, 2), 0);
    tz_dims axes = TZ_DIMS(3, 1, 2, 4, 0);
    EXPECT_AGREE(tz_irfft(tz_rfft(x, axes), axes, 5), x);
}

TEST(signals_that_cannot_be_transformed) {
    tz_tensor *x = literal("c64[2,1]");
    EXPECT_INVALID(tz_fft(x, TZ_DIMS(2)), "fft: [2] are not distinct axes of shape [2,1]");
    EXPECT_INVALID(tz_ifft(literal("f32[2,0]"), TZ_DIMS(1)),
                   "ifft: shape [2,0] has nothing to transform on axes [1]");
    EXPECT_INVALID(tz_fft(tz_scalar(1), NONE), "nothing to transform");
    EXPECT_INVALID(tz_rfft(x, NONE), "rfft: it takes real numbers, not c64[2,1]");
    EXPECT_INVALID(tz_irfft(x, NONE, 0), "irfft: shape [2,1] cannot give a signal of length 0");
    EXPECT_INVALID(tz_irfft(x, NONE, INT64_MAX), "cannot give a signal");
}
