/* Programs that cannot run, and what is said of them. */
#include "api/suite.h"
#include "programs.h"

#include <stdio.h>
#include <string.h>

static char buffer[1 << 12];

static const char *around(const char *ops) {
    snprintf(buffer, sizeof buffer,
             "func.func @main(%%x: tensor<2xf32>, %%i: tensor<1xi32>) {\n  %s\n  return\n}\n", ops);
    return buffer;
}

#define EXPECT_INVALID_OP(ops, part) EXPECT_REFUSAL(around(ops), TZ_INVALID_ARGUMENT, part)
#define EXPECT_UNSUPPORTED_OP(ops, part) EXPECT_REFUSAL(around(ops), TZ_UNSUPPORTED, part)

TEST(an_error_shows_its_line_and_a_caret) {
    EXPECT_INVALID_OP("%0 = stablehlo.add %x, %i : tensor<2xf32>",
                      "<text>:2:8: error: add: f32[2] and i32[1] differ in shape\n"
                      "  %0 = stablehlo.add %x, %i : tensor<2xf32>\n"
                      "       ^");
    tz_error error;
    tz_function_status(parse(buffer), &error);
    assert_true(error.line == 2 && error.column == 8);
}

TEST(an_error_in_a_region_or_a_callee_is_shown_there) {
    EXPECT_REFUSAL(
        "func.func @main() {\n call @f() : () -> ()\n return\n}\n"
        "func.func @f() {\n stablehlo.while() cond {\n %0 = stablehlo.iota dim = 3 : tensor<2xi32>\n"
        "stablehlo.return } do { stablehlo.return }\n return\n}",
        TZ_INVALID_ARGUMENT, "<text>:7:7: error: iota");
}

TEST(types_must_be_as_declared) {
    EXPECT_INVALID_OP("%0 = stablehlo.negate %x : tensor<3xf32>",
                      "result 0 is tensor<2xf32>, but is declared as tensor<3xf32>");
    EXPECT_INVALID_OP("%0 = stablehlo.negate %x : (tensor<2xf64>) -> tensor<2xf32>",
                      "operand 0 is tensor<2xf32>, but is declared as tensor<2xf64>");
    EXPECT_INVALID_OP("%0:2 = stablehlo.negate %x : (tensor<2xf32>) -> tensor<2xf32>",
                      "has 1 results, but 2 are named");
    EXPECT_INVALID_OP("%0 = stablehlo.negate %x, %x : tensor<2xf32>", "it takes 1 operands, not 2");
    EXPECT_REFUSAL("func.func @main(%x: tensor<f32>) -> tensor<i8> {\nreturn %x : tensor<f32> }",
                   TZ_INVALID_ARGUMENT,
                   ":2:1: error: main: result 0 is tensor<f32>, but is declared as tensor<i8>");
}

TEST(names_and_attributes_must_be_there) {
    EXPECT_INVALID_OP("%0 = stablehlo.negate %y : tensor<2xf32>", ":2:25: error: this value is not defined");
    EXPECT_INVALID_OP("%0 = stablehlo.negate %x#1 : tensor<2xf32>", "this value is not defined");
    EXPECT_INVALID_OP("%x = stablehlo.negate %x : tensor<2xf32>", "%x is defined twice");
    EXPECT_INVALID_OP("call @missing() : () -> ()", "there is no function @missing");
    EXPECT_INVALID_OP("%0 = stablehlo.reverse %x : tensor<2xf32>", "the attribute \"dimensions\" is missing");
    EXPECT_INVALID_OP("%0 = stablehlo.reverse %x, dims = [a] : tensor<2xf32>",
                      "\"dimensions\" should be an integer");
    EXPECT_REFUSAL("func.func @main() {}", TZ_INVALID_ARGUMENT, "@main has no body");
    EXPECT_REFUSAL("", TZ_INVALID_ARGUMENT, "holds no function");
}

TEST(a_function_names_all_its_inputs_or_none) {
    EXPECT_REFUSAL("func.func @main(%x: tensor<f32>, tensor<f32>) { return }", TZ_INVALID_ARGUMENT,
                   ":1:34: error: expected a value such as %0");
    EXPECT_REFUSAL("func.func @main(tensor<f32>, %x: tensor<f32>) { return }", TZ_INVALID_ARGUMENT,
                   ":1:30: error: expected a type");
}

TEST(what_is_not_supported_is_named) {
    EXPECT_UNSUPPORTED_OP("%0 = stablehlo.frobnicate %x with <odd> syntax",
                          "the op stablehlo.frobnicate is unknown");
    EXPECT_UNSUPPORTED_OP("\"other.op\"() : () -> ()", "the op other.op is unknown");
    EXPECT_UNSUPPORTED_OP("stablehlo.custom_call @mine() : () -> ()",
                          "@mine is unknown: to supply it, register an op");
    EXPECT_UNSUPPORTED_OP("stablehlo.custom_call @xla_ffi_python_cpu_callback() : () -> ()",
                          "calls back into Python");
    EXPECT_UNSUPPORTED_OP("\"stablehlo.async_start\"() : () -> ()", "needs several devices");
    EXPECT_UNSUPPORTED_OP("%0 = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xf8E4M3FN>",
                          "the type f8E4M3FN is not supported");
    EXPECT_UNSUPPORTED_OP("%0 = stablehlo.constant dense<1> : tensor<i4>", "the type i4 is not supported");
    EXPECT_UNSUPPORTED_OP("%0 = stablehlo.dynamic_iota %i, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>",
                          "depends on its inputs");
    EXPECT_REFUSAL("func.func @main(%x: tensor<*xf32>) { return }", TZ_UNSUPPORTED, "known rank");
}

TEST(binary_files_name_the_remedy) {
    static const char serialized[] = "\x20\0\0\0....ML\xEFR....";
    EXPECT_REFUSAL("ML\xEFR\x0DStableHLO", TZ_UNSUPPORTED,
                   "MLIR bytecode, not text: save the string that exported.mlir_module()");
    EXPECT_FAILURE(tz_function_status(parse_bytes(serialized, sizeof serialized, NULL), &reported),
                   TZ_UNSUPPORTED, "serialized JAX export");
    EXPECT_REFUSAL("\x93NUMPY\1 {}", TZ_INVALID_ARGUMENT, "the byte 0x93");
}
