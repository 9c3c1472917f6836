/* Each mistake in Toy source has a message and a place. */
#include "programs.h"

#include "api/suite.h"

#include <stdlib.h>
#include <string.h>

#define PAIR "struct Pair { var a; var b; }\n"

TEST(syntax) {
    EXPECT_MISTAKE(MAIN("var a = 1`\nprint(a);"), "expected ';', but found 'print'");
    EXPECT_MISTAKE(MAIN("print(1 `2);"), "expected ',' or ')', but found '2'");
    EXPECT_MISTAKE(MAIN("print(1 + `);"), "expected an expression");
    EXPECT_MISTAKE(MAIN("print([`]);"), "expected a number");
    EXPECT_MISTAKE(MAIN("var x = 1; print([`x]);"), "expected a number");
    EXPECT_MISTAKE(MAIN("print(`1.2.3);"), "found '1.2.3'");
    EXPECT_MISTAKE(MAIN("print(`2x);"), "found '2x'");
    EXPECT_MISTAKE(MAIN("print(`1e999);"), "too large for f64");
    EXPECT_MISTAKE(MAIN("print(`\xE2\x88\x92 1);"), "the byte 0xE2");
    EXPECT_MISTAKE(MAIN("var `def = 1;"), "expected a name");
    EXPECT_MISTAKE(MAIN("var a`;"), "expected '='");
    EXPECT_MISTAKE(MAIN("var a = 1; a `= 2;"), "a variable cannot change");
    EXPECT_MISTAKE(MAIN("var a<`2.5> = 1;"), "a whole number");
    EXPECT_MISTAKE(MAIN("var a<`-1> = 1;"), "expected a size");
    EXPECT_MISTAKE(MAIN("var a = `{};"), "at least one member");
    EXPECT_MISTAKE("def main() { print(1);`\n", "expected '}', but the text ends here");
    EXPECT_MISTAKE("def main() {}\n`print(1);", "expected def or struct");
    EXPECT_MISTAKE("struct Empty { `}", "expected a member");
}

TEST(ragged_literals) {
    EXPECT_MISTAKE(MAIN("print([[1, 2],\n`[3]]);"),
                   "ragged: this item's shape is 1, but the first one's is 2");
    EXPECT_MISTAKE(MAIN("print([[1, 2], `3]);"), "ragged");
    EXPECT_MISTAKE(MAIN("print([1, `[2]]);"), "ragged");
    EXPECT_MISTAKE(MAIN("print([[[1], [2]], `[[1, 2]]]);"), "is 1x2, but the first one's is 2x1");
}

TEST(unknown_names) {
    EXPECT_MISTAKE(MAIN("print(`x);"), "there is no variable x");
    EXPECT_MISTAKE(MAIN("var x = `x;"), "there is no variable x");
    EXPECT_MISTAKE(MAIN("`missing(1);"), "there is no function or op missing");
    EXPECT_MISTAKE(MAIN("`grad(missing)(1);"), "there is no function or op missing");
    EXPECT_MISTAKE("def f(x) { return x; }\n" MAIN("var g = grad(`f);"), "can only be called");
    EXPECT_MISTAKE(MAIN("`Pair p = {1, 2};"), "there is no struct Pair");
    EXPECT_MISTAKE("def unused(`Pair p) {}\n" MAIN(""), "there is no struct Pair");
    EXPECT_MISTAKE("struct Loop { `Loop inner; }", "there is no struct Loop before this one");
    EXPECT_MISTAKE(PAIR MAIN("Pair p = {1, 2}; print(p.`c);"), "the struct Pair has no member c");
    EXPECT_MISTAKE(PAIR MAIN("Pair p = {1, 2}; print(p.a.`b);"), "a tensor has no member b");
    EXPECT_MISTAKE(PAIR MAIN("var p = {1, 2}; print(p.`a);"), "have no names");
}

TEST(names_declared_twice) {
    EXPECT_MISTAKE(MAIN("var a = 1;\n`var a = 2;"), "the variable a is already declared, on line 2");
    EXPECT_MISTAKE("def f(a) { `var a = 2; }", "already declared");
    EXPECT_MISTAKE("def f(a, `a) {}", "already declared");
    EXPECT_MISTAKE(MAIN("") "`def main() {}", "the function main is already defined, on line 1");
    EXPECT_MISTAKE(PAIR "`" PAIR, "the struct Pair is already defined");
    EXPECT_MISTAKE("struct S { var a; `var a; }", "the member a is already declared");
}

TEST(argument_counts) {
    EXPECT_MISTAKE("def f(a, b) {}\n" MAIN("`f(1);"), "f takes 2 arguments, but got 1");
    EXPECT_MISTAKE("def f(a) { return a; }\n" MAIN("`grad(grad(f))(1, 2);"), "takes 1 argument, but got 2");
    EXPECT_MISTAKE(MAIN("`print();"), "print takes 1 argument, but got 0");
    EXPECT_MISTAKE(MAIN("`transpose(1, 2);"), "transpose takes 1 argument, but got 2");
    EXPECT_MISTAKE("def unused(x) { `matmul(x); }", "matmul takes 2 arguments, but got 1");
    EXPECT_MISTAKE("def unused(x) { `sum(x, 0); }", "sum takes 1 argument, but got 2");
}

TEST(types) {
    EXPECT_MISTAKE(PAIR MAIN("`Pair p = {1, 2, 3};"),
                   "Pair, which is {tensor, tensor}, but its value is {tensor, tensor, tensor}");
    EXPECT_MISTAKE(PAIR MAIN("`Pair p = [1, 2];"), "but its value is 2");
    EXPECT_MISTAKE(PAIR MAIN("Pair p = {1, 2}; `print(p);"), "print: it takes tensors, but got the struct");
    EXPECT_MISTAKE(PAIR MAIN("Pair p = {1, 2}; print(1 `+ p);"), "add: it takes tensors");
    EXPECT_MISTAKE(PAIR "def f(x) {}\n" MAIN("Pair p = {1, 2}; `f(p);"),
                   "put the struct's name before the parameter");
    EXPECT_MISTAKE(PAIR "def f(Pair p) {}\n" MAIN("`f(1);"), "its argument p is scalar, but should be Pair");
    EXPECT_MISTAKE("struct S { `var a<2>; }", "cannot declare one");
    EXPECT_MISTAKE("def f() {}\n" MAIN("print(`f());"), "f returns nothing");
    EXPECT_MISTAKE(MAIN("var a = `print(1);"), "print returns nothing");
    EXPECT_MISTAKE(MAIN("`complex(1, 2);"), "Toy has no complex numbers");
    EXPECT_MISTAKE(MAIN("`and(1, 2);"), "and:");
    expect_mistake(HERE, MAIN("`gather(1, 2);"), TZ_UNSUPPORTED, "needs attributes");
}

TEST(shapes) {
    EXPECT_MISTAKE(MAIN("`var a<2, 2> = [1, 2, 3];"), "the shape 3 has 3 elements, but 2x2 has 4");
    EXPECT_MISTAKE(MAIN("`var a<2> = [1];"), "elements");
    EXPECT_MISTAKE("def f(x) { `var unused<5> = x; }\n" MAIN("f([1, 2]);"),
                   "but 5 has 5, in the call on line 3");
    EXPECT_MISTAKE(
        "def f(x) { return x `* [1, 2]; }\ndef g(x) { return f(x); }\n" MAIN("g(1);\ng([1, 2, 3]);"),
        "mul: shapes 3 and 2 cannot be broadcast together, in the call on line 2, from line 5");
    EXPECT_MISTAKE("def f(x) { return `matmul(x, [1, 2]); }\n" MAIN("grad(f)([1]);"),
                   "in the call on line 3");
}

TEST(gradients) {
    EXPECT_MISTAKE("def f(x) { return x; }\n" MAIN("`grad(f)([1, 2]);"),
                   "f returns the shape 2, but should return a scalar");
    EXPECT_MISTAKE(MAIN("grad(exp)(1);\n`grad(exp)([1, 2]);"), "grad: exp returns the shape 2,");
    EXPECT_MISTAKE(MAIN("grad(matmul)([1], [1]);\n`grad(matmul)([1], [1, 2]);"), "size to contract\n");
    EXPECT_MISTAKE(MAIN("grad(grad(sum))(1);\n`grad(grad(sum))([1, 2]);"), "grad(sum) returns the shape 2,");
    EXPECT_MISTAKE("def f(x) {}\n" MAIN("`grad(f)(1);"), "f returns nothing");
    EXPECT_MISTAKE("def f(x) { return {x}; }\n" MAIN("`grad(f)(1);"), "should return a scalar");
    EXPECT_MISTAKE("def f() { return 1; }\n" MAIN("`grad(grad(f))();"), "no argument to differentiate by");
    EXPECT_MISTAKE(MAIN("`grad(print)(1);"), "print returns nothing");
    EXPECT_MISTAKE(MAIN("`grad(1);"), "write grad(f)(x)");
}

TEST(recursion) {
    EXPECT_MISTAKE("def f(x) { return `f(x); }\n" MAIN(""), "recursion");
    EXPECT_MISTAKE("def f(x) { return g(x); }\ndef g(x) { return `grad(f)(x); }\n" MAIN("f(1);"),
                   "recursion");
    EXPECT_MISTAKE(MAIN("`main();"), "recursion");
}

static tz_function *parse_file(const char *source, size_t length) {
    return parse_bytes(source, length, &(tz_load_options){sizeof(tz_load_options), .name = "a.toy"});
}

TEST(no_main) {
    expect_mistake(HERE, "# Two.\n`def f() {}\ndef g() {}", TZ_NOT_FOUND, "no function main, only f, g");
    EXPECT_FAILURE(tz_function_status(parse_file("", 0), &reported), TZ_NOT_FOUND,
                   "a.toy:1:1: error: the program has no function main\n\n^");
}

TEST(stages_before_an_error_still_print) {
    const char *text = NULL;
    tz_function *unknown = parse(MAIN("print(x);"));
    tz_function *misshapen = parse(MAIN("print(transpose([1, 2]) + [1, 2, 3]);"));
    EXPECT_TEXT(stage_text(unknown, NULL, TZ_STAGE_AST), "var: x @<text>:2:7");
    EXPECT_FAILURE(tz_function_emit(unknown, NULL, TZ_STAGE_TOY, &text, &reported), TZ_INVALID_ARGUMENT,
                   "no variable");
    EXPECT_TEXT(stage_text(misshapen, NULL, TZ_STAGE_TOY), "toy.add");
    EXPECT_FAILURE(tz_function_emit(misshapen, NULL, TZ_STAGE_TOY_OPTIMIZED, &text, &reported),
                   TZ_INVALID_ARGUMENT, "shapes 2 and 3");
    EXPECT_FAILURE(tz_function_emit(parse(sampler), NULL, TZ_STAGE_TOY, &text, &reported),
                   TZ_INVALID_ARGUMENT, "only a Toy program");
}

/* Whatever is accepted must also print and run. */
static void survive(const char *source, size_t length) {
    const char *text = NULL;
    tz_scope_begin(NULL);
    tz_function *function = parse_bytes(source, length, NULL);
    for (tz_stage stage = TZ_STAGE_AST; stage <= TZ_STAGE_TOY_OPTIMIZED; stage++)
        assert_int_not_equal(tz_function_emit(function, NULL, stage, &text, NULL), TZ_INTERNAL);
    assert_int_not_equal(tz_function_call(function, tz_set_new(), tz_set_new(), NULL), TZ_INTERNAL);
    tz_scope_end();
}

static void cut_and_damage(const char *original, const char *bytes) {
    char *source = strdup(original);
    assert_non_null(source);
    for (size_t at = 0; original[at]; at++) {
        survive(source, at);
        for (size_t i = 0; i < 3; i++) {
            source[at] = bytes[(3 * at + i) % (strlen(bytes) + 1)];
            survive(source, strlen(original));
        }
        source[at] = original[at];
    }
    free(source);
}

TEST(a_program_cut_or_damaged_at_any_byte) {
    cut_and_damage(toy_sampler, " ;,.()[]{}<-a0\xFF");
    cut_and_damage(stage_text(parse(toy_sampler), NULL, TZ_STAGE_TOY), " 012,*%(}");
}
