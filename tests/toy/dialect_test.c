/* The dialect's text, its verifiers and its passes. */
#include "programs.h"

#include "api/suite.h"

#include <stdio.h>
#include <string.h>

#define ANY "tensor<*xf64>"
#define TWO "tensor<2xf64>"
#define ENTRY(body) "toy.func @main(%x: " TWO ", %s: !toy.struct<" TWO ">) {\n" body "\ntoy.return\n}\n"

TEST(the_syntax_tree) {
    tz_function *function = parse("struct S { var a; }\n"
                                  "def main(S s) {\n"
                                  "  var b<1, 2> = [1, 2] * -s.a;\n"
                                  "  print(grad(exp)(3));\n"
                                  "  return;\n"
                                  "}\n");
    assert_string_equal(stage_text(function, NULL, TZ_STAGE_AST),
                        "  Module:\n"
                        "    Struct: S @<text>:1:1\n"
                        "      Variables: [\n"
                        "        VarDecl a<> @<text>:1:12\n"
                        "      ]\n"
                        "    Function \n"
                        "      Proto 'main' @<text>:2:1\n"
                        "      Params: [s]\n"
                        "      Block {\n"
                        "        VarDecl b<1, 2> @<text>:3:3\n"
                        "          BinOp: * @<text>:3:26\n"
                        "            Literal: <2>[ 1.000000e+00, 2.000000e+00] @<text>:3:17\n"
                        "            UnaryOp: - @<text>:3:26\n"
                        "              BinOp: . @<text>:3:29\n"
                        "                var: s @<text>:3:27\n"
                        "                var: a @<text>:3:29\n"
                        "        Print [ @<text>:4:3\n"
                        "          Call 'grad(exp)' [ @<text>:4:9\n"
                        "            3.000000e+00 @<text>:4:19\n"
                        "          ]\n"
                        "        ]\n"
                        "        Return\n"
                        "          (void)\n"
                        "      } // Block\n");
}

/* The body of `main` after the passes, for an input x of 2x3. */
static void expect_optimized(const char *source, const char *body) {
    const char *text = stage_text(parse(source), SET("x", literal("f64[2,3]")), TZ_STAGE_TOY_OPTIMIZED);
    const char *start = "module {\n  toy.func @main(%arg0: tensor<2x3xf64>) {\n";
    char expected[1024];
    snprintf(expected, sizeof expected, "%s%s    toy.return\n  }\n}\n", start, body);
    assert_string_equal(text, expected);
}

#define PRINTS_X "    toy.print %arg0 : tensor<2x3xf64>\n"

TEST(calls_casts_and_double_transposes_vanish) {
    expect_optimized("def flip(a) { return transpose(a); }\ndef main(x) { print(flip(flip(x))); }", PRINTS_X);
}

TEST(reshapes_merge_and_fold) {
    expect_optimized("def main(x) { var a<6> = x; var b<3, 2> = a; var c<2, 3> = b; print(c); }", PRINTS_X);
    expect_optimized("def main(x) { var a<6> = x; var b<3, 2> = a; print(b); }",
                     "    %0 = toy.reshape(%arg0 : tensor<2x3xf64>) to tensor<3x2xf64>\n"
                     "    toy.print %0 : tensor<3x2xf64>\n");
    expect_optimized("def main(x) { var a<2> = [1, 2]; var b<2, 1> = a; print(b); }",
                     "    %0 = toy.constant dense<[[1.000000e+00], [2.000000e+00]]> : tensor<2x1xf64>\n"
                     "    toy.print %0 : tensor<2x1xf64>\n");
}

TEST(struct_accesses_fold) {
    expect_optimized("struct S { var a; }\nstruct T { S s; var b; }\n"
                     "def main(x) { T t = {{[4, 4]}, 1}; S s = {x}; print(t.s.a); print(s.a); }",
                     "    %0 = toy.constant dense<4.000000e+00> : tensor<2xf64>\n"
                     "    toy.print %0 : tensor<2xf64>\n" PRINTS_X);
}

TEST(equal_ops_merge_and_dead_ones_go) {
    expect_optimized("def f(a) { return sum(a); }\n"
                     "def main(x) { var dead = grad(f)(x); print((x + 2) * (x + 2)); print(x); print(x); }",
                     "    %0 = toy.constant dense<2.000000e+00> : tensor<f64>\n"
                     "    %1 = toy.add %arg0, %0 : (tensor<2x3xf64>, tensor<f64>) -> tensor<2x3xf64>\n"
                     "    %2 = toy.mul %1, %1 : tensor<2x3xf64>\n"
                     "    toy.print %2 : tensor<2x3xf64>\n" PRINTS_X PRINTS_X);
}

TEST(a_function_under_grad_is_specialised_once_for_each_shape) {
    const char *text = stage_text(parse("def f(x) { return sum(x); }\n" MAIN(
                                      "print(grad(f)(1)); print(grad(f)([1, 2])); print(grad(f)([3, 4]));")),
                                  NULL, TZ_STAGE_TOY_OPTIMIZED);
    EXPECT_TEXT(text, "toy.func private @f(%arg0: tensor<f64>) -> tensor<f64> {");
    EXPECT_TEXT(text, "toy.func private @f$2(%arg0: tensor<2xf64>) -> tensor<f64> {");
    assert_null(strstr(text, "f$3"));
}

TEST(generic_forms_locations_and_aliases_are_read) {
    tz_set *out =
        RUN("// stablehlo.add is not here.\n"
            "#place = loc(\"a.toy\":1:2)\n"
            "!pair = !toy.struct<" TWO ", " ANY ">\n"
            "module {\n"
            "func.func @main() {\n"
            "  %0 = \"toy.constant\"() {value = dense<[1.0, 2.0]> : " TWO "} : () -> " TWO " loc(#place)\n"
            "  %1 = \"toy.cast\"(%0) : (" TWO ") -> " ANY "\n"
            "  %2 = toy.struct %0, %1 : (" TWO ", " ANY ") -> !pair\n"
            "  %3 = \"toy.generic_call\"(%2) <{callee = @\"a name\"}> : (!pair) -> " ANY "\n"
            "  %4 = toy.cast %3 : " ANY " to " TWO "\n"
            "  \"toy.print\"(%4) : (" TWO ") -> ()\n"
            "  %5 = toy.constant dense<[7.0]> : tensor<1xf64>\n"
            "  %6 = toy.add %5, %5 : tensor<1xf64>\n"
            "  %7 = toy.reshape(%6 : tensor<1xf64>) to tensor<f64>\n"
            "  %8 = toy.reshape(%7 : tensor<f64>) to " TWO "\n"
            "  toy.print %8 : " TWO "\n"
            "  \"toy.return\"() : () -> ()\n"
            "}\n"
            "\"toy.func\"() <{sym_name = \"a name\", function_type = (!pair) -> " ANY "}> ({\n"
            "^bb0(%p: !pair):\n"
            "  %0 = \"toy.struct_access\"(%p) {index = 1 : i64} : (!pair) -> " ANY "\n"
            "  %1 = toy.mul %0, %0 : " ANY "\n"
            "  toy.return %1 : " ANY "\n"
            "}) : () -> ()\n"
            "}\n");
    EXPECT(tz_get(out, "print.0"), "f64[2] 1 4");
    EXPECT(tz_get(out, "print.1"), "f64[2] 14 14");
}

TEST(a_name_in_a_location_does_not_make_stablehlo_toy) {
    EXPECT_NAMES(tz_function_inputs(parse("func.func @main(%x: " TWO " loc(\"toy.add\")) { return }")),
                 "toy.add");
}

TEST(each_op_is_verified) {
    EXPECT_OK(tz_function_status(parse(ENTRY("")), &reported));
    EXPECT_MISTAKE(ENTRY("%0 = `\"toy.constant\"() {value = dense<1.0> : " TWO "} : () -> tensor<3xf64>"),
                   "constant: it gives 2, but its type says 3");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.constant dense<1> : tensor<2xi32>"), "but not tensor<2xi32>");
    EXPECT_MISTAKE(ENTRY("%0 = `\"toy.constant\"() : () -> " TWO), "\"value\" is missing");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.struct_constant [dense<1.0> : " TWO "] : !toy.struct<" ANY ", " ANY ">"),
                   "a list of 2");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.struct_constant dense<1.0> : " TWO), "its value cannot be 2");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.struct_access %s[1] : !toy.struct<" TWO "> -> " TWO), "with a member 1");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.struct_access %x[0] : " TWO " -> " TWO), "not a struct");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.add %x : " TWO), "add takes 2 arguments, but got 1");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.add %x, %x : " ANY), "operand 0 is written as " ANY);
    EXPECT_MISTAKE(ENTRY("%0 = `toy.mul %x, %x : (" TWO ", " TWO ") -> tensor<4xf64>"),
                   "it gives 2, but its type says 4");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.cast %x : " TWO " to tensor<1x2xf64>"), "cast: it gives 2");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.transpose(%x : " TWO ") to tensor<2x1xf64>"), "transpose: it gives 2");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.reshape(%x : " TWO ") to tensor<3xf64>"), "has 2 elements");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.reshape(%x : " TWO ") to " ANY), "should have a shape");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.reshape(%x : " TWO ") to tensor<?xf64>"), "but not tensor<?xf64>");
    EXPECT_MISTAKE(ENTRY("%0 = `\"toy.print\"(%x) : (" TWO ") -> " TWO), "it gives nothing");
    EXPECT_MISTAKE(ENTRY("`\"toy.add\"(%x, %x) : (" TWO ", " TWO ") -> ()"), "its type says nothing");
    EXPECT_MISTAKE(ENTRY("`toy.generic_call @absent() : () -> ()"), "there is no function absent");
    EXPECT_MISTAKE(ENTRY("`toy.generic_call @main() : () -> ()"), "recursion");
    EXPECT_MISTAKE(
        ENTRY("`toy.generic_call @f(%x) : (" TWO ") -> ()") "toy.func @f(%y: tensor<3xf64>) { toy.return }",
        "its argument arg0 is 2, but should be 3");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.apply @absent(%x) : (" TWO ") -> " TWO), "there is no op absent");
    EXPECT_MISTAKE(ENTRY("%0 = `toy.absent %x : " TWO), "not an op of the Toy dialect");
    EXPECT_MISTAKE(ENTRY("%0 = `\"stablehlo.abs\"(%x) : (" TWO ") -> " TWO), "not an op of the Toy dialect");
}

TEST(functions_are_verified) {
    EXPECT_MISTAKE(ENTRY("`toy.return"), "must be the last op");
    EXPECT_MISTAKE("toy.func @main(%x: " TWO ") { `toy.return %x : " TWO " }",
                   "it gives 2, but main returns nothing");
    EXPECT_MISTAKE("toy.func @main() -> " TWO " { `toy.return }", "it gives nothing, but main returns 2");
    EXPECT_MISTAKE("toy.func @main(%x: " TWO ") { `toy.print %x : " TWO " }", "should end with toy.return");
    EXPECT_MISTAKE("`toy.func @main(" TWO ")\n", "needs a body");
    EXPECT_MISTAKE("`toy.func @main(%x: !toy.struct<>) { toy.return }", "at least one member");
    EXPECT_MISTAKE("`\"toy.return\"() : () -> ()", "expected one module of functions");
}

TEST(a_cast_is_checked_once_shapes_are_known) {
    tz_function *function = parse("toy.func @main(%x: " ANY ") -> " TWO " {\n"
                                  "  %0 = toy.cast %x : " ANY " to " TWO "\n"
                                  "  toy.return %0 : " TWO "\n}");
    EXPECT_TEXT(stage_text(function, NULL, TZ_STAGE_TOY_OPTIMIZED), "%0 = toy.cast %arg0 : " ANY " to " TWO);
    EXPECT(tz_get(CALL(function, SET("arg0", literal("f64[2] 1 2"))), "result"), "f64[2] 1 2");
    EXPECT_SET_ERROR(tz_function_outputs(function, SET("arg0", literal("f64[3]"))), TZ_INVALID_ARGUMENT,
                     ":2:8: error: cast: it gives 3, but its type says 2");
}
