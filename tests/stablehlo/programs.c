#include "programs.h"

#include <stdlib.h>
#include <string.h>

tz_function *parse_bytes(const char *text, size_t length, const tz_load_options *options) {
    char *copy = malloc(length ? length : 1);
    assert_non_null(copy);
    tz_function *function = tz_function_parse(memcpy(copy, text, length), length, options);
    free(copy);
    return function;
}

tz_function *parse(const char *text) {
    return parse_bytes(text, strlen(text), NULL);
}

tz_status load_capped(const char *text, size_t length, const tz_load_options *options) {
    tz_context *context = NULL;
    EXPECT_OK(tz_context_create(&(tz_context_options){sizeof(tz_context_options), .memory_limit = 4 << 20},
                                &context, &reported));
    tz_scope_begin(context);
    tz_status status = tz_function_status(parse_bytes(text, length, options), &reported);
    tz_scope_end();
    tz_context_release(context);
    return status;
}

tz_status run_checks(const char *text) {
    tz_function *checks =
        parse_bytes(text, strlen(text), &(tz_load_options){sizeof(tz_load_options), .as_test = true});
    return tz_function_call(checks, tz_set_new(), tz_set_new(), &reported);
}

const char sampler[] =
    "#w = loc(\"params['a'][0]\"(#file))\n"
    "!matrix = tensor<2x2xf32>\n"
    "module @sampler attributes {mhlo.num_partitions = 1 : i32} {\n"
    "  sdy.mesh @mesh = <[\"x\"=1]>\n"
    "  func.func public @main(%w: !matrix {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>} loc(#w),\n"
    "      %n: tensor<i32> loc(\"n\")) -> (!matrix {jax.result_info = \"result['y']\"}, tensor<2xf32>) {\n"
    "    %c = stablehlo.constant dense<[[1.0, 0.0],\n"
    "                                   [2.5e-1, -1.0]]> : tensor<2x2xf32> loc(#file)\n"
    "    %one = stablehlo.constant dense<\"0x01000000\"> : tensor<i32>\n"
    "    %0:2 = stablehlo.while(%i = %n, %x = %w) : tensor<i32>, !matrix\n"
    "    cond {\n"
    "      %1 = stablehlo.compare GE, %i, %one, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "      stablehlo.return %1 : tensor<i1>\n"
    "    } do {\n"
    "      %1 = stablehlo.subtract %i, %one : tensor<i32>\n"
    "      %2 = func.call @\"<step>\"(%x, %c) : (!matrix, !matrix) -> !matrix\n"
    "      stablehlo.return %1, %2 : tensor<i32>, !matrix\n"
    "    }\n"
    "    %zero = stablehlo.constant dense<0x00000000> : tensor<f32>\n"
    "    %3 = \"stablehlo.reduce\"(%0#1, %zero) <{dimensions = array<i64: 0>}> ({\n"
    "    ^bb0(%a: tensor<f32>, %b: tensor<f32>):\n"
    "      %4 = stablehlo.add %a, %b : tensor<f32>\n"
    "      \"stablehlo.return\"(%4) : (tensor<f32>) -> ()\n"
    "    }) : (!matrix, tensor<f32>) -> tensor<2xf32> loc(fused[#file, \"a)\":1:2])\n"
    "    %5 = stablehlo.reshape %0#1 : (!matrix) -> tensor<1x4x1xf32>\n"
    "    %6 = stablehlo.slice %5 [0:1, 0:1, 0:1] : (tensor<1x4x1xf32>) -> tensor<1x1x1xf32>\n"
    "    %7 = stablehlo.convolution(%5, %6) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],\n"
    "        window = {stride = [1], pad = [[0, 0]]} {batch_group_count = 1 : i64, feature_group_count = 1}\n"
    "        : (tensor<1x4x1xf32>, tensor<1x1x1xf32>) -> tensor<1x4x1xf32>\n"
    "    %8 = stablehlo.reshape %7 : (tensor<1x4x1xf32>) -> !matrix\n"
    "    %9 = \"stablehlo.case\"(%n) ({ stablehlo.return %w : !matrix }, { stablehlo.return %8 : !matrix })\n"
    "        : (tensor<i32>) -> !matrix\n"
    "    return %9, %3 : !matrix, tensor<2xf32>\n"
    "  }\n"
    "  func.func private @\"<step>\"(%x: !matrix, %c: !matrix) -> !matrix {\n"
    "    %0 = stablehlo.dot_general %x, %c, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT]\n"
    "        : (!matrix, !matrix) -> !matrix\n"
    "    return %0 : !matrix\n"
    "  }\n"
    "} loc(#file)\n"
    "#file = loc(\"model.py\":3:4 to :9)\n";

tz_set *sampler_inputs(void) {
    return SET("n", literal("i32[] 3"), "params.a.0", literal("f32[2,2] 1 4 3 8"));
}

void expect_sampler_results(place at, tz_function *function) {
    tz_set *outputs = expect_call(at, function, sampler_inputs());
    expect_names(at, outputs, "result.y result1");
    expect_tensor(at, tz_get(outputs, "result.y"), literal("f32[2,2] 4 -8 10 -16"), 0);
    expect_tensor(at, tz_get(outputs, "result1"), literal("f32[2] 7 -12"), 0);
}
