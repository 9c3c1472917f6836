#include "expect.h"
#include "suite.h"

#include <string.h>

#define EINSUM(subscripts, ...) tz_einsum(subscripts, LIST(__VA_ARGS__))

static tz_tensor *matrix(int64_t rows, int64_t columns) {
    return counting(TZ_I32, TZ_DIMS(rows, columns));
}

TEST(one_operand) {
    EXPECT(EINSUM("ij", matrix(2, 3)), "i32[2,3] 0 1 2 3 4 5");
    EXPECT(EINSUM("aB", matrix(2, 3)), "i32[3,2] 0 3 1 4 2 5");
    EXPECT(EINSUM(" i j -> j ", matrix(2, 3)), "i32[3] 3 5 7");
    EXPECT(EINSUM("ii", matrix(3, 3)), "i32[] 12");
    EXPECT(EINSUM("iii->i", counting(TZ_I32, TZ_DIMS(2, 2, 2))), "i32[2] 0 7");
    EXPECT(EINSUM("iji->ij", counting(TZ_I32, TZ_DIMS(2, 2, 2))), "i32[2,2] 0 2 5 7");
    EXPECT(EINSUM("ii->i", literal("f32[2,2] 1 nan inf 2")), "f32[2] 1 2");
    EXPECT(EINSUM("", tz_scalar(2)), "f32[] 2");
}

TEST(products) {
    tz_tensor *v = literal("i32[2] 1 2");
    EXPECT_SAME(EINSUM("ij,jk", matrix(2, 3), matrix(3, 4)), tz_matmul(matrix(2, 3), matrix(3, 4)));
    EXPECT(EINSUM("i,j", v, v), "i32[2,2] 1 2 2 4");
    EXPECT(EINSUM("i,i,i->i", v, v, v), "i32[2] 1 8");
    EXPECT(EINSUM("i,ij,j", v, matrix(2, 2), v), "i32[] 18");
    EXPECT(EINSUM("i,jk->i", v, matrix(2, 2)), "i32[2] 6 12");
}

TEST(ellipses_and_axes_of_size_one_broadcast) {
    tz_tensor *a = counting(TZ_I32, TZ_DIMS(2, 1, 2, 3));
    tz_tensor *b = counting(TZ_I32, TZ_DIMS(4, 3, 2));
    EXPECT_SAME(EINSUM("...ij,...jk", a, b), tz_matmul(a, b));
    EXPECT(EINSUM("i...->...i", matrix(2, 2)), "i32[2,2] 0 2 1 3");
    EXPECT(EINSUM("...i->i", matrix(2, 2)), "i32[2] 2 4");
    EXPECT(EINSUM("i,i", literal("i32[1] 2"), literal("i32[3] 1 2 3")), "i32[] 12");
}

TEST(dtypes_and_empty_axes) {
    EXPECT(EINSUM("i,i", literal("i8[1] 2"), literal("c64[1] 1+2i")), "c64[] 2+4i");
    EXPECT(EINSUM(",i", tz_scalar(2), literal("f16[1] 3")), "f16[1] 6");
    EXPECT(EINSUM("ij,jk", matrix(1, 0), matrix(0, 2)), "i32[1,2] 0 0");
    EXPECT(EINSUM("ii", matrix(0, 0)), "i32[] 0");
    EXPECT(EINSUM("i,i->i", literal("i32[1] 2"), literal("i32[0]")), "i32[0]");
}

/* From left to right, each has a product too large to exist. */
TEST(the_order_keeps_products_small) {
    tz_tensor *tall = literal("f32[1000000000,2]");
    EXPECT_TYPE(EINSUM("ij,kj,k", tall, tall, literal("f32[1000000000]")), "f32[1000000000]");
    tz_tensor *thin = literal("f32[10000000,2]");
    EXPECT_TYPE(EINSUM("i,j,ik,jk", literal("f32[10000000]"), literal("f32[10000000]"), thin, thin), "f32[]");
}

TEST(many_operands) {
    enum { COUNT = 100 };
    char subscripts[3 * COUNT + 8] = "ij";
    tz_tensor *operands[COUNT] = {matrix(2, 2)};
    char *next = subscripts + 2;
    for (int i = 1; i < COUNT; i++) {
        next = stpcpy(next, i % 2 ? ",i" : ",j");
        operands[i] = literal(i % 2 ? "i32[2] 1 1" : "i32[2] 1 -1");
    }
    stpcpy(next, "->ji");
    EXPECT(tz_einsum(subscripts, operands, COUNT), "i32[2,2] 0 2 -1 -3");
}

TEST(malformed_subscripts) {
    tz_tensor *x = literal("f32[2,3]");
    EXPECT_INVALID(EINSUM(NULL, x), "einsum: its subscripts are NULL");
    EXPECT_INVALID(tz_einsum("", NULL, 0), "einsum: it needs at least one tensor");
    EXPECT_INVALID(EINSUM("i1", x), "einsum: \"i1\" has an unexpected character at offset 1");
    EXPECT_INVALID(EINSUM("i..j", x), "at offset 1");
    EXPECT_INVALID(EINSUM("...i...", x), "at offset 4");
    EXPECT_INVALID(EINSUM("ij-i", x), "at offset 2");
    EXPECT_INVALID(EINSUM("ij->i,j", x), "at offset 5");
    EXPECT_INVALID(EINSUM("i\xC3\xA9", x), "at offset 1");
    EXPECT_INVALID(EINSUM("ij,jk", x), "einsum: \"ij,jk\" is for more operands than the 1 given");
    EXPECT_INVALID(EINSUM("ij->", x, x), "fewer operands than the 2 given");
    EXPECT_INVALID(EINSUM("ij->ii", x), "einsum: the output of \"ij->ii\" has i twice");
    EXPECT_INVALID(EINSUM("ij->k", x), "has k though no operand does");
}

TEST(shapes_that_do_not_fit) {
    tz_tensor *x = literal("f32[2,3]");
    EXPECT_INVALID(EINSUM("ij,j", x, x), "einsum: \"ij,j\" does not fit operand 1, of shape [2,3]");
    EXPECT_INVALID(EINSUM("ij...k", x), "does not fit operand 0");
    EXPECT_INVALID(EINSUM("abcdefghijklmnopqrst...abcdefghijklmnopqrst", x), "does not fit operand 0");
    EXPECT_INVALID(EINSUM("ij,jk", x, x),
                   "einsum: in \"ij,jk\", axis 0 of operand 1, of shape [2,3], should have size 3");
    EXPECT_INVALID(EINSUM("ii", literal("f32[2,1]")),
                   "axis 1 of operand 0, of shape [2,1], should have size 2");
    EXPECT_INVALID(EINSUM("...,...", x, literal("f32[2]")), "should have size 3");
    tz_tensor *deep = literal("f32[1,1,1,1,1,1,1,1,1]");
    EXPECT_ERROR(EINSUM("abcdefghi,jklmnopqr", deep, deep), TZ_LIMIT_EXCEEDED, "has over 16 axes");
    tz_tensor *huge = literal("f32[1000000000]");
    EXPECT_ERROR(EINSUM("i,j", huge, huge), TZ_LIMIT_EXCEEDED,
                 "einsum: the size of f32[1000000000,1000000000]");
}
