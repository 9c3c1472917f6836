/* A host with a decimal comma gets the same texts and values as any other. */
#include "expect.h"
#include "suite.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char program[] = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {\n"
                              "  %c = stablehlo.constant dense<1.25> : tensor<2xf32>\n"
                              "  %y = stablehlo.multiply %x, %c : tensor<2xf32>\n"
                              "  return %y : tensor<2xf32> }";

static void expect_comma(void) {
    char half[8];
    snprintf(half, sizeof half, "%.1f", 0.5);
    assert_string_equal(half, "0,5");
}

static void use_comma(void) {
    setenv("LOCPATH", TEST_FOLDER, 1);
    assert_non_null(setlocale(LC_ALL, "de_DE"));
    expect_comma();
}

static tz_function *parsed(void) {
    return tz_function_parse(program, strlen(program), NULL);
}

static const char *stage_text(tz_stage stage) {
    const char *text = NULL;
    EXPECT_OK(tz_function_emit(parsed(), NULL, stage, &text, &reported));
    return text;
}

TEST(every_stage_prints_the_same) {
    const tz_stage stages[] = {TZ_STAGE_TXPR, TZ_STAGE_OPTIMIZED, TZ_STAGE_STABLEHLO,
                               TZ_STAGE_DOT,  TZ_STAGE_PLAN,      TZ_STAGE_KIR};
    for (int i = 0; i < COUNT_OF(stages) - (tz_context_slow_path(NULL) ? 2 : 0); i++) {
        setlocale(LC_ALL, "C");
        const char *plain = stage_text(stages[i]);
        use_comma();
        assert_string_equal(stage_text(stages[i]), plain);
        expect_comma();
    }
}

TEST(programs_tensors_and_messages_use_a_point) {
    const char *text = NULL;
    use_comma();
    tz_set *out = CALL(parsed(), SET("arg0", tz_constant(TZ_F32, TZ_DIMS(2), (float[]){1, 2})));
    EXPECT_OK(tz_tensor_text(tz_get(out, "result0"), NULL, &text, &reported));
    assert_string_equal(text, "[1.25, 2.5]");
    EXPECT_INVALID(tz_layer_norm(tz_zeros(TZ_F32, TZ_DIMS(2)), NULL, NULL, -0.5), "epsilon is -0.5,");
    expect_comma();
}

TEST(toy_uses_a_point) {
    static const char source[] = "def main() { return 1.5; }";
    const char *text = NULL;
    use_comma();
    for (tz_stage stage = TZ_STAGE_AST; stage <= TZ_STAGE_TOY_OPTIMIZED; stage++) {
        EXPECT_OK(
            tz_function_emit(tz_function_parse(source, strlen(source), NULL), NULL, stage, &text, &reported));
        EXPECT_TEXT(text, "1.500000e+00");
    }
}

static void keep_line(const char *line, void *kept) {
    expect_comma();
    strncpy(kept, line, 255);
}

TEST(the_log_uses_a_point_and_runs_in_the_hosts_locale) {
    char line[256] = "";
    tz_context *context = NULL;
    use_comma();
    EXPECT_OK(tz_context_create(
        &(tz_context_options){sizeof(tz_context_options), .log = keep_line, .log_user = line}, &context,
        &reported));
    tz_scope_begin(context);
    EXPECT_OK(tz_eval(LIST(tz_iota(TZ_F32, TZ_DIMS(2), 0)), &reported));
    tz_scope_end();
    tz_context_release(context);
    assert_non_null(strchr(line, '.'));
}
