/* Whatever a name holds, it stays one name. tests/cli/ gives such names to a compiler and to Graphviz. */
#include "api/suite.h"
#include "programs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `spelled` names the input, the output, and the place of the op. */
static tz_function *named(const char *spelled) {
    char *text = NULL;
    assert_true(asprintf(&text,
                         "#a = loc(callsite(\"%1$s\"(\"%1$s\":1:1) at \"%1$s\"(#b)))\n"
                         "func.func @main(%%x: tensor<f32> loc(\"%1$s\"))\n"
                         "    -> (tensor<f32> {jax.result_info = \"%1$s\"}) {\n"
                         "  %%0 = stablehlo.negate %%x : tensor<f32> loc(#a)\n"
                         "  return %%0 : tensor<f32>\n"
                         "}",
                         spelled) > 0);
    tz_function *function = parse(text);
    free(text);
    return function;
}

static const char *emitted(tz_function *function, tz_stage stage) {
    const char *text = NULL;
    EXPECT_OK(tz_function_emit(function, NULL, stage, &text, &reported));
    return text;
}

TEST(a_name_is_written_as_utf8_and_read_back) {
    /* As it is, as StableHLO has it, and as DOT does, where U+FFFD stands for a byte that is not text. */
    static const char *const names[][3] = {
        {"\") {\n\\N&lt;", "\\22) {\\0A\\5CN&lt;", "\\\") {\\n\\\\N&amp;lt;"},
        {"é€😀", "é€😀", "é€😀"},
        {"\xFF\x7F", "\\FF\\7F", "��"},
        {"\xE2\x82", "\\E2\\82", "��"},
        {"\xC0\xAF", "\\C0\\AF", "��"},
        {"\xED\xA0\x80", "\\ED\\A0\\80", "���"},
        {"\xF4\x90\x80\x80", "\\F4\\90\\80\\80", "����"},
    };
    for (int i = 0; i < COUNT_OF(names); i++) {
        tz_function *function = named(names[i][1]);
        EXPECT_TEXT(emitted(function, TZ_STAGE_TXPR), names[i][1]);
        EXPECT_TEXT(emitted(function, TZ_STAGE_DOT), names[i][2]);
        const char *written = emitted(function, TZ_STAGE_STABLEHLO);
        EXPECT_TEXT(written, names[i][1]);
        EXPECT(tz_get(CALL(parse(written), SET(names[i][0], literal("f32[] 2"))), names[i][0]), "f32[] -2");
    }
}

TEST(a_name_does_not_make_a_program_toy) {
    static const char *const names[] = {"toy.add", "jit(toy.print)", "/home/toy.functions.py"};
    for (int i = 0; i < COUNT_OF(names); i++)
        EXPECT(tz_get(CALL(named(names[i]), SET(names[i], literal("f32[] 2"))), names[i]), "f32[] -2");
}

TEST(a_long_name_is_kept_but_drawn_short) {
    static char name[100000];
    memset(name, '[', sizeof name - 1);
    tz_function *function = named(name);
    assert_string_equal(tz_set_name(tz_function_inputs(function), 0), name);
    EXPECT_TEXT(emitted(function, TZ_STAGE_DOT), "[[[...\\nf32[]");
}
