/* Source past a limit is refused at a place and by that limit's name, before a small memory runs out. */
#include "programs.h"

#include "api/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const tz_load_options as_source = {sizeof as_source, .name = "a.toy"};

/* `first`, then `each` as a format for (i + 1, i, i), then `middle`, then `closer` as often, and `last`. */
typedef struct repetition {
    const char *first, *each, *middle, *closer, *last;
} repetition;

/* The caller frees it. */
static char *spelled(repetition parts, int count) {
    char *source = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&source, &length);
    assert_non_null(out);
    fputs(parts.first, out);
    for (int i = 0; i < count; i++)
        fprintf(out, parts.each, i + 1, i, i);
    fprintf(out, parts.middle, count);
    for (int i = 0; i < count; i++)
        fputs(parts.closer, out);
    fputs(parts.last, out);
    fclose(out);
    return source;
}

static tz_function *repeated(repetition parts, int count) {
    char *source = spelled(parts, count);
    tz_function *function = parse_bytes(source, strlen(source), &as_source);
    free(source);
    return function;
}

static void expect_limit(repetition parts, int most, int far_more, const char *part) {
    EXPECT_OK(tz_function_status(repeated(parts, most), &reported));
    char *source = spelled(parts, far_more);
    tz_status status = load_capped(source, strlen(source), &as_source);
    free(source);
    assert_true(reported.line > 0);
    EXPECT_FAILURE(status, TZ_LIMIT_EXCEEDED, part);
}

TEST(nesting_has_limits) {
    static const char *const start = "def main() { return ";
    expect_limit((repetition){start, "(", "1", ")", "; }"}, 256, 257, "limit of 256");
    expect_limit((repetition){start, "-", "(1)", "", "; }"}, 255, 100000, "limit of 256");
    expect_limit((repetition){start, "exp(", "1", ")", "; }"}, 256, 100000, "limit of 256");
    expect_limit((repetition){start, "[", "1", "]", "; }"}, 16, 17, "limit of 16 axes");
    expect_limit((repetition){start, "{", "1", "}", "; }"}, 64, 65, "limit of 64");
    expect_limit((repetition){"def main() { var a<", "1,", "", "", "> = 1; }"}, 16, 17, "limit of 16");
    expect_limit((repetition){"def main() { var a<", "4096,", "", "", "> = 1; }"}, 3, 4, "2^48");
    expect_limit((repetition){"def f0() {}", "def f%d() { f%d(); }\n", "def main() { f%d(); }", "", ""}, 63,
                 64, "calls nest deeper than the limit of 64");
    expect_limit((repetition){"def main() { f0(); }", "def f%2$d() { f%1$d(); }\n", "def f%d() {}", "", ""},
                 63, 1000, "calls nest deeper than the limit of 64");
}

TEST(exponential_programs_are_refused) {
    expect_limit((repetition){"def f0(x) { return x + x; }", "def f%d(x) { return f%d(f%d(x)); }\n",
                              "def main(x) { print(f%d(x)); }", "", ""},
                 16, 60, "more ops than the limit of 1048576");
    expect_limit((repetition){"def main(x) { return ", "grad(", "tanh", ")", "(x); }"}, 8, 100000,
                 "limit of");
    expect_limit(
        (repetition){"struct S0 { var a; }", "struct S%d { S%d a; S%d b; }\n", "", "", "def main() {}"}, 10,
        60, "limit of 4096");
    expect_limit((repetition){"def main() { var s0 = 1;", "var s%d = {s%d, s%d};\n", "", "", "}"}, 11, 60,
                 "limit of 4096");
}

TEST(a_long_text_is_refused_before_it_is_parsed) {
    static const char *const part = "more names, literals and operators than the limit of 1048576";
    expect_limit((repetition){"def main() { return 0", "+1", "", "", "; }"}, 100, 1 << 19, part);
    expect_limit((repetition){"def main() {}", "def f%d() {}", "", "", ""}, 100, 1 << 19, part);
    tz_function *literal_of_many =
        repeated((repetition){"def main() { return sum([", "1,", "1", "", "]); }"}, 1 << 20);
    EXPECT(tz_get(CALL(literal_of_many, tz_set_new()), "result"), "f64[] 1048577");
}

TEST(a_long_sum_needs_no_recursion) {
    tz_function *sum = repeated((repetition){"def main() { return 0", " + 1", "", "", "; }"}, 20000);
    EXPECT(tz_get(CALL(sum, tz_set_new()), "result"), "f64[] 20000");
    EXPECT_TEXT(stage_text(sum, NULL, TZ_STAGE_AST), "0.000000e+00 @a.toy:1:21");
}
