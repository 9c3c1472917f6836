/* What Toy programs compute. */
#include "programs.h"

#include "api/suite.h"

#include <stdio.h>
#include <string.h>

#define RESULT(source) tz_get(RUN(source), "result")

TEST(literals) {
    EXPECT_VALUE("5", "f64[] 5");
    EXPECT_VALUE("[[1, 2, 3], [4, 5, 6]]", "f64[2,3] 1 2 3 4 5 6");
    EXPECT_VALUE("[[[1], [2]]]", "f64[1,2,1] 1 2");
    EXPECT_VALUE("[-1, +2, - 3, -0, 1., .25, 1e2, 25E-2, 1.5e+1]", "f64[9] -1 2 -3 -0 1 0.25 100 0.25 15");
    EXPECT_VALUE("[0, -0]", "f64[2] 0 -0");
    EXPECT_SAME(RESULT(MAIN("return [0.1234567890123456789, 5e-324];")),
                tz_constant(TZ_F64, TZ_DIMS(2), (double[]){0.1234567890123456789, 5e-324}));
}

TEST(operators_bind_as_in_arithmetic) {
    EXPECT_VALUE("1 + 2 * 3", "f64[] 7");
    EXPECT_VALUE("(1 + 2) * 3", "f64[] 9");
    EXPECT_VALUE("8 - 4 - 2", "f64[] 2");
    EXPECT_VALUE("8 / 4 / 2", "f64[] 1");
    EXPECT_VALUE("8 / 4 * 2 -1", "f64[] 3");
    EXPECT_VALUE("2 - -3 * - -[1, 2] + +(1)", "f64[2] 6 9");
    EXPECT_VALUE("[1, -1, 0] / 0", "f64[3] inf -inf nan");
    EXPECT_VALUE("-(0)", "f64[] -0");
}

TEST(operands_broadcast) {
    EXPECT_VALUE("[[1], [2]] * [1, 10, 100]", "f64[2,3] 1 10 100 2 20 200");
    EXPECT_VALUE("1 - [[1, 2]]", "f64[1,2] 0 -1");
}

TEST(transpose_reverses_the_axes) {
    EXPECT_VALUE("transpose([[1, 2, 3], [4, 5, 6]])", "f64[3,2] 1 4 2 5 3 6");
    EXPECT_VALUE("transpose([[[1, 2, 3], [4, 5, 6]]])", "f64[3,2,1] 1 4 2 5 3 6");
    EXPECT_VALUE("transpose([1, 2]) + transpose(1)", "f64[2] 2 3");
}

TEST(a_declared_shape_reshapes) {
    EXPECT(RESULT(MAIN("var a<2, 2> = [1, 2, 3, 4]; var b<4 1,> = transpose(a); return b;")),
           "f64[4,1] 1 3 2 4");
    EXPECT(RESULT(MAIN("var a<2, 2> = 5.5; var b<4> = a; return b;")), "f64[4] 5.5 5.5 5.5 5.5");
    EXPECT(RESULT(MAIN("var a<3> = sum([1, 2]); var b<1, 3> = a; return b;")), "f64[1,3] 3 3 3");
    EXPECT(RESULT(MAIN("var a<> = [1, 2]; return a;")), "f64[2] 1 2");
    EXPECT(RESULT(MAIN("var a<0, 2> = 1; return sum(a);")), "f64[] 0");
}

TEST(functions_are_generic_and_may_come_in_any_order) {
    tz_set *out = RUN("def main() { print(twice(1)); print(twice([[1, 2]])); }\n"
                      "def twice(x) { return add_up(x, x); }\n"
                      "def add_up(x, y) { ;; return x + y;; print(unknown); }\n");
    EXPECT_NAMES(out, "print.0 print.1");
    EXPECT(tz_get(out, "print.0"), "f64[] 2");
    EXPECT(tz_get(out, "print.1"), "f64[1,2] 2 4");
    EXPECT_NAMES(RUN(MAIN("")), "");
    EXPECT_NAMES(RUN(MAIN("1 + 2; return;")), "");
}

TEST(prints_keep_their_order_and_their_number) {
    tz_set *out = RUN("def show(x) { print(x); }\n"
                      "def shown(x) { show(x); return x * x; }\n" MAIN(
                          "show(1); var unused = shown(2) + shown(2); grad(shown)(3); grad(shown)(3);"
                          "print(grad(grad(shown))(4)); return shown(5);"));
    static const double expected[] = {25, 1, 2, 2, 3, 3, 4, 2, 5};
    EXPECT_NAMES(out, "result print.0 print.1 print.2 print.3 print.4 print.5 print.6 print.7");
    for (int i = 0; i < COUNT_OF(expected); i++)
        EXPECT_SAME(tz_set_tensor(out, i), tz_full(TZ_F64, TZ_NO_DIMS, expected[i]));
}

#define STRUCTS "struct Pair { var a; var b; }\nstruct Box { Pair pair; var c; };\n"

TEST(structs_nest_and_pass_through_calls) {
    tz_set *out = RUN(STRUCTS "def swap(Pair p) { Pair q = {p.b, p.a}; return q; }\n" MAIN(
        "Box box = {{1, [2, 3]}, [[4]]}; var same = box;\n"
        "print(swap(same.pair).a); print(swap({5, 6}).a); Box next = {swap(box.pair), -box.c}; return "
        "next;"));
    EXPECT_NAMES(out, "result.pair.a result.pair.b result.c print.0 print.1");
    EXPECT(tz_get(out, "result.pair.a"), "f64[2] 2 3");
    EXPECT(tz_get(out, "result.pair.b"), "f64[] 1");
    EXPECT(tz_get(out, "result.c"), "f64[1,1] -4");
    EXPECT(tz_get(out, "print.0"), "f64[2] 2 3");
    EXPECT(tz_get(out, "print.1"), "f64[] 6");
    EXPECT_NAMES(RUN(MAIN("return {1, {2, 3 + 4}};")), "result.0 result.1.0 result.1.1");
}

static tz_tensor *compose_cube(tz_tensor *const *inputs, UNUSED int count, UNUSED void *user) {
    return tz_mul(inputs[0], tz_square(inputs[0]));
}

TZ_REGISTER_OP(cube, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .compose = compose_cube)
TZ_REGISTER_OP(silu, .category = TZ_CATEGORY_UNARY_ELEMENTWISE, .compose = compose_cube)

TEST(ops_are_called_by_name) {
    EXPECT_VALUE("matmul([[1, 2], [3, 4]], [1, -1])", "f64[2] -1 -1");
    EXPECT_VALUE("relu([-1, 2]) + exp(0) + pow(2, [1, 3])", "f64[2] 3 11");
    EXPECT_VALUE("sum([[1, 2], [3, 4]]) + mean([1, 3]) + product([2, 3]) + max([1, 5]) + min([1, 5])",
                 "f64[] 24");
    EXPECT_VALUE("softmax([[0, 0], [7, 7]]) + cumsum([1, 2])", "f64[2,2] 1.5 3.5 1.5 3.5");
    EXPECT_VALUE("where(less([1, 5], 3), 10, clip([1, 5], 2, 4)) + is_finite(1)", "f64[2] 11 5");
    EXPECT_VALUE("solve([[2, 0], [0, 4]], [2, 2])", "f64[2] 1 0.5");
    EXPECT_VALUE("cube([2, -1])", "f64[2] 8 -1");
}

TEST(every_elementwise_op_on_reals_is_callable) {
    int called = 0;
    for (int i = 0; i < tz_op_count(); i++) {
        const tz_op_definition *op = tz_op_at(i);
        int count = op->category == TZ_CATEGORY_BINARY_ELEMENTWISE ? 2 : 1;
        tz_tensor *direct = tz_op_apply(op->name, LIST(literal("f64[] 0.5"), literal("f64[] 3")) - 2 + count);
        if (tz_tensor_status(direct, NULL) != TZ_OK || is_complex(tz_tensor_dtype(direct)))
            continue;
        char source[128];
        snprintf(source, sizeof source, MAIN("return %s(0.5%s);"), op->name, count == 2 ? ", 3" : "");
        EXPECT_CLOSE(tz_get(CALL(parse(source), tz_set_new()), "result"), tz_convert(direct, TZ_F64));
        called++;
    }
    assert_in_range(called, 40, 100);
}

TEST(a_programs_function_comes_before_a_users_op_and_that_before_the_library) {
    EXPECT(RESULT("def exp(x) { return x; }\ndef cube(x) { return x; }\n" MAIN("return exp(2) + cube(2);")),
           "f64[] 4");
    EXPECT_VALUE("silu(2)", "f64[] 8");
    EXPECT(RESULT("def grad(x) { return x + 1; }\n" MAIN("var x = 1; return grad(grad(x));")), "f64[] 3");
}

TEST(gradients) {
    EXPECT(RESULT("def f(x, y) { return sum(x * x * y); }\n" MAIN("return grad(f)([1, 2], 3);")),
           "f64[2] 6 12");
    EXPECT(RESULT("def f(x, y) { return y; }\n" MAIN("return grad(f)([1, 2], 3);")), "f64[2] 0 0");
    EXPECT(RESULT("def f(x) { return sum(x * x); }\n" MAIN("return grad(f)(1) + grad(f)([1, 2]);")),
           "f64[2] 4 6");
    EXPECT_VALUE("grad(cube)(2) + grad(grad(cube))(2) + grad(grad(grad(cube)))(2)", "f64[] 30");
    EXPECT_VALUE("grad(sum)([1, 2]) + grad(transpose)(1) + grad(pow)(3, 2)", "f64[2] 8 8");
}

/* d/dx (x * d/dy (x + y)) is 1, and 2 if the two derivatives are confused. */
TEST(nested_gradients_stay_apart) {
    EXPECT(RESULT("def inner(y, x) { return x + y; }\n"
                  "def outer(x) { return x * grad(inner)(x, x); }\n" MAIN("return grad(outer)(5);")),
           "f64[] 1");
}

TEST(the_gradient_by_a_struct_is_a_struct) {
    tz_set *out = RUN(STRUCTS "def f(Box box) { return sum(box.pair.a * box.c); }\n" MAIN(
        "return grad(f)({{[1, 2], [[7]]}, 3});"));
    EXPECT(tz_get(out, "result.pair.a"), "f64[2] 3 3");
    EXPECT(tz_get(out, "result.pair.b"), "f64[1,1] 0");
    EXPECT(tz_get(out, "result.c"), "f64[] 3");
    EXPECT(RESULT(toy_sampler), "f64[4] 2 -1 3 2.5");
}

static const char with_inputs[] = STRUCTS "def scaled(Pair p, x) {\n"
                                          "  return sum(p.a * x + p.b);\n"
                                          "}\n";

static tz_function *scaled(void) {
    return parse_bytes(with_inputs, strlen(with_inputs),
                       &(tz_load_options){sizeof(tz_load_options), .function = "scaled"});
}

TEST(an_entry_takes_f64_inputs_of_any_shape) {
    tz_function *function = scaled();
    tz_set *declared = tz_function_inputs(function);
    EXPECT_NAMES(declared, "p.a p.b x");
    assert_false(tz_tensor_is_ranked(tz_get(declared, "x")));
    tz_set *inputs = SET("x", literal("f64[2] 1 2"), "p.a", literal("f64[] 3"), "p.b", literal("f64[] 1"));
    EXPECT(tz_get(CALL(function, inputs), "result"), "f64[] 11");
    tz_put(inputs, "p.b", literal("f64[2,1] 0 1"));
    EXPECT(tz_get(CALL(function, inputs), "result"), "f64[] 20");
    EXPECT(tz_get(CALL(tz_grad(function, "p"), inputs), "p.b"), "f64[2,1] 2 2");
    EXPECT(tz_get(CALL(tz_vmap(function, "p.b", NULL), inputs), "result"), "f64[2] 9 11");

    tz_put(inputs, "p.a", literal("f64[3] 1 2 3"));
    EXPECT_FAILURE(tz_function_call(function, inputs, tz_set_new(), &reported), TZ_INVALID_ARGUMENT,
                   "<text>:4:18: error: mul: shapes 3 and 2");
    tz_put(inputs, "p.a", literal("f32[] 1"));
    EXPECT_FAILURE(tz_function_call(function, inputs, tz_set_new(), &reported), TZ_INVALID_ARGUMENT,
                   "\"p.a\" is f32[], but should be f64[*]");
    EXPECT_SET_ERROR(tz_function_outputs(function, NULL), TZ_INVALID_ARGUMENT, "\"p.a\" is f64[*]");
}

TEST(an_unranked_placeholder_only_describes) {
    tz_tensor *any = tz_unranked_placeholder(TZ_F64);
    EXPECT_OK(tz_tensor_status(any, &reported));
    EXPECT_DIMS(tz_tensor_shape(any), TZ_NO_DIMS);
    assert_true(tz_tensor_elements(any) == 0 && tz_tensor_bytes(any) == 0);
    EXPECT_INVALID(tz_neg(any), "the placeholder f64[*]");
    EXPECT_INVALID(tz_unranked_placeholder((tz_dtype)99), "not a dtype");
    tz_function *narrowed =
        tz_function_with_inputs(scaled(), SET("p.a", any, "p.b", any, "x", literal("f64[]")));
    EXPECT_FAILURE(tz_function_status(
                       tz_function_with_inputs(narrowed, SET("p.a", any, "p.b", any, "x", any)), &reported),
                   TZ_INVALID_ARGUMENT, "\"x\" is f64[*], but should be f64[]");
}

TEST(text_as_editors_save_it) {
    EXPECT(RESULT("\xEF\xBB\xBF# caf\xE9\r\ndef main() {\r\n\treturn 1; # one\r}\f"), "f64[] 1");
    char wide[128] = "\xFF\xFE";
    const char *narrow = MAIN("return 2;");
    for (size_t i = 0; narrow[i]; i++)
        wide[2 + 2 * i] = narrow[i];
    EXPECT(tz_get(CALL(parse_bytes(wide, 2 + 2 * strlen(narrow), NULL), tz_set_new()), "result"), "f64[] 2");
    EXPECT_REFUSAL("def main() {\r  print(x);\r}", TZ_INVALID_ARGUMENT,
                   ":2:9: error: there is no variable x\n  print(x);\n");
}
