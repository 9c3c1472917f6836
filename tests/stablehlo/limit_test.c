/* Text past a limit is refused by that limit's name, before a small memory or the stack runs out. */
#include "api/suite.h"
#include "programs.h"

#include <stdio.h>
#include <string.h>

static char buffer[1 << 20];

#define EXPECT_LIMIT(text, part)                                                                             \
    EXPECT_FAILURE(load_capped(text, strlen(text), NULL), TZ_LIMIT_EXCEEDED, part)

/* Each function calls the next `calls` times. */
static const char *chain(int length, int calls) {
    char *out = buffer;
    for (int i = 0; i <= length; i++) {
        out += i ? snprintf(out, 64, "func.func @f%d() {", i) : snprintf(out, 64, "func.func @main() {");
        for (int j = 0; j < calls && i < length; j++)
            out += snprintf(out, 64, "call @f%d() : () -> ()\n", i + 1);
        out = stpcpy(out, "return }\n");
    }
    return buffer;
}

TEST(calls) {
    EXPECT_OK(tz_function_status(parse(chain(63, 1)), &reported));
    EXPECT_LIMIT(chain(64, 1), "deeper than the limit of 64");
    EXPECT_LIMIT(chain(500, 1), "deeper than the limit of 64");
    EXPECT_LIMIT(chain(50, 2), "more ops than the limit of 16777216");
    EXPECT_REFUSAL("func.func @main() { call @main() : () -> ()\nreturn }", TZ_UNSUPPORTED,
                   "@main calls itself");
}

static const char *repeated(const char *first, const char *each, int count, const char *last) {
    char *out = stpcpy(buffer, first);
    for (int i = 0; i < count; i++)
        out = stpcpy(out, each);
    stpcpy(out, last);
    return buffer;
}

TEST(nesting) {
    static const char *const openings[][2] = {
        {"#a = ", "["},       {"#a = ", "{a = "},   {"!t = ", "tuple<"}, {"!t = ", "tensor<"},
        {"!t = ", "() -> ("}, {"", "\"a.b\"() ({"}, {"", "module {"},    {"{-# ", "a: {"}};
    for (int i = 0; i < COUNT_OF(openings); i++)
        EXPECT_LIMIT(repeated(openings[i][0], openings[i][1], 50000, ""),
                     "nests deeper than the limit of 64");
}

TEST(ranks_and_sizes) {
    static const char start[] = "func.func @main(%x: tensor<";
    EXPECT_OK(tz_function_status(parse(repeated(start, "8x", 16, "i8>) { return }")), &reported));
    EXPECT_LIMIT(repeated(start, "8x", 16, "i16>) { return }"), "limit of 2^48 bytes");
    EXPECT_LIMIT(repeated(start, "1x", 17, "i8>) { return }"), "more axes than the limit of 16");
    EXPECT_LIMIT(repeated(start, "9", 30, "xi8>) { return }"), "this size is over the limit of 2^48");
    EXPECT_LIMIT("#a = dense<0> : tensor<99999999x99999999x99999999xi8>", "limit of 2^48 bytes");
    EXPECT_LIMIT(repeated("#a = 0.", "1", 2000, ""), "longer than the limit of 1024 digits");
}

/* Each alias is a pair of the one before it. */
static char *doubled(const char *first, int count) {
    char *out = buffer + snprintf(buffer, 64, "!t0 = %s\n", first);
    for (int i = 0; i < count; i++)
        out += snprintf(out, 64, "!t%d = tuple<!t%d, !t%d>\n", i + 1, i, i);
    return out;
}

TEST(tuples) {
    doubled("tensor<f32>", 50);
    EXPECT_LIMIT(buffer, "this tuple is over the limit of 1048576 members");
    doubled("tuple<>", 50);
    EXPECT_LIMIT(buffer, "this tuple is over the limit of 1048576 members");

    char *out = stpcpy(doubled("tuple<>", 18), "func.func @main() {\n");
    for (int i = 0; i < 100; i++)
        out = stpcpy(out, "\"stablehlo.tuple\"() : () -> !t18\n");
    stpcpy(out, "return }");
    EXPECT_LIMIT(buffer, "more ops than the limit");
}

TEST(an_endless_loop_for_a_shape_can_be_cancelled) {
    static const char text[] =
        "func.func @main() -> tensor<?xi32> {\n"
        "  %one = stablehlo.constant dense<1> : tensor<1xi32>\n"
        "  %size = stablehlo.while(%n = %one) : tensor<1xi32> cond {\n"
        "    %yes = stablehlo.constant dense<true> : tensor<i1>\n"
        "    stablehlo.return %yes : tensor<i1>\n"
        "  } do {\n"
        "    %next = stablehlo.add %n, %one : tensor<1xi32>\n"
        "    stablehlo.return %next : tensor<1xi32>\n"
        "  }\n"
        "  %0 = stablehlo.dynamic_iota %size, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>\n"
        "  return %0 : tensor<?xi32>\n"
        "}";
    static const volatile int is_cancelled = 1;
    tz_scope_cancel_on(&is_cancelled);
    EXPECT_REFUSAL(text, TZ_CANCELLED, ":10:8: error: computing this value while the program is compiled");
}
